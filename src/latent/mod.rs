//! The latent space: a VAE whose vectors decode to programs.
//!
//! Searches see a model through [`Codec`] alone. The VAE itself, its files, data sets and training
//! need the Cargo feature `latent`.
#![cfg_attr(
    feature = "latent",
    doc = r#"
```
use karel_gpu::engine::Device;
use karel_gpu::latent::Model;

let (model, device) = (Model::built_in(), Device::cpu(None)?);
let program = "DEF run m( WHILE c( frontIsClear c) w( move w) turnLeft m)".parse()?;
let encoded = model.encoder(&device)?.encode(&[program])?;
let decoded = model.decoder(&device)?.decode(&encoded[0].mu)?;
assert!(decoded[0].program.is_some());
# Ok::<(), karel_gpu::Error>(())
```"#
)]

mod codec;
pub(crate) mod ppo;
mod training_log;

pub use codec::{Codec, Gaussian, LatentModel, ModelRef};
pub use training_log::{Epoch, TrainingLog};

/// What to tell a user whose build lacks the feature `latent`.
pub const NEEDS_FEATURE: &str = "this build has no latent space: \
    add `--features latent` to your `cargo install` or `cargo build`";

/// The model in the file at `path`, or else the built-in one.
///
/// # Errors
/// If the file holds no model, or the build lacks the feature `latent`.
#[cfg_attr(not(feature = "latent"), expect(unused_variables))]
pub fn load_model(path: Option<&std::path::Path>) -> crate::Result<ModelRef> {
    #[cfg(feature = "latent")]
    return Ok(path.map_or_else(|| Ok(Model::built_in()), Model::read)?.reference());
    #[cfg(not(feature = "latent"))]
    return Err(crate::Error::Content(NEEDS_FEATURE.into()));
}

#[cfg(feature = "latent")]
mod activation;
#[cfg(feature = "latent")]
mod architecture;
#[cfg(feature = "latent")]
mod checkpoint;
#[cfg(feature = "latent")]
mod dataset;
#[cfg(feature = "latent")]
mod decoder;
#[cfg(feature = "latent")]
mod layers;
#[cfg(feature = "latent")]
mod mask;
#[cfg(feature = "latent")]
mod model;
#[cfg(feature = "latent")]
mod network;
#[cfg(feature = "latent")]
mod optimiser;
#[cfg(feature = "latent")]
mod quality;
#[cfg(feature = "latent")]
mod tangent;
#[cfg(feature = "latent")]
mod training;
#[cfg(feature = "latent")]
mod training_data;
#[cfg(feature = "latent")]
mod weights;

#[cfg(feature = "latent")]
pub use {
    architecture::{Architecture, MAX_DIMENSIONS},
    dataset::{Dataset, Demonstration, Example, Recipe, Rule},
    decoder::{Decoded, Decoder},
    model::Model,
    network::Encoder,
    quality::{Quality, Share},
    training::{Trainer, Training},
};
