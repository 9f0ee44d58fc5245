//! The settings of hill climbing.

use super::Climbs;
use crate::Result;
use crate::engine::Accept;
use crate::error::check_count;
use crate::lang::{Mutation, Sampler};
use std::ops::Range;

/// The most neighbours that a step may look at.
pub const MAX_K: u32 = 1_000_000_000;
/// The default number of programs that an engine is given at once.
pub const DEFAULT_BATCH: u32 = 1 << 16;
/// The most programs that an engine may be given at once.
pub const MAX_BATCH: u32 = 1 << 20;

/// How to climb. The default is the thesis's: K = 250, deep mutation and first improvement, here
/// with seed 0.
#[derive(Clone, Debug)]
#[must_use]
pub struct HillClimbing {
    pub(super) k: u32,
    pub(super) sampler: Sampler,
    pub(super) accept: Accept,
    pub(super) seed: u64,
    pub(super) batch: u32,
}

impl Default for HillClimbing {
    fn default() -> Self {
        let sampler = Sampler::new(Mutation::Deep);
        Self { k: 250, sampler, accept: Accept::First, seed: 0, batch: DEFAULT_BATCH }
    }
}

impl HillClimbing {
    /// A climb ends when `k` neighbours in a row are no better.
    pub fn k(self, k: u32) -> Self {
        Self { k, ..self }
    }

    /// Sets what draws initial programs and neighbours.
    pub fn sampler(self, sampler: Sampler) -> Self {
        Self { sampler, ..self }
    }

    /// Sets which better neighbour a climb moves to.
    pub fn accept(self, accept: Accept) -> Self {
        Self { accept, ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the most programs that an engine is given at once. It changes no result.
    pub fn batch(self, batch: u32) -> Self {
        Self { batch, ..self }
    }

    /// Prepares the climbs with these `numbers`. A climb depends only on its number, the problem
    /// and these settings, and not on which others run beside it.
    ///
    /// # Errors
    /// If K or the batch size is 0 or past its limit.
    pub fn climbs(&self, numbers: Range<u64>) -> Result<Climbs> {
        check_count("K", self.k.into(), MAX_K.into())?;
        check_count("the batch size", self.batch.into(), MAX_BATCH.into())?;
        Ok(Climbs::new(self.clone(), numbers))
    }
}
