//! A scan that is under way, as the pieces that devices work on.

use super::interface::MAX_PIECE;
use super::scanner::{MAX_SLOTS, SlotTicket};
use crate::engine::scan::Verdict;
use crate::engine::{Neighbour, Scan};
use std::collections::VecDeque;
use std::ops::Range;

/// How far an engine has come with a [`Scan`]; see [`Engine::poll_scans`](crate::engine::Engine::poll_scans).
/// Each scan starts with the default.
#[derive(Clone, Debug, Default)]
pub struct ScanProgress {
    /// In order. No neighbour before the first is better.
    pub(super) pieces: VecDeque<Piece>,
    /// The neighbours that have been put in pieces so far.
    cut: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Piece {
    /// Those that are not yet known to be no better.
    pub neighbours: Range<u32>,
    pub state: PieceState,
}

#[derive(Clone, Debug)]
pub(super) enum PieceState {
    Waiting,
    /// That card was given the neighbours from `start` on.
    OnCard {
        card: usize,
        lease: SlotTicket,
        start: u32,
    },
    /// A lane gave up its first neighbour.
    NeedsCpu,
    Decided(Option<Neighbour>),
}

impl ScanProgress {
    /// Cuts more pieces, up to about as many neighbours as the step has had without a better one.
    pub(super) fn cut(&mut self, scan: &Scan) {
        let Range { start, end } = scan.neighbours;
        let first_open =
            self.pieces.front().map_or(start + self.cut, |piece| piece.neighbours.start);
        let wanted = (1 + first_open as usize / MAX_PIECE).min(MAX_SLOTS);
        while self.pieces.len() < wanted && start + self.cut < end {
            let from = start + self.cut;
            self.cut += (end - from).min(MAX_PIECE as u32);
            self.pieces.push_back(Piece {
                neighbours: from..start + self.cut,
                state: PieceState::Waiting,
            });
        }
    }

    /// The scan's answer, once it is known. The pieces that are left then are of no use.
    pub(super) fn settle(&mut self, scan: &Scan) -> Option<Option<Neighbour>> {
        while let Some(Piece { state: PieceState::Decided(found), .. }) = self.pieces.front_mut() {
            if found.is_some() {
                return Some(found.take());
            }
            self.pieces.pop_front();
        }
        (self.pieces.is_empty() && self.cut as usize == scan.neighbours.len()).then_some(None)
    }
}

impl Piece {
    /// What is left of it, as a scan.
    pub fn of<'a>(&self, scan: &Scan<'a>) -> Scan<'a> {
        Scan { neighbours: self.neighbours.clone(), ..*scan }
    }

    /// Takes in a verdict. One that leaves neighbours open leaves the state as it is.
    pub fn record(&mut self, verdict: Verdict) {
        match verdict {
            Verdict::NoneBetter => self.state = PieceState::Decided(None),
            Verdict::Better(neighbour) => self.state = PieceState::Decided(Some(neighbour)),
            Verdict::UnknownFrom(index) => self.neighbours.start = self.neighbours.start.max(index),
        }
    }
}
