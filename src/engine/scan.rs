//! A step of local search as one request, so that each engine can do it in its own way.

use super::ScanProgress;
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

/// How far a device has come with a scan.
pub(super) enum Verdict {
    NoneBetter,
    Better(Neighbour),
    /// The neighbours before this one are no better.
    UnknownFrom(u32),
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

/// The least that a scan gets of a batch.
const LEAST_PIECE: u32 = 32;

/// Draws neighbours on the host and scores them in batches, of `least_batch` or more if there are so
/// many. A scan's pieces double in length, because neighbours past the accepted one are wasted.
pub(super) fn by_scoring_all(
    scans: &[Scan],
    least_batch: u32,
    mut score: impl FnMut(&[Program]) -> Result<Vec<Score>>,
) -> Result<Vec<Option<Neighbour>>> {
    let mut found = vec![None; scans.len()];
    let mut waiting: VecDeque<(usize, Scan)> = scans.iter().cloned().enumerate().collect();
    while !waiting.is_empty() {
        let (mut pieces, mut room) = (Vec::new(), MAX_DRAWN);
        let even_share = LEAST_PIECE.max(least_batch / waiting.len() as u32);
        let mut due = waiting.len();
        while room > 0
            && due > 0
            && let Some((owner, scan)) = waiting.pop_front()
        {
            due -= 1;
            if found[owner].is_some() {
                continue;
            }
            let wanted = even_share.max(scan.neighbours.start);
            let count = wanted.min(room).min(scan.neighbours.len() as u32);
            let (start, cut) = (scan.neighbours.start, scan.neighbours.start + count);
            room -= count;
            if cut < scan.neighbours.end {
                waiting.push_back((owner, Scan { neighbours: cut..scan.neighbours.end, ..scan }));
            }
            pieces.push((owner, Scan { neighbours: start..cut, ..scan }));
        }
        let programs: Vec<Program> =
            pieces.par_iter().flat_map_iter(|(_, piece)| piece.programs()).collect();
        let scores = score(&programs)?;
        let mut scored = programs.into_iter().zip(scores);
        for (owner, piece) in pieces {
            let mut of_piece = scored.by_ref().take(piece.neighbours.len());
            found[owner] = piece.select(of_piece.by_ref());
            of_piece.for_each(drop);
        }
    }
    Ok(found)
}

/// Calls `poll` as [`Engine::poll_scans`](super::Engine::poll_scans) with at most `window` of the
/// unfinished scans, until there are none.
pub(super) fn by_polling(
    scans: &[Scan],
    window: usize,
    mut poll: impl FnMut(&[Scan], &mut [ScanProgress]) -> Result<Vec<(usize, Option<Neighbour>)>>,
) -> Result<Vec<Option<Neighbour>>> {
    let (mut found, mut unstarted) = (vec![None; scans.len()], 0..scans.len());
    let (mut owners, mut progress) = (Vec::new(), Vec::new());
    loop {
        owners.extend(unstarted.by_ref().take(window.max(1) - owners.len()));
        if owners.is_empty() {
            return Ok(found);
        }
        progress.resize(owners.len(), ScanProgress::default());
        let open: Vec<_> = owners.iter().map(|&owner| scans[owner].clone()).collect();
        let mut is_open = vec![true; owners.len()];
        for (index, neighbour) in poll(&open, &mut progress)? {
            (found[owners[index]], is_open[index]) = (neighbour, false);
        }
        let kept = owners.into_iter().zip(progress).zip(is_open).filter(|(_, is_open)| *is_open);
        (owners, progress) = kept.map(|(pair, _)| pair).unzip();
    }
}
