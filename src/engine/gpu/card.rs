//! One GPU at work on one problem. Nothing leaves it that the audit has found wrong.

use super::audit::Audit;
use super::context::Gpu;
use super::interface;
use super::lanes::Lanes;
use super::layout::{LaneLayout, Mode};
use super::list::{self, ListRunner};
use super::scanner::Scanner;
use crate::Result;
use crate::engine::background::Done;
use crate::engine::cpu::CpuEngine;
use crate::engine::scan::Verdict;
use crate::engine::{Engine, EpisodeResult, Neighbour, Policy, Scan, Stage, Stopwatch, Work};
use crate::lang::Sampler;
use crate::world::Problem;
use crate::world::shortfall::Shortfalls;
use itertools::Itertools;
use rayon::prelude::*;
use std::sync::Arc;
use std::time::Instant;

/// Of a piece that is audited, the CPU scans so many neighbours, up to the accepted one.
const AUDITED_NEIGHBOURS: u32 = 32;

/// Turns a policy's results on the distinct states into what the caller wants.
pub type Summary<T> = fn(&Problem, &[EpisodeResult]) -> T;

pub struct Card {
    pub gpu: Gpu,
    /// For the kernels of scans, where they are compiled in the background.
    compiled: Option<Done>,
    pub scanner: Option<Scanner>,
    /// For points alone, and for outcomes.
    runners: [Option<ListRunner>; 2],
    /// Those that it has for this problem.
    pub lanes: usize,
    /// It works out the audited answers, apart from the engine's own work.
    checker: CpuEngine,
    episode_audit: Audit,
    piece_audit: Audit,
    /// Whether any of its answers has been handed on.
    pub has_answered: bool,
    /// When its first counts arrived, and the calls of the CPU by then.
    pub trial: Option<(Instant, u64)>,
    is_timing: bool,
    pub watch: Stopwatch,
}

impl Card {
    pub fn new(gpu: &Gpu, cpu: &CpuEngine, is_timing: bool) -> Self {
        let problem = &cpu.problem;
        Self {
            gpu: gpu.clone(),
            compiled: None,
            scanner: None,
            runners: [None, None],
            lanes: Lanes::count(gpu, &LaneLayout::of(problem, Mode::Scans), usize::MAX),
            checker: CpuEngine::new(cpu.device.clone(), problem.clone(), false),
            episode_audit: Audit::new(256, 1024),
            piece_audit: Audit::new(64, 256),
            has_answered: false,
            trial: None,
            is_timing,
            watch: Stopwatch::new(is_timing),
        }
    }

    pub fn work(&self) -> Work {
        Work { checked_on_cpu: self.checker.work().episodes, ..self.watch.work }
    }

    /// Runs every policy, and returns what `summarise` makes of its results.
    pub fn run<T: Send>(
        &mut self,
        cpu: &CpuEngine,
        mut policies: &[impl Policy],
        mode: Mode,
        summarise: Summary<T>,
    ) -> Result<Vec<T>> {
        let states = cpu.problem.distinct_states().len();
        let mut summaries = Vec::with_capacity(policies.len());
        self.watch.skip();
        while !policies.is_empty() {
            let part;
            (part, policies) = policies.split_at(list::part_length(policies, states));
            let results = self.run_part(cpu, part, mode)?;
            let each = results.par_chunks(states).with_min_len(256);
            summaries.par_extend(each.map(|results| summarise(&cpu.problem, results)));
            self.watch.lap(Stage::Selection);
        }
        self.has_answered |= !summaries.is_empty();
        Ok(summaries)
    }

    fn run_part(
        &mut self,
        cpu: &CpuEngine,
        policies: &[impl Policy],
        mode: Mode,
    ) -> Result<Vec<EpisodeResult>> {
        let states = cpu.problem.distinct_states().len();
        let episodes = policies.len() * states;
        let runner = &mut self.runners[usize::from(mode == Mode::Outcomes)];
        if runner.as_ref().is_none_or(|runner| runner.is_too_small_for(episodes)) {
            let layout = LaneLayout::of(&cpu.problem, mode);
            *runner = Some(ListRunner::new(&self.gpu, &layout, episodes, self.is_timing)?);
        }
        let runner = runner.as_mut().expect("it has just been made");
        let results = runner.run(policies, states, &mut self.watch)?;

        let on_cpu = |engine: &CpuEngine, indices: &[usize]| {
            let episode = |&index: &usize| (policies[index / states].programs(), index % states);
            engine.run_episodes(&indices.iter().map(episode).collect_vec())
        };
        let given_up = results.iter().positions(Option::is_none).collect_vec();
        self.watch.work.finished_on_cpu += given_up.len() as u64;
        // The CPU engine counts them again.
        self.watch.work.episodes -= given_up.len() as u64;
        let mut finished = on_cpu(cpu, &given_up).into_iter();
        let results = results.into_iter().flat_map(|result| result.or_else(|| finished.next()));
        let results = results.collect_vec();

        let audited = self.episode_audit.pick(episodes).collect_vec();
        let is_right = |(&index, right): (&usize, EpisodeResult)| {
            let given = results[index];
            if mode == Mode::Outcomes { given == right } else { given.points == right.points }
        };
        match audited.iter().zip(on_cpu(&self.checker, &audited)).all(is_right) {
            true => Ok(results),
            false => Err(self.gpu.wrong_answer()),
        }
    }

    /// Makes the scanner. A CPU that shares the work does not wait for its kernels to be compiled.
    pub fn prepare_scans(
        &mut self,
        (cpu, shortfalls): (&CpuEngine, &Arc<Shortfalls>),
        sampler: &Sampler,
    ) -> Result<()> {
        let compile = || cpu.device.prepare_gpu(&self.gpu, &cpu.problem);
        if cpu.device.is_shared() && self.compiled.get_or_insert_with(compile).get().is_none() {
            return Ok(());
        }
        if self.scanner.as_ref().is_none_or(|scanner| scanner.sampler != *sampler) {
            // The old one's memory is freed first.
            self.scanner = None;
            let problem = (&cpu.problem, shortfalls);
            self.scanner = Some(Scanner::new(&self.gpu, problem, sampler, self.is_timing)?);
        }
        Ok(())
    }

    /// Reads the device's verdict on each piece. A better neighbour is drawn again on the host.
    pub fn read_verdicts(
        &mut self,
        shortfalls: &Shortfalls,
        decided: &[(Scan, interface::Verdict)],
    ) -> Result<Vec<Verdict>> {
        let read = |(piece, verdict): &(Scan, _)| read_verdict(piece, *verdict, shortfalls);
        let verdicts: Option<Vec<_>> = decided.par_iter().with_min_len(128).map(read).collect();
        let verdicts = verdicts.ok_or_else(|| self.gpu.wrong_answer())?;

        let (mut checks, mut expected) = (Vec::new(), Vec::new());
        for index in self.piece_audit.pick(decided.len()) {
            let piece = &decided[index].0;
            let (end, better) = match &verdicts[index] {
                Verdict::NoneBetter => (piece.neighbours.end, None),
                Verdict::Better(neighbour) => (neighbour.index + 1, Some(neighbour)),
                &Verdict::UnknownFrom(index) => (index, None),
            };
            let start = piece.neighbours.start.max(end.saturating_sub(AUDITED_NEIGHBOURS));
            checks.push(Scan { neighbours: start..end, ..*piece });
            expected.push(better);
        }
        if !self.checker.scan_all(&checks).iter().map(Option::as_ref).eq(expected) {
            return Err(self.gpu.wrong_answer());
        }
        self.has_answered |= !verdicts.is_empty();
        self.watch.lap(Stage::Selection);
        Ok(verdicts)
    }
}

/// `None` for a verdict that cannot be.
fn read_verdict(
    piece: &Scan,
    verdict: interface::Verdict,
    shortfalls: &Shortfalls,
) -> Option<Verdict> {
    let index = piece.neighbours.start.checked_add(verdict.no_better)?;
    let Some(shortfall) = verdict.shortfall_plus_one.checked_sub(1) else {
        return match index.cmp(&piece.neighbours.end) {
            std::cmp::Ordering::Less => Some(Verdict::UnknownFrom(index)),
            std::cmp::Ordering::Equal => Some(Verdict::NoneBetter),
            std::cmp::Ordering::Greater => None,
        };
    };
    (index < piece.neighbours.end && shortfall < shortfalls.to_beat(piece.to_beat)).then(|| {
        let program = piece.sampler.neighbourhood(piece.parent).draw(&mut piece.key.rng(index));
        Verdict::Better(Neighbour { index, program, score: shortfalls.score(shortfall) })
    })
}
