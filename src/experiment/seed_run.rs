//! What the search of one task and seed has found.

use crate::lang::{Composition, Program};
use crate::world::Task;
use serde::{Deserialize, Serialize};

/// The search of one task and seed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SeedRun {
    /// The task.
    pub task: Task,
    /// The seed.
    pub seed: u64,
    /// The budget, or the evaluation that found a return of 1.
    pub evaluations: u64,
    /// The best program's mean return on the held-out states, if there are any.
    pub held_out_return: Option<f64>,
    /// How many there are: those that differ from every state that was searched.
    pub held_out_states: usize,
    /// The best program's episodes on the searched states that the call limit ended.
    pub at_call_limit: usize,
    /// The same on the held-out states.
    pub held_out_at_call_limit: usize,
    /// Each improvement, in order.
    pub steps: Vec<Step>,
    /// For HPRL, how its policy did as it learned, from the first round to the last.
    pub policy_returns: Vec<PolicyReturn>,
}

/// How HPRL's policy did in a round.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PolicyReturn {
    /// The evaluations made by the round's end.
    pub evaluations: u64,
    /// The mean return of the lists that the policy drew.
    pub mean_return: f64,
}

impl SeedRun {
    /// The last improvement.
    pub fn best(&self) -> &Step {
        self.steps.last().expect("a search finds at least one program")
    }

    /// The best return after so many evaluations: -1, the lowest, if none of them was valid.
    pub fn best_return_after(&self, evaluations: u64) -> f64 {
        let made = self.steps.partition_point(|step| step.num_evaluations <= evaluations);
        self.steps[..made].last().map_or(-1.0, |step| step.best_reward)
    }
}

/// An improvement, under the names that the original code's logs give its columns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "StepRow", into = "StepRow")]
#[non_exhaustive]
pub struct Step {
    /// Which evaluation found it.
    pub num_evaluations: u64,
    /// Its mean return.
    pub best_reward: f64,
    /// The program.
    pub best_program: Program,
    /// In HPRL, the programs that run after it.
    pub later_programs: Vec<Program>,
}

impl Step {
    /// All its programs.
    pub fn policy(&self) -> Composition {
        let programs = [&self.best_program].into_iter().chain(&self.later_programs);
        Composition::new(programs.cloned().collect()).expect("a search's lists are short")
    }
}

/// A [`Step`] as a row.
#[derive(Serialize, Deserialize)]
struct StepRow {
    num_evaluations: u64,
    best_reward: f64,
    best_program: Composition,
}

impl From<Step> for StepRow {
    fn from(step: Step) -> Self {
        let Step { num_evaluations, best_reward, .. } = step;
        Self { num_evaluations, best_reward, best_program: step.policy() }
    }
}

impl From<StepRow> for Step {
    fn from(StepRow { num_evaluations, best_reward, best_program }: StepRow) -> Self {
        let mut later_programs = best_program.into_programs();
        Self {
            num_evaluations,
            best_reward,
            best_program: later_programs.remove(0),
            later_programs,
        }
    }
}
