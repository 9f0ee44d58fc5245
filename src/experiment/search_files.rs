//! The files of a search's run folder. The seeds' logs are its record, and all else follows from them.

use super::seed_run::{PolicyReturn, SeedRun, Step};
use crate::engine::{Device, Engine, Evaluation};
use crate::error::InFile;
use crate::files::{self, Log, read_csv, read_rows, write_csv};
use crate::lang::Composition;
use crate::search::Search;
use crate::world::{Problem, Task};
use crate::{Error, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub(super) const RESULTS_FILE: &str = "results.csv";
pub(super) const IMPROVEMENTS_FILE: &str = "improvements.csv";
/// The most episodes whose outcomes are held at once.
const EPISODES_AT_ONCE: usize = 1 << 20;
/// A spreadsheet may have saved a return with just two decimals.
const ROUNDING: f64 = 0.005 + 1e-9;

#[derive(Serialize)]
struct ResultRow {
    task: Task,
    seed: u64,
    evaluations: u64,
    best_return: f64,
    held_out_return: Option<f64>,
    best_program: Composition,
    held_out_states: usize,
}

/// A program that a search has found, as any file but its own log tells it.
#[derive(Serialize, Deserialize)]
struct Finding {
    task: String,
    seed: u64,
    best_return: f64,
    best_program: Option<String>,
}

impl Finding {
    fn new(task: Task, seed: u64, best: &Step) -> Self {
        let best_program = Some(best.policy().iter().join(" "));
        Self { task: task.to_string(), seed, best_return: best.best_reward, best_program }
    }

    fn is_missing_from(&self, log: &SeedLog) -> bool {
        match self.best_program.as_ref().and_then(|text| text.parse::<Composition>().ok()) {
            Some(found) => log.steps.iter().all(|step| step.policy() != found),
            None => self.best_return > log.best().best_reward + ROUNDING,
        }
    }
}

#[derive(Serialize)]
struct ImprovementRow {
    task: Task,
    seed: u64,
    evaluations: u64,
    best_return: f64,
    best_program: Composition,
}

/// What a finished search leaves.
pub(super) struct SeedLog {
    pub steps: Vec<Step>,
    pub policy_returns: Vec<PolicyReturn>,
}

impl SeedLog {
    pub fn best(&self) -> &Step {
        self.steps.last().expect("a search finds at least one program")
    }

    pub fn is_solved(&self) -> bool {
        self.best().best_reward == 1.0
    }

    pub fn evaluations(&self, budget: u64) -> u64 {
        if self.is_solved() { self.best().num_evaluations } else { budget }
    }
}

fn seed_file(folder: &Path, task: Task, seed: u64) -> PathBuf {
    folder.join(task.name()).join(format!("seed_{seed}.csv"))
}

fn policy_file(folder: &Path, task: Task, seed: u64) -> PathBuf {
    folder.join(task.name()).join(format!("policy_{seed}.csv"))
}

/// Holds a search that a smaller budget has ended, until it has been run with the larger one.
fn earlier_file(folder: &Path, task: Task, seed: u64) -> PathBuf {
    folder.join(task.name()).join(format!("earlier_budget_{seed}.csv"))
}

/// Has a finished search run again, and keeps its log meanwhile.
pub(super) fn set_aside(folder: &Path, task: Task, seed: u64) -> Result<()> {
    let log = seed_file(folder, task, seed);
    std::fs::rename(&log, earlier_file(folder, task, seed)).in_file(&log)
}

/// Holds a task's unfinished searches.
pub(super) fn snapshot_file(folder: &Path, task: Task) -> PathBuf {
    folder.join(task.name()).join("progress.cbor")
}

/// Holds the best program of each of a task's finished searches, also while there are no summaries.
fn findings_file(folder: &Path, task: Task) -> PathBuf {
    folder.join(task.name()).join(".finished.csv")
}

/// False too if its log was deleted so that it runs again.
pub(super) fn is_finished(folder: &Path, task: Task, seed: u64) -> bool {
    seed_file(folder, task, seed).exists()
}

fn damaged(path: &Path, cause: impl std::fmt::Display, seed: u64) -> Error {
    Error::file(
        path,
        format!("{cause}. Restore it, or delete seed_{seed}.csv to run that search again"),
    )
}

/// The logs of the searches on `problem` that are finished, by seed. Their programs are scored again,
/// which gives back any digits that a spreadsheet has dropped.
pub(super) fn read_logs(
    folder: &Path,
    search: &Search,
    seeds: impl Iterator<Item = u64>,
    problem: &Problem,
    device: &Device,
) -> Result<BTreeMap<u64, SeedLog>> {
    let (task, budget, mut logs) = (problem.task(), search.budget, BTreeMap::new());
    let engine = &mut *device.without_gpu().engine(problem.clone())?;
    for seed in seeds.filter(|&seed| is_finished(folder, task, seed)) {
        let (path, policy) = (seed_file(folder, task, seed), policy_file(folder, task, seed));
        let mut steps: Vec<Step> = read_csv(&path)?;
        let policies = steps.iter().map(Step::policy).collect_vec();
        let returns = evaluate_in_parts(engine, &policies, |result| result.score.to_f64())?;
        for (step, right) in steps.iter_mut().zip(returns) {
            let stated = std::mem::replace(&mut step.best_reward, right);
            if !(right - ROUNDING..=right + ROUNDING).contains(&stated) {
                let cause =
                    format!("it gives {stated} for a program that scores {right} in this run");
                return Err(damaged(&path, cause, seed));
            }
        }
        let is_a_log = !steps.is_empty()
            && steps.iter().all(|step| (1..=budget).contains(&step.num_evaluations))
            && steps.is_sorted_by(|a, b| a.num_evaluations < b.num_evaluations);
        if !is_a_log {
            return Err(damaged(&path, "its rows are not a search's improvements in order", seed));
        }

        let policy_returns = if policy.exists() { read_csv(&policy)? } else { Vec::new() };
        let log = SeedLog { steps, policy_returns };
        let last_round = log.policy_returns.last().map(|round| round.evaluations);
        if search.method.describe(task).has_rounds && last_round != Some(log.evaluations(budget)) {
            return Err(damaged(&policy, "it lacks the search's last round", seed));
        }
        logs.insert(seed, log);
    }
    check_none_is_cut(folder, task, &logs).map(|()| logs)
}

/// A log that was cut at the end of a row looks whole. Only another file can show what it lacks.
fn check_none_is_cut(folder: &Path, task: Task, logs: &BTreeMap<u64, SeedLog>) -> Result<()> {
    let summaries = [RESULTS_FILE, IMPROVEMENTS_FILE].map(|name| folder.join(name));
    for other in summaries.into_iter().chain([findings_file(folder, task)]) {
        // These files are written anew, so whatever cannot be read of them is of no account.
        let findings = read_rows::<Finding>(&other).into_iter().flatten().flatten();
        let is_missing = |found: &Finding| {
            found.task == task.name()
                && logs.get(&found.seed).is_some_and(|log| found.is_missing_from(log))
        };
        if let Some(Finding { seed, best_return, .. }) = findings.into_iter().find(is_missing) {
            let other = other.display();
            let cause = format!(
                "it is cut short or changed: it lacks a program with a return of {best_return} that {other} has for this search"
            );
            return Err(damaged(&seed_file(folder, task, seed), cause, seed));
        }
    }
    Ok(())
}

/// Removes what there is of these `seeds`, finished or not.
pub(super) fn remove_logs(folder: &Path, task: Task, seeds: &[u64]) -> Result<()> {
    let logs = seeds
        .iter()
        .flat_map(|&seed| [seed_file(folder, task, seed), policy_file(folder, task, seed)]);
    let progress = [snapshot_file(folder, task), findings_file(folder, task)];
    progress.into_iter().chain(logs).try_for_each(|path| files::remove(&path))
}

/// Stores one task's searches as they finish.
pub(super) struct SeedWriter<'a> {
    folder: &'a Path,
    task: Task,
    findings: Log<Finding>,
}

impl<'a> SeedWriter<'a> {
    pub fn new(folder: &'a Path, task: Task) -> Self {
        Self { folder, task, findings: Log::new(findings_file(folder, task)) }
    }

    pub fn write(&mut self, seed: u64, log: &SeedLog) -> Result<()> {
        self.findings.append(Finding::new(self.task, seed, log.best()));
        self.findings.flush()?;
        write_log(self.folder, (self.task, seed), &log.steps, &log.policy_returns)
    }
}

pub(super) fn write_log(
    folder: &Path,
    (task, seed): (Task, u64),
    steps: &[Step],
    policy_returns: &[PolicyReturn],
) -> Result<()> {
    if !policy_returns.is_empty() {
        write_csv(&policy_file(folder, task, seed), policy_returns)?;
    }
    // Last, because it marks the search as finished.
    write_csv(&seed_file(folder, task, seed), steps)
}

/// Rewrites the tables of all tasks, in the order of `tasks`.
pub(super) fn write_summaries(folder: &Path, tasks: &[Task], mut all: Vec<&SeedRun>) -> Result<()> {
    all.sort_by_key(|run| (tasks.iter().position(|&task| task == run.task), run.seed));
    // Searches finish in any order, and the folder must not show which.
    for runs in all.chunk_by(|a, b| a.task == b.task) {
        let findings = runs.iter().map(|run| Finding::new(run.task, run.seed, run.best()));
        write_csv(&findings_file(folder, runs[0].task), findings)?;
        runs.iter().try_for_each(|run| files::remove(&earlier_file(folder, run.task, run.seed)))?;
    }
    let improvements = all.iter().flat_map(|&&SeedRun { task, seed, ref steps, .. }| {
        steps.iter().map(move |step| ImprovementRow {
            task,
            seed,
            evaluations: step.num_evaluations,
            best_return: step.best_reward,
            best_program: step.policy(),
        })
    });
    write_csv(&folder.join(IMPROVEMENTS_FILE), improvements)?;
    let results = all.iter().map(|run| ResultRow {
        task: run.task,
        seed: run.seed,
        evaluations: run.evaluations,
        best_return: run.best().best_reward,
        held_out_return: run.held_out_return,
        best_program: run.best().policy(),
        held_out_states: run.held_out_states,
    });
    write_csv(&folder.join(RESULTS_FILE), results)
}

/// What `keep` takes from each policy's evaluation, which has an outcome for every state.
pub(super) fn evaluate_in_parts<T>(
    engine: &mut dyn Engine,
    policies: &[Composition],
    keep: fn(&Evaluation) -> T,
) -> Result<Vec<T>> {
    let mut kept = Vec::new();
    for part in policies.chunks(EPISODES_AT_ONCE.div_ceil(engine.problem().states().len())) {
        kept.extend(engine.evaluate_composed(part)?.iter().map(keep));
    }
    Ok(kept)
}
