//! The option `--model`.

use anyhow::Result;
use karel_gpu::latent::ModelRef;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct ModelFile {
    /// A model of `vae train`, or a PyTorch file of LEAPS, HPRL or prog_policies [default: built in]
    #[arg(long, value_name = "FILE", help_heading = "Latent space")]
    pub model: Option<PathBuf>,
}

#[cfg(feature = "latent")]
impl ModelFile {
    /// Says which model it is.
    pub fn load(&self) -> Result<karel_gpu::latent::Model> {
        use karel_gpu::latent::Model;
        let model = self.model.as_deref().map_or_else(|| Ok(Model::built_in()), Model::read)?;
        let dimensions = model.architecture().dimensions;
        super::output::note(format_args!("model: {}, {dimensions} dimensions", model.reference()));
        Ok(model)
    }

    pub fn reference(&self) -> Result<ModelRef> {
        Ok(self.load()?.reference())
    }
}

#[cfg(not(feature = "latent"))]
impl ModelFile {
    pub fn reference(&self) -> Result<ModelRef> {
        anyhow::bail!(karel_gpu::latent::NEEDS_FEATURE)
    }
}
