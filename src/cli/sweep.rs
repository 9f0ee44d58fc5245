//! `karel-gpu sweep`.

use super::options::{Folder, Hardware, Worlds};
use super::space::{ClimbArgs, method_names};
use super::values::{count, number};
use super::{output, runner};
use anyhow::Result;
use karel_gpu::experiment::{Convergence, Experiment, MAX_RESTARTS, SweepOptions, TABLE_TARGETS};
use karel_gpu::search::MAX_K;
use karel_gpu::world::TaskList;

#[derive(clap::Args)]
pub struct Args {
    /// A task's name or file, a comma list of them, or `all`
    #[arg(long, default_value = "all")]
    task: TaskList,
    /// A climb ends when this many neighbours in a row are no better, or the population of `cem`
    /// and `cebs`; a comma list compares several [default: 250, or 64]
    #[arg(long, value_delimiter = ',')]
    #[arg(value_parser = count::<u32>(MAX_K.into()))]
    k: Vec<u32>,
    /// Climbs for each task [default: 10000]
    #[arg(long, value_name = "N", value_parser = count::<u64>(MAX_RESTARTS))]
    restarts: Option<u64>,
    /// Seed of the initial programs and their mutations
    #[arg(long, value_name = "S", default_value_t = 0, value_parser = number::<u64>(0..=u64::MAX))]
    seed: u64,
    /// `hc`, or in the latent space also `cem` or `cebs`
    #[arg(long, value_parser = method_names(), default_value = "hc", ignore_case = true, hide_possible_values = true)]
    method: String,
    #[command(flatten)]
    climbs: ClimbArgs,
    #[command(flatten)]
    folder: Folder,
    #[command(flatten)]
    worlds: Worlds,
    #[command(flatten)]
    hardware: Hardware,
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let mut options = SweepOptions::default();
    options.method = Some(args.climbs.method(&args.method, Default::default())?);
    (options.world, options.space) =
        (args.worlds.options(&args.task)?, args.climbs.space.options()?);
    (options.k, options.restarts, options.seed) = (args.k.clone(), args.restarts, args.seed);
    (options.batch, options.shard) = (args.climbs.batch, args.folder.shard);
    let experiment = Experiment::Sweep(options.build(&args.task)?);

    let targets = TABLE_TARGETS.map(|target| format!("rate≥{}", target as f64 / 100.0));
    let header = (!json)
        .then(|| table_row(["task", "K", "evaluations", "return"].map(String::from), targets));
    runner::run_and_print(
        &experiment,
        &args.hardware,
        args.folder.out.as_deref(),
        header,
        |results| results.convergence.iter().try_for_each(|tally| output::line(result_row(tally))),
    )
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
