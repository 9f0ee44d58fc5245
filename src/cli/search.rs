//! `karel-gpu search`.

use super::options::{Folder, Hardware, Worlds};
use super::space::{ClimbArgs, method_names, refuse_unless};
use super::values::{Seeds, choice, count, real, setting};
use super::{input, output, runner, usage_error};
use anyhow::Result;
use itertools::Itertools;
use karel_gpu::experiment::{
    Estimate, Experiment, Results, SearchOptions, SearchRuns, SeedRun, plan_for_k,
};
use karel_gpu::lang::ProgramFormat;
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
    /// population of `cem` and `cebs` [default: 64, or Table 4.1's]. A comma list makes a run for each
    #[arg(long, value_parser = count::<u32>(MAX_K.into()), value_delimiter = ',')]
    k: Vec<u32>,
    /// Score this file's programs and climb from them, best first, before any random restart
    #[arg(long, value_name = "FILE")]
    init: Option<PathBuf>,
    /// The programs that `library` takes its subtrees from
    #[arg(long, value_name = "FILE")]
    library: Option<PathBuf>,
    /// How the programs of those two files are written [default: auto]
    #[arg(long, value_parser = choice::<ProgramFormat>(), ignore_case = true)]
    format: Option<ProgramFormat>,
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

/// A run for each of the values of `k`.
fn experiments(args: &Args, k: &[Option<u32>]) -> Result<Vec<SearchRuns>> {
    let has_file = args.init.is_some() || args.library.is_some();
    refuse_unless(
        has_file,
        "--init or --library is given",
        &[("--format", args.format.is_some())],
    )?;
    let read = |path: &Option<PathBuf>| {
        path.as_deref()
            .map(|path| input::programs_from(path, args.format.unwrap_or_default()))
            .transpose()
    };
    let library = json!(read(&args.library)?.map(|(programs, _)| programs));
    let method = |k: &Option<u32>| {
        let mut settings = Map::from_iter([
            ("k".into(), json!(k)),
            ("variant".into(), json!(args.variant)),
            ("ppo".into(), json!(args.ppo)),
            ("learning_rate".into(), json!(args.learning_rate)),
            ("library".into(), library.clone()),
        ]);
        for (name, value) in &args.set {
            if settings
                .insert(name.clone(), value.clone())
                .is_some_and(|earlier| !earlier.is_null())
            {
                return Err(usage_error(format!("the setting {name} is given twice")));
            }
        }
        args.climbs.method(&args.method, settings)
    };
    let methods: Vec<_> = k.iter().map(method).try_collect()?;
    let mut options = SearchOptions::default();
    (options.world, options.space) =
        (args.worlds.options(&args.task)?, args.climbs.space.options()?);
    (options.seeds, options.budget) = (args.seeds.clone().map(|seeds| seeds.0), args.budget);
    (options.batch, options.shard) = (args.climbs.batch, args.folder.shard);
    if let Some(((programs, lines), path)) = read(&args.init)?.zip(args.init.as_deref()) {
        let name = |line| format!("{}: line {line}", input::name_of(path));
        (options.init, options.init_names) = (programs, lines.into_iter().map(name).collect());
    }
    let build = |method| {
        options.method = Some(method);
        Ok(options.clone().build(&args.task)?)
    };
    let mut all: Vec<SearchRuns> = methods.into_iter().map(build).collect::<Result<_>>()?;
    let maps = input::held_out_maps(args.held_out_maps.as_deref(), &all[0].setup)?;
    all.iter_mut().for_each(|runs| runs.held_out_maps.clone_from(&maps));
    Ok(all)
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let (k, folders): (Vec<_>, Vec<_>) =
        plan_for_k(&args.k, args.folder.out.as_deref())?.into_iter().unzip();
    let names = ["task", "seed", "evaluations", "best return", "held out", "of states", "program"];
    for (runs, own, out) in itertools::izip!(experiments(args, &k)?, &k, folders) {
        let title = own.filter(|_| k.len() > 1).map(|own| format!("K = {own}\n"));
        let header = title.unwrap_or_default() + &table_row(names.map(String::from));
        let print = |results: &Results| print_table(&results.searches);
        runner::run_and_print(
            &Experiment::Search(runs),
            &args.hardware,
            out.as_deref(),
            (!json).then_some(header),
            print,
        )?;
    }
    Ok(())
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
