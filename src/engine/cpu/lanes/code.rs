//! A program as lanes run it: five tables of bytes, indexed by the bytecode's addresses.
//!
//! A step looks at one cell, for a move, a pick, a put or a test. The turns around that, and the end of a
//! `REPEAT` after it, go into the same step.

use super::floor::{IS_MARKED, IS_WALL};
use crate::lang::compiler::{Bytecode, Needs};
use crate::lang::instruction::*;
use fearless_simd::prelude::*;
use fearless_simd::u8x32;

pub const ADDRESSES: usize = 32;
/// A lane with no episode stays at this address, whose step does nothing.
pub const HALTED: u8 = LATE + 15;
/// In the tables, the addresses from 16 on count from this, which is where a pair of the widest vectors has them.
pub const LATE: u8 = 64;
const LAST: u8 = ADDRESSES as u8 - 1;
const MOST_COUNTERS: u8 = 2;

// The tables.
pub const NEXT: usize = 2;
// `LOOK` has the quarters from the heading to the cell, or `HERE`, and one of the actions.
pub const HERE: u8 = 8;
/// The same bit as a wall's, so that one instruction finds a move that bounces.
pub const MOVES: u8 = IS_WALL;
pub const PICKS: u8 = 0x20;
pub const PUTS: u8 = 0x40;

// `FLAGS` has the quarters of all the step's turns, the bit that a test senses, and these.
pub const FIRST_COUNTER: u8 = 4;
pub const SECOND_COUNTER: u8 = 8;
/// The test of a `WHILE` whose revisit could keep the episode from a later reward.
pub const MAY_CUT: u8 = 0x40;

/// No step makes more calls.
pub const MOST_CALLS: u32 = 4;

#[derive(Clone, Default)]
pub struct Code {
    words: [u32; ADDRESSES],
    length: usize,
    pub needs: Needs,
    pub tables: [[u8; ADDRESSES]; 5],
}

impl Code {
    /// Returns false if lanes cannot run the program. `cycles_are_idle` says that a revisit outside a
    /// `REPEAT` never comes before a reward.
    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, bytecode: Bytecode, cycles_are_idle: bool) -> bool {
        let Bytecode { words, needs: Needs { counters, has_long_repeat, .. } } = bytecode;
        if words.len() > ADDRESSES || counters > MOST_COUNTERS || has_long_repeat {
            return false;
        }
        self.words[..words.len()].copy_from_slice(words);
        (self.length, self.needs) = (words.len(), bytecode.needs);

        let zero = u8x32::splat(simd, 0);
        let halt = words.len() as u8 - 1;
        let (bits, next, exit) = (
            self.bytes(simd, 0),
            self.bytes(simd, NEXT_SHIFT) & 31,
            self.bytes(simd, EXIT_SHIFT) & 31,
        );
        let (next, exit) = (
            next.simd_eq(halt).select(zero + LAST, next),
            exit.simd_eq(halt).select(zero + LAST, exit),
        );
        let (counter, count) =
            (bits.slide::<1>(zero), self.bytes(simd, COUNTER_BITS).slide::<1>(zero));

        let (kind, quarters) = (bits & 0x3c, bits & 3);
        let (is_test, on_markers) =
            (kind.simd_ge(TEST as u8), quarters.simd_eq(SENSES_MARKERS as u8));
        let cutting = (if cycles_are_idle { IS_LOOP | IN_REPEAT } else { IS_LOOP }) as u8;
        let test_flags = on_markers.select(zero + IS_MARKED, zero + IS_WALL)
            | (bits & cutting).simd_eq(cutting).select(zero + MAY_CUT, zero);
        let is_swapped = is_test & (on_markers ^ (bits & NEGATED as u8).simd_ne(0));
        let mut look = zero + HERE;
        look = kind.simd_eq(MOVE as u8).select(zero + MOVES, look);
        look = kind
            .simd_eq(ON_MARKERS as u8)
            .select(quarters.simd_eq(0).select(look | PICKS, look | PUTS), look);
        look = (is_test & !on_markers).select(quarters, look);
        let mut flags = kind.simd_eq(0).select(quarters, zero);
        flags = kind
            .simd_eq(REPEAT as u8)
            .select(counter.simd_eq(0).select(zero + FIRST_COUNTER, zero + SECOND_COUNTER), flags);
        flags = is_test.select(test_flags, flags);

        let addresses: u8x32<S> =
            std::array::from_fn::<_, ADDRESSES, _>(|address| address as u8).simd_into(simd);
        let has_ended = addresses.simd_ge(halt);
        let mut steps = [
            has_ended.select(zero + HERE, look),
            has_ended.select(zero, flags),
            has_ended.select(zero + LAST, is_swapped.select(exit, next)),
            is_swapped.select(next, exit),
            count,
        ];
        for _ in 0..MOST_CALLS.ilog2() {
            steps = joined(steps);
        }
        for successors in &mut steps[NEXT..=NEXT + 1] {
            *successors = successors.simd_ge(16).select(*successors + (LATE - 16), *successors);
        }
        for (table, bytes) in self.tables.iter_mut().zip(steps) {
            bytes.store_array(table);
        }
        true
    }

    pub fn bytecode(&self) -> Bytecode<'_> {
        Bytecode { words: &self.words[..self.length], needs: self.needs }
    }

    /// The byte of each word that starts at this bit.
    #[inline(always)]
    fn bytes<S: Simd>(&self, simd: S, bit: u32) -> u8x32<S> {
        let mut bytes = [0; ADDRESSES];
        for (byte, word) in bytes.iter_mut().zip(self.words) {
            *byte = (word >> bit) as u8;
        }
        bytes.simd_into(simd)
    }
}

/// Joins each step with its successor, unless it branches or both look at a cell.
#[inline(always)]
fn joined<S: Simd>(first: [u8x32<S>; 5]) -> [u8x32<S>; 5] {
    let mut rest = first;
    for table in &mut rest {
        *table = table.swizzle_dyn(first[NEXT]);
    }
    let ([look, flags, ..], [later_look, later_flags, ..]) = (first, rest);
    let only_turns = look.simd_eq(HERE);
    let later_looks = later_look.simd_ne(HERE) | (later_flags & IS_MARKED).simd_ne(0);
    let joins = flags.simd_lt(4) & (only_turns | !later_looks);
    rest[0] = only_turns.select(later_look & !3 | (later_look + flags) & 3, look);
    rest[1] = later_flags & !3 | (later_flags + flags) & 3;
    rest[0] = (rest[0] & HERE).simd_ne(0).select(rest[0] & !3, rest[0]);
    for (table, first) in rest.iter_mut().zip(first) {
        *table = joins.select(*table, first);
    }
    rest
}
