//! A trained VAE.

use super::training_data::DataRef;
use super::weights::Weights;
use super::{Architecture, Codec, Decoder, Encoder, Gaussian, LatentModel, ModelRef, checkpoint};
use crate::Result;
use crate::engine::Device;
use crate::error::InFile;
use crate::files::{hex, read_at_most, replace};
use crate::lang::Program;
use sha2::{Digest, Sha256};
use std::path::Path;
use std::sync::Arc;

const MAX_FILE_BYTES: u64 = 1 << 29;

/// A VAE with its weights.
#[derive(Clone, Debug)]
pub struct Model {
    name: String,
    pub(super) architecture: Architecture,
    pub(super) weights: Arc<Weights>,
    /// Every data set that it was trained on, if its file names them.
    pub(super) training_data: Option<Vec<DataRef>>,
}

impl Model {
    /// The model that models/README.md describes.
    pub fn built_in() -> Self {
        let bytes = include_bytes!("../../models/default.safetensors");
        checkpoint::read("built-in", bytes).expect("the built-in model is sound")
    }

    /// Reads karel-gpu's own format, or a PyTorch file of LEAPS, HPRL or the thesis's code. Nothing
    /// in the file is executed.
    ///
    /// # Errors
    /// If the file is none of these, is damaged, or has a newer format.
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        checkpoint::read(&name, &read_at_most(path, MAX_FILE_BYTES)?).in_file(path)
    }

    /// Writes karel-gpu's own format, in one step.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn write(&self, path: &Path) -> Result<()> {
        let bytes = checkpoint::to_bytes(self);
        replace(path, |file| file.write_all(&bytes))
    }

    pub(super) fn new(name: &str, architecture: Architecture, weights: Weights) -> Self {
        Self { name: name.into(), architecture, weights: Arc::new(weights), training_data: None }
    }

    /// Its shape.
    pub fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    /// Prepares to encode on `device`.
    ///
    /// # Errors
    /// If the GPU fails.
    pub fn encoder(&self, device: &Device) -> Result<Encoder> {
        Encoder::new(self, device)
    }

    /// Prepares to decode on `device`.
    ///
    /// # Errors
    /// If the GPU fails.
    pub fn decoder(&self, device: &Device) -> Result<Decoder> {
        Decoder::new(self, device)
    }

    /// The model as experiments take it. Its digest is the same in every file format.
    pub fn reference(&self) -> ModelRef {
        let shape = serde_json::to_vec(&self.architecture).expect("an architecture is plain data");
        let mut digest = Sha256::new_with_prefix(shape);
        for (name, ..) in self.architecture.vae_layout().0 {
            digest.update(bytemuck::cast_slice::<f32, u8>(&self.weights[&name].values));
        }
        let mut reference =
            ModelRef::new(self.name.clone(), hex(&digest.finalize()), Arc::new(self.clone()));
        reference.dimensions = Some(self.architecture.dimensions);
        reference
    }
}

impl LatentModel for Model {
    fn codec(&self, device: &Device) -> Result<Box<dyn Codec>> {
        let (encoder, decoder) = (self.encoder(&device.without_gpu())?, self.decoder(device)?);
        Ok(Box::new(Prepared { architecture: self.architecture.clone(), encoder, decoder }))
    }
}

struct Prepared {
    architecture: Architecture,
    encoder: Encoder,
    decoder: Decoder,
}

impl Codec for Prepared {
    fn dimensions(&self) -> usize {
        self.architecture.dimensions
    }

    fn is_accelerated(&self) -> bool {
        self.decoder.is_accelerated()
    }

    fn decode(&self, vectors: &[f32]) -> Result<Vec<Option<Program>>> {
        self.decoder.programs(vectors)
    }

    /// A program at a time, since burn rounds differently in batches of different sizes.
    fn encode(&self, program: &Program) -> Result<Gaussian> {
        Ok(self.encoder.encode(std::slice::from_ref(program))?[0].widened(self.architecture.noise))
    }
}
