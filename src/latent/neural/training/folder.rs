//! A training's folder. Each file is replaced whole, and only by sound numbers.

use super::Training;
use crate::engine::Device;
use crate::error::InFile;
use crate::files::{self, Claim, Format, write_csv};
use crate::latent::checkpoint::tensor_file;
use crate::latent::training_log::{EPOCHS_FILE, FORMAT, SETTINGS_FILE};
use crate::latent::weights::Weights;
use crate::latent::{Dataset, Epoch, Model};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::path::{Path, PathBuf};

const CHECKPOINT_FORMAT: Format = Format { name: "karel-gpu training checkpoint", version: 1 };
const CHECKPOINT_FILE: &str = "checkpoint.safetensors";
const MODEL_FILE: &str = "model.safetensors";

/// How far a training has come.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Position {
    pub epochs: Vec<Epoch>,
    /// An epoch that is validated, and whose behaviour pass is under way.
    pub validated: Option<Epoch>,
    /// The steps that the current pass has made, and the sum of their losses or rewards.
    pub steps_in_pass: usize,
    pub sum: f64,
    pub behaviour_rounds: u32,
}

pub struct Folder {
    path: PathBuf,
    claim: Claim,
}

impl Folder {
    pub fn open(
        path: &Path,
        training: &Training,
        dataset: &Dataset,
        start: Option<&Model>,
        device: &Device,
    ) -> Result<Self> {
        let mut parameters = serde_json::to_value(training).in_file(path)?;
        parameters["data"] = dataset.digest().into();
        parameters["from"] = start.map(|model| model.reference().sha256).into();
        let claim = Claim::take(path, SETTINGS_FILE, FORMAT, &|notice| device.notify(notice))?;
        if let Some(stored) = &claim.stored {
            let mut stored = stored["parameters"].clone();
            if let Some(epochs) = stored.get_mut("epochs") {
                *epochs = parameters["epochs"].clone();
            }
            files::check_same(&stored, &parameters).in_file(path)?;
        }
        let settings = json!({ "recipe": dataset.recipe(), "parameters": parameters });
        files::write_json(&path.join(SETTINGS_FILE), &FORMAT.stamp(settings))?;
        Ok(Self { path: path.to_owned(), claim })
    }

    pub fn model_path(&self) -> PathBuf {
        self.path.join(MODEL_FILE)
    }

    pub fn checkpoint_path(&self) -> PathBuf {
        self.path.join(CHECKPOINT_FILE)
    }

    pub fn load(&self) -> Result<Option<(Position, Weights)>> {
        let path = self.checkpoint_path();
        if !path.exists() && self.model_path().exists() {
            let reason = "it holds a model and no checkpoint; choose another folder, where a training can start from that model";
            return Err(Error::file(&self.path, reason));
        } else if !path.exists() {
            // Written before any model, so that a model is never alone. No tensors mean the initial ones.
            self.save(&Position::default(), &Weights::new())?;
            return Ok(None);
        }
        let bytes = std::fs::read(&path).in_file(&path)?;
        let (header, tensors) = tensor_file::read(CHECKPOINT_FORMAT, &bytes).in_file(&path)?;
        let position = Position::deserialize(&header["position"]).in_file(&path)?;
        self.write_epochs(&position)?;
        Ok(Some((position, tensors)))
    }

    pub fn save_model(&self, model: &Model) -> Result<()> {
        self.claim.check()?;
        model.write(&self.model_path())
    }

    pub fn save(&self, position: &Position, tensors: &Weights) -> Result<()> {
        self.claim.check()?;
        let bytes =
            tensor_file::to_bytes(CHECKPOINT_FORMAT, json!({ "position": position }), tensors);
        files::replace(&self.checkpoint_path(), |file| file.write_all(&bytes))?;
        self.write_epochs(position)
    }

    fn write_epochs(&self, position: &Position) -> Result<()> {
        if position.epochs.is_empty() {
            return Ok(());
        }
        write_csv(&self.path.join(EPOCHS_FILE), &position.epochs)
    }

    pub fn diverged(&self, epoch: usize) -> Error {
        let reason = format!(
            "the loss became NaN or infinite in epoch {epoch}. What was saved before is kept; \
             train anew with a lower learning rate or with clipping"
        );
        Error::file(&self.path, reason)
    }
}
