//! Scans as the kernels read them; see shaders/request.wgsl.

use crate::engine::Scan;
use crate::lang::node::Node;
use crate::lang::{Mutation, Sampler, instruction};
use crate::random::StepKey;
use crate::world::shortfall::Shortfalls;

/// The kernels' loops over a parent stay well within lavapipe's limit up to this length.
pub const MAX_PARENT_NODES: usize = 1024;
/// And their private arrays stay small up to this limit on tokens.
pub const MAX_GRAMMAR_TOKENS: u32 = 128;
/// The size of a `Site`.
pub const SITE_WORDS: usize = 9;

/// The most nodes that a neighbour has while it grows: a sequence for each token, and one more.
pub fn slot_words(sampler: &Sampler) -> usize {
    2 * (sampler.grammar.limits.tokens as usize - 4) + 1
}

/// Overwrites `words`. There is at least one scan, and all have the same sampler.
pub fn pack(scans: &[Scan], shortfalls: &Shortfalls, words: &mut Vec<u32>) {
    let Sampler { mutation, grammar } = scans[0].sampler;
    let neighbours = scans.iter().map(|scan| scan.neighbours.len() as u32).sum();
    words.clear();
    words.extend([scans.len() as u32, neighbours, shortfalls.states.len() as u32]);
    let (limits, counts) = (grammar.limits, grammar.counts);
    words.extend([
        (*mutation == Mutation::Deep).into(),
        limits.tokens,
        limits.nesting,
        limits.block,
    ]);
    words.extend([counts.min, counts.max - counts.min + 1]);
    words.extend(grammar.statements.iter().chain(&grammar.actions));
    words.extend(grammar.conditions.iter().chain(&grammar.perceptions));
    words.extend(shortfalls.least);

    let (mut first_neighbour, mut first_node) = (0, 0);
    for scan in scans {
        let StepKey { seed, stream, climb, step } = scan.key;
        words.extend([
            seed as u32,
            (seed >> 32) as u32,
            stream,
            climb as u32,
            (climb >> 32) as u32,
            step,
        ]);
        words.extend([
            scan.neighbours.start,
            shortfalls.to_beat(scan.to_beat),
            first_neighbour,
            first_node,
        ]);
        first_neighbour += scan.neighbours.len() as u32;
        first_node += scan.parent.nodes.len() as u32;
    }
    words.extend([0, 0, 0, 0, 0, 0, 0, 0, first_neighbour, first_node]);
    for scan in scans {
        words.extend(scan.parent.nodes.iter().map(|&node| node_word(node)));
    }
}

/// Kind and operand are found apart, because one `match` for both is a badly predicted jump.
fn node_word(node: Node) -> u32 {
    let kind = match node {
        Node::While => 0,
        Node::Repeat => 1,
        Node::If => 2,
        Node::IfElse => 3,
        Node::Sequence => 4,
        Node::Action(_) => 5,
        Node::Not => 6,
        Node::Perception(_) => 7,
        Node::Count(_) => 8,
    };
    let action = if let Node::Action(action) = node { action as u32 } else { 0 };
    let perception = if let Node::Perception(perception) = node { perception as u32 } else { 0 };
    let count = if let Node::Count(count) = node { count.min(instruction::MAX_COUNT) } else { 0 };
    kind | (action | perception | count) << 4
}
