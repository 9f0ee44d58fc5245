//! A problem as the interpreter kernel sees it: the constants that specialise it, and the states.

use super::context::Gpu;
use super::kernel::Kernel;
use crate::Result;
use crate::world::{Problem, State};

/// A larger grid takes too long to copy for each episode, and may not fit in private memory.
const MAX_PRIVATE_GRID_WORDS: usize = 128;
const HEADER_WORDS: usize = 4;

#[derive(Clone, Copy)]
pub struct Layout {
    grid_words: usize,
    /// The most that any state has, and at least one.
    landmarks: usize,
}

impl Layout {
    pub fn of(problem: &Problem) -> Self {
        let landmarks =
            problem.distinct_states().map(|state| state.landmarks.len()).fold(1, usize::max);
        Self { grid_words: problem.size().cells().div_ceil(4), landmarks }
    }

    /// 0 for a grid in private memory.
    pub fn scratch_grid_entries(self) -> usize {
        if self.grid_words > MAX_PRIVATE_GRID_WORDS { self.grid_words.div_ceil(3) } else { 0 }
    }

    pub fn kernel(self, gpu: &Gpu, problem: &Problem) -> Result<Kernel> {
        let constants = [
            ("WIDTH", problem.size().width),
            ("MAX_CALLS", problem.max_calls() as usize),
            ("STATE_COUNT", problem.distinct_states().len()),
            ("GRID_WORDS", self.grid_words),
            ("LANDMARKS", self.landmarks),
            ("SCRATCH_GRID_ENTRIES", self.scratch_grid_entries()),
        ];
        let task = problem.task().definition();
        let files: [&str; _] = [
            &format!("const CRASHABLE = {};\n", problem.crashable()),
            &format!("const CYCLES_EARN_NOTHING = {};\n", task.cycles_earn_nothing),
            include_str!("../../../shaders/batch.wgsl"),
            include_str!("../../../shaders/bytecode.wgsl"),
            include_str!("../../../shaders/world.wgsl"),
            match self.scratch_grid_entries() {
                0 => include_str!("../../../shaders/grid_private.wgsl"),
                _ => include_str!("../../../shaders/grid_scratch.wgsl"),
            },
            include_str!("../../../shaders/seen.wgsl"),
            task.shader,
            include_str!("../../../shaders/interpreter.wgsl"),
            include_str!("../../../kernels/run.wgsl"),
        ];
        Kernel::new(gpu, &constants, &files)
    }

    /// The `State`s of shaders/world.wgsl.
    pub fn pack_states(self, problem: &Problem) -> Vec<u32> {
        let state_words = HEADER_WORDS + self.grid_words + self.landmarks;
        let mut words = vec![0; problem.distinct_states().len() * state_words];
        for (kind, record) in words.chunks_mut(state_words).enumerate() {
            let weight = problem.weights.shortfalls.as_ref().map_or(0, |all| all.states[kind].1);
            self.pack_state(problem.distinct_state(kind), weight, record);
        }
        words
    }

    fn pack_state(self, state: &State, weight: u32, record: &mut [u32]) {
        let (header, rest) = record.split_at_mut(HEADER_WORDS);
        let (grid, landmarks) = rest.split_at_mut(self.grid_words);
        let robot = state.robot;
        header.copy_from_slice(&[
            robot.cell as u32,
            robot.heading as u32,
            state.denominator,
            weight,
        ]);
        let cells = state.grid.bytes();
        bytemuck::cast_slice_mut(grid)[..cells.len()].copy_from_slice(cells);
        let mut index = 0;
        for run in state.landmarks.chunk_by(usize::eq) {
            let next_run = index + run.len();
            landmarks[index..next_run].fill((next_run << 16 | run[0]) as u32);
            index = next_run;
        }
    }
}
