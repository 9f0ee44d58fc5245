//! Timing a sweep on each engine and batch size.

use crate::engine::{Device, Engine, ReferenceEngine, Work};
use crate::error::check_count;
use crate::lang::Composition;
use crate::search::{Climb, Climbing, Improvement, LatentWork, Search};
use crate::world::{Problem, Task};
use crate::{Error, Result};
use std::time::{Duration, Instant};

/// The most climbs that a profile may time. It keeps them all, to check them.
pub const MAX_PROFILED_RESTARTS: u64 = 100_000;

/// So many climbs are repeated whole on the reference interpreter.
const CLIMBS_REPEATED: u64 = 2;

/// HPRL has no climbs. It is timed for so many seeds, with K times the restarts as their budget.
const HPRL_SEEDS: [u64; 4] = [1, 2, 3, 4];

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
    /// What the search spent on its model, if it has one.
    pub latent: Option<LatentWork>,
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
    climbing: Climbing,
    restarts: u64,
    /// The climbs, once they have been checked against the reference interpreter.
    checked: Option<Vec<Climb>>,
}

impl Profiler {
    /// Prepares to time so many `restarts`. The method may also be HPRL.
    ///
    /// # Errors
    /// If a setting is 0 or past its limit.
    pub fn new(problem: Problem, climbing: Climbing, restarts: u64) -> Result<Self> {
        check_count("the number of restarts", restarts, MAX_PROFILED_RESTARTS)?;
        let profiler = Self { problem, climbing, restarts, checked: None };
        if profiler.has_climbs() {
            profiler.climbing.checked_method(profiler.problem.task())?;
        }
        Ok(profiler)
    }

    /// False for HPRL, whose rounds also set the size of a batch.
    pub fn has_climbs(&self) -> bool {
        !self.climbing.method.describe(self.problem.task()).has_rounds
    }

    /// Times the climbs on `device`, whose engine is to be called `engine`.
    ///
    /// # Errors
    /// If the device fails, or its results are not the reference interpreter's.
    pub fn measure(&mut self, engine: &str, device: &Device, batch: u32) -> Result<Measurement> {
        let device = device.with_timing();
        self.climbing.batch = Some(batch);
        // The device compiles its kernels now, and keeps them.
        self.run(device.engine(self.problem.clone())?.as_mut(), 1, 1)?;
        let mut timed = device.engine(self.problem.clone())?;
        let (host_start, start) = (device.host_time(), Instant::now());
        let (climbs, latent) = self.run(timed.as_mut(), self.climbing.k, self.restarts)?;
        let (elapsed, host_time) = (start.elapsed(), device.host_time() - host_start);

        let (task, evaluations) =
            (self.problem.task(), climbs.iter().map(|climb| climb.evaluations).sum());
        let is_right = match &self.checked {
            // Devices may decode a near tie differently.
            Some(checked) if self.climbing.space.latent.is_none() => climbs == *checked,
            _ => device.on_workers(|| self.agree_with_reference(&climbs))?,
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
            latent: self.climbing.space.latent.as_ref().map(|_| latent),
        })
    }

    fn run(
        &self,
        engine: &mut dyn Engine,
        k: u32,
        restarts: u64,
    ) -> Result<(Vec<Climb>, LatentWork)> {
        let mut all = Vec::new();
        if !self.has_climbs() {
            let budget = (u64::from(k) * restarts).div_ceil(HPRL_SEEDS.len() as u64).max(100);
            let Climbing { method, space, batch, .. } = self.climbing.clone();
            let search = Search { space, budget, batch, ..Search::new(method) };
            let mut searches = search.start(&HPRL_SEEDS, engine)?;
            while let Some(finished) = searches.advance(engine)? {
                all.extend(finished.into_iter().map(|result| Climb {
                    seed: result.seed,
                    number: 0,
                    k,
                    evaluations: result.evaluations,
                    path: result.improvements,
                    rounds: result.rounds,
                }));
            }
            return Ok((all, searches.latent_work()));
        }
        let mut climbs = Climbing { k, ..self.climbing.clone() }.start(0..restarts, engine)?;
        while let Some(finished) = climbs.advance(engine)? {
            all.extend(finished);
        }
        all.sort_unstable_by_key(|climb| climb.number);
        Ok((all, climbs.latent_work()))
    }

    /// Scores where each climb ended, and repeats the first few if they need no model.
    fn agree_with_reference(&self, climbs: &[Climb]) -> Result<bool> {
        let mut reference = ReferenceEngine::new(self.problem.clone());
        let policy = |Improvement { program, later_programs, .. }: &Improvement| {
            Composition::new([program].into_iter().chain(later_programs).cloned().collect())
        };
        let ends: Vec<_> =
            climbs.iter().map(|climb| policy(climb.best())).collect::<Result<_>>()?;
        let scores = reference.evaluate_composed(&ends)?.into_iter().map(|result| result.score);
        let scores_agree = scores.eq(climbs.iter().map(|climb| climb.best().score.clone()));
        let repeats = if self.climbing.space.latent.is_some() {
            0
        } else {
            CLIMBS_REPEATED.min(self.restarts)
        };
        Ok(scores_agree
            && (repeats == 0
                || climbs.starts_with(&self.run(&mut reference, self.climbing.k, repeats)?.0)))
    }
}
