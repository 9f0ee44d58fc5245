//! `karel-gpu solve`.

use super::options::{Hardware, World};
use super::progress::Bar;
use super::values::{count, number};
use super::{input, output};
use anyhow::Result;
use karel_gpu::experiment::{Solution, Solve};
use karel_gpu::search::MAX_BUDGET;
use karel_gpu::world::{MAX_STATES, TaskList};
use std::ops::ControlFlow;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A task's name or file, a comma list of them, or `all`
    #[arg(long)]
    task: TaskList,
    /// Another seed gives another program
    #[arg(long, value_name = "S", default_value_t = 0, value_parser = number::<u64>(0..=u64::MAX))]
    seed: u64,
    /// The most programs to score for each task [default: 6e6]
    #[arg(long, value_name = "N", value_parser = count::<u64>(MAX_BUDGET))]
    budget: Option<u64>,
    /// A TOML file of sampling weights and size limits [default: the thesis's]
    #[arg(long, value_name = "FILE")]
    grammar: Option<PathBuf>,
    /// The states that it may learn from [default: 2000, or all of a task's own maps]
    #[arg(long, value_name = "N", conflicts_with = "maps", help_heading = "World")]
    #[arg(value_parser = count::<u32>(MAX_STATES.into()))]
    states: Option<u32>,
    /// Test the program on these maps [default: other states of the task; none with --maps]
    #[arg(long, value_name = "FILE", help_heading = "World")]
    held_out_maps: Option<PathBuf>,
    #[command(flatten)]
    world: World,
    #[command(flatten)]
    hardware: Hardware,
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let mut world = args.world.options(&args.task)?;
    world.states = args.states;
    let mut solve = Solve::new(&args.task, &world)?;
    (solve.seed, solve.budget) = (args.seed, args.budget.unwrap_or(solve.budget));
    let grammar = args.grammar.as_deref().map(|path| input::grammar(path, str::parse));
    solve.grammar = grammar.transpose()?.unwrap_or_default();
    solve.held_out_maps = input::held_out_maps(args.held_out_maps.as_deref(), &solve.setup)?;
    solve.check()?;
    // A generation is too small to repay a GPU, unless one is asked for.
    let (device, bar) = (args.hardware.open_for(0)?, Bar::new());
    for (index, &task) in solve.setup.tasks.iter().enumerate() {
        bar.set_task(task);
        let solution = solve.run(&device, task, |evaluations, best| {
            let done = (index as f64 + evaluations as f64 / solve.budget as f64)
                / solve.setup.tasks.len() as f64;
            bar.show(done, format!("best return {best:.4}"));
            ControlFlow::Continue(())
        })?;
        bar.suspend(|| if json { output::json_line(&solution) } else { print(&solution) })?;
    }
    Ok(())
}

/// The figures are comments, so that `eval` and `show` read the output as it is.
fn print(solution: &Solution) -> Result<()> {
    let Solution { task, known_return, known_states, held_out_states, evaluations, .. } = solution;
    output::line(format_args!("# {task}, after {evaluations} evaluations"))?;
    output::line(format_args!(
        "# Return on the {known_states} states that it learned from: {known_return:.4}"
    ))?;
    output::line(match solution.held_out_return {
        Some(held_out) => {
            format!("# Return on {held_out_states} states that it never saw: {held_out:.4}")
        }
        None => "# There are no other states to test it on.".into(),
    })?;
    output::line(format_args!("{:#}", solution.program))
}
