//! Drawing programs and subtrees from a grammar.

use super::grammar::Limits;
use super::node::{FRAME_TOKENS, Node, Slot, for_each_place};
use super::{Action, Grammar, MAX_TOKENS, Perception, Program};
use crate::random::{StepKey, below};
use rand::Rng;
use serde::{Deserialize, Serialize};

/// The two ways in which the thesis's code samples and mutates programs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mutation {
    /// Grow subtrees as deep as their place allows (Figures 4.3 to 4.6)
    #[default]
    Deep,
    /// Grow small subtrees, and start from programs of any length (Table 4.1)
    Shallow,
}

/// Draws initial programs, and neighbours through [`Sampler::neighbourhood`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sampler {
    pub(crate) mutation: Mutation,
    pub(crate) grammar: Grammar,
}

impl Sampler {
    /// The thesis's grammar, with one of its mutation variants.
    pub fn new(mutation: Mutation) -> Self {
        Self { mutation, grammar: Grammar::default() }
    }

    /// The same variant with another grammar.
    #[must_use]
    pub fn with_grammar(self, grammar: Grammar) -> Self {
        Self { grammar, ..self }
    }

    /// The mutation variant.
    pub fn mutation(&self) -> Mutation {
        self.mutation
    }

    /// Draws an initial program.
    pub fn sample(&self, rng: &mut impl Rng) -> Program {
        let limits = self.grammar.limits;
        let must_fit = self.mutation == Mutation::Deep;
        let room = if must_fit { limits.tokens as usize } else { MAX_TOKENS } - FRAME_TOKENS;
        let mut nodes = Vec::new();
        loop {
            nodes.clear();
            let root = self.grammar.draw_node(rng, Slot::Block, true);
            let growth = Growth::new(Mutation::Deep, limits, root, 0);
            if self.grammar.grow(rng, root, growth, room, &mut nodes).is_some()
                && (!must_fit || shape_fits(limits, &nodes))
            {
                return Program { nodes };
            }
        }
    }
}

/// The arguments h, q, H and Q of `grow` in docs/rules.md.
#[derive(Clone, Copy)]
pub(super) struct Growth {
    height: u32,
    chain: u32,
    max_height: u32,
    max_chain: u32,
}

impl Growth {
    /// For `node`, in a place with `nesting` control nodes counted against it.
    pub fn new(mutation: Mutation, limits: Limits, node: Node, nesting: u32) -> Self {
        match mutation {
            Mutation::Shallow => Self { height: 1, chain: 0, max_height: 2, max_chain: 4 },
            Mutation::Deep => Self {
                height: 1 + nesting + u32::from(node.is_control()),
                chain: 1,
                max_height: limits.nesting + 1,
                max_chain: limits.block,
            },
        }
    }
}

/// Whether a program keeps to the limits on nesting and on the length of blocks.
pub(super) fn shape_fits(limits: Limits, nodes: &[Node]) -> bool {
    let mut fits = true;
    for_each_place(nodes, |place| {
        fits &= place.nesting <= limits.nesting && place.sequences < limits.block;
    });
    fits
}

/// Refuses a grammar whose draws fit so seldom that redrawing would seem to hang. Any parent can
/// be mutated at its root, so it is enough to try each way of growing a root.
pub(super) fn check_yield(grammar: &Grammar) -> Result<(), String> {
    const DRAWS: usize = 10_000;
    const WANTED: usize = 10;
    let limits = grammar.limits;
    let rng = &mut StepKey { seed: 0, stream: 0, climb: 0, step: 0 }.rng(0);
    for (mutation, nesting) in [(Mutation::Deep, 0), (Mutation::Deep, 1), (Mutation::Shallow, 0)] {
        let fits = |_: &usize| {
            let (root, mut nodes) = (grammar.draw_node(rng, Slot::Block, true), Vec::new());
            let growth = Growth::new(mutation, limits, root, nesting);
            let room = limits.tokens as usize - FRAME_TOKENS;
            grammar.grow(rng, root, growth, room, &mut nodes).is_some()
                && shape_fits(limits, &nodes)
        };
        if (0..DRAWS).filter(fits).take(WANTED).count() < WANTED {
            return Err(format!(
                "almost no program can be made: under 1 draw in {} fits the limits. \
                 Raise them, or the weight of statements.action",
                DRAWS / WANTED
            ));
        }
    }
    Ok(())
}

impl Grammar {
    /// Appends `node` and random descendants. Returns how many of `tokens` are left, or `None` as
    /// soon as they do not suffice.
    pub(super) fn grow(
        &self,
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
            let child = self.draw_node(rng, slot, growth.height < growth.max_height);
            let height = growth.height + u32::from(child.is_control());
            tokens = self.grow(rng, child, Growth { height, chain, ..growth }, tokens, nodes)?;
        }
        Some(tokens)
    }

    pub(super) fn draw_node(&self, rng: &mut impl Rng, slot: Slot, control_allowed: bool) -> Node {
        match slot {
            Slot::Count => {
                Node::Count(self.counts.min + below(rng, self.counts.max - self.counts.min + 1))
            }
            Slot::Condition if choose(rng, self.conditions) == 0 => Node::Not,
            Slot::Condition | Slot::Perception => {
                Node::Perception(Perception::ALL[choose(rng, self.perceptions)])
            }
            Slot::Block | Slot::Statement => {
                let mut weights = self.statements;
                weights[..4].iter_mut().for_each(|weight| *weight *= u32::from(control_allowed));
                weights[4] *= u32::from(slot == Slot::Block);
                let inner = [Node::While, Node::Repeat, Node::If, Node::IfElse, Node::Sequence];
                let drawn = inner.get(choose(rng, weights)).copied();
                drawn.unwrap_or_else(|| Node::Action(Action::ALL[choose(rng, self.actions)]))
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
