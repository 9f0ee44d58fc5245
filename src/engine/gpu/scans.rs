//! Scans on the device. The host sends the parents and reads two words for each.

use super::GpuEngine;
use super::batch::TALLY_WORDS;
use super::kernel::MAX_DISPATCH_LANES;
use super::part::{Part, ScanKernels};
use super::request::{MAX_PARENT_NODES, slot_words};
use crate::Result;
use crate::engine::{Engine, Neighbour, Scan, Stage};
use crate::world::shortfall::Shortfalls;
use rayon::prelude::*;
use std::collections::VecDeque;

/// A longer scan is cut into pieces, since one lane looks through a piece for the first better.
const MAX_PIECE: usize = 1024;
/// Limits of a part, which keep episode numbers in 32 bits and buffers within any adapter's limit.
const MAX_EPISODES: usize = 1 << 27;
const MAX_NODES: usize = 1 << 21;

impl GpuEngine {
    /// All `scans` have the same sampler.
    pub(super) fn scan_on_device(
        &mut self,
        scans: &[Scan],
        shortfalls: &Shortfalls,
    ) -> Result<Vec<Option<Neighbour>>> {
        let (mut owners, mut pieces) = (Vec::new(), Vec::new());
        // For each scan, the neighbours that the device could not judge.
        let mut left_over: Vec<_> = scans.iter().map(|_| 0..0).collect();
        for (owner, scan) in scans.iter().enumerate() {
            if scan.parent.nodes.len() > MAX_PARENT_NODES {
                left_over[owner] = scan.neighbours.clone();
                continue;
            }
            for start in scan.neighbours.clone().step_by(MAX_PIECE) {
                let end = scan.neighbours.end.min(start.saturating_add(MAX_PIECE as u32));
                owners.push(owner);
                pieces.push(Scan { neighbours: start..end, ..*scan });
            }
        }

        let mut found: Vec<Option<Neighbour>> = vec![None; scans.len()];
        for (owner, verdict) in owners.into_iter().zip(self.judge(&pieces, shortfalls)?) {
            match verdict {
                _ if found[owner].is_some() || !left_over[owner].is_empty() => {}
                Verdict::NoneBetter => {}
                Verdict::Better(neighbour) => found[owner] = Some(neighbour),
                Verdict::UnknownFrom(index) => {
                    left_over[owner] = index..scans[owner].neighbours.end
                }
            }
        }

        let left_over =
            left_over.into_iter().enumerate().filter(|(_, neighbours)| !neighbours.is_empty());
        let (owners, rest): (Vec<_>, Vec<_>) = left_over
            .map(|(owner, neighbours)| (owner, Scan { neighbours, ..scans[owner] }))
            .unzip();
        for (owner, neighbour) in owners.into_iter().zip(self.cpu.scan(&rest)?) {
            found[owner] = neighbour;
        }
        self.watch.lap(Stage::Selection);
        Ok(found)
    }

    /// Keeps two parts under way, so that the host fills or reads one while the other runs.
    fn judge(&mut self, mut pieces: &[Scan], shortfalls: &Shortfalls) -> Result<Vec<Verdict>> {
        let Self { gpu, interpreter, spare_parts, watch, .. } = self;
        let Some(slot_words) = pieces.first().map(|piece| slot_words(piece.sampler)) else {
            return Ok(Vec::new());
        };
        spare_parts.retain(|part| part.kernels.slot_words == slot_words);
        let room = gpu.part_words / (slot_words + 1).max(TALLY_WORDS);
        let capacity = room.min(MAX_EPISODES / shortfalls.states.len()).min(MAX_DISPATCH_LANES);

        let (mut verdicts, mut in_flight) = (Vec::with_capacity(pieces.len()), VecDeque::new());
        loop {
            while in_flight.len() < 2 && !pieces.is_empty() {
                let own;
                (own, pieces) = pieces.split_at(part_length(pieces, capacity));
                let mut part = match spare_parts.pop() {
                    Some(part) => part,
                    None => Part::new(gpu, ScanKernels::new(gpu, slot_words)?, self.is_timing),
                };
                part.load(gpu, own, shortfalls, &mut watch.work);
                in_flight.push_back((part.submit(gpu, interpreter, watch), part, own));
            }
            let Some((mut submitted, mut part, own)) = in_flight.pop_front() else {
                return Ok(verdicts);
            };
            let words = loop {
                match part.batch.wait(gpu, submitted, watch)? {
                    Some(words) => break words,
                    None => submitted = part.submit(gpu, interpreter, watch),
                }
            };
            let read = |(piece, &answer)| Verdict::read(piece, answer, shortfalls);
            verdicts
                .par_extend(own.par_iter().zip(words.as_chunks().0).with_min_len(512).map(read));
            spare_parts.push(part);
            watch.lap(Stage::Selection);
        }
    }
}

/// How many of the pieces to run together: at least one.
fn part_length(pieces: &[Scan], capacity: usize) -> usize {
    let (mut neighbours, mut nodes) = (0, 0);
    let fits = |piece: &&Scan| {
        neighbours += piece.neighbours.len();
        nodes += piece.parent.nodes.len();
        neighbours <= capacity && nodes <= MAX_NODES
    };
    pieces.iter().take_while(fits).count().max(1)
}

enum Verdict {
    NoneBetter,
    Better(Neighbour),
    /// The neighbours before this one are no better, and the device could not finish this one.
    UnknownFrom(u32),
}

impl Verdict {
    /// From the two words of kernels/select.wgsl. A better neighbour is drawn again on the host.
    fn read(piece: &Scan, [no_better, shortfall]: [u32; 2], shortfalls: &Shortfalls) -> Self {
        let index = piece.neighbours.start + no_better;
        match shortfall.checked_sub(1) {
            _ if index == piece.neighbours.end => Self::NoneBetter,
            None => Self::UnknownFrom(index),
            Some(shortfall) => {
                let program =
                    piece.sampler.neighbourhood(piece.parent).draw(&mut piece.key.rng(index));
                Self::Better(Neighbour { index, program, score: shortfalls.score(shortfall) })
            }
        }
    }
}
