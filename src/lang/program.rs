//! A valid program, and its conversions to and from the syntax tree.

use super::node::{FRAME_TOKENS, Node, Reader};
use super::{Condition, Statement};
use crate::{Error, Result};

/// The most tokens that a program may have.
pub const MAX_TOKENS: usize = 8000;
/// The most control statements that may lie inside one another.
pub const MAX_NESTING: usize = 200;

/// A Karel program. `parse` reads one from text, and `to_string` gives its canonical text.
#[derive(
    Clone, PartialEq, Eq, Hash, serde_with::SerializeDisplay, serde_with::DeserializeFromStr,
)]
pub struct Program {
    pub(crate) nodes: Vec<Node>,
}

impl Program {
    /// The program with these statements as its body.
    ///
    /// # Errors
    /// If a block is empty, or the program is past [`MAX_TOKENS`] or [`MAX_NESTING`].
    pub fn from_statements(body: &[Statement]) -> Result<Self> {
        let mut nodes = Vec::new();
        flatten_block(body, 0, &mut nodes)?;
        let program = Self { nodes };
        if program.token_count() > MAX_TOKENS {
            return Err(Error::Invalid(too_long()));
        }
        Ok(program)
    }

    /// The program's body as a syntax tree.
    pub fn statements(&self) -> Vec<Statement> {
        read_block(&mut Reader(&self.nodes))
    }

    /// The number of tokens in the canonical text, which is the thesis's measure of length.
    pub fn token_count(&self) -> usize {
        FRAME_TOKENS + self.nodes.iter().map(|node| node.tokens()).sum::<usize>()
    }

    /// A hash that is the same on every machine and in every release, since results depend on it.
    pub(crate) fn fingerprint(&self) -> u64 {
        let code = |node: &Node| match *node {
            Node::Action(action) => action as u64,
            Node::Perception(perception) => 5 + perception as u64,
            Node::Sequence => 10,
            Node::While => 11,
            Node::Repeat => 12,
            Node::If => 13,
            Node::IfElse => 14,
            Node::Not => 15,
            Node::Count(count) => 16 + u64::from(count),
        };
        self.nodes.iter().map(code).fold(u64::MAX, |hash, code| {
            let mixed = (hash ^ code).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            mixed ^ mixed >> 32
        })
    }
}

pub(super) fn too_long() -> String {
    format!("a program may have at most {MAX_TOKENS} tokens")
}

pub(super) fn too_deep() -> String {
    format!("statements may be nested at most {MAX_NESTING} deep")
}

fn flatten_block(block: &[Statement], nesting: usize, nodes: &mut Vec<Node>) -> Result<()> {
    if block.is_empty() {
        return Err(Error::Invalid("a block needs at least one statement".into()));
    }
    if nesting > MAX_NESTING {
        return Err(Error::Invalid(too_deep()));
    }
    for (index, statement) in block.iter().enumerate() {
        if index + 1 < block.len() {
            nodes.push(Node::Sequence);
        }
        match statement {
            Statement::Action(action) => nodes.push(Node::Action(*action)),
            Statement::While(condition, body) => {
                flatten_head(Node::While, *condition, nodes);
                flatten_block(body, nesting + 1, nodes)?;
            }
            Statement::Repeat(count, body) => {
                nodes.extend([Node::Repeat, Node::Count(*count)]);
                flatten_block(body, nesting + 1, nodes)?;
            }
            Statement::If(condition, then) => {
                flatten_head(Node::If, *condition, nodes);
                flatten_block(then, nesting + 1, nodes)?;
            }
            Statement::IfElse(condition, then, otherwise) => {
                flatten_head(Node::IfElse, *condition, nodes);
                flatten_block(then, nesting + 1, nodes)?;
                flatten_block(otherwise, nesting + 1, nodes)?;
            }
        }
    }
    Ok(())
}

fn flatten_head(control: Node, condition: Condition, nodes: &mut Vec<Node>) {
    nodes.push(control);
    nodes.extend(std::iter::repeat_n(Node::Not, condition.negations.into()));
    nodes.push(Node::Perception(condition.perception));
}

fn read_block(reader: &mut Reader) -> Vec<Statement> {
    let mut block = Vec::new();
    loop {
        let more = reader.more_follow();
        block.push(match reader.node() {
            Node::Action(action) => Statement::Action(action),
            Node::While => Statement::While(reader.condition(), read_block(reader)),
            Node::Repeat => Statement::Repeat(reader.count(), read_block(reader)),
            Node::If => Statement::If(reader.condition(), read_block(reader)),
            Node::IfElse => {
                Statement::IfElse(reader.condition(), read_block(reader), read_block(reader))
            }
            other => unreachable!("{other:?} as a statement"),
        });
        if !more {
            return block;
        }
    }
}
