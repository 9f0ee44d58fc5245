//! A grammar's weights as tables, in which a random number finds its node with no branch.
//!
//! The weights of all choices together cut the 32-bit numbers into a few intervals. Within one of them, every
//! choice comes out the same way.

use super::node::{Node, Slot};
use super::{Action, Perception};
use crate::random::scaled;
use itertools::Itertools;

/// What a random number decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Choice {
    /// The next subtree that is due.
    None,
    Block,
    Statement,
    Condition,
    Perception,
    Action,
    Count,
}

impl Choice {
    const ALL: [Self; 7] = [
        Self::None,
        Self::Block,
        Self::Statement,
        Self::Condition,
        Self::Perception,
        Self::Action,
        Self::Count,
    ];

    pub fn of(slot: Slot) -> Self {
        match slot {
            Slot::Block => Self::Block,
            Slot::Statement => Self::Statement,
            Slot::Condition => Self::Condition,
            Slot::Perception => Self::Perception,
            Slot::Count => Self::Count,
        }
    }
}

/// A choice's number may have these flags.
pub(super) const NO_CONTROL: usize = 8;
pub(super) const NO_SEQUENCE: usize = 16;
const CHOICES: usize = 32;
const INTERVALS: usize = 32;
const GUIDE_BITS: u32 = 10;

// A place in a tree is a byte for each of these counts. Each starts so high that its top bit is set at its limit.
pub(super) const HEIGHT: u32 = 1;
pub(super) const CHAIN: u32 = 1 << 8;
pub(super) const NESTING: u32 = 1 << 16;
pub(super) const SEQUENCES: u32 = 1 << 24;
pub(super) const LIMIT: u32 = 128;

/// How a choice has come out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(32))]
pub(super) struct Drawn {
    pub node: Node,
    /// False if it has chosen just the kind of a leaf, which the next choice makes.
    pub is_node: bool,
    pub tokens: u8,
    /// The counts of its place that its children keep, and what it adds to them. The others start again.
    pub keeps: u32,
    pub adds: u32,
    pub next: Choice,
    /// What it adds to the blocks that are due. A node's children after the first are all blocks.
    pub deepens: i8,
    /// Its number among the choice's outcomes, which is below 8.
    pub index: u8,
}

#[derive(PartialEq, Eq)]
pub(super) struct Draws {
    /// The last number of each interval.
    ends: [u32; INTERVALS],
    /// For a number's highest bits, the first interval that it can be in.
    guide: [u8; 1 << GUIDE_BITS],
    outcomes: [[Drawn; INTERVALS]; CHOICES],
}

/// The weights of `Grammar`'s statements, actions, conditions and perceptions.
type Weights = ([u32; 6], [u32; 5], [u32; 2], [u32; 5]);

impl Draws {
    pub fn new(weights: Weights) -> Self {
        let options: [_; CHOICES] = std::array::from_fn(|choice| options(weights, choice));
        let starts = options.iter().flat_map(|choices| {
            let total: u64 = choices.iter().map(|&(weight, ..)| u64::from(weight)).sum();
            choices.iter().scan(0, move |sum, &(weight, ..)| {
                Some((std::mem::replace(sum, *sum + u64::from(weight)) << 32).div_ceil(total))
            })
        });
        let starts =
            starts.filter_map(|start| u32::try_from(start).ok()).sorted().dedup().collect_vec();
        let ends = std::array::from_fn(|interval| {
            starts.get(interval + 1).map_or(u32::MAX, |next| next - 1)
        });
        let guide =
            |top| ends.partition_point(|&end| end < (top as u32) << (32 - GUIDE_BITS)) as u8;
        let outcomes =
            options.each_ref().map(|choices| ends.map(|number| outcome(choices, number)));
        Self { ends, guide: std::array::from_fn(guide), outcomes }
    }

    /// What `number` makes of a choice.
    #[inline(always)]
    pub fn outcome(&self, number: u32, choice: usize) -> &Drawn {
        let mut interval = usize::from(self.guide[(number >> (32 - GUIDE_BITS)) as usize]);
        while number > self.ends[interval % INTERVALS] {
            std::hint::cold_path();
            interval += 1;
        }
        self.outcome_in(interval, choice)
    }

    #[inline(always)]
    pub fn outcome_in(&self, interval: usize, choice: usize) -> &Drawn {
        &self.outcomes[choice % CHOICES][interval % INTERVALS]
    }

    /// The last number of each interval but the last.
    pub fn ends(&self) -> &[u32] {
        &self.ends[..self.ends.partition_point(|&end| end < u32::MAX)]
    }
}

impl std::fmt::Debug for Draws {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("..")
    }
}

/// A weight, with the node that it stands for or else the choice that follows.
type Options = Vec<(u32, Result<Node, Choice>)>;

fn options((mut statements, actions, conditions, perceptions): Weights, choice: usize) -> Options {
    let weighed =
        |weights: &[u32], nodes: &[_]| weights.iter().copied().zip(nodes.iter().copied()).collect();
    match Choice::ALL.get(choice % NO_CONTROL) {
        Some(&kind @ (Choice::Block | Choice::Statement)) => {
            statements[..4]
                .iter_mut()
                .for_each(|weight| *weight *= u32::from(choice & NO_CONTROL == 0));
            statements[4] *= u32::from(kind == Choice::Block && choice & NO_SEQUENCE == 0);
            let inner = [Node::While, Node::Repeat, Node::If, Node::IfElse, Node::Sequence].map(Ok);
            weighed(&statements, &[&inner[..], &[Err(Choice::Action)]].concat())
        }
        Some(Choice::Condition) => weighed(&conditions, &[Ok(Node::Not), Err(Choice::Perception)]),
        Some(Choice::Perception) => weighed(
            &perceptions,
            &Perception::ALL.map(|perception| Ok(Node::Perception(perception))),
        ),
        Some(Choice::Action) => {
            weighed(&actions, &Action::ALL.map(|action| Ok(Node::Action(action))))
        }
        // A count has too many values for a table.
        _ => vec![(1, Ok(Node::Count(0)))],
    }
}

/// Each option comes in proportion to its weight.
fn outcome(options: &Options, number: u32) -> Drawn {
    let drawn = scaled(number, options.iter().map(|(weight, _)| weight).sum());
    let sums = options.iter().scan(0, |sum, (weight, _)| {
        *sum += weight;
        Some(*sum)
    });
    let index = sums.take_while(|&sum| sum <= drawn).count();
    let chosen = options[index].1;
    let node = chosen.unwrap_or(Node::Count(0));
    Drawn {
        node,
        is_node: chosen.is_ok(),
        tokens: chosen.map_or(0, |node| node.tokens() as u8),
        adds: (HEIGHT + NESTING) * u32::from(node.is_control())
            + (CHAIN + SEQUENCES) * u32::from(node == Node::Sequence),
        keeps: if node == Node::Sequence { u32::MAX } else { 0xff * (HEIGHT + NESTING) },
        next: chosen
            .err()
            .unwrap_or(node.slots().first().map_or(Choice::None, |&slot| Choice::of(slot))),
        deepens: chosen.map_or(0, |node| node.slots().len() as i8 - 1),
        index: index as u8,
    }
}
