//! Mutation: a neighbour is its parent with one subtree grown anew.

use super::node::{Place, for_each_place};
use super::sampler::{Growth, shape_fits};
use super::{Program, Sampler};
use crate::random::below;
use rand::Rng;

/// The neighbours of one program. Keep it for as many draws as you need.
#[derive(Clone, Debug)]
pub struct Neighbourhood<'a> {
    sampler: &'a Sampler,
    parent: &'a Program,
    /// One for each of the parent's nodes.
    sites: Vec<Site>,
    parent_tokens: usize,
}

#[derive(Clone, Copy, Debug)]
struct Site {
    place: Place,
    /// The index of the first node after the subtree.
    end: usize,
    /// The tokens of the subtree.
    tokens: usize,
}

impl Sampler {
    /// Prepares to draw neighbours of `parent`, which need not fit the size limits itself.
    pub fn neighbourhood<'a>(&'a self, parent: &'a Program) -> Neighbourhood<'a> {
        let mut sites = Vec::with_capacity(parent.nodes.len());
        for_each_place(&parent.nodes, |place| sites.push(Site { place, end: 0, tokens: 0 }));
        for (index, node) in parent.nodes.iter().enumerate().rev() {
            let (mut end, mut tokens) = (index + 1, node.tokens());
            for _ in node.slots() {
                tokens += sites[end].tokens;
                end = sites[end].end;
            }
            sites[index] = Site { end, tokens, ..sites[index] };
        }
        Neighbourhood { sampler: self, parent, sites, parent_tokens: parent.token_count() }
    }
}

impl Neighbourhood<'_> {
    /// Draws a neighbour. It fits the size limits, and may equal the parent.
    pub fn draw(&self, rng: &mut impl Rng) -> Program {
        let (parent, Sampler { mutation, grammar }) = (&self.parent.nodes, self.sampler);
        let most_tokens = grammar.limits.tokens as usize;
        let mut nodes = Vec::with_capacity(most_tokens);
        // This ends for any parent, since a small tree in the root's place always fits.
        loop {
            let index = below(rng, parent.len() as u32) as usize;
            let site = self.sites[index];
            let Some(room) = most_tokens.checked_sub(self.parent_tokens - site.tokens) else {
                continue;
            };
            let node = grammar.draw_node(rng, site.place.slot, true);
            let growth = Growth::new(*mutation, grammar.limits, node, site.place.nesting);
            nodes.clear();
            nodes.extend_from_slice(&parent[..index]);
            if grammar.grow(rng, node, growth, room, &mut nodes).is_some() {
                nodes.extend_from_slice(&parent[site.end..]);
                if shape_fits(grammar.limits, &nodes) {
                    return Program { nodes };
                }
            }
        }
    }
}
