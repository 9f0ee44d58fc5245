//! The meta-policy with its optimiser.

use super::losses::{Minibatch, advantages, log_probability};
use super::policy::{self, PolicyOutput};
use super::round::{Episode, Schedule};
use crate::latent::neural::layers::{Backend, Parameters};
use crate::latent::neural::optimiser::Optimiser;
use crate::latent::weights::Weights;
use crate::random::{StepKey, normals, shuffle};
use crate::world::Size;
use crate::{Error, Result};
use itertools::Itertools;
use rand::Rng;
use serde::{Deserialize, Serialize};

const MAX_GRADIENT_NORM: f64 = 0.5;
const ADAM: (&str, f32) = ("adam", 1e-5);

/// A policy with its optimiser. It is so small that it always runs on the CPU.
#[derive(Deserialize)]
#[serde(from = "StoredAgent")]
pub struct Agent {
    size: Size,
    parameters: Parameters,
    optimiser: Optimiser,
}

#[derive(Serialize, Deserialize)]
struct StoredAgent {
    size: Size,
    weights: Weights,
    moments: Weights,
}

impl From<StoredAgent> for Agent {
    fn from(StoredAgent { size, weights, moments }: StoredAgent) -> Self {
        let (backend, (prefix, epsilon)) = (Backend::cpu(), ADAM);
        let optimiser = Optimiser::new(epsilon, &backend, &moments, prefix);
        Self { size, parameters: Parameters::new(&backend, &weights), optimiser }
    }
}

impl Serialize for Agent {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let moments = self.optimiser.to_weights(ADAM.0).map_err(serde::ser::Error::custom)?;
        let weights = self.parameters.to_weights().map_err(serde::ser::Error::custom)?;
        StoredAgent { size: self.size, weights, moments }.serialize(serializer)
    }
}

impl Agent {
    /// For a grid of this `size`.
    pub fn untrained(size: Size, dimensions: usize, rng: &mut impl Rng) -> Result<Self> {
        let weights = policy::layout(size, dimensions).initialise(rng);
        Ok(StoredAgent { size, weights, moments: Weights::new() }.into())
    }

    /// The actions of so many episodes, with no rewards yet.
    pub fn act(&self, episodes: usize, key: StepKey) -> Result<Vec<Episode>> {
        let output = policy::forward(&self.parameters, self.size).to_host()?;
        let spreads = output.log_std.iter().map(|&log| libm::expf(log)).collect_vec();
        let episode = |number: usize| {
            let rng = &mut key.rng(number as u32);
            let parts = output.means.iter().zip(spreads.iter().cycle()).zip(normals(rng));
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
        let output = policy::forward(&self.parameters, self.size).to_host()?;
        let mut minibatches = minibatches(&output, episodes, schedule.minibatches);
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
fn minibatches(
    output: &PolicyOutput<Vec<f32>>,
    episodes: &[Episode],
    count: usize,
) -> Vec<Minibatch> {
    let dimensions = output.log_std.len();
    let gather = |episodes: &[Episode]| {
        let mut batch = Minibatch::default();
        for Episode { actions, rewards } in episodes {
            for (step, advantage) in advantages(rewards, &output.values).into_iter().enumerate() {
                let [action, mean] =
                    [actions, &output.means].map(|all| &all[step * dimensions..][..dimensions]);
                batch.steps.push(step);
                batch.actions.extend(action);
                batch.log_probabilities.push(log_probability(action, mean, &output.log_std));
                batch.values.push(output.values[step]);
                batch.returns.push(output.values[step] + advantage);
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
        let mut agent = Agent::untrained(size, 2, &mut key(0).rng(0)).unwrap();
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
        let output = policy::forward(&agent.parameters, size).to_host().unwrap();
        assert!(errors(&output.means).iter().all(|&error| error < 0.02), "{:?}", output.means);
        assert!(output.log_std.iter().all(|&log| log < -0.5), "{:?}", output.log_std);
    }
}
