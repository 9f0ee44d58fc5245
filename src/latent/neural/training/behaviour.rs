//! The behaviour loss: REINFORCE on how like the original a sampled program acts.

use super::supervised::divergence;
use crate::Result;
use crate::engine::Device;
use crate::lang::Program;
use crate::lang::vocabulary::Token;
use crate::latent::Model;
use crate::latent::dataset::{Criteria, DEMONSTRATIONS};
use crate::latent::neural::layers::to_host;
use crate::latent::neural::network::Network;
use crate::random::{StepKey, normals};
use crate::world::reference::TraceStep;
use burn::tensor::Tensor;
use rand::{Rng, RngExt};
use rayon::prelude::*;

const INVALID_REWARD: f32 = 0.01;
const VALID_REWARD: f32 = 0.1;
const ENTROPY_WEIGHT: f64 = 0.1;

/// A program, a text that was sampled from its vector, and that text's reward.
pub struct Attempt<'a> {
    pub original: &'a [Token],
    pub sampled: Vec<Token>,
    pub reward: f32,
}

/// `key` gives the random numbers, from its generator 1 on.
pub fn attempts<'a>(
    network: Network,
    device: &Device,
    originals: &[(&'a [Token], &Program)],
    key: StepKey,
) -> Result<Vec<Attempt<'a>>> {
    let (architecture, rng) = (network.architecture, &mut key.rng(1));
    let texts: Vec<_> = originals.iter().map(|&(text, _)| text).collect();
    let noise: Vec<f32> = normals(rng).take(texts.len() * architecture.dimensions).collect();
    let vectors = to_host(&network.sample(&network.encode(&texts), &noise))?;
    let chances: Vec<f32> = (0..texts.len() * architecture.steps).map(|_| rng.random()).collect();
    let model = Model::new("", architecture.clone(), network.parameters.to_weights()?);
    let sampled = model.decoder(&device.without_gpu())?.sample(&vectors, &chances);

    let criteria = Criteria::for_behaviour();
    let attempt = |(index, sampled): (usize, Vec<Token>)| {
        let ((original, program), rng) = (originals[index], &mut key.rng(2 + index as u32));
        let reward = architecture.vocabulary.program(&sampled).map_or(INVALID_REWARD, |copy| {
            VALID_REWARD + similarity(&criteria, program, &copy, rng)
        });
        Attempt { original, sampled, reward }
    };
    Ok(sampled.into_par_iter().enumerate().map(attempt).collect())
}

/// The mean over fresh rooms. Where too few of them suit the original, any fill the rest.
fn similarity(criteria: &Criteria, original: &Program, copy: &Program, rng: &mut impl Rng) -> f32 {
    let mut rooms: Vec<_> = criteria.demonstrate(original, rng).iter().map(|d| d.room).collect();
    rooms.resize_with(DEMONSTRATIONS, || criteria.room(rng));
    let in_room = |room| {
        shared_states(&criteria.trace(original, room).steps, &criteria.trace(copy, room).steps)
    };
    rooms.into_iter().map(in_room).sum::<f32>() / DEMONSTRATIONS as f32
}

/// After equal states, the next are equal if the robots and the markers under them are.
pub(super) fn shared_states(a: &[TraceStep], b: &[TraceStep]) -> f32 {
    let shared = a.iter().zip(b).take_while(|(a, b)| (a.robot, a.markers) == (b.robot, b.markers));
    match a.len().max(b.len()) {
        0 => 1.0,
        longer => shared.count() as f32 / longer as f32,
    }
}

/// `noise` samples the vectors anew.
pub fn loss(network: Network, attempts: &[Attempt], noise: &[f32], kl_weight: f64) -> Tensor<1> {
    let backend = &network.parameters.backend;
    let originals: Vec<_> = attempts.iter().map(|attempt| attempt.original).collect();
    let sampled: Vec<_> = attempts.iter().map(|attempt| &attempt.sampled[..]).collect();
    let posterior = network.encode(&originals);
    let choices = network.follow(&network.bounded(network.sample(&posterior, noise)), &sampled);

    let rewards =
        backend.matrix(choices.texts.iter().map(|&text| attempts[text].reward).collect(), 1);
    let logs = choices.log_probabilities;
    let reinforced =
        (backend.picked(&logs, choices.tokens) * rewards).sum() / attempts.len() as f64;
    let tokens = sampled.iter().map(|text| text.len() - 1).sum::<usize>() as f64;
    let entropy = -(logs.clone().exp() * logs).sum() / tokens;
    divergence(&posterior) * (kl_weight / noise.len() as f64)
        - reinforced
        - entropy * ENTROPY_WEIGHT
}
