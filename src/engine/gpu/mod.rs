//! The GPU engine. What a kernel cannot finish, it leaves to a CPU engine.

mod allotment;
mod batch;
mod buffer;
mod context;
mod interpreter;
mod kernel;
mod layout;
mod part;
mod programs;
mod request;
mod scans;

pub(crate) use context::Gpu;
pub use context::{Adapter, adapters};
#[cfg(feature = "latent")]
pub(crate) use {buffer::Buffer, kernel::Kernel};

use super::cpu::CpuEngine;
use super::{
    Appetite, Device, Engine, Evaluation, Neighbour, Scan, Stage, Stopwatch, Work, scan, score_of,
};
use crate::Result;
use crate::lang::{Composition, Program, Sampler};
use crate::random::StepKey;
use crate::world::{Problem, Score};
use batch::Batch;
use interpreter::Interpreter;
use part::Part;

pub(super) struct GpuEngine {
    gpu: Gpu,
    cpu: CpuEngine,
    interpreter: Interpreter,
    /// For programs that the host holds.
    batch: Batch,
    spare_parts: Vec<Part>,
    mutates_on_host: bool,
    is_timing: bool,
    watch: Stopwatch,
}

impl GpuEngine {
    pub fn new(gpu: &Gpu, cpu: CpuEngine, mutates_on_host: bool, is_timing: bool) -> Result<Self> {
        let mut watch = Stopwatch::new(is_timing);
        Ok(Self {
            interpreter: Interpreter::new(gpu, &cpu.problem, &mut watch.work)?,
            batch: Batch::new(gpu, is_timing),
            gpu: gpu.clone(),
            cpu,
            spare_parts: Vec::new(),
            mutates_on_host,
            is_timing,
            watch,
        })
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
        self.run(programs, score_of)
    }

    /// For scans with the same sampler.
    fn scan_alike(&mut self, scans: &[Scan]) -> Result<Vec<Option<Neighbour>>> {
        let suits_kernels = scans[0].sampler.grammar.limits.tokens <= request::MAX_GRAMMAR_TOKENS;
        let shortfalls = self.cpu.problem.weights.shortfalls.clone();
        if let Some(shortfalls) = shortfalls.filter(|_| suits_kernels && !self.mutates_on_host) {
            return self.scan_on_device(scans, &shortfalls);
        }
        let found = scan::by_scoring_all(scans, |programs| self.score_drawn(programs));
        self.watch.lap(Stage::Selection);
        found
    }
}

impl Engine for GpuEngine {
    fn problem(&self) -> &Problem {
        &self.cpu.problem
    }

    fn evaluate(&mut self, programs: &[Program]) -> Result<Vec<Evaluation>> {
        self.on_workers(|engine| engine.run(programs, Evaluation::spread))
    }

    fn evaluate_composed(&mut self, lists: &[Composition]) -> Result<Vec<Evaluation>> {
        self.on_workers(|engine| engine.run(lists, Evaluation::spread))
    }

    fn score(&mut self, programs: &[Program]) -> Result<Vec<Score>> {
        self.on_workers(|engine| engine.run(programs, score_of))
    }

    fn sample(&mut self, sampler: &Sampler, keys: &[StepKey]) -> Result<Vec<(Program, Score)>> {
        self.on_workers(|engine| {
            scan::sample_and_score(sampler, keys, |programs| engine.score_drawn(programs))
        })
    }

    fn scan(&mut self, scans: &[Scan]) -> Result<Vec<Option<Neighbour>>> {
        self.on_workers(|engine| {
            let mut found = Vec::with_capacity(scans.len());
            for alike in
                scans.chunk_by(|a, b| std::ptr::eq(a.sampler, b.sampler) || a.sampler == b.sampler)
            {
                found.extend(engine.scan_alike(alike)?);
            }
            Ok(found)
        })
    }

    fn appetite(&self) -> Appetite {
        if !self.gpu.adapter.hardware {
            return Appetite { batch: 1 << 17, least_batch: 1 << 11, first_scan: 32, climbs: 64 };
        }
        // A few million episodes take about as long as the longest single one.
        let least_batch = (1 << 22) / self.problem().distinct_states().len().max(16) as u32;
        Appetite { batch: 16 * least_batch, least_batch, first_scan: 32, climbs: least_batch / 32 }
    }

    fn device(&self) -> Option<&Device> {
        Some(&self.cpu.device)
    }

    fn work(&self) -> Work {
        let (mut work, on_cpu) = (self.watch.work, self.cpu.work());
        work += Work { finished_on_cpu: on_cpu.episodes, ..on_cpu };
        work
    }
}
