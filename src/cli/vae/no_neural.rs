//! A build without burn says how to get the commands that run on it.

use anyhow::Result;
use karel_gpu::Error::MissingFeature;
use karel_gpu::engine::Device;
use karel_gpu::latent::ModelRef;
use karel_gpu::report::Report;
use karel_gpu::reproduce::Scale;
use std::path::Path;

pub use {refuse as check, refuse as encode, refuse as train};

pub fn refuse<Args>(_: &Args, _: bool) -> Result<()> {
    Err(MissingFeature("this command").into())
}

pub fn train_on_rules(
    _: Scale,
    _: &Path,
    _: &Device,
    _: &mut Report,
) -> Result<Vec<(&'static str, ModelRef)>> {
    Err(MissingFeature("training").into())
}
