//! The request of HPRL: a round of episodes, in each of which five vectors make a list of programs.
//!
//! A macro step adds a program to its list and scores the list so far on every state. That is one
//! evaluation. They are counted episode by episode, up to the step that solves or fails the task.

use super::request::{Batch, MAX_OUTCOMES, Request};
use crate::Result;
use crate::engine::Evaluation;
use crate::lang::{Composition, Program};
use crate::latent::ppo::MACRO_STEPS;
use crate::search::record::{Ledger, Round};
use crate::world::{Ending, Outcome, Score};
use itertools::Itertools;
use num_bigint::BigInt;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::ops::Range;

/// Each round that is logged, but for the last, has this many times the evaluations of the one before.
const ROUND_SPACING: f64 = 1.05;

#[derive(Debug, Serialize, Deserialize)]
pub struct Episodes {
    /// For each episode: its vectors end to end, and the states that reward it.
    pub episodes: Vec<(Vec<f32>, Range<usize>)>,
}

pub struct PlayedEpisode {
    pub vectors: Vec<f32>,
    /// For each step that was taken, the outcomes on the rewarding states, or `None` if its vector was invalid.
    pub steps: Vec<Option<Vec<Outcome>>>,
}

impl Request for Episodes {
    type Answer = Vec<PlayedEpisode>;

    fn size(&self) -> usize {
        self.episodes.len() * MACRO_STEPS
    }

    fn serve<'a>(
        requests: impl Iterator<Item = (&'a mut Self, &'a mut Ledger)>,
        batch: &mut Batch,
    ) -> Result<Vec<(usize, Self::Answer)>> {
        // Learning takes most of the time and needs a round for each thread, so only memory limits the batch.
        batch.room = (MAX_OUTCOMES / batch.engine.problem().states().len()) as u32;
        let (due, mapper) = (batch.take(requests), batch.space.mapper());
        let episodes = due.iter().flat_map(|(round, _)| &round.episodes);
        let programs =
            mapper.decode(&episodes.flat_map(|(vectors, _)| vectors).copied().collect_vec())?;
        let lists = programs.chunks(MACRO_STEPS).flat_map(growing_lists).collect_vec();
        let distinct = lists.iter().flatten().unique().cloned().collect_vec();
        let evaluations =
            mapper.timed(|work| &mut work.scoring, || batch.engine.evaluate_composed(&distinct))?;
        let results: HashMap<_, _> = distinct.iter().zip(&evaluations).collect();
        let steps = lists.iter().map(|list| list.as_ref().map(|list| (list, results[list])));
        let steps = steps.collect_vec();

        let mut episodes = steps.chunks(MACRO_STEPS);
        let answer =
            |(round, ledger): (&mut Self, &mut Ledger)| round.answer(&mut episodes, ledger);
        let answers = due.into_iter().map(answer).enumerate().collect();
        batch.room = batch.size;
        Ok(answers)
    }
}

/// A macro step's list and how it did, or `None` if the step's vector was invalid.
type MacroStep<'a> = Option<(&'a Composition, &'a Evaluation)>;

impl Episodes {
    fn answer<'a>(
        &mut self,
        episodes: impl Iterator<Item = &'a [MacroStep<'a>]>,
        ledger: &mut Ledger,
    ) -> Vec<PlayedEpisode> {
        let (mut total, mut played) = (Score::default(), Vec::new());
        for ((vectors, rewarding), steps) in self.episodes.drain(..).zip(episodes) {
            if let Some((_, last)) = steps.iter().flatten().last() {
                total.0 += &last.score.0;
            }
            let has_ended = |ending: &Ending| matches!(ending, Ending::Failed | Ending::Solved);
            let taken = steps.iter().take_while_inclusive(|step| {
                step.is_none_or(|(_, result)| {
                    !result.endings[rewarding.clone()].iter().all(has_ended)
                })
            });
            let count = |step: &MacroStep| {
                match step {
                    Some((list, result)) => ledger.add(list, &result.score),
                    None => ledger.count(1),
                }
                step.map(|(_, result)| result.outcomes[rewarding.clone()].to_vec())
            };
            played.push(PlayedEpisode { vectors, steps: taken.map(count).collect() });
        }

        let rounds = &mut ledger.climb.rounds;
        if let [.., earlier, last] = &rounds[..]
            && (last.evaluations as f64) < earlier.evaluations as f64 * ROUND_SPACING
        {
            rounds.pop();
        }
        let score = Score(total.0 / BigInt::from(played.len()));
        rounds.push(Round { evaluations: ledger.climb.evaluations, score });
        played
    }
}

/// The list after each step of an episode whose vector was valid.
fn growing_lists(programs: &[Option<Program>]) -> impl Iterator<Item = Option<Composition>> {
    (0..MACRO_STEPS).map(|step| {
        programs[step].as_ref()?;
        Composition::new(programs[..=step].iter().flatten().cloned().collect()).ok()
    })
}
