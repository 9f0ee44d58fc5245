//! What a task's reward sees of an episode, and what it answers.

use super::grid::{Board, Cell, Robot};
use super::{Ending, State};

/// A task's reward, with whatever it remembers during an episode.
pub(crate) trait Judge {
    const JUDGES_MOVES: bool;
    /// False if the reward always depends on the markers.
    const MAY_IGNORE_MARKERS: bool;
    /// Whether it remembers where the robot has been, beyond what the grid's edits show.
    const HAS_TRAIL: bool;

    fn new(state: &State) -> Self;

    /// The moves so far, and how many of the last ones the trail holds.
    fn trail(&self) -> (usize, usize) {
        (0, 0)
    }

    /// The stage that a table has reached.
    fn stage(&self, _: &State) -> Option<usize> {
        None
    }

    /// Called after every action. It may change the grid, and its markers only through `log`.
    fn judge(
        &mut self,
        step: Performed,
        grid: &mut impl Board,
        log: &mut impl MarkerLog,
        state: &State,
    ) -> Reward;

    /// A moving target that the grid need not show.
    fn food(&self, _: &State) -> Option<Cell> {
        None
    }
}

/// Code that is generic over a task's reward; see `Definition::with_judge`.
pub(crate) trait WithJudge {
    type Output;
    fn call<J: Judge>(self) -> Self::Output;
}

/// What the revisit rule knows of the markers. Every change of them goes through it.
pub(crate) trait MarkerLog {
    /// The `nth` marker of `cell`, counted from 1, has come or gone.
    fn record(&mut self, cell: Cell, nth: u8, has_come: bool);

    /// For a cell that holds so many `markers`, and has room for more.
    #[inline(always)]
    fn add(&mut self, grid: &mut impl Board, cell: Cell, markers: u8) {
        grid.set_markers(cell, markers + 1);
        self.record(cell, markers + 1, true);
    }

    /// For a cell that holds so many `markers`, and at least one.
    #[inline(always)]
    fn take(&mut self, grid: &mut impl Board, cell: Cell, markers: u8) {
        grid.set_markers(cell, markers - 1);
        self.record(cell, markers, false);
    }
}

/// An action that has been performed.
#[derive(Clone, Copy)]
pub(crate) struct Performed {
    pub effect: Effect,
    /// The robot afterwards.
    pub robot: Robot,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    /// A turn, or an action that was invalid.
    None,
    Advanced {
        from: Cell,
    },
    Picked,
    Put,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reward {
    None,
    /// So many parts of the state's denominator.
    Points(i32),
    /// The same, from an action that counts as invalid.
    Invalid(i32),
    /// A reward of -1, which ends the episode.
    Fail,
}

impl Reward {
    /// Adds it to the `points`, which stay from `-whole` to `whole`. Returns the ending that it brings.
    #[inline(always)]
    pub fn settle(self, points: &mut i32, whole: i32) -> Option<Ending> {
        *points += match self {
            Self::None => return None,
            Self::Points(earned) | Self::Invalid(earned) => earned,
            Self::Fail => -whole,
        };
        if self != Self::Fail && -whole < *points && *points < whole {
            return None;
        }
        *points = (*points).min(whole).max(-whole);
        Some(if *points == whole { Ending::Solved } else { Ending::Failed })
    }
}
