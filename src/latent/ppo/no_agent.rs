//! A build without burn reads HPRL's run folders, but has no meta-policy to make more.

use super::round::{Episode, Schedule};
use crate::random::StepKey;
use crate::world::Size;
use crate::{Error, Result};
use rand::Rng;

#[derive(serde::Serialize, serde::Deserialize)]
pub enum Agent {}

impl Agent {
    pub fn untrained(_: Size, _: usize, _: &mut impl Rng) -> Result<Self> {
        Err(Error::MissingFeature("HPRL"))
    }

    pub fn act(&self, _: usize, _: StepKey) -> Result<Vec<Episode>> {
        match *self {}
    }

    pub fn learn(&mut self, _: &[Episode], _: Schedule, _: &mut impl Rng) -> Result<()> {
        match *self {}
    }
}
