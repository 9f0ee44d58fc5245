//! Scores as 32-bit integers, for problems whose common denominator allows it.
//!
//! A program's shortfall is how far its score lies below 1, in units of that denominator. It is a
//! sum over the states that only grows, so a scan can drop a neighbour before the last state.

use super::Score;
use super::rules::Ceiling;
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
    ceiling: Ceiling,
    /// The least that a program can have, for each set of actions.
    pub least: [u32; Actions::SETS],
}

impl Shortfalls {
    /// From each distinct state's denominator and number of copies. `None` if a score of -1 would
    /// not fit.
    pub fn new(
        states: impl Iterator<Item = (u32, i64)>,
        whole: &BigInt,
        count: usize,
        ceiling: Ceiling,
    ) -> Option<Self> {
        let whole = whole.to_i32()? as u32;
        let weigh = |(denominator, copies): (u32, i64)| {
            (denominator, whole / count as u32 / denominator * copies as u32)
        };
        let mut shortfalls =
            Self { states: states.map(weigh).collect(), whole, ceiling, least: [0; _] };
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
        self.of(kind, (self.ceiling)(actions, self.states[kind].0) as i32)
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
