//! Model files: our own, in safetensors, and PyTorch's. docs/formats.md describes ours.

mod pickle;
mod pytorch;
pub mod tensor_file;

use super::architecture::{
    ACTION_EMBEDDING, COMPRESSION, DECODER_EMBEDDING, DECODER_GRU, ENCODER_EMBEDDING, ENCODER_GRU,
    EXECUTOR_GRU, HEAD, LOG_SIGMA, MEAN,
};
use super::weights::{Array, TensorShapes, Weights};
use super::{Architecture, Model};
use crate::files::Format;
use pytorch::Checkpoint;
use serde::Deserialize;
use serde_json::json;

const FORMAT: Format = Format { name: "karel-gpu model", version: 1 };

/// How the thesis's own code names LEAPS's layers.
const PROG_POLICIES_NAMES: [(&str, &str); 12] = [
    (ENCODER_EMBEDDING, "token_encoder"),
    (DECODER_EMBEDDING, "token_encoder"),
    (ENCODER_GRU, "encoder_gru"),
    (MEAN, "encoder_mu"),
    (LOG_SIGMA, "encoder_log_sigma"),
    (DECODER_GRU, "decoder_gru"),
    (HEAD[0], "decoder_mlp.0"),
    (HEAD[1], "decoder_mlp.2"),
    (ACTION_EMBEDDING, "action_encoder"),
    ("condition_policy.state_encoder", "state_encoder"),
    (EXECUTOR_GRU, "policy_gru"),
    ("condition_policy.mlp", "policy_mlp"),
];

pub fn to_bytes(model: &Model) -> Vec<u8> {
    let header =
        json!({ "architecture": model.architecture, "training_data": model.training_data });
    tensor_file::to_bytes(FORMAT, header, &model.weights)
}

pub fn read(name: &str, bytes: &[u8]) -> Result<Model, String> {
    let (architecture, weights) = match bytes {
        [b'P', b'K', ..] => from_pytorch(&Checkpoint::from_zip(bytes)?)?,
        // From protocol 4 on, a frame's length comes before the magic number.
        [0x80, _, 0x8a, 0x0a, ..] | [0x80, _, 0x95, _, _, _, _, _, _, _, _, 0x8a, 0x0a, ..] => {
            from_pytorch(&Checkpoint::from_legacy(bytes)?)?
        }
        [_, _, _, _, _, _, _, _, b'{', ..] => return from_own(name, bytes),
        _ => return Err("not a model: it is neither a safetensors nor a PyTorch file".into()),
    };
    Ok(Model::new(name, architecture, weights))
}

fn from_own(name: &str, bytes: &[u8]) -> Result<Model, String> {
    let (header, mut tensors) = tensor_file::read(FORMAT, bytes)?;
    let architecture = Architecture::deserialize(&header["architecture"])
        .map_err(|error| format!("its architecture is damaged: {error}"))?;
    let training_data = Option::deserialize(&header["training_data"])
        .map_err(|error| format!("its training data are damaged: {error}"))?;
    let (architecture, weights) =
        gather(architecture, |name| tensors.remove(name).ok_or_else(|| missing(name)))?;
    let mut model = Model::new(name, architecture, weights);
    model.training_data = training_data;
    Ok(model)
}

fn from_pytorch(file: &Checkpoint) -> Result<(Architecture, Weights), String> {
    let is_leaps = file.names().any(|name| name.starts_with("vae."));
    let own_name = |name: &str| {
        let renamed = |(ours, theirs)| Some(format!("{theirs}{}", name.strip_prefix(ours)?));
        let theirs = PROG_POLICIES_NAMES.into_iter().find_map(renamed);
        theirs.filter(|_| !is_leaps).unwrap_or_else(|| name.to_owned())
    };
    let inputs = |layer: &str| {
        let name = own_name(&format!("{layer}.weight"));
        file.shape(&name).and_then(|shape| shape.last().copied()).ok_or_else(|| missing(&name))
    };
    let dimensions = inputs(MEAN)
        .map_err(|missing| format!("{missing}: is it a VAE of LEAPS, HPRL or prog_policies?"))?;
    let architecture = match inputs(COMPRESSION) {
        Ok(width) => Architecture::hprl(dimensions, width),
        Err(_) if is_leaps => Architecture::leaps(dimensions),
        Err(_) => Architecture::prog_policies(dimensions),
    };
    gather(architecture, |name| file.array(&own_name(name)))
}

fn missing(name: &str) -> String {
    format!("the tensor `{name}` is missing")
}

/// Takes the tensors that `architecture` has. The executor's may be left out.
fn gather(
    architecture: Architecture,
    mut array: impl FnMut(&str) -> Result<Array, String>,
) -> Result<(Architecture, Weights), String> {
    architecture.check()?;
    let mut weights = checked(architecture.vae_layout(), &mut array)?;
    weights.extend(checked(architecture.executor_layout(), &mut array).unwrap_or_default());
    Ok((architecture, weights))
}

fn checked(
    layout: TensorShapes,
    array: &mut impl FnMut(&str) -> Result<Array, String>,
) -> Result<Weights, String> {
    let take = |(name, shape, _): (String, Vec<usize>, _)| match array(&name)? {
        Array { shape: found, .. } if found != shape => {
            Err(format!("the tensor `{name}` has the shape {found:?}, and {shape:?} is needed"))
        }
        array if !array.values.iter().all(|value| value.is_finite()) => {
            Err(format!("the tensor `{name}` holds NaN or infinity"))
        }
        array => Ok((name, array)),
    };
    layout.0.into_iter().map(take).collect()
}
