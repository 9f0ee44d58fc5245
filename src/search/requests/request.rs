//! What all kinds of request have in common.

use crate::Result;
use crate::engine::{BatchSizes, Engine};
use crate::search::record::Ledger;
use crate::search::space::SearchSpace;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The most episodes whose results a batch holds, unless one request has more.
pub const MAX_OUTCOMES: usize = 1 << 24;

/// Work that a [`Method`](crate::search::Method) asks for. Only this crate defines kinds of it.
pub trait Request: Serialize + DeserializeOwned + Send + Sync {
    /// What the method is told.
    type Answer: Send;

    /// Whether the engine draws its programs. Such a request may take several batches, and it is answered
    /// even after a perfect score.
    #[doc(hidden)]
    const IS_SCAN: bool = false;

    /// The most evaluations that it makes.
    #[doc(hidden)]
    fn size(&self) -> usize;

    /// Works on the first of the `requests`, as far as the `batch` has room, and counts their evaluations.
    /// Returns the index and the answer of each that is finished, in order.
    #[doc(hidden)]
    fn serve<'a>(
        requests: impl Iterator<Item = (&'a mut Self, &'a mut Ledger)>,
        batch: &mut Batch,
    ) -> Result<Vec<(usize, Self::Answer)>>
    where
        Self: 'a;
}

/// One round of work for an engine.
pub struct Batch<'a> {
    pub engine: &'a mut dyn Engine,
    pub space: &'a SearchSpace,
    pub sizes: BatchSizes,
    /// The evaluations that it has room for in all, and those that are left of them.
    pub size: u32,
    pub room: u32,
    /// The size that the user has fixed, if any.
    pub fixed_size: Option<u32>,
    /// The climbs under way.
    pub climbs: u32,
}

impl Batch<'_> {
    /// The first `requests`, up to the one that fills the batch.
    pub(super) fn take<'a, R: Request>(
        &mut self,
        requests: impl Iterator<Item = (&'a mut R, &'a mut Ledger)>,
    ) -> Vec<(&'a mut R, &'a mut Ledger)> {
        let fits = |(request, ledger): &(&mut R, &mut Ledger)| {
            let size = u32::try_from(ledger.allowed(request.size())).unwrap_or(u32::MAX);
            let left = self.room.saturating_sub(size);
            std::mem::replace(&mut self.room, left) > 0
        };
        requests.take_while(fits).collect()
    }

    /// However small the batch, it is shared among enough climbs to keep the engine busy.
    pub fn longest_scan(&self) -> u32 {
        (self.size / self.sizes.climbs.max(1)).max(1)
    }
}
