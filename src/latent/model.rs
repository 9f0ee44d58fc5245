//! A trained VAE.

use super::neural::Encoder;
use super::training_data::DataRef;
use super::weights::Weights;
use super::{Architecture, Codec, Decoder, Gaussian, LatentModel, ModelRef, checkpoint};
use crate::engine::Device;
use crate::error::InFile;
use crate::files::{hex, read_at_most, replace};
use crate::lang::Program;
use crate::{Error, Result};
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
    /// The default model, which models/README.md describes.
    pub fn built_in() -> Self {
        let bytes = include_bytes!("../../models/default.safetensors");
        Self::from_bytes("built-in", bytes).expect("the built-in model is sound")
    }

    /// The built-in model for programs of up to 45 tokens, which models/README.md describes too.
    pub fn wide() -> Self {
        let bytes = include_bytes!("../../models/wide.safetensors");
        Self::from_bytes("built-in wide", bytes).expect("the built-in model is sound")
    }

    /// The model that a user names: the one in the file at `path`, or if there is no such file, the built-in one
    /// called `default` or `wide`. With no `path` it is the default model.
    ///
    /// # Errors
    /// As for [`Self::read`].
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let names =
            |path: &Path, name| path.as_os_str().eq_ignore_ascii_case(name) && !path.is_file();
        match path {
            Some(path) if names(path, "wide") => Ok(Self::wide()),
            Some(path) if !names(path, "default") => Self::read(path).map_err(|mut error| {
                if let Error::File { reason, io: Some(_), .. } = &mut error {
                    reason.push_str("; a model is a file, `default` or `wide`");
                }
                error
            }),
            _ => Ok(Self::built_in()),
        }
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

    /// Like [`Self::read`], for the content of a file with this `name`.
    ///
    /// # Errors
    /// As for [`Self::read`].
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self> {
        checkpoint::read(name, bytes).map_err(Error::Content)
    }

    /// The content of the file that [`Self::write`] writes.
    pub fn to_bytes(&self) -> Vec<u8> {
        checkpoint::to_bytes(self)
    }

    /// Writes karel-gpu's own format, in one step.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn write(&self, path: &Path) -> Result<()> {
        replace(path, |file| file.write_all(&self.to_bytes()))
    }

    pub(super) fn new(name: &str, architecture: Architecture, weights: Weights) -> Self {
        Self { name: name.into(), architecture, weights: Arc::new(weights), training_data: None }
    }

    /// Its shape.
    pub fn architecture(&self) -> &Architecture {
        &self.architecture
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
        Ok(Box::new(Prepared {
            architecture: self.architecture.clone(),
            decoder: self.decoder(device)?,
            encoder: Encoder::new(self, &device.without_gpu())?,
        }))
    }
}

struct Prepared {
    architecture: Architecture,
    decoder: Decoder,
    encoder: Encoder,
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
