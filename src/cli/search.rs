//! `karel-gpu search`.

use super::options::{Climbing, Hardware, Worlds};
use super::output::{self, ProblemFields};
use super::values::{Seeds, Tasks, count};
use super::{input, runner, usage_error};
use anyhow::Result;
use karel_gpu::experiment::{Estimate, Experiment, SearchRuns, SeedRun, Setup};
use karel_gpu::lang::Program;
use karel_gpu::report::Cell;
use karel_gpu::search::{Accept, MAX_BUDGET, MAX_K, Method};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A task's name, a comma list of names, or `all`
    #[arg(long)]
    task: Tasks,
    /// A seed, a range with both ends included, or a comma list of them
    #[arg(long, value_name = "A..B", default_value = "1..32", alias = "seed")]
    seeds: Seeds,
    /// The most evaluations for each seed, such as 1e6 or 1_000_000
    #[arg(long, value_name = "N", default_value = "1e6", value_parser = count::<u64>(MAX_BUDGET))]
    budget: u64,
    /// How the budget is spent
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    method: Method,
    /// With `hc`, a climb ends when this many neighbours in a row are no better [default: 250]
    #[arg(long, value_parser = count::<u32>(MAX_K.into()))]
    k: Option<u32>,
    /// Score this file's programs and climb from them, best first, before any random restart
    #[arg(long, value_name = "FILE")]
    init: Option<PathBuf>,
    /// Keep every improvement in this run folder, or complete it
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    out: Option<PathBuf>,
    #[command(flatten)]
    climbing: Climbing,
    #[command(flatten)]
    worlds: Worlds,
    #[command(flatten)]
    hardware: Hardware,
}

#[derive(serde::Serialize)]
struct JsonLine<'a> {
    #[serde(flatten)]
    problem: ProblemFields,
    method: Method,
    seed: u64,
    evaluations: u64,
    best_return: f64,
    best_program: &'a Program,
    held_out_return: f64,
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    if args.k.is_some() && args.method != Method::Hc {
        return Err(usage_error("--k has no effect unless --method is hc"));
    }
    let mut runs = SearchRuns::new(args.worlds.apply(Setup::new(&args.task.0, 16))?);
    runs.seeds = args.seeds.0.clone();
    let search = &mut runs.search;
    (search.method, search.budget, search.k) =
        (args.method, args.budget, args.k.unwrap_or(search.k));
    search.climbing = args.climbing.settings()?;
    if args.method == Method::Random && search.climbing.accept != Accept::First {
        return Err(usage_error("--accept has no effect with --method random"));
    }
    search.init = args.init.as_deref().map(input::programs_from).transpose()?.unwrap_or_default();

    let names = ["task", "seed", "evaluations", "best return", "held out", "program"];
    let header = (!json).then(|| table_row(names.map(String::from)));
    runner::run(
        &Experiment::Search(runs),
        &args.hardware,
        args.out.as_deref(),
        header,
        |problem, results| {
            if !json {
                return print_table(&results.searches);
            }
            results.searches.iter().try_for_each(|run| {
                output::json_line(&JsonLine {
                    problem: problem.into(),
                    method: args.method,
                    seed: run.seed,
                    evaluations: run.evaluations,
                    best_return: run.best().best_reward,
                    best_program: &run.best().best_program,
                    held_out_return: run.held_out_return,
                })
            })
        },
    )
}

/// A row for each seed of one task, and one with their mean and standard error.
fn print_table(runs: &[SeedRun]) -> Result<()> {
    for run in runs {
        output::line(table_row([
            run.task.to_string(),
            run.seed.to_string(),
            run.evaluations.to_string(),
            format!("{:.4}", run.best().best_reward),
            format!("{:.4}", run.held_out_return),
            run.best().best_program.to_string(),
        ]))?;
    }
    if runs.len() == 1 {
        return Ok(());
    }
    let estimate = |value: fn(&SeedRun) -> f64| runs.iter().map(value).collect::<Estimate>();
    output::line(table_row([
        runs[0].task.to_string(),
        "mean".into(),
        format!("{:.0}", estimate(|run| run.evaluations as f64).mean()),
        Cell::from(estimate(|run| run.best().best_reward)).to_string(),
        Cell::from(estimate(|run| run.held_out_return)).to_string(),
        String::new(),
    ]))
}

fn table_row([task, seed, evaluations, best, held_out, program]: [String; 6]) -> String {
    format!("{task:12} {seed:>5} {evaluations:>12} {best:>14} {held_out:>14}  {program}")
        .trim_end()
        .into()
}
