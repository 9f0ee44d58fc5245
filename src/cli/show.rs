//! `karel-gpu show`.

use super::input::{self, Policy, Programs};
use super::options::Worlds;
use super::space::refuse_unless;
use super::values::number;
use super::{output, player, usage_error};
use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use karel_gpu::engine::Device;
use karel_gpu::experiment::{Experiment, Found, Setup};
use karel_gpu::lang::Composition;
use karel_gpu::report::{TraceRecord, write_gif};
use karel_gpu::world::{Ending, Replay, Task};
use std::path::PathBuf;
use std::time::Duration;

/// So many programs are scored at once, in the search for the best.
const PART: usize = 256;

#[derive(clap::Args)]
pub struct Args {
    /// A task's name or file [default: the program's own, in a run folder or a table]
    #[arg(long, value_parser = Task::open)]
    task: Option<Task>,
    #[command(flatten)]
    programs: Programs,
    /// Run the programs one after another in one world, as one policy
    #[arg(long)]
    compose: bool,
    /// Which of several programs to show: its number from 1, `last` or `best` [default for a run
    /// folder: best]
    #[arg(long, value_name = "WHICH")]
    pick: Option<Pick>,
    /// Pick among the programs of this seed alone
    #[arg(long, value_name = "N", value_parser = number::<u64>(0..=u64::MAX))]
    seed: Option<u64>,
    /// Show the state on which the program has its lowest return
    #[arg(long, conflicts_with = "state")]
    worst: bool,
    /// The number of the initial state, or of the map, counted from 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[arg(value_parser = number::<u32>(0..=u32::MAX.into()))]
    state: u32,
    /// Write an animated GIF in place of showing the frames
    #[arg(long, value_name = "FILE", value_parser = gif_path, help_heading = "Output")]
    gif: Option<PathBuf>,
    /// Milliseconds between frames, on a terminal and in a GIF
    #[arg(long, value_name = "MS", default_value_t = 120, help_heading = "Output")]
    #[arg(value_parser = number::<u64>(0..=60_000))]
    delay: u64,
    #[command(flatten)]
    worlds: Worlds,
}

#[derive(Clone, Copy, PartialEq)]
enum Pick {
    Number(usize),
    Last,
    Best,
}

impl std::str::FromStr for Pick {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_lowercase().as_str() {
            "last" => Ok(Self::Last),
            "best" => Ok(Self::Best),
            _ => number(1..=u32::MAX.into())(text)
                .map(Self::Number)
                .map_err(|_| "expected a number from 1, `last` or `best`"),
        }
    }
}

/// Keeps `--gif FILE`, taken for a flag and a file of programs, from overwriting that file.
fn gif_path(text: &str) -> Result<PathBuf, &'static str> {
    let is_gif = text.to_ascii_lowercase().ends_with(".gif");
    is_gif.then(|| text.into()).ok_or("expected the name of a file to write, ending in .gif")
}

/// The programs to pick from, and their task. Several are narrowed down to those of the task and seed that were given.
fn candidates(args: &Args, run: Option<&Setup>) -> Result<(Task, Vec<Policy>)> {
    let mut all: Vec<Policy> = args.programs.policies(args.compose, Found::All)?.try_collect()?;
    ensure!(!all.is_empty(), "it holds no program");
    if let Some(seed) = args.seed {
        all.retain(|(_, origin)| origin.seed == Some(seed));
        ensure!(!all.is_empty(), "it has no program with seed {seed}");
    }
    let own = |(_, origin): &Policy| input::own_task(origin, run);
    let task = match args.task {
        Some(task) => task,
        None => {
            match all.iter().map(own).process_results(|tasks| tasks.unique().collect_vec())?[..] {
                [only] => only,
                ref tasks => {
                    return Err(usage_error(format!(
                        "give --task: it has programs of {}",
                        tasks.iter().join(", ")
                    )));
                }
            }
        }
    };
    // Programs that were all found on other tasks may be tried on this one.
    let is_own = |policy: &Policy| own(policy).is_ok_and(|own| own == task);
    if all.iter().any(is_own) {
        all.retain(is_own);
    }
    Ok((task, all))
}

fn pick(mut all: Vec<Composition>, pick: Option<Pick>, setup: &Setup) -> Result<Composition> {
    let count = all.len();
    let index = match pick {
        None if count > 1 => bail!(
            "show replays one program, or with --compose one list, and this has {count}; choose with --pick"
        ),
        None | Some(Pick::Last) => count - 1,
        Some(Pick::Number(number)) if number <= count => number - 1,
        Some(Pick::Number(_)) => {
            return Err(usage_error(format!("--pick must be from 1 to {count}")));
        }
        Some(Pick::Best) => {
            let (mut engine, mut scores) =
                (Device::cpu(None)?.engine(setup.problems()?.remove(0))?, Vec::new());
            for part in all.chunks(PART) {
                scores
                    .extend(engine.evaluate_composed(part)?.into_iter().map(|result| result.score));
            }
            scores.iter().position_min_by(|a, b| b.cmp(a)).expect("there is a program")
        }
    };
    Ok(all.swap_remove(index))
}

/// The number of the first state on which `program` has its lowest return.
fn worst_state(program: &Composition, setup: &Setup) -> Result<u32> {
    let mut engine = Device::cpu(None)?.engine(setup.problems()?.remove(0))?;
    let worst = engine.evaluate_composed(std::slice::from_ref(program))?[0].worst_states().next();
    let number = setup.first_state + worst.unwrap_or(0) as u32;
    output::note(match worst {
        Some(_) => {
            format!("the worst of {} states is state {number}", engine.problem().states().len())
        }
        None => format!("the program solves all {} states", engine.problem().states().len()),
    });
    Ok(number)
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let (experiment, name) = (args.programs.experiment()?, args.programs.name());
    let run = experiment.as_ref().map(Experiment::setup);
    let which = args.pick.or(run.map(|_| Pick::Best));
    refuse_unless(
        args.worst || which == Some(Pick::Best),
        "--worst or --pick best is given",
        &args.worlds.window(),
    )?;
    let (task, all) = candidates(args, run).with_context(|| name.clone())?;
    let mut stated = None;
    if args.task.is_none() {
        input::add_stated(&mut stated, task, &all[0].1);
    }
    let mut setup = args.worlds.setup(task, run.or(stated.as_ref()))?;
    let program =
        &pick(all.into_iter().map(|(policy, _)| policy).collect(), which, &setup).context(name)?;
    let number = if args.worst { worst_state(program, &setup)? } else { args.state };
    let index;
    (index, setup.first_state, setup.states) =
        if setup.maps.is_some() { (number as usize, 0, 1) } else { (0, number, 1) };
    let problem = &setup.problems()?[0];
    let Some(state) = problem.states().get(index) else {
        let last = problem.states().len() - 1;
        return Err(usage_error(format!(
            "--state must be from 0 to {last}, the number of the last map"
        )));
    };

    let (replay, delay) =
        (Replay::composed(problem, program, state), Duration::from_millis(args.delay));
    match &args.gif {
        Some(path) => write_gif(&replay, path, delay)?,
        None if json => {}
        None => output::rules(problem.rules()).and_then(|()| player::play(&replay, delay))?,
    }
    if replay.trace().ending == Ending::CallLimit {
        output::note_call_limit(problem.task(), "this episode");
    }
    if json {
        return output::json_line(&TraceRecord::new(problem, program, number, state, &replay));
    }
    let (trace, line) = (replay.trace(), replay.last_line() + 1);
    let (actions, total) = (trace.outcome.actions, trace.outcome.to_f64());
    let rule = replay.broken_rule().map(|rule| format!(" {rule}")).unwrap_or_default();
    let plural = if actions == 1 { "" } else { "s" };
    output::line(format_args!(
        "Return {total:.4} after {actions} action{plural}. The episode ended at line {line} because {}.{rule}",
        trace.ending
    ))
}
