//! The tables that compare searches.

use super::curves::{Contender, Curve, tasks};
use super::rank_test::{holm, mann_whitney};
use super::summary::PerRun;
use super::{Cell, Table};
use crate::experiment::Estimate;
use itertools::{Itertools, iproduct};

fn text(text: &str) -> Cell {
    Cell::Text(text.into())
}

/// Each task with each run that has searched it.
fn searched(runs: &[Contender]) -> impl Iterator<Item = (&str, &Contender)> {
    iproduct!(tasks(runs), runs).filter(|(task, run)| !run.curves(task).is_empty())
}

pub fn best_returns(runs: &[Contender]) -> Table {
    let header = ["Task"].into_iter().chain(runs.iter().map(|run| run.name.as_str()));
    let mut table = Table::new("Best return: mean and standard error over seeds", header);
    for task in tasks(runs) {
        let cells = runs.iter().map(|run| run.best_after(task, run.budget).into());
        table.rows.push([text(task)].into_iter().chain(cells).collect());
    }
    if !runs.iter().map(|run| run.budget).all_equal() {
        table
            .notes
            .push(format!("The budgets differ: {}.", runs.iter().map(|run| run.budget).join(", ")));
    }
    table
}

pub fn learning(runs: &[Contender]) -> Table {
    let budget = runs.iter().map(|run| run.budget).max().unwrap_or(1);
    // The last four powers of ten.
    let marks = (budget.ilog10().saturating_sub(3)..=budget.ilog10()).map(|power| 10u64.pow(power));
    let columns = ["Seeds".into(), "Solved".into()]
        .into_iter()
        .chain(marks.clone().map(|mark| mark.to_string()));
    let mut rows =
        PerRun::new("Best return after so many evaluations", "Task", runs.len(), columns);
    for (task, run) in searched(runs) {
        let curves = run.curves(task);
        let solved = curves.iter().filter_map(|curve| curve.solved_at(run.budget)).count();
        let counts = [curves.len(), solved].map(|count| Cell::Count(count as u64));
        let after = |mark| {
            if run.covers(task, mark) { run.best_after(task, mark).into() } else { Cell::Empty }
        };
        rows.push_as(
            text(task),
            &run.name,
            &run.notes,
            counts.into_iter().chain(marks.clone().map(after)),
        );
    }
    rows.table
}

pub fn speeds(runs: &[Contender]) -> Table {
    let budget = runs.iter().map(|run| run.budget).min().unwrap_or(1);
    let columns = ["Median evaluations to solve", "Area under the curve"];
    let mut rows = PerRun::new("How soon the returns come", "Task", runs.len(), columns);
    for (task, run) in searched(runs) {
        let curves = run.curves(task);
        let times =
            curves.iter().filter_map(|curve| curve.solved_at(run.budget)).sorted().collect_vec();
        let middle = times.get((curves.len() - 1) / 2).zip(times.get(curves.len() / 2));
        let median =
            middle.map_or(Cell::Empty, |(low, high)| Cell::number((low + high) as f64 / 2.0, 0));
        let area: Estimate = curves.iter().map(|curve| curve.area(budget)).collect();
        rows.push_as(text(task), &run.name, &run.notes, [median, area.into()]);
    }
    rows.table.notes.push(format!(
        "There is a median if over half of the seeds are solved. The area is the mean of the best return over the first \
         {budget} evaluations."
    ));
    rows.table
}

pub fn tests(runs: &[Contender]) -> [Table; 2] {
    [
        test("the best return", runs, Curve::after),
        test("the area under the curve", runs, Curve::area),
    ]
}

/// `measure` takes a curve and a budget.
fn test(what: &str, runs: &[Contender], measure: fn(&Curve, u64) -> f64) -> Table {
    let header = ["Task", "Run", "Against", "Evaluations", "Effect size", "p", "Corrected p"];
    let (mut table, mut p) =
        (Table::new(format!("Whether runs differ in {what}"), header), Vec::new());
    for task in tasks(runs) {
        for (first, second) in
            runs.iter().filter(|run| !run.curves(task).is_empty()).tuple_combinations()
        {
            let budget = first.budget.min(second.budget);
            let sample = |run: &Contender| {
                run.curves(task).iter().map(|curve| measure(curve, budget)).collect_vec()
            };
            let test = mann_whitney(&sample(second), &sample(first));
            let names = [task, &second.name, &first.name].map(text).into_iter();
            table.rows.push(
                names
                    .chain([
                        Cell::Count(budget),
                        Cell::number(test.effect, 3),
                        Cell::Chance(test.p),
                    ])
                    .collect(),
            );
            p.push(test.p);
        }
    }
    table.rows.iter_mut().zip(holm(&p)).for_each(|(row, p)| row.push(Cell::Chance(p)));
    table.notes.push(
        "The effect size is the chance that a seed of the run beats one of the other, with half for a tie. The test is \
         Mann and Whitney's, two-sided, with Holm's correction for all rows of this table."
            .into(),
    );
    table
}
