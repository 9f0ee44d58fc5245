//! `karel-gpu sweep`.

use super::output;
use super::progress::{Bar, rate};
use super::simulation::{ProblemFields, Simulation, Tasks, count};
use anyhow::Result;
use indicatif::HumanCount;
use karel_gpu::engine::{Accept, Engine};
use karel_gpu::experiment::{Convergence, MAX_RESTARTS, sweep};
use karel_gpu::lang::{Mutation, Sampler};
use karel_gpu::search::{DEFAULT_BATCH, HillClimbing, MAX_BATCH, MAX_K};
use karel_gpu::world::{MAX_STATES, Problem};
use std::time::Instant;

/// The targets that the table shows, in hundredths.
const SHOWN_TARGETS: [usize; 4] = [25, 50, 75, 100];

#[derive(clap::Args)]
pub struct Args {
    /// A task's name, a comma list of names, or `all`
    #[arg(long, default_value = "all")]
    task: Tasks,
    /// A climb ends when this many neighbours in a row are no better
    #[arg(long, default_value_t = 250, value_parser = count::<u32>(MAX_K.into()))]
    k: u32,
    /// Climbs for each task
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    #[arg(value_parser = count::<u64>(MAX_RESTARTS))]
    restarts: u64,
    /// Initial states that each program is scored on
    #[arg(long, value_name = "N", default_value_t = 32)]
    #[arg(value_parser = count::<u32>(MAX_STATES.into()))]
    states: u32,
    /// Seed of the initial programs and their mutations
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// How programs are sampled and mutated
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    mutation: Mutation,
    /// Which better neighbour a climb moves to
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    accept: Accept,
    /// Programs that the engine is given at once; the results are the same
    #[arg(long, value_name = "N", default_value_t = DEFAULT_BATCH)]
    #[arg(value_parser = count::<u32>(MAX_BATCH.into()))]
    batch: u32,
    #[command(flatten)]
    simulation: Simulation,
}

/// Holds nothing that depends on the device, so that outputs can be compared as they are.
#[derive(serde::Serialize)]
struct JsonLine<'a> {
    #[serde(flatten)]
    problem: ProblemFields,
    k: u32,
    mutation: Mutation,
    accept: Accept,
    seed: u64,
    restarts: u64,
    evaluations: u64,
    mean_return: f64,
    rate: &'a [f64],
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let problems = args.simulation.problems(&args.task, args.states)?;
    let settings = HillClimbing::default()
        .k(args.k)
        .sampler(Sampler::new(args.mutation))
        .accept(args.accept)
        .seed(args.seed)
        .batch(args.batch);
    // A climb makes about twice K evaluations.
    let device = args.simulation.device(&problems, args.restarts * 2 * u64::from(args.k))?;
    if !json {
        let targets = SHOWN_TARGETS.map(|target| format!("rate>={}", target as f64 / 100.0));
        table_row("task", "restarts", "evaluations", "mean return", targets)?;
    }

    let bar = Bar::new(args.restarts * problems.len() as u64, "climbs");
    for (tasks_done, problem) in (0..).zip(problems) {
        bar.set_task(problem.task());
        let start = Instant::now();
        let mut engine = device.engine(problem)?;
        let result = sweep(engine.as_mut(), &settings, args.restarts, |progress| {
            bar.update(tasks_done * args.restarts + progress.finished, progress.evaluations, start);
        })?;
        bar.suspend(|| print_result(args, json, engine.problem(), &result))?;
        bar.note(speed_note(engine.as_ref(), &result, start, device.is_gpu()));
    }
    Ok(())
}

fn print_result(args: &Args, json: bool, problem: &Problem, result: &Convergence) -> Result<()> {
    let (rates, mean_return) = (result.rates(), result.mean_score().to_f64());
    if json {
        return output::json_line(&JsonLine {
            problem: problem.into(),
            k: args.k,
            mutation: args.mutation,
            accept: args.accept,
            seed: args.seed,
            restarts: result.restarts(),
            evaluations: result.evaluations(),
            mean_return,
            rate: &rates,
        });
    }
    table_row(
        problem.task().name(),
        &result.restarts().to_string(),
        &result.evaluations().to_string(),
        &format!("{mean_return:.4}"),
        SHOWN_TARGETS.map(|target| format!("{:.4}", rates[target])),
    )
}

/// The widths are fixed because each row is printed as soon as its task is done.
fn table_row(
    task: &str,
    restarts: &str,
    evaluations: &str,
    mean: &str,
    rates: [String; 4],
) -> Result<()> {
    let [quarter, half, three_quarters, whole] = rates;
    output::line(format_args!(
        "{task:12} {restarts:>8} {evaluations:>12} {mean:>12} \
         {quarter:>11} {half:>10} {three_quarters:>11} {whole:>8}"
    ))
}

fn speed_note(engine: &dyn Engine, result: &Convergence, start: Instant, on_gpu: bool) -> String {
    let (task, seconds) = (engine.problem().task(), start.elapsed().as_secs_f64());
    let note = format!("{task}: {seconds:.2} s, {}", rate(result.evaluations(), start));
    if !on_gpu {
        return note;
    }
    let work = engine.work();
    format!(
        "{note}; of {} episodes, {} rerun on the GPU and {} finished on the CPU",
        HumanCount(work.episodes),
        HumanCount(work.rerun_on_gpu),
        HumanCount(work.finished_on_cpu)
    )
}
