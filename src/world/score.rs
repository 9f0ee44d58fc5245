//! Returns as exact fractions.

use super::State;
use super::shortfall::Shortfalls;
use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, ToPrimitive};
use std::collections::HashMap;
use std::sync::Arc;

/// How an episode came out. Its return is exactly `points / denominator`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The numerator of the return.
    pub points: i32,
    /// The points that make a return of 1 in this state.
    pub denominator: u32,
    /// The number of actions performed.
    pub actions: u32,
}

impl Outcome {
    /// The return, rounded to the nearest float.
    pub fn to_f64(self) -> f64 {
        f64::from(self.points) / f64::from(self.denominator)
    }
}

/// A mean return. It is an exact fraction, so comparing two never invents an improvement.
#[derive(
    Clone,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    serde_with::SerializeDisplay,
    serde_with::DeserializeFromStr,
)]
pub struct Score(pub(crate) BigRational);

impl Score {
    /// The score, rounded to the nearest float.
    pub fn to_f64(&self) -> f64 {
        match (self.0.numer().to_i32(), self.0.denom().to_i32()) {
            // Both are exact as floats, so this rounds once too.
            (Some(numerator), Some(denominator)) => f64::from(numerator) / f64::from(denominator),
            _ => self.0.to_f64().expect("the denominator is not zero"),
        }
    }

    /// The threshold that a score beats exactly if it rounds to more than `float`. So a score that has been through
    /// [`Self::to_f64`] is not beaten by its equal. `None` for NaN.
    pub fn threshold(float: f64) -> Option<Self> {
        let float = float.clamp(-2.0, 1.0);
        // Nothing beats 1, and an engine knows that only of 1 itself.
        let next = if float == 1.0 { float } else { float.next_up() };
        Some(Self(
            (BigRational::from_float(float)? + BigRational::from_float(next)?) / BigInt::from(2),
        ))
    }

    /// Whether the score is 1, which no program can beat.
    pub fn is_perfect(&self) -> bool {
        self.0.is_one()
    }

    /// The exact mean of the returns of `outcomes`, or 0 if there are none.
    pub fn mean_of(outcomes: &[Outcome]) -> Self {
        let fraction = |o: &Outcome| BigRational::new(o.points.into(), o.denominator.into());
        let sum: BigRational = outcomes.iter().map(fraction).sum();
        Self(sum / BigInt::from(outcomes.len().max(1)))
    }
}

/// A fraction in lowest terms, such as `13/36`.
impl std::fmt::Display for Score {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let lowest = self.0.reduced();
        write!(f, "{}/{}", lowest.numer(), lowest.denom())
    }
}

impl std::str::FromStr for Score {
    type Err = crate::Error;

    fn from_str(text: &str) -> crate::Result<Self> {
        text.parse()
            .map(Self)
            .map_err(|_| crate::Error::Content(format!("{text:?} is no fraction")))
    }
}

/// Finds the distinct ones among a problem's states, which the engines run once each, and weighs
/// their points into a [`Score`].
#[derive(Clone, Debug)]
pub(crate) struct Weights {
    /// The first state of each kind, in order of denominator.
    pub distinct: Vec<usize>,
    /// For each state, its kind's index in `distinct`.
    pub kind_of: Vec<usize>,
    /// How many states there are of each kind.
    copies: Vec<i64>,
    /// For each denominator: how many kinds have it, and its factor to the common one.
    groups: Vec<(usize, BigInt)>,
    /// TopOff's passes 128 bits on wide grids.
    denominator: BigInt,
    pub shortfalls: Option<Arc<Shortfalls>>,
}

impl Weights {
    pub fn new(states: &[State]) -> Self {
        let mut order: Vec<usize> = (0..states.len()).collect();
        order.sort_by_key(|&index| states[index].denominator);
        let (mut distinct, mut copies) = (Vec::new(), Vec::new());
        let mut kind_of = vec![0; states.len()];
        let mut kinds = HashMap::new();
        for index in order {
            let kind = *kinds.entry(&states[index]).or_insert_with(|| {
                distinct.push(index);
                copies.push(0);
                distinct.len() - 1
            });
            kind_of[index] = kind;
            copies[kind] += 1;
        }

        let denominators: Vec<u32> = distinct.iter().map(|&i| states[i].denominator).collect();
        let runs = || denominators.chunk_by(u32::eq);
        let common = runs().fold(BigInt::one(), |common, run| common.lcm(&run[0].into()));
        let groups = runs().map(|run| (run.len(), &common / run[0])).collect();
        let denominator = common * states.len();
        let kinds = distinct.iter().map(|&index| &states[index]).zip(copies.iter().copied());
        let shortfalls = Shortfalls::new(kinds, &denominator, states.len()).map(Arc::new);
        Self { distinct, kind_of, copies, groups, denominator, shortfalls }
    }

    /// The score for one number of `points` per distinct state.
    pub fn score(&self, points: impl Iterator<Item = i32>) -> Score {
        if let Some(shortfalls) = &self.shortfalls {
            return shortfalls
                .score(points.enumerate().map(|(kind, points)| shortfalls.of(kind, points)).sum());
        }
        let mut weighted = points.zip(&self.copies).map(|(p, copies)| i64::from(p) * copies);
        let group_total = |(kinds, factor): &(usize, BigInt)| {
            factor * weighted.by_ref().take(*kinds).sum::<i64>()
        };
        let total = self.groups.iter().map(group_total).sum();
        // Left unreduced: scores with one denominator compare by numerator alone.
        Score(BigRational::new_raw(total, self.denominator.clone()))
    }
}
