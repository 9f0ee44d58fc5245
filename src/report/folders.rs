//! Finds out what the folders of a report hold, and what to call it.

use super::{Report, logs};
use crate::error::{check_count, refuse_unless};
use crate::experiment::{Run, is_run_folder};
use crate::latent::TrainingLog;
use crate::search::{MAX_BUDGET, Search};
use crate::{Error, Result};
use std::path::{Path, PathBuf};

/// What a report cannot tell from its folders.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReportOptions {
    /// A name for each folder. By default they are named after their paths.
    pub labels: Vec<String>,
    /// The budget of logs that have no manifest. The default is the benchmark's.
    pub budget: Option<u64>,
}

impl Report {
    /// The report of some run folders, training folders, folders of logs, or folders that hold those. `note` is told of
    /// each run that is unfinished.
    ///
    /// # Errors
    /// If there is no folder, one cannot be read, or the `options` do not suit them.
    pub fn of_folders(
        folders: &[PathBuf],
        options: &ReportOptions,
        mut note: impl FnMut(String),
    ) -> Result<Self> {
        let (labels, budget) =
            (&options.labels, options.budget.unwrap_or(Search::default().budget));
        check_count("`budget`", budget, MAX_BUDGET)?;
        if folders.is_empty() || ![0, folders.len()].contains(&labels.len()) {
            return Err(Error::Invalid(
                "a report needs at least one folder, and a label for each or for none".into(),
            ));
        }
        let mut report = Self::default();
        for (index, folder) in folders.iter().enumerate() {
            let name = labels.get(index).cloned().unwrap_or_else(|| default_name(folder, folders));
            let mut is_found = report.add_folder(folder, &name, budget, &mut note)?;
            let inner = if is_found { Vec::new() } else { logs::entries(folder)? };
            for inner in inner.iter().filter(|path| path.is_dir()) {
                let (own, is_alone) =
                    (logs::name_of(inner), folders.len() == 1 && labels.is_empty());
                let name = if is_alone { own } else { format!("{name}/{own}") };
                is_found |= report.add_folder(inner, &name, budget, &mut note)?;
            }
            if !is_found {
                let cause = "not a run folder: it has no manifest.json, no logs TASK/seed_N.csv, and no folder that has either";
                return Err(Error::file(folder, cause));
            }
        }
        let given = [("budget", options.budget.is_some())];
        refuse_unless(!report.log_folders.is_empty(), "a folder has logs and no manifest", &given)
            .map(|()| report)
    }

    /// Where the report of these `folders` goes by default.
    pub fn default_folder(folders: &[PathBuf]) -> PathBuf {
        match folders {
            [only] => only.join("report"),
            _ => "report".into(),
        }
    }

    /// Whether the `folder` holds anything to add.
    fn add_folder(
        &mut self,
        folder: &Path,
        name: &str,
        budget: u64,
        note: &mut impl FnMut(String),
    ) -> Result<bool> {
        if let Some(log) = TrainingLog::read(folder)? {
            self.add_training(name, log);
        } else if is_run_folder(folder) {
            let run = Run::read(folder)?;
            if !run.is_complete {
                note(format!(
                    "{} is unfinished: run its command again to complete it",
                    folder.display()
                ));
            }
            self.add_run(name, run);
        } else {
            let (contenders, rows) = logs::contenders(name, &logs::read(folder)?, budget);
            if contenders.is_empty() {
                return Ok(false);
            }
            self.contenders.extend(contenders);
            self.log_folders.extend(rows);
        }
        Ok(true)
    }
}

/// The last part of the path, unless that would name two of `all`.
fn default_name(folder: &Path, all: &[PathBuf]) -> String {
    let short = |path: &Path| std::path::absolute(path).ok()?.file_name().map(PathBuf::from);
    let is_unique = all.iter().filter(|other| short(other) == short(folder)).count() == 1;
    short(folder).filter(|_| is_unique).unwrap_or_else(|| folder.into()).to_string_lossy().into()
}
