//! HPRL (Liu et al., 2023): a meta-policy draws lists of five vectors, and learns from their rewards.

use crate::error::check_count;
use crate::latent::ppo::{Agent, Episode, MACRO_STEPS, Schedule};
use crate::random::{StepKey, below};
use crate::search::description::{Description, Opening, Space};
use crate::search::method::{Answer, Context, Method};
use crate::search::requests::{Episodes, MAX_OUTCOMES, PlayedEpisode};
use crate::search::space::Point;
use crate::world::{Outcome, Task};
use crate::{Error, Result};
use itertools::Itertools;
use rand::Rng;
use serde::{Deserialize, Serialize};
use std::ops::Range;

const INVALID_REWARD: f32 = -0.001;
const TUNED_FAILURE_COST: f64 = 0.02;

/// HPRL's two sets of settings.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::IntoStaticStr,
    strum::EnumMessage,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Ppo {
    /// Small rounds and a high learning rate, which learn within thousands of evaluations
    #[default]
    Tuned,
    /// HPRL's own, which were run for 10^8 macro steps
    Published,
}

impl Ppo {
    /// The calls that each program had in HPRL's own runs.
    pub const PUBLISHED_MAX_CALLS: u32 = 500;
}

/// A policy that learns to compose five programs, in the latent space. It needs the feature `latent`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Hprl {
    /// How the policy learns.
    pub ppo: Ppo,
    /// Takes the place of that set's learning rate. 0 leaves the policy untrained.
    pub learning_rate: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Learner {
    /// The round under way, counted from 1.
    round: u64,
    agent: Agent,
}

impl Learner {
    /// Part 0 of a round draws its actions, and part 1 all else.
    fn key(&self, context: &Context, part: u32) -> StepKey {
        StepKey { climb: self.round, ..context.key(part) }
    }
}

impl Hprl {
    fn episodes_per_round(&self) -> usize {
        if self.ppo == Ppo::Tuned { 128 } else { 2560 }
    }

    fn schedule(&self, task: Task) -> Schedule {
        let (epochs, minibatches, rate, entropy_weight) = match self.ppo {
            Ppo::Tuned => (6, 1, 6e-3, 0.0),
            Ppo::Published => (3, 16, 1e-5, if task == Task::OneStroke { 0.1 } else { 0.05 }),
        };
        let learning_rate = self.learning_rate.unwrap_or(rate);
        Schedule { epochs, minibatches, learning_rate, entropy_weight }
    }

    /// The states that reward each episode of a round.
    fn rewarding_states(&self, context: &Context, rng: &mut impl Rng) -> Vec<Range<usize>> {
        let states = context.problem.states().len();
        let draw = |_| match (below(rng, states as u32) as usize, self.ppo) {
            (drawn, Ppo::Published) => drawn..drawn + 1,
            (_, Ppo::Tuned) => 0..states,
        };
        (0..self.episodes_per_round()).map(draw).collect()
    }

    /// The sum of an episode's rewards so far. Most random lists fail, so on the plain return a
    /// policy soon learns to do nothing. The square favours the rare good list, which is the result.
    fn worth(&self, outcome: &Outcome) -> f64 {
        match (self.ppo, outcome.to_f64()) {
            (Ppo::Published, plain) => plain,
            (Ppo::Tuned, failed) if failed < 0.0 => (failed + 1.0).powi(2) - TUNED_FAILURE_COST,
            (Ppo::Tuned, earned) => earned.powi(2),
        }
    }

    fn with_rewards(&self, PlayedEpisode { vectors, steps }: PlayedEpisode) -> Episode {
        let mut earned = 0.0;
        let reward = |step: Option<Vec<Outcome>>| {
            let Some(outcomes) = step else { return INVALID_REWARD };
            let total: f64 = outcomes.iter().map(|outcome| self.worth(outcome)).sum();
            let now = total / outcomes.len() as f64;
            (now - std::mem::replace(&mut earned, now)) as f32
        };
        Episode { actions: vectors, rewards: steps.into_iter().map(reward).collect() }
    }
}

impl Method for Hprl {
    const NAME: &'static str = "hprl";
    type State = Learner;
    type Request = Episodes;

    fn start(&self, _: Option<Point>, context: &Context) -> Result<Learner> {
        let most_states = MAX_OUTCOMES / (self.episodes_per_round() * MACRO_STEPS);
        let states = context.problem.states().len();
        check_count("the number of states for this PPO", states as u64, most_states as u64)?;
        let dimensions = context.space.mapper().codec.dimensions();
        let agent =
            Agent::untrained(context.problem.size(), dimensions, &mut context.key(0).rng(0))?;
        Ok(Learner { round: 1, agent })
    }

    fn ask(&self, learner: &mut Learner, context: &Context) -> Result<Option<Episodes>> {
        let episodes = learner.agent.act(self.episodes_per_round(), learner.key(context, 0))?;
        let states = self.rewarding_states(context, &mut learner.key(context, 1).rng(0));
        let episodes = episodes.into_iter().map(|episode| episode.actions).zip(states).collect();
        Ok(Some(Episodes { episodes }))
    }

    fn tell(&self, learner: &mut Learner, played: Answer<Self>, context: &Context) -> Result<()> {
        let (rng, schedule) =
            (&mut learner.key(context, 1).rng(0), self.schedule(context.problem.task()));
        learner.round += 1;
        if context.is_over || schedule.learning_rate == 0.0 {
            return Ok(());
        }
        // Learning takes the random numbers that come after these.
        self.rewarding_states(context, rng);
        let episodes = played.into_iter().map(|episode| self.with_rewards(episode)).collect_vec();
        learner.agent.learn(&episodes, schedule, rng)
    }

    fn describe(&self, task: Task) -> Description {
        Description {
            space: Some(Space::Latent),
            draws_neighbours: false,
            opening: Opening::Nothing,
            max_calls: (self.ppo == Ppo::Published).then_some(Ppo::PUBLISHED_MAX_CALLS),
            has_rounds: true,
            ..Description::new(task)
        }
    }

    fn check(&self, _: Task) -> Result<()> {
        match self.learning_rate.unwrap_or(0.0) {
            0.0..=1.0 => Ok(()),
            _ => Err(Error::Invalid("`learning_rate` must be from 0 to 1".into())),
        }
    }
}
