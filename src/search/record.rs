//! What climbs and searches have found, and at which evaluation.

use crate::lang::Program;
use crate::world::Score;
use serde::{Deserialize, Serialize};

/// A program that scored more than all before it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Improvement {
    /// Which evaluation scored it, counted from 1.
    pub evaluation: u64,
    /// The program.
    pub program: Program,
    /// In HPRL, the programs that run after it.
    pub later_programs: Vec<Program>,
    /// Its score.
    pub score: Score,
}

/// A round of HPRL's episodes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Round {
    /// The evaluations made by its end.
    pub evaluations: u64,
    /// The mean score of the lists that the policy drew.
    pub score: Score,
}

/// One run of a method, from a start until it restarts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Climb {
    /// The seed of its experiment.
    pub seed: u64,
    /// Its number.
    pub number: u64,
    /// Its K, or 0 if its method has none.
    pub k: u32,
    /// The programs that it would have scored alone, one after another.
    pub evaluations: u64,
    /// The initial program, then each program that scored more than all before it.
    pub path: Vec<Improvement>,
    pub(crate) rounds: Vec<Round>,
}

impl Climb {
    /// Where the climb ended.
    pub fn best(&self) -> &Improvement {
        self.path.last().expect("a climb has an initial program")
    }

    /// Where a first-improvement climb would have ended with a smaller `k`: the start of its path,
    /// and its evaluations.
    pub(crate) fn with_k(&self, k: u32) -> (&[Improvement], u64) {
        if k == self.k {
            return (&self.path, self.evaluations);
        }
        let steps = self
            .path
            .windows(2)
            .take_while(|pair| pair[1].evaluation - pair[0].evaluation <= k.into());
        let last = steps.count();
        (&self.path[..=last], self.path[last].evaluation + u64::from(k))
    }
}

/// Counts the evaluations of a climb that is under way. Requests write to it, and methods never do.
#[derive(Debug, Serialize, Deserialize)]
pub struct Ledger {
    pub climb: Climb,
    /// The climb is given up after so many.
    pub most_evaluations: u64,
}

impl Ledger {
    pub fn new(seed: u64, number: u64, k: u32, most_evaluations: u64) -> Self {
        let (path, rounds) = Default::default();
        Self { climb: Climb { seed, number, k, evaluations: 0, path, rounds }, most_evaluations }
    }

    /// How many of the `wanted` evaluations the budget has room for.
    pub fn allowed(&self, wanted: usize) -> usize {
        (wanted as u64).min(self.most_evaluations.saturating_sub(self.climb.evaluations)) as usize
    }

    pub fn best_score(&self) -> Option<&Score> {
        self.climb.path.last().map(|best| &best.score)
    }

    pub fn is_solved(&self) -> bool {
        self.best_score().is_some_and(Score::is_perfect)
    }

    /// Counts evaluations that found nothing better. None count after a perfect score.
    pub fn count(&mut self, evaluations: usize) {
        if !self.is_solved() {
            self.climb.evaluations += self.allowed(evaluations) as u64;
        }
    }

    /// Counts the evaluation of a policy of one or more `programs`.
    pub fn add(&mut self, programs: &[Program], score: &Score) {
        let is_better = self.allowed(1) == 1 && Some(score) > self.best_score();
        self.count(1);
        if is_better {
            self.climb.path.push(Improvement {
                evaluation: self.climb.evaluations,
                program: programs[0].clone(),
                later_programs: programs[1..].into(),
                score: score.clone(),
            });
        }
    }
}

/// A finished search.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SearchResult {
    /// Its seed.
    pub seed: u64,
    /// The budget, or the evaluation that found a perfect score.
    pub evaluations: u64,
    /// Each program that scored more than all before it.
    pub improvements: Vec<Improvement>,
    /// For HPRL, how its policy did in the first round, the last, and ever fewer between them.
    pub rounds: Vec<Round>,
}

impl SearchResult {
    /// The first program with the best score.
    pub fn best(&self) -> &Improvement {
        self.improvements.last().expect("a search finds at least one program")
    }

    pub(super) fn is_solved(&self) -> bool {
        self.improvements.last().is_some_and(|best| best.score.is_perfect())
    }
}
