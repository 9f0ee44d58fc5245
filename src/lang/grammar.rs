//! The weights and size limits from which programs are drawn.

use super::draws::Draws;
use super::node::Place;
use crate::random::scaled;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Sampling weights and size limits. The default is the thesis's. `parse` reads TOML, in which
/// anything that is left out keeps its default:
///
/// ```
/// let grammar: karel_gpu::lang::Grammar = "
///     [statements]
///     REPEAT = 0
///     [limits]
///     tokens = 60
/// ".parse()?;
/// # Ok::<(), karel_gpu::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grammar {
    pub(crate) statements: [u32; 6],
    pub(crate) actions: [u32; 5],
    pub(crate) conditions: [u32; 2],
    pub(crate) perceptions: [u32; 5],
    pub(crate) counts: Counts,
    pub(crate) limits: Limits,
    pub(super) draws: Arc<Draws>,
}

/// `REPEAT` counts are uniform from `min` to `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Counts {
    pub min: u32,
    pub max: u32,
}

impl Counts {
    /// The count that a random `number` stands for.
    pub(super) fn drawn(self, number: u32) -> u32 {
        self.min + scaled(number, self.max - self.min + 1)
    }
}

impl Default for Counts {
    fn default() -> Self {
        Self { min: 0, max: 19 }
    }
}

/// A program *fits* within these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Limits {
    pub tokens: u32,
    /// Control statements inside one another.
    pub nesting: u32,
    /// Statements in a block.
    pub block: u32,
}

impl Limits {
    /// Whether a program may have such a place.
    pub(super) fn allow(self, place: Place) -> bool {
        place.nesting <= self.nesting && place.sequences < self.block
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self { tokens: 45, nesting: 3, block: 6 }
    }
}
