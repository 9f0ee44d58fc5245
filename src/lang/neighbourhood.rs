//! Mutation: a neighbour is its parent with one subtree grown anew. kernels/prepare.wgsl and
//! kernels/mutate.wgsl are its twins.

use super::node::{FRAME_TOKENS, Node, Place};
use super::sampler::{Grower, Growth};
use super::{Program, Sampler};
use crate::random::below;
use rand::Rng;

/// The neighbours of one program. Keep it for as many draws as you need.
#[derive(Clone, Debug)]
pub struct Neighbourhood<'a> {
    sampler: &'a Sampler,
    parent: &'a Program,
    /// The nodes around which the parent fits the limits. Choosing another could only be in vain.
    sites: Vec<Site>,
}

#[derive(Clone, Copy, Debug)]
struct Site {
    /// The nodes of the subtree.
    start: usize,
    end: usize,
    place: Place,
    /// The tokens that a new subtree may have.
    room: usize,
}

impl Sampler {
    /// Prepares to draw neighbours of `parent`, which need not fit the size limits itself.
    pub fn neighbourhood<'a>(&'a self, parent: &'a Program) -> Neighbourhood<'a> {
        let (nodes, limits) = (&parent.nodes, self.grammar.limits);
        let mut sites = vec![Site { start: 0, end: 0, place: Place::ROOT, room: 0 }; nodes.len()];
        for (start, node) in nodes.iter().enumerate().rev() {
            let end = node.slots().iter().fold(start + 1, |child, _| sites[child].end);
            sites[start] = Site { start, end, ..sites[start] };
        }

        // For each index, the tokens and the misplaced nodes that come before it.
        let mut before = Vec::with_capacity(nodes.len() + 1);
        let (mut tokens, mut misplaced) = (0, 0);
        for (index, &node) in nodes.iter().enumerate() {
            before.push((tokens, misplaced));
            let inside = sites[index].place.inside(node);
            tokens += node.tokens();
            misplaced += usize::from(!limits.allow(inside));
            let mut child = index + 1;
            for &slot in node.slots() {
                sites[child].place = Place { slot, ..inside };
                child = sites[child].end;
            }
        }
        before.push((tokens, misplaced));

        sites.retain_mut(|site| {
            let (first, last) = (before[site.start], before[site.end]);
            let kept_tokens = FRAME_TOKENS + tokens - (last.0 - first.0);
            site.room = (limits.tokens as usize).saturating_sub(kept_tokens);
            site.room > 0 && last.1 - first.1 == misplaced
        });
        Neighbourhood { sampler: self, parent, sites }
    }
}

impl Neighbourhood<'_> {
    /// Draws a neighbour. It fits the size limits, and may equal the parent.
    pub fn draw(&self, rng: &mut impl Rng) -> Program {
        let mut neighbour = Program { nodes: Vec::with_capacity(2 * self.parent.nodes.len()) };
        self.draw_into(rng, &mut neighbour);
        neighbour
    }

    /// Overwrites `neighbour`, and returns the index of the parent's node that was replaced.
    pub(crate) fn draw_into(&self, rng: &mut impl Rng, neighbour: &mut Program) -> usize {
        let (parent, Sampler { mutation, grammar }) = (&self.parent.nodes, self.sampler);
        let nodes: &mut Vec<Node> = &mut neighbour.nodes;
        // This ends for any parent, since a small tree in the root's place always fits.
        loop {
            let site = &self.sites[below(rng, self.sites.len() as u32) as usize];
            let node = grammar.draw_node(rng, site.place.slot, true);
            let old_nesting = site.place.inside(parent[site.start]).nesting;
            let growth = Growth::new(*mutation, grammar.limits, node, old_nesting);
            nodes.clear();
            nodes.extend_from_slice(&parent[..site.start]);
            let mut grower = Grower { grammar, rng, nodes, room: site.room, must_fit: true };
            if grower.grow(node, site.place, growth) {
                nodes.extend_from_slice(&parent[site.end..]);
                return site.start;
            }
        }
    }
}
