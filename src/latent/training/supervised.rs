//! The supervised loss: reconstruction, the divergence from N(0, I), and the executor's actions.

use super::executor::{Imitation, imitate};
use crate::Result;
use crate::lang::vocabulary::Token;
use crate::latent::layers::{Parameters, total};
use crate::latent::network::{Network, Posterior};
use crate::latent::optimiser::{Gradients, summed};
use crate::latent::{Architecture, Demonstration};
use burn::tensor::Tensor;
use itertools::Itertools;
use std::sync::{Mutex, PoisonError};

/// One program of a batch.
pub struct Item<'a> {
    pub text: &'a [Token],
    /// Standard normal numbers, to sample its vector with.
    pub noise: Vec<f32>,
    /// Those that the executor is to follow.
    pub demonstrations: Vec<&'a Demonstration>,
}

/// The three means of a batch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Losses {
    pub program: f64,
    pub kl: f64,
    pub action: f64,
    pub action_accuracy: f64,
}

pub struct Supervised<'a> {
    pub architecture: &'a Architecture,
    pub kl_weight: f64,
    /// The programs that a thread takes. It is fixed, so that the threads change no result.
    pub slice: usize,
    /// The slices that are under way at once, so that more threads take no more memory.
    pub slices_at_once: usize,
}

/// The sums over a slice.
struct Sums {
    parameters: Parameters,
    program: Tensor<1>,
    kl: Tensor<1>,
    imitation: Option<Imitation>,
}

/// The divergence from N(0, I), summed over programs and dimensions.
pub fn divergence(Posterior { mu, log_sigma }: &Posterior) -> Tensor<1> {
    let twice = log_sigma.clone() * 2.0;
    (mu.clone().square() + twice.clone().exp() - twice - 1.0).sum() * 0.5
}

impl Supervised<'_> {
    pub fn total(&self, losses: Losses) -> f64 {
        losses.program + self.kl_weight * losses.kl + losses.action
    }

    pub fn measure(&self, parameters: &Parameters, batch: &[Item]) -> Result<Losses> {
        let sums = self.forward(batch, || parameters.clone())?;
        means(&sums, self.divisors(batch, &sums))
    }

    pub fn gradients(
        &self,
        parameters: &Parameters,
        batch: &[Item],
    ) -> Result<(Losses, Gradients)> {
        let sums = self.forward(batch, || parameters.tracked())?;
        let divisors @ [tokens, numbers, steps] = self.divisors(batch, &sums);
        let losses = means(&sums, divisors)?;
        let backward = |Sums { parameters, program, kl, imitation }| {
            let loss = program / tokens + kl * (self.kl_weight / numbers);
            let action = imitation.map(|imitation| imitation.cross_entropy / steps);
            parameters.gradients(&action.into_iter().fold(loss, Tensor::add))
        };
        Ok((losses, summed(self.on_first_threads(sums, backward))))
    }

    fn forward(&self, batch: &[Item], copy: impl Fn() -> Parameters + Sync) -> Result<Vec<Sums>> {
        let sums = |items: &[Item]| {
            let parameters = copy();
            let network = Network { architecture: self.architecture, parameters: &parameters };
            let texts: Vec<_> = items.iter().map(|item| item.text).collect();
            let noise: Vec<f32> = items.iter().flat_map(|item| &item.noise).copied().collect();
            let posterior = network.encode(&texts);
            let vectors = network.bounded(network.sample(&posterior, &noise));
            let choices = network.follow(&vectors, &texts);
            let program =
                -parameters.backend.picked(&choices.log_probabilities, choices.tokens).sum();
            let rows = items.iter().enumerate();
            let shown: Vec<_> = rows
                .flat_map(|(row, item)| item.demonstrations.iter().map(move |&d| (row, d)))
                .collect();
            let imitation =
                (!shown.is_empty()).then(|| imitate(network, &vectors, &shown)).transpose()?;
            Ok(Sums { program, kl: divergence(&posterior), imitation, parameters })
        };
        self.on_first_threads(batch.chunks(self.slice).collect(), sums).into_iter().collect()
    }

    /// Does `work` for each slice, and keeps their order. It always takes the same few threads, because the
    /// allocator keeps each thread's peak of memory. The others still help within burn's operations.
    fn on_first_threads<T: Send, U: Send>(
        &self,
        slices: Vec<T>,
        work: impl Fn(T) -> U + Sync,
    ) -> Vec<U> {
        let waiting = Mutex::new(slices.into_iter().enumerate());
        let next = || waiting.lock().unwrap_or_else(PoisonError::into_inner).next();
        let done = rayon::broadcast(|thread| {
            let taken = std::iter::from_fn(|| (thread.index() < self.slices_at_once).then(next)?);
            taken.map(|(index, slice)| (index, work(slice))).collect_vec()
        });
        done.into_iter()
            .flatten()
            .sorted_by_key(|(index, _)| *index)
            .map(|(_, result)| result)
            .collect()
    }

    /// The batch's tokens, latent numbers and counted steps. Forced tokens count, at no loss.
    fn divisors(&self, batch: &[Item], sums: &[Sums]) -> [f64; 3] {
        let tokens = batch.iter().map(|item| item.text.len()).sum();
        let steps = sums
            .iter()
            .flat_map(|sums| &sums.imitation)
            .map(|imitation| imitation.steps)
            .sum::<usize>();
        [tokens, batch.len() * self.architecture.dimensions, steps.max(1)].map(|count| count as f64)
    }
}

fn means(all: &[Sums], [tokens, numbers, steps]: [f64; 3]) -> Result<Losses> {
    let mut losses = Losses::default();
    for sums in all {
        losses.program += total(&sums.program)? / tokens;
        losses.kl += total(&sums.kl)? / numbers;
        if let Some(imitation) = &sums.imitation {
            losses.action += total(&imitation.cross_entropy)? / steps;
            losses.action_accuracy += imitation.right as f64 / steps;
        }
    }
    Ok(losses)
}
