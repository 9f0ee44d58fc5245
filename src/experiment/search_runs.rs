//! Searches for many seeds, as in the thesis's Table 4.1 and Figures 4.1 and 4.2.

use super::files::{read_csv, write_csv};
use super::{Job, Progress, Setup};
use crate::error::{InFile, check_count};
use crate::lang::Program;
use crate::search::{Search, SearchResult};
use crate::world::{Problem, Task};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// The most seeds that an experiment may have.
pub const MAX_SEEDS: u64 = 100_000;
/// The numbers of the states on which a search's best program is tested.
pub const HELD_OUT_STATES: Range<u32> = 1_000_000..1_001_000;

const RESULTS_FILE: &str = "results.csv";
const IMPROVEMENTS_FILE: &str = "improvements.csv";

/// A search for each task and seed.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SearchRuns {
    /// The tasks and states.
    #[serde(flatten)]
    pub setup: Setup,
    /// The seeds, in rising order.
    pub seeds: Vec<u64>,
    /// The method and its settings.
    #[serde(flatten)]
    pub search: Search,
}

/// The search of one task and seed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SeedRun {
    /// The task.
    pub task: Task,
    /// The seed.
    pub seed: u64,
    /// The budget, or the evaluation that found a return of 1.
    pub evaluations: u64,
    /// The best program's mean return on [`HELD_OUT_STATES`].
    pub held_out_return: f64,
    /// Each improvement, in order.
    pub steps: Vec<Step>,
}

impl SeedRun {
    /// The last improvement.
    pub fn best(&self) -> &Step {
        self.steps.last().expect("a search makes at least one evaluation")
    }

    /// The best return after so many evaluations, which must be at least 1.
    pub fn best_return_after(&self, evaluations: u64) -> f64 {
        let made = self.steps.partition_point(|step| step.num_evaluations <= evaluations);
        self.steps[made.max(1) - 1].best_reward
    }
}

/// An improvement, under the names that the original code's logs give its columns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Step {
    /// Which evaluation found it.
    pub num_evaluations: u64,
    /// Its mean return.
    pub best_reward: f64,
    /// The program.
    pub best_program: Program,
}

#[derive(Serialize, Deserialize)]
struct ResultRow {
    task: Task,
    seed: u64,
    evaluations: u64,
    best_return: f64,
    held_out_return: f64,
    best_program: Program,
}

#[derive(Serialize)]
struct ImprovementRow<'a> {
    task: Task,
    seed: u64,
    evaluations: u64,
    best_return: f64,
    best_program: &'a Program,
}

impl SearchRuns {
    /// The default search for seeds 1 to 32.
    pub fn new(setup: Setup) -> Self {
        Self { setup, seeds: (1..=32).collect(), search: Search::default() }
    }

    pub(super) fn check(&self) -> Result<()> {
        check_count("the number of seeds", self.seeds.len() as u64, MAX_SEEDS)?;
        if !self.seeds.is_sorted_by(|a, b| a < b) {
            return Err(Error::Invalid("the seeds must be in rising order".into()));
        }
        let Setup { first_state, states, .. } = self.setup;
        let Range { start, end } = HELD_OUT_STATES;
        if self.setup.maps.is_none()
            && first_state < end
            && first_state.saturating_add(states) > start
        {
            let last = end - 1;
            return Err(Error::Invalid(format!(
                "states {start} to {last} are held out from search"
            )));
        }
        self.search.check()
    }

    pub(super) fn run(&self, job: Job) -> Result<Vec<SeedRun>> {
        let (task, budget) = (job.problem.task(), self.search.budget);
        let folder = job.folder.map(|folder| folder.path());
        let mut logs = BTreeMap::new();
        for &seed in &self.seeds {
            if let Some(path) =
                folder.map(|folder| seed_file(folder, task, seed)).filter(|path| path.exists())
            {
                logs.insert(seed, read_steps(&path)?);
            }
        }

        let missing: Vec<u64> =
            self.seeds.iter().copied().filter(|seed| !logs.contains_key(seed)).collect();
        let mut engine = job.device.engine(job.problem.clone())?;
        let mut searches = self.search.start(&missing, engine.as_mut())?;
        let mut finished_evaluations = 0;
        while let Some(finished) = searches.advance(engine.as_mut())? {
            for result in finished {
                finished_evaluations += result.evaluations;
                let (seed, steps) = (result.seed, steps_of(result));
                if let Some(folder) = folder {
                    write_csv(&seed_file(folder, task, seed), &steps)?;
                }
                logs.insert(seed, steps);
            }
            let evaluations = searches.evaluations();
            let running = (evaluations - finished_evaluations) as f64 / budget as f64;
            let done = (logs.len() as f64 + running) / self.seeds.len() as f64;
            (job.progress)(Progress { done, evaluations, work: engine.work() });
        }

        let best: Vec<_> =
            logs.values().map(|steps| steps[steps.len() - 1].best_program.clone()).collect();
        let held_out =
            job.device.without_gpu().engine(self.held_out(job.problem)?)?.score(&best)?;
        let mut runs = Vec::new();
        for ((seed, steps), held_out) in logs.into_iter().zip(held_out) {
            let last = &steps[steps.len() - 1];
            let evaluations = if last.best_reward == 1.0 { last.num_evaluations } else { budget };
            runs.push(SeedRun {
                task,
                seed,
                evaluations,
                held_out_return: held_out.to_f64(),
                steps,
            });
        }
        if let Some(folder) = folder {
            self.write_summaries(folder, task, &runs)?;
        }
        Ok(runs)
    }

    /// For users' maps, these are the task's own states: at the maps' size if it allows that.
    fn held_out(&self, problem: &Problem) -> Result<Problem> {
        let builder = self.setup.builder(problem.task());
        let builder =
            builder.first_state(HELD_OUT_STATES.start).states(HELD_OUT_STATES.len() as u32);
        builder.size(problem.size()).build().or_else(|_| builder.build())
    }

    /// Rewrites the tables of all tasks, with `runs` as those of `task`.
    fn write_summaries(&self, folder: &Path, task: Task, runs: &[SeedRun]) -> Result<()> {
        let others = read_runs(folder)?;
        let mut all: Vec<&SeedRun> =
            others.iter().filter(|run| run.task != task).chain(runs).collect();
        all.sort_by_key(|run| self.setup.tasks.iter().position(|&task| task == run.task));
        let improvements = all.iter().flat_map(|&&SeedRun { task, seed, ref steps, .. }| {
            steps.iter().map(move |step| ImprovementRow {
                task,
                seed,
                evaluations: step.num_evaluations,
                best_return: step.best_reward,
                best_program: &step.best_program,
            })
        });
        write_csv(&folder.join(IMPROVEMENTS_FILE), improvements)?;
        let results = all.iter().map(|run| ResultRow {
            task: run.task,
            seed: run.seed,
            evaluations: run.evaluations,
            best_return: run.best().best_reward,
            held_out_return: run.held_out_return,
            best_program: run.best().best_program.clone(),
        });
        write_csv(&folder.join(RESULTS_FILE), results)
    }
}

/// The searches of the tasks that `folder` has finished.
pub(super) fn read_runs(folder: &Path) -> Result<Vec<SeedRun>> {
    let path = folder.join(RESULTS_FILE);
    if !path.try_exists().in_file(&path)? {
        return Ok(Vec::new());
    }
    let run = |ResultRow { task, seed, evaluations, held_out_return, .. }| {
        let steps = read_steps(&seed_file(folder, task, seed))?;
        Ok(SeedRun { task, seed, evaluations, held_out_return, steps })
    };
    // A search whose file was deleted is to be run again.
    let is_kept = |row: &ResultRow| seed_file(folder, row.task, row.seed).exists();
    read_csv(&path)?.into_iter().filter(is_kept).map(run).collect()
}

fn seed_file(folder: &Path, task: Task, seed: u64) -> PathBuf {
    folder.join(task.name()).join(format!("seed_{seed}.csv"))
}

fn read_steps(path: &Path) -> Result<Vec<Step>> {
    let steps: Vec<Step> = read_csv(path)?;
    let is_a_log = steps.first().is_some_and(|first| first.num_evaluations == 1)
        && steps.is_sorted_by(|a, b| a.num_evaluations < b.num_evaluations)
        && steps.iter().all(|step| step.best_reward.abs() <= 1.0);
    if is_a_log {
        Ok(steps)
    } else {
        Err(Error::file(path, "its rows are not a search's improvements in order"))
    }
}

fn steps_of(result: SearchResult) -> Vec<Step> {
    let step = |improvement: crate::search::Improvement| Step {
        num_evaluations: improvement.evaluation,
        best_reward: improvement.score.to_f64(),
        best_program: improvement.program,
    };
    result.improvements.into_iter().map(step).collect()
}
