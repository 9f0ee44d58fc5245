//! Fast activations for training on burn's CPU backend, whose own take most of a step because they call the
//! system's `exp` for each number.
//!
//! The host works out the tangent at each input, and burn is given `slope * input + intercept`. That has the
//! activation's value and its derivative, so burn's automatic differentiation needs no help.

use crate::latent::activation::{sigmoid, tanh};
use burn::tensor::{Tensor, TensorData};

#[derive(Clone, Copy)]
pub enum Activation {
    Sigmoid,
    Tanh,
}

impl Activation {
    /// For `inputs` on the CPU.
    pub fn by_tangents(self, inputs: Tensor<2>) -> Tensor<2> {
        let (shape, device) = (inputs.dims(), inputs.device());
        let mut intercepts: Vec<f32> = inputs
            .clone()
            .without_autodiff()
            .try_into_vec_as()
            .expect("the CPU's tensors can be read");
        let mut slopes = vec![0.0; intercepts.len()];
        pulp::Arch::new().dispatch(Tangents(self, &mut slopes, &mut intercepts));
        let [slopes, intercepts] = [slopes, intercepts]
            .map(|values| Tensor::from_data(TensorData::new(values, shape), &device));
        inputs * slopes + intercepts
    }
}

/// Fills in the slopes, and replaces each input by its intercept.
struct Tangents<'a>(Activation, &'a mut [f32], &'a mut [f32]);

impl pulp::WithSimd for Tangents<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) {
        let Self(activation, slopes, inputs) = self;
        for (slope, input) in slopes.iter_mut().zip(inputs) {
            let value;
            (value, *slope) = match activation {
                Activation::Sigmoid => {
                    let value = sigmoid(*input);
                    (value, value * (1.0 - value))
                }
                Activation::Tanh => {
                    let value = tanh(*input);
                    (value, 1.0 - value * value)
                }
            };
            *input = value - *slope * *input;
        }
    }
}
