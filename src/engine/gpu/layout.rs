//! What the host and the evaluate kernel agree on: its source, its constants and its buffers.

use crate::engine::EpisodeResult;
use crate::lang::Program;
use crate::lang::bytecode::Compiler;
use crate::world::{Problem, State};
use rayon::prelude::*;

pub const WORKGROUP_LANES: usize = 64;

/// Larger grids do not live in a lane's private memory, of which WGSL promises only 8 KiB.
const MAX_PRIVATE_GRID_WORDS: usize = 256;

/// The sizes that a kernel is specialised to.
#[derive(Clone, Copy)]
pub struct Layout {
    grid_words: usize,
    /// The most that any state has.
    landmarks: usize,
}

impl Layout {
    pub fn of(problem: &Problem) -> Self {
        let landmarks = problem.distinct_states().map(|state| state.landmarks.len()).max();
        Self { grid_words: problem.size().cells().div_ceil(4), landmarks: landmarks.unwrap_or(0) }
    }

    fn state_words(self) -> usize {
        3 + self.grid_words + self.landmarks
    }

    fn scratch_grid_words(self) -> usize {
        if self.grid_words > MAX_PRIVATE_GRID_WORDS { self.grid_words } else { 0 }
    }

    /// The scratch memory of a lane whose revisit set has `slots`.
    pub fn lane_words(self, slots: usize) -> usize {
        self.scratch_grid_words() + 2 * slots
    }

    /// The kernel's WGSL. The constants are text because an `override` cannot size a private array.
    pub fn source(self, problem: &Problem) -> String {
        let numbers = [
            ("WORKGROUP_LANES", WORKGROUP_LANES),
            ("WIDTH", problem.size().width),
            ("MAX_CALLS", problem.max_calls() as usize),
            ("STATE_COUNT", problem.distinct_states().len()),
            ("STATE_WORDS", self.state_words()),
            ("GRID_WORDS", self.grid_words),
            ("SCRATCH_GRID_WORDS", self.scratch_grid_words()),
        ];
        [
            &numbers.map(|(name, value)| format!("const {name} = {value}u;\n")).concat(),
            &format!("const CRASHABLE = {};\n", problem.crashable()),
            include_str!("../../../shaders/bytecode.wgsl"),
            include_str!("../../../shaders/world.wgsl"),
            include_str!("../../../shaders/seen.wgsl"),
            problem.task().definition().shader,
            include_str!("../../../shaders/interpreter.wgsl"),
            include_str!("../../../kernels/evaluate.wgsl"),
        ]
        .concat()
    }

    /// The `states` buffer of shaders/world.wgsl.
    pub fn pack_states(self, problem: &Problem) -> Vec<u32> {
        let mut words = vec![0; problem.distinct_states().len() * self.state_words()];
        for (record, state) in words.chunks_mut(self.state_words()).zip(problem.distinct_states()) {
            self.pack_state(state, record);
        }
        words
    }

    fn pack_state(self, state: &State, record: &mut [u32]) {
        let (header, rest) = record.split_at_mut(3);
        let (grid, landmarks) = rest.split_at_mut(self.grid_words);
        header.copy_from_slice(&[
            state.robot.cell as u32,
            state.robot.heading as u32,
            state.denominator,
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

/// The `code` buffer of shaders/bytecode.wgsl: where each program starts, then the programs.
pub fn pack_programs(programs: &[Program]) -> Vec<u32> {
    let compile = |programs: &[Program]| {
        let (mut compiler, mut starts, mut words) = (Compiler::default(), Vec::new(), Vec::new());
        for program in programs {
            starts.push(words.len() as u32);
            words.extend_from_slice(compiler.compile(program).words);
        }
        (starts, words)
    };
    let parts: Vec<(Vec<u32>, Vec<u32>)> = programs.par_chunks(512).map(compile).collect();
    let mut code = Vec::new();
    let mut offset = programs.len() as u32;
    for (starts, words) in &parts {
        code.extend(starts.iter().map(|start| offset + start));
        offset += words.len() as u32;
    }
    parts.iter().for_each(|(_, words)| code.extend_from_slice(words));
    code
}

/// What a lane reports; see the end of shaders/interpreter.wgsl.
#[derive(Clone, Copy)]
pub enum Report {
    Finished(EpisodeResult),
    /// The episode needs a larger revisit set.
    SeenSetFull,
    /// The lane ran out of something else, or never got to write.
    Unfinished,
}

impl Report {
    pub fn unpack(word: u32) -> Self {
        match (word >> 16, word as i16) {
            (0, 1) => Self::SeenSetFull,
            (0, _) => Self::Unfinished,
            (high, points) => {
                Self::Finished(EpisodeResult { points: points.into(), actions: high - 1 })
            }
        }
    }
}

// A return lies between -1 and 1.
const _: () = assert!(crate::world::state::MAX_DENOMINATOR <= i16::MAX as usize);
