//! The option `--model`.

use anyhow::Result;
use karel_gpu::latent::{Model, ModelRef};
use karel_gpu::search::SpaceSettings;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct ModelFile {
    /// `default`, `wide`, a model of `vae train`, or a PyTorch file of LEAPS, HPRL or prog_policies
    #[arg(long, value_name = "MODEL", help_heading = "Latent space")]
    pub model: Option<PathBuf>,
}

impl ModelFile {
    pub fn load(&self) -> Result<Model> {
        open(self.model.as_deref())
    }
}

pub fn open(path: Option<&Path>) -> Result<Model> {
    Ok(Model::open(path).inspect(|model| note(&model.reference()))?)
}

/// Says which model is used.
fn note(model: &ModelRef) {
    super::output::note(format_args!(
        "model: {model}, {} dimensions",
        model.dimensions.unwrap_or(0)
    ));
}

/// The same for a space that may have one.
pub fn note_in(space: &SpaceSettings) {
    space.latent.iter().for_each(|latent| note(&latent.model));
}
