//! `karel-gpu simplify`.

use super::input::Programs;
use super::options::{Hardware, World};
use super::output;
use super::progress::Bar;
use super::values::count;
use anyhow::Result;
use karel_gpu::report::SimplifiedRecord;
use karel_gpu::search::{SIMPLIFY_STATES, simplify};
use karel_gpu::world::{MAX_STATES, Task};

#[derive(clap::Args)]
pub struct Args {
    /// A task's name or file
    #[arg(long, value_parser = Task::open)]
    task: Task,
    #[command(flatten)]
    programs: Programs,
    /// The states on which no return may fall [default: 1000, or all of a task's own maps]
    #[arg(long, value_name = "N", conflicts_with = "maps", help_heading = "World")]
    #[arg(value_parser = count::<u32>(MAX_STATES.into()))]
    states: Option<u32>,
    #[command(flatten)]
    world: World,
    #[command(flatten)]
    hardware: Hardware,
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let (tasks, programs) = (args.task.into(), args.programs.read()?.0);
    let mut world = args.world.options(&tasks)?;
    world.states = args.states;
    let problem = world.setup(&tasks, Some(SIMPLIFY_STATES))?.problems()?.remove(0);
    // Few programs are tried at once, so a GPU does not pay unless one is asked for.
    let (mut engine, bar) = (args.hardware.open_for(0)?.engine(problem)?, Bar::new());
    let (mut before, mut after) = (0, 0);
    bar.set_task(args.task);
    for (index, original) in programs.iter().enumerate() {
        let short = simplify(engine.as_mut(), original)?;
        (before, after) = (before + original.token_count(), after + short.program.token_count());
        bar.show(
            (index + 1) as f64 / programs.len() as f64,
            format!("{} tokens saved", before - after),
        );
        bar.suspend(|| match json {
            true => output::json_line(&SimplifiedRecord::new(engine.problem(), original, &short)),
            false => output::line(&short.program),
        })?;
    }
    drop(bar);
    let states = engine.problem().states().len();
    output::note(format_args!(
        "{before} tokens became {after}, with no lower return on any of {states} states"
    ));
    Ok(())
}
