//! An episode picture by picture, for showing it.

use super::definition::Class;
use super::grid::{Board, Cell, Grid, Robot};
use super::reference::{self, Event, Trace, TraceStep};
use super::{Pose, Problem, Size, State};
use crate::lang::listing::Listing;
use crate::lang::{Composition, Program, Statement};

/// The world at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Scene<'a> {
    pub(super) grid: &'a Grid,
    pub(super) robot: Robot,
    pub(super) food: Option<Cell>,
    pub(super) classes: &'static [Class],
}

/// What a cell of a [`Scene`] holds, apart from the robot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Tile {
    /// Whether it is a wall.
    pub wall: bool,
    /// Its markers.
    pub markers: u8,
    /// Whether it has a class other than `floor`, as stairs, goals and the snake's body do.
    pub special: bool,
    /// What its class is drawn as, if a task's file has brought in that class.
    pub symbol: Option<char>,
    /// Whether Snake's food is on it.
    pub food: bool,
}

impl Scene<'_> {
    /// The size of the grid.
    pub fn size(&self) -> Size {
        self.grid.size()
    }

    /// The robot.
    pub fn robot(&self) -> Pose {
        self.grid.pose(self.robot)
    }

    /// A cell inside the grid.
    pub fn tile(&self, row: usize, column: usize) -> Tile {
        let (grid, cell) = (self.grid, self.grid.cell(row, column));
        let (wall, markers) = (grid.is_wall(cell), grid.markers(cell));
        let (special, symbol) =
            (grid.class(cell) != 0, self.classes[usize::from(grid.class(cell))].symbol);
        Tile { wall, markers, special, symbol, food: self.food == Some(cell) }
    }
}

/// The start of an episode, or the moment after an action.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Frame<'a> {
    /// The actions so far.
    pub number: usize,
    /// The last of them.
    pub step: Option<TraceStep>,
    /// The index of its line in [`Replay::listing`].
    pub line: usize,
    /// The return so far.
    pub total: f64,
    /// The world.
    pub scene: Scene<'a>,
}

/// An episode that can be played any number of times.
pub struct Replay<'a> {
    problem: &'a Problem,
    state: &'a State,
    bodies: Vec<Vec<Statement>>,
    listing: Listing,
    trace: Trace,
    last_line: usize,
}

impl<'a> Replay<'a> {
    /// Runs `program` from `state`, as [`reference::trace`] does.
    pub fn new(problem: &'a Problem, program: &Program, state: &'a State) -> Self {
        Self::composed(problem, &program.clone().into(), state)
    }

    /// The same for programs that run one after another.
    pub fn composed(problem: &'a Problem, programs: &Composition, state: &'a State) -> Self {
        let bodies: Vec<_> = programs.iter().map(Program::statements).collect();
        let listing = Listing::new(&bodies);
        let (trace, last) = reference::run(problem, &bodies, state, &mut |_| {});
        let last_line = last.map_or(listing.lines.len() - 1, |last| listing.line_of(last));
        Self { problem, state, bodies, listing, trace, last_line }
    }

    /// The program, with one statement a line.
    pub fn listing(&self) -> &[String] {
        &self.listing.lines
    }

    /// The size of the grid.
    pub fn size(&self) -> Size {
        self.state.grid.size()
    }

    /// The record of the episode.
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// A sentence that says which rule the last action broke, if the episode failed or crashed.
    pub fn broken_rule(&self) -> Option<String> {
        self.trace.breach.map(|breach| breach.describe(self.state.definition))
    }

    /// The index of the line at which the episode ended.
    pub fn last_line(&self) -> usize {
        self.last_line
    }

    /// Shows `watch` each frame, until it fails.
    ///
    /// # Errors
    /// The first error of `watch`.
    pub fn play<E>(&self, mut watch: impl FnMut(Frame) -> Result<(), E>) -> Result<(), E> {
        let (mut number, mut points, mut result) = (0, 0, Ok(()));
        reference::run(self.problem, &self.bodies, self.state, &mut |event| {
            let Event::Scene(statement, scene) = event else { return };
            let step = statement.map(|_| self.trace.steps[number - 1]);
            points += step.map_or(0, |step| step.points);
            let line = statement.map_or(0, |statement| self.listing.line_of(statement));
            let total = f64::from(points) / f64::from(self.state.denominator);
            if result.is_ok() {
                result = watch(Frame { number, step, line, total, scene });
            }
            number += 1;
        });
        result
    }
}
