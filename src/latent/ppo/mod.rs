//! HPRL's meta-policy, which chooses a latent vector at each of five steps, and PPO to train it.

mod losses;
mod policy;

use super::layers::{Backend, Parameters};
use super::optimiser::Optimiser;
use super::weights::Weights;
use crate::random::{StepKey, normals, shuffle};
use crate::world::Size;
use crate::{Error, Result};
use itertools::Itertools;
use losses::{Minibatch, advantages, log_probability};
use policy::Plan;
use rand::Rng;
use serde::{Deserialize, Serialize};

pub const MACRO_STEPS: usize = 5;

const MAX_GRADIENT_NORM: f64 = 0.5;
const ADAM: (&str, f32) = ("adam", 1e-5);

/// How much PPO makes of a round of episodes.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub epochs: usize,
    pub minibatches: usize,
    pub learning_rate: f64,
    pub entropy_weight: f64,
}

pub struct Episode {
    /// A vector for each macro step, end to end.
    pub actions: Vec<f32>,
    /// One for each step that was taken.
    pub rewards: Vec<f32>,
}

/// A policy with its optimiser. It is so small that it always runs on the CPU.
pub struct Agent {
    size: Size,
    parameters: Parameters,
    optimiser: Optimiser,
}

/// An agent as it is stored.
#[derive(Clone, Serialize, Deserialize)]
pub struct Memory {
    weights: Weights,
    moments: Weights,
}

impl Memory {
    /// An untrained agent for a grid of this `size`.
    pub fn new(size: Size, dimensions: usize, rng: &mut impl Rng) -> Self {
        Self { weights: policy::layout(size, dimensions).initialise(rng), moments: Weights::new() }
    }
}

impl Agent {
    pub fn new(size: Size, memory: &Memory) -> Self {
        let (backend, (prefix, epsilon)) = (Backend::cpu(), ADAM);
        let optimiser = Optimiser::new(epsilon, &backend, &memory.moments, prefix);
        Self { size, parameters: Parameters::new(&backend, &memory.weights), optimiser }
    }

    pub fn memory(&self) -> Result<Memory> {
        let moments = self.optimiser.to_weights(ADAM.0)?;
        Ok(Memory { weights: self.parameters.to_weights()?, moments })
    }

    /// The actions of so many episodes, with no rewards yet.
    pub fn act(&self, episodes: usize, key: StepKey) -> Result<Vec<Episode>> {
        let plan = policy::forward(&self.parameters, self.size).to_host()?;
        let spreads = plan.log_std.iter().map(|&log| libm::expf(log)).collect_vec();
        let episode = |number: usize| {
            let rng = &mut key.rng(number as u32);
            let parts = plan.means.iter().zip(spreads.iter().cycle()).zip(normals(rng));
            let actions = parts.map(|((mean, spread), noise)| mean + spread * noise).collect();
            Episode { actions, rewards: Vec::new() }
        };
        Ok((0..episodes).map(episode).collect())
    }

    /// Learns from `episodes` that [`Self::act`] gave since it last learned.
    pub fn learn(
        &mut self,
        episodes: &[Episode],
        schedule: Schedule,
        rng: &mut impl Rng,
    ) -> Result<()> {
        let plan = policy::forward(&self.parameters, self.size).to_host()?;
        let mut minibatches = minibatches(&plan, episodes, schedule.minibatches);
        for _ in 0..schedule.epochs {
            shuffle(&mut minibatches, rng);
            for minibatch in &minibatches {
                let tracked = self.parameters.tracked();
                let outputs = policy::forward(&tracked, self.size);
                let loss = minibatch.loss(&tracked.backend, &outputs, schedule.entropy_weight);
                let (gradients, clip) = (tracked.gradients(&loss), Some(MAX_GRADIENT_NORM));
                if !self.optimiser.step(
                    &mut self.parameters,
                    gradients,
                    schedule.learning_rate,
                    clip,
                )? {
                    let advice = "the policy's loss became NaN: lower the learning rate";
                    return Err(Error::Content(advice.into()));
                }
            }
        }
        Ok(())
    }
}

/// Each takes whole episodes. The advantages are standardised over all of them.
fn minibatches(plan: &Plan<Vec<f32>>, episodes: &[Episode], count: usize) -> Vec<Minibatch> {
    let dimensions = plan.log_std.len();
    let gather = |episodes: &[Episode]| {
        let mut batch = Minibatch::default();
        for Episode { actions, rewards } in episodes {
            for (step, advantage) in advantages(rewards, &plan.values).into_iter().enumerate() {
                let [action, mean] =
                    [actions, &plan.means].map(|all| &all[step * dimensions..][..dimensions]);
                batch.steps.push(step);
                batch.actions.extend(action);
                batch.log_probabilities.push(log_probability(action, mean, &plan.log_std));
                batch.values.push(plan.values[step]);
                batch.returns.push(plan.values[step] + advantage);
                batch.advantages.push(advantage);
            }
        }
        batch
    };
    let mut batches = episodes.chunks(episodes.len().div_ceil(count)).map(gather).collect_vec();
    let all = batches.iter().flat_map(|batch| &batch.advantages).copied().collect_vec();
    let mean = all.iter().sum::<f32>() / all.len() as f32;
    let squares: f32 = all.iter().map(|advantage| (advantage - mean).powi(2)).sum();
    let spread = (squares / (all.len() - 1).max(1) as f32).sqrt() + 1e-5;
    for advantage in batches.iter_mut().flat_map(|batch| &mut batch.advantages) {
        *advantage = (*advantage - mean) / spread;
    }
    batches
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Step t earns the most for the vector (t / 4, -t / 4).
    #[test]
    fn ppo_finds_the_known_optimum_of_a_small_problem() {
        let key = |step| StepKey { seed: 1, stream: 0, climb: 0, step };
        let size = Size::new(8, 8);
        let mut agent = Agent::new(size, &Memory::new(size, 2, &mut key(0).rng(0)));
        let schedule =
            Schedule { epochs: 4, minibatches: 1, learning_rate: 3e-3, entropy_weight: 0.0 };
        let errors = |actions: &[f32]| {
            let error = |(step, action): (usize, &[f32])| {
                (action[0] - step as f32 / 4.0).powi(2) + (action[1] + step as f32 / 4.0).powi(2)
            };
            actions.chunks(2).enumerate().map(error).collect_vec()
        };
        for round in 1..=120 {
            let mut episodes = agent.act(256, key(round)).unwrap();
            for episode in &mut episodes {
                episode.rewards =
                    errors(&episode.actions).iter().map(|error| -error / 10.0).collect();
            }
            agent.learn(&episodes, schedule, &mut key(round).rng(u32::MAX)).unwrap();
        }
        let plan = policy::forward(&agent.parameters, size).to_host().unwrap();
        assert!(errors(&plan.means).iter().all(|&error| error < 0.02), "{:?}", plan.means);
        assert!(plan.log_std.iter().all(|&log| log < -0.5), "{:?}", plan.log_std);
    }
}
