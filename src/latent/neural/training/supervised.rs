//! The supervised loss: reconstruction, the divergence from N(0, I), and the executor's actions.

use super::executor::{Imitation, imitate};
use crate::Result;
use crate::lang::vocabulary::Token;
use crate::latent::neural::layers::{Matrix, Parameters, total};
use crate::latent::neural::network::{Network, Posterior};
use crate::latent::neural::optimiser::{Gradients, summed};
use crate::latent::{Architecture, Demonstration};
use burn::tensor::Tensor;
use itertools::Itertools;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

const CPU_SLICE: usize = 128;
const CPU_PART: usize = 320;
/// The executor has a one-hot input for each program of a part.
const MAX_PART_PROGRAMS: usize = 256;
/// The name under which the executor's copy of the vectors is tracked beside its parameters.
const VECTORS: &str = "vectors";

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
    /// The executor takes a slice in parts of about so many demonstrations.
    pub part: usize,
    /// The slices or parts that are under way at once, so that more threads take no more memory.
    pub threads: usize,
}

/// What encoder and decoder make of a slice.
struct Reconstruction {
    parameters: Parameters,
    /// What the executor is given.
    vectors: Matrix,
    /// The two losses, summed over the slice.
    program: Tensor<1>,
    kl: Tensor<1>,
}

/// What the executor makes of some programs of a slice. The gradients are those of the summed cross-entropy.
struct Execution {
    slice: usize,
    rows: Range<usize>,
    cross_entropy: f64,
    steps: usize,
    right: usize,
    gradients: Gradients,
}

/// The divergence from N(0, I), summed over programs and dimensions.
pub fn divergence(Posterior { mu, log_sigma }: &Posterior) -> Tensor<1> {
    let twice = log_sigma.clone() * 2.0;
    (mu.clone().square() + twice.clone().exp() - twice - 1.0).sum() * 0.5
}

impl<'a> Supervised<'a> {
    /// A GPU takes the whole `batch` as one slice.
    pub fn new(architecture: &'a Architecture, kl_weight: f64, batch: usize, is_gpu: bool) -> Self {
        let (slice, threads, part) = match is_gpu {
            true => (batch, 1, usize::MAX),
            false => (CPU_SLICE, batch.div_ceil(CPU_SLICE).max(2), CPU_PART),
        };
        Self { architecture, kl_weight, slice, part, threads }
    }

    pub fn total(&self, losses: Losses) -> f64 {
        losses.program + self.kl_weight * losses.kl + losses.action
    }

    pub fn measure(&self, parameters: &Parameters, batch: &[Item]) -> Result<Losses> {
        let slices = self.reconstruct(batch, || parameters.clone());
        let parts = self.execute(batch, &slices, parameters, false)?;
        means(&slices, &parts, self.divisors(batch, &parts))
    }

    /// The executor goes backward after each small part, which stays in the cache and is then dropped. Its divisor
    /// is known only after the last part, so its gradients are scaled and passed on to the encoder here.
    pub fn gradients(
        &self,
        parameters: &Parameters,
        batch: &[Item],
    ) -> Result<(Losses, Gradients)> {
        let slices = self.reconstruct(batch, || parameters.tracked());
        let mut parts = self.execute(batch, &slices, parameters, true)?;
        let divisors @ [tokens, numbers, steps] = self.divisors(batch, &parts);
        let losses = means(&slices, &parts, divisors)?;

        let mut of_vectors = vec![Vec::new(); slices.len()];
        for Execution { slice, rows, gradients, .. } in &mut parts {
            of_vectors[*slice]
                .extend(gradients.remove(VECTORS).map(|slopes| (rows.clone(), slopes / steps)));
        }
        let backward = |(slice, of_vectors): (Reconstruction, Vec<(Range<usize>, Matrix)>)| {
            let Reconstruction { parameters, vectors, program, kl } = slice;
            let mut loss = program / tokens + kl * (self.kl_weight / numbers);
            for (rows, slopes) in of_vectors {
                // This sum has the same gradient as the executor's loss has through the vectors.
                loss = loss + (vectors.clone().slice(rows) * slopes.autodiff()).sum();
            }
            parameters.gradients(&loss)
        };
        let slices = slices.into_iter().zip(of_vectors).collect();
        let mut gradients = summed(on_first_threads(self.threads, slices, backward));
        let of_executor = summed(parts.into_iter().map(|part| part.gradients).collect());
        gradients.extend(of_executor.into_iter().map(|(name, sum)| (name, sum / steps)));
        Ok((losses, gradients))
    }

    fn reconstruct(
        &self,
        batch: &[Item],
        copy: impl Fn() -> Parameters + Sync,
    ) -> Vec<Reconstruction> {
        let reconstruct = |items: &[Item]| {
            let parameters = copy();
            let network = Network { architecture: self.architecture, parameters: &parameters };
            let texts: Vec<_> = items.iter().map(|item| item.text).collect();
            let noise: Vec<f32> = items.iter().flat_map(|item| &item.noise).copied().collect();
            let posterior = network.encode(&texts);
            let vectors = network.bounded(network.sample(&posterior, &noise));
            let choices = network.follow(&vectors, &texts);
            let program =
                -parameters.backend.picked(&choices.log_probabilities, choices.tokens).sum();
            Reconstruction { program, kl: divergence(&posterior), vectors, parameters }
        };
        on_first_threads(self.threads, batch.chunks(self.slice).collect(), reconstruct)
    }

    fn execute(
        &self,
        batch: &[Item],
        slices: &[Reconstruction],
        parameters: &Parameters,
        with_gradients: bool,
    ) -> Result<Vec<Execution>> {
        let mut parts = Vec::new();
        for (slice, items) in batch.chunks(self.slice).enumerate() {
            let (vectors, mut first) = (slices[slice].vectors.clone().without_autodiff(), 0);
            let mut shown = Vec::new();
            for (row, item) in items.iter().enumerate() {
                shown.extend(item.demonstrations.iter().map(|&one| (row - first, one)));
                let is_full = shown.len() >= self.part || row + 1 - first == MAX_PART_PROGRAMS;
                if is_full || row + 1 == items.len() {
                    let rows = first..row + 1;
                    let part = (
                        slice,
                        rows.clone(),
                        vectors.clone().slice(rows),
                        std::mem::take(&mut shown),
                    );
                    parts.extend(Some(part).filter(|(.., shown)| !shown.is_empty()));
                    first = row + 1;
                }
            }
        }
        let execute = |(slice, rows, vectors, shown): (_, _, Matrix, Vec<_>)| {
            let mut parameters = parameters.clone();
            parameters.tensors.insert(VECTORS.into(), (vectors, Vec::new()));
            if with_gradients {
                parameters = parameters.tracked();
            }
            let network = Network { architecture: self.architecture, parameters: &parameters };
            let Imitation { cross_entropy: loss, steps, right } =
                imitate(network, &parameters.tensors[VECTORS].0, &shown)?;
            let cross_entropy = total(&loss)?;
            let gradients =
                if with_gradients { parameters.gradients(&loss) } else { Gradients::new() };
            Ok(Execution { slice, rows, cross_entropy, steps, right, gradients })
        };
        on_first_threads(self.threads, parts, execute).into_iter().collect()
    }

    /// The batch's tokens, latent numbers and counted steps. Forced tokens count, at no loss.
    fn divisors(&self, batch: &[Item], parts: &[Execution]) -> [f64; 3] {
        let tokens = batch.iter().map(|item| item.text.len()).sum();
        let steps = parts.iter().map(|part| part.steps).sum::<usize>();
        [tokens, batch.len() * self.architecture.dimensions, steps.max(1)].map(|count| count as f64)
    }
}

/// Does `work` for each job, and keeps their order. It always takes the same few `threads`, because the allocator
/// keeps each thread's peak of memory. The others still help within burn's operations.
fn on_first_threads<T: Send, U: Send>(
    threads: usize,
    jobs: Vec<T>,
    work: impl Fn(T) -> U + Sync,
) -> Vec<U> {
    let threads = threads.min(jobs.len());
    let waiting = Mutex::new(jobs.into_iter().enumerate());
    let next = || waiting.lock().unwrap_or_else(PoisonError::into_inner).next();
    let done = rayon::broadcast(|thread| {
        let taken = std::iter::from_fn(|| (thread.index() < threads).then(next)?);
        taken.map(|(index, job)| (index, work(job))).collect_vec()
    });
    done.into_iter()
        .flatten()
        .sorted_by_key(|(index, _)| *index)
        .map(|(_, result)| result)
        .collect()
}

fn means(
    slices: &[Reconstruction],
    parts: &[Execution],
    [tokens, numbers, steps]: [f64; 3],
) -> Result<Losses> {
    let mut losses = Losses::default();
    for slice in slices {
        losses.program += total(&slice.program)? / tokens;
        losses.kl += total(&slice.kl)? / numbers;
    }
    for part in parts {
        losses.action += part.cross_entropy / steps;
        losses.action_accuracy += part.right as f64 / steps;
    }
    Ok(losses)
}
