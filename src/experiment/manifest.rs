//! A run folder's manifest: an experiment's parameters as they are stored and shown.

use super::Experiment;
use super::stored::Parameters;
use crate::error::InFile;
use crate::files::{Format, write_json};
use crate::{Error, Result};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::path::Path;

/// The version of the run folder format that this release writes. It reads all earlier ones too.
pub const FORMAT_VERSION: u32 = 2;

pub(super) const FORMAT: Format = Format { name: "karel-gpu run folder", version: FORMAT_VERSION };
pub(super) const MANIFEST_FILE: &str = "manifest.json";

/// Whether `folder` has a manifest, sound or not.
pub(crate) fn is_run_folder(folder: &Path) -> bool {
    folder.join(MANIFEST_FILE).exists()
}

pub(super) struct Manifest {
    /// The one on which the run was begun.
    pub device: String,
    pub parameters: Experiment,
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(MANIFEST_FILE);
        std::fs::read_dir(folder).in_file(folder)?;
        if !path.exists() {
            return Err(Error::file(
                folder,
                format!("not a run folder: it has no {MANIFEST_FILE}"),
            ));
        }
        Self::from_json(&FORMAT.read(&path)?).in_file(&path)
    }

    pub fn from_json(json: &Value) -> Result<Self> {
        #[derive(Deserialize)]
        struct Stored {
            device: String,
            parameters: Parameters,
        }
        let Stored { device, parameters } = Stored::deserialize(json).map_err(damaged)?;
        let parameters = parameters.into_experiment()?;
        parameters.check().map(|()| Self { device, parameters })
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let content = json!({ "device": self.device, "parameters": self.parameters.parameters() });
        write_json(&folder.join(MANIFEST_FILE), &FORMAT.stamp(content))
    }
}

fn damaged(error: serde_json::Error) -> Error {
    Error::Content(error.to_string())
}

impl Experiment {
    /// The parameters under their names in the manifest, with the values that take effect. One that
    /// has no effect is null.
    pub fn parameters(&self) -> Map<String, Value> {
        let Ok(Value::Object(parameters)) = serde_json::to_value(Parameters::from(self)) else {
            unreachable!("the parameters are a JSON object")
        };
        parameters
    }

    /// The parameters without the model's name and the tasks' texts, since a file may be renamed or get
    /// a new comment.
    pub(super) fn identity(&self) -> Value {
        let mut identity = Value::Object(self.parameters());
        if let Some(latent) = self.latent() {
            identity["latent"]["model"] = latent.model.sha256.as_str().into();
        }
        if let Some(Value::Object(files)) = identity.get_mut("task_files") {
            files.values_mut().for_each(|file| *file = file["sha256"].take());
        }
        identity
    }
}
