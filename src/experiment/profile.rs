//! Timing a sweep on each engine and batch size.

use crate::engine::{Device, Engine, ReferenceEngine, Work};
use crate::error::check_count;
use crate::search::{Climb, HillClimbing};
use crate::world::{Problem, Task};
use crate::{Error, Result};
use std::time::{Duration, Instant};

/// The most climbs that a profile may time. It keeps them all, to check them.
pub const MAX_PROFILED_RESTARTS: u64 = 100_000;

/// So many climbs are repeated whole on the reference interpreter.
const CLIMBS_REPEATED: u64 = 2;

/// One timed sweep.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measurement {
    /// The task.
    pub task: Task,
    /// The engine's name.
    pub engine: String,
    /// The most programs that it was given at once.
    pub batch: u32,
    /// The time by the clock, without compiling kernels.
    pub elapsed: Duration,
    /// The processor time of karel-gpu's own threads, added up.
    pub host_time: Duration,
    /// The evaluations, counted as a sequential search would.
    pub evaluations: u64,
    /// What the engine really ran, and the time of each stage.
    pub work: Work,
}

impl Measurement {
    /// `count` for each second.
    pub fn per_second(&self, count: u64) -> f64 {
        count as f64 / self.elapsed.as_secs_f64()
    }

    /// `amount` for each evaluation.
    pub fn per_evaluation(&self, amount: f64) -> f64 {
        amount / self.evaluations as f64
    }
}

/// Times the same climbs on one problem in different ways, and checks what they give.
#[derive(Debug)]
pub struct Profiler {
    problem: Problem,
    climbing: HillClimbing,
    k: u32,
    restarts: u64,
    /// The climbs, once they have been checked against the reference interpreter.
    checked: Option<Vec<Climb>>,
}

impl Profiler {
    /// Prepares to time so many `restarts` with seed 0.
    ///
    /// # Errors
    /// If a setting is 0 or past its limit.
    pub fn new(problem: Problem, climbing: HillClimbing, k: u32, restarts: u64) -> Result<Self> {
        climbing.check(k)?;
        check_count("the number of restarts", restarts, MAX_PROFILED_RESTARTS)?;
        Ok(Self { problem, climbing, k, restarts, checked: None })
    }

    /// Times the climbs on `device`, whose engine is to be called `engine`.
    ///
    /// # Errors
    /// If the device fails, or its results are not the reference interpreter's.
    pub fn measure(&mut self, engine: &str, device: &Device, batch: u32) -> Result<Measurement> {
        let device = device.with_timing();
        self.climbing.batch = Some(batch);
        // The device compiles its kernels now, and keeps them.
        self.climb(device.engine(self.problem.clone())?.as_mut(), 1, 1)?;
        let mut timed = device.engine(self.problem.clone())?;
        let (host_start, start) = (device.host_time(), Instant::now());
        let climbs = self.climb(timed.as_mut(), self.k, self.restarts)?;
        let (elapsed, host_time) = (start.elapsed(), device.host_time() - host_start);

        let (task, evaluations) =
            (self.problem.task(), climbs.iter().map(|climb| climb.evaluations).sum());
        let is_right = match &self.checked {
            Some(checked) => climbs == *checked,
            None => device.on_workers(|| self.agree_with_reference(&climbs))?,
        };
        if !is_right {
            return Err(Error::Mismatch(format!("{engine} with batch {batch} on {task}")));
        }
        self.checked = Some(climbs);
        Ok(Measurement {
            task,
            engine: engine.into(),
            batch,
            elapsed,
            host_time,
            evaluations,
            work: timed.work(),
        })
    }

    fn climb(&self, engine: &mut dyn Engine, k: u32, restarts: u64) -> Result<Vec<Climb>> {
        let (mut climbs, mut all) = (self.climbing.climbs(k, 0, 0..restarts)?, Vec::new());
        while let Some(finished) = climbs.advance(engine)? {
            all.extend(finished);
        }
        all.sort_unstable_by_key(|climb| climb.number);
        Ok(all)
    }

    /// Scores where each climb ended, and repeats the first few.
    fn agree_with_reference(&self, climbs: &[Climb]) -> Result<bool> {
        let mut reference = ReferenceEngine::new(self.problem.clone());
        let ends: Vec<_> = climbs.iter().map(|climb| climb.best().program.clone()).collect();
        let scores_agree =
            reference.score(&ends)?.iter().eq(climbs.iter().map(|climb| &climb.best().score));
        let repeated = self.climb(&mut reference, self.k, CLIMBS_REPEATED.min(self.restarts))?;
        Ok(scores_agree && climbs.starts_with(&repeated))
    }
}
