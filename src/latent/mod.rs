//! The latent space: a VAE whose vectors decode to programs.
//!
//! Searches see a model through [`Codec`] alone. Every build reads models, decodes and makes data sets. The encoder,
//! training and HPRL run on burn, and need the Cargo feature `latent`.
//!
//! ```
//! use karel_gpu::engine::Device;
//! use karel_gpu::latent::Model;
//!
//! let model = Model::built_in();
//! let origin = vec![0.0; model.architecture().dimensions];
//! let decoded = model.decoder(&Device::cpu(None)?)?.decode(&origin)?;
//! assert!(decoded[0].program.is_some());
//! # Ok::<(), karel_gpu::Error>(())
//! ```

// Parts of the other modules serve only training, and Clippy sees them with the feature.
#![cfg_attr(not(feature = "latent"), allow(dead_code, unused_imports))]

mod activation;
mod architecture;
mod checkpoint;
mod codec;
mod dataset;
mod decoder;
mod mask;
mod model;
#[cfg_attr(not(feature = "latent"), path = "no_neural.rs")]
mod neural;
pub(crate) mod ppo;
mod training_data;
mod training_log;
mod weights;

pub use architecture::{Architecture, MAX_DIMENSIONS};
pub use codec::{Codec, Gaussian, LatentModel, ModelRef};
pub use dataset::{Dataset, Demonstration, Example, Recipe, Rule};
pub use decoder::{Decoded, Decoder, EPISODES_PER_VECTOR};
pub use model::Model;
#[cfg(feature = "latent")]
pub use neural::{Encoder, Quality, Share, Trainer, Training};
pub use training_log::{Epoch, TrainingLog};

/// [`Model::open`], as experiments take it.
///
/// # Errors
/// If the file holds no model.
pub fn load_model(path: Option<&std::path::Path>) -> crate::Result<ModelRef> {
    Ok(Model::open(path)?.reference())
}
