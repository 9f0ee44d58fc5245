//! The GPU engine: an episode per lane, and a second try for those that a lane cannot finish.

mod buffer;
mod context;
mod kernel;
mod layout;

pub(super) use context::Gpu;
pub use context::{Adapter, adapters};

use super::cpu::Machine;
use super::{Engine, EpisodeResult, Evaluation, Neighbour, Scan, Work, scan, score_of};
use crate::Result;
use crate::lang::bytecode::Compiler;
use crate::lang::{Program, Sampler};
use crate::random::StepKey;
use crate::world::{Problem, Score};
use kernel::{Episodes, Kernel};
use layout::{Report, pack_programs};
use rayon::ThreadPool;
use rayon::prelude::*;
use std::sync::Arc;

/// The slots of a lane's revisit set, try by try. Few episodes need a large one, and fewer lanes
/// fit in memory with it. A lane's fuel runs out before the last is full.
const SEEN_SLOTS: [usize; 4] = [1 << 8, 1 << 11, 1 << 14, 1 << 17];

/// A batch is split so that its reports and its code stay far below any adapter's buffer limit.
const MAX_EPISODES: usize = 1 << 22;
const MAX_TOTAL_TOKENS: usize = 1 << 23;

pub(super) struct GpuEngine {
    pool: Arc<ThreadPool>,
    problem: Problem,
    kernel: Kernel,
    work: Work,
}

impl GpuEngine {
    pub fn new(gpu: &Gpu, pool: Arc<ThreadPool>, problem: Problem) -> Result<Self> {
        let kernel = Kernel::new(gpu, &problem)?;
        Ok(Self { pool, problem, kernel, work: Work::default() })
    }

    /// Runs every program and applies `summarise` to its results on the distinct states.
    fn run<T: Send>(
        &mut self,
        mut programs: &[Program],
        summarise: fn(&Problem, &[EpisodeResult]) -> T,
    ) -> Result<Vec<T>> {
        let states = self.problem.distinct_states().len();
        let mut summaries = Vec::with_capacity(programs.len());
        Arc::clone(&self.pool).install(|| {
            while !programs.is_empty() {
                let part;
                (part, programs) = programs.split_at(part_length(programs, states));
                let results = self.run_part(part, states)?;
                let problem = &self.problem;
                summaries.par_extend(results.par_chunks(states).map(|own| summarise(problem, own)));
            }
            Ok(summaries)
        })
    }

    fn run_part(&mut self, programs: &[Program], states: usize) -> Result<Vec<EpisodeResult>> {
        self.kernel.load(&pack_programs(programs));
        let mut results = vec![EpisodeResult::default(); programs.len() * states];
        let (mut to_rerun, mut for_cpu) = (Vec::new(), Vec::new());
        for (attempt, slots) in SEEN_SLOTS.into_iter().enumerate() {
            let listed = std::mem::take(&mut to_rerun);
            let episodes = if attempt == 0 {
                Episodes::First(results.len())
            } else {
                Episodes::Listed(&listed)
            };
            for (lane, word) in self.kernel.run(episodes, slots)?.into_iter().enumerate() {
                let episode = if attempt == 0 { lane as u32 } else { listed[lane] };
                match Report::unpack(word) {
                    Report::Finished(result) => results[episode as usize] = result,
                    Report::SeenSetFull => to_rerun.push(episode),
                    Report::Unfinished => for_cpu.push(episode),
                }
            }
            if to_rerun.is_empty() {
                break;
            }
            if attempt == 0 {
                self.work.rerun_on_gpu += to_rerun.len() as u64;
            }
        }
        for_cpu.append(&mut to_rerun);
        self.finish_on_cpu(programs, &for_cpu, &mut results);
        self.work.episodes += results.len() as u64;
        Ok(results)
    }

    fn finish_on_cpu(
        &mut self,
        programs: &[Program],
        episodes: &[u32],
        results: &mut [EpisodeResult],
    ) {
        let problem = &self.problem;
        let distinct = &problem.weights.distinct;
        let tools = || (Compiler::default(), Machine::new(problem));
        let finish = |(compiler, machine): &mut (Compiler, Machine), &episode: &u32| {
            let (program, kind) =
                (episode as usize / distinct.len(), episode as usize % distinct.len());
            machine.run(compiler.compile(&programs[program]), &problem.states()[distinct[kind]])
        };
        let finished: Vec<_> = episodes.par_iter().map_init(tools, finish).collect();
        for (&episode, result) in episodes.iter().zip(finished) {
            results[episode as usize] = result;
        }
        self.work.finished_on_cpu += episodes.len() as u64;
    }
}

/// How many of the programs to run together: at least one.
fn part_length(programs: &[Program], states: usize) -> usize {
    let mut tokens = 0;
    let fits = |program: &&Program| {
        tokens += program.token_count();
        tokens <= MAX_TOTAL_TOKENS
    };
    programs.iter().take(MAX_EPISODES / states).take_while(fits).count()
}

const _: () = assert!(
    crate::world::MAX_STATES as usize <= MAX_EPISODES
        && crate::lang::MAX_TOKENS <= MAX_TOTAL_TOKENS
);

impl Engine for GpuEngine {
    fn problem(&self) -> &Problem {
        &self.problem
    }

    fn evaluate(&mut self, programs: &[Program]) -> Result<Vec<Evaluation>> {
        self.run(programs, Evaluation::spread)
    }

    fn score(&mut self, programs: &[Program]) -> Result<Vec<Score>> {
        self.run(programs, score_of)
    }

    fn sample(&mut self, sampler: &Sampler, keys: &[StepKey]) -> Result<Vec<(Program, Score)>> {
        Arc::clone(&self.pool).install(|| scan::sample_and_score(self, sampler, keys))
    }

    fn scan(&mut self, scans: &[Scan]) -> Result<Vec<Option<Neighbour>>> {
        Arc::clone(&self.pool).install(|| scan::by_scoring_all(self, scans))
    }

    fn work(&self) -> Work {
        self.work
    }
}
