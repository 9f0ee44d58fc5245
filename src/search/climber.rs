//! One climb, as a state machine that asks for scans and is told their results.

use super::HillClimbing;
use crate::engine::{Accept, Neighbour, Scan};
use crate::lang::Program;
use crate::random::StepKey;
use crate::world::Score;

/// The neighbours in a step's first scan. Early steps tend to improve within a few.
pub(super) const FIRST_SCAN: u32 = 8;

/// A finished climb.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Climb {
    /// The climb's number.
    pub number: u64,
    /// The programs that it would have scored alone, one after another.
    pub evaluations: u64,
    /// The initial program, then each program that the climb moved to.
    pub path: Vec<Improvement>,
}

impl Climb {
    /// Where the climb ended.
    pub fn best(&self) -> &Improvement {
        self.path.last().expect("a climb has an initial program")
    }
}

/// A program on a climb's path.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Improvement {
    /// Which of the climb's evaluations scored it, counted from 1.
    pub evaluation: u64,
    /// Its index among the neighbours of the program before it; 0 for the initial program.
    pub neighbour: u32,
    /// The program.
    pub program: Program,
    /// Its score.
    pub score: Score,
}

#[derive(Debug)]
pub(super) struct Climber {
    /// Its `evaluations` leave out the current step.
    pub climb: Climb,
    key: StepKey,
    /// The neighbours of the current step that have been looked at.
    pub scanned: u32,
    /// The best of them, if it beats the current program.
    candidate: Option<Neighbour>,
    pub finished: bool,
}

impl Climber {
    /// `key` is the one that drew the initial program.
    pub fn new(settings: &HillClimbing, key: StepKey, program: Program, score: Score) -> Self {
        let climb = Climb { number: key.climb, evaluations: 1, path: Vec::new() };
        let mut climber = Self { climb, key, scanned: 0, candidate: None, finished: false };
        climber.move_to(settings, Improvement { evaluation: 1, neighbour: 0, program, score });
        climber
    }

    /// The next neighbours to look at: at most `room`.
    pub fn scan<'a>(&'a self, settings: &'a HillClimbing, room: u32) -> Scan<'a> {
        let wanted = match settings.accept {
            // Doubling wastes at most about half of the work on neighbours past the first better.
            Accept::First => self.scanned.max(FIRST_SCAN),
            Accept::Best => settings.k,
        };
        let count = wanted.min(settings.k - self.scanned).min(room);
        let current = self.climb.best();
        Scan {
            sampler: &settings.sampler,
            parent: &current.program,
            key: self.key,
            neighbours: self.scanned..self.scanned + count,
            to_beat: self.candidate.as_ref().map_or(&current.score, |best| &best.score),
            accept: settings.accept,
        }
    }

    /// Takes in the result of a scan that reached up to neighbour `end`.
    pub fn record(&mut self, settings: &HillClimbing, end: u32, accepted: Option<Neighbour>) {
        let stops_early = accepted.as_ref().filter(|_| settings.accept == Accept::First);
        let step_is_over = stops_early.is_some() || end == settings.k;
        self.scanned = stops_early.map_or(end, |first| first.index + 1);
        self.candidate = accepted.or(self.candidate.take());
        if !step_is_over {
            return;
        }
        let before = self.climb.evaluations;
        self.climb.evaluations += u64::from(std::mem::take(&mut self.scanned));
        match self.candidate.take() {
            Some(Neighbour { index, program, score }) => {
                let evaluation = before + u64::from(index) + 1;
                self.move_to(
                    settings,
                    Improvement { evaluation, neighbour: index, program, score },
                );
            }
            None => self.finished = true,
        }
    }

    fn move_to(&mut self, settings: &HillClimbing, improvement: Improvement) {
        // No neighbour can beat a perfect score, so the last K are counted without being run.
        if improvement.score.is_perfect() {
            self.climb.evaluations += u64::from(settings.k);
            self.finished = true;
        }
        self.climb.path.push(improvement);
        self.key.step += 1;
    }
}
