//! Scores as 32-bit integers, for problems whose common denominator allows it.
//!
//! A program's shortfall is how far its score lies below 1, in units of that denominator. It is a
//! sum over the states that only grows, so a scan can drop a neighbour before the last state.

use super::ceiling::EVENT_SETS;
use super::{Score, State};
use crate::lang::Action;
use crate::lang::compiler::Actions;
use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive};

#[derive(Clone, Debug)]
pub(crate) struct Shortfalls {
    /// For each distinct state: its denominator, and the units that one of its points is worth.
    pub states: Vec<(u32, u32)>,
    /// The units in a score of 1.
    whole: u32,
    /// The least that each distinct state adds, for each set of events.
    pub least_by_state: Vec<[u32; EVENT_SETS]>,
    /// The least that a program can have, for each set of actions.
    pub least: [u32; Actions::SETS],
}

impl Shortfalls {
    /// From each distinct state and its number of copies. `None` if a score of -1 would not fit.
    pub fn new<'a>(
        states: impl Iterator<Item = (&'a State, i64)>,
        whole: &BigInt,
        count: usize,
    ) -> Option<Self> {
        let whole = whole.to_i32()? as u32;
        let weigh = |(state, copies): (&State, i64)| {
            let weight = whole / count as u32 / state.denominator * copies as u32;
            let least = state
                .definition
                .ceilings(state)
                .map(|ceiling| (state.denominator - ceiling) * weight);
            ((state.denominator, weight), least)
        };
        let (states, least_by_state) = states.map(weigh).unzip();
        let mut shortfalls = Self { states, whole, least_by_state, least: [0; _] };
        shortfalls.least = std::array::from_fn(|set| {
            (0..shortfalls.states.len())
                .map(|kind| shortfalls.least_on(kind, Actions(set as u32)))
                .sum()
        });
        Some(shortfalls)
    }

    /// What so many `points` on a distinct state add.
    #[inline]
    pub fn of(&self, kind: usize, points: i32) -> u32 {
        let (denominator, weight) = self.states[kind];
        (denominator as i32 - points) as u32 * weight
    }

    /// The least that a distinct state adds for a program with these `actions`.
    #[inline]
    pub fn least_on(&self, kind: usize, actions: Actions) -> u32 {
        self.least_by_state[kind][events_of(actions)]
    }

    /// Exactly the shortfalls below this one belong to scores above `score`.
    pub fn to_beat(&self, score: &Score) -> u32 {
        let (numerator, denominator) = (score.0.numer(), score.0.denom());
        let units = match (numerator.to_i32(), denominator.to_u32()) {
            (Some(units), Some(denominator)) if denominator == self.whole => units.into(),
            _ => {
                let units = (numerator * self.whole).div_floor(denominator);
                units.to_i64().unwrap_or(if units.is_positive() { i64::MAX } else { -1 << 40 })
            }
        };
        (i64::from(self.whole) - units).clamp(0, u32::MAX.into()) as u32
    }

    pub fn score(&self, shortfall: u32) -> Score {
        let units = i64::from(self.whole) - i64::from(shortfall);
        Score(BigRational::new_raw(units.into(), self.whole.into()))
    }
}

/// The set of events that a program with these `actions` can cause.
#[inline]
pub(crate) fn events_of(actions: Actions) -> usize {
    let [moves, picks, puts] = [Action::Move, Action::PickMarker, Action::PutMarker]
        .map(|action| usize::from(actions.has(action)));
    moves | picks << 1 | puts << 2
}
