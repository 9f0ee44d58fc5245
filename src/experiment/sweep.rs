//! The convergence sweep of the thesis's Figures 4.4 and 4.5.

use crate::Result;
use crate::engine::Engine;
use crate::error::check_count;
use crate::search::{Climb, HillClimbing};
use crate::world::Score;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::ToPrimitive;

/// The number of targets: 0, 0.01 and so on up to 1.
pub const TARGETS: usize = 101;
/// The most climbs that a sweep may have.
pub const MAX_RESTARTS: u64 = 1_000_000_000;

/// Runs the climbs numbered 0 to `restarts - 1` and tallies where they end. `progress` sees the
/// number of finished climbs and the evaluations so far, after each batch.
///
/// # Errors
/// If `restarts` or a setting is 0 or past its limit, or the engine fails.
pub fn sweep(
    engine: &mut dyn Engine,
    settings: &HillClimbing,
    restarts: u64,
    mut progress: impl FnMut(Progress),
) -> Result<Convergence> {
    check_count("the number of restarts", restarts, MAX_RESTARTS)?;
    let mut tally = Convergence {
        restarts: 0,
        evaluations: 0,
        total: BigRational::default(),
        reached: [0; TARGETS],
    };
    let mut climbs = settings.climbs(0..restarts)?;
    while let Some(finished) = climbs.advance(engine)? {
        finished.iter().for_each(|climb| tally.add(climb));
        progress(Progress { finished: tally.restarts, evaluations: climbs.evaluations() });
    }
    Ok(tally)
}

/// How far a sweep has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The climbs that have finished.
    pub finished: u64,
    /// The evaluations of all climbs, unfinished ones included.
    pub evaluations: u64,
}

/// Where the climbs of a sweep ended. Its sums are exact, so their order does not matter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Convergence {
    restarts: u64,
    evaluations: u64,
    total: BigRational,
    reached: [u64; TARGETS],
}

impl Convergence {
    /// The number of climbs.
    pub fn restarts(&self) -> u64 {
        self.restarts
    }

    /// The evaluations of all climbs, counted as if each ran alone.
    pub fn evaluations(&self) -> u64 {
        self.evaluations
    }

    /// The mean of the scores at which the climbs ended.
    pub fn mean_score(&self) -> Score {
        Score(&self.total / BigInt::from(self.restarts))
    }

    /// At index i, the share of climbs that ended at a score of at least i / 100.
    pub fn rates(&self) -> [f64; TARGETS] {
        self.reached.map(|climbs| climbs as f64 / self.restarts as f64)
    }

    fn add(&mut self, climb: &Climb) {
        let score = &climb.best().score.0;
        self.restarts += 1;
        self.evaluations += climb.evaluations;
        self.total += score;
        // A negative score reaches no target.
        if let Some(hundredths) = (score * BigInt::from(100)).floor().to_integer().to_usize() {
            self.reached[..=hundredths].iter_mut().for_each(|climbs| *climbs += 1);
        }
    }
}
