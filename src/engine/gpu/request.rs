//! Scans as the kernels read them; see shaders/scans.wgsl and shaders/mutate.wgsl.

use super::interface::{Grammar, Request};
use crate::engine::Scan;
use crate::lang::compiler::{Bytecode, Needs};
use crate::lang::node::{Node, Slot};
use crate::lang::outline::Outline;
use crate::lang::{Mutation, Sampler, instruction};
use crate::random::StepKey;
use crate::world::shortfall::Shortfalls;
use rayon::prelude::*;

/// Up to this limit on tokens a site fits its word, and a neighbour fits workgroup memory.
pub const MAX_GRAMMAR_TOKENS: u32 = 128;
/// The entry of a site that no address stands for.
const NO_ENTRY: usize = 32;

/// The most nodes that a neighbour has while it grows: a sequence for each token, and one more.
fn max_nodes(sampler: &Sampler) -> usize {
    2 * (sampler.grammar.limits.tokens as usize - 4) + 1
}

/// The most words that a neighbour compiles to.
pub fn max_code_words(sampler: &Sampler) -> usize {
    sampler.grammar.limits.tokens as usize - 3
}

/// The most words of a parent's sites and nodes. A neighbour keeps the nodes before its site and
/// those after it, so neither are more than it may have.
pub fn max_payload_words(sampler: &Sampler) -> usize {
    2 * (max_nodes(sampler) + 1) + 2 * max_nodes(sampler)
}

pub fn pack_grammar(Sampler { mutation, grammar }: &Sampler, shortfalls: &Shortfalls) -> Grammar {
    Grammar {
        is_deep: is_deep(*mutation).into(),
        max_nesting: grammar.limits.nesting,
        max_block: grammar.limits.block,
        least_count: grammar.counts.min,
        counts: grammar.counts.max - grammar.counts.min + 1,
        statement_weights: grammar.statements,
        action_weights: grammar.actions,
        condition_weights: grammar.conditions,
        perception_weights: grammar.perceptions,
        least_shortfalls: shortfalls.least,
    }
}

/// Another variant of mutation must fail to compile here, until the kernels know it.
fn is_deep(mutation: Mutation) -> bool {
    match mutation {
        Mutation::Deep => true,
        Mutation::Shallow => false,
    }
}

/// A request for each of the `pieces`, without its slot and serial number, and all their payloads.
pub fn pack_pieces(pieces: &[Scan], shortfalls: &Shortfalls) -> (Vec<Request>, Vec<u32>) {
    let pack_some = |pieces: &[Scan]| {
        let (mut outline, mut payloads) = (Outline::default(), Vec::new());
        let pack = |piece| pack_piece(piece, shortfalls, &mut outline, &mut payloads);
        (pieces.iter().map(pack).collect(), payloads)
    };
    let parts: Vec<(Vec<Request>, Vec<u32>)> = pieces.par_chunks(128).map(pack_some).collect();
    let (mut requests, mut payloads) = (Vec::with_capacity(pieces.len()), Vec::new());
    for (part, words) in parts {
        let offset = payloads.len() as u32;
        let moved = |request: Request| Request { payload: offset + request.payload, ..request };
        requests.extend(part.into_iter().map(moved));
        payloads.extend(words);
    }
    (requests, payloads)
}

fn pack_piece(
    piece: &Scan,
    shortfalls: &Shortfalls,
    outline: &mut Outline,
    payloads: &mut Vec<u32>,
) -> Request {
    let (payload, nodes) = (payloads.len() as u32, &piece.parent.nodes);
    let sites = piece.sampler.neighbourhood(piece.parent).sites;
    outline.set_parent(piece.parent);
    // A parent that is too long for a job is not run. Every neighbour differs from an empty one.
    let is_run = outline.parent().words.len() <= max_code_words(piece.sampler);
    let code = if is_run {
        outline.parent()
    } else {
        Bytecode { words: &[instruction::HALT], needs: Needs::default() }
    };
    // The nodes that lie in every site are in no neighbour.
    let last_start = sites.iter().map(|site| site.start).max().unwrap_or(0);
    let first_end = sites.iter().map(|site| site.end).min().unwrap_or(0);
    let unused = last_start..first_end.max(last_start);

    for site in &sites {
        let entry = outline
            .entry(site.start)
            .filter(|_| is_run)
            .map_or(NO_ENTRY, |address| address % NO_ENTRY);
        let end = site.end - unused.len();
        payloads.push((site.start | end << 8 | site.room << 17 | entry << 24) as u32);
        let (place, old_nesting) = (site.place, site.place.inside(nodes[site.start]).nesting);
        let (chain, height) =
            if is_deep(piece.sampler.mutation) { (1, 1 + old_nesting) } else { (0, 1) };
        let growth = chain << 15 | height << 23;
        payloads.push(slot_number(place.slot) | place.nesting << 3 | place.sequences << 8 | growth);
    }
    let kept = nodes[..unused.start].iter().chain(&nodes[unused.end..]);
    payloads.extend(kept.map(|&node| node_word(node)));
    payloads.extend_from_slice(code.words);

    let StepKey { seed, stream, climb, step } = piece.key;
    Request {
        slot: 0,
        serial: 0,
        seed: [seed as u32, (seed >> 32) as u32],
        stream,
        climb: [climb as u32, (climb >> 32) as u32],
        step,
        first_index: piece.neighbours.start,
        neighbours: piece.neighbours.len() as u32,
        to_beat: shortfalls.to_beat(piece.to_beat),
        payload,
        sites: sites.len() as u32,
        nodes: (nodes.len() - unused.len()) as u32,
        code_words: code.words.len() as u32,
        actions: code.needs.actions.0,
    }
}

fn slot_number(slot: Slot) -> u32 {
    match slot {
        Slot::Block => 0,
        Slot::Statement => 1,
        Slot::Condition => 2,
        Slot::Perception => 3,
        Slot::Count => 4,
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
