//! The shape of a VAE, and the tensors that follow from it. They have LEAPS's names.

use super::weights::{HIDDEN_GAIN, Initial, TensorShapes};
use crate::lang::vocabulary::Vocabulary;
use serde::{Deserialize, Serialize};

/// The most numbers that a latent vector, or a GRU's state, may have.
pub const MAX_DIMENSIONS: usize = 2048;
/// Keeps every decoded program within the language's limit on nesting.
pub(super) const MAX_STEPS: usize = 200;

pub(super) const ENCODER_EMBEDDING: &str = "vae.encoder.token_encoder";
pub(super) const ENCODER_GRU: &str = "vae.encoder.gru";
pub(super) const COMPRESSION: &str = "vae.encoder.fc";
pub(super) const MEAN: &str = "vae._enc_mu";
pub(super) const LOG_SIGMA: &str = "vae._enc_log_sigma";
pub(super) const EXPANSION: &str = "vae.decoder.fc";
pub(super) const DECODER_EMBEDDING: &str = "vae.decoder.token_encoder";
pub(super) const DECODER_GRU: &str = "vae.decoder.gru";
pub(super) const HEAD: [&str; 2] =
    ["vae.decoder.token_output_layer.0", "vae.decoder.token_output_layer.2"];
pub(super) const ACTION_EMBEDDING: &str = "condition_policy.action_encoder";
pub(super) const STATE_ENCODER: [&str; 3] = [
    "condition_policy.state_encoder.0",
    "condition_policy.state_encoder.2",
    "condition_policy.state_encoder.5",
];
pub(super) const EXECUTOR_GRU: &str = "condition_policy.gru";
pub(super) const EXECUTOR_HEAD: [&str; 3] =
    ["condition_policy.mlp.0", "condition_policy.mlp.2", "condition_policy.mlp.4"];

/// The executor's choices: the five actions, and then stopping.
pub(super) const EXECUTOR_ACTIONS: usize = 6;
/// The channel of cells with no marker. Those with k markers have the kth after it.
pub(super) const NO_MARKERS_CHANNEL: usize = 5;

/// Everything about a VAE but its weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Architecture {
    pub(super) vocabulary: Vocabulary,
    /// The length of a latent vector.
    pub dimensions: usize,
    /// The width of encoder and decoder, if linear layers lie between them and the latent vector.
    pub compressed_from: Option<usize>,
    /// Whether a vector goes through tanh before it is decoded.
    pub tanh: bool,
    /// What the noise of a sampled vector is multiplied by.
    pub noise: f32,
    /// The most tokens that the decoder adds to `DEF`.
    pub steps: usize,
    /// Whether the mask lets a block close at once, which makes the program invalid.
    pub empty_blocks: bool,
    /// The channels of a state as the executor sees it.
    pub channels: usize,
}

impl Architecture {
    /// LEAPS's model, which the thesis uses with 256 `dimensions`.
    pub fn leaps(dimensions: usize) -> Self {
        Self {
            vocabulary: Vocabulary::leaps(0..=19),
            dimensions,
            compressed_from: None,
            tanh: false,
            noise: 1.0,
            steps: 45,
            empty_blocks: true,
            channels: 16,
        }
    }

    /// HPRL's model, which was published with 64 `dimensions` and a `width` of 256.
    pub fn hprl(dimensions: usize, width: usize) -> Self {
        Self {
            vocabulary: Vocabulary::leaps(2..=5),
            compressed_from: Some(width),
            tanh: true,
            noise: 0.1,
            steps: 40,
            channels: 8,
            ..Self::leaps(dimensions)
        }
    }

    /// The model in the thesis's own code.
    pub(super) fn prog_policies(dimensions: usize) -> Self {
        let vocabulary = Vocabulary::prog_policies();
        Self { vocabulary, steps: 44, empty_blocks: false, ..Self::leaps(dimensions) }
    }

    /// The width of encoder and decoder.
    pub fn width(&self) -> usize {
        self.compressed_from.unwrap_or(self.dimensions)
    }

    pub(super) fn check(&self) -> Result<(), String> {
        for (name, value, allowed) in [
            ("latent size", self.dimensions, 1..=MAX_DIMENSIONS),
            ("width", self.width(), 1..=MAX_DIMENSIONS),
            ("number of steps", self.steps, 1..=MAX_STEPS),
            ("number of channels", self.channels, NO_MARKERS_CHANNEL + 2..=16),
        ] {
            if !allowed.contains(&value) {
                let (least, most) = allowed.into_inner();
                return Err(format!(
                    "a model's {name} must be from {least} to {most}, not {value}"
                ));
            }
        }
        Ok(())
    }

    /// Encoder and decoder, which are all that a search needs.
    pub(super) fn vae_layout(&self) -> TensorShapes {
        let (tokens, latent, width) = (self.vocabulary.len(), self.dimensions, self.width());
        let plain = |inputs: usize| Initial::Uniform(1.0 / (inputs as f32).sqrt());
        let mut layout = TensorShapes::default();
        layout.embedding(ENCODER_EMBEDDING, tokens);
        layout.gru(ENCODER_GRU, tokens, width);
        if self.compressed_from.is_some() {
            layout.layer(COMPRESSION, &[latent, width], plain(width));
            layout.layer(EXPANSION, &[width, latent], plain(latent));
        }
        layout.layer(MEAN, &[latent, latent], plain(latent));
        layout.layer(LOG_SIGMA, &[latent, latent], plain(latent));
        layout.embedding(DECODER_EMBEDDING, tokens);
        layout.gru(DECODER_GRU, tokens + width, width);
        layout.layer(HEAD[0], &[width, 2 * width + tokens], Initial::Orthogonal(HIDDEN_GAIN));
        layout.layer(HEAD[1], &[tokens, width], Initial::Orthogonal(HIDDEN_GAIN));
        layout
    }

    pub(super) fn executor_layout(&self) -> TensorShapes {
        let (latent, initial) = (self.dimensions, Initial::Orthogonal(HIDDEN_GAIN));
        let mut layout = TensorShapes::default();
        layout.embedding(ACTION_EMBEDDING, EXECUTOR_ACTIONS);
        layout.layer(STATE_ENCODER[0], &[32, self.channels, 3, 3], initial);
        layout.layer(STATE_ENCODER[1], &[32, 32, 3, 3], initial);
        layout.layer(STATE_ENCODER[2], &[latent, 32 * 4 * 4], initial);
        layout.gru(EXECUTOR_GRU, 2 * latent + EXECUTOR_ACTIONS, latent);
        for (name, outputs) in EXECUTOR_HEAD.into_iter().zip([latent, latent, EXECUTOR_ACTIONS]) {
            layout.layer(name, &[outputs, latent], initial);
        }
        layout
    }
}
