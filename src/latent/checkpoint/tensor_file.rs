//! Safetensors files whose metadata holds one JSON header with a format and its version.

use crate::files::Format;
use crate::latent::weights::{Array, Weights};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::Value;

/// One key, because several would be written in a different order each time.
const HEADER_KEY: &str = "karel-gpu";

pub fn to_bytes(format: Format, header: Value, weights: &Weights) -> Vec<u8> {
    let views = weights.iter().map(|(name, Array { shape, values })| {
        let view = TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values));
        (name, view.expect("an array fills its shape"))
    });
    let metadata = [(HEADER_KEY.into(), format.stamp(header).to_string())].into();
    safetensors::serialize(views, Some(metadata)).expect("the header is small")
}

pub fn read(format: Format, bytes: &[u8]) -> Result<(Value, Weights), String> {
    let damaged = |error| format!("the safetensors file is truncated or damaged: {error}");
    let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
    let header = metadata.metadata().as_ref().and_then(|entries| entries.get(HEADER_KEY));
    let header = header.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
    format.check(&header)?;
    let array = |(name, view): (&str, TensorView)| {
        if view.dtype() != Dtype::F32 {
            return Err(format!("the tensor `{name}` is {}, and not F32", view.dtype()));
        }
        let values = bytemuck::pod_collect_to_vec(view.data());
        Ok((name.to_owned(), Array { shape: view.shape().to_vec(), values }))
    };
    let tensors = SafeTensors::deserialize(bytes).map_err(damaged)?;
    Ok((header, tensors.iter().map(array).collect::<Result<_, _>>()?))
}
