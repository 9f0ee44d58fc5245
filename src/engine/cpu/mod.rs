//! The CPU engine. Each worker thread has a scalar interpreter, and lanes where those pay.

mod candidates;
mod drawing;
mod episode;
mod group;
mod interpreter;
mod lanes;
pub(crate) mod machine;
mod parent;
mod repeats;
mod scanner;
mod seen;
#[cfg(test)]
mod tests;
mod tracker;
mod visits;

use super::scan::Verdict;
use super::{
    BatchSizes, Device, Engine, EpisodeResult, Evaluation, Neighbour, Policy, Scan, Selected,
    Selection, Stage, Stopwatch, Work,
};
use crate::Result;
use crate::lang::compiler::{Bytecode, Compiler};
use crate::lang::{Composition, Program, Sampler};
use crate::random::StepKey;
use crate::world::shortfall::Shortfalls;
use crate::world::{Ending, Problem, Score};
use candidates::{Accepted, Candidates, Target};
use fearless_simd::Level;
use itertools::Itertools;
use lanes::{Lanes, Plan};
use machine::Machine;
use rayon::prelude::*;
use scanner::Scanner;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;
use tracker::ActionCount;

pub(super) struct CpuEngine {
    pub device: Device,
    pub problem: Problem,
    /// One for each of the device's threads, so that no lock is ever waited for.
    workers: Vec<Mutex<Worker>>,
}

impl CpuEngine {
    pub fn new(device: Device, problem: Problem, is_timing: bool) -> Self {
        Self::with_level(device, problem, is_timing, Level::new())
    }

    /// The engine uses no vector instructions beyond this `level`.
    fn with_level(device: Device, problem: Problem, is_timing: bool, level: Level) -> Self {
        let (plan, machine) = (Plan::of(&problem).map(Arc::new), Machine::new(&problem));
        let kinds: Arc<[usize]> = (0..problem.distinct_states().len()).collect();
        let worker = |_| {
            let lanes = plan.clone().and_then(|plan| Lanes::new(level, plan, &problem));
            Mutex::new(Worker {
                compilers: vec![Compiler::default()],
                candidates: Candidates::new(machine.clone(), lanes, kinds.len()),
                scanner: Scanner::new(level),
                kinds: kinds.clone(),
                results: Vec::new(),
                watch: Stopwatch::new(is_timing),
            })
        };
        Self { workers: (0..device.threads()).map(worker).collect(), device, problem }
    }

    /// Runs single episodes, each given as its programs and a distinct state's index.
    pub fn run_episodes(&self, episodes: &[(&[Program], usize)]) -> Vec<EpisodeResult> {
        self.in_parallel(episodes, |worker, &(programs, kind)| {
            worker.candidates.machine.run(
                &compile(&mut worker.compilers, programs),
                &self.problem,
                kind,
            )
        })
    }

    /// Runs every policy, and returns what `summarise` makes of its results on the distinct states.
    pub fn summarise_all<T: Send>(
        &self,
        policies: &[impl Policy],
        summarise: fn(&Problem, &[EpisodeResult]) -> T,
    ) -> Vec<T> {
        let problem = &self.problem;
        self.in_parallel(policies, |worker, policy| summarise(problem, worker.run(problem, policy)))
    }

    /// Each scan stays on one thread, so hardly any neighbour past the accepted one is run.
    pub fn scan_all(&self, scans: &[Scan]) -> Vec<Option<Neighbour>> {
        let problem = &self.problem;
        self.in_parallel(scans, |worker, scan| match &problem.weights.shortfalls {
            Some(shortfalls) => match worker.scan((problem, shortfalls), scan, None) {
                Verdict::Better(neighbour) => Some(neighbour),
                Verdict::NoneBetter => None,
                Verdict::UnknownFrom(_) => unreachable!("a scan with no deadline is finished"),
            },
            None => scan.select(scan.programs().map(|program| {
                worker.watch.lap(Stage::Mutation);
                let score = worker.score(problem, std::slice::from_ref(&program)).remove(0);
                (program, score)
            })),
        })
    }

    /// Works on the `scans` in order until the `deadline`. Gives the index of each that it began, and
    /// how far it came.
    pub fn scan_until(
        &self,
        scans: &[Scan],
        shortfalls: &Shortfalls,
        deadline: Instant,
    ) -> Vec<(usize, Verdict)> {
        let next = AtomicUsize::new(0);
        let take_scans = |worker: &mut Worker, _: &()| {
            let mut verdicts = Vec::new();
            while (verdicts.is_empty() || Instant::now() < deadline)
                && let index = next.fetch_add(1, Ordering::Relaxed)
                && let Some(scan) = scans.get(index)
            {
                verdicts
                    .push((index, worker.scan((&self.problem, shortfalls), scan, Some(deadline))));
            }
            verdicts
        };
        self.in_parallel(&vec![(); self.workers.len()], take_scans).into_iter().flatten().collect()
    }

    /// How many of so many programs a thread scores at once. Lanes need several, and threads need many shares.
    fn share_of(&self, programs: usize) -> usize {
        (programs / (4 * self.workers.len())).clamp(1, 64)
    }

    fn in_parallel<T: Sync, U: Send>(
        &self,
        items: &[T],
        work: impl Fn(&mut Worker, &T) -> U + Sync,
    ) -> Vec<U> {
        let on_own_worker = |item| {
            let thread = rayon::current_thread_index().unwrap_or(0);
            let mut worker = lock(&self.workers[thread % self.workers.len()]);
            worker.watch.skip();
            work(&mut worker, item)
        };
        // Waking another thread takes longer than scoring a program.
        if items.len() == 1 || self.workers.len() == 1 {
            return items.iter().map(on_own_worker).collect();
        }
        // Costs differ a thousandfold between items, so keep the shares small enough to steal.
        let share = items.len().div_ceil(256 * self.workers.len()).max(1);
        self.device.on_workers(|| items.par_iter().with_max_len(share).map(on_own_worker).collect())
    }
}

fn compile<'a>(compilers: &'a mut Vec<Compiler>, programs: &[Program]) -> Vec<Bytecode<'a>> {
    compilers.resize_with(compilers.len().max(programs.len()), Compiler::default);
    compilers
        .iter_mut()
        .zip(programs)
        .map(|(compiler, program)| compiler.compile(program))
        .collect()
}

/// The indices of the bits that are set.
#[inline(always)]
fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(index)
    })
}

fn lock(worker: &Mutex<Worker>) -> MutexGuard<'_, Worker> {
    worker.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Engine for CpuEngine {
    fn problem(&self) -> &Problem {
        &self.problem
    }

    fn evaluate(&mut self, programs: &[Program]) -> Result<Vec<Evaluation>> {
        Ok(self.summarise_all(programs, Evaluation::spread))
    }

    fn evaluate_composed(&mut self, lists: &[Composition]) -> Result<Vec<Evaluation>> {
        Ok(self.summarise_all(lists, Evaluation::spread))
    }

    fn score(&mut self, programs: &[Program]) -> Result<Vec<Score>> {
        let shares = programs.chunks(self.share_of(programs.len())).collect_vec();
        let scores = self.in_parallel(&shares, |worker, share| worker.score(&self.problem, share));
        Ok(scores.into_iter().flatten().collect())
    }

    fn select(&mut self, selections: &[Selection]) -> Result<Vec<Vec<Selected>>> {
        let share =
            self.share_of(selections.iter().map(|selection| selection.programs.len()).sum());
        let mut shares = Vec::new();
        for (owner, selection) in selections.iter().enumerate() {
            // A list that ends at its first find stays on one thread, so that little is run in vain.
            let length = if selection.first_only { usize::MAX } else { share };
            for (number, programs) in selection.programs.chunks(length).enumerate() {
                shares.push((owner, number * share, Selection { programs, ..*selection }));
            }
        }
        let found =
            self.in_parallel(&shares, |worker, (.., share)| worker.select(&self.problem, share));
        let mut selected = vec![Vec::new(); selections.len()];
        for ((owner, offset, _), found) in shares.into_iter().zip(found) {
            let shifted = |found: Selected| Selected { index: offset + found.index, ..found };
            selected[owner].extend(found.into_iter().map(shifted));
        }
        Ok(selected)
    }

    fn sample(&mut self, sampler: &Sampler, keys: &[StepKey]) -> Result<Vec<(Program, Score)>> {
        let shares = keys.chunks(self.share_of(keys.len())).collect_vec();
        let sample = |worker: &mut Worker, keys: &&[StepKey]| {
            let programs = keys.iter().map(|key| sampler.sample(&mut key.rng(0))).collect_vec();
            worker.watch.lap(Stage::Mutation);
            let scores = worker.score(&self.problem, &programs);
            programs.into_iter().zip(scores).collect_vec()
        };
        Ok(self.in_parallel(&shares, sample).into_iter().flatten().collect())
    }

    fn scan(&mut self, scans: &[Scan]) -> Result<Vec<Option<Neighbour>>> {
        Ok(self.scan_all(scans))
    }

    fn scan_sizes(&self) -> BatchSizes {
        let threads = self.workers.len() as u32;
        BatchSizes {
            batch: threads.min(32) << 18,
            least_batch: 0,
            first_scan: 4096,
            climbs: 8 * (threads - 1) + 1,
            // With more, a climb has left the cache before its next step.
            most_climbs: threads << 10,
            draws_lazily: false,
        }
    }

    fn device(&self) -> Option<&Device> {
        Some(&self.device)
    }

    fn work(&self) -> Work {
        let mut work = Work::default();
        for worker in self.workers.iter().map(lock) {
            work += Work {
                episodes: worker.candidates.machine.episodes,
                calls: worker.candidates.machine.interpreter.calls
                    + worker.candidates.lanes.as_ref().map_or(0, |lanes| lanes.steps),
                ..worker.watch.work
            };
        }
        work
    }
}

/// One thread's buffers. The alignment keeps two threads off the same cache lines.
#[repr(align(128))]
struct Worker {
    /// One for each program of a policy, and at least one.
    compilers: Vec<Compiler>,
    candidates: Candidates,
    scanner: Scanner,
    /// The indices of all distinct states, and the last policy's result on each.
    kinds: Arc<[usize]>,
    results: Vec<EpisodeResult>,
    watch: Stopwatch,
}

impl Worker {
    /// One result per distinct state.
    fn run(&mut self, problem: &Problem, policy: &impl Policy) -> &[EpisodeResult] {
        let (machine, results) = (&mut self.candidates.machine, &mut self.results);
        if let [program] = policy.programs() {
            let code = self.compilers[0].compile(program);
            self.watch.lap(Stage::Compilation);
            results.resize(
                self.kinds.len(),
                EpisodeResult { points: 0, actions: 0, ending: Ending::ProgramEnded },
            );
            machine.run_each(
                code,
                problem,
                &self.kinds,
                |kind, (points, ending), ActionCount(actions)| {
                    results[kind] = EpisodeResult { points, actions, ending };
                    true
                },
            );
        } else {
            let codes = &compile(&mut self.compilers, policy.programs());
            self.watch.lap(Stage::Compilation);
            *results = self.kinds.iter().map(|&kind| machine.run(codes, problem, kind)).collect();
        }
        self.watch.lap(Stage::Episodes);
        &self.results
    }

    fn scan(
        &mut self,
        problem: (&Problem, &Shortfalls),
        scan: &Scan,
        deadline: Option<Instant>,
    ) -> Verdict {
        self.scanner.scan(problem, scan, &mut self.candidates, &mut self.watch, deadline)
    }

    fn score(&mut self, problem: &Problem, programs: &[Program]) -> Vec<Score> {
        let all = Selection { programs, to_beat: None, first_only: false };
        self.run_list(problem, &all, |_, score, _| score)
    }

    fn select(&mut self, problem: &Problem, selection: &Selection) -> Vec<Selected> {
        self.run_list(problem, selection, |index, score, points| {
            let points = problem.weights.kind_of.iter().map(|&kind| points[kind]).collect();
            Selected { index, score, points }
        })
    }

    /// What `summarise` makes of each selected program's index, score and points on the distinct states.
    fn run_list<T>(
        &mut self,
        problem: &Problem,
        selection: &Selection,
        summarise: impl Fn(usize, Score, &[i32]) -> T,
    ) -> Vec<T> {
        let (candidates, watch) = (&mut self.candidates, &mut self.watch);
        let (compiler, kinds) = (&mut self.compilers[0], &self.kinds);
        let wanted = if selection.first_only { 1 } else { usize::MAX };
        let Some(shortfalls) = &problem.weights.shortfalls else {
            let select = |(index, program)| {
                let code = compiler.compile(program);
                watch.lap(Stage::Compilation);
                let points =
                    kinds.iter().map(|&kind| candidates.machine.points(code, problem, kind));
                let points = points.collect_vec();
                watch.lap(Stage::Episodes);
                let score = problem.weights.score(points.iter().copied());
                (Some(&score) > selection.to_beat).then(|| summarise(index, score, &points))
            };
            return selection.programs.iter().enumerate().filter_map(select).take(wanted).collect();
        };
        let limit = selection.to_beat.map_or(u32::MAX, |score| shortfalls.to_beat(score));
        let target = Target { problem, shortfalls, limit };
        candidates.clear();
        for (number, program) in (0..).zip(selection.programs) {
            let code = compiler.compile(program);
            watch.lap(Stage::Compilation);
            let least = shortfalls.least[code.needs.actions.0 as usize];
            if least < limit {
                candidates.add(target, number, code, least, kinds);
            }
            watch.lap(Stage::Episodes);
            if candidates.accepted.len() >= wanted {
                break;
            }
        }
        candidates.finish(target, selection.first_only);
        watch.lap(Stage::Episodes);
        let summary = |accepted: &Accepted| {
            let points = &candidates.points[accepted.first_point..][..kinds.len()];
            summarise(accepted.number as usize, shortfalls.score(accepted.shortfall), points)
        };
        candidates.accepted.sort_unstable_by_key(|accepted| accepted.number);
        candidates.accepted.iter().take(wanted).map(summary).collect()
    }
}
