//! The parts of the VAE that run on burn.

mod encoder;
pub(super) mod layers;
mod network;
pub(super) mod optimiser;
mod quality;
mod tangent;
mod training;

pub use encoder::Encoder;
pub use quality::{Quality, Share};
pub use training::{Trainer, Training};
