//! Draws a neighbour in each byte-wide lane of a vector. It is the twin of `Neighbourhood::grow`, for grammars
//! whose places fit in a byte, as the thesis's do.
//!
//! Each round takes one random number in every lane, and notes the choice that it was for. The nodes of the try that
//! fitted are read from those notes afterwards.

use super::Neighbourhood;
use super::draws::{Choice, NO_CONTROL};
use super::grower::Grower;
use super::neighbourhood::Site;
use super::node::Node;
use crate::random::{Generators, StepKey};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

const LANES: usize = 64;
/// A lane that needs more leaves its neighbour to `Neighbourhood::grow`.
const MOST_ROUNDS: usize = 100;
const MOST_SITES: usize = 64;

// A place has the control nodes above it in two bits, then the sequences in three, and then the chain.
const NESTING: u8 = 3;
const SEQUENCE: u8 = 1 << 2;
const CHAIN: u8 = 1 << 5;
const MOST_STATEMENTS: u32 = 6;
/// It lies at the bottom of the stack.
const NO_PLACE: u8 = 0xff;
/// Each level leaves at most a sequence and a control node there.
const STACK: usize = 2 * (NESTING as usize + 1);

// Three more choices have numbers that `Choice` leaves free.
const SITE: u8 = Choice::None as u8;
const DONE: u8 = 7;
/// The perception of an `IFELSE`, after which its place stays on the stack for the second block.
const BEFORE_TWO_BLOCKS: u8 = Choice::Perception as u8 | NO_CONTROL as u8;
/// The choices whose outcomes differ in more than the leaf.
const BRANCHING: [u8; 5] = {
    let (block, statement) = (Choice::Block as u8, Choice::Statement as u8);
    [
        block,
        statement,
        block | NO_CONTROL as u8,
        statement | NO_CONTROL as u8,
        Choice::Condition as u8,
    ]
};

// An outcome has the next choice in its low half, and these flags.
const IS_CONTROL: u8 = 0x10;
const IS_SEQUENCE: u8 = 0x20;
const IS_LEAF: u8 = 0x40;
const POPS: u8 = 0x80;

pub(crate) struct BatchGrower {
    /// For each of `BRANCHING` and each interval: the outcome, and its tokens.
    outcomes: [[[u8; 16]; 2]; BRANCHING.len()],
    /// For each site: the first choice, the place, the room, and the nesting from which control nodes are banned.
    sites: [[u8; MOST_SITES]; 4],
    /// For each round and lane: the random number, its interval and the choice.
    numbers: [[u32; LANES]; MOST_ROUNDS],
    intervals: [[u8; LANES]; MOST_ROUNDS],
    choices: [[u8; LANES]; MOST_ROUNDS],
    /// For each lane: its site, the round in which it chose that, and the round after its last, or else 0.
    results: [[u8; LANES]; 3],
}

impl BatchGrower {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            outcomes: Default::default(),
            sites: [[0; _]; _],
            numbers: [[0; _]; _],
            intervals: [[0; _]; _],
            choices: [[0; _]; _],
            results: [[0; _]; _],
        })
    }

    /// Returns false if lanes cannot draw these neighbours.
    pub fn prepare(
        &mut self,
        Neighbourhood { sampler, parent, sites, .. }: &Neighbourhood,
    ) -> bool {
        let (limits, draws) = (sampler.grammar.limits, &sampler.grammar.draws);
        let fits = limits.nesting <= NESTING.into()
            && (2..=MOST_STATEMENTS).contains(&limits.block)
            && limits.tokens <= u8::MAX.into()
            && draws.ends().len() < 16
            && sites.len() <= MOST_SITES;
        if !fits {
            return false;
        }
        for ([outcomes, tokens], choice) in self.outcomes.iter_mut().zip(BRANCHING) {
            for interval in 0..16 {
                let outcome = draws.outcome_in(interval, choice.into());
                let next = if outcome.node == Node::IfElse {
                    BEFORE_TWO_BLOCKS
                } else {
                    outcome.next as u8
                };
                let flags = (IS_CONTROL * u8::from(outcome.node.is_control()))
                    | (IS_SEQUENCE * u8::from(outcome.node == Node::Sequence));
                (outcomes[interval], tokens[interval]) = (next | flags, outcome.tokens);
            }
        }
        for (index, site) in sites.iter().enumerate() {
            let (bounds, place) = (sampler.bounds(parent, site), site.place);
            let packed =
                place.nesting as u8 + place.sequences as u8 * SEQUENCE + bounds.chain as u8 * CHAIN;
            let banned_from = (place.nesting + bounds.max_height).saturating_sub(bounds.height);
            let fields = [Choice::of(place.slot) as u8, packed, site.room as u8, banned_from as u8];
            self.sites.iter_mut().zip(fields).for_each(|(table, field)| table[index] = field);
        }
        true
    }

    /// Draws some neighbours from the `first` on, and returns how many.
    pub fn grow(
        &mut self,
        level: Level,
        neighbourhood: &Neighbourhood,
        key: StepKey,
        first: u32,
    ) -> usize {
        dispatch!(level, simd => self.grow_in(simd, neighbourhood, key, first))
    }

    /// Does what `Neighbourhood::grow` does for the neighbour in this lane, unless the lane has not finished.
    #[inline]
    pub fn take<'a>(
        &self,
        lane: usize,
        neighbourhood: &'a Neighbourhood,
        grower: &mut Grower,
    ) -> Option<&'a Site> {
        let (grammar, lane) = (&neighbourhood.sampler.grammar, lane % LANES);
        let [site, start, end] = self.results.each_ref().map(|bytes| usize::from(bytes[lane]));
        let rounds = itertools::izip!(
            self.choices.get(start + 1..end)?,
            &self.intervals[start + 1..],
            &self.numbers[start + 1..]
        );
        grower.retrace(
            grammar,
            rounds.map(|(choices, intervals, numbers)| {
                let choice = choices[lane].into();
                ((choice, numbers[lane]), grammar.draws.outcome_in(intervals[lane].into(), choice))
            }),
        );
        neighbourhood.sites.get(site)
    }

    #[inline(always)]
    fn grow_in<S: Simd>(
        &mut self,
        simd: S,
        neighbourhood: &Neighbourhood,
        key: StepKey,
        first: u32,
    ) -> usize {
        let (Neighbourhood { sampler, parent, sites, .. }, lanes) = (neighbourhood, S::u8s::LEN);
        let (limits, bounds) = (sampler.grammar.limits, sampler.bounds(parent, &sites[0]));
        let mut generators = [Generators::new(simd, key, first); 4];
        for (part, generator) in generators.iter_mut().enumerate().skip(1) {
            *generator = Generators::new(simd, key, first.wrapping_add((part * lanes / 4) as u32));
        }

        let zero = S::u8s::splat(simd, 0);
        let [mut choice, mut place, mut room, mut banned_from, mut site, mut start, mut end] =
            [zero; 7];
        let (mut stack, mut is_root) = ([zero; STACK], zero.simd_ne(0));
        for round in 0..MOST_ROUNDS {
            let (interval, drawn_site) = self.draw(simd, &mut generators, round, neighbourhood);
            choice.store_slice(&mut self.choices[round][..lanes]);

            let is_leaf = (choice & 7).simd_ge(Choice::Perception as u8) & choice.simd_ne(DONE);
            let mut outcome = is_leaf.select(
                choice.simd_eq(BEFORE_TWO_BLOCKS).select(zero + IS_LEAF, zero + (IS_LEAF | POPS)),
                choice,
            );
            let mut tokens = is_leaf.select(zero + 1, zero);
            for ([outcomes, all_tokens], branching) in self.outcomes.iter().zip(BRANCHING) {
                outcome =
                    choice.simd_eq(branching).select(look_up(simd, outcomes, interval), outcome);
                tokens =
                    choice.simd_eq(branching).select(look_up(simd, all_tokens, interval), tokens);
            }
            let (is_control, is_sequence) =
                ((outcome & IS_CONTROL).simd_ne(0), (outcome & IS_SEQUENCE).simd_ne(0));
            let fails = tokens.simd_gt(room)
                | (is_control & (place & NESTING).simd_ge(limits.nesting as u8))
                | (is_sequence
                    & (place & (7 * SEQUENCE)).simd_ge((limits.block as u8 - 1) * SEQUENCE));
            room -= tokens;
            if !bounds.counts_root {
                banned_from = (is_root & is_control).select(banned_from + 1, banned_from);
            }

            let inside =
                is_sequence.select(place + (SEQUENCE + CHAIN), (place & NESTING) + (1 + CHAIN));
            place = is_leaf.select(stack[0], inside);
            let (pushes, pops, old) = (is_control | is_sequence, outcome.simd_ge(POPS), stack);
            for (index, level) in stack.iter_mut().enumerate() {
                let (above, below) =
                    (if index == 0 { inside } else { old[index - 1] }, old[(index + 1) % STACK]);
                *level = pushes.select(above, pops.select(below, *level));
            }

            let is_full = place.simd_ge(bounds.max_chain as u8 * CHAIN);
            let next = is_leaf.select(
                is_full.select(zero + Choice::Statement as u8, zero + Choice::Block as u8),
                outcome & 15,
            );
            let is_banned = (is_leaf | is_sequence) & (place & NESTING).simd_ge(banned_from);
            let is_done = is_leaf & place.simd_eq(NO_PLACE) & !fails;
            end = is_done.select(zero + (round as u8 + 1), end);
            is_root = choice.simd_eq(SITE);
            choice = is_done.select(
                zero + DONE,
                fails.select(zero + SITE, is_banned.select(next | NO_CONTROL as u8, next)),
            );

            for (register, table) in
                [&mut choice, &mut place, &mut room, &mut banned_from].into_iter().zip(&self.sites)
            {
                *register = is_root.select(look_up_site(simd, table, drawn_site), *register);
            }
            stack[0] = is_root.select(zero + NO_PLACE, stack[0]);
            (site, start) =
                (is_root.select(drawn_site, site), is_root.select(zero + round as u8, start));
            if choice.simd_ne(DONE).to_bitmask().count_ones() <= lanes as u32 / 24 {
                break;
            }
        }
        for (bytes, vector) in self.results.iter_mut().zip([site, start, end]) {
            vector.store_slice(&mut bytes[..lanes]);
        }
        lanes
    }

    /// Each lane's next random number, as an interval and as a site.
    #[inline(always)]
    fn draw<S: Simd>(
        &mut self,
        simd: S,
        generators: &mut [Generators<S>; 4],
        round: usize,
        neighbourhood: &Neighbourhood,
    ) -> (S::u8s, S::u8s) {
        let zero = S::u32s::splat(simd, 0);
        let ([mut numbers, mut intervals, mut sites], count) =
            ([[zero; 4]; 3], neighbourhood.sites.len() as u32);
        for (part, generator) in generators.iter_mut().enumerate() {
            let number = generator.next();
            number.store_slice(&mut self.numbers[round][part * S::u32s::LEN..][..S::u32s::LEN]);
            // This is `scaled`, in halves that do not overflow.
            (numbers[part], sites[part]) =
                (number, ((number >> 16) * count + (((number & 0xffff) * count) >> 16)) >> 16);
        }
        for &end in neighbourhood.sampler.grammar.draws.ends() {
            for (interval, number) in intervals.iter_mut().zip(numbers) {
                *interval = number.simd_gt(end).select(*interval + 1, *interval);
            }
        }
        let interval = as_bytes::<S>(intervals);
        interval.store_slice(&mut self.intervals[round][..S::u8s::LEN]);
        (interval, as_bytes::<S>(sites))
    }
}

#[inline(always)]
fn as_bytes<S: Simd>([a, b, c, d]: [S::u32s; 4]) -> S::u8s {
    a.narrow(b).narrow(c.narrow(d))
}

#[inline(always)]
fn look_up<S: Simd>(simd: S, table: &[u8; 16], indices: S::u8s) -> S::u8s {
    S::u8s::block_splat((*table).simd_into(simd)).swizzle_dyn_within_blocks(indices)
}

#[inline(always)]
fn look_up_site<S: Simd>(simd: S, table: &[u8; MOST_SITES], sites: S::u8s) -> S::u8s {
    if S::u8s::LEN == MOST_SITES {
        return S::u8s::from_slice(simd, &table[..S::u8s::LEN]).swizzle_dyn(sites);
    }
    let mut found = sites;
    for (index, part) in table.as_chunks().0.iter().enumerate() {
        found =
            (sites & 0xf0).simd_eq(16 * index as u8).select(look_up(simd, part, sites & 15), found);
    }
    found
}
