//! The option `--model`.

use anyhow::Result;
use karel_gpu::latent::{ModelRef, load_model};
use karel_gpu::search::SpaceSettings;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct ModelFile {
    /// A model of `vae train`, or a PyTorch file of LEAPS, HPRL or prog_policies [default: built in]
    #[arg(long, value_name = "FILE", help_heading = "Latent space")]
    pub model: Option<PathBuf>,
}

impl ModelFile {
    #[cfg(feature = "latent")]
    pub fn load(&self) -> Result<karel_gpu::latent::Model> {
        use karel_gpu::latent::Model;
        let model = self.model.as_deref().map_or_else(|| Ok(Model::built_in()), Model::read)?;
        note(&model.reference());
        Ok(model)
    }

    pub fn reference(&self) -> Result<ModelRef> {
        Ok(load_model(self.model.as_deref()).inspect(note)?)
    }
}

/// Says which model is used.
pub fn note(model: &ModelRef) {
    super::output::note(format_args!(
        "model: {model}, {} dimensions",
        model.dimensions.unwrap_or(0)
    ));
}

/// The same for a space that may have one.
pub fn note_in(space: &SpaceSettings) {
    space.latent.iter().for_each(|latent| note(&latent.model));
}
