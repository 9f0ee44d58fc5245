//! Tables and plots of runs, and animations of episodes.

mod animation;
mod figures;
mod page;
mod plot;
mod profile;
mod raster;
mod records;
mod settings;
mod summary;
mod table;
mod trace_record;
mod training;

pub use animation::{MAX_GIF_FRAMES, gif, write_gif};
pub use records::{ProblemRecord, SimplifiedRecord, records};
pub use table::{Cell, Table};
pub use trace_record::TraceRecord;

use crate::error::InFile;
use crate::experiment::{Measurement, Run};
use crate::files::{first_foreign_file, replace};
use crate::latent::TrainingLog;
use crate::world::Rules;
use crate::{Error, Result};
use std::path::{Path, PathBuf};

const PAGE_FILE: &str = "index.html";

/// A run with the name under which it is shown.
#[derive(Clone, Debug)]
struct Named {
    name: String,
    run: Run,
}

/// Runs side by side. Add runs, then write the report's files.
#[derive(Clone, Debug, Default)]
pub struct Report {
    runs: Vec<Named>,
    first_tables: Vec<Table>,
    measurements: Vec<Measurement>,
    trainings: Vec<(String, TrainingLog)>,
}

/// A name as it is shown.
fn label(name: &str, is_complete: bool) -> String {
    let is_text = |c: char| !c.is_control() && !matches!(c, '\u{fffe}' | '\u{ffff}');
    let name: String = name.chars().map(|c| if is_text(c) { c } else { '\u{fffd}' }).collect();
    if is_complete { name } else { name + " (unfinished)" }
}

impl Report {
    /// The report of some run folders and training folders, which are named after their paths. `note` is told of each
    /// that is unfinished.
    ///
    /// # Errors
    /// If there is none, or one cannot be read.
    pub fn of_folders(folders: &[PathBuf], mut note: impl FnMut(String)) -> Result<Self> {
        if folders.is_empty() {
            return Err(crate::Error::Invalid("a report needs at least one folder".into()));
        }
        let mut report = Self::default();
        for folder in folders {
            // The last part of the path, unless that would name two runs.
            let short =
                |path: &Path| std::path::absolute(path).ok()?.file_name().map(PathBuf::from);
            let is_unique =
                folders.iter().filter(|other| short(other) == short(folder)).count() == 1;
            let name = short(folder).filter(|_| is_unique).unwrap_or_else(|| folder.clone());
            if let Some(log) = TrainingLog::read(folder)? {
                report.add_training(&name.to_string_lossy(), log);
                continue;
            }
            let run = Run::read(folder)?;
            if !run.is_complete {
                note(format!(
                    "{} is unfinished: run its command again to complete it",
                    folder.display()
                ));
            }
            report.add_run(&name.to_string_lossy(), run);
        }
        Ok(report)
    }

    /// Where the report of these `folders` goes by default.
    pub fn default_folder(folders: &[PathBuf]) -> PathBuf {
        match folders {
            [only] => only.join("report"),
            _ => "report".into(),
        }
    }

    /// Adds a run under a `name`, which may be any text. An unfinished run is marked as such.
    pub fn add_run(&mut self, name: &str, run: Run) {
        let shard =
            run.experiment.shard().map(|shard| format!(" (shard {shard})")).unwrap_or_default();
        let rules = Some(run.experiment.setup().rules).filter(|&rules| rules != Rules::default());
        let rules = rules.map(|rules| format!(" ({rules} rules)")).unwrap_or_default();
        self.runs
            .push(Named { name: label(&format!("{name}{rules}{shard}"), run.is_complete), run });
    }

    /// The same for a training.
    pub fn add_training(&mut self, name: &str, log: TrainingLog) {
        self.trainings.push((label(name, log.is_complete), log));
    }

    /// Adds a table in front of those of the runs.
    pub fn add_table(&mut self, table: Table) {
        self.first_tables.push(table);
    }

    /// Adds the timings of a profile.
    pub fn add_profile(&mut self, measurements: Vec<Measurement>) {
        self.measurements.extend(measurements);
    }

    /// The report's tables.
    pub fn tables(&self) -> Vec<Table> {
        let made = summary::tables(&self.runs)
            .into_iter()
            .chain(profile::tables(&self.measurements))
            .chain([training::table(&self.trainings)]);
        self.first_tables
            .iter()
            .cloned()
            .chain(made.filter(|table| !table.rows.is_empty()))
            .collect()
    }

    /// Writes index.html, tables.md and tables.tex, and each figure as SVG, PNG and CSV.
    ///
    /// # Errors
    /// If `folder` fails [`Self::check_folder`], or cannot be written.
    pub fn write(&self, folder: &Path) -> Result<()> {
        Self::check_folder(folder)?;
        let write =
            |name: &str, bytes: &[u8]| replace(&folder.join(name), |file| file.write_all(bytes));
        let figures = figures::figures(&self.runs)
            .into_iter()
            .chain([profile::figure(&self.measurements)])
            .chain(training::figures(&self.trainings));
        let figures: Vec<_> = figures.filter(|figure| !figure.series.is_empty()).collect();
        let tables = self.tables();
        let drawings = figures.iter().map(plot::draw).collect::<Result<Vec<String>>>()?;
        // First, because it marks the folder as a report.
        write(
            PAGE_FILE,
            page::render(&self.runs, &tables, figures.iter().zip(&drawings)).as_bytes(),
        )?;
        let joined =
            |render: fn(&Table) -> String| tables.iter().map(render).collect::<Vec<_>>().join("\n");
        write("tables.md", joined(Table::markdown).as_bytes())?;
        write("tables.tex", joined(Table::latex).as_bytes())?;

        for name in figures::NAMES {
            let paths = ["svg", "png", "csv"].map(|kind| folder.join(name).with_extension(kind));
            let Some(index) = figures.iter().position(|figure| figure.name == name) else {
                // An earlier report's figure would pass for one of this report.
                for path in paths.iter().rev().filter(|path| paths[0].exists() && path.exists()) {
                    std::fs::remove_file(path).in_file(path)?;
                }
                continue;
            };
            let png = raster::render(&drawings[index], plot::PNG_SCALE)?
                .encode_png()
                .map_err(drawing_error)?;
            replace(&paths[0], |file| file.write_all(drawings[index].as_bytes()))?;
            replace(&paths[1], |file| file.write_all(&png))?;
            replace(&paths[2], |file| figures[index].write_csv(file))?;
        }
        Ok(())
    }

    /// Says whether a report may be written to `folder`, before the work of making one.
    ///
    /// # Errors
    /// If it is neither new, empty nor an earlier report.
    pub fn check_folder(folder: &Path) -> Result<()> {
        let page = std::fs::read_to_string(folder.join(PAGE_FILE));
        match first_foreign_file(folder, PAGE_FILE)? {
            Some(name) if !page.is_ok_and(|page| page::is_ours(&page)) => Err(Error::file(
                folder,
                format!("it holds {name:?} and is no report; choose an empty or new folder"),
            )),
            _ => Ok(()),
        }
    }
}

fn drawing_error(cause: impl ToString) -> Error {
    Error::Drawing(cause.to_string())
}
