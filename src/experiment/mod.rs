//! The thesis's kinds of experiment, their statistics, and the folders that hold their results.
//!
//! ```
//! use karel_gpu::engine::Device;
//! use karel_gpu::experiment::{Experiment, Setup, Sweep};
//! use karel_gpu::world::Task;
//!
//! let mut sweep = Sweep::new(Setup::new(&[Task::Maze], 32));
//! sweep.restarts = 20;
//! let results = Experiment::Sweep(sweep).run(&Device::cpu(None)?, None)?;
//! let rates = results.convergence[0].rates();
//! assert!(rates[50] >= rates[100]);
//! # Ok::<(), karel_gpu::Error>(())
//! ```

mod convergence;
mod folder;
mod growth;
mod held_out;
#[cfg(test)]
mod interruptions;
mod manifest;
mod merge;
mod options;
mod profile;
mod recorder;
mod search_files;
mod search_runs;
mod seed_run;
mod selftest;
mod setup;
mod shard;
mod similarity;
mod snapshot;
mod solve;
mod statistics;
mod stored;
mod sweep;

pub use convergence::{Convergence, TABLE_TARGETS, TARGETS};
pub use folder::{Found, Run, RunFolder};
pub use held_out::HELD_OUT_STATES;
pub use manifest::FORMAT_VERSION;
pub(crate) use manifest::is_run_folder;
pub use merge::merge;
pub use options::{SearchOptions, SweepOptions, WorldOptions};
pub use profile::{MAX_PROFILED_RESTARTS, Measurement, Profiler};
pub use recorder::{Recorder, Recording};
pub use search_runs::{MAX_SEEDS, SearchRuns, plan_for_k};
pub use seed_run::{PolicyReturn, SeedRun, Step};
pub use selftest::{Check, MAIN_JOB_RESTARTS, SelfTest, Timing};
pub use setup::Setup;
pub use shard::{MAX_SHARDS, Shard};
pub use similarity::{MAX_MUTATIONS, Similarity, SimilarityPoint};
pub use solve::{Solution, Solve};
pub use statistics::Estimate;
pub use sweep::{MAX_RESTARTS, Sweep};

use crate::engine::{Device, Work};
use crate::search::{AnyMethod, Description, Hprl, Latent, Method, Space, SpaceSettings};
use crate::world::Problem;
use crate::{Error, Result};
use std::ops::ControlFlow;
use std::path::Path;

/// An experiment, with every parameter that its results depend on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Experiment {
    /// Where single climbs end.
    Sweep(Sweep),
    /// What searches find within a budget.
    Search(SearchRuns),
    /// How behaviour changes under mutation.
    Similarity(Similarity),
}

/// What an experiment found. Only the list of its own kind has entries.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Results {
    /// One for each task and K.
    pub convergence: Vec<Convergence>,
    /// One for each task and seed.
    pub searches: Vec<SeedRun>,
    /// One for each number of mutations.
    pub similarity: Vec<SimilarityPoint>,
}

impl Results {
    /// Adds the results of another task.
    pub fn append(&mut self, other: Self) {
        self.convergence.extend(other.convergence);
        self.searches.extend(other.searches);
        self.similarity.extend(other.similarity);
    }
}

/// How far an experiment has come with one task.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The share that is done, from 0 to 1.
    pub done: f64,
    /// The evaluations made, counted as a sequential search would, without those of earlier runs.
    pub evaluations: u64,
    /// The best return so far, if the experiment looks for one.
    pub best_return: Option<f64>,
    /// What the engine really ran.
    pub work: Work,
}

/// What running one task needs.
struct Job<'a> {
    device: &'a Device,
    problem: &'a Problem,
    folder: Option<&'a RunFolder>,
    progress: &'a mut dyn FnMut(Progress) -> ControlFlow<()>,
}

impl Job<'_> {
    /// Call it after each batch, before anything is written.
    fn check_claim(&self) -> Result<()> {
        self.folder.map_or(Ok(()), RunFolder::check_claim)
    }

    fn tell(&mut self, progress: Progress) -> Result<()> {
        (self.progress)(progress).continue_value().ok_or(Error::Cancelled)
    }
}

impl Experiment {
    /// The tasks and states.
    pub fn setup(&self) -> &Setup {
        match self {
            Self::Sweep(sweep) => &sweep.setup,
            Self::Search(runs) => &runs.setup,
            Self::Similarity(similarity) => &similarity.setup,
        }
    }

    fn setup_mut(&mut self) -> &mut Setup {
        match self {
            Self::Sweep(sweep) => &mut sweep.setup,
            Self::Search(runs) => &mut runs.setup,
            Self::Similarity(similarity) => &mut similarity.setup,
        }
    }

    /// The share of the work that this run does, unless it does all.
    pub fn shard(&self) -> Option<Shard> {
        match self {
            Self::Sweep(Sweep { shard, .. }) | Self::Search(SearchRuns { shard, .. }) => *shard,
            Self::Similarity(_) => None,
        }
    }

    fn set_shard(&mut self, new: Option<Shard>) {
        if let Self::Sweep(Sweep { shard, .. }) | Self::Search(SearchRuns { shard, .. }) = self {
            *shard = new;
        }
    }

    /// Where it moves.
    pub fn space(&self) -> &SpaceSettings {
        match self {
            Self::Sweep(sweep) => &sweep.space,
            Self::Search(runs) => &runs.search.space,
            Self::Similarity(similarity) => &similarity.space,
        }
    }

    /// How it uses a model, if it does.
    pub fn latent(&self) -> Option<&Latent> {
        self.space().latent.as_ref()
    }

    /// Its method, if it has one.
    pub fn method(&self) -> Option<&AnyMethod> {
        match self {
            Self::Sweep(sweep) => Some(&sweep.method),
            Self::Search(runs) => Some(&runs.search.method),
            Self::Similarity(_) => None,
        }
    }

    /// Checks every parameter and builds a problem for each task.
    ///
    /// # Errors
    /// If a parameter is impossible, past its limit or of no effect.
    pub fn problems(&self) -> Result<Vec<Problem>> {
        self.check()?;
        let problems = self.setup().problems()?;
        if let Self::Search(runs) = self {
            runs.try_held_out_states()?;
        }
        Ok(problems)
    }

    /// What decides which of its settings have an effect.
    pub(crate) fn description(&self) -> Description {
        let describe = |method: &AnyMethod| method.describe(self.setup().first_task());
        self.method().map_or_else(Similarity::description, describe)
    }

    /// Says whether this build and its model can begin it. That takes no engine, and little time.
    ///
    /// # Errors
    /// If it needs the feature `latent` and the build lacks that, or the model can hold none of its `init` programs.
    pub fn check_start(&self) -> Result<()> {
        if self.method().is_some_and(|method| method.name() == Hprl::NAME)
            && !cfg!(feature = "latent")
        {
            return Err(Error::MissingFeature("HPRL"));
        }
        match self {
            Self::Search(SearchRuns { search, .. }) => {
                search.space.check_encoding(&search.init, &search.init_names)
            }
            _ => self.space().check_encoding(&[], &[]),
        }
    }

    /// The finished run in the folder at `path`, if that is of this very experiment.
    pub fn finished_in(&self, path: &Path) -> Option<Run> {
        Run::read(path)
            .ok()
            .filter(|run| run.is_complete && run.experiment.identity() == self.identity())
    }

    fn check(&self) -> Result<()> {
        self.setup().check()?;
        match self {
            Self::Sweep(sweep) => sweep.check(),
            Self::Search(runs) => runs.check(),
            Self::Similarity(similarity) => similarity.check(),
        }
    }

    /// About how many evaluations an engine will be asked for on each task, to choose a device by.
    /// One in the latent space counts as twenty, for its decoding.
    pub fn expected_evaluations(&self) -> u64 {
        let evaluations = match self {
            // A climb makes about twice K evaluations.
            Self::Sweep(sweep) => sweep
                .restarts
                .saturating_mul(2 * u64::from(sweep.k.iter().copied().max().unwrap_or(0))),
            Self::Search(runs) => runs.search.budget.saturating_mul(runs.seeds.len() as u64),
            Self::Similarity(_) => 0,
        };
        let is_latent = self.space().space() == Space::Latent;
        let shards = self.shard().unwrap_or(Shard::WHOLE).count();
        evaluations.saturating_mul(if is_latent { 20 } else { 1 }) / u64::from(shards)
    }

    /// Has the `device` compile the kernels for all `problems` while the first of them runs.
    pub fn prepare(&self, device: &Device, problems: &[Problem]) {
        let is_latent = self.space().space() == Space::Latent;
        if !is_latent && !matches!(self, Self::Similarity(_)) {
            problems.iter().for_each(|problem| device.prepare(problem));
        }
    }

    /// Runs every task. Work that is in `folder` already is read, and new work is added to it.
    ///
    /// # Errors
    /// If a parameter is impossible, the folder was opened for another experiment, or the device or the
    /// folder fails.
    pub fn run(&self, device: &Device, folder: Option<&RunFolder>) -> Result<Results> {
        let (mut results, problems) = (Results::default(), self.problems()?);
        self.prepare(device, &problems);
        for problem in &problems {
            results
                .append(self.run_own(device, problem, folder, &mut |_| ControlFlow::Continue(()))?);
        }
        Ok(results)
    }

    /// Like [`Self::run`] for one of [`Self::problems`], and tells `progress` after each batch. That can
    /// break off the work, which leaves the folder ready to be completed.
    ///
    /// # Errors
    /// As for [`Self::run`], if `problem` is none of the experiment's, and if `progress` breaks.
    pub fn run_task(
        &self,
        device: &Device,
        problem: &Problem,
        folder: Option<&RunFolder>,
        mut progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Results> {
        self.check()?;
        let (setup, task) = (self.setup(), problem.task());
        if !setup.tasks.contains(&task) || setup.problem(task)? != *problem {
            return Err(Error::Invalid(format!("this {task} problem is none of the experiment's")));
        }
        self.run_own(device, problem, folder, &mut progress)
    }

    fn run_own(
        &self,
        device: &Device,
        problem: &Problem,
        folder: Option<&RunFolder>,
        progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Results> {
        folder.map(|folder| folder.check_holds(self)).transpose()?;
        loop {
            let job = Job { device, problem, folder, progress };
            match self.run_job(job) {
                // What that GPU gave has been discarded, and the device has gone on without it.
                Err(Error::WrongAnswer(_)) if device.is_shared() => {}
                results => return results,
            }
        }
    }

    fn run_job(&self, job: Job) -> Result<Results> {
        let mut results = Results::default();
        match self {
            Self::Sweep(sweep) => results.convergence = sweep.run(job)?,
            Self::Search(runs) => results.searches = runs.run(job)?,
            Self::Similarity(similarity) => results.similarity = similarity.run(job)?,
        }
        Ok(results)
    }
}

/// Passes on a `result`. If that is a GPU's wrong answer, it first has `discard` remove all that the
/// task has stored in this run, since any of it may be wrong too.
fn discarding_if_wrong<T>(result: Result<T>, discard: impl FnOnce() -> Result<()>) -> Result<T> {
    if matches!(result, Err(Error::WrongAnswer(_))) {
        discard()?;
    }
    result
}

fn higher(a: Option<f64>, b: Option<f64>) -> Option<f64> {
    a.into_iter().chain(b).reduce(f64::max)
}
