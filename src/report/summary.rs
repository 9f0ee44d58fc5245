//! The tables that sum up runs.

use super::curves::Contender;
use super::{Cell, Named, Table, comparison};
use crate::experiment::{Estimate, Experiment, SeedRun, TABLE_TARGETS};
use crate::world::{Rules, Task};
use itertools::Itertools;

pub fn tables(runs: &[Named], contenders: &[Contender]) -> [Table; 14] {
    let searches: Vec<&Named> =
        runs.iter().filter(|named| matches!(named.run.experiment, Experiment::Search(_))).collect();
    let [by_return, by_area] = comparison::tests(contenders);
    [
        comparison::best_returns(contenders),
        held_out_returns(&searches),
        held_out_states(&searches),
        comparison::learning(contenders),
        comparison::speeds(contenders),
        by_return,
        by_area,
        best_programs(&searches),
        convergence(runs),
        similarity(runs),
        policies(&searches),
        models(runs),
        unfinished(runs),
        super::settings::differences(runs),
    ]
}

/// The tasks that have results, in the order in which the runs name them.
pub fn tasks<'a>(runs: impl IntoIterator<Item = &'a Named>) -> Vec<Task> {
    let of_run = |named: &'a Named| {
        let results = &named.run.results;
        let swept = results.convergence.iter().map(|tally| tally.task());
        swept.chain(results.searches.iter().map(|run| run.task))
    };
    runs.into_iter().flat_map(of_run).unique().collect()
}

impl Named {
    pub(super) fn searches(&self, task: Task) -> impl Iterator<Item = &SeedRun> + Clone {
        self.run.results.searches.iter().filter(move |run| run.task == task)
    }

    /// What its name tells beyond the name that it was given.
    pub(super) fn notes(&self) -> Vec<String> {
        let rules = self.run.experiment.setup().rules;
        let rules = (rules != Rules::default()).then(|| format!("The rules are those of {rules}."));
        rules
            .into_iter()
            .chain((!self.run.is_complete).then(|| "The run is unfinished.".into()))
            .collect()
    }
}

/// A table with a row for each task and run that has one. The run's name is left out if there is
/// only one.
pub struct PerRun {
    pub table: Table,
    names_runs: bool,
}

impl PerRun {
    pub fn new(
        title: &str,
        first: &str,
        runs: usize,
        columns: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        let names_runs = runs > 1;
        let lead = [first.to_owned()].into_iter().chain(names_runs.then(|| "Run".to_owned()));
        Self {
            table: Table::new(title, lead.chain(columns.into_iter().map(Into::into))),
            names_runs,
        }
    }

    fn push(&mut self, first: Cell, named: &Named, cells: impl IntoIterator<Item = Cell>) {
        self.push_as(first, &named.name, &named.notes(), cells);
    }

    pub fn push_as(
        &mut self,
        first: Cell,
        name: &str,
        notes: &[String],
        cells: impl IntoIterator<Item = Cell>,
    ) {
        if !self.names_runs {
            self.table.notes = notes.into();
        }
        let lead = [first].into_iter().chain(self.names_runs.then(|| Cell::Text(name.into())));
        self.table.rows.push(lead.chain(cells).collect());
    }
}

fn task_cell(task: Task) -> Cell {
    Cell::Text(task.to_string())
}

fn held_out_returns(runs: &[&Named]) -> Table {
    let header = ["Task"].into_iter().chain(runs.iter().map(|named| named.name.as_str()));
    let mut table = Table::new(
        "Return of the best program on held-out states: mean and standard error over seeds",
        header,
    );
    for task in tasks(runs.iter().copied()) {
        let cell = |named: &&Named| {
            named.searches(task).filter_map(|run| run.held_out_return).collect::<Estimate>().into()
        };
        table.rows.push([task_cell(task)].into_iter().chain(runs.iter().map(cell)).collect());
    }
    table
}

fn held_out_states(runs: &[&Named]) -> Table {
    let title = "Held-out states, and the best programs' episodes that the call limit ended";
    let columns = ["Held-out states", "Ended when searched", "Ended when held out"];
    let mut rows = PerRun::new(title, "Task", runs.len(), columns);
    for (task, named) in itertools::iproduct!(tasks(runs.iter().copied()), runs) {
        let Some(first) = named.searches(task).next() else { continue };
        let counts = [
            first.held_out_states,
            named.searches(task).map(|run| run.at_call_limit).sum(),
            named.searches(task).map(|run| run.held_out_at_call_limit).sum(),
        ];
        rows.push(task_cell(task), named, counts.map(|count| Cell::Count(count as u64)));
    }
    rows.table
}

fn best_programs(runs: &[&Named]) -> Table {
    let columns = ["Seed", "Return", "Held out", "Program"];
    let mut rows = PerRun::new("The best program of any seed", "Task", runs.len(), columns);
    for task in tasks(runs.iter().copied()) {
        for named in runs {
            // Held-out returns play no part in the choice, or they would be held out no more.
            let by_return =
                |a: &&SeedRun, b: &&SeedRun| b.best().best_reward.total_cmp(&a.best().best_reward);
            let Some(run) = named.searches(task).min_by(by_return) else { continue };
            let number = |value| Cell::number(value, 3);
            let program = Cell::Code(run.best().policy().iter().join(" "));
            let cells = [
                Cell::Count(run.seed),
                number(run.best().best_reward),
                run.held_out_return.map_or(Cell::Empty, number),
                program,
            ];
            rows.push(task_cell(task), named, cells);
        }
    }
    rows.table
}

fn convergence(runs: &[Named]) -> Table {
    let runs: Vec<&Named> =
        runs.iter().filter(|named| !named.run.results.convergence.is_empty()).collect();
    let targets = TABLE_TARGETS.map(|target| format!("Rate ≥ {}", target as f64 / 100.0));
    let columns = ["K", "Climbs", "Return"].map(String::from).into_iter().chain(targets);
    let mut rows =
        PerRun::new("Where climbs end: mean and standard error", "Task", runs.len(), columns);
    for task in tasks(runs.iter().copied()) {
        for named in &runs {
            for tally in named.run.results.convergence.iter().filter(|tally| tally.task() == task) {
                let lead = [
                    Cell::Count(tally.k().into()),
                    Cell::Count(tally.restarts()),
                    tally.returns().into(),
                ];
                let rates = tally.rate_estimates();
                rows.push(
                    task_cell(task),
                    named,
                    lead.into_iter().chain(TABLE_TARGETS.map(|target| rates[target].into())),
                );
            }
        }
    }
    rows.table
}

fn similarity(runs: &[Named]) -> Table {
    let runs: Vec<&Named> =
        runs.iter().filter(|named| !named.run.results.similarity.is_empty()).collect();
    let columns = ["Chains", "Similarity", "Identity rate"];
    let mut rows = PerRun::new(
        "Behaviour under mutation: mean and standard error",
        "Mutations",
        runs.len(),
        columns,
    );
    for named in runs {
        for point in &named.run.results.similarity {
            let cells = [
                Cell::Count(point.similarity.count()),
                point.similarity.into(),
                point.identity_rate.into(),
            ];
            rows.push(Cell::Count(point.mutations.into()), named, cells);
        }
    }
    rows.table
}

fn policies(runs: &[&Named]) -> Table {
    let title = "The mean return of HPRL's policy: mean and standard error over seeds";
    let mut rows = PerRun::new(title, "Task", runs.len(), ["First round", "Last round"]);
    for task in tasks(runs.iter().copied()) {
        for named in runs {
            let [first, last]: [Estimate; 2] = [<[_]>::first, <[_]>::last].map(|end| {
                named
                    .searches(task)
                    .filter_map(|run| Some(end(&run.policy_returns)?.mean_return))
                    .collect()
            });
            if first.count() > 0 {
                rows.push(task_cell(task), named, [first.into(), last.into()]);
            }
        }
    }
    rows.table
}

fn models(runs: &[Named]) -> Table {
    let mut table = Table::new("Models", ["Run", "Model"]);
    let row = |named: &Named| {
        let model = super::label(&named.run.experiment.latent()?.model.to_string(), true);
        Some(vec![Cell::Text(named.name.clone()), Cell::Text(model)])
    };
    table.rows = runs.iter().filter_map(row).collect();
    table
}

fn unfinished(runs: &[Named]) -> Table {
    let mut table = Table::new("Runs that are not whole", ["Run", "Share of its work done"]);
    let partial = runs
        .iter()
        .filter(|named| !named.run.is_complete || named.run.experiment.shard().is_some());
    table.rows = partial
        .map(|named| vec![Cell::Text(named.name.clone()), Cell::number(named.run.done, 3)])
        .collect();
    table
}
