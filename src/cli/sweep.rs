//! `karel-gpu sweep`.

use super::options::{Climbing, Hardware, Worlds};
use super::output::{self, ProblemFields};
use super::values::{Tasks, count, number};
use super::{runner, usage_error};
use anyhow::Result;
use karel_gpu::experiment::{Convergence, Experiment, MAX_RESTARTS, Setup, Sweep, TABLE_TARGETS};
use karel_gpu::lang::Mutation;
use karel_gpu::search::{Accept, MAX_K, Method};
use karel_gpu::world::Problem;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A task's name, a comma list of names, or `all`
    #[arg(long, default_value = "all")]
    task: Tasks,
    /// A climb ends when this many neighbours in a row are no better; a comma list compares several
    #[arg(long, default_value = "250", value_delimiter = ',')]
    #[arg(value_parser = count::<u32>(MAX_K.into()))]
    k: Vec<u32>,
    /// Climbs for each task
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    #[arg(value_parser = count::<u64>(MAX_RESTARTS))]
    restarts: u64,
    /// Seed of the initial programs and their mutations
    #[arg(long, value_name = "S", default_value_t = 0, value_parser = number::<u64>(0..=u64::MAX))]
    seed: u64,
    /// The search method; a sweep has only `hc`
    #[arg(long, value_enum, default_value_t, ignore_case = true, hide_possible_values = true)]
    method: Method,
    /// Keep every climb in this run folder, or complete it
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    out: Option<PathBuf>,
    #[command(flatten)]
    climbing: Climbing,
    #[command(flatten)]
    worlds: Worlds,
    #[command(flatten)]
    hardware: Hardware,
}

/// Holds nothing that depends on the device, so that outputs can be compared as they are.
#[derive(serde::Serialize)]
struct JsonLine {
    #[serde(flatten)]
    problem: ProblemFields,
    k: u32,
    mutation: Mutation,
    accept: Accept,
    seed: u64,
    restarts: u64,
    evaluations: u64,
    mean_return: f64,
    rate: Vec<f64>,
    rate_low: Vec<f64>,
    rate_high: Vec<f64>,
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    if args.method != Method::Hc {
        return Err(usage_error("a sweep is made of single climbs, so its only --method is hc"));
    }
    let mut sweep = Sweep::new(args.worlds.apply(Setup::new(&args.task.0, 32))?);
    sweep.k = args.k.clone();
    sweep.k.sort_unstable();
    sweep.k.dedup();
    (sweep.restarts, sweep.seed, sweep.climbing) =
        (args.restarts, args.seed, args.climbing.settings()?);

    let targets = TABLE_TARGETS.map(|target| format!("rate≥{}", target as f64 / 100.0));
    let header = (!json)
        .then(|| table_row(["task", "K", "evaluations", "return"].map(String::from), targets));
    let experiment = Experiment::Sweep(sweep.clone());
    runner::run(&experiment, &args.hardware, args.out.as_deref(), header, |problem, results| {
        results.convergence.iter().try_for_each(|tally| match json {
            true => output::json_line(&json_line(&sweep, problem, tally)),
            false => output::line(result_row(tally)),
        })
    })
}

fn json_line(sweep: &Sweep, problem: &Problem, tally: &Convergence) -> JsonLine {
    let (rate_low, rate_high) =
        tally.rate_estimates().iter().map(|rate| rate.share_interval()).unzip();
    JsonLine {
        problem: problem.into(),
        k: tally.k(),
        mutation: sweep.climbing.sampler.mutation(),
        accept: sweep.climbing.accept,
        seed: sweep.seed,
        restarts: tally.restarts(),
        evaluations: tally.evaluations(),
        mean_return: tally.mean_score().to_f64(),
        rate: tally.rates().into(),
        rate_low,
        rate_high,
    }
}

fn result_row(tally: &Convergence) -> String {
    let mean = format!("{:.4}", tally.mean_score().to_f64());
    let rates = TABLE_TARGETS.map(|target| {
        let rate = tally.rate_estimates()[target];
        let (low, high) = rate.share_interval();
        let margin = (high - rate.mean()).max(rate.mean() - low);
        format!("{:.3}±{margin:.3}", rate.mean()).replace("±0", "±")
    });
    table_row(
        [tally.task().to_string(), tally.k().to_string(), tally.evaluations().to_string(), mean],
        rates,
    )
}

/// The widths add up to 80. They are fixed because each row is printed as soon as its task is done.
fn table_row([task, k, evaluations, mean]: [String; 4], rates: [String; 4]) -> String {
    let rates = rates.map(|rate| format!(" {rate:>10}")).concat();
    format!("{task:12} {k:>4} {evaluations:>11} {mean:>6}{rates}")
}
