//! Tables and plots of runs, and animations of episodes.

mod animation;
mod comparison;
mod curves;
mod figures;
mod folders;
mod logs;
mod page;
mod plot;
mod profile;
mod rank_test;
mod raster;
mod records;
mod settings;
mod summary;
mod table;
mod trace_record;
mod training;

pub use animation::{MAX_GIF_FRAMES, gif, write_gif};
pub use folders::ReportOptions;
pub use records::{ProblemRecord, SimplifiedRecord, records};
pub use table::{Cell, Table};
pub use trace_record::TraceRecord;

use crate::error::InFile;
use crate::experiment::{Measurement, Run};
use crate::files::{first_foreign_file, replace};
use crate::latent::TrainingLog;
use crate::world::{Rules, Task};
use crate::{Error, Result};
use curves::Contender;
use std::path::Path;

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
    /// The searches among them, and logs with no manifest.
    contenders: Vec<Contender>,
    /// A row for each folder of such logs.
    log_folders: Vec<Vec<Cell>>,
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
    /// Adds a run under a `name`, which may be any text. An unfinished run is marked as such.
    pub fn add_run(&mut self, name: &str, run: Run) {
        let shard =
            run.experiment.shard().map(|shard| format!(" (shard {shard})")).unwrap_or_default();
        let rules = Some(run.experiment.setup().rules).filter(|&rules| rules != Rules::default());
        let rules = rules.map(|rules| format!(" ({rules} rules)")).unwrap_or_default();
        let named = Named { name: label(&format!("{name}{rules}{shard}"), run.is_complete), run };
        self.contenders.extend(Contender::of(&named));
        self.runs.push(named);
    }

    /// Draws `points` beside the learning curves of the `run` of that name, if there is one. Each has a task, a number
    /// of evaluations, the mean return after them, and its standard error.
    pub fn add_published(
        &mut self,
        run: &str,
        points: impl IntoIterator<Item = (Task, u64, f64, f64)>,
    ) {
        if let Some(run) = self.contenders.iter_mut().find(|contender| contender.name == run) {
            run.published.extend(
                points
                    .into_iter()
                    .map(|(task, at, mean, error)| (task.to_string(), at, mean, error)),
            );
        }
    }

    /// Adds a training, as [`Self::add_run`] does a run.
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
        let mut logs = Table::new("Logs with no manifest", logs::COLUMNS);
        logs.rows.clone_from(&self.log_folders);
        logs.notes.push("Their returns are taken as they stand, and may be for other states or rules than those of the other runs.".into());
        let made = summary::tables(&self.runs, &self.contenders)
            .into_iter()
            .chain([logs])
            .chain(profile::tables(&self.measurements))
            .chain([training::table(&self.trainings)]);
        self.first_tables
            .iter()
            .cloned()
            .chain(made.filter(|table| !table.rows.is_empty()))
            .collect()
    }

    /// Writes index.html, tables.md and tables.tex, and each figure as SVG, PNG, PDF and CSV.
    ///
    /// # Errors
    /// If `folder` fails [`Self::check_folder`], or cannot be written.
    pub fn write(&self, folder: &Path) -> Result<()> {
        Self::check_folder(folder)?;
        let write =
            |name: &str, bytes: &[u8]| replace(&folder.join(name), |file| file.write_all(bytes));
        let figures = figures::figures(&self.runs, &self.contenders)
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
            let paths =
                ["svg", "png", "csv", "pdf"].map(|kind| folder.join(name).with_extension(kind));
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
            let pdf = raster::pdf(&drawings[index])?;
            replace(&paths[3], |file| file.write_all(&pdf))?;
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
