//! The probabilistic grammar: random programs and random subtrees.

use super::node::{FRAME_TOKENS, Node, Slot, for_each_place};
use super::{Action, MAX_TOKENS, Perception, Program};
use crate::random::below;
use rand::Rng;

/// The two ways in which the thesis's code samples and mutates programs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mutation {
    /// Grow subtrees as deep as their place allows (Figures 4.3 to 4.6)
    #[default]
    Deep,
    /// Grow small subtrees, and start from programs of any length (Table 4.1)
    Shallow,
}

/// Draws initial programs, and neighbours through [`Sampler::neighbourhood`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sampler {
    pub(super) mutation: Mutation,
}

/// A program *fits* within these three limits.
pub(super) const FIT_TOKENS: usize = 45;
const FIT_NESTING: u32 = 3;
const FIT_BLOCK: u32 = 6;

const CONTROL_WEIGHTS: [(Node, u32); 4] =
    [(Node::While, 15), (Node::Repeat, 3), (Node::If, 8), (Node::IfElse, 4)];
const SEQUENCE_WEIGHT: u32 = 50;
const ACTION_WEIGHT: u32 = 20;
/// `not`, then a perception.
const CONDITION_WEIGHTS: [u32; 2] = [10, 90];
/// For `Action::ALL` and for `Perception::ALL`.
const LEAF_WEIGHTS: [u32; 5] = [50, 15, 15, 10, 10];
const COUNTS: u32 = 20;

/// The arguments h, q, H and Q of `grow` in docs/rules.md.
#[derive(Clone, Copy)]
pub(super) struct Growth {
    height: u32,
    chain: u32,
    max_height: u32,
    max_chain: u32,
}

impl Growth {
    pub const SHALLOW: Self = Self { height: 1, chain: 0, max_height: 2, max_chain: 4 };

    /// For `node`, in a place with `nesting` control nodes counted against it.
    pub fn deep(node: Node, nesting: u32) -> Self {
        let height = 1 + nesting + u32::from(node.is_control());
        Self { height, chain: 1, max_height: FIT_NESTING + 1, max_chain: FIT_BLOCK }
    }
}

impl Sampler {
    /// The thesis's grammar, with one of its mutation variants.
    pub fn new(mutation: Mutation) -> Self {
        Self { mutation }
    }

    /// Draws an initial program.
    pub fn sample(&self, rng: &mut impl Rng) -> Program {
        let most_tokens = match self.mutation {
            Mutation::Deep => FIT_TOKENS,
            Mutation::Shallow => MAX_TOKENS,
        };
        let mut nodes = Vec::new();
        loop {
            nodes.clear();
            let root = draw_node(rng, Slot::Block, true);
            // Deep growth from the root keeps to the limits on nesting and blocks by itself.
            if grow(rng, root, Growth::deep(root, 0), most_tokens - FRAME_TOKENS, &mut nodes)
                .is_some()
            {
                return Program { nodes };
            }
        }
    }
}

/// Whether a program keeps to the limits on nesting and on the length of blocks.
pub(super) fn shape_fits(nodes: &[Node]) -> bool {
    let mut fits = true;
    for_each_place(nodes, |place| {
        fits &= place.nesting <= FIT_NESTING && place.sequences < FIT_BLOCK;
    });
    fits
}

/// Appends `node` and random descendants. Returns how many of `tokens` are left, or `None` as soon
/// as they do not suffice.
pub(super) fn grow(
    rng: &mut impl Rng,
    node: Node,
    growth: Growth,
    tokens: usize,
    nodes: &mut Vec<Node>,
) -> Option<usize> {
    let mut tokens = tokens.checked_sub(node.tokens())?;
    nodes.push(node);
    let chain = if node == Node::Sequence { growth.chain + 1 } else { 1 };
    let block_is_full = node == Node::Sequence && chain >= growth.max_chain;
    for &slot in node.slots() {
        let slot = if block_is_full { Slot::Statement } else { slot };
        let child = draw_node(rng, slot, growth.height < growth.max_height);
        let height = growth.height + u32::from(child.is_control());
        tokens = grow(rng, child, Growth { height, chain, ..growth }, tokens, nodes)?;
    }
    Some(tokens)
}

pub(super) fn draw_node(rng: &mut impl Rng, slot: Slot, control_allowed: bool) -> Node {
    match slot {
        Slot::Count => Node::Count(below(rng, COUNTS)),
        Slot::Condition if choose(rng, CONDITION_WEIGHTS) == 0 => Node::Not,
        Slot::Condition | Slot::Perception => {
            Node::Perception(Perception::ALL[choose(rng, LEAF_WEIGHTS)])
        }
        Slot::Block | Slot::Statement => {
            let [a, b, c, d] =
                CONTROL_WEIGHTS.map(|(_, weight)| weight * u32::from(control_allowed));
            let sequence = SEQUENCE_WEIGHT * u32::from(slot == Slot::Block);
            match choose(rng, [a, b, c, d, sequence, ACTION_WEIGHT]) {
                control @ 0..4 => CONTROL_WEIGHTS[control].0,
                4 => Node::Sequence,
                _ => Node::Action(Action::ALL[choose(rng, LEAF_WEIGHTS)]),
            }
        }
    }
}

/// An index, drawn in proportion to its weight.
fn choose<const N: usize>(rng: &mut impl Rng, weights: [u32; N]) -> usize {
    let drawn = below(rng, weights.iter().sum());
    let (mut sum, mut index) = (0, 0);
    for weight in weights {
        sum += weight;
        index += usize::from(sum <= drawn);
    }
    index
}
