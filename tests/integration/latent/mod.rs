//! The tests of the latent space.

mod checkpoints;
mod commands;
mod datasets;
#[cfg(feature = "latent")]
mod encoding;
#[cfg(feature = "latent")]
mod hprl;
mod methods;
mod naive;
#[cfg(feature = "latent")]
mod training;

use std::path::{Path, PathBuf};

/// A file of the published checkpoints and their outputs, which the repository may not hold.
fn published(name: &str) -> PathBuf {
    let beside = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/latent");
    let path = std::env::var_os("KAREL_LATENT").map_or(beside, PathBuf::from).join(name);
    assert!(path.exists(), "{path:?} is missing; KAREL_LATENT names its folder");
    path
}
