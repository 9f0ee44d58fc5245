//! Searches for many seeds, as in the thesis's Table 4.1 and Figures 4.1 and 4.2.

use super::search_files::{self, SeedLog, SeedWriter, evaluate_in_parts};
use super::seed_run::{PolicyReturn, SeedRun, Step};
use super::snapshot::Snapshots;
use super::{Job, Progress, RunFolder, Setup, Shard, discarding_if_wrong, higher};
use crate::engine::Device;
use crate::error::check_count;
use crate::search::{Search, SearchResult};
use crate::world::{Maps, Problem, Task};
use crate::{Error, Result};
use itertools::Itertools;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The most seeds that an experiment may have.
pub const MAX_SEEDS: u64 = 100_000;

/// A search for each task and seed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SearchRuns {
    /// The tasks and states.
    pub setup: Setup,
    /// The states on which the best programs are tested, in place of
    /// [`HELD_OUT_STATES`](super::HELD_OUT_STATES). A search on maps has no others.
    pub held_out_maps: Option<Maps>,
    /// The seeds, in rising order.
    pub seeds: Vec<u64>,
    /// The method and its settings.
    pub search: Search,
    /// Runs just this share of the searches, which are dealt out in turn.
    pub shard: Option<Shard>,
}

impl SearchRuns {
    /// The default search for seeds 1 to 32.
    pub fn new(setup: Setup) -> Self {
        let seeds = (1..=32).collect();
        Self { setup, held_out_maps: None, seeds, search: Search::default(), shard: None }
    }

    pub(super) fn own_seeds(&self, task: Task) -> impl Iterator<Item = u64> + Clone {
        let earlier = self.setup.tasks.iter().position(|&listed| listed == task).unwrap_or(0)
            * self.seeds.len();
        let shard = self.shard.unwrap_or(Shard::WHOLE);
        (earlier..)
            .zip(&self.seeds)
            .filter(move |(item, _)| shard.is_dealt(*item))
            .map(|(_, &seed)| seed)
    }

    pub(super) fn check(&self) -> Result<()> {
        check_count("the number of seeds", self.seeds.len() as u64, MAX_SEEDS)?;
        if !self.seeds.is_sorted_by(|a, b| a < b) {
            return Err(Error::Invalid("the seeds must be in rising order".into()));
        }
        self.setup.check_none_is_held_out()?;
        self.setup.tasks.iter().try_for_each(|&task| self.search.check(task))
    }

    pub(super) fn run(&self, mut job: Job) -> Result<Vec<SeedRun>> {
        let (task, path) = (job.problem.task(), job.folder.map(|folder| folder.path()));
        let read = |path| {
            search_files::read_logs(
                path,
                &self.search,
                self.own_seeds(task),
                job.problem,
                job.device,
            )
        };
        let mut logs = path.map(read).transpose()?.unwrap_or_default();
        let missing = self.own_seeds(task).filter(|seed| !logs.contains_key(seed)).collect_vec();
        discarding_if_wrong(self.complete(&missing, &mut logs, &mut job), || {
            path.map_or(Ok(()), |path| search_files::remove_logs(path, task, &missing))
        })?;
        self.summarise(logs, !missing.is_empty(), job.problem, job.device, job.folder)
    }

    /// Tests the `logs` of a finished task, unless the folder has done so and none `has_changed`, and rewrites the
    /// folder's summaries.
    pub(super) fn summarise(
        &self,
        logs: BTreeMap<u64, SeedLog>,
        has_changed: bool,
        problem: &Problem,
        device: &Device,
        folder: Option<&RunFolder>,
    ) -> Result<Vec<SeedRun>> {
        let task = problem.task();
        let Some(folder) = folder.filter(|_| !logs.is_empty()) else {
            return self.test(logs, problem, device);
        };
        let mut all = folder.searches();
        if has_changed || all.iter().all(|run| run.task != task) {
            all.retain(|run| run.task != task);
            all.extend(self.test(logs, problem, device)?);
        }
        folder.check_claim()?;
        search_files::write_summaries(folder.path(), &self.setup.tasks, all.iter().collect())?;
        Ok(all.iter().filter(|run| run.task == task).cloned().collect())
    }

    /// The searches of the tasks that the folder at `path` has finished, and the number of all its
    /// finished searches. They follow from the seeds' own files.
    pub(super) fn read(&self, path: &Path, device: &Device) -> Result<(Vec<SeedRun>, usize)> {
        let (mut runs, mut finished) = (Vec::new(), 0);
        for &task in &self.setup.tasks {
            if !self.own_seeds(task).any(|seed| search_files::is_finished(path, task, seed)) {
                continue;
            }
            let problem = &self.setup.problem(task)?;
            let logs =
                search_files::read_logs(path, &self.search, self.own_seeds(task), problem, device)?;
            finished += logs.len();
            if logs.len() == self.own_seeds(task).count() {
                runs.extend(self.test(logs, problem, device)?);
            }
        }
        Ok((runs, finished))
    }

    /// Runs each seed's best program on the searched states and on the held-out ones.
    fn test(
        &self,
        logs: BTreeMap<u64, SeedLog>,
        problem: &Problem,
        device: &Device,
    ) -> Result<Vec<SeedRun>> {
        let best = logs.values().map(|log| log.best().policy()).collect_vec();
        let test_on = |problem: Problem| {
            let engine = &mut *device.without_gpu().engine(problem)?;
            evaluate_in_parts(engine, &best, |result| {
                (result.score.to_f64(), result.at_call_limit())
            })
        };
        let (searched, held_out) = (test_on(problem.clone())?, self.held_out(problem)?);
        let held_out_states = held_out.as_ref().map_or(0, |problem| problem.states().len());
        let held_out = held_out.map(test_on).transpose()?.unwrap_or_default();
        let run = |(index, (seed, log)): (usize, (u64, SeedLog))| SeedRun {
            task: problem.task(),
            seed,
            evaluations: log.evaluations(self.search.budget),
            held_out_return: held_out.get(index).map(|tested| tested.0),
            held_out_states,
            at_call_limit: searched[index].1,
            held_out_at_call_limit: held_out.get(index).map_or(0, |tested| tested.1),
            steps: log.steps,
            policy_returns: log.policy_returns,
        };
        Ok(logs.into_iter().enumerate().map(run).collect())
    }

    /// Runs the searches of the seeds that are `missing` from `logs`.
    fn complete(
        &self,
        missing: &[u64],
        logs: &mut BTreeMap<u64, SeedLog>,
        job: &mut Job,
    ) -> Result<()> {
        let (task, folder) = (job.problem.task(), job.folder.map(|folder| folder.path()));
        let seeds = (logs.len() + missing.len()) as f64;
        let mut snapshots =
            Snapshots::new(folder.map(|folder| search_files::snapshot_file(folder, task)));
        let mut writer = folder.map(|folder| SeedWriter::new(folder, task));
        let mut engine = job.device.engine(job.problem.clone())?;
        let mut searches =
            self.search.resume(missing, snapshots.read().as_deref(), engine.as_mut())?;

        let (resumed, mut of_finished) = (searches.evaluations(), 0);
        let mut best_return = logs.values().map(|log| log.best().best_reward).reduce(f64::max);
        while let Some(finished) = searches.advance(engine.as_mut())? {
            job.check_claim()?;
            for result in finished {
                of_finished += result.evaluations;
                let (seed, log) = (result.seed, log_of(result));
                writer.as_mut().map(|writer| writer.write(seed, &log)).transpose()?;
                best_return = higher(best_return, Some(log.best().best_reward));
                logs.insert(seed, log);
            }
            snapshots.keep(|| searches.snapshot().map(Some))?;
            let running = searches.evaluations().saturating_sub(of_finished) as f64
                / self.search.budget as f64;
            let (done, evaluations) =
                ((logs.len() as f64 + running) / seeds, searches.evaluations());
            let evaluations = evaluations.saturating_sub(resumed);
            best_return = higher(best_return, searches.best_return());
            job.tell(Progress { done, evaluations, best_return, work: engine.work() })?;
        }
        snapshots.remove()
    }

    /// Writes the `runs` of all shards as one run would have.
    pub(super) fn merge(&self, runs: Vec<&SeedRun>, out: &Path) -> Result<()> {
        for run in &runs {
            search_files::write_log(out, (run.task, run.seed), &run.steps, &run.policy_returns)?;
        }
        search_files::write_summaries(out, &self.setup.tasks, runs)
    }
}

pub(super) fn log_of(result: SearchResult) -> SeedLog {
    let step = |improvement: crate::search::Improvement| Step {
        num_evaluations: improvement.evaluation,
        best_reward: improvement.score.to_f64(),
        best_program: improvement.program,
        later_programs: improvement.later_programs,
    };
    let round = |round: crate::search::Round| PolicyReturn {
        evaluations: round.evaluations,
        mean_return: round.score.to_f64(),
    };
    let steps = result.improvements.into_iter().map(step).collect();
    SeedLog { steps, policy_returns: result.rounds.into_iter().map(round).collect() }
}

/// The searches that a list of values of `k` asks for, in rising order, each with its folder if they are to be kept in
/// `out`. With no value there is one, which has the method's own K.
///
/// # Errors
/// If there are several, and `out` is a run folder itself.
pub fn plan_for_k(k: &[u32], out: Option<&Path>) -> Result<Vec<(Option<u32>, Option<PathBuf>)>> {
    let k = k.iter().copied().sorted().dedup().collect_vec();
    if k.len() <= 1 {
        return Ok(vec![(k.first().copied(), out.map(PathBuf::from))]);
    }
    if let Some(out) = out.filter(|out| super::is_run_folder(out)) {
        return Err(Error::file(
            out,
            "it holds a single run, and several values of K need a folder for their own folders",
        ));
    }
    Ok(k.into_iter().map(|k| (Some(k), out.map(|out| out.join(format!("k_{k}"))))).collect())
}
