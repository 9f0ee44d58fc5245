//! A step of local search as one request, so that each engine can do it in its own way.

use super::Engine;
use crate::Result;
use crate::lang::{Program, Sampler};
use crate::random::StepKey;
use crate::world::Score;
use rayon::prelude::*;
use std::ops::Range;

/// A request to look among some neighbours of a program for the first with a higher score.
#[derive(Clone, Debug)]
pub struct Scan<'a> {
    /// What draws the neighbours.
    pub sampler: &'a Sampler,
    /// The program to mutate.
    pub parent: &'a Program,
    /// Neighbour i is drawn with `key.rng(i)`.
    pub key: StepKey,
    /// The neighbours to look at.
    pub neighbours: Range<u32>,
    /// Only a neighbour that scores strictly more is accepted.
    pub to_beat: &'a Score,
}

/// The neighbour that a [`Scan`] accepted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Neighbour {
    /// Its index in the neighbourhood.
    pub index: u32,
    /// The neighbour itself.
    pub program: Program,
    /// Its score.
    pub score: Score,
}

impl Scan<'_> {
    /// The neighbours to look at, drawn as they are asked for.
    pub(super) fn programs(&self) -> impl Iterator<Item = Program> {
        let neighbourhood = self.sampler.neighbourhood(self.parent);
        self.neighbours.clone().map(move |index| neighbourhood.draw(&mut self.key.rng(index)))
    }

    /// Reads no more of the `scored` neighbours than it must.
    pub(super) fn select(
        &self,
        scored: impl Iterator<Item = (Program, Score)>,
    ) -> Option<Neighbour> {
        let (index, (program, score)) =
            self.neighbours.clone().zip(scored).find(|(_, (_, score))| score > self.to_beat)?;
        Some(Neighbour { index, program, score })
    }
}

/// Draws initial programs on the host and scores them as one batch.
pub(super) fn sample_and_score<E: Engine + ?Sized>(
    engine: &mut E,
    sampler: &Sampler,
    keys: &[StepKey],
) -> Result<Vec<(Program, Score)>> {
    let programs: Vec<_> = keys.par_iter().map(|key| sampler.sample(&mut key.rng(0))).collect();
    let scores = engine.score(&programs)?;
    Ok(programs.into_iter().zip(scores).collect())
}

/// Draws every neighbour on the host and scores them all as one batch.
pub(super) fn by_scoring_all<E: Engine + ?Sized>(
    engine: &mut E,
    scans: &[Scan],
) -> Result<Vec<Option<Neighbour>>> {
    let programs: Vec<Program> = scans.par_iter().flat_map_iter(Scan::programs).collect();
    let scores = engine.score(&programs)?;
    let mut scored = programs.into_iter().zip(scores);
    let select = |scan: &Scan| {
        let mut own = scored.by_ref().take(scan.neighbours.len());
        let accepted = scan.select(own.by_ref());
        own.for_each(drop);
        accepted
    };
    Ok(scans.iter().map(select).collect())
}
