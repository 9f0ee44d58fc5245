//! The tree as search sees it: nodes in prefix order, where every subtree is a slice.

use super::{Action, Perception};

/// The tokens of `DEF run m( m)`.
pub(super) const FRAME_TOKENS: usize = 4;

/// A block of several statements is a right-nested chain of `Sequence` nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub(crate) enum Node {
    Action(Action),
    Sequence,
    While,
    Repeat,
    If,
    IfElse,
    Not,
    Perception(Perception),
    Count(u32),
}

/// What sampling may put in a child's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    /// A statement or a sequence.
    Block,
    /// A statement that is no sequence.
    Statement,
    /// A perception or a `not`.
    Condition,
    Perception,
    Count,
}

impl Node {
    /// The places of the node's children, in order.
    pub fn slots(self) -> &'static [Slot] {
        match self {
            Self::Sequence => &[Slot::Statement, Slot::Block],
            Self::While | Self::If => &[Slot::Condition, Slot::Block],
            Self::Repeat => &[Slot::Count, Slot::Block],
            Self::IfElse => &[Slot::Perception, Slot::Block, Slot::Block],
            Self::Not => &[Slot::Perception],
            Self::Action(_) | Self::Perception(_) | Self::Count(_) => &[],
        }
    }

    /// The tokens that the node prints, without those of its children.
    pub fn tokens(self) -> usize {
        match self {
            Self::Sequence => 0,
            Self::Action(_) | Self::Perception(_) | Self::Count(_) => 1,
            Self::Repeat | Self::Not => 3,
            Self::While | Self::If => 5,
            Self::IfElse => 8,
        }
    }

    pub fn is_control(self) -> bool {
        matches!(self, Self::While | Self::Repeat | Self::If | Self::IfElse)
    }
}

/// A place for a node in a tree.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub slot: Slot,
    /// The control nodes above it.
    pub nesting: u32,
    /// The unbroken run of sequence nodes right above it.
    pub sequences: u32,
}

impl Place {
    pub const ROOT: Self = Self { slot: Slot::Block, nesting: 0, sequences: 0 };

    /// The place of the children of `node`, if it stands here, but for their slots.
    pub fn inside(self, node: Node) -> Self {
        let sequences = if node == Node::Sequence { self.sequences + 1 } else { 0 };
        Self { nesting: self.nesting + u32::from(node.is_control()), sequences, ..self }
    }
}

/// Reads a program's nodes from left to right.
pub(super) struct Reader<'a>(pub &'a [Node]);

impl<'a> Reader<'a> {
    pub fn node(&mut self) -> Node {
        *self.0.split_off_first().expect("a program's tree is complete")
    }

    /// Steps to the next statement of a block, and says whether another follows that one.
    pub fn more_follow(&mut self) -> bool {
        let more = self.0[0] == Node::Sequence;
        if more {
            self.node();
        }
        more
    }

    pub fn condition(&mut self) -> super::Condition {
        let mut negations = 0;
        loop {
            match self.node() {
                Node::Not => negations += 1,
                Node::Perception(perception) => return super::Condition { perception, negations },
                other => unreachable!("{other:?} in a condition"),
            }
        }
    }

    pub fn count(&mut self) -> u32 {
        match self.node() {
            Node::Count(count) => count,
            other => unreachable!("{other:?} as a count"),
        }
    }

    /// Reads past a subtree.
    pub fn subtree(&mut self) -> &'a [Node] {
        let (nodes, mut missing) = (self.0, 1);
        while missing > 0 {
            missing = missing - 1 + self.node().slots().len();
        }
        &nodes[..nodes.len() - self.0.len()]
    }
}
