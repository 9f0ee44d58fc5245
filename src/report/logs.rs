//! Folders of `TASK/seed_N.csv` logs with no manifest, as the peers' code and users' scripts write them.

use super::curves::{Contender, Curve};
use super::{Cell, label};
use crate::error::InFile;
use crate::files::read_fields;
use crate::world::{Size, Task};
use crate::{Error, Result};
use itertools::Itertools;
use std::path::{Path, PathBuf};

const EVALUATION_COLUMNS: [&str; 2] = ["num_evaluations", "evaluations"];
const RETURN_COLUMNS: [&str; 4] = ["best_reward", "best_return", "reward", "return"];
/// The peers add up rewards as floats, so that a solved task may score a little off 1.
const ROUNDING: f64 = 1e-6;

/// The columns of the rows that [`contenders`] gives.
pub const COLUMNS: [&str; 6] =
    ["Run", "Task", "Folder", "Logs", "Budget taken", "Improvements past it"];

/// The logs in one folder.
pub struct TaskLogs {
    folder: String,
    task: String,
    size: Option<Size>,
    is_crashable: bool,
    curves: Vec<Curve>,
}

/// What `folder` holds, in the order of the names, with the numbers at their ends in rising order.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder)
        .and_then(|entries| entries.map_ok(|entry| entry.path()).try_collect());
    let mut entries: Vec<PathBuf> = entries.in_file(folder)?;
    entries.sort_by_cached_key(|path| {
        let name = name_of(path);
        (name.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned(), name.len(), name)
    });
    Ok(entries)
}

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// The logs in the folders inside `folder`. There may be none.
pub fn read(folder: &Path) -> Result<Vec<TaskLogs>> {
    let is_log = |path: &PathBuf| {
        let name = name_of(path).to_lowercase();
        name.strip_prefix("seed_")
            .and_then(|rest| rest.strip_suffix(".csv"))
            .is_some_and(|seed| seed.parse::<u64>().is_ok())
    };
    let mut all = Vec::new();
    for inner in entries(folder)?.into_iter().filter(|path| path.is_dir()) {
        let curves: Vec<_> =
            entries(&inner)?.into_iter().filter(is_log).map(|log| curve(&log)).try_collect()?;
        all.extend((!curves.is_empty()).then(|| TaskLogs::new(name_of(&inner), curves)));
    }
    all.sort_by_key(|logs| logs.task.parse::<Task>().map_err(drop));
    Ok(all)
}

impl TaskLogs {
    /// The peers name a `folder` `TASK_WxH_MODE`, with the width first.
    fn new(folder: String, curves: Vec<Curve>) -> Self {
        let peers = folder.rsplitn(3, '_').collect_tuple().and_then(|(mode, size, task)| {
            let is_crashable =
                ["LeapsBehaviour", "Crashable"].iter().position(|&known| known == mode)? == 1;
            size.parse().ok().map(|turned: Size| {
                (task, Some(Size::new(turned.width, turned.height)), is_crashable)
            })
        });
        let (task, size, is_crashable) = peers.unwrap_or((&folder, None, false));
        let task = match task.parse::<Task>() {
            // These two have other rewards than the benchmark's, which the peers call sparse.
            _ if peers.is_some() && matches!(task, "Maze" | "StairClimber") => {
                format!("{task} (not sparse)")
            }
            Ok(task) => task.to_string(),
            Err(_) => label(task, true),
        };
        Self { folder: label(&folder, true), task, size, is_crashable, curves }
    }
}

/// A log may repeat rows, or have had a second try added to it. The best return so far is the same either way.
fn curve(path: &Path) -> Result<Curve> {
    let rows = read_fields(path)?;
    let header = rows
        .first()
        .map(|(_, names)| names)
        .filter(|names| names.iter().all(|name| name.parse::<f64>().is_err()));
    let column = |names: &[&str], default| match header {
        None => Ok(default),
        Some(header) => names
            .iter()
            .find_map(|&name| header.iter().position(|title| title == name))
            .ok_or_else(|| Error::file(path, format!("it has no column `{}`", names[0]))),
    };
    let (evaluations, best) = (column(&EVALUATION_COLUMNS, 0)?, column(&RETURN_COLUMNS, 1)?);
    let mut points = Vec::new();
    for (line, row) in &rows {
        let field = |column| row.get(column).unwrap_or_default();
        if EVALUATION_COLUMNS.contains(&field(evaluations)) {
            continue;
        }
        let number = |column| field(column).parse::<f64>().ok().filter(|number| number.is_finite());
        let point = number(evaluations)
            .filter(|count| *count >= 0.0 && count.fract() == 0.0)
            .zip(number(best));
        let (at, best) = point.ok_or_else(|| {
            Error::file(path, format!("line {line} lacks a number of evaluations or a return"))
        })?;
        points.push(((at as u64).max(1), if (best - 1.0).abs() < ROUNDING { 1.0 } else { best }));
    }
    points.sort_by_key(|&(at, _)| at);
    points.dedup_by(|later, earlier| later.1 <= earlier.1);
    if points.is_empty() { Err(Error::file(path, "it has no rows")) } else { Ok(Curve(points)) }
}

/// A run for each kind of world that the `logs` have, and a row that describes each folder.
pub fn contenders(name: &str, logs: &[TaskLogs], budget: u64) -> (Vec<Contender>, Vec<Vec<Cell>>) {
    let (mut runs, mut rows) = (Vec::<Contender>::new(), Vec::new());
    for own in logs {
        // Folders of one task must not be pooled.
        let twins = || {
            logs.iter()
                .filter(|other| (&other.task, other.is_crashable) == (&own.task, own.is_crashable))
        };
        let apart = match (twins().count(), own.size) {
            (1, _) => None,
            (_, Some(size)) if twins().map(|twin| twin.size).all_unique() => Some(size.to_string()),
            _ => Some(own.folder.clone()),
        };
        let marks =
            own.is_crashable.then(|| "crashable".into()).into_iter().chain(apart).join(", ");
        let name =
            label(&if marks.is_empty() { name.into() } else { format!("{name} ({marks})") }, true);
        let past =
            own.curves.iter().flat_map(|curve| &curve.0).filter(|&&(at, _)| at > budget).count();
        let counts = [own.curves.len() as u64, budget, past as u64].map(Cell::Count);
        rows.push(
            [&name, &own.task, &own.folder]
                .map(|text| Cell::Text(text.clone()))
                .into_iter()
                .chain(counts)
                .collect(),
        );
        let task = (own.task.clone(), own.curves.clone());
        match runs.iter_mut().find(|run| run.name == name) {
            Some(run) => run.tasks.push(task),
            None => runs.push(Contender {
                name,
                budget,
                tasks: vec![task],
                notes: Vec::new(),
                published: Vec::new(),
            }),
        }
    }
    (runs, rows)
}
