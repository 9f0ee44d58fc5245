//! The VAE on burn: the encoder, and the decoder as it is trained, with the true tokens fed in.
//!
//! Sequences run longest first, so that each step takes just those that have not ended.

use super::layers::{Matrix, Parameters};
use crate::lang::vocabulary::Token;
use crate::latent::Architecture;
use crate::latent::architecture::{
    COMPRESSION, DECODER_EMBEDDING, DECODER_GRU, ENCODER_EMBEDDING, ENCODER_GRU, EXPANSION, HEAD,
    LOG_SIGMA, MEAN,
};
use crate::latent::mask::Mask;
use burn::tensor::Tensor;
use burn::tensor::activation::log_softmax;
use itertools::Itertools;

/// Added to the logits of the tokens that the mask forbids.
const FORBIDDEN: f32 = -1e9;

#[derive(Clone, Copy)]
pub(super) struct Network<'a> {
    pub architecture: &'a Architecture,
    pub parameters: &'a Parameters,
}

/// A row for each program.
pub(super) struct Posterior {
    pub mu: Matrix,
    pub log_sigma: Matrix,
}

/// A row for each token at which the mask left a choice.
pub(super) struct Choices {
    pub log_probabilities: Matrix,
    /// The index of each row's text.
    pub texts: Vec<usize>,
    /// The token that the text has there.
    pub tokens: Vec<Token>,
}

fn longest_first(texts: &[&[Token]]) -> Vec<usize> {
    (0..texts.len()).sorted_by_key(|&index| std::cmp::Reverse(texts[index].len())).collect()
}

fn first_rows(matrix: Matrix, rows: usize) -> Matrix {
    if matrix.dims()[0] == rows { matrix } else { matrix.narrow(0, 0, rows) }
}

impl Network<'_> {
    pub fn encode(self, texts: &[&[Token]]) -> Posterior {
        let Self { architecture, parameters } = self;
        let (backend, gru) = (&parameters.backend, parameters.gru(ENCODER_GRU));
        let embeddings = parameters.get(ENCODER_EMBEDDING, "weight");
        let tables = gru.inputs.each_ref().map(|layer| layer.apply(&embeddings));
        let order = longest_first(texts);
        let (mut state, mut ends) = (backend.zeros(texts.len(), architecture.width()), Vec::new());
        for step in 0..texts[order[0]].len() {
            let tokens = order.iter().map_while(|&index| texts[index].get(step).copied());
            let tokens = backend.indices(tokens);
            let (running, before) = (tokens.dims()[0], state.dims()[0]);
            if running < before {
                ends.push(state.clone().narrow(0, running, before - running));
            }
            let shares = tables.clone().map(|table| table.select(0, tokens.clone()));
            state = gru.step(shares, first_rows(state, running));
        }
        let sorted = Tensor::cat([state].into_iter().chain(ends.into_iter().rev()).collect(), 0);
        let mut state =
            backend.rows(&sorted, (0..texts.len()).sorted_by_key(|&place| order[place]));
        if architecture.compressed_from.is_some() {
            state = parameters.linear(COMPRESSION).apply(&state);
        }
        let [mu, log_sigma] = [MEAN, LOG_SIGMA].map(|name| parameters.linear(name).apply(&state));
        Posterior { mu, log_sigma }
    }

    /// Vectors for standard normal `noise`, before any tanh.
    pub fn sample(self, posterior: &Posterior, noise: &[f32]) -> Matrix {
        let noise = self.parameters.backend.matrix(noise.into(), self.architecture.dimensions);
        posterior.mu.clone() + posterior.log_sigma.clone().exp() * noise * self.architecture.noise
    }

    /// What decoder and executor are given for `vectors`.
    pub fn bounded(self, vectors: Matrix) -> Matrix {
        if self.architecture.tanh { self.parameters.activations.tanh(vectors) } else { vectors }
    }

    /// What the decoder expects along `texts`, which the mask must allow, from [`Self::bounded`]
    /// vectors. Each text has at least one choice.
    pub fn follow(self, vectors: &Matrix, texts: &[&[Token]]) -> Choices {
        let Self { architecture, parameters } = self;
        let (backend, mask) = (&parameters.backend, Mask::new(architecture));
        let (vocabulary, width) = (architecture.vocabulary.len(), architecture.width());
        let order = longest_first(texts);
        let mut vectors = backend.rows(vectors, order.iter().copied());
        if architecture.compressed_from.is_some() {
            vectors = parameters.linear(EXPANSION).apply(&vectors);
        }
        let gru = parameters.gru(DECODER_GRU);
        let embeddings = parameters.get(DECODER_EMBEDDING, "weight");
        let tables = gru.inputs.each_ref().map(|layer| layer.share_with_bias(&embeddings, 0));
        let mut from_vectors = gru.inputs.each_ref().map(|layer| layer.share(&vectors, vocabulary));

        let (mut state, mut stacks) = (vectors.clone(), vec![mask.start(); texts.len()]);
        // For each choice: the state, the place in `order`, the step, and the mask.
        let (mut states, mut places, mut steps, mut masks) = (vec![], vec![], vec![], vec![]);
        for step in 0..texts[order[0]].len() - 1 {
            let running = order.partition_point(|&index| texts[index].len() > step + 1);
            let tokens = backend.indices(order[..running].iter().map(|&index| texts[index][step]));
            from_vectors = from_vectors.map(|share| first_rows(share, running));
            let share = |gate: usize| {
                tables[gate].clone().select(0, tokens.clone()) + from_vectors[gate].clone()
            };
            state = gru.step([0, 1, 2].map(share), first_rows(state, running));

            let earlier = places.len();
            for (place, stack) in stacks[..running].iter_mut().enumerate() {
                let allowed = mask.allowed(stack);
                if !allowed.is_power_of_two() {
                    places.push(place);
                    steps.push(step);
                    masks.extend((0..vocabulary).map(|t| FORBIDDEN * (!allowed >> t & 1) as f32));
                }
                mask.read(stack, texts[order[place]][step + 1]);
            }
            if places.len() > earlier {
                states.push(backend.rows(&state, places[earlier..].iter().copied()));
            }
        }

        let tokens_at = |ahead: usize| {
            let token = |(&place, step): (&usize, &usize)| texts[order[place]][step + ahead];
            places.iter().zip(&steps).map(token).collect::<Vec<Token>>()
        };
        let head = parameters.linear(HEAD[0]);
        let sums = head.share(&Tensor::cat(states, 0), 0)
            + backend.rows(&head.share_with_bias(&embeddings, width), tokens_at(0))
            + backend.rows(&head.share(&vectors, width + vocabulary), places.iter().copied());
        let logits = parameters.linear(HEAD[1]).apply(&parameters.activations.tanh(sums));
        Choices {
            log_probabilities: log_softmax(logits + backend.matrix(masks, vocabulary), 1),
            texts: places.iter().map(|&place| order[place]).collect(),
            tokens: tokens_at(1),
        }
    }
}
