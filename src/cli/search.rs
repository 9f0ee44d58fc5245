//! `karel-gpu search`.

use super::options::{Folder, Hardware, Worlds};
use super::space::{ClimbArgs, method_names};
use super::values::{Seeds, choice, count, real, setting};
use super::{input, output, runner, usage_error};
use anyhow::Result;
use karel_gpu::experiment::{Estimate, Experiment, SearchOptions, SearchRuns, SeedRun};
use karel_gpu::report::Cell;
use karel_gpu::search::{MAX_BUDGET, MAX_K, Ppo, Variant};
use karel_gpu::world::TaskList;
use serde_json::{Map, Value, json};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A task's name or file, a comma list of them, or `all`
    #[arg(long)]
    task: TaskList,
    /// A seed, a range with both ends included, or a comma list of them [default: 1..32]
    #[arg(long, value_name = "A..B", alias = "seed")]
    seeds: Option<Seeds>,
    /// The most evaluations for each seed, such as 1e6 or 1_000_000 [default: 1e6]
    #[arg(long, value_name = "N", value_parser = count::<u64>(MAX_BUDGET))]
    budget: Option<u64>,
    /// How the budget is spent
    #[arg(long, value_parser = method_names(), default_value = "hc", ignore_case = true)]
    method: String,
    /// A climb of `hc` ends when this many neighbours in a row are no better [default: 250]; the
    /// population of `cem` and `cebs` [default: 64, or Table 4.1's]
    #[arg(long, value_parser = count::<u32>(MAX_K.into()))]
    k: Option<u32>,
    /// Score this file's programs and climb from them, best first, before any random restart
    #[arg(long, value_name = "FILE")]
    init: Option<PathBuf>,
    /// The programs that `library` takes its subtrees from
    #[arg(long, value_name = "FILE")]
    library: Option<PathBuf>,
    /// Give another of the method's settings, such as `population=200`; it may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    set: Vec<(String, Value)>,
    #[command(flatten)]
    climbs: ClimbArgs,
    /// The form of CEM and CEBS [default: table]
    #[arg(long, value_parser = choice::<Variant>(), ignore_case = true, help_heading = "Latent space")]
    variant: Option<Variant>,
    /// HPRL's settings; `published` also makes 500 the default of --max-calls [default: tuned]
    #[arg(long, value_parser = choice::<Ppo>(), ignore_case = true, help_heading = "Latent space")]
    ppo: Option<Ppo>,
    /// HPRL's learning rate; 0 leaves its policy untrained [default: that of --ppo]
    #[arg(long, value_name = "X", value_parser = real(0.0..=1.0), help_heading = "Latent space")]
    learning_rate: Option<f64>,
    #[command(flatten)]
    folder: Folder,
    #[command(flatten)]
    worlds: Worlds,
    /// Test the best programs on these maps [default: other states of the task; none with --maps]
    #[arg(long, value_name = "FILE", help_heading = "World")]
    held_out_maps: Option<PathBuf>,
    #[command(flatten)]
    hardware: Hardware,
}

fn settings(args: &Args) -> Result<SearchRuns> {
    let mut settings = Map::from_iter([
        ("k".into(), json!(args.k)),
        ("variant".into(), json!(args.variant)),
        ("ppo".into(), json!(args.ppo)),
        ("learning_rate".into(), json!(args.learning_rate)),
        ("library".into(), json!(args.library.as_deref().map(input::programs_from).transpose()?)),
    ]);
    for (name, value) in &args.set {
        if settings.insert(name.clone(), value.clone()).is_some_and(|earlier| !earlier.is_null()) {
            return Err(usage_error(format!("the setting {name} is given twice")));
        }
    }
    let mut options = SearchOptions::default();
    options.method = Some(args.climbs.method(&args.method, settings)?);
    (options.world, options.space) =
        (args.worlds.options(&args.task)?, args.climbs.space.options()?);
    (options.seeds, options.budget) = (args.seeds.clone().map(|seeds| seeds.0), args.budget);
    (options.batch, options.shard) = (args.climbs.batch, args.folder.shard);
    options.init = args.init.as_deref().map(input::programs_from).transpose()?.unwrap_or_default();
    let mut runs = options.build(&args.task)?;
    runs.held_out_maps = input::held_out_maps(args.held_out_maps.as_deref(), &runs.setup)?;
    Ok(runs)
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let experiment = Experiment::Search(settings(args)?);
    let names = ["task", "seed", "evaluations", "best return", "held out", "of states", "program"];
    let (header, out) =
        ((!json).then(|| table_row(names.map(String::from))), args.folder.out.as_deref());
    runner::run_and_print(&experiment, &args.hardware, out, header, |results| {
        print_table(&results.searches)
    })
}

/// A row for each seed of one task, and one with their mean and standard error.
fn print_table(runs: &[SeedRun]) -> Result<()> {
    for run in runs {
        output::line(table_row([
            run.task.to_string(),
            run.seed.to_string(),
            run.evaluations.to_string(),
            format!("{:.4}", run.best().best_reward),
            run.held_out_return.map_or(Cell::Empty, |value| Cell::number(value, 4)).to_string(),
            run.held_out_states.to_string(),
            run.best().policy().to_string(),
        ]))?;
    }
    if runs.len() <= 1 {
        return Ok(());
    }
    let estimate = |value: fn(&SeedRun) -> f64| runs.iter().map(value).collect::<Estimate>();
    output::line(table_row([
        runs[0].task.to_string(),
        "mean".into(),
        format!("{:.0}", estimate(|run| run.evaluations as f64).mean()),
        Cell::from(estimate(|run| run.best().best_reward)).to_string(),
        Cell::from(runs.iter().filter_map(|run| run.held_out_return).collect::<Estimate>())
            .to_string(),
        runs[0].held_out_states.to_string(),
        String::new(),
    ]))
}

fn table_row([task, seed, evaluations, best, held_out, states, program]: [String; 7]) -> String {
    let lead =
        format!("{task:12} {seed:>5} {evaluations:>12} {best:>14} {held_out:>14} {states:>9}  ");
    output::hanging(&lead, &program).trim_end().into()
}
