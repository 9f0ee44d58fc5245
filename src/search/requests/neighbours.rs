//! The request of hill climbing, in which the engine itself draws the programs.

use super::request::{Batch, Request};
use crate::Result;
use crate::engine::{Scan, ScanProgress};
use crate::random::StepKey;
use crate::search::record::Ledger;
use crate::search::space::Point;
use crate::world::Score;
use itertools::{Itertools, izip};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Asks for the first of some neighbours that beats a score. The answer is its index and itself, if there
/// is one. All neighbours up to it count as evaluations.
///
/// This is the fastest request, since the engine draws the neighbours and drops most of them early. It
/// works in both spaces.
#[derive(Debug, Serialize, Deserialize)]
pub struct Neighbours {
    parent: Point,
    key: StepKey,
    /// Those that are still to be looked at.
    indices: Range<u32>,
    /// `None` stands for the parent's score.
    to_beat: Option<Score>,
    /// The end of a scan that an engine has begun, and how far it has come.
    #[serde(skip)]
    open_scan: Option<(u32, ScanProgress)>,
}

impl Neighbours {
    /// The neighbours with these `indices`, each drawn with `key.rng(index)`, which have to beat their parent.
    pub fn new(parent: Point, key: StepKey, indices: Range<u32>) -> Self {
        Self { parent, key, indices, to_beat: None, open_scan: None }
    }

    /// They have to beat this `score` instead. It may be at most the best that the climb has found.
    #[must_use]
    pub fn above(self, score: Score) -> Self {
        Self { to_beat: Some(score), ..self }
    }

    fn threshold(&self) -> &Score {
        self.to_beat.as_ref().unwrap_or(&self.parent.score)
    }

    /// Where the next scan ends: after at most `room` neighbours, and after `first_scan` at the start of a step.
    fn scan_end(&self, ledger: &Ledger, first_scan: u32, room: u32) -> u32 {
        // Doubling wastes at most about half of the work on neighbours past the first better one.
        let wanted = self.indices.start.max(first_scan).min(room) as usize;
        self.indices.start + ledger.allowed(wanted.min(self.indices.len())) as u32
    }
}

impl Request for Neighbours {
    type Answer = Option<(u32, Point)>;
    const IS_SCAN: bool = true;

    fn size(&self) -> usize {
        self.indices.len()
    }

    fn serve<'a>(
        requests: impl Iterator<Item = (&'a mut Self, &'a mut Ledger)>,
        batch: &mut Batch,
    ) -> Result<Vec<(usize, Self::Answer)>> {
        let first_scan = batch.sizes.first_scan.max(batch.sizes.least_batch / batch.climbs);
        let longest = batch.longest_scan().max(batch.size / batch.climbs);
        let (mut answers, mut due, mut progress) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (request, ledger)) in requests.enumerate() {
            if request.threshold().is_perfect() {
                // Nothing beats that, so the neighbours are counted without being run.
                ledger.climb.evaluations += request.size() as u64;
                answers.push((index, None));
                continue;
            }
            if Some(request.threshold()) > ledger.best_score() {
                let message = "a method asked for neighbours above a score that it has not reached";
                return Err(crate::Error::Invalid(message.into()));
            }
            // Scans that were sized for a GPU are too long for the CPU that takes over from it.
            let open = request.open_scan.take().filter(|_| batch.sizes.draws_lazily);
            let (end, so_far) = open.unwrap_or_else(|| {
                let end = request.scan_end(ledger, first_scan, longest.min(batch.room));
                (end, ScanProgress::default())
            });
            batch.room = batch.room.saturating_sub(end - request.indices.start);
            due.push((index, request, ledger, end));
            progress.push(so_far);
            if batch.room == 0 {
                break;
            }
        }

        let scans = due.iter().map(|(_, request, _, end)| Scan {
            sampler: &batch.space.sampler,
            parent: &request.parent.program,
            key: request.key,
            neighbours: request.indices.start..*end,
            to_beat: request.threshold(),
        });
        let vectors = due.iter().map(|(_, request, ..)| &request.parent.vector[..]).collect_vec();
        let scans = (&scans.collect_vec()[..], &vectors[..]);
        let finished =
            batch.space.poll_scans(batch.engine, scans, &mut progress, batch.fixed_size)?;
        for ((_, request, _, end), so_far) in izip!(&mut due, progress) {
            request.open_scan = Some((*end, so_far));
        }

        for (place, better) in finished {
            let (index, request, ledger, end) = &mut due[place];
            request.open_scan = None;
            let no_better = better.as_ref().map_or(*end, |(found, _)| *found);
            ledger
                .count((no_better - std::mem::replace(&mut request.indices.start, *end)) as usize);
            if let Some((_, point)) = &better {
                ledger.add(std::slice::from_ref(&point.program), &point.score);
            }
            if better.is_some() || request.indices.is_empty() {
                answers.push((*index, better));
            }
        }
        answers.sort_unstable_by_key(|(index, _)| *index);
        Ok(answers)
    }
}
