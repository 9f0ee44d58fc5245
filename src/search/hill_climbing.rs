//! Hill climbing's settings, and independent climbs.

use super::Climb;
use super::pool::{MAX_RUNNING, Pool, Start};
use crate::Result;
use crate::engine::Engine;
use crate::error::check_count;
use crate::lang::Sampler;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The most neighbours that a step may look at.
pub const MAX_K: u32 = 1_000_000_000;
/// The most programs that an engine may be given at once.
pub const MAX_BATCH: u32 = 1 << 23;

/// Which of several better neighbours to move to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Accept {
    /// The first neighbour that is better, as in the thesis's code
    #[default]
    First,
    /// The best of all K neighbours, as in the thesis's Algorithm 1
    Best,
}

/// How a climb moves. The default is the thesis's: deep mutation and first improvement.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HillClimbing {
    /// What draws initial programs and neighbours.
    #[serde(flatten)]
    pub sampler: Sampler,
    /// Which better neighbour a climb moves to.
    pub accept: Accept,
    /// The most programs that an engine is given at once, if not its own choice. It changes no
    /// result.
    #[serde(skip)]
    pub batch: Option<u32>,
}

impl HillClimbing {
    /// Prepares the climbs with these `numbers`, which end when `k` neighbours in a row are no
    /// better. A climb does not depend on which others run beside it.
    ///
    /// # Errors
    /// If `k` or the batch size is 0 or past its limit.
    pub fn climbs(&self, k: u32, seed: u64, numbers: Range<u64>) -> Result<Climbs> {
        self.check(k)?;
        Ok(Climbs {
            pool: Pool::new(self.clone()),
            k,
            seed,
            unstarted: numbers,
            finished_evaluations: 0,
        })
    }

    pub(crate) fn check(&self, k: u32) -> Result<()> {
        check_count("K", k.into(), MAX_K.into())?;
        check_count("the batch size", self.batch.unwrap_or(1).into(), MAX_BATCH.into())
    }
}

/// Climbs in progress, from [`HillClimbing::climbs`]. Memory is bounded by the batch size, however
/// many climbs there are.
#[derive(Debug)]
pub struct Climbs {
    pool: Pool,
    k: u32,
    seed: u64,
    unstarted: Range<u64>,
    finished_evaluations: u64,
}

impl Climbs {
    /// Does a batch of work and returns the climbs that it finished, which may be none. Returns
    /// `None` once all have been returned. Every call must get an engine for the same problem.
    ///
    /// # Errors
    /// If the engine fails.
    pub fn advance(&mut self, engine: &mut dyn Engine) -> Result<Option<Vec<Climb>>> {
        if self.pool.is_empty() && self.unstarted.is_empty() {
            return Ok(None);
        }
        let (seed, k) = (self.seed, self.k);
        let start = |number| Start { seed, number, k, most_evaluations: u64::MAX, initial: None };
        // A caller who puts climbs in order has to keep all that overtake the oldest.
        let ahead = self.pool.oldest().map_or(0, |oldest| self.unstarted.start - oldest);
        let numbers = self.unstarted.by_ref().take(MAX_RUNNING - ahead as usize);
        let finished = self.pool.advance(engine, numbers.map(start))?;
        self.finished_evaluations += finished.iter().map(|climb| climb.evaluations).sum::<u64>();
        Ok(Some(finished))
    }

    /// The evaluations so far of all climbs, counted as if each ran alone.
    pub fn evaluations(&self) -> u64 {
        self.finished_evaluations + self.pool.evaluations()
    }
}
