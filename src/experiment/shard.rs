//! One machine's share of an experiment.

use crate::{Error, Result};
use std::ops::Range;

/// The most shards that an experiment may be split into.
pub const MAX_SHARDS: u32 = 100_000;

/// Part I of N, counted from 1. Its text is `I/N`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, serde_with::SerializeDisplay, serde_with::DeserializeFromStr,
)]
pub struct Shard {
    number: u32,
    count: u32,
}

impl Shard {
    pub(super) const WHOLE: Self = Self { number: 1, count: 1 };

    /// Its I.
    pub fn number(self) -> u32 {
        self.number
    }

    /// Its N.
    pub fn count(self) -> u32 {
        self.count
    }

    /// Its stretch of so many items.
    pub(super) fn stretch(self, items: u64) -> Range<u64> {
        let end = |number: u32| items * u64::from(number) / u64::from(self.count);
        end(self.number - 1)..end(self.number)
    }

    /// Whether it gets this `item`, if they are dealt out in turn.
    pub(super) fn is_dealt(self, item: usize) -> bool {
        item % self.count as usize + 1 == self.number as usize
    }
}

impl std::str::FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = text.split_once('/').map(|(i, n)| (i.trim().parse(), n.trim().parse()));
        match parts {
            Some((Ok(number), Ok(count)))
                if 1 <= number && number <= count && count <= MAX_SHARDS =>
            {
                Ok(Self { number, count })
            }
            _ => Err(Error::Invalid(format!(
                "expected I/N, with I from 1 to N and N up to {MAX_SHARDS}"
            ))),
        }
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}
