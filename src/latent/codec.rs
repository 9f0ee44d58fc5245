//! What a search needs of a latent space.

use crate::engine::Device;
use crate::lang::Program;
use crate::random::normals;
use crate::{Error, Result};
use serde::Serialize;
use std::sync::Arc;

/// Where an encoder puts a program.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Gaussian {
    /// The mean.
    pub mu: Vec<f32>,
    /// The logarithm of the standard deviation.
    pub log_sigma: Vec<f32>,
}

impl Gaussian {
    /// The same mean, with `factor` times the standard deviation.
    #[must_use]
    pub fn widened(&self, factor: f32) -> Self {
        let log_sigma = self.log_sigma.iter().map(|log| log + libm::logf(factor)).collect();
        Self { mu: self.mu.clone(), log_sigma }
    }

    /// Draws a vector.
    pub fn sample(&self, rng: &mut impl rand::Rng) -> Vec<f32> {
        let parts = self.mu.iter().zip(&self.log_sigma).zip(normals(rng));
        parts.map(|((mu, &log_sigma), noise)| mu + libm::expf(log_sigma) * noise).collect()
    }
}

/// A model on a device. No result may depend on what else is in its batch.
pub trait Codec: Send + Sync {
    /// The length of a vector.
    fn dimensions(&self) -> usize;

    /// Whether it decodes on a hardware GPU, which needs large batches.
    fn is_accelerated(&self) -> bool;

    /// The program of each of the `vectors`, which lie end to end; `None` where it is invalid.
    fn decode(&self, vectors: &[f32]) -> Result<Vec<Option<Program>>>;

    /// Where `program` lies. Fails with [`Error::Content`] if the model cannot spell it.
    fn encode(&self, program: &Program) -> Result<Gaussian>;
}

/// A model that can be put on a device.
pub trait LatentModel: Send + Sync {
    /// Prepares the model on `device`.
    fn codec(&self, device: &Device) -> Result<Box<dyn Codec>>;
}

/// The model of an experiment. A run folder keeps its name and digest, and not the model itself.
#[derive(Clone)]
pub struct ModelRef {
    /// What to call it. It plays no part in telling two models apart.
    pub name: String,
    /// The digest of all that its results depend on.
    pub sha256: String,
    /// The length of its vectors, if it is loaded and tells that.
    pub dimensions: Option<usize>,
    model: Option<Arc<dyn LatentModel>>,
}

impl ModelRef {
    /// Refers to `model`.
    pub fn new(name: String, sha256: String, model: Arc<dyn LatentModel>) -> Self {
        Self { name, sha256, dimensions: None, model: Some(model) }
    }

    /// A model that a run folder names.
    pub(crate) fn unloaded(name: String, sha256: String) -> Self {
        Self { name, sha256, dimensions: None, model: None }
    }

    pub(crate) fn codec(&self, device: &Device) -> Result<Box<dyn Codec>> {
        let missing = || Error::Invalid(format!("the model {self} has to be loaded first"));
        self.model.as_ref().ok_or_else(missing)?.codec(device)
    }
}

/// The name and the start of the digest.
impl std::fmt::Display for ModelRef {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} ({:.8})", self.name, self.sha256)
    }
}

impl std::fmt::Debug for ModelRef {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}
