//! Run folders: a manifest with an experiment's parameters, and its results. See docs/run-folders.md.

use super::files::{first_foreign_file, replace};
use super::{Experiment, Results, search_runs};
use crate::engine::Device;
use crate::error::InFile;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

/// The version of the run folder format that this release writes.
pub const FORMAT_VERSION: u32 = 1;

const FORMAT: &str = "karel-gpu run folder";
const MANIFEST_FILE: &str = "manifest.json";
const LOCK_FILE: &str = ".lock";

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: String,
    format_version: u32,
    program_version: String,
    /// The one on which the run was begun.
    device: String,
    parameters: Experiment,
}

impl Manifest {
    fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(MANIFEST_FILE);
        std::fs::read_dir(folder).in_file(folder)?;
        if !path.exists() {
            return Err(Error::file(
                folder,
                format!("not a run folder: it has no {MANIFEST_FILE}"),
            ));
        }
        let text = std::fs::read_to_string(&path).in_file(&path)?;
        let json: Value =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).in_file(&path)?;
        if json["format"] != FORMAT {
            return Err(Error::file(
                folder,
                format!("not a run folder: its {MANIFEST_FILE} is not karel-gpu's"),
            ));
        }
        if json["format_version"] != FORMAT_VERSION {
            let (version, writer) = (&json["format_version"], &json["program_version"]);
            let reason = format!(
                "karel-gpu {writer} wrote it in format version {version}, and this one reads version {FORMAT_VERSION}"
            );
            return Err(Error::file(folder, reason));
        }
        let manifest: Self = serde_json::from_value(json).in_file(&path)?;
        manifest.parameters.check().in_file(&path)?;
        Ok(manifest)
    }
}

/// A folder that an experiment writes to. No other process can open it meanwhile.
#[derive(Debug)]
pub struct RunFolder {
    path: PathBuf,
    _lock: File,
}

impl RunFolder {
    /// Makes a folder for `experiment`, or opens one that the same experiment has begun.
    ///
    /// # Errors
    /// If the folder holds other files or another experiment, is in use, or cannot be written.
    pub fn open(path: &Path, experiment: &Experiment, device: &Device) -> Result<Self> {
        let manifest_path = path.join(MANIFEST_FILE);
        if manifest_path.exists() {
            Manifest::read(path)?;
        } else if let Some(name) = first_foreign_file(path, MANIFEST_FILE)? {
            let reason =
                format!("it holds {name:?} and is no run folder; choose an empty or new one");
            return Err(Error::file(path, reason));
        }

        std::fs::create_dir_all(path).in_file(path)?;
        let lock = File::create(path.join(LOCK_FILE)).in_file(path)?;
        // Some cluster file systems have no locks, which must not keep a run from starting.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::file(path, "another process is writing to this run folder"));
        }
        if manifest_path.exists() {
            check_same(&Manifest::read(path)?.parameters, experiment).in_file(path)?;
        } else {
            let manifest = Manifest {
                format: FORMAT.into(),
                format_version: FORMAT_VERSION,
                program_version: env!("CARGO_PKG_VERSION").into(),
                device: device.to_string(),
                parameters: experiment.clone(),
            };
            replace(&manifest_path, |file| {
                serde_json::to_writer_pretty(&mut *file, &manifest)?;
                writeln!(file)
            })?;
        }
        Ok(Self { path: path.to_owned(), _lock: lock })
    }

    /// Where the folder is.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Experiment {
    /// The parameters under their names in the manifest.
    pub(crate) fn parameters(&self) -> serde_json::Map<String, Value> {
        match serde_json::to_value(self) {
            Ok(Value::Object(parameters)) => parameters,
            _ => unreachable!("an experiment is a JSON object"),
        }
    }
}

fn check_same(stored: &Experiment, wanted: &Experiment) -> Result<(), String> {
    let wanted = Value::Object(wanted.parameters());
    let Some((name, there)) =
        stored.parameters().into_iter().find(|(name, there)| *there != wanted[name])
    else {
        return Ok(());
    };
    let (there, here) = (there.to_string(), wanted[&name].to_string());
    let values = if there.len().max(here.len()) <= 120 {
        format!(" ({there} there, {here} here)")
    } else {
        String::new()
    };
    Err(format!("it holds a run that differs in `{name}`{values}; choose another folder"))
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
}

impl Run {
    /// Reads the folder at `path` without changing it.
    ///
    /// # Errors
    /// If it is no run folder, is damaged, or has a newer format.
    pub fn read(path: &Path) -> Result<Self> {
        let experiment = Manifest::read(path)?.parameters;
        let (tasks, mut results) = (&experiment.setup().tasks, Results::default());
        let is_complete = match &experiment {
            Experiment::Sweep(sweep) => {
                results.convergence = sweep.tallies(tasks, Some(path))?;
                results.convergence.iter().all(|tally| tally.restarts() == sweep.restarts)
            }
            Experiment::Search(runs) => {
                results.searches = search_runs::read_runs(path)?;
                results.searches.len() == tasks.len() * runs.seeds.len()
            }
            Experiment::Similarity(similarity) => {
                results.similarity = similarity.points(Some(path))?;
                results.similarity.iter().all(|point| point.similarity.count() == similarity.chains)
            }
        };
        results.convergence.retain(|tally| tally.restarts() > 0);
        results.similarity.retain(|point| point.similarity.count() > 0);
        Ok(Self { experiment, results, is_complete })
    }
}
