//! Tables and plots of runs, and animations of episodes.

mod animation;
mod figures;
mod page;
mod plot;
mod profile;
mod raster;
mod summary;
mod table;

pub use animation::{MAX_GIF_FRAMES, write_gif};
pub use table::{Cell, Table};

use crate::error::InFile;
use crate::experiment::files::{PARTIAL_SUFFIX, replace};
use crate::experiment::{Measurement, Run};
use crate::{Error, Result};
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
    first_tables: Vec<Table>,
    measurements: Vec<Measurement>,
}

impl Report {
    /// Adds a run under a `name`, which may be any text. An unfinished run is marked as such.
    pub fn add_run(&mut self, name: &str, run: Run) {
        let is_text = |c: char| !c.is_control() && !matches!(c, '\u{fffe}' | '\u{ffff}');
        let mut name: String =
            name.chars().map(|c| if is_text(c) { c } else { '\u{fffd}' }).collect();
        if !run.is_complete {
            name += " (unfinished)";
        }
        self.runs.push(Named { name, run });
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
        let made =
            summary::tables(&self.runs).into_iter().chain(profile::tables(&self.measurements));
        self.first_tables
            .iter()
            .cloned()
            .chain(made.filter(|table| !table.rows.is_empty()))
            .collect()
    }

    /// Writes index.html, tables.md and tables.tex, and each figure as SVG, PNG and CSV.
    ///
    /// # Errors
    /// If `folder` holds anything but an earlier report, or cannot be written.
    pub fn write(&self, folder: &Path) -> Result<()> {
        check_holds_no_other_work(folder)?;
        let write =
            |name: &str, bytes: &[u8]| replace(&folder.join(name), |file| file.write_all(bytes));
        let figures =
            figures::figures(&self.runs).into_iter().chain([profile::figure(&self.measurements)]);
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
                for path in paths.iter().filter(|path| path.exists()) {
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
}

fn check_holds_no_other_work(folder: &Path) -> Result<()> {
    let leftover = format!("{PAGE_FILE}{PARTIAL_SUFFIX}");
    let is_empty = !folder.exists()
        || std::fs::read_dir(folder)
            .in_file(folder)?
            .flatten()
            .all(|entry| entry.file_name() == *leftover);
    if is_empty
        || std::fs::read_to_string(folder.join(PAGE_FILE)).is_ok_and(|page| page::is_ours(&page))
    {
        return Ok(());
    }
    Err(Error::file(folder, "it holds files that are no report; choose an empty or new folder"))
}

fn drawing_error(cause: impl ToString) -> Error {
    Error::Drawing(cause.to_string())
}
