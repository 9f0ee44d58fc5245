//! The data of a report's figures.

use super::Named;
use super::curves::{self, Contender};
use super::summary::tasks;
use crate::experiment::{Estimate, SimilarityPoint};
use crate::world::Task;
use itertools::Itertools;
use std::io::{self, Write};

const LEARNING: &str = "learning-curves";
const AGAINST: &str = "by-setting";
const CONVERGENCE: &str = "convergence";
const SIMILARITY: &str = "similarity";
pub const PROFILE: &str = "profile";
pub const TRAINING_LOSSES: &str = "training-losses";
pub const TRAINING_SHARES: &str = "training-shares";
/// The file names of all kinds of figure.
pub const NAMES: [&str; 7] =
    [LEARNING, AGAINST, CONVERGENCE, SIMILARITY, PROFILE, TRAINING_LOSSES, TRAINING_SHARES];

const POINTS_PER_DECADE: f64 = 30.0;

pub struct Figure {
    pub name: &'static str,
    pub caption: &'static str,
    pub x_label: String,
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
    /// Any numbers.
    Linear,
    /// A log scale.
    Log,
}

/// An entry of the legend.
pub struct Series {
    pub label: String,
    /// One for each panel; empty where the series has no data.
    pub curves: Vec<Vec<Point>>,
    pub marks: Marks,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Marks {
    Line,
    /// A line with a dot at each point.
    Dotted,
    /// Just rings with error bars, in the colour of the series with this index.
    Beside(usize),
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

pub fn figures(runs: &[Named], contenders: &[Contender]) -> [Figure; 4] {
    [learning(contenders), against(runs), convergence(runs), similarity(runs)]
}

fn names(tasks: &[Task]) -> Vec<String> {
    tasks.iter().map(Task::to_string).collect()
}

fn learning(all: &[Contender]) -> Figure {
    let (runs, tasks) = (all.iter().filter(|run| !run.tasks.is_empty()), curves::tasks(all));
    let series = |run: &Contender| {
        let rising = (0..).map(|i| 10f64.powf(f64::from(i) / POINTS_PER_DECADE).round() as u64);
        let marks =
            rising.take_while(|&mark| mark < run.budget).chain([run.budget]).dedup().collect_vec();
        let curve = |task: &&str| {
            let marks = marks.iter().filter(|&&mark| run.covers(task, mark));
            marks.map(|&mark| Point::mean(mark as f64, run.best_after(task, mark))).collect()
        };
        Series {
            label: run.name.clone(),
            curves: tasks.iter().map(curve).collect(),
            marks: Marks::Line,
        }
    };
    let published = |(index, run): (usize, &Contender)| {
        let curve = |task: &&str| {
            let points =
                run.published.iter().filter(|point| point.0 == *task && point.1 <= run.budget);
            points
                .map(|&(_, at, y, error)| Point {
                    x: at as f64,
                    y,
                    band: Some((y - 1.96 * error, y + 1.96 * error)),
                })
                .collect()
        };
        let (label, curves) =
            (format!("{}, published", run.name), tasks.iter().map(curve).collect());
        (!run.published.is_empty()).then_some(Series { label, curves, marks: Marks::Beside(index) })
    };
    Figure {
        name: LEARNING,
        caption: "The best return found so far: mean over seeds, with a 95% confidence band.",
        x_label: "Evaluations".into(),
        y_label: "Best return",
        x_axis: Axis::Log,
        y_axis: Axis::Unit,
        columns: ["task", "evaluations", "mean_return"],
        panels: tasks.iter().map(|&task| task.into()).collect(),
        series: runs.clone().map(series).chain(runs.enumerate().filter_map(published)).collect(),
    }
}

/// It has no series unless the `runs` differ in just one number.
fn against(runs: &[Named]) -> Figure {
    let (setting, numbers) = super::settings::sole_number(runs).unwrap_or_default();
    let (tasks, rising) =
        (tasks(runs), numbers.iter().zip(runs).sorted_by(|a, b| a.0.total_cmp(b.0)));
    let series = |label: String, estimate: &dyn Fn(&Named, Task) -> Estimate| {
        let curve = |&task: &Task| {
            let estimates = rising.clone().map(|(&x, run)| (x, estimate(run, task)));
            estimates
                .filter(|(_, estimate)| estimate.count() > 0)
                .map(|(x, estimate)| Point::mean(x, estimate))
                .collect()
        };
        Series { label, curves: tasks.iter().map(curve).collect(), marks: Marks::Dotted }
    };
    let mut all = vec![
        series("Searched states".into(), &|run, task| {
            run.searches(task).map(|run| run.best().best_reward).collect()
        }),
        series("Held-out states".into(), &|run, task| {
            run.searches(task).filter_map(|run| run.held_out_return).collect()
        }),
    ];
    let ks = runs.iter().flat_map(|named| &named.run.results.convergence).map(|tally| tally.k());
    // If K is the number, each run has one of its own.
    for k in ks.map(|k| Some(k).filter(|_| setting != "k")).sorted().dedup() {
        all.push(series(k.map_or("Climbs".into(), |k| format!("K = {k}")), &|named, task| {
            let mut tallies = named.run.results.convergence.iter();
            let own =
                tallies.find(|tally| tally.task() == task && k.is_none_or(|k| k == tally.k()));
            own.map(|tally| tally.returns()).unwrap_or_default()
        }));
    }
    all.retain(|series| series.curves.iter().any(|curve| !curve.is_empty()));
    let is_wide = numbers
        .iter()
        .copied()
        .minmax()
        .into_option()
        .is_some_and(|(least, most)| least > 0.0 && most >= 20.0 * least);
    Figure {
        name: AGAINST,
        caption: "The final return against the one setting in which the runs differ: the mean, with a 95% confidence band.",
        x_label: super::label(&setting, true),
        y_label: "Final return",
        x_axis: if is_wide { Axis::Log } else { Axis::Linear },
        y_axis: Axis::Unit,
        columns: ["task", "value", "mean_return"],
        panels: names(&tasks),
        series: all,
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
            series.push(Series {
                label,
                curves: tasks.iter().map(curve).collect(),
                marks: Marks::Line,
            });
        }
    }
    Figure {
        name: CONVERGENCE,
        caption: "The share of climbs that end at or above a return, with a 95% confidence band.",
        x_label: "Target return".into(),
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
        Series { label: named.name.clone(), curves, marks: Marks::Line }
    };
    Figure {
        name: SIMILARITY,
        caption: "How like its start a chain of mutations is: mean over chains, with a 95% confidence band.",
        x_label: "Mutations".into(),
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
        // A spreadsheet would run a name that starts like a formula.
        let text = |name: &str| match name.trim_start().starts_with(['=', '+', '-', '@']) {
            true => format!("'{name}"),
            false => name.to_owned(),
        };
        for Series { label, curves, .. } in &self.series {
            for (panel, curve) in self.panels.iter().zip(curves) {
                for point in curve {
                    let (low, high) = point.band.unzip();
                    writer.serialize((
                        text(label),
                        text(panel),
                        point.x.to_string(),
                        point.y,
                        low,
                        high,
                    ))?;
                }
            }
        }
        writer.flush()
    }
}
