//! Finding one program that works on all states of a task, and testing it on states that it has not seen.

use super::{Setup, WorldOptions};
use crate::engine::Device;
use crate::error::check_count;
use crate::lang::{Grammar, Program};
use crate::search::{MAX_BUDGET, Solver, simplify};
use crate::world::{Maps, Problem, Task, TaskList};
use crate::{Error, Result};
use itertools::Itertools;
use std::ops::ControlFlow;

/// The known states of a task, unless their number is given.
const KNOWN_STATES: u32 = 2000;
/// Of the distinct states that could be held out, one in so many is kept from the known ones. Otherwise a task
/// with few states would have none left.
const RESERVE_ONE_IN: usize = 8;
/// A task that is not solved with this part of the budget needs all its states, and is given the reserve too.
const BUDGET_PARTS: u64 = 4;

/// The settings of a search for one program that works.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Solve {
    /// The tasks, and the states that it may learn from.
    pub setup: Setup,
    /// See [`SearchRuns::held_out_maps`](super::SearchRuns::held_out_maps).
    pub held_out_maps: Option<Maps>,
    /// The seed.
    pub seed: u64,
    /// The most programs that it scores for each task, before it simplifies the best.
    pub budget: u64,
    /// The weights and limits of programs.
    pub grammar: Grammar,
}

/// What [`Solve`] has found.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Solution {
    /// The task.
    pub task: Task,
    /// The seed.
    pub seed: u64,
    /// The program.
    pub program: Program,
    /// Its length.
    pub tokens: usize,
    /// Its mean return on states that played no part in finding it, if there are any.
    pub held_out_return: Option<f64>,
    /// How many of those there are.
    pub held_out_states: usize,
    /// Its mean return on the known states.
    pub known_return: f64,
    /// How many of those there are.
    pub known_states: usize,
    /// The programs that were scored to find it, without those that simplifying took.
    pub evaluations: u64,
}

impl Solve {
    /// The default for these `tasks` in this `world`.
    ///
    /// # Errors
    /// If an option has no effect.
    pub fn new(tasks: &TaskList, world: &WorldOptions) -> Result<Self> {
        let setup = world.setup(tasks, Some(KNOWN_STATES))?;
        Ok(Self {
            setup,
            held_out_maps: None,
            seed: 0,
            budget: 6_000_000,
            grammar: Grammar::default(),
        })
    }

    /// Checks the settings on all tasks.
    ///
    /// # Errors
    /// If one is impossible or past its limit.
    pub fn check(&self) -> Result<()> {
        self.setup.check()?;
        self.setup.tasks.iter().try_for_each(|&task| self.states(task).map(drop))
    }

    fn states(&self, task: Task) -> Result<States> {
        check_count("the budget", self.budget, MAX_BUDGET)?;
        self.setup.check_none_is_held_out()?;
        let held_out = self.setup.held_out(self.held_out_maps.as_ref());
        let candidates = held_out.map(|setup| setup.problem(task)).transpose()?;
        let are_drawn = self.held_out_maps.is_some() || task.drawn_states().is_some();
        Ok(States { known: self.setup.problem(task)?, candidates, are_drawn })
    }

    /// Solves one of its tasks. `progress` is told the evaluations so far and the best return, and can break off
    /// the work.
    ///
    /// # Errors
    /// As for [`Self::check`], and if the device fails or `progress` breaks.
    pub fn run(
        &self,
        device: &Device,
        task: Task,
        mut progress: impl FnMut(u64, f64) -> ControlFlow<()>,
    ) -> Result<Solution> {
        let states = self.states(task)?;
        let mut solver = Solver::new(device, states.without_reserve(), &self.grammar, self.seed)?;
        for (budget, is_last) in [(self.budget.div_ceil(BUDGET_PARTS), false), (self.budget, true)]
        {
            if is_last && !solver.is_solved() {
                solver.learn_from(states.known.clone())?;
            }
            while solver.evaluations < budget && !solver.is_solved() {
                device.on_workers(|| solver.advance(budget))?;
                let best = solver.best().1.to_f64();
                progress(solver.evaluations, best).continue_value().ok_or(Error::Cancelled)?;
            }
        }

        let best = solver.best().0.clone();
        let (short, known) = (simplify(solver.known.as_mut(), &best)?, solver.known.problem());
        let held_out = states.unseen(known);
        let held_out_states = held_out.as_ref().map_or(0, |problem| problem.states().len());
        let test = |problem| device.engine(problem)?.score(std::slice::from_ref(&short.program));
        Ok(Solution {
            task,
            seed: self.seed,
            tokens: short.program.token_count(),
            held_out_return: held_out.map(test).transpose()?.map(|scores| scores[0].to_f64()),
            held_out_states,
            known_return: short.score.to_f64(),
            known_states: known.states().len(),
            evaluations: solver.evaluations,
            program: short.program,
        })
    }
}

struct States {
    known: Problem,
    /// Those that the program is tested on, unless it has seen them.
    candidates: Option<Problem>,
    /// Whether a user has drawn them. All that such a user gives is to be solved.
    are_drawn: bool,
}

impl States {
    fn without_reserve(&self) -> Problem {
        let candidates =
            self.candidates.iter().filter(|_| !self.are_drawn).flat_map(Problem::states);
        let mut reserve = candidates.unique().cloned().collect_vec();
        reserve.truncate(reserve.len() / RESERVE_ONE_IN);
        let reserve = (!reserve.is_empty()).then(|| self.known.on_states(reserve));
        let rest =
            reserve.and_then(|reserve| self.known.clone().without_states_of(&reserve, false));
        rest.unwrap_or_else(|| self.known.clone())
    }

    fn unseen(&self, seen: &Problem) -> Option<Problem> {
        self.candidates.clone()?.without_states_of(seen, self.are_drawn)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_with_few_states_keeps_an_eighth_of_them_unseen() {
        let solve = Solve::new(&Task::OneStroke.into(), &WorldOptions::default()).unwrap();
        let states = solve.states(Task::OneStroke).unwrap();
        let seen = states.without_reserve();
        let unseen = states.unseen(&seen).unwrap();
        // The robot starts on one of 36 cells.
        assert_eq!([&seen, &unseen].map(|problem| problem.distinct_states().len()), [32, 4]);
        assert!(unseen.states().iter().all(|state| !seen.states().contains(state)));
        assert!(states.unseen(&states.known).is_none());
    }
}
