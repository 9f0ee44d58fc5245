//! Mutation: a neighbour is its parent with one subtree grown anew. shaders/mutate.wgsl is the twin
//! of the draw.

use super::grower::{Bounds, Grower, Growth};
use super::node::{FRAME_TOKENS, Node, Place, Slot};
use super::{Program, Sampler};
use crate::random::below;
use rand::Rng;
use std::hint::select_unpredictable;

/// The neighbours of one program. Keep it for as many draws as you need.
#[derive(Clone, Debug)]
pub struct Neighbourhood<'a> {
    pub(super) sampler: &'a Sampler,
    pub(super) parent: &'a Program,
    /// The nodes around which the parent fits the limits. Choosing another could only be in vain.
    pub(crate) sites: Vec<Site>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    /// The nodes of the subtree.
    pub start: usize,
    pub end: usize,
    pub place: Place,
    /// The tokens that a new subtree may have.
    pub room: usize,
    /// The tokens and the misplaced nodes that come before the subtree.
    before: (usize, usize),
}

impl Site {
    /// The nodes of the neighbour that has this `subtree` here.
    pub(super) fn parts<'a>(&self, parent: &'a [Node], subtree: &'a [Node]) -> [&'a [Node]; 3] {
        [&parent[..self.start], subtree, &parent[self.end..]]
    }
}

impl Sampler {
    /// Prepares to draw neighbours of `parent`, which need not fit the size limits itself.
    pub fn neighbourhood<'a>(&'a self, parent: &'a Program) -> Neighbourhood<'a> {
        let (nodes, limits) = (&parent.nodes, self.grammar.limits);
        // Both passes handle three children of every node, since a branch on the real number is
        // predicted badly. The extra site at the end stands in for those that a node lacks.
        let past = nodes.len();
        let blank = Site { start: past, end: past, place: Place::ROOT, room: 0, before: (0, 0) };
        let mut sites = vec![blank; past + 1];
        let children = |sites: &[Site], index: usize| {
            let second = sites[index + 1].end;
            [index + 1, second, sites[second].end]
        };
        for (start, node) in nodes.iter().enumerate().rev() {
            let [first, second, third] = children(&sites, start);
            sites[start].end = [first, second, third, sites[third].end][node.slots().len()];
            sites[start].start = start;
        }

        let (mut tokens, mut misplaced) = (0, 0);
        for (index, &node) in nodes.iter().enumerate() {
            sites[index].before = (tokens, misplaced);
            let inside = sites[index].place.inside(node);
            tokens += node.tokens();
            misplaced += usize::from(!limits.allow(inside));
            for (nth, child) in children(&sites, index).into_iter().enumerate() {
                let slot = node.slots().get(nth);
                let place = Place { slot: *slot.unwrap_or(&Slot::Block), ..inside };
                sites[select_unpredictable(slot.is_some(), child, past)].place = place;
            }
        }
        sites[past].before = (tokens, misplaced);

        for index in 0..past {
            let (first, last) = (sites[index].before, sites[sites[index].end].before);
            let kept_tokens = FRAME_TOKENS + tokens - (last.0 - first.0);
            let rest_fits = last.1 - first.1 == misplaced;
            sites[index].room =
                (limits.tokens as usize).saturating_sub(kept_tokens) * usize::from(rest_fits);
        }
        sites.retain(|site| site.room > 0);
        Neighbourhood { sampler: self, parent, sites }
    }

    pub(super) fn bounds(&self, parent: &Program, site: &Site) -> Bounds {
        Bounds::new(
            self.mutation,
            self.grammar.limits,
            site.place.inside(parent.nodes[site.start]).nesting,
        )
    }
}

impl Neighbourhood<'_> {
    /// Draws a neighbour. It fits the size limits, and may equal the parent.
    pub fn draw(&self, rng: &mut impl Rng) -> Program {
        let mut grower = Grower::default();
        let (site, parent) = (self.grow(rng, &mut grower), &self.parent.nodes);
        Program { nodes: site.parts(parent, grower.subtree()).concat() }
    }

    /// Chooses a site, and leaves its new subtree in the `grower`.
    #[inline(never)]
    pub(crate) fn grow(&self, mut rng: impl Rng, grower: &mut Grower) -> &Site {
        // This ends for any parent, since a small tree in the root's place always fits.
        loop {
            let site = self.draw_site(&mut rng);
            if self.grow_at(site, &mut rng, grower) {
                return site;
            }
        }
    }

    #[inline(always)]
    pub(super) fn draw_site(&self, rng: &mut impl Rng) -> &Site {
        &self.sites[below(rng, self.sites.len() as u32) as usize]
    }

    /// One try at a subtree for `site`. False if it does not fit.
    #[inline(always)]
    pub(super) fn grow_at(&self, site: &Site, rng: &mut impl Rng, grower: &mut Grower) -> bool {
        let (grammar, bounds) = (&self.sampler.grammar, self.sampler.bounds(self.parent, site));
        grower.grow(grammar, rng, Growth::new(bounds, grammar.limits, site.place, true), site.room)
    }
}
