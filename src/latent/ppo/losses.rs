//! PPO's arithmetic.

use super::policy::PolicyOutput;
use crate::latent::neural::layers::{Backend, Matrix};
use burn::tensor::Tensor;

const DISCOUNT: f32 = 0.99;
const LAMBDA: f32 = 0.95;
const CLIP: f64 = 0.2;
const VALUE_WEIGHT: f64 = 0.5;
const HALF_LOG_TAU: f32 = 0.918_938_5;

/// Generalised advantage estimates for an episode, after whose last reward nothing is expected.
pub fn advantages(rewards: &[f32], values: &[f32]) -> Vec<f32> {
    let (mut advantages, mut later, mut next_value) = (vec![0.0; rewards.len()], 0.0, 0.0);
    for step in (0..rewards.len()).rev() {
        later = rewards[step] + DISCOUNT * next_value - values[step] + DISCOUNT * LAMBDA * later;
        (advantages[step], next_value) = (later, values[step]);
    }
    advantages
}

pub fn log_probability(action: &[f32], mean: &[f32], log_std: &[f32]) -> f32 {
    let term = |((action, mean), &log_std): ((&f32, &f32), &f32)| {
        -0.5 * ((action - mean) * libm::expf(-log_std)).powi(2) - log_std - HALF_LOG_TAU
    };
    action.iter().zip(mean).zip(log_std).map(term).sum()
}

/// Macro steps, with what the policy made of each when it took them.
#[derive(Default)]
pub struct Minibatch {
    /// Each one's number in its episode.
    pub steps: Vec<usize>,
    pub actions: Vec<f32>,
    pub log_probabilities: Vec<f32>,
    pub values: Vec<f32>,
    pub returns: Vec<f32>,
    pub advantages: Vec<f32>,
}

impl Minibatch {
    pub fn loss(
        &self,
        backend: &Backend,
        output: &PolicyOutput<Matrix>,
        entropy_weight: f64,
    ) -> Tensor<1> {
        let entropy = (output.log_std.clone() + (0.5 + HALF_LOG_TAU)).sum();
        self.policy_loss(backend, output) + self.value_loss(backend, output) * VALUE_WEIGHT
            - entropy * entropy_weight
    }

    fn log_probabilities(&self, backend: &Backend, output: &PolicyOutput<Matrix>) -> Matrix {
        let actions = backend.matrix(self.actions.clone(), output.log_std.dims()[1]);
        let means = backend.rows(&output.means, self.steps.iter().copied());
        let standard = (actions - means) * (-output.log_std.clone()).exp();
        (standard.square() * -0.5 - output.log_std.clone() - HALF_LOG_TAU).sum_dim(1)
    }

    fn policy_loss(&self, backend: &Backend, output: &PolicyOutput<Matrix>) -> Tensor<1> {
        let old = backend.matrix(self.log_probabilities.clone(), 1);
        // The bound keeps a step that went far astray from making the gradient NaN.
        let ratio = (self.log_probabilities(backend, output) - old).clamp_max(20.0).exp();
        let advantages = backend.matrix(self.advantages.clone(), 1);
        let clipped = ratio.clone().clamp(1.0 - CLIP, 1.0 + CLIP) * advantages.clone();
        -(ratio * advantages).min_pair(clipped).mean()
    }

    fn value_loss(&self, backend: &Backend, output: &PolicyOutput<Matrix>) -> Tensor<1> {
        let [old, returns] =
            [&self.values, &self.returns].map(|column| backend.matrix(column.clone(), 1));
        let values = backend.rows(&output.values, self.steps.iter().copied());
        let clipped = old.clone() + (values.clone() - old).clamp(-CLIP, CLIP);
        (values - returns.clone()).square().max_pair((clipped - returns).square()).mean() * 0.5
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::latent::neural::layers::{to_host, total};

    #[track_caller]
    fn assert_near(found: &[f32], expected: &[f32]) {
        let is_near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5);
        assert!(is_near && found.len() == expected.len(), "{found:?}");
    }

    #[test]
    fn advantages_are_discounted_sums_of_the_errors() {
        // The errors are 1 + 0.99 * 0.2 - 0.5 = 0.698, 0.99 * 0.1 - 0.2 = -0.101 and 2 - 0.1 = 1.9,
        // and each advantage adds 0.9405 of the next. The fourth value lies past the end.
        assert_near(
            &advantages(&[1.0, 0.0, 2.0], &[0.5, 0.2, 0.1, 9.0]),
            &[2.283_636, 1.685_95, 1.9],
        );
    }

    fn output(backend: &Backend, means: [f32; 4], log_std: [f32; 2]) -> PolicyOutput<Matrix> {
        let values = backend.matrix(vec![1.0, 0.1], 1);
        PolicyOutput {
            means: backend.matrix(means.into(), 2),
            values,
            log_std: backend.matrix(log_std.into(), 2),
        }
    }

    #[test]
    fn log_probabilities_are_those_of_a_gaussian() {
        // The densities of N(0, 1) at 1 and of N(1, 2^2) at 5 are 0.2419707 and 0.0269955.
        let (expected, log_std) = ((0.241_970_7_f32 * 0.026_995_48).ln(), [0.0, 2f32.ln()]);
        assert_near(&[log_probability(&[1.0, 5.0], &[0.0, 1.0], &log_std)], &[expected]);
        let batch = Minibatch { steps: vec![1], actions: vec![1.0, 5.0], ..Default::default() };
        let backend = &Backend::cpu();
        let found =
            batch.log_probabilities(backend, &output(backend, [7.0, 7.0, 0.0, 1.0], log_std));
        assert_near(&to_host(&found).unwrap(), &[expected]);
    }

    #[test]
    fn the_losses_are_clipped_on_the_pessimistic_side() {
        let at_mean = -2.0 * HALF_LOG_TAU;
        let batch = Minibatch {
            steps: vec![0, 0, 1, 1],
            actions: vec![0.0; 8],
            log_probabilities: [1.5_f32, 1.5, 0.5, 0.5].map(|ratio| at_mean - ratio.ln()).into(),
            values: vec![0.5, 0.5, 0.0, 0.0],
            returns: vec![2.0, 0.0, 1.0, 0.1],
            advantages: vec![2.0, -2.0, 1.0, -3.0],
        };
        let backend = &Backend::cpu();
        let output = &output(backend, [0.0; 4], [0.0; 2]);
        let losses = [
            batch.policy_loss(backend, output),
            batch.value_loss(backend, output),
            batch.loss(backend, output, 0.05),
        ];
        // The surrogates are 1.2 * 2, 1.5 * -2, 0.5 * 1 and 0.8 * -3. The first two values are
        // clipped to 0.7, so the larger squared errors are 1.69, 1, 0.81 and 0. The entropy of two
        // standard normals is 2.837877.
        let expected = [0.625, 0.4375, 0.625 + 0.5 * 0.4375 - 0.05 * 2.837_877];
        assert_near(&losses.map(|loss| total(&loss).unwrap() as f32), &expected);
    }
}
