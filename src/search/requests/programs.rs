//! The request of a method that makes its programs itself.

use super::request::{Batch, Request};
use crate::Result;
use crate::engine::{Selected, Selection};
use crate::lang::Program;
use crate::search::record::Ledger;
use crate::world::Score;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// Asks for the scores of some programs. The answer has them in the same order, and each counts as an
/// evaluation.
#[derive(Debug, Serialize, Deserialize)]
pub struct Programs {
    programs: Vec<Program>,
    to_beat: Option<Score>,
    first_only: bool,
}

/// A program with its results.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scored {
    /// Its place in the request.
    pub index: usize,
    /// The program.
    pub program: Program,
    /// Its mean return.
    pub score: Score,
    /// The numerator of its return on each state.
    pub points: Vec<i32>,
}

impl Programs {
    /// Asks for the results of all these `programs`.
    pub fn new(programs: Vec<Program>) -> Self {
        Self { programs, to_beat: None, first_only: false }
    }

    /// Leaves out of the answer those that do not beat this `score`, which lets the engine drop them early.
    #[must_use]
    pub fn above(self, score: Score) -> Self {
        Self { to_beat: Some(score), ..self }
    }

    /// Stops at the first program that goes into the answer. The later ones are not counted.
    #[must_use]
    pub fn first_only(self) -> Self {
        Self { first_only: true, ..self }
    }

    /// The engine must also give every program that improves on the climb's best.
    fn selection<'a>(&'a self, ledger: &'a Ledger) -> Selection<'a> {
        let to_beat = self.to_beat.as_ref().min(ledger.best_score());
        Selection {
            programs: &self.programs[..ledger.allowed(self.programs.len())],
            to_beat,
            first_only: self.first_only && to_beat == self.to_beat.as_ref(),
        }
    }

    fn answer(&mut self, selected: Vec<Selected>, ledger: &mut Ledger) -> Vec<Scored> {
        let (mut programs, mut answer) = (self.programs.drain(..), Vec::new());
        let mut counted = 0;
        for Selected { index, score, points } in selected {
            let program = programs.nth(index - counted).expect("an engine selects in order");
            ledger.count(index - counted);
            ledger.add(std::slice::from_ref(&program), &score);
            counted = index + 1;
            if Some(&score) > self.to_beat.as_ref() {
                answer.push(Scored { index, program, score, points });
                if self.first_only {
                    return answer;
                }
            }
        }
        ledger.count(programs.len());
        answer
    }
}

impl Request for Programs {
    type Answer = Vec<Scored>;

    fn size(&self) -> usize {
        self.programs.len()
    }

    fn serve<'a>(
        requests: impl Iterator<Item = (&'a mut Self, &'a mut Ledger)>,
        batch: &mut Batch,
    ) -> Result<Vec<(usize, Self::Answer)>> {
        let due = batch.take(requests);
        let selections =
            due.iter().map(|(request, ledger)| request.selection(ledger)).collect_vec();
        let selected = batch.engine.select(&selections)?;
        let answers = due.into_iter().zip(selected);
        Ok(answers
            .map(|((request, ledger), found)| request.answer(found, ledger))
            .enumerate()
            .collect())
    }
}
