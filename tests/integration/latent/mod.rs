//! The tests that need the feature `latent`.
#![cfg(feature = "latent")]

mod checkpoints;
mod commands;
mod methods;
mod naive;
mod training;

use crate::support::say;
use std::path::{Path, PathBuf};

/// A file of the published checkpoints and their outputs, or `None` with a word that it is not here.
fn published(name: &str) -> Option<PathBuf> {
    let beside = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/latent");
    let path = std::env::var_os("KAREL_LATENT").map_or(beside, PathBuf::from).join(name);
    if !path.exists() {
        say(&format!("SKIPPED: {name} is not here"));
    }
    path.exists().then_some(path)
}
