//! How a VAE is trained, and whether a data set suits it.

use crate::error::check_count;
use crate::lang::vocabulary::Token;
use crate::latent::architecture::{MAX_STEPS, NO_MARKERS_CHANNEL};
use crate::latent::dataset::DEMONSTRATIONS;
use crate::latent::{Architecture, Dataset, Example};
use crate::world::grid::Board;
use crate::{Error, Result};
use serde::Serialize;

/// The settings of a training.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Training {
    /// The model's shape.
    pub architecture: Architecture,
    /// The seed of the initial weights, the order of the programs and all noise.
    pub seed: u64,
    /// The passes over the training programs. A folder's training may be continued with more.
    pub epochs: u32,
    /// The programs in a step.
    pub batch: usize,
    /// Adam's rate at the start.
    pub learning_rate: f64,
    /// What the rate is multiplied by in ten epochs.
    pub decay: f64,
    /// The epochs after which the rate takes each share of that decay.
    pub decay_every: u32,
    /// The largest norm of a supervised gradient.
    pub clip: Option<f64>,
    /// The weight of the divergence from N(0, I).
    pub kl_weight: f64,
    /// How many of each program's ten demonstrations the executor follows in a step, on average.
    pub demonstrations: f64,
    /// The share of exact reconstructions from which an epoch is followed by a pass with the
    /// behaviour loss, or `None` for no such pass.
    pub behaviour_from: Option<f64>,
}

impl Training {
    /// The published [`Self::behaviour_from`] of a training that has that loss.
    pub const BEHAVIOUR_FROM: f64 = 0.8;

    /// The published settings: HPRL's for a compressed model, and else LEAPS's.
    pub fn new(architecture: Architecture) -> Self {
        let is_hprl = architecture.compressed_from.is_some();
        Self {
            architecture,
            seed: 0,
            epochs: if is_hprl { 30 } else { 150 },
            batch: 256,
            learning_rate: 1e-3,
            decay: 0.95,
            decay_every: 10,
            clip: None,
            kl_weight: 0.1,
            demonstrations: DEMONSTRATIONS as f64,
            behaviour_from: (!is_hprl).then_some(Self::BEHAVIOUR_FROM),
        }
    }

    /// Gives the decoder more steps, if the programs of `dataset` need them.
    pub fn make_room_for(&mut self, dataset: &Dataset) {
        let longest = dataset.examples().iter().map(|example| example.program.token_count()).max();
        let needed = longest.unwrap_or(1) - 1;
        self.architecture.steps = self.architecture.steps.max(needed.min(MAX_STEPS));
    }

    pub(super) fn rate(&self, finished_epochs: u32) -> f64 {
        let decayed_epochs = finished_epochs - finished_epochs % self.decay_every;
        self.learning_rate * libm::pow(self.decay, f64::from(decayed_epochs) / 10.0)
    }

    pub(super) fn check(&self) -> Result<()> {
        self.architecture.check().map_err(Error::Invalid)?;
        check_count("the number of epochs", self.epochs.into(), 100_000)?;
        check_count("the epochs between decays", self.decay_every.into(), 100_000)?;
        check_count("the batch size", self.batch as u64, 1 << 16)?;
        for (name, value, most) in [
            ("the learning rate", self.learning_rate, f64::from(f32::MAX)),
            ("the decay", self.decay, 1.0),
            ("the gradient's largest norm", self.clip.unwrap_or(1.0), 1e9),
            ("the weight of the divergence", self.kl_weight, 1e9),
            ("the demonstrations of a program", self.demonstrations, DEMONSTRATIONS as f64),
            ("the share that starts the behaviour loss", self.behaviour_from.unwrap_or(0.0), 1.0),
        ] {
            if !(0.0..=most).contains(&value) {
                return Err(Error::Invalid(format!(
                    "{name} must be from 0 to {most:e}, not {value}"
                )));
            }
        }
        Ok(())
    }

    /// The tokens of a program that the model can learn.
    pub(super) fn spell(&self, example: &Example) -> Result<Vec<Token>> {
        let Architecture { vocabulary, steps, channels, .. } = &self.architecture;
        let misfit = |reason: String| {
            Error::Content(format!("the data set does not fit the model: {reason}"))
        };
        let text = vocabulary.spell(&example.program).map_err(|error| misfit(error.to_string()))?;
        if text.len() > steps + 1 {
            let (length, most) = (text.len(), steps + 1);
            return Err(misfit(format!("a program has {length} tokens, and it decodes {most}")));
        }
        let (mut markers, seen) = (0, channels - NO_MARKERS_CHANNEL - 1);
        for demonstration in example.demonstrations.iter().filter(|_| self.demonstrations > 0.0) {
            demonstration.replay(|grid, robot| markers = markers.max(grid.markers(robot.cell)));
        }
        if usize::from(markers) > seen {
            return Err(misfit(format!(
                "a cell has {markers} markers, and its executor sees {seen}"
            )));
        }
        Ok(text)
    }
}
