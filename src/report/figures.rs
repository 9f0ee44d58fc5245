//! The data of a report's figures.

use super::Named;
use super::summary::tasks;
use crate::experiment::{Estimate, SimilarityPoint};
use crate::world::Task;
use std::io::{self, Write};

const LEARNING: &str = "learning-curves";
const CONVERGENCE: &str = "convergence";
const SIMILARITY: &str = "similarity";
pub const PROFILE: &str = "profile";
pub const TRAINING_LOSSES: &str = "training-losses";
pub const TRAINING_SHARES: &str = "training-shares";
/// The file names of all kinds of figure.
pub const NAMES: [&str; 6] =
    [LEARNING, CONVERGENCE, SIMILARITY, PROFILE, TRAINING_LOSSES, TRAINING_SHARES];

const POINTS_PER_DECADE: f64 = 30.0;

pub struct Figure {
    pub name: &'static str,
    pub caption: &'static str,
    pub x_label: &'static str,
    pub y_label: &'static str,
    pub x_axis: Axis,
    pub y_axis: Axis,
    /// The names of the CSV's columns for the panel, x and y.
    pub columns: [&'static str; 3],
    pub panels: Vec<String>,
    pub series: Vec<Series>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Axis {
    /// Returns and shares, up to 1.
    Unit,
    /// Whole numbers from 1.
    Counting,
    /// A log scale.
    Log,
}

/// An entry of the legend.
pub struct Series {
    pub label: String,
    /// One for each panel; empty where the series has no data.
    pub curves: Vec<Vec<Point>>,
}

#[derive(Clone, Copy)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// The 95% confidence interval, where there is one.
    pub band: Option<(f64, f64)>,
}

impl Point {
    fn mean(x: f64, estimate: Estimate) -> Self {
        Self { x, y: estimate.mean(), band: estimate.interval() }
    }

    fn share(x: f64, estimate: Estimate) -> Self {
        Self { x, y: estimate.mean(), band: Some(estimate.share_interval()) }
    }
}

pub fn figures(runs: &[Named]) -> [Figure; 3] {
    [learning(runs), convergence(runs), similarity(runs)]
}

fn names(tasks: &[Task]) -> Vec<String> {
    tasks.iter().map(Task::to_string).collect()
}

fn learning(runs: &[Named]) -> Figure {
    let runs = runs.iter().filter(|named| !named.run.results.searches.is_empty());
    let tasks = tasks(runs.clone());
    let series = |named: &Named| {
        let rising = (0..).map(|i| 10f64.powf(f64::from(i) / POINTS_PER_DECADE).round() as u64);
        let mut marks: Vec<u64> =
            rising.take_while(|&mark| mark < named.budget()).chain([named.budget()]).collect();
        marks.dedup();
        let curve = |&task: &Task| {
            // A search whose first decodes were invalid has no best return yet.
            let first = named.searches(task).map(|run| run.steps[0].num_evaluations).max();
            let estimates = marks
                .iter()
                .filter(|&&mark| Some(mark) >= first)
                .map(|&mark| (mark as f64, named.best_after(task, mark)));
            estimates.filter(|(_, e)| e.count() > 0).map(|(x, e)| Point::mean(x, e)).collect()
        };
        Series { label: named.name.clone(), curves: tasks.iter().map(curve).collect() }
    };
    Figure {
        name: LEARNING,
        caption: "The best return found so far: mean over seeds, with a 95% confidence band.",
        x_label: "Evaluations",
        y_label: "Best return",
        x_axis: Axis::Log,
        y_axis: Axis::Unit,
        columns: ["task", "evaluations", "mean_return"],
        panels: names(&tasks),
        series: runs.map(series).collect(),
    }
}

fn convergence(runs: &[Named]) -> Figure {
    let runs: Vec<_> =
        runs.iter().filter(|named| !named.run.results.convergence.is_empty()).collect();
    let tasks = tasks(runs.iter().copied());
    let mut series = Vec::new();
    for named in &runs {
        let tallies = &named.run.results.convergence;
        for k in tallies.iter().map(|tally| tally.k()).collect::<std::collections::BTreeSet<_>>() {
            let curve = |&task: &Task| {
                let tally = tallies.iter().find(|tally| (tally.task(), tally.k()) == (task, k));
                let rates = tally.into_iter().flat_map(|tally| tally.rate_estimates());
                (0..)
                    .zip(rates)
                    .map(|(target, rate)| Point::share(f64::from(target) / 100.0, rate))
                    .collect()
            };
            let needs_name = runs.len() > 1 || !named.run.is_complete;
            let label =
                if needs_name { format!("{}, K = {k}", named.name) } else { format!("K = {k}") };
            series.push(Series { label, curves: tasks.iter().map(curve).collect() });
        }
    }
    Figure {
        name: CONVERGENCE,
        caption: "The share of climbs that end at or above a return, with a 95% confidence band.",
        x_label: "Target return",
        y_label: "Convergence rate",
        x_axis: Axis::Unit,
        y_axis: Axis::Unit,
        columns: ["task", "target", "rate"],
        panels: names(&tasks),
        series,
    }
}

fn similarity(runs: &[Named]) -> Figure {
    let series = |named: &Named| {
        let curve = |point: fn(&SimilarityPoint) -> Point| {
            named.run.results.similarity.iter().map(point).collect()
        };
        let curves = vec![
            curve(|p| Point::mean(p.mutations.into(), p.similarity)),
            curve(|p| Point::share(p.mutations.into(), p.identity_rate)),
        ];
        Series { label: named.name.clone(), curves }
    };
    Figure {
        name: SIMILARITY,
        caption: "How like its start a chain of mutations is: mean over chains, with a 95% confidence band.",
        x_label: "Mutations",
        y_label: "Mean over chains",
        x_axis: Axis::Counting,
        y_axis: Axis::Unit,
        columns: ["measure", "mutations", "mean"],
        panels: vec!["Behaviour similarity".into(), "Identity rate".into()],
        series: runs
            .iter()
            .filter(|named| !named.run.results.similarity.is_empty())
            .map(series)
            .collect(),
    }
}

impl Figure {
    /// The plotted points, one a row.
    pub fn write_csv(&self, file: &mut dyn Write) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(file);
        let [panel, x, y] = self.columns;
        writer.write_record(["series", panel, x, y, "low", "high"])?;
        for Series { label, curves } in &self.series {
            // A spreadsheet would run a name that starts like a formula.
            let is_formula = label.trim_start().starts_with(['=', '+', '-', '@']);
            let label = if is_formula { format!("'{label}") } else { label.clone() };
            for (panel, curve) in self.panels.iter().zip(curves) {
                for point in curve {
                    let (low, high) = point.band.unzip();
                    writer.serialize((&label, panel, point.x.to_string(), point.y, low, high))?;
                }
            }
        }
        writer.flush()
    }
}
