//! Episodes in the byte-wide lanes of a vector. A *block* of 16 lanes runs one program on a *batch* of 16 states,
//! and each lane has its own address.
//!
//! Lanes keep no set of seen states. They stop in a cycle that changes nothing, so they may run on after a
//! revisit. Where that could matter, their points are only an upper bound.

mod automaton;
mod code;
mod floor;
mod kernels;
mod memory;
mod plan;
mod step;

use super::ones;
use crate::lang::compiler::Bytecode;
use crate::world::Problem;
use crate::world::shortfall::events_of;
use automaton::Abilities;
pub use code::Code;
use fearless_simd::{Level, dispatch};
use floor::MOST_ROWS;
pub use memory::BLOCKS;
use memory::LaneMemory;
pub use plan::Plan;
use plan::{Batch, Grids};
use std::sync::Arc;
use step::{RoundReport, SNAKE, STEPS, StepSettings, WALLING_TABLE};

pub const BLOCK: usize = 16;
/// A longer episode is left to the scalar interpreter, which has more shortcuts.
const MOST_STEPS: u32 = 2500;

type Block = [u8; BLOCK];

/// Why an episode's points are only an upper bound. The first are likeliest to be too high by much.
#[derive(Clone, Copy)]
pub enum Doubt {
    Failure,
    Unfinished,
    Other,
}

impl Doubt {
    pub const ALL: [Self; 3] = [Self::Failure, Self::Unfinished, Self::Other];
}

/// What a block has found out about a batch.
pub struct Findings {
    /// Each lane's points are at least the sum of these below its denominator.
    missing: [Block; 2],
    /// A bit for each lane that has this doubt.
    doubts: [u16; Doubt::ALL.len()],
}

impl Findings {
    /// For episodes that were not run.
    pub fn none(wanted: u16) -> Self {
        Self { missing: Default::default(), doubts: [0, wanted, 0] }
    }

    /// The points that a lane is sure to miss.
    pub fn missing(&self, lane: usize) -> u32 {
        self.missing.iter().map(|part| u32::from(part[lane])).sum()
    }

    /// The lanes with this doubt.
    pub fn in_doubt(&self, doubt: Doubt) -> impl Iterator<Item = usize> {
        ones(self.doubts[doubt as usize].into())
    }
}

pub struct Lanes {
    level: Level,
    pub blocks: u32,
    pub plan: Arc<Plan>,
    memory: Box<LaneMemory>,
    settings: StepSettings,
    loads: [Load; BLOCKS],
    report: RoundReport,
    /// The steps that lanes took in episodes.
    pub steps: u64,
}

/// What a block has been given to run.
#[derive(Clone, Copy, Default)]
struct Load {
    planes: usize,
    is_reversible: bool,
    steps_left: u32,
    wanted: u16,
}

impl Lanes {
    /// `None` if the processor's vectors are too small.
    pub fn new(level: Level, plan: Arc<Plan>, problem: &Problem) -> Option<Self> {
        let settings = StepSettings {
            is_crashable: problem.crashable(),
            snake_length: plan.snake_length,
            ..StepSettings::default()
        };
        let (blocks, (memory, loads, report)) = (kernels::blocks(level), Default::default());
        (blocks > 0).then_some(Self {
            level,
            blocks,
            plan,
            memory,
            settings,
            loads,
            report,
            steps: 0,
        })
    }

    /// Returns false if lanes cannot run the program, or would be slower than so many `episodes` on the
    /// scalar interpreter.
    pub fn translate(
        &self,
        problem: &Problem,
        bytecode: Bytecode,
        episodes: f32,
        code: &mut Code,
    ) -> bool {
        let Some(grids) = self.plan.grids(problem, Abilities::of(bytecode.needs)) else {
            return false;
        };
        // A step takes as long as about so many scalar calls. Leaving walls behind makes those slower.
        let step = (10 + self.plan.floor.rows * grids.automaton.planes) as f32
            * if self.plan.task == WALLING_TABLE { 0.5 } else { 1.0 };
        let cycles_are_idle =
            problem.definition().facts.cycles_earn_nothing && !problem.has_aliases();
        step <= episodes * self.blocks as f32
            && dispatch!(self.level, simd => code.fill(simd, bytecode, cycles_are_idle))
    }

    /// Starts the episodes of a batch for which `wanted` has a bit.
    pub fn start(
        &mut self,
        block: usize,
        problem: &Problem,
        code: &Code,
        batch: usize,
        wanted: u16,
    ) {
        let (memory, plan, slot) = (&mut *self.memory, &*self.plan, block % BLOCKS);
        let Grids { automaton, rows } =
            plan.grids(problem, Abilities::of(code.needs)).expect("the code was translated");
        for ([early, late], table) in memory.code.iter_mut().zip(&code.tables) {
            [early.0[slot], late.0[slot]] = bytemuck::cast(*table);
        }
        // An address has its block's first lane in it, so that it can index a whole vector.
        let first_lane = (slot * BLOCK) as u8;
        for successors in memory.code[code::NEXT..=code::NEXT + 1].as_flattened_mut() {
            successors.0[slot] = successors.0[slot].map(|address| address | first_lane);
        }
        memory
            .automaton
            .iter_mut()
            .zip(&automaton.tables)
            .for_each(|(lanes, table)| lanes.0[slot] = *table);
        memory.lasting.0[slot] = [if automaton.is_reversible { 0xf0 } else { 0xff }; BLOCK];
        let Batch { registers, denominators, foods, weights, least } = &plan.batches[batch];
        memory
            .registers
            .iter_mut()
            .zip(registers)
            .for_each(|(lanes, values)| lanes.0[slot] = *values);
        memory.registers[memory::ADDRESS].0[slot] = [first_lane; BLOCK];
        // A lane with no points to earn is finished at once.
        let mut denominators = *denominators;
        ones((!wanted).into()).for_each(|lane| denominators[lane % BLOCK] = 0);
        memory.denominators.0[slot] = denominators;
        (memory.weights[slot], memory.least[slot]) =
            (*weights, least[events_of(code.needs.actions)]);
        if plan.task == SNAKE {
            memory.foods.iter_mut().zip(foods).for_each(|(lanes, values)| lanes.0[slot] = *values);
        }
        let length = plan.floor.rows;
        let mut rows =
            rows.chunks_exact(length).skip(batch * automaton.planes).take(automaton.planes);
        for plane in &mut memory.planes {
            let rows = rows.next().unwrap_or(&[[0; BLOCK]; MOST_ROWS][..length]);
            plane.iter_mut().zip(rows).for_each(|(lanes, values)| lanes.0[slot] = *values);
        }
        self.report.running =
            self.report.running & !(0xffff << first_lane) | u64::from(wanted) << first_lane;
        self.settings.mode_mask = automaton.mode_mask;
        let steps_left = MOST_STEPS.min(problem.max_calls() / code::MOST_CALLS);
        self.loads[block] = Load {
            planes: automaton.planes,
            is_reversible: automaton.is_reversible,
            steps_left,
            wanted,
        };
    }

    /// Runs the blocks that have a bit in `busy` until one is over. Returns a bit for each whose episodes have
    /// added as much to the least shortfall as it has room for, and a bit for each other that has finished.
    pub fn run(&mut self, busy: u64, rooms: [u32; BLOCKS]) -> (u64, u64) {
        let loads = || ones(busy).map(|block| self.loads[block]);
        let planes = loads().map(|load| load.planes).max().unwrap_or(0);
        self.settings.compares_planes = loads().any(|load| load.is_reversible);
        let (memory, plan, settings) = (&mut *self.memory, &*self.plan, self.settings);
        let mut steps = 0;
        loop {
            self.steps += u64::from(STEPS * self.report.running.count_ones());
            self.report = kernels::round(self.level, memory, plan, planes, settings);
            steps += STEPS;
            let (mut beaten, mut finished) = (0, 0);
            for (block, room) in rooms.into_iter().enumerate() {
                beaten |= u64::from(self.report.added[block] >= room) << block;
                let is_spent = self.loads[block].steps_left < steps + STEPS;
                finished |=
                    u64::from((self.report.running >> (block * BLOCK)) as u16 == 0 || is_spent)
                        << block;
            }
            if (beaten | finished) & busy != 0 {
                self.loads
                    .iter_mut()
                    .for_each(|load| load.steps_left = load.steps_left.saturating_sub(steps));
                return (beaten & busy, finished & busy & !beaten);
            }
        }
    }

    /// For a block that has finished: what it has added to the least shortfall, and its findings.
    pub fn findings(&self, block: usize) -> (u32, Findings) {
        let in_block = |lanes: u64| (lanes >> (block * BLOCK)) as u16 & self.loads[block].wanted;
        let missing = self.memory.missing.each_ref().map(|part| part.0[block]);
        (self.report.added[block], Findings { missing, doubts: self.report.doubts.map(in_block) })
    }
}
