//! Run folders: a manifest with an experiment's parameters, and its results. See docs/formats.md.

use super::manifest::{FORMAT, MANIFEST_FILE, Manifest};
use super::{Experiment, Results, SeedRun, search_files};
use crate::engine::Device;
use crate::error::InFile;
use crate::files::{Claim, check_same};
use crate::{Error, Result};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A folder that an experiment writes to. No other process can open it meanwhile.
#[derive(Debug)]
pub struct RunFolder {
    path: PathBuf,
    /// That of the experiment that it was opened for.
    identity: serde_json::Value,
    /// Those of the finished tasks, for the summaries that each task's end rewrites.
    searches: Mutex<Vec<SeedRun>>,
    claim: Claim,
}

impl RunFolder {
    /// Makes a folder for `experiment`, or opens one that the same experiment has begun. A folder whose experiment has
    /// fewer of its tasks, seeds, restarts or evaluations grows into it.
    ///
    /// # Errors
    /// If the folder holds other files or another experiment, is damaged, is in use, or cannot be
    /// written. If [`Experiment::check_start`] fails, no folder is made or changed.
    pub fn open(path: &Path, experiment: &Experiment, device: &Device) -> Result<Self> {
        experiment.check_start()?;
        Self::begun_on(path, experiment, device, &device.to_string())
    }

    /// A new folder's manifest names the `first_device`.
    pub(super) fn begun_on(
        path: &Path,
        experiment: &Experiment,
        device: &Device,
        first_device: &str,
    ) -> Result<Self> {
        experiment.check()?;
        let claim = Claim::take(path, MANIFEST_FILE, FORMAT, &|notice| device.notify(notice))?;
        let identity = experiment.identity();
        let mut manifest = match &claim.stored {
            Some(stored) => Manifest::from_json(stored).in_file(&path.join(MANIFEST_FILE))?,
            None => Manifest { device: first_device.into(), parameters: experiment.clone() },
        };
        experiment.check_includes(&manifest.parameters).in_file(path)?;
        // All of it is read first, so that a damaged folder is left as it is.
        let mut searches = Run::of(path, manifest.parameters.clone(), device)?.results.searches;
        let grows = manifest.parameters.identity() != identity;
        if grows {
            experiment.make_room(&manifest.parameters, path, device)?;
            searches = Run::of(path, experiment.clone(), device)?.results.searches;
            manifest.parameters = experiment.clone();
        }
        if grows
            || claim.stored.as_ref().is_none_or(|stored| stored["format_version"] != FORMAT.version)
        {
            manifest.write(path)?;
        }
        Ok(Self { path: path.to_owned(), identity, searches: searches.into(), claim })
    }

    pub(super) fn check_holds(&self, experiment: &Experiment) -> Result<()> {
        check_same(&self.identity, &experiment.identity()).in_file(&self.path)
    }

    /// Call it before writing.
    pub(super) fn check_claim(&self) -> Result<()> {
        self.claim.check()
    }

    pub(super) fn searches(&self) -> MutexGuard<'_, Vec<SeedRun>> {
        self.searches.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Where the folder is.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

/// Which of a run's programs are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Found {
    /// The last of each search or climb.
    Best,
    /// Each improvement of each search, or the last of each climb.
    All,
}

impl Experiment {
    /// The experiment of the run folder at `path`.
    ///
    /// # Errors
    /// As for [`Run::read`].
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Manifest::read(path)?.parameters)
    }

    /// The table in its run `folder` that lists the programs that were `found`.
    ///
    /// # Errors
    /// If there is none yet, or this kind of experiment keeps no programs.
    pub fn programs_file(&self, folder: &Path, found: Found) -> Result<PathBuf> {
        let name = match (self, found) {
            (Self::Search(_), Found::Best) => search_files::RESULTS_FILE,
            (Self::Search(_), Found::All) => search_files::IMPROVEMENTS_FILE,
            (Self::Sweep(_), _) => super::sweep::CLIMBS_FILE,
            (Self::Similarity(_), _) => {
                return Err(Error::file(folder, "a run of similarity keeps no programs"));
            }
        };
        let missing = || {
            Error::file(
                folder,
                format!("it has no {name} yet: run its command again to complete it"),
            )
        };
        Some(folder.join(name)).filter(|path| path.exists()).ok_or_else(missing)
    }
}

/// What a run folder holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run {
    /// The experiment.
    pub experiment: Experiment,
    /// Its results so far.
    pub results: Results,
    /// Whether they are all there.
    pub is_complete: bool,
    /// The share of its climbs, searches or chains that are finished.
    pub done: f64,
}

impl Run {
    /// Reads the folder at `path` without changing it. The programs of a search are scored again, on
    /// the searched states and on the held-out ones.
    ///
    /// # Errors
    /// If it is no run folder, is damaged, or has a newer format.
    pub fn read(path: &Path) -> Result<Self> {
        Self::of(path, Manifest::read(path)?.parameters, &Device::cpu(None)?)
    }

    pub(super) fn of(path: &Path, experiment: Experiment, device: &Device) -> Result<Self> {
        let (tasks, mut results) = (&experiment.setup().tasks, Results::default());
        let (finished, all) = match &experiment {
            Experiment::Sweep(sweep) => {
                results.convergence = sweep.tallies(tasks, Some(path))?;
                let finished = results.convergence.iter().map(|tally| tally.restarts()).sum();
                (finished, (sweep.own_climbs().count() * results.convergence.len()) as u64)
            }
            Experiment::Search(runs) => {
                let finished;
                (results.searches, finished) = runs.read(path, device)?;
                let all = tasks.iter().flat_map(|&task| runs.own_seeds(task)).count();
                (finished as u64, all as u64)
            }
            Experiment::Similarity(similarity) => {
                results.similarity = similarity.points(Some(path))?;
                let finished =
                    results.similarity.iter().map(|point| point.similarity.count()).sum();
                (finished, similarity.chains * u64::from(similarity.mutations))
            }
        };
        let done = if all == 0 { 1.0 } else { finished as f64 / all as f64 };
        results.convergence.retain(|tally| tally.restarts() > 0);
        results.similarity.retain(|point| point.similarity.count() > 0);
        Ok(Self { experiment, results, is_complete: finished == all, done })
    }
}
