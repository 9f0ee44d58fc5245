//! The tables that set the spaces and the methods side by side.

use super::comparison::{SNAKE_NOTE, TABLE_4_1, over_seeds};
use super::{Preset, extent};
use crate::Result;
use crate::engine::Device;
use crate::experiment::{Estimate, Experiment, Run};
use crate::latent::ModelRef;
use crate::random::{StepKey, normals};
use crate::report::{Cell, Table};
use crate::world::Task;
use itertools::Itertools;
use std::time::Instant;

/// Table 4.1's latent columns for the last eight tasks; the first two are 1 in all of them.
const PUBLISHED: [(&str, &str, [MeanAndError; 8]); 3] = [
    (
        "cem",
        "LEAPS",
        [
            (0.81, 0.07),
            (0.45, 0.25),
            (0.7, 0.02),
            (0.32, 0.01),
            (0.5, 0.0),
            (0.65, 0.14),
            (0.51, 0.03),
            (0.23, 0.06),
        ],
    ),
    (
        "hprl",
        "HPRL",
        [SOLVED, SOLVED, SOLVED, SOLVED, (0.5, 0.0), (0.8, 0.02), (0.58, 0.06), (0.33, 0.07)],
    ),
    (
        "cebs",
        "CEBS",
        [SOLVED, SOLVED, SOLVED, SOLVED, (0.5, 0.0), (0.9, 0.0), SOLVED, (0.26, 0.01)],
    ),
];
const SOLVED: MeanAndError = (1.0, 0.0);
/// Table C.1, in microseconds.
const TABLE_C_1: f64 = 29_300.0;
/// Table F.1: the returns of the decoded start and of the climb's end.
const TABLE_F_1: [f64; 2] = [-0.5, 0.71875];

type MeanAndError = (f64, f64);
type Runs = [(String, Run)];

impl Preset {
    /// The preset's `runs` in both spaces, by their names, beside the published values. `model` is
    /// the one that [`Self::latent_experiments`] was given.
    ///
    /// # Errors
    /// If the model has not been loaded.
    pub fn latent_comparison(self, model: &ModelRef, runs: &Runs) -> Result<Table> {
        let mut table = match self {
            Self::Table41 => four_columns(runs),
            Self::Figure41 => best_returns("Figure 4.1", runs),
            Self::Figure42 => best_returns("Figure 4.2, crashable", runs),
            Self::Figure43 => similarity(runs),
            Self::Figure44 => convergence("Figure 4.4", runs),
            Self::Figure45 => convergence("Figure 4.5", runs),
            Self::Figure46 => convergence("Figure 4.6", runs),
            Self::AppendixC => neighbour_time(model)?,
            Self::AppendixE => best_returns("Appendix E, each space started from the other", runs),
            Self::AppendixF => from_encoded(runs),
            Self::TrainingRules => return Ok(rule_comparison(runs)),
            Self::LlmGs => return Err(crate::Error::Invalid("llm-gs has no latent half".into())),
        };
        table.notes.push(format!(
            "The model is {model}. The thesis used LEAPS's own checkpoint of 256 dimensions, \
             which karel-gpu does not include. It can be given as the model."
        ));
        Ok(with_extents(table, runs))
    }
}

/// The `runs` of [`rule_searches`](super::rule_searches) side by side.
pub fn rule_comparison(runs: &Runs) -> Table {
    with_extents(best_returns("CEBS under each training rule", runs), runs)
}

fn with_extents(mut table: Table, runs: &Runs) -> Table {
    let extents = runs.iter().map(|(name, run)| format!("{name}, {}", extent(&run.experiment)));
    table.notes.extend((!runs.is_empty()).then(|| format!("Runs: {}.", extents.format("; "))));
    table
}

/// The largest budget that all searches have.
fn common_budget(runs: &Runs) -> u64 {
    let budget = |(_, run): &(_, Run)| match &run.experiment {
        Experiment::Search(runs) => Some(runs.search.budget),
        _ => None,
    };
    runs.iter().filter_map(budget).min().unwrap_or(0)
}

fn best_after(run: &Run, task: Task, budget: u64) -> Cell {
    over_seeds(&run.results, task, |seed| seed.best_return_after(budget))
}

fn tasks(runs: &Runs) -> impl Iterator<Item = Task> {
    runs.iter().flat_map(|(_, run)| run.experiment.setup().tasks.iter().copied()).unique()
}

fn four_columns(runs: &Runs) -> Table {
    let budget = common_budget(runs);
    let latent =
        PUBLISHED.map(|(ours, theirs, rest)| (ours, theirs, [&[SOLVED; 2][..], &rest].concat()));
    let columns = latent.into_iter().chain([("hc", "HC", TABLE_4_1.to_vec())]).collect_vec();
    let names = columns
        .iter()
        .flat_map(|(ours, theirs, _)| [ours.to_uppercase(), format!("Published {theirs}")]);
    let title =
        format!("Table 4.1: the best return of all four methods after {budget} evaluations");
    let mut table = Table::new(title, ["Task".to_owned()].into_iter().chain(names));
    for (row, &task) in Task::BENCHMARK.iter().enumerate() {
        let cells = columns.iter().flat_map(|(name, _, published)| {
            let ours = runs.iter().find(|(listed, _)| listed == name);
            let (mean, error) = published[row];
            let theirs = Cell::Mean { mean, standard_error: Some(error), decimals: 2 };
            [ours.map_or(Cell::Empty, |(_, run)| best_after(run, task, budget)), theirs]
        });
        table.rows.push([Cell::Text(task.to_string())].into_iter().chain(cells).collect());
    }
    table.notes = vec![
        "The published CEBS and HC had 10^6 evaluations. The thesis quotes LEAPS and HPRL from their \
         papers, which have other task code, grids and budgets. LEAPS searches with CEM."
            .into(),
        SNAKE_NOTE.into(),
    ];
    table
}

fn best_returns(name: &str, runs: &Runs) -> Table {
    let budget = common_budget(runs);
    let header = ["Task"].into_iter().chain(runs.iter().map(|(name, _)| name.as_str()));
    let mut table =
        Table::new(format!("{name}: the best return after {budget} evaluations"), header);
    for task in tasks(runs) {
        let cells = runs.iter().map(|(_, run)| best_after(run, task, budget));
        table.rows.push([Cell::Text(task.to_string())].into_iter().chain(cells).collect());
    }
    table
}

fn convergence(name: &str, runs: &Runs) -> Table {
    let tallies = || {
        runs.iter()
            .flat_map(|(name, run)| run.results.convergence.iter().map(move |tally| (name, tally)))
    };
    let columns = tallies().map(|(name, tally)| (name, tally.k())).unique().collect_vec();
    let names = columns.iter().map(|(name, k)| format!("{name}, K = {k}"));
    let title = format!("{name}: the mean return at which single runs end");
    let mut table = Table::new(title, ["Task".to_owned()].into_iter().chain(names));
    for task in tasks(runs) {
        let cells = tallies()
            .filter(|(_, tally)| tally.task() == task)
            .map(|(_, tally)| tally.returns().into());
        table.rows.push([Cell::Text(task.to_string())].into_iter().chain(cells).collect());
    }
    table
}

fn similarity(runs: &Runs) -> Table {
    let header = ["Space", "Mutations", "Similarity", "Identity rate"];
    let mut table = Table::new("Figure 4.3: behaviour under mutation in both spaces", header);
    for (_, run) in runs {
        let sigma = run.experiment.latent().map(|latent| latent.sweep_sigma(Task::RandomMap));
        let space = sigma.map_or("Programmatic".into(), |sigma| format!("Latent, sigma {sigma}"));
        for point in
            run.results.similarity.iter().filter(|point| [1, 3, 10].contains(&point.mutations))
        {
            let (space, mutations) =
                (Cell::Text(space.clone()), Cell::Count(point.mutations.into()));
            table.rows.push(vec![
                space,
                mutations,
                point.similarity.into(),
                point.identity_rate.into(),
            ]);
        }
    }
    table
}

fn from_encoded(runs: &Runs) -> Table {
    let header = ["Policy", "Ours", "Published", "Our program"];
    let mut table = Table::new("Table F.1: DoorKey, from a program that scores 0.9375", header);
    let seeds = runs.iter().flat_map(|(_, run)| &run.results.searches);
    let best = seeds.max_by(|a, b| a.best().best_reward.total_cmp(&b.best().best_reward));
    let steps = [best.map(|seed| &seed.steps[0]), best.map(|seed| seed.best())];
    for (name, published, step) in
        itertools::izip!(["Decoded start", "Best seed's result"], TABLE_F_1, steps)
    {
        table.rows.push(vec![
            Cell::Text(name.into()),
            step.map_or(Cell::Empty, |step| Cell::number(step.best_reward, 4)),
            Cell::number(published, 4),
            step.map_or(Cell::Empty, |step| Cell::Code(step.best_program.to_string())),
        ]);
    }
    table
        .notes
        .push("The thesis climbs once. Here a seed that ends its climb restarts at random.".into());
    table
}

/// Times a neighbour of each of 1,000 initial vectors, on one thread.
fn neighbour_time(model: &ModelRef) -> Result<Table> {
    const VECTORS: usize = 1000;
    let codec = model.codec(&Device::cpu(Some(1))?)?;
    let rng = &mut StepKey { seed: 0, stream: 0, climb: 0, step: 0 }.rng(0);
    let parents = normals(rng).take(VECTORS * codec.dimensions()).collect_vec();
    let mut table = Table::new(
        "Table C.1: microseconds to make a latent neighbour",
        ["Decoded", "Ours", "Published"],
    );
    for (name, together, published) in
        [("One at a time", 1, Cell::number(TABLE_C_1, 0)), ("100 together", 100, Cell::Empty)]
    {
        let time = |parents: &[f32]| {
            let start = Instant::now();
            let vectors = parents.iter().zip(normals(rng)).map(|(mean, noise)| mean + 0.25 * noise);
            codec.decode(&vectors.collect_vec())?;
            Ok(start.elapsed().as_secs_f64() * 1e6 / together as f64)
        };
        let ours: Result<Estimate> =
            parents.chunks(together * codec.dimensions()).map(time).collect();
        table.rows.push(vec![Cell::Text(name.into()), ours?.into(), published]);
    }
    Ok(table)
}
