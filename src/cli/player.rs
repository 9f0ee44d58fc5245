//! Shows an episode as text, frame by frame. On a terminal, keys steer it.

use super::output;
use anyhow::Result;
use console::{Term, style};
use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use crossterm::terminal::{disable_raw_mode, enable_raw_mode};
use karel_gpu::world::{Frame, Replay, Scene};
use std::time::{Duration, Instant};

const KEYS: &str = "space: pause or play; ← →: step; home, end: jump; q: quit";

/// Redraws in place on a terminal, and prints one frame after another anywhere else.
pub fn play(replay: &Replay, delay: Duration) -> Result<()> {
    if !Term::stdout().is_term() {
        return replay
            .play(|frame| output::line(frame_lines(replay, &frame, None).join("\n") + "\n"));
    }
    let last = replay.trace().steps.len();
    let mut player = Player {
        keyboard: Keyboard::open(),
        delay,
        last,
        drawn: 0,
        is_paused: false,
        is_steered: false,
    };
    // An episode runs only forwards, so a step back runs it again.
    let mut wanted = 0;
    loop {
        let played = replay.play(|frame| {
            if frame.number < wanted {
                return Ok(());
            }
            let next = player.show(replay, &frame).map_err(Stop::Fault)?;
            wanted = next.ok_or(Stop::Quit)?;
            if wanted > frame.number { Ok(()) } else { Err(Stop::Back) }
        });
        match played {
            Err(Stop::Back) => {}
            Err(Stop::Fault(fault)) => return Err(fault),
            Ok(()) | Err(Stop::Quit) => return Ok(()),
        }
    }
}

enum Stop {
    Back,
    Quit,
    Fault(anyhow::Error),
}

/// While it lives, the terminal passes on each key at once.
struct Keyboard;

impl Keyboard {
    /// `None` for a process that has no terminal to read from.
    fn open() -> Option<Self> {
        enable_raw_mode().ok().map(|()| Self)
    }

    /// The next key that is pressed by the `deadline`.
    fn key(&self, deadline: Option<Instant>) -> Result<Option<KeyEvent>> {
        while deadline.map_or(Ok(true), |deadline| {
            event::poll(deadline.saturating_duration_since(Instant::now()))
        })? {
            if let Event::Key(key @ KeyEvent { kind: KeyEventKind::Press, .. }) = event::read()? {
                return Ok(Some(key));
            }
        }
        Ok(None)
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        let _ = disable_raw_mode();
    }
}

struct Player {
    keyboard: Option<Keyboard>,
    delay: Duration,
    /// The number of the last frame.
    last: usize,
    /// The lines on the screen.
    drawn: usize,
    is_paused: bool,
    /// Once a key has been pressed, it waits at the end.
    is_steered: bool,
}

impl Player {
    /// Draws a `frame`, and gives the number of the one to show next, unless it is time to quit.
    fn show(&mut self, replay: &Replay, frame: &Frame) -> Result<Option<usize>> {
        let (terminal, number) = (Term::stdout(), frame.number);
        let (screen, is_last) = (terminal.size_checked(), number == self.last);
        self.is_paused |= is_last;
        let mut lines = frame_lines(replay, frame, screen);
        let is_over = is_last && !self.is_steered;
        if self.keyboard.is_some() && !is_over {
            let state = if is_last {
                "The end. "
            } else if self.is_paused {
                "Paused. "
            } else {
                ""
            };
            let columns = screen.map_or(usize::MAX, |(_, columns)| columns.into());
            lines.push(console::truncate_str(&format!("{state}{KEYS}"), columns, "").into());
        }
        terminal.move_cursor_up(std::mem::replace(&mut self.drawn, lines.len()))?;
        terminal.clear_to_end_of_screen()?;
        output::line(lines.join("\r\n") + "\r")?;
        if is_over { Ok(None) } else { self.next(number) }
    }

    fn next(&mut self, number: usize) -> Result<Option<usize>> {
        let Some(keyboard) = &self.keyboard else {
            std::thread::sleep(self.delay);
            return Ok(Some(number + 1));
        };
        let deadline = (!self.is_paused).then(|| Instant::now() + self.delay);
        while let Some(key) = keyboard.key(deadline)? {
            let (next, is_paused) = match key.code {
                KeyCode::Char('c' | 'd') if key.modifiers == KeyModifiers::CONTROL => {
                    return Ok(None);
                }
                KeyCode::Char('q') | KeyCode::Esc => return Ok(None),
                KeyCode::Char(' ') => (number, !self.is_paused),
                KeyCode::Left | KeyCode::Char('h') => (number.saturating_sub(1), true),
                KeyCode::Right | KeyCode::Char('l') => (self.last.min(number + 1), true),
                KeyCode::Home | KeyCode::Char('g') => (0, true),
                KeyCode::End | KeyCode::Char('G') => (self.last, true),
                _ => continue,
            };
            (self.is_paused, self.is_steered) = (is_paused, true);
            return Ok(Some(next));
        }
        Ok(Some(number + 1))
    }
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
