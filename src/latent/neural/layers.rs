//! A network's parameters on one of burn's devices, and the layers made of them.

use super::tangent::Activation;
use crate::engine::Device;
use crate::engine::gpu::for_burn::read_unless_lost;
use crate::latent::weights::{Array, Weights};
use crate::{Error, Result};
use burn::tensor::activation::sigmoid;
use burn::tensor::ops::ConvOptions;
use burn::tensor::{Gradients, Int, Tensor, TensorData};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};

pub type Matrix = Tensor<2>;

/// One of burn's devices: its CPU backend, or the GPU that the engine has.
#[derive(Clone)]
pub struct Backend(burn::tensor::Device);

impl Backend {
    pub fn cpu() -> Self {
        Self(burn::tensor::Device::flex())
    }

    pub fn of(device: &Device) -> Result<Self> {
        device.gpu_context().map_or_else(|| Ok(Self::cpu()), |gpu| gpu.for_burn().map(Self))
    }

    pub fn is_cpu(&self) -> bool {
        self.0.clone().without_autodiff() == Self::cpu().0
    }

    /// `values` in rows of so many `columns`.
    pub fn matrix(&self, values: Vec<f32>, columns: usize) -> Matrix {
        let shape = [values.len() / columns, columns];
        Tensor::from_data(TensorData::new(values, shape), &self.0)
    }

    pub fn zeros(&self, rows: usize, columns: usize) -> Matrix {
        Tensor::zeros([rows, columns], &self.0)
    }

    pub fn indices(&self, indices: impl IntoIterator<Item: Into<usize>>) -> Tensor<1, Int> {
        let indices: Vec<i32> = indices.into_iter().map(|index| index.into() as i32).collect();
        let shape = [indices.len()];
        Tensor::from_data(TensorData::new(indices, shape), &self.0)
    }

    /// Those `rows` of `matrix`.
    pub fn rows(&self, matrix: &Matrix, rows: impl IntoIterator<Item: Into<usize>>) -> Matrix {
        matrix.clone().select(0, self.indices(rows))
    }

    /// From each row of `matrix`, the entry in its own of the `columns`.
    pub fn picked(&self, matrix: &Matrix, columns: impl IntoIterator<Item: Into<usize>>) -> Matrix {
        matrix.clone().gather(1, self.indices(columns).unsqueeze_dim(1))
    }
}

/// From a GPU the values come with a stamp, which a readback that did not run would lack.
pub fn to_host<const D: usize>(tensor: &Tensor<D>) -> Result<Vec<f32>> {
    static STAMPS: AtomicU32 = AtomicU32::new(0);
    // burn's messages go on to list every operation that it skipped.
    let failed = |error: &dyn std::fmt::Display| {
        Error::Gpu(error.to_string().lines().next().unwrap_or_default().into())
    };
    let tensor = tensor.clone().without_autodiff();
    if Backend(tensor.device()).is_cpu() {
        return tensor.try_to_vec_as().map_err(|error| failed(&error));
    }
    // Whole numbers below 2^24 are exact.
    let stamp = ((1 << 23) + STAMPS.fetch_add(1, Ordering::Relaxed) % (1 << 23)) as f32;
    let stamped = vec![Tensor::from_floats([stamp], &tensor.device()), tensor.flatten(0, D - 1)];
    let data = Tensor::<1>::cat(stamped, 0).try_into_data().map_err(|error| failed(&error))?;
    // burn fetches the values only now.
    let values = read_unless_lost(move || data.try_to_vec::<f32>()).map_err(Error::Gpu)?;
    let values = values.map_err(|error| failed(&error))?;
    match values.split_first() {
        Some((&first, values)) if first == stamp => Ok(values.into()),
        _ => Err(failed(&"its driver did not run a submission")),
    }
}

/// The sum of a small tensor's entries.
pub fn total<const D: usize>(tensor: &Tensor<D>) -> Result<f64> {
    Ok(to_host(tensor)?.into_iter().map(f64::from).sum())
}

/// How sigmoid and tanh are worked out. The two ways round differently.
#[derive(Clone, Copy)]
pub enum Activations {
    /// With burn's operations, which the results of seeded searches depend on.
    Plain,
    /// With [`Activation::by_tangents`].
    Tangents,
}

impl Activations {
    fn sigmoid(self, x: Matrix) -> Matrix {
        match self {
            Self::Plain => sigmoid(x),
            Self::Tangents => Activation::Sigmoid.by_tangents(x),
        }
    }

    pub fn tanh(self, x: Matrix) -> Matrix {
        match self {
            // The CPU backend's own tanh takes three times as long.
            Self::Plain => sigmoid(x * 2.0) * 2.0 - 1.0,
            Self::Tangents => Activation::Tanh.by_tangents(x),
        }
    }
}

/// Named tensors. Each is held as a matrix: a bias as one row, and a filter as a row.
#[derive(Clone)]
pub struct Parameters {
    pub backend: Backend,
    pub activations: Activations,
    pub tensors: BTreeMap<String, (Matrix, Vec<usize>)>,
}

impl Parameters {
    pub fn new(backend: &Backend, weights: &Weights) -> Self {
        let place = |(name, Array { shape, values }): (&String, &Array)| {
            let columns = if shape.len() == 1 { shape[0] } else { values.len() / shape[0] };
            (name.clone(), (backend.matrix(values.clone(), columns), shape.clone()))
        };
        let tensors = weights.iter().map(place).collect();
        Self { backend: backend.clone(), activations: Activations::Plain, tensors }
    }

    /// With the activations that train fastest on the `backend`.
    pub fn for_training(backend: &Backend, weights: &Weights) -> Self {
        let activations = if backend.is_cpu() { Activations::Tangents } else { Activations::Plain };
        Self { activations, ..Self::new(backend, weights) }
    }

    pub fn to_weights(&self) -> Result<Weights> {
        let fetch = |(name, (tensor, shape)): (&String, &(Matrix, Vec<usize>))| {
            Ok((name.clone(), Array { shape: shape.clone(), values: to_host(tensor)? }))
        };
        self.tensors.iter().map(fetch).collect()
    }

    /// A copy whose gradients are recorded.
    pub fn tracked(&self) -> Self {
        let mut tracked = self.clone();
        tracked.backend.0 = self.backend.0.clone().autodiff();
        for (tensor, _) in tracked.tensors.values_mut() {
            *tensor = tensor.clone().autodiff().require_grad();
        }
        tracked
    }

    /// The gradient of `loss` for each tracked tensor that it depends on.
    pub fn gradients(&self, loss: &Tensor<1>) -> BTreeMap<String, Matrix> {
        let mut all: Gradients = loss.backward();
        let take = |(name, (tensor, _)): (&String, &(Matrix, _))| {
            Some((name.clone(), tensor.grad_remove(&mut all)?))
        };
        self.tensors.iter().filter_map(take).collect()
    }

    pub fn get(&self, layer: &str, part: &str) -> Matrix {
        self.tensors[&format!("{layer}.{part}")].0.clone()
    }

    pub fn linear(&self, name: &str) -> Linear {
        Linear { weight: self.get(name, "weight"), bias: self.get(name, "bias") }
    }

    /// With stride 1 and no padding.
    pub fn convolve(&self, name: &str, images: Tensor<4>) -> Tensor<4> {
        let (weight, shape) = self.tensors[&format!("{name}.weight")].clone();
        let filters = weight.reshape([shape[0], shape[1], shape[2], shape[3]]);
        let bias = self.get(name, "bias").reshape([shape[0]]);
        let plain = ConvOptions::new([1, 1], [0, 0], [1, 1], 1);
        burn::tensor::module::conv2d(images, filters, Some(bias), plain)
    }

    pub fn gru(&self, name: &str) -> Gru {
        let part = |part: &str| self.get(name, part);
        let width = part("weight_hh_l0").dims()[1];
        let weight = |side, gate: usize| part(side).narrow(0, gate * width, width);
        let bias = |side, gate: usize| part(side).narrow(1, gate * width, width);
        // The reset gate multiplies the third gate's hidden bias. The others just add up.
        let input = |gate| Linear {
            weight: weight("weight_ih_l0", gate),
            bias: match gate {
                2 => bias("bias_ih_l0", gate),
                _ => bias("bias_ih_l0", gate) + bias("bias_hh_l0", gate),
            },
        };
        Gru {
            inputs: [0, 1, 2].map(input),
            from_state: [0, 1, 2].map(|gate| weight("weight_hh_l0", gate).t()),
            new_bias: bias("bias_hh_l0", 2),
            activations: self.activations,
        }
    }
}

pub struct Linear {
    weight: Matrix,
    bias: Matrix,
}

impl Linear {
    pub fn apply(&self, inputs: &Matrix) -> Matrix {
        inputs.clone().matmul(self.weight.clone().t()) + self.bias.clone()
    }

    /// What `inputs` add to the outputs if they stand from column `first` on.
    pub fn share(&self, inputs: &Matrix, first: usize) -> Matrix {
        inputs.clone().matmul(self.columns(first, inputs.dims()[1]))
    }

    /// The matrix that [`Self::share`] multiplies so many inputs by.
    pub fn columns(&self, first: usize, count: usize) -> Matrix {
        self.weight.clone().narrow(1, first, count).t()
    }

    pub fn share_with_bias(&self, inputs: &Matrix, first: usize) -> Matrix {
        self.share(inputs, first) + self.bias.clone()
    }
}

/// PyTorch's GRU. burn's own takes whole sequences, and so cannot drop those that have ended or
/// work out an input's share once for all steps.
pub struct Gru {
    /// For the reset gate, the update gate and the new state.
    pub inputs: [Linear; 3],
    from_state: [Matrix; 3],
    new_bias: Matrix,
    activations: Activations,
}

impl Gru {
    /// `shares` are what [`Self::inputs`] give.
    pub fn step(&self, shares: [Matrix; 3], state: Matrix) -> Matrix {
        let [reset, update, new] = shares;
        let from_state = |gate: usize| state.clone().matmul(self.from_state[gate].clone());
        let reset = self.activations.sigmoid(reset + from_state(0));
        let update = self.activations.sigmoid(update + from_state(1));
        let new = self.activations.tanh(new + reset * (from_state(2) + self.new_bias.clone()));
        new.clone() + update * (state - new)
    }
}
