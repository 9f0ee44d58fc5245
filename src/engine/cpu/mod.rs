//! The CPU engine: a bytecode interpreter on each worker thread.

mod machine;
mod seen;

pub(super) use machine::Machine;

use super::{Appetite, Engine, EpisodeResult, Evaluation, Neighbour, Scan, Work, score_of};
use crate::Result;
use crate::lang::bytecode::Compiler;
use crate::lang::{Program, Sampler};
use crate::random::StepKey;
use crate::world::{Problem, Score};
use rayon::ThreadPool;
use rayon::prelude::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub(super) struct CpuEngine {
    pool: Arc<ThreadPool>,
    problem: Problem,
    episodes: AtomicU64,
}

impl CpuEngine {
    pub fn new(pool: Arc<ThreadPool>, problem: Problem) -> Self {
        Self { pool, problem, episodes: AtomicU64::new(0) }
    }

    fn in_parallel<T: Sync, U: Send>(
        &self,
        items: &[T],
        work: impl Fn(&mut Worker, &T) -> U + Sync + Send,
    ) -> Vec<U> {
        let worker = || Worker {
            engine: self,
            compiler: Compiler::default(),
            machine: Machine::new(&self.problem),
            results: Vec::new(),
            episodes: 0,
        };
        // Costs differ a thousandfold between items, so keep the shares small enough to steal.
        let share = items.len().div_ceil(32 * self.pool.current_num_threads()).max(1);
        self.pool.install(|| items.par_iter().with_max_len(share).map_init(worker, work).collect())
    }
}

impl Engine for CpuEngine {
    fn problem(&self) -> &Problem {
        &self.problem
    }

    fn evaluate(&mut self, programs: &[Program]) -> Result<Vec<Evaluation>> {
        Ok(self.in_parallel(programs, |worker, program| {
            Evaluation::spread(&self.problem, worker.run(program))
        }))
    }

    fn score(&mut self, programs: &[Program]) -> Result<Vec<Score>> {
        Ok(self.in_parallel(programs, |worker, program| worker.score(program)))
    }

    fn sample(&mut self, sampler: &Sampler, keys: &[StepKey]) -> Result<Vec<(Program, Score)>> {
        Ok(self.in_parallel(keys, |worker, key| worker.scored(sampler.sample(&mut key.rng(0)))))
    }

    /// Scores one neighbour after another, so nothing past the accepted one is even drawn.
    fn scan(&mut self, scans: &[Scan]) -> Result<Vec<Option<Neighbour>>> {
        Ok(self.in_parallel(scans, |worker, scan| {
            scan.select(scan.programs().map(|program| worker.scored(program)))
        }))
    }

    fn appetite(&self) -> Appetite {
        let threads = self.pool.current_num_threads() as u32;
        Appetite { batch: threads.min(32) << 18, first_scan: 1024, climbs: 8 * (threads - 1) + 1 }
    }

    fn work(&self) -> Work {
        Work { episodes: self.episodes.load(Ordering::Relaxed), ..Work::default() }
    }
}

/// One thread's buffers.
struct Worker<'a> {
    engine: &'a CpuEngine,
    compiler: Compiler,
    machine: Machine,
    results: Vec<EpisodeResult>,
    episodes: u64,
}

impl Worker<'_> {
    /// One result per distinct state.
    fn run(&mut self, program: &Program) -> &[EpisodeResult] {
        let code = self.compiler.compile(program);
        let states = self.engine.problem.distinct_states();
        self.episodes += states.len() as u64;
        self.results.clear();
        self.results.extend(states.map(|state| self.machine.run(code, state)));
        &self.results
    }

    fn scored(&mut self, program: Program) -> (Program, Score) {
        let score = self.score(&program);
        (program, score)
    }

    fn score(&mut self, program: &Program) -> Score {
        score_of(&self.engine.problem, self.run(program))
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        self.engine.episodes.fetch_add(self.episodes, Ordering::Relaxed);
    }
}
