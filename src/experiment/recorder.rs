//! Run folders for a method that runs its own loop, as one in Python does.

use super::search_files::{self, SeedWriter};
use super::search_runs::log_of;
use super::{Experiment, RunFolder, SearchRuns};
use crate::engine::Device;
use crate::lang::Program;
use crate::search::{AnyMethod, BuiltIn, Description, Improvement, Ledger, SearchResult};
use crate::world::{Problem, Score, Task};
use crate::{Error, Result};
use itertools::Itertools;
use serde_json::{Map, Value};
use std::path::Path;

const MAX_NAME_CHARACTERS: usize = 64;

/// Writes the run folder of a method that is no [`Method`](crate::search::Method), since it scores its programs
/// itself. Make a search for each of [`Self::missing`], tell its [`Recording`] every score, and [`Self::finish`] it.
#[derive(Debug)]
pub struct Recorder {
    runs: SearchRuns,
    problems: Vec<Problem>,
    folder: RunFolder,
    device: Device,
}

/// Counts the evaluations of one search, and keeps its improvements.
#[derive(Debug)]
pub struct Recording {
    task: Task,
    ledger: Ledger,
}

impl Recorder {
    /// Makes the folder, or opens one that the same experiment has begun. The method of `runs` gives way to one
    /// with this `name` and these `settings`.
    ///
    /// # Errors
    /// If the name is empty, too long or that of a built-in method, and as [`RunFolder::open`] does.
    pub fn open(
        path: &Path,
        mut runs: SearchRuns,
        name: &str,
        settings: Map<String, Value>,
    ) -> Result<Self> {
        let is_plain = (1..=MAX_NAME_CHARACTERS).contains(&name.chars().count())
            && !name.contains(char::is_control);
        if !is_plain || BuiltIn::named(&name.to_lowercase()).is_some() {
            let rule = format!(
                "have 1 to {MAX_NAME_CHARACTERS} characters and be that of no built-in method"
            );
            return Err(Error::Invalid(format!(
                "the name of the `method` must {rule}, unlike {name:?}"
            )));
        }
        let description = Description::new(runs.setup.first_task());
        runs.search.method = AnyMethod::foreign(name.into(), settings, description);
        let (experiment, device) = (Experiment::Search(runs.clone()), Device::cpu(Some(1))?);
        let problems = experiment.problems()?;
        let recorder =
            Self { runs, problems, folder: RunFolder::open(path, &experiment, &device)?, device };
        // A task may have been interrupted between its last seed and its summaries.
        recorder.problems.iter().try_for_each(|problem| recorder.summarise(problem, false))?;
        Ok(recorder)
    }

    /// The searches that the folder lacks, in order, each with its problem.
    pub fn missing(&self) -> impl Iterator<Item = (&Problem, Recording)> {
        self.problems.iter().flat_map(|problem| {
            let (task, budget) = (problem.task(), self.runs.search.budget);
            self.missing_seeds(task).map(move |seed| {
                (problem, Recording { task, ledger: Ledger::new(seed, 0, 0, budget) })
            })
        })
    }

    fn missing_seeds(&self, task: Task) -> impl Iterator<Item = u64> {
        self.runs
            .own_seeds(task)
            .filter(move |&seed| !search_files::is_finished(self.folder.path(), task, seed))
    }

    /// Stores a search. One that has stopped before its budget counts as having found nothing more.
    ///
    /// # Errors
    /// If it has scored no program, or the folder cannot be written.
    pub fn finish(&self, recording: &Recording) -> Result<()> {
        let (task, climb) = (recording.task, &recording.ledger.climb);
        let problem = self.problems.iter().find(|problem| problem.task() == task);
        let problem = problem.filter(|_| !climb.path.is_empty()).ok_or_else(|| {
            Error::Invalid(format!(
                "seed {} of {task} has scored no program for this folder",
                climb.seed
            ))
        })?;
        let (improvements, rounds) = (climb.path.clone(), Vec::new());
        let log = log_of(SearchResult {
            seed: climb.seed,
            evaluations: climb.evaluations,
            improvements,
            rounds,
        });
        self.folder.check_claim()?;
        SeedWriter::new(self.folder.path(), task).write(climb.seed, &log)?;
        self.summarise(problem, true)
    }

    /// Writes the summaries, if the task of `problem` is finished.
    fn summarise(&self, problem: &Problem, has_changed: bool) -> Result<()> {
        let (seeds, path) = (self.runs.own_seeds(problem.task()).collect_vec(), self.folder.path());
        // Seeds finish in order, so the last one tells at once.
        if seeds.iter().rev().all(|&seed| search_files::is_finished(path, problem.task(), seed)) {
            let logs = search_files::read_logs(
                path,
                &self.runs.search,
                seeds.into_iter(),
                problem,
                &self.device,
            )?;
            self.runs.summarise(logs, has_changed, problem, &self.device, Some(&self.folder))?;
        }
        Ok(())
    }
}

impl Recording {
    /// The search's seed.
    pub fn seed(&self) -> u64 {
        self.ledger.climb.seed
    }

    /// Counts the evaluation of `program`, unless the search is over.
    pub fn add(&mut self, program: &Program, score: &Score) {
        self.ledger.add(std::slice::from_ref(program), score);
    }

    /// The same for so many `programs` that were no better than the best.
    pub fn count(&mut self, programs: usize) {
        self.ledger.count(programs);
    }

    /// The evaluations so far.
    pub fn evaluations(&self) -> u64 {
        self.ledger.climb.evaluations
    }

    /// The last improvement.
    pub fn best(&self) -> Option<&Improvement> {
        self.ledger.climb.path.last()
    }

    /// Whether it has spent its budget or found a perfect score.
    pub fn is_over(&self) -> bool {
        self.ledger.allowed(1) == 0 || self.ledger.is_solved()
    }
}
