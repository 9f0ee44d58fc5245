//! `karel-gpu eval`.

use super::input::Programs;
use super::options::{Hardware, Worlds};
use super::output::{self, ProblemFields};
use super::progress::Bar;
use super::values::Tasks;
use anyhow::Result;
use karel_gpu::engine::Evaluation;
use karel_gpu::experiment::Setup;
use karel_gpu::lang::Program;
use karel_gpu::world::Problem;
use std::time::Instant;

/// Programs are scored and printed in parts of about this many episodes, to bound memory.
const PART_EPISODES: usize = 1 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// A task's name, a comma list of names, or `all`
    #[arg(long)]
    task: Tasks,
    #[command(flatten)]
    programs: Programs,
    #[command(flatten)]
    worlds: Worlds,
    #[command(flatten)]
    hardware: Hardware,
}

#[derive(serde::Serialize)]
struct JsonLine {
    #[serde(flatten)]
    problem: ProblemFields,
    program: String,
    mean_return: f64,
    returns: Vec<f64>,
    actions: Vec<u32>,
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let problems = args.worlds.apply(Setup::new(&args.task.0, 16))?.problems()?;
    let programs = args.programs.read()?;
    let device = args.hardware.open(&problems, programs.len() as u64)?;
    let part_length = PART_EPISODES.div_ceil(problems[0].states().len() * problems.len());
    let engines = problems.into_iter().map(|problem| device.engine(problem));
    let mut engines = engines.collect::<Result<Vec<_>, _>>()?;
    if !json {
        table_row("task", ["mean return", "lowest", "highest"].map(String::from), "program")?;
    }

    let bar = Bar::new();
    let (start, mut done) = (Instant::now(), 0);
    for part in programs.chunks(part_length) {
        let mut by_task = Vec::new();
        for engine in &mut engines {
            bar.set_task(engine.problem().task());
            by_task.push(engine.evaluate(part)?);
        }
        bar.suspend(|| {
            for (index, program) in part.iter().enumerate() {
                for (engine, evaluations) in engines.iter().zip(&by_task) {
                    print_result(json, engine.problem(), program, &evaluations[index])?;
                }
            }
            anyhow::Ok(())
        })?;
        done += part.len() as u64;
        bar.update(done as f64 / programs.len() as f64, done * engines.len() as u64, start);
    }
    Ok(())
}

fn print_result(
    json: bool,
    problem: &Problem,
    program: &Program,
    result: &Evaluation,
) -> Result<()> {
    let (program, mean_return) = (program.to_string(), result.score.to_f64());
    let returns: Vec<f64> = result.outcomes.iter().map(|outcome| outcome.to_f64()).collect();
    if json {
        let actions = result.outcomes.iter().map(|outcome| outcome.actions).collect();
        let problem = problem.into();
        return output::json_line(&JsonLine { problem, program, mean_return, returns, actions });
    }
    let lowest = returns.iter().copied().fold(f64::INFINITY, f64::min);
    let highest = returns.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let numbers = [mean_return, lowest, highest].map(|number| format!("{number:.6}"));
    table_row(problem.task().name(), numbers, &program)
}

fn table_row(task: &str, [mean, lowest, highest]: [String; 3], program: &str) -> Result<()> {
    output::line(format_args!("{task:12} {mean:>11} {lowest:>10} {highest:>10}  {program}"))
}
