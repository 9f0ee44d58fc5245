//! Snake, whose moving food and body no table can hold. shaders/snake.wgsl is its twin.
//!
//! The body behind the robot has a class of its own, and the landmarks are the draws for food.

use super::State;
use super::definition::Mechanism;
use super::grid::{Board, Cell, Grid, Heading, MAX_MARKERS, Robot};
use super::judge::{Effect, Judge, MarkerLog, Performed, Reward};
use super::layouts::Start;
use super::numpy_rng::NumpyRng;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::ops::RangeInclusive;

const BODY: u8 = 1;
/// With these, the longest body's moves fit the 56 bits that a GPU's lane has for them.
pub(super) const MEALS: RangeInclusive<u32> = 1..=24;
pub(super) const LENGTHS: RangeInclusive<u32> = 2..=4;
/// Room for the longest tail.
const RING: usize = 32;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    pub meals: u32,
    /// The cells of the body before the first meal, with the robot's own.
    pub length: u32,
    /// Whether food and body are markers, as in LLM-GS.
    pub real_markers: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { meals: 20, length: 2, real_markers: false }
    }
}

impl Settings {
    /// The first food, and enough draws for any episode. `rng` has made the state of this `number`.
    pub fn food(self, start: &Start, rng: &mut NumpyRng, number: u32) -> Result<Vec<Cell>, String> {
        let (grid, first) = (&start.grid, start.only_marked_cell("first food")?);
        let mut draws = vec![first];
        if !self.real_markers {
            // At worst each meal rejects the next draw and its repeats.
            for _ in 1..self.meals {
                let rejected = draw(grid, rng);
                draws.push(rejected);
                while draws.last() == Some(&rejected) {
                    draws.push(draw(grid, rng));
                }
            }
            return Ok(draws);
        }
        let (rng, needed) = (&mut NumpyRng::new(number), (self.meals + self.length) as usize);
        if grid.open_cells().count() < needed {
            return Err(format!("{needed} open cells, for its body and its food"));
        }
        // Among more distinct cells than the body has, one is free.
        for meal in 1..self.meals {
            let mut distinct = HashSet::new();
            while distinct.len() <= (meal + self.length) as usize {
                draws.push(draw(grid, rng));
                distinct.extend(draws.last().copied());
            }
        }
        Ok(draws)
    }
}

fn draw(grid: &Grid, rng: &mut NumpyRng) -> Cell {
    rng.cell_where(grid, 1..grid.size().width - 1, |cell| !grid.is_wall(cell))
}

pub(crate) struct Snake<const REAL_MARKERS: bool> {
    meals: u32,
    /// The landmark that is the current food, and its cell.
    food: usize,
    food_cell: Cell,
    /// The body without the robot's own cell: entries `dropped..pushed` of a ring.
    tail: [u16; RING],
    pushed: usize,
    dropped: usize,
    longest_tail: usize,
}

impl<const REAL_MARKERS: bool> Snake<REAL_MARKERS> {
    /// Returns whether the cell had room.
    #[inline(always)]
    fn mark(grid: &mut impl Board, log: &mut impl MarkerLog, cell: Cell) -> bool {
        let markers = grid.markers(cell);
        if REAL_MARKERS && markers < MAX_MARKERS {
            log.add(grid, cell, markers);
        }
        !REAL_MARKERS || markers < MAX_MARKERS
    }

    #[inline(always)]
    fn unmark(grid: &mut impl Board, log: &mut impl MarkerLog, cell: Cell) {
        if REAL_MARKERS && grid.markers(cell) > 0 {
            log.take(grid, cell, grid.markers(cell));
        }
    }
}

impl<const REAL_MARKERS: bool> Judge for Snake<REAL_MARKERS> {
    const JUDGES_MOVES: bool = true;
    const MAY_IGNORE_MARKERS: bool = !REAL_MARKERS;
    const HAS_TRAIL: bool = true;

    #[inline(always)]
    fn trail(&self) -> (usize, usize) {
        (self.pushed, self.longest_tail)
    }

    #[inline(always)]
    fn new(state: &State) -> Self {
        let Mechanism::Snake(Settings { length, .. }) = state.definition.mechanism else {
            unreachable!("the mechanism chooses the judge")
        };
        let (food_cell, longest_tail) = (state.landmarks[0], length as usize - 1);
        Self { meals: 0, food: 0, food_cell, tail: [0; RING], pushed: 0, dropped: 0, longest_tail }
    }

    #[inline(always)]
    fn judge(
        &mut self,
        step: Performed,
        grid: &mut impl Board,
        log: &mut impl MarkerLog,
        state: &State,
    ) -> Reward {
        let Robot { cell, heading } = step.robot;
        let origin = if let Effect::Advanced { from } = step.effect { Some(from) } else { None };
        let (ate, mut had_room) = (cell == self.food_cell, true);
        if ate {
            (self.meals, self.longest_tail) = (self.meals + 1, self.longest_tail + 1);
            Self::unmark(grid, log, cell);
            if self.meals < state.denominator {
                loop {
                    self.food += 1;
                    self.food_cell = state.landmarks[self.food];
                    let is_rejected = match (REAL_MARKERS, self.food_cell) {
                        (true, food) => {
                            food == cell || Some(food) == origin || grid.class(food) == BODY
                        }
                        (false, food) => food == cell && heading == Heading::East,
                    };
                    if !is_rejected {
                        break;
                    }
                }
                had_room = Self::mark(grid, log, self.food_cell);
            }
        }
        if let Some(from) = origin {
            if grid.class(cell) == BODY {
                return Reward::Fail;
            }
            grid.set_class(from, BODY);
            had_room &= Self::mark(grid, log, from);
            self.tail[self.pushed % RING] = from as u16;
            self.pushed += 1;
            if self.pushed - self.dropped > self.longest_tail {
                let oldest = self.tail[self.dropped % RING].into();
                grid.set_class(oldest, 0);
                Self::unmark(grid, log, oldest);
                self.dropped += 1;
            }
        }
        match (had_room, ate) {
            (false, _) => Reward::Invalid(ate.into()),
            (true, true) => Reward::Points(1),
            (true, false) => Reward::None,
        }
    }

    fn food(&self, state: &State) -> Option<Cell> {
        (self.meals < state.denominator).then_some(self.food_cell)
    }
}
