//! `karel-gpu show`.

use super::input::Programs;
use super::options::World;
use super::output;
use super::usage_error;
use super::values::number;
use anyhow::{Context, Result, ensure};
use console::{Term, style};
use karel_gpu::report::{TraceRecord, write_gif};
use karel_gpu::world::{Ending, Frame, Replay, Scene, Task};
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Args {
    /// A task's name or file
    #[arg(long, value_parser = Task::open)]
    task: Task,
    #[command(flatten)]
    programs: Programs,
    /// Run the programs one after another in one world, as one policy
    #[arg(long)]
    compose: bool,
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
    world: World,
}

/// Keeps `--gif FILE`, taken for a flag and a file of programs, from overwriting that file.
fn gif_path(text: &str) -> Result<PathBuf, &'static str> {
    let is_gif = text.to_ascii_lowercase().ends_with(".gif");
    is_gif.then(|| text.into()).ok_or("expected the name of a file to write, ending in .gif")
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let mut setup = args.world.options(&args.task.into())?.setup(&args.task.into(), None)?;
    setup.states = 1;
    let index;
    (index, setup.first_state) =
        if setup.maps.is_some() { (args.state as usize, 0) } else { (0, args.state) };
    let problem = &setup.problems()?[0];
    let Some(state) = problem.states().get(index) else {
        let last = problem.states().len() - 1;
        return Err(usage_error(format!(
            "--state must be from 0 to {last}, the number of the last map"
        )));
    };
    let (mut policies, name) = (args.programs.policies(args.compose)?, args.programs.name());
    let mut next = || policies.next().transpose().with_context(|| name.clone());
    let program = &next()?.with_context(|| format!("{name} is empty: it holds no program"))?;
    ensure!(
        next()?.is_none(),
        "show replays one program, or with --compose one list, and {name} has more"
    );

    let (replay, delay) =
        (Replay::composed(problem, program, state), Duration::from_millis(args.delay));
    match &args.gif {
        Some(path) => write_gif(&replay, path, delay)?,
        None if json => {}
        None => output::rules(problem.rules()).and_then(|()| play(&replay, delay))?,
    }
    if replay.trace().ending == Ending::CallLimit {
        output::note_call_limit(problem.task(), "this episode");
    }
    if json {
        return output::json_line(&TraceRecord::new(problem, program, args.state, state, &replay));
    }
    let (trace, line) = (replay.trace(), replay.last_line() + 1);
    let (actions, total) = (trace.outcome.actions, trace.outcome.to_f64());
    let plural = if actions == 1 { "" } else { "s" };
    output::line(format_args!(
        "Return {total:.4} after {actions} action{plural}. The episode ended at line {line} because {}.",
        trace.ending
    ))
}

/// Redraws in place on a terminal, and prints one frame after another anywhere else.
fn play(replay: &Replay, delay: Duration) -> Result<()> {
    let terminal = Term::stdout();
    let mut drawn = 0;
    replay.play(|frame| {
        let mut lines = frame_lines(replay, &frame, terminal.size_checked());
        if terminal.is_term() {
            std::thread::sleep(if drawn > 0 { delay } else { Duration::ZERO });
            terminal.move_cursor_up(drawn)?;
            terminal.clear_to_end_of_screen()?;
            drawn = lines.len();
        } else {
            lines.push(String::new());
        }
        output::line(lines.join("\n"))
    })
}

/// The grid with the program beside it. On a `screen` of so many rows and columns, only the parts
/// around the robot and the running statement that fit.
fn frame_lines(replay: &Replay, frame: &Frame, screen: Option<(u16, u16)>) -> Vec<String> {
    let (rows, columns) =
        screen.map_or((usize::MAX, usize::MAX), |(r, c)| (usize::from(r).max(5) - 3, c.into()));
    let around = |centre: usize, length: usize, room: usize| {
        let start = centre.saturating_sub(room / 2).min(length.saturating_sub(room));
        start..length.min(start.saturating_add(room))
    };
    let (size, robot) = (frame.scene.size(), frame.scene.robot());
    let grid_columns = around(robot.column, size.width, columns / 3);
    let grid_row = |row| {
        grid_columns
            .clone()
            .flat_map(|column| [symbol(&frame.scene, row, column), ' '])
            .collect::<String>()
    };
    let mut grid = around(robot.row, size.height, rows).map(grid_row);

    let listing_line = |index: usize| {
        let is_running = index == frame.line;
        let text = format!(
            "{}{:3} {}",
            if is_running { "=>" } else { "  " },
            index + 1,
            replay.listing()[index]
        );
        if is_running { style(text).reverse().to_string() } else { text }
    };
    let mut listing = around(frame.line, replay.listing().len(), rows).map(listing_line);

    let action = frame.step.map_or("start", |step| step.action.name());
    let under = frame.scene.tile(robot.row, robot.column).markers;
    let mut lines = vec![format!(
        "Action {}: {action}. Return {:.4}. Markers under the robot: {under}",
        frame.number, frame.total
    )];
    while let (left, right) = (grid.next(), listing.next())
        && (left.is_some() || right.is_some())
    {
        let line = format!(
            "{:1$} {2}",
            left.unwrap_or_default(),
            2 * grid_columns.len(),
            right.unwrap_or_default()
        );
        lines.push(line.trim_end().into());
    }
    lines.iter().map(|line| console::truncate_str(line, columns, "").into()).collect()
}

fn symbol(scene: &Scene, row: usize, column: usize) -> char {
    let (tile, robot) = (scene.tile(row, column), scene.robot());
    match tile.markers {
        _ if (row, column) == (robot.row, robot.column) => robot.heading.arrow(),
        _ if tile.wall => tile.symbol.unwrap_or('#'),
        _ if tile.food => '*',
        0 if tile.special => tile.symbol.unwrap_or('+'),
        0 => '.',
        markers => char::from_digit(markers.into(), 10).unwrap_or('X'),
    }
}
