//! Evolution towards one program that works on many states.
//!
//! It runs on a few *working* states, which is fast but lets it overfit. So its leading program is tested on all
//! *known* states, and those that it does worst on join the working ones.

use super::method::Method;
use super::methods::{Evolve, Population};
use super::requests::Scored;
use crate::Result;
use crate::engine::{Device, Engine, Selected, select_from};
use crate::lang::{Grammar, Program, Sampler};
use crate::random::StepKey;
use crate::world::{Problem, Score, State};
use itertools::Itertools;

/// The working states: at first, how many join at a time, and at most. Past that the oldest leave.
const FIRST_STATES: usize = 16;
const ADDED_STATES: usize = 8;
const MOST_STATES: usize = 128;
/// A leader that is not perfect on the working states counts as overfit if it does this much worse on the known
/// ones. That is looked at once in so many evaluations, since all members then have to be scored again.
const OVERFIT_GAP: f64 = 0.005;
const OVERFIT_INTERVAL: u64 = 10_000;

pub(crate) struct Solver<'a> {
    device: &'a Device,
    evolve: Evolve,
    sampler: Sampler,
    pub known: Box<dyn Engine>,
    working: Box<dyn Engine>,
    population: Population,
    /// The population's random numbers.
    key: StepKey,
    pub evaluations: u64,
    /// The evaluations that had been made when the working states last changed.
    grown_at: u64,
    /// The population's best program, with its results on the known states.
    leader: Option<(Program, Selected)>,
    /// The best of all leaders there.
    best: Option<(Program, Score)>,
}

impl<'a> Solver<'a> {
    pub fn new(device: &'a Device, known: Problem, grammar: &Grammar, seed: u64) -> Result<Self> {
        let working =
            known.on_states(known.states().iter().unique().take(FIRST_STATES).cloned().collect());
        // More states make progress slower, so it waits longer than a search does.
        let (evolve, task) = (Evolve { patience: 200_000, ..Evolve::default() }, known.task());
        Ok(Self {
            device,
            evolve,
            sampler: Sampler::new(evolve.describe(task).mutation).with_grammar(grammar.clone()),
            known: device.engine(known)?,
            working: device.engine(working)?,
            population: Population::default(),
            key: StepKey { seed, stream: task.stream(), climb: 0, step: 0 },
            evaluations: 0,
            grown_at: 0,
            leader: None,
            best: None,
        })
    }

    /// The best program on the known states, and its score there.
    pub fn best(&self) -> &(Program, Score) {
        self.best.as_ref().expect("it has advanced")
    }

    pub fn is_solved(&self) -> bool {
        self.best.as_ref().is_some_and(|(_, score)| score.is_perfect())
    }

    /// Takes these as the known states from now on.
    pub fn learn_from(&mut self, known: Problem) -> Result<()> {
        (self.known, self.leader) = (self.device.engine(known)?, None);
        self.best.take().map_or(Ok(()), |(program, _)| self.test(program))
    }

    /// Makes a generation within the `budget`, and then more working states or a new population if either is due.
    pub fn advance(&mut self, budget: u64) -> Result<()> {
        let children = self.population.breed(&self.evolve, &self.sampler, self.key);
        let is_exhausted = children.is_empty();
        self.admit(children, budget)?;
        let has_room = budget - self.evaluations > self.evolve.population.into();
        if has_room && !self.is_solved() && self.is_overfit() && self.add_states()? {
            let members = self.population.take_programs();
            self.admit(members, budget)?;
        } else if is_exhausted || self.population.is_stalled(&self.evolve) {
            self.population = Population::default();
            self.key.climb += 1;
        }
        Ok(())
    }

    /// Scores `programs` on the working states, and tests the leader if it is a new one.
    fn admit(&mut self, mut programs: Vec<Program>, budget: u64) -> Result<()> {
        programs.truncate(usize::try_from(budget - self.evaluations).unwrap_or(usize::MAX));
        self.evaluations += programs.len() as u64;
        let selected =
            select_from(self.working.as_mut(), &programs, self.population.cut_off(&self.evolve))?
                .into_iter();
        let scored = |Selected { index, score, points }| Scored {
            index,
            program: programs[index].clone(),
            score,
            points,
        };
        self.population.admit(&self.evolve, selected.map(scored));

        let tested = self.leader.as_ref().map(|(program, _)| program);
        let new_leader = self
            .population
            .best()
            .map(|(program, _)| program)
            .filter(|&program| Some(program) != tested);
        new_leader.cloned().map_or(Ok(()), |program| self.test(program))
    }

    fn test(&mut self, program: Program) -> Result<()> {
        let results =
            select_from(self.known.as_mut(), std::slice::from_ref(&program), None)?.remove(0);
        if self.best.as_ref().is_none_or(|(_, score)| results.score > *score) {
            self.best = Some((program.clone(), results.score.clone()));
        }
        self.leader = Some((program, results));
        Ok(())
    }

    fn is_overfit(&self) -> bool {
        self.population.best().zip(self.leader.as_ref()).is_some_and(
            |((_, on_working), (_, on_known))| {
                let is_due = self.evaluations - self.grown_at > OVERFIT_INTERVAL;
                on_working.is_perfect()
                    || (is_due && on_working.to_f64() - on_known.score.to_f64() > OVERFIT_GAP)
            },
        )
    }

    /// Adds the states on which the leader does worst. False if it fails on none but the working ones.
    fn add_states(&mut self) -> Result<bool> {
        let (known, working) = (self.known.problem(), self.working.problem().states());
        let points = self.leader.iter().flat_map(|(_, results)| &results.points);
        let with_return =
            |(state, &points): (&State, &i32)| f64::from(points) / f64::from(state.denominator);
        let returns = known.states().iter().zip(points).map(with_return);
        let failed = known.states().iter().zip(returns).filter(|&(_, value)| value < 1.0);
        let worst = failed.sorted_by(|a, b| a.1.total_cmp(&b.1)).map(|(state, _)| state);
        let all =
            working.iter().chain(worst).unique().take(working.len() + ADDED_STATES).collect_vec();
        self.grown_at = self.evaluations;
        if all.len() == working.len() {
            return Ok(false);
        }
        let kept = all[all.len().saturating_sub(MOST_STATES)..].iter().copied().cloned().collect();
        self.working = self.device.engine(known.on_states(kept))?;
        Ok(true)
    }
}
