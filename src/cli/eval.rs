//! `karel-gpu eval`.

use super::output;
use super::progress::Bar;
use super::simulation::{ProblemFields, Simulation, Tasks, count};
use anyhow::{Context, Result, ensure};
use karel_gpu::engine::Evaluation;
use karel_gpu::lang::{Program, parse_programs};
use karel_gpu::world::{MAX_STATES, Problem};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// Programs are scored and printed in parts of about this many episodes, to bound memory.
const PART_EPISODES: usize = 1 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// A task's name, a comma list of names, or `all`
    #[arg(long)]
    task: Tasks,
    /// A file of programs, or `-` for standard input [default: -]
    file: Option<PathBuf>,
    /// Score this text in place of a file
    #[arg(long, value_name = "TEXT", conflicts_with = "file")]
    program: Option<String>,
    /// Initial states that each program is scored on
    #[arg(long, value_name = "N", default_value_t = 16)]
    #[arg(value_parser = count::<u32>(MAX_STATES.into()))]
    states: u32,
    #[command(flatten)]
    simulation: Simulation,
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
    let problems = args.simulation.problems(&args.task, args.states)?;
    let programs = read_programs(args)?;
    let device = args.simulation.device(&problems, programs.len() as u64)?;
    let engines = problems.into_iter().map(|problem| device.engine(problem));
    let mut engines = engines.collect::<Result<Vec<_>, _>>()?;
    if !json {
        table_row("task", ["mean return", "lowest", "highest"].map(String::from), "program")?;
    }

    let bar = Bar::new(programs.len() as u64, "programs");
    let (start, mut done) = (Instant::now(), 0);
    for part in programs.chunks(PART_EPISODES.div_ceil(args.states as usize * engines.len())) {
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
        bar.update(done, done * engines.len() as u64, start);
    }
    Ok(())
}

fn read_programs(args: &Args) -> Result<Vec<Program>> {
    let (source, text) = match (&args.program, args.file.as_deref()) {
        (Some(text), _) => ("--program".to_owned(), Ok(text.clone())),
        (None, Some(path)) if path != Path::new("-") => {
            (path.display().to_string(), std::fs::read_to_string(path))
        }
        (None, None) if std::io::stdin().is_terminal() => {
            let message = "give a file of programs, `-` for standard input, or --program";
            return Err(karel_gpu::Error::Invalid(message.into()).into());
        }
        (None, _) => ("standard input".to_owned(), std::io::read_to_string(std::io::stdin())),
    };
    let text = text.with_context(|| format!("cannot read {source}"))?;
    let programs = parse_programs(&text).with_context(|| source.clone())?;
    ensure!(!programs.is_empty(), "{source} is empty: it holds no program");
    Ok(programs)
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
