//! A task with everything else that decides a program's score.

use super::definition::Definition;
use super::grid::Cell;
use super::score::Weights;
use super::{Maps, Rules, Size, State, Task};
use crate::error::check_count;
use crate::lang::instruction::MAX_COUNT;
use crate::{Error, Result};
use std::collections::HashSet;

/// The benchmark's call limit, and the default for grids of up to 22x22 cells.
pub const DEFAULT_MAX_CALLS: u32 = 10_000;
const MAX_BENCHMARK_CELLS: usize = 22 * 22;
/// The default on larger grids, where the benchmark's limit would end programs that work.
const CALLS_PER_CELL: u32 = 100;
/// The highest call limit that may be set.
pub const MAX_CALLS: u32 = 10_000_000;
/// The most states that a problem may have. Above 25x25 the limit is 2^26 cells in all.
pub const MAX_STATES: u32 = 100_000;
const MAX_TOTAL_CELLS: usize = 1 << 26;

const _: () = assert!(MAX_CALLS < MAX_COUNT);

/// The call limit for a grid of this `size`, unless one is set.
pub fn default_max_calls(size: Size) -> u32 {
    match size.height.saturating_mul(size.width) {
        ..=MAX_BENCHMARK_CELLS => DEFAULT_MAX_CALLS,
        cells => (cells as u32).saturating_mul(CALLS_PER_CELL),
    }
}

/// What programs are scored on: a task, its initial states and the rules of execution.
#[derive(Clone, Debug)]
pub struct Problem {
    states: Vec<State>,
    rules: Rules,
    crashable: bool,
    max_calls: u32,
    pub(crate) weights: Weights,
    /// The cell that stands for each in the revisit rule, or none if each stands for itself.
    pub(crate) revisit_cells: Vec<u16>,
}

impl PartialEq for Problem {
    fn eq(&self, other: &Self) -> bool {
        (self.rules, self.crashable, self.max_calls, &self.states)
            == (other.rules, other.crashable, other.max_calls, &other.states)
    }
}

impl Problem {
    /// Starts from the thesis's set-up: its rules, the task's default size, states 0 to 15, no crashes and
    /// the call limit of [`default_max_calls`].
    pub fn builder(task: Task) -> ProblemBuilder {
        let (size, rules) = (task.default_size(), Rules::default());
        ProblemBuilder {
            task,
            rules,
            size,
            first_state: 0,
            states: None,
            crashable: false,
            max_calls: None,
        }
    }

    fn new(states: Vec<State>, rules: Rules, crashable: bool, max_calls: u32) -> Self {
        let (weights, size) = (Weights::new(&states), states[0].grid.size());
        let revisit_cells = (0..size.cells()).map(|cell| rules.revisit_cell(size, cell));
        let has_aliases = !revisit_cells.clone().eq(0..size.cells());
        let revisit_cells = revisit_cells.filter(|_| has_aliases).map(|cell| cell as u16).collect();
        Self { states, rules, crashable, max_calls, weights, revisit_cells }
    }

    /// The task.
    pub fn task(&self) -> Task {
        self.states[0].task
    }

    /// Whose rules it has.
    pub fn rules(&self) -> Rules {
        self.rules
    }

    pub(crate) fn definition(&self) -> &'static Definition {
        self.states[0].definition
    }

    /// The size of the grid.
    pub fn size(&self) -> Size {
        self.states[0].grid.size()
    }

    /// The initial states, of which there is at least one.
    pub fn states(&self) -> &[State] {
        &self.states
    }

    /// Whether an invalid action ends the episode.
    pub fn crashable(&self) -> bool {
        self.crashable
    }

    /// The call after this many ends the episode.
    pub fn max_calls(&self) -> u32 {
        self.max_calls
    }

    /// The same problem on other `states` of its task and size, of which there must be one.
    pub(crate) fn on_states(&self, states: Vec<State>) -> Self {
        Self::new(states, self.rules, self.crashable, self.max_calls)
    }

    /// The same problem on those of its states that `other` lacks, if there are any. Of states that were
    /// `drawn` only the picture counts, since Snake's later food follows from a map's place in its file.
    pub(crate) fn without_states_of(mut self, other: &Self, drawn: bool) -> Option<Self> {
        // Maps are filled up with walls, so one map may have another size in each problem.
        let (first, others) = (self.size(), other.size());
        let size = Size::new(first.height.max(others.height), first.width.max(others.width));
        let key = |state: &State| {
            let State { grid, robot, landmarks, .. } = state.padded(size);
            (grid, robot, Some(landmarks).filter(|_| !drawn))
        };
        let known: HashSet<_> = other.distinct_states().map(key).collect();
        self.states.retain(|state| !known.contains(&key(state)));
        (!self.states.is_empty())
            .then(|| Self::new(self.states, self.rules, self.crashable, self.max_calls))
    }

    /// Whether the revisit rule takes some cells for others.
    pub(crate) fn has_aliases(&self) -> bool {
        !self.revisit_cells.is_empty()
    }

    /// The cell that stands for `cell` in the revisit rule.
    #[inline]
    pub(crate) fn revisit_cell(&self, cell: Cell) -> Cell {
        self.revisit_cells.get(cell).map_or(cell, |&cell| cell.into())
    }

    /// One state of each kind, in the order that `weights` expects.
    pub(crate) fn distinct_states(&self) -> impl ExactSizeIterator<Item = &State> {
        (0..self.weights.distinct.len()).map(|kind| self.distinct_state(kind))
    }

    pub(crate) fn distinct_state(&self, kind: usize) -> &State {
        &self.states[self.weights.distinct[kind]]
    }
}

/// The settings of a [`Problem`], from [`Problem::builder`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct ProblemBuilder {
    task: Task,
    rules: Rules,
    size: Size,
    first_state: u32,
    states: Option<u32>,
    crashable: bool,
    max_calls: Option<u32>,
}

impl ProblemBuilder {
    /// Sets the rules, and with them the default number of states.
    pub fn rules(self, rules: Rules) -> Self {
        Self { rules, ..self }
    }

    /// Sets the size of the grid.
    pub fn size(self, size: Size) -> Self {
        Self { size, ..self }
    }

    /// Sets the number of the first state.
    pub fn first_state(self, first_state: u32) -> Self {
        Self { first_state, ..self }
    }

    /// Sets how many states are used, in order from the first. A task whose states are all drawn in its
    /// file uses none twice, and by default each once.
    pub fn states(self, states: u32) -> Self {
        Self { states: Some(states), ..self }
    }

    /// Sets whether an invalid action ends the episode.
    pub fn crashable(self, crashable: bool) -> Self {
        Self { crashable, ..self }
    }

    /// Sets the call limit.
    pub fn max_calls(self, max_calls: u32) -> Self {
        Self { max_calls: Some(max_calls), ..self }
    }

    /// Makes the initial states.
    ///
    /// # Errors
    /// If the task does not allow the size, or a number is 0 or past its limit.
    pub fn build(self) -> Result<Problem> {
        let Self { task, rules, size, first_state, .. } = self;
        let (definition, drawn) = (task.definition(rules), task.drawn_states());
        definition.check_size(size)?;
        let states = self.states.or(drawn).unwrap_or(rules.states()).min(drawn.unwrap_or(u32::MAX));
        check_count(&format!("the number of {size} states"), states.into(), most_states(size))?;
        let Some(last_state) = first_state.checked_add(states - 1) else {
            return Err(Error::Invalid(format!("state numbers end at {}", u32::MAX)));
        };
        self.finish(
            (first_state..=last_state)
                .map(|n| definition.state(task, size, n))
                .collect::<Result<_>>()?,
        )
    }

    /// Takes `maps` as the initial states, in place of the size and the numbered states.
    ///
    /// # Errors
    /// If a map lacks what the task needs, or a number is 0 or past its limit.
    pub fn build_on(self, maps: &Maps) -> Result<Problem> {
        let (task, size) = (self.task, maps.size());
        if maps.0.len() as u64 > most_states(size) {
            let most = most_states(size);
            return Err(Error::Content(format!("there may be at most {most} maps of {size}")));
        }
        let adopt =
            |(number, map)| Ok(task.definition(self.rules).adopt(task, map, number)?.padded(size));
        self.finish((0..).zip(&maps.0).map(adopt).collect::<Result<_>>()?)
    }

    fn finish(self, states: Vec<State>) -> Result<Problem> {
        let max_calls = self.max_calls.unwrap_or_else(|| default_max_calls(states[0].grid.size()));
        check_count("the call limit", max_calls.into(), MAX_CALLS.into())?;
        Ok(Problem::new(states, self.rules, self.crashable, max_calls))
    }
}

fn most_states(size: Size) -> u64 {
    u64::from(MAX_STATES).min((MAX_TOTAL_CELLS / size.cells()) as u64)
}
