//! Chooses the compiled form of a round that suits the processor, the grid, the planes and the task.

use super::automaton::MOST_PLANES;
use super::floor::{FEW_ROWS, MOST_ROWS};
use super::memory::LaneMemory;
use super::step::{self, RoundReport, SNAKE, StepSettings, TABLE, WALLING_TABLE};
use super::{BLOCK, Plan};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x32, u8x64};

/// How many lanes run at once. Two of NEON's vectors make one, and x86's of that size are too few to pay.
const fn width<S: Simd>() -> usize {
    if cfg!(target_arch = "aarch64") {
        32
    } else if S::u8s::LEN > BLOCK {
        S::u8s::LEN
    } else {
        0
    }
}

/// The blocks of lanes that run at once.
pub fn blocks(level: Level) -> u32 {
    fn of<S: Simd>(_: S) -> u32 {
        (width::<S>() / BLOCK) as u32
    }
    dispatch!(level, simd => of(simd))
}

pub fn round(
    level: Level,
    memory: &mut LaneMemory,
    plan: &Plan,
    planes: usize,
    settings: StepSettings,
) -> RoundReport {
    #[inline(always)]
    fn in_vectors<S: Simd, const ROWS: usize, const PLANES: usize, const TASK: u8>(
        simd: S,
        memory: &mut LaneMemory,
        plan: &Plan,
        settings: StepSettings,
    ) -> RoundReport {
        if const { width::<S>() == 64 } {
            step::round::<S, u8x64<S>, ROWS, PLANES, TASK>(simd, memory, &plan.floor, settings)
        } else if const { width::<S>() == 32 } {
            step::round::<S, u8x32<S>, ROWS, PLANES, TASK>(simd, memory, &plan.floor, settings)
        } else {
            unreachable!("such a processor has no lanes")
        }
    }
    macro_rules! with {
        ($rows:expr, $task:expr) => {
            match planes {
                0 => dispatch!(level, simd => in_vectors::<_, $rows, 0, $task>(simd, memory, plan, settings)),
                1 => dispatch!(level, simd => in_vectors::<_, $rows, 1, $task>(simd, memory, plan, settings)),
                2 => dispatch!(level, simd => in_vectors::<_, $rows, 2, $task>(simd, memory, plan, settings)),
                _ => dispatch!(level, simd => in_vectors::<_, $rows, MOST_PLANES, $task>(simd, memory, plan, settings)),
            }
        };
    }
    macro_rules! with_rows {
        ($task:expr) => {
            match plan.floor.rows {
                FEW_ROWS => with!(FEW_ROWS, $task),
                _ => with!(MOST_ROWS, $task),
            }
        };
    }
    match plan.task {
        TABLE => with_rows!(TABLE),
        WALLING_TABLE => with_rows!(WALLING_TABLE),
        _ => with_rows!(SNAKE),
    }
}
