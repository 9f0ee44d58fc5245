//! `grow` of docs/rules.md. Branches on random numbers are predicted badly, so it is a loop with a stack, and
//! takes one random number a round.

use super::draws::{
    CHAIN, Choice, Drawn, HEIGHT, LIMIT, NESTING, NO_CONTROL, NO_SEQUENCE, SEQUENCES,
};
use super::grammar::Limits;
use super::node::{FRAME_TOKENS, Node, Place, Slot};
use super::{Grammar, MAX_TOKENS, Mutation};
use rand::Rng;
use std::hint::select_unpredictable;

/// A control node leaves up to two blocks for later and a sequence one, on each of at most 18 levels.
const STACK: usize = 64;

/// Once a key has one of these bits, it keeps it.
const TOO_LONG: u64 = u64::MAX << Grower::KEY_BITS;

/// The arguments h, q, H and Q of `grow` in docs/rules.md, for a subtree's root before its node is known.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub height: u32,
    pub chain: u32,
    pub max_height: u32,
    pub max_chain: u32,
    /// Whether a control node at the root adds to the height.
    pub counts_root: bool,
}

impl Bounds {
    /// For a place with `nesting` control nodes counted against it.
    pub fn new(mutation: Mutation, limits: Limits, nesting: u32) -> Self {
        match mutation {
            Mutation::Shallow => {
                Self { height: 1, chain: 0, max_height: 2, max_chain: 4, counts_root: false }
            }
            Mutation::Deep => Self {
                height: 1 + nesting,
                chain: 1,
                max_height: limits.nesting + 1,
                max_chain: limits.block,
                counts_root: true,
            },
        }
    }
}

/// How a subtree is to be grown in some place.
#[derive(Clone, Copy, Debug)]
pub(super) struct Growth {
    choice: Choice,
    place: u32,
    /// The chain and the sequences of a node that is no sequence.
    restarted: u32,
    /// The counts that the subtree's root can raise.
    root_mask: u32,
    /// The top bits of the counts that must not reach their limits.
    fatal: u32,
}

impl Growth {
    /// Only if the tree `must_fit` do the limits on nesting and on the length of blocks hold.
    pub fn new(bounds: Bounds, limits: Limits, place: Place, must_fit: bool) -> Self {
        let count = |value: u32, limit: u32| LIMIT - limit + value.min(limit);
        // Only a sequence can make a block full.
        let chained = |chain| count(chain, bounds.max_chain).min(LIMIT - 1) * CHAIN;
        Self {
            choice: Choice::of(place.slot),
            place: count(bounds.height, bounds.max_height) * HEIGHT
                + chained(bounds.chain)
                + count(place.nesting, limits.nesting + 1) * NESTING
                + count(place.sequences, limits.block) * SEQUENCES,
            restarted: chained(1) + count(0, limits.block) * SEQUENCES,
            root_mask: if bounds.counts_root { u32::MAX } else { !HEIGHT },
            fatal: if must_fit { LIMIT * (NESTING + SEQUENCES) } else { 0 },
        }
    }
}

/// Keeps its buffers from one subtree to the next.
pub(crate) struct Grower {
    /// The last subtree is the first `length` of them.
    nodes: Vec<Node>,
    length: usize,
    /// Tells that subtree from all others that grow in the same way, or is 0 if it is too large for that.
    pub key: u64,
    stack: [u32; STACK],
}

impl Default for Grower {
    fn default() -> Self {
        Self { nodes: Vec::new(), length: 0, key: 0, stack: [0; _] }
    }
}

impl Grower {
    /// A key has no more bits.
    pub const KEY_BITS: u32 = 43;

    pub fn subtree(&self) -> &[Node] {
        &self.nodes[..self.length]
    }

    /// Grows a subtree of at most `room` tokens. Gives up, with false, at the first node that passes a limit.
    #[inline(always)]
    pub(super) fn grow(
        &mut self,
        grammar: &Grammar,
        rng: &mut impl Rng,
        growth: Growth,
        room: usize,
    ) -> bool {
        let (draws, mut place, mut choice) =
            (&*grammar.draws, growth.place, growth.choice as usize);
        let (mut room, mut depth, mut length) = (room as isize, 1, 0);
        let (mut key, mut mask) = (1u64, growth.root_mask);
        loop {
            let number = rng.next_u32();
            let outcome = draws.outcome(number, choice);
            self.note(grammar, (&mut length, &mut key), (choice, number), outcome);

            let inside =
                (place & outcome.keeps | growth.restarted & !outcome.keeps) + (outcome.adds & mask);
            mask = u32::MAX;
            room -= isize::from(outcome.tokens);
            let waiting = self.stack[(depth - 1) % STACK];
            (self.stack[depth % STACK], self.stack[(depth + 1) % STACK]) = (inside, inside);
            depth = depth.wrapping_add_signed(outcome.deepens.into());
            if room < 0 || inside & growth.fatal != 0 {
                return false;
            } else if depth == 0 {
                self.finish(length, key);
                return true;
            }

            // After a leaf comes the block that has waited, and else the node's first child. That is a statement
            // only below a sequence, which leaves the height as it was.
            let flag = |place: u32, count: u32, flag: usize| {
                flag * usize::from(place & (LIMIT * count) != 0)
            };
            let block = Choice::Block as usize
                | flag(waiting, HEIGHT, NO_CONTROL)
                | flag(waiting, CHAIN, NO_SEQUENCE);
            let child = outcome.next as usize | flag(place, HEIGHT, NO_CONTROL);
            let is_leaf = outcome.next == Choice::None;
            place = select_unpredictable(is_leaf, waiting, inside);
            choice = select_unpredictable(is_leaf, block, child);
        }
    }

    /// Takes a subtree's outcomes from elsewhere, each with its choice and its random number.
    #[inline(always)]
    pub(super) fn retrace<'a>(
        &mut self,
        grammar: &Grammar,
        draws: impl Iterator<Item = ((usize, u32), &'a Drawn)>,
    ) {
        let (mut length, mut key) = (0, 1);
        for (draw, outcome) in draws {
            self.note(grammar, (&mut length, &mut key), draw, outcome);
        }
        self.finish(length, key);
    }

    #[inline(always)]
    fn note(
        &mut self,
        grammar: &Grammar,
        (length, key): (&mut usize, &mut u64),
        (choice, number): (usize, u32),
        outcome: &Drawn,
    ) {
        if *length >= self.nodes.len() {
            self.make_room();
        }
        let node = &mut self.nodes[*length];
        (*node, *key) = (outcome.node, *key << 3 | *key & TOO_LONG | u64::from(outcome.index));
        if choice % NO_CONTROL == Choice::Count as usize {
            std::hint::cold_path();
            let count = grammar.counts.drawn(number);
            (*node, *key) = (Node::Count(count), *key << 20 | *key & TOO_LONG | u64::from(count));
        }
        *length += usize::from(outcome.is_node);
    }

    #[inline(always)]
    fn finish(&mut self, length: usize, key: u64) {
        (self.length, self.key) = (length, if key & TOO_LONG == 0 { key } else { 0 });
    }

    #[cold]
    #[inline(never)]
    fn make_room(&mut self) {
        self.nodes.resize(2 * self.nodes.len() + 48, Node::Sequence);
    }
}

impl Grammar {
    /// One try at a whole program, grown by a variant that counts so many control nodes against it.
    pub(super) fn grow_root(
        &self,
        rng: &mut impl Rng,
        (mutation, nesting): (Mutation, u32),
        must_fit: bool,
        grower: &mut Grower,
    ) -> bool {
        let room = if must_fit { self.limits.tokens as usize } else { MAX_TOKENS } - FRAME_TOKENS;
        grower.grow(
            self,
            rng,
            Growth::new(
                Bounds::new(mutation, self.limits, nesting),
                self.limits,
                Place::ROOT,
                must_fit,
            ),
            room,
        )
    }

    /// A node for the slot, without its children.
    pub(crate) fn draw_node(&self, rng: &mut impl Rng, slot: Slot, control_allowed: bool) -> Node {
        if slot == Slot::Count {
            return Node::Count(self.counts.drawn(rng.next_u32()));
        }
        let choice = Choice::of(slot) as usize + if control_allowed { 0 } else { NO_CONTROL };
        match self.draws.outcome(rng.next_u32(), choice) {
            outcome if outcome.is_node => outcome.node,
            outcome => self.draws.outcome(rng.next_u32(), outcome.next as usize).node,
        }
    }
}
