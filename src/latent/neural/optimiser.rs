//! Adam on named parameters, with a state that can be stored.

use super::layers::{Backend, Matrix, Parameters, to_host, total};
use crate::Result;
use crate::latent::weights::{Array, Weights};
use burn::optim::{Adam, AdamConfig, AdamState, AdaptiveMomentumState, Optimizer};
use burn::tensor::Tensor;
use std::collections::BTreeMap;

pub type Gradients = BTreeMap<String, Matrix>;

pub struct Optimiser {
    adam: Adam,
    states: BTreeMap<String, AdamState<2>>,
}

impl Optimiser {
    /// Takes up where [`Self::to_weights`] left off under the same `prefix`, if `stored` has that.
    pub fn new(epsilon: f32, backend: &Backend, stored: &Weights, prefix: &str) -> Self {
        let state = |name: &str| {
            let part = |part: &str| stored.get(&format!("{prefix}.{part}.{name}"));
            let matrix = |array: &Array| {
                Some(backend.matrix(array.values.clone(), *array.shape.last().filter(|&&n| n > 0)?))
            };
            let time = part("steps")?.values.first()?.to_bits() as usize;
            let (mean, square) = (matrix(part("mean")?)?, matrix(part("square")?)?);
            Some((name.to_owned(), AdamState::new(AdaptiveMomentumState::new(time, mean, square))))
        };
        let steps = format!("{prefix}.steps.");
        let states = stored.keys().filter_map(|key| state(key.strip_prefix(&steps)?)).collect();
        Self { adam: AdamConfig::new().with_epsilon(epsilon).build(), states }
    }

    pub fn to_weights(&self, prefix: &str) -> Result<Weights> {
        let mut weights = Weights::new();
        for (name, AdamState { momentum }) in &self.states {
            let array = |of: &Matrix| Ok(Array { shape: of.dims().into(), values: to_host(of)? });
            // As bits, since a float stops counting at 2^24.
            let steps =
                Array { shape: vec![1], values: vec![f32::from_bits(momentum.time as u32)] };
            let parts: [(_, Result<Array>); 3] = [
                ("steps", Ok(steps)),
                ("mean", array(&momentum.moment_1)),
                ("square", array(&momentum.moment_2)),
            ];
            for (part, array) in parts {
                weights.insert(format!("{prefix}.{part}.{name}"), array?);
            }
        }
        Ok(weights)
    }

    /// Scales the `gradients` down to a norm of at most `clip` and takes a step. Returns false, and
    /// changes nothing, if they are not finite.
    pub fn step(
        &mut self,
        parameters: &mut Parameters,
        gradients: Gradients,
        rate: f64,
        clip: Option<f64>,
    ) -> Result<bool> {
        let squares = gradients.values().map(|gradient| gradient.clone().square().sum());
        let norm = total(&Tensor::cat(squares.collect(), 0))?.sqrt();
        if !norm.is_finite() {
            return Ok(false);
        }
        let scale = clip.map(|most| most / (norm + 1e-6)).filter(|&scale| scale < 1.0);
        for (name, gradient) in gradients {
            let gradient = scale.into_iter().fold(gradient, Tensor::mul_scalar);
            let (tensor, _) = parameters.tensors.get_mut(&name).expect("it has a gradient");
            let state;
            (*tensor, state) =
                self.adam.step(rate, tensor.clone(), gradient, self.states.remove(&name));
            self.states.extend(state.map(|state| (name, state)));
        }
        Ok(true)
    }
}

/// Adds in order, so that the sum is the same on any number of threads.
pub fn summed(parts: Vec<Gradients>) -> Gradients {
    let mut sums = Gradients::new();
    for (name, part) in parts.into_iter().flatten() {
        let sum = sums.remove(&name).into_iter().fold(part, Tensor::add);
        sums.insert(name, sum);
    }
    sums
}
