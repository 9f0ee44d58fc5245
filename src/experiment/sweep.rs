//! The convergence sweep of the thesis's Figures 4.4 and 4.5.

use super::snapshot::Snapshots;
use super::{Convergence, Job, Progress, Setup, Shard, discarding_if_wrong, higher};
use crate::error::check_count;
use crate::files::{Log, column_names, read_log, write_grouped};
use crate::lang::Program;
use crate::search::{AnyMethod, Climb, Climbing, HillClimbing, SpaceSettings};
use crate::world::{Score, Task};
use crate::{Error, Result};
use itertools::Itertools;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::Signed;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

/// The most climbs that a sweep may have.
pub const MAX_RESTARTS: u64 = 1_000_000_000;

pub(super) const CLIMBS_FILE: &str = "climbs.csv";

/// Independent climbs from random programs, for each task and K.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sweep {
    /// The tasks and states.
    pub setup: Setup,
    /// The values of K, in rising order.
    pub k: Vec<u32>,
    /// The number of climbs.
    pub restarts: u64,
    /// The seed.
    pub seed: u64,
    /// Hill climbing, or else CEM or CEBS, whose population is K. The method's own K stays at its default.
    pub method: AnyMethod,
    /// Where the climbs move.
    pub space: SpaceSettings,
    /// The most programs that an engine is given at once, if not its own choice. It changes no result.
    pub batch: Option<u32>,
    /// Runs just this stretch of each task's climbs.
    pub shard: Option<Shard>,
}

/// The fields of a [`Row`].
const COLUMNS: usize = 8;

/// A row of climbs.csv.
#[derive(Serialize, Deserialize)]
struct Row {
    task: String,
    k: u32,
    climb: u64,
    evaluations: u64,
    final_return: f64,
    numerator: String,
    denominator: String,
    /// Text, so that reading a large file does not parse every program.
    program: String,
}

impl Row {
    fn new(
        tally: &Convergence,
        climb: u64,
        evaluations: u64,
        program: &Program,
        score: &Score,
    ) -> Self {
        let fraction = score.0.reduced();
        Self {
            task: tally.task().to_string(),
            k: tally.k(),
            climb,
            evaluations,
            final_return: score.to_f64(),
            numerator: fraction.numer().to_string(),
            denominator: fraction.denom().to_string(),
            program: program.to_string(),
        }
    }

    fn score(&self) -> Option<Score> {
        let numerator: BigInt = self.numerator.parse().ok()?;
        let denominator: BigInt = self.denominator.parse().ok()?;
        let is_a_return = denominator.is_positive() && numerator.abs() <= denominator;
        // A row that was cut short gets a line break when its file is saved again.
        (is_a_return && self.program.ends_with("m)"))
            .then(|| Score(BigRational::new(numerator, denominator)))
    }
}

impl Sweep {
    /// 10,000 climbs with K = 250 and seed 0.
    pub fn new(setup: Setup) -> Self {
        let (method, space) = (HillClimbing::default(), SpaceSettings::default());
        let (k, method) = (vec![method.k], method.into());
        Self { setup, k, restarts: 10_000, seed: 0, method, space, batch: None, shard: None }
    }

    /// Its climbs with one `k`.
    pub fn climbing(&self, k: u32) -> Climbing {
        let (method, space) = (self.method.clone(), self.space.clone());
        Climbing { method, space, k, seed: self.seed, batch: self.batch }
    }

    pub(super) fn own_climbs(&self) -> Range<u64> {
        self.shard.unwrap_or(Shard::WHOLE).stretch(self.restarts)
    }

    /// The values of K that one pass over the climbs serves. A first-improvement climb holds the
    /// climbs of all smaller K as its prefixes.
    fn per_pass(&self) -> usize {
        if self.method.describe(self.setup.first_task()).has_prefixes { self.k.len() } else { 1 }
    }

    /// The task and the pass in which a fresh run writes a `row`.
    fn pass_of(&self, row: &Row) -> Option<(usize, usize)> {
        let task = self.setup.tasks.iter().position(|task| task.name() == row.task)?;
        Some((task, self.k.binary_search(&row.k).ok()? / self.per_pass()))
    }

    /// Writes the rows of all `parts`, which are in order, as one run would have.
    pub(super) fn merge(&self, parts: &[&Path], out: &Path) -> Result<()> {
        let logs = parts.iter().map(|part| part.join(CLIMBS_FILE)).collect_vec();
        write_grouped(&logs, &out.join(CLIMBS_FILE), |row| self.pass_of(row))
    }

    /// A run that has grown has its new rows at the end. They take their places once the last task is done.
    fn put_in_order(&self, folder: &Path) -> Result<()> {
        let (path, mut last) = (folder.join(CLIMBS_FILE), None);
        for row in read_log::<Row>(&path)? {
            let pass = self.pass_of(&row?);
            if pass < std::mem::replace(&mut last, pass) {
                // Columns that the user has added would be lost.
                return if column_names(&path)?.len() == COLUMNS {
                    self.merge(&[folder], folder)
                } else {
                    Ok(())
                };
            }
        }
        Ok(())
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.k.is_empty() || !self.k.is_sorted_by(|a, b| a < b) {
            return Err(Error::Invalid("a sweep needs values of K in rising order".into()));
        }
        for (&k, &task) in self.k.iter().cartesian_product(&self.setup.tasks) {
            self.climbing(k).checked_method(task)?;
        }
        check_count("the number of restarts", self.restarts, MAX_RESTARTS)
    }

    /// The tallies of `tasks` for each K, with what `folder` holds of them.
    pub(super) fn tallies(
        &self,
        tasks: &[Task],
        folder: Option<&Path>,
    ) -> Result<Vec<Convergence>> {
        let for_each_k = |&task| self.k.iter().map(move |&k| Convergence::new(task, k));
        let mut tallies: Vec<_> = tasks.iter().flat_map(for_each_k).collect();
        let Some(path) = folder.map(|folder| folder.join(CLIMBS_FILE)) else { return Ok(tallies) };
        for row in read_log::<Row>(&path)? {
            let row = row?;
            let Row { ref task, k, climb, .. } = row;
            let fault = |what| {
                Error::file(&path, format!("climb {climb} of {task} with K = {k} is {what}"))
            };
            let place = tasks
                .iter()
                .position(|listed| listed.name() == task)
                .zip(self.k.binary_search(&k).ok());
            let Some(tally) = place.map(|(task, k)| &mut tallies[task * self.k.len() + k]) else {
                match self.setup.tasks.iter().any(|listed| listed.name() == task)
                    && self.k.contains(&k)
                {
                    true => continue,
                    false => return Err(fault("from another run")),
                }
            };
            let is_next = self.own_climbs().nth(tally.restarts() as usize) == Some(climb);
            let score =
                row.score().filter(|_| is_next).ok_or_else(|| fault("damaged or out of order"))?;
            tally.add(&score, row.evaluations);
        }
        Ok(tallies)
    }

    pub(super) fn run(&self, job: Job) -> Result<Vec<Convergence>> {
        let (folder, share) = (job.folder.map(|folder| folder.path()), self.own_climbs());
        if share.is_empty() {
            return Ok(Vec::new());
        }
        let mut tallies = self.tallies(&[job.problem.task()], folder)?;
        let mut log = folder.map(|folder| Log::new(folder.join(CLIMBS_FILE)));
        let snapshot_file = format!("progress-{}.cbor", job.problem.task());
        let mut snapshots = Snapshots::new(folder.map(|folder| folder.join(snapshot_file)));
        let is_last = self.setup.tasks.last() == Some(&job.problem.task());
        let climbed = self.complete(job, &mut tallies, log.as_mut(), &mut snapshots);
        discarding_if_wrong(climbed, || {
            snapshots.remove()?;
            log.map_or(Ok(()), Log::discard)
        })?;
        snapshots.remove()?;
        folder
            .filter(|_| is_last)
            .map_or(Ok(()), |folder| self.put_in_order(folder))
            .map(|()| tallies)
    }

    /// Runs the climbs that the `tallies` lack.
    fn complete(
        &self,
        mut job: Job,
        tallies: &mut [Convergence],
        mut log: Option<&mut Log<Row>>,
        snapshots: &mut Snapshots,
    ) -> Result<()> {
        let mut engine = job.device.engine(job.problem.clone())?;
        let (share, per_pass) = (self.own_climbs(), self.per_pass());
        let passes = (self.k.len() / per_pass) as f64;
        let (mut earlier_evaluations, mut best_return) = (0, None);
        for (pass, tallies) in tallies.chunks_mut(per_pass).enumerate() {
            let mut next =
                share.start + tallies.iter().map(Convergence::restarts).min().unwrap_or(0);
            let largest_k = tallies[per_pass - 1].k();
            let mut climbs = self.climbing(largest_k).start(next..share.end, engine.as_ref())?;
            let (mut waiting, mut started_earlier) = (BTreeMap::new(), climbs.started() + 1);
            let mut resumed = Some(climbs.resume(&snapshots.read().unwrap_or_default()));
            while let Some(finished) = resumed
                .take()
                .map_or_else(|| climbs.advance(engine.as_mut()), |stored| Ok(Some(stored)))?
            {
                job.check_claim()?;
                waiting.extend(finished.into_iter().map(|climb| (climb.number, climb)));
                while let Some(climb) = waiting.remove(&next) {
                    record(&climb, share.start, tallies, log.as_deref_mut());
                    best_return = higher(best_return, Some(climb.best().score.to_f64()));
                    next += 1;
                }
                log.as_deref_mut().map(Log::flush).transpose()?;
                // Of use only if a climb outlasts the time between two snapshots.
                snapshots.keep(|| {
                    let is_slow = next < std::mem::replace(&mut started_earlier, climbs.started());
                    is_slow.then(|| climbs.snapshot(waiting.values())).transpose()
                })?;
                let finished = (next - share.start + waiting.len() as u64) as f64
                    / (share.end - share.start) as f64;
                let evaluations = earlier_evaluations + climbs.evaluations();
                let done = (pass as f64 + finished) / passes;
                job.tell(Progress { done, evaluations, best_return, work: engine.work() })?;
            }
            earlier_evaluations += climbs.evaluations();
        }
        Ok(())
    }
}

/// Adds a climb to each tally that lacks it. They start with climb `first`.
fn record(climb: &Climb, first: u64, tallies: &mut [Convergence], mut log: Option<&mut Log<Row>>) {
    for tally in tallies.iter_mut().filter(|tally| first + tally.restarts() == climb.number) {
        let (path, evaluations) = climb.with_k(tally.k());
        let end = &path[path.len() - 1];
        if let Some(log) = &mut log {
            log.append(Row::new(tally, climb.number, evaluations, &end.program, &end.score));
        }
        tally.add(&end.score, evaluations);
    }
}
