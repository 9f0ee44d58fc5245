//! A step of local search as one request, so that each engine can do it in its own way.

use crate::Result;
use crate::lang::{Program, Sampler};
use crate::random::StepKey;
use crate::world::Score;
use rayon::prelude::*;
use std::collections::VecDeque;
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
pub(super) fn sample_and_score(
    sampler: &Sampler,
    keys: &[StepKey],
    score: impl FnOnce(&[Program]) -> Result<Vec<Score>>,
) -> Result<Vec<(Program, Score)>> {
    let programs: Vec<_> =
        keys.par_iter().with_min_len(256).map(|key| sampler.sample(&mut key.rng(0))).collect();
    let scores = score(&programs)?;
    Ok(programs.into_iter().zip(scores).collect())
}

/// The most neighbours that the host holds at once.
const MAX_DRAWN: u32 = 1 << 17;

/// Draws neighbours on the host and scores them in large batches.
pub(super) fn by_scoring_all(
    scans: &[Scan],
    mut score: impl FnMut(&[Program]) -> Result<Vec<Score>>,
) -> Result<Vec<Option<Neighbour>>> {
    let mut found = vec![None; scans.len()];
    let mut waiting: VecDeque<(usize, Scan)> = scans.iter().cloned().enumerate().collect();
    while !waiting.is_empty() {
        let (mut pieces, mut room) = (Vec::new(), MAX_DRAWN);
        while room > 0
            && let Some((owner, scan)) = waiting.pop_front()
        {
            let count = room.min(scan.neighbours.len() as u32);
            let (start, cut) = (scan.neighbours.start, scan.neighbours.start + count);
            room -= count;
            if cut < scan.neighbours.end {
                waiting.push_back((owner, Scan { neighbours: cut..scan.neighbours.end, ..scan }));
            }
            if found[owner].is_none() {
                pieces.push((owner, Scan { neighbours: start..cut, ..scan }));
            }
        }
        let programs: Vec<Program> =
            pieces.par_iter().flat_map_iter(|(_, piece)| piece.programs()).collect();
        let scores = score(&programs)?;
        let mut scored = programs.into_iter().zip(scores);
        for (owner, piece) in pieces {
            let mut own = scored.by_ref().take(piece.neighbours.len());
            found[owner] = piece.select(own.by_ref());
            own.for_each(drop);
        }
    }
    Ok(found)
}
