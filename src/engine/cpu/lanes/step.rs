//! The step that all lanes of a vector take at once, with no branch on a lane's state. A *round* is some steps.
//!
//! All is inlined into `round`, which is compiled once for each set of instructions. Closures would not be.

use super::automaton::{CRASHED, FAILED, GIVEN_UP, SOLVED};
use super::code::*;
use super::floor::{Floor, MOST_ROWS};
use super::floor::{IS_MARKED, IS_WALL};
use super::memory::*;
use super::{BLOCK, Doubt};
use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u32x16};

/// The steps of a round.
pub const STEPS: u32 = 16;
/// A shorter snake can run only into the position that it has come from.
const LONG_SNAKE: u8 = 4;

/// What all lanes share.
#[derive(Clone, Copy, Default)]
pub struct StepSettings {
    pub snake_length: u8,
    pub mode_mask: u8,
    pub compares_planes: bool,
    pub is_crashable: bool,
}

/// What a round has found.
#[derive(Clone, Copy, Default)]
pub struct RoundReport {
    /// A bit for each lane whose episode goes on.
    pub running: u64,
    /// The same for each doubt.
    pub doubts: [u64; Doubt::ALL.len()],
    /// For each block, how far its episodes' shortfall is sure to lie above their least.
    pub added: [u32; BLOCKS],
}

pub trait Vector<S: Simd>: SimdInt<S, Element = u8, Block = u8x16<S>, ByteVector = Self> {
    #[inline(always)]
    fn load(simd: S, bytes: &Register) -> Self {
        Self::from_slice(simd, &bytes.0.as_flattened()[..Self::LEN])
    }

    #[inline(always)]
    fn store(self, bytes: &mut Register) {
        self.store_slice(&mut bytes.0.as_flattened_mut()[..Self::LEN]);
    }

    /// The entries of a `table` that all blocks share.
    #[inline(always)]
    fn look_up(self, table: [u8; BLOCK]) -> Self {
        Self::block_splat(table.simd_into(self.token())).swizzle_dyn_within_blocks(self)
    }

    #[inline(always)]
    fn has(self, bits: u8) -> Self::Mask {
        (self & bits).simd_ne(0)
    }
}

impl<S: Simd, V: SimdInt<S, Element = u8, Block = u8x16<S>, ByteVector = V>> Vector<S> for V {}

/// Which of the step's parts a task needs.
pub const TABLE: u8 = 0;
/// A table for which an episode is over once the robot is walled in.
pub const WALLING_TABLE: u8 = 1;
pub const SNAKE: u8 = 2;

#[inline(always)]
pub fn round<S: Simd, V: Vector<S>, const ROWS: usize, const PLANES: usize, const TASK: u8>(
    simd: S,
    memory: &mut LaneMemory,
    floor: &Floor,
    settings: StepSettings,
) -> RoundReport {
    // This aligns the stack, on which vectors would otherwise be split between two cache lines.
    std::hint::black_box(&mut Register::default());
    let mut registers = Registers::<V, ROWS, PLANES, TASK>::load(simd, memory, settings);
    for _ in 0..STEPS {
        registers.step(simd, memory, floor, settings);
    }
    registers.store(simd, memory, settings)
}

struct Registers<V, const ROWS: usize, const PLANES: usize, const TASK: u8> {
    all: [V; REGISTERS],
    planes: [[V; ROWS]; PLANES],
    /// A snake's next ones.
    foods: [V; 3],
    /// 0 once the state has been the milestone's again.
    least_difference: V,
    /// The compiler would turn a minimum with a known 1 into a comparison, which takes three times as long.
    one: V,
}

impl<V, const ROWS: usize, const PLANES: usize, const TASK: u8> Registers<V, ROWS, PLANES, TASK> {
    /// Also moves the milestones up. That is Brent's method, with a new milestone after each lasting change.
    #[inline(always)]
    fn load<S: Simd>(simd: S, memory: &mut LaneMemory, settings: StepSettings) -> Self
    where
        V: Vector<S>,
    {
        let zero = V::splat(simd, 0);
        let mut r = [zero; REGISTERS];
        for (register, bytes) in r.iter_mut().zip(&memory.registers) {
            *register = V::load(simd, bytes);
        }
        let has_changed = (r[CHANGES] & V::load(simd, &memory.lasting)).simd_ne(0);
        let moves_up = has_changed | r[WAIT].simd_eq(0);
        let doubled = moves_up.select(r[INTERVAL].saturating_add(r[INTERVAL]), r[INTERVAL]);
        r[INTERVAL] = has_changed.select(r[INTERVAL].max(2), doubled);
        r[WAIT] = moves_up.select(r[INTERVAL], r[WAIT]) - 1;
        r[CHANGES] = zero;
        for (kept, &register) in memory.milestone.iter_mut().zip(&r) {
            moves_up.select(register, V::load(simd, kept)).store(kept);
        }

        let mut planes = [[zero; ROWS]; PLANES];
        for (index, plane) in planes.iter_mut().enumerate() {
            for (row, bits) in plane.iter_mut().enumerate() {
                *bits = V::load(simd, &memory.planes[index][row]);
                if settings.compares_planes {
                    let kept = &mut memory.milestone_planes[index][row];
                    moves_up.select(*bits, V::load(simd, kept)).store(kept);
                }
            }
        }

        let mut foods = [zero + NO_FOOD; 3];
        if TASK == SNAKE {
            for (meals, next) in memory.foods.windows(foods.len()).enumerate() {
                let is_due = r[POINTS].simd_eq(meals as u8);
                for (food, bytes) in foods.iter_mut().zip(next) {
                    *food = is_due.select(V::load(simd, bytes), *food);
                }
            }
        }
        Self { all: r, planes, foods, least_difference: !zero, one: zero + std::hint::black_box(1) }
    }

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, memory: &LaneMemory, floor: &Floor, settings: StepSettings)
    where
        V: Vector<S>,
    {
        let (zero, Self { all: r, planes, foods, least_difference, one }) =
            (V::splat(simd, 0), self);
        let (index, is_late) = (r[ADDRESS] & 15, r[ADDRESS].has(LATE));
        let mut fetched = [zero; 5];
        for (field, [early, late]) in fetched.iter_mut().zip(&memory.code) {
            let (early, late) = (V::load(simd, early), V::load(simd, late));
            *field = if V::LEN == LANES {
                early.concat_swizzle_dyn(late, r[ADDRESS])
            } else {
                is_late.select(
                    late.swizzle_dyn_within_blocks(index),
                    early.swizzle_dyn_within_blocks(index),
                )
            };
        }
        let [look, flags, mut next, other, count] = fetched;
        for (counter, flag) in [FIRST_COUNTER, SECOND_COUNTER].into_iter().enumerate() {
            let (counts, rounds) = (flags.has(flag), &mut r[COUNTERS + counter]);
            *rounds = counts.select(*rounds + 1, *rounds);
            let is_finished = counts & rounds.simd_eq(count);
            *rounds = is_finished.select(zero, *rounds);
            next = is_finished.select(other, next);
        }

        // Reads the cell that the step is about.
        let direction = r[HEADING] + (look & 15);
        let target = r[POSITION] + direction.look_up(by_direction(floor.strides));
        let (row, bit) = (
            (target >> 3) & 15,
            (target & 7).look_up([1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0]),
        );
        let mut code = if TASK == SNAKE { zero } else { r[MODE] };
        let mut rows = [zero; PLANES];
        for (index, plane) in planes.iter().enumerate() {
            rows[index] = row_at(*plane, target);
            code |= (rows[index] & bit).min(*one) << index as u32;
        }
        let mut looked_up = [zero; 4];
        if TASK != SNAKE || PLANES > 0 {
            for (entry, table) in looked_up.iter_mut().zip(&memory.automaton) {
                *entry = V::load(simd, table).swizzle_dyn_within_blocks(code);
            }
        }
        let [mut sensed, on_move, on_pick, on_put] = looked_up;
        sensed |= wall_at(floor, target, row, bit);
        r[ADDRESS] = (sensed & flags).has(IS_WALL | IS_MARKED).select(other, next);

        // Acts.
        let (advances, bounces) = ((look & !sensed).has(MOVES), (look & sensed).has(MOVES));
        let mut entry = look.has(PICKS).select(on_pick, look.has(PUTS).select(on_put, zero));
        if TASK != SNAKE {
            entry = advances.select(on_move, entry);
        }
        for (index, plane) in planes.iter_mut().enumerate() {
            let changed = entry.has(1 << index).select(rows[index] ^ bit, rows[index]);
            for (index, bits) in plane.iter_mut().enumerate() {
                *bits = row.simd_eq(index as u8).select(changed, *bits);
            }
        }
        entry = bounces.select(zero + (CRASHED << 4) * u8::from(settings.is_crashable), entry);
        let goes_on = r[HIGHEST].simd_lt(SOLVED << 4);
        if TASK == SNAKE {
            let eats = advances & goes_on & target.simd_eq(foods[0]);
            *foods = [
                eats.select(foods[1], foods[0]),
                eats.select(foods[2], foods[1]),
                eats.select(zero + NO_FOOD, foods[2]),
            ];
            entry = eats.select(zero + (1 << 4), entry);
            entry = (advances & target.simd_eq(r[MODE])).select(zero + (FAILED << 4), entry);
            r[MODE] = advances.select(r[POSITION], r[MODE]);
        } else {
            r[MODE] ^= entry & settings.mode_mask;
        }
        if TASK == WALLING_TABLE {
            let blocked = sensed
                .has(IS_WALL)
                .select(r[BLOCKED] | direction.look_up(by_direction([1, 2, 4, 8])), r[BLOCKED]);
            r[BLOCKED] = advances.select(zero, blocked);
        }
        r[POSITION] = advances.select(target, r[POSITION]);
        let turned = (r[HEADING] + flags) & 3;
        r[HEADING] = bounces.select(turned ^ 2, turned);

        // A lane runs on after its episode, but earns nothing more.
        entry = goes_on.select(entry, zero);
        r[HIGHEST] = r[HIGHEST].max(entry);
        r[POINTS] = r[POINTS].saturating_add(
            (entry >> 4).look_up([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 0, 0, 0, 0]),
        );
        r[CHANGES] |= entry;
        r[PASSED] |= flags;

        let mut difference = r[CHANGES] & V::load(simd, &memory.lasting);
        for (&vector, kept) in r.iter().zip(&memory.milestone) {
            difference |= vector ^ V::load(simd, kept);
        }
        if settings.compares_planes {
            for (plane, kept) in planes.iter().zip(&memory.milestone_planes) {
                for (&vector, kept) in plane.iter().zip(kept) {
                    difference |= vector ^ V::load(simd, kept);
                }
            }
        }
        *least_difference = least_difference.min(difference);
    }

    /// Halts the lanes whose episodes have ended.
    #[inline(always)]
    fn store<S: Simd>(self, simd: S, memory: &mut LaneMemory, settings: StepSettings) -> RoundReport
    where
        V: Vector<S>,
    {
        let (zero, Self { all: mut r, planes, foods, least_difference, .. }) =
            (V::splat(simd, 0), self);
        r[PASSED_BEFORE_REWARD] = r[CHANGES].has(0xf0).select(r[PASSED], r[PASSED_BEFORE_REWARD]);
        let (whole, ending) = (V::load(simd, &memory.denominators), r[HIGHEST] >> 4);
        let earned = r[POINTS];
        let is_solved = earned.simd_ge(whole) | ending.simd_eq(SOLVED);
        let mut has_ended = (r[ADDRESS] & HALTED).simd_eq(HALTED)
            | least_difference.simd_eq(0)
            | ending.simd_ge(SOLVED)
            | is_solved;
        let mut has_given_up = ending.simd_eq(GIVEN_UP);
        if TASK == SNAKE {
            has_given_up |= foods[0].simd_eq(NO_FOOD);
            r[HIGHEST] = has_given_up.select(zero + (GIVEN_UP << 4), r[HIGHEST]);
            has_ended |= has_given_up;
        } else if TASK == WALLING_TABLE {
            has_ended |= r[BLOCKED].simd_eq(15);
        }
        r[ADDRESS] = has_ended.select(r[ADDRESS] | HALTED, r[ADDRESS]);
        for (vector, bytes) in r.iter().zip(&mut memory.registers) {
            vector.store(bytes);
        }
        for (plane, bytes) in planes.iter().zip(&mut memory.planes) {
            for (bits, bytes) in plane.iter().zip(bytes) {
                bits.store(bytes);
            }
        }

        // A revisit may have come before the failure, and then the episode keeps its points.
        let (may_be_cut, fails) =
            (r[PASSED_BEFORE_REWARD].has(MAY_CUT), ending.simd_eq(FAILED) & !is_solved);
        let is_unfinished = has_given_up | !has_ended;
        let missing = [
            (is_solved | is_unfinished).select(zero, whole - earned),
            (fails & !may_be_cut & !is_unfinished).select(whole, zero),
        ];
        for (vector, register) in missing.into_iter().zip(&mut memory.missing) {
            vector.store(register);
        }
        let may_fail = fails & may_be_cut & !is_unfinished;
        let may_be_wrong = if TASK == SNAKE {
            may_be_cut | earned.simd_ge(LONG_SNAKE - settings.snake_length)
        } else {
            may_be_cut
        };
        let doubts = [
            may_fail.to_bitmask(),
            is_unfinished.to_bitmask(),
            (may_be_wrong & !may_fail & !is_unfinished).to_bitmask(),
        ];
        let mut added = [0; BLOCKS];
        for (block, added) in added.iter_mut().enumerate().take(V::LEN / BLOCK) {
            let [unearned, lost] = &memory.missing;
            let (low, high) = u8x16::load_array(simd, unearned.0[block])
                .widening_add(u8x16::load_array(simd, lost.0[block]));
            let (low, high) = low.combine(high).widen();
            let shortfalls = low.combine(high) * u32x16::load_array(simd, memory.weights[block]);
            *added = shortfalls.saturating_sub(memory.least[block]).reduce_sum();
        }
        RoundReport { running: (!has_ended).to_bitmask(), doubts, added }
    }
}

/// A table for a heading plus a step's quarters, which gives 0 for `HERE`.
#[inline(always)]
const fn by_direction([north, east, south, west]: [u8; 4]) -> [u8; BLOCK] {
    [north, east, south, west, north, east, south, west, 0, 0, 0, 0, 0, 0, 0, 0]
}

/// `IS_WALL` for each lane whose `position`, with this `row` and `bit`, is a wall in every state.
#[inline(always)]
fn wall_at<S: Simd, V: Vector<S>>(floor: &Floor, position: V, row: V, bit: V) -> V {
    let (simd, zero) = (position.token(), V::splat(position.token(), 0));
    if V::LEN == LANES {
        let (first, second) = (&floor.wall_bytes[..V::LEN], &floor.wall_bytes[V::LEN..][..V::LEN]);
        return V::from_slice(simd, first)
            .concat_swizzle_dyn(V::from_slice(simd, second), position & 127);
    }
    (row.look_up(floor.walls) & bit).simd_eq(bit).select(zero + IS_WALL, zero)
}

/// Each lane's row for its `position`, by a tree of selections. Past the last row it is any.
#[inline(always)]
fn row_at<S: Simd, V: Vector<S>, const ROWS: usize>(mut rows: [V; ROWS], position: V) -> V {
    for level in 0..MOST_ROWS.ilog2() {
        let is_odd = position.has(8 << level);
        for row in 0..ROWS {
            if row % (2 << level) == 0 && row + (1 << level) < ROWS {
                rows[row] = is_odd.select(rows[row + (1 << level)], rows[row]);
            }
        }
    }
    rows[0]
}
