//! Draws a scan's neighbours in order: one at a time at first, and in batches once the scan proves long.

use crate::engine::Scan;
use crate::lang::Neighbourhood;
use crate::lang::batch_grower::BatchGrower;
use crate::lang::grower::Grower;
use crate::lang::neighbourhood::Site;
use fearless_simd::Level;
use std::ops::Range;

/// Many scans are over after so few neighbours.
const FIRST_ALONE: u32 = 12;
/// A batch takes as long as about so many neighbours alone.
const LEAST_BATCH: u32 = 24;

pub struct Drawing {
    level: Level,
    /// It has the last neighbour's subtree.
    pub grower: Grower,
    batch: Box<BatchGrower>,
    in_batch: Range<u32>,
    uses_batches: bool,
}

impl Drawing {
    pub fn new(level: Level) -> Self {
        Self {
            level,
            grower: Grower::default(),
            batch: BatchGrower::new(),
            in_batch: 0..0,
            uses_batches: false,
        }
    }

    /// Returns the site of the neighbour with this `index`, which is the scan's first or follows the last.
    #[inline]
    pub fn draw<'a>(
        &mut self,
        scan: &Scan,
        neighbourhood: &'a Neighbourhood,
        index: u32,
    ) -> &'a Site {
        let (drawn, is_long) =
            (index - scan.neighbours.start, scan.neighbours.end - index >= LEAST_BATCH);
        if drawn == 0 {
            (self.uses_batches, self.in_batch) = (false, 0..0);
        } else if drawn == FIRST_ALONE {
            self.uses_batches = is_long && self.batch.prepare(neighbourhood);
        }
        if self.uses_batches && is_long && !self.in_batch.contains(&index) {
            let count = self.batch.grow(self.level, neighbourhood, scan.key, index);
            self.in_batch = index..index.saturating_add(count as u32);
        }
        if self.in_batch.contains(&index)
            && let Some(site) = self.batch.take(
                (index - self.in_batch.start) as usize,
                neighbourhood,
                &mut self.grower,
            )
        {
            return site;
        }
        neighbourhood.grow(scan.key.rng(index), &mut self.grower)
    }
}
