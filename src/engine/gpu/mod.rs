//! The GPU engine. What a kernel cannot finish, it leaves to a CPU engine, which on a shared device
//! also takes its own part of the work.

mod adapter;
mod adapters;
mod allotment;
mod audit;
mod buffer;
mod card;
mod channel;
mod context;
#[cfg(test)]
pub(crate) mod faults;
#[cfg_attr(not(feature = "latent"), path = "no_burn.rs")]
pub(crate) mod for_burn;
mod interface;
mod kernel;
mod lanes;
mod layout;
mod list;
mod pace;
mod panics;
mod pieces;
mod planes;
mod polling;
mod probe;
mod request;
mod reward;
mod scanner;
mod sharing;
mod source;
#[cfg(test)]
mod tests;

pub use adapter::Adapter;
pub(super) use adapters::Adapters;
pub use adapters::{adapters, missing_gpu_advice};
pub(crate) use context::Gpu;
pub use pace::MAX_LANES;
pub use pieces::ScanProgress;
pub(super) use sharing::{CPU_CALLS_PER_SECOND, LEAST_SHARE};
pub(crate) use {
    audit::Audit,
    buffer::Buffer,
    channel::Channel,
    kernel::Kernel,
    source::{Source, wgsl},
};

use super::cpu::CpuEngine;
use super::{
    BatchSizes, Device, Engine, EpisodeResult, Evaluation, Neighbour, Scan, Selected, Selection,
    Stage, Stopwatch, Work, scan, score_of, selection,
};
use crate::Result;
use crate::lang::{Composition, Program, Sampler};
use crate::random::StepKey;
use crate::world::{Problem, Score};
use card::Card;
use interface::MAX_PIECE;
use layout::{LaneLayout, Mode};
use polling::Poll;

/// Scans beyond the cards' slots, for each thread of a CPU that shares the work.
const SCANS_PER_THREAD: usize = 16;

pub(super) struct GpuEngine {
    cpu: CpuEngine,
    /// One for each of the device's GPUs, or `None` once it has been dropped.
    cards: Vec<Option<Card>>,
    mutates_on_host: bool,
    polls: u64,
    /// It also holds the work of the cards that have been dropped.
    watch: Stopwatch,
}

/// The work of compiling the kernels for scans of `problem` with the default grammar.
pub(super) fn compiling_for_scans(gpu: &Gpu, problem: &Problem) -> impl FnOnce() + Send + use<> {
    let around = scanner::sources(&Sampler::default(), problem.distinct_states().len());
    let (gpu, sources) =
        (gpu.clone(), [LaneLayout::of(problem, Mode::Scans).source()].into_iter().chain(around));
    // The device keeps each kernel, or its error for the engine that needs it.
    move || sources.for_each(|source| drop(kernel::Kernel::new(&gpu, source)))
}

impl GpuEngine {
    pub fn new(gpus: &[&Gpu], cpu: CpuEngine, mutates_on_host: bool, is_timing: bool) -> Self {
        let card = |gpu: &&Gpu| Some(Card::new(gpu, &cpu, is_timing));
        let cards = gpus.iter().map(card).collect();
        Self { cpu, cards, mutates_on_host, polls: 0, watch: Stopwatch::new(is_timing) }
    }

    /// Runs `work` with the device's worker threads, and with the stopwatch started.
    fn on_workers<T: Send>(&mut self, work: impl FnOnce(&mut Self) -> T + Send) -> T {
        self.cpu.device.clone().on_workers(|| {
            self.watch.skip();
            work(self)
        })
    }

    /// For programs that have just been drawn.
    fn score_drawn(&mut self, programs: &[Program]) -> Result<Vec<Score>> {
        self.watch.lap(Stage::Mutation);
        let scores = self.run(programs, Mode::Points, score_of);
        self.watch.skip();
        scores
    }

    fn slots(&self) -> usize {
        self.cards.iter().flatten().map(|card| scanner::slots_for(card.lanes)).sum()
    }

    fn lanes(&self) -> usize {
        self.cards.iter().flatten().map(|card| card.lanes).sum()
    }

    /// So many scans keep every device busy.
    fn scans_to_fill(&self) -> usize {
        let for_cpu =
            if self.is_shared() { SCANS_PER_THREAD * self.cpu.device.threads() } else { 0 };
        self.slots() + self.slots() / 4 + for_cpu
    }

    /// Whether a CPU that shares the work would get all of so many programs anyway. Alone it has more shortcuts.
    fn leaves_to_cpu(&self, programs: usize) -> bool {
        let episodes = programs * self.problem().distinct_states().len();
        self.is_shared() && self.cards.iter().flatten().all(|card| episodes < card.lanes)
    }

    fn draws_on_device(&self) -> bool {
        !self.mutates_on_host && self.cpu.problem.weights.shortfalls.is_some()
    }

    /// For scans with the same sampler.
    fn poll_alike(
        &mut self,
        scans: &[Scan],
        progress: &mut [ScanProgress],
        most_drawn: usize,
    ) -> Result<Vec<(usize, Option<Neighbour>)>> {
        let suits_kernels = scans[0].sampler.grammar.limits.tokens <= request::MAX_GRAMMAR_TOKENS;
        let shortfalls = self.cpu.problem.weights.shortfalls.clone();
        let found = match shortfalls.filter(|_| suits_kernels && self.draws_on_device()) {
            Some(shortfalls) => {
                let count = scans.len().min(2 * self.scans_to_fill());
                let (scans, progress) = (&scans[..count], &mut progress[..count]);
                return self.poll(Poll { scans, progress, shortfalls, most_drawn });
            }
            None => {
                let least_batch = self.list_sizes().least_batch;
                scan::by_scoring_all(scans, least_batch, |programs| self.score_drawn(programs))?
            }
        };
        self.watch.lap(Stage::Selection);
        Ok(found.into_iter().enumerate().collect())
    }
}

impl Engine for GpuEngine {
    fn problem(&self) -> &Problem {
        &self.cpu.problem
    }

    fn evaluate(&mut self, programs: &[Program]) -> Result<Vec<Evaluation>> {
        self.on_workers(|engine| engine.run(programs, Mode::Outcomes, Evaluation::spread))
    }

    fn evaluate_composed(&mut self, lists: &[Composition]) -> Result<Vec<Evaluation>> {
        self.on_workers(|engine| engine.run(lists, Mode::Outcomes, Evaluation::spread))
    }

    fn score(&mut self, programs: &[Program]) -> Result<Vec<Score>> {
        if self.leaves_to_cpu(programs.len()) {
            return self.cpu.score(programs);
        }
        self.on_workers(|engine| engine.run(programs, Mode::Points, score_of))
    }

    fn select(&mut self, selections: &[Selection]) -> Result<Vec<Vec<Selected>>> {
        if self.leaves_to_cpu(selections.iter().map(|selection| selection.programs.len()).sum()) {
            return self.cpu.select(selections);
        }
        let with_points = |problem: &Problem, results: &[EpisodeResult]| {
            let points = problem.weights.kind_of.iter().map(|&kind| results[kind].points);
            (score_of(problem, results), points.collect())
        };
        self.on_workers(|engine| {
            selection::by_running_all(selections, |programs| {
                engine.run(programs, Mode::Points, with_points)
            })
        })
    }

    fn sample(&mut self, sampler: &Sampler, keys: &[StepKey]) -> Result<Vec<(Program, Score)>> {
        // The starts of climbs are too few to fill the cards, which go on scanning meanwhile.
        let episodes = keys.len() * self.problem().distinct_states().len();
        if self.slots() == 0 || episodes < 4 * self.lanes().max(4096) {
            return self.cpu.sample(sampler, keys);
        }
        self.on_workers(|engine| {
            scan::sample_and_score(sampler, keys, |programs| engine.score_drawn(programs))
        })
    }

    fn scan(&mut self, scans: &[Scan]) -> Result<Vec<Option<Neighbour>>> {
        let window = 2 * self.scans_to_fill();
        scan::by_polling(scans, window, |open, progress| self.poll_scans(open, progress, None))
    }

    fn poll_scans(
        &mut self,
        scans: &[Scan],
        progress: &mut [ScanProgress],
        most_drawn: Option<u32>,
    ) -> Result<Vec<(usize, Option<Neighbour>)>> {
        if self.slots() == 0 {
            return self.cpu.poll_scans(scans, progress, most_drawn);
        }
        let is_alike =
            |a: &Scan, b: &Scan| std::ptr::eq(a.sampler, b.sampler) || a.sampler == b.sampler;
        let Some(alike) = scans.chunk_by(is_alike).next() else { return Ok(Vec::new()) };
        let most_drawn = most_drawn.map_or(usize::MAX, |most| most as usize);
        self.on_workers(|engine| engine.poll_alike(alike, progress, most_drawn))
    }

    fn scan_sizes(&self) -> BatchSizes {
        if self.slots() == 0 {
            return self.cpu.scan_sizes();
        }
        if !self.draws_on_device() {
            return self.list_sizes();
        }
        let (batch, first_scan) = ((self.scans_to_fill() * MAX_PIECE) as u32, MAX_PIECE as u32);
        let climbs = (self.scans_to_fill() / 2) as u32;
        BatchSizes {
            batch,
            least_batch: batch,
            first_scan,
            climbs,
            most_climbs: u32::MAX,
            draws_lazily: true,
        }
    }

    fn list_sizes(&self) -> BatchSizes {
        if self.slots() == 0 {
            return self.cpu.list_sizes();
        }
        // With so many episodes for each lane, the wait for the longest one is the smaller part.
        let episodes = 32 * self.lanes();
        let least_batch =
            (episodes / self.problem().distinct_states().len().max(16)).max(2048) as u32;
        let (batch, climbs) = (16 * least_batch, least_batch / 32);
        BatchSizes {
            batch,
            least_batch,
            first_scan: 32,
            climbs,
            most_climbs: u32::MAX,
            draws_lazily: false,
        }
    }

    fn device(&self) -> Option<&Device> {
        Some(&self.cpu.device)
    }

    fn work(&self) -> Work {
        let mut work = self.watch.work;
        work += self.cpu.work();
        self.cards.iter().flatten().for_each(|card| work += card.work());
        work
    }
}
