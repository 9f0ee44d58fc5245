//! The meta-policy's network. It sees the step's number alone, so every episode has the same five
//! observations, and one pass over them serves a whole round.

use super::round::MACRO_STEPS;
use crate::Result;
use crate::latent::neural::layers::{Matrix, Parameters, to_host};
use crate::latent::weights::{HIDDEN_GAIN, Initial, TensorShapes};
use crate::world::Size;
use burn::tensor::Tensor;
use burn::tensor::activation::relu;

const CHANNELS: usize = 8;
const FILTERS: usize = 32;
const WIDTH: usize = 64;

/// A row of `means` and of `values` for each macro step, and one row of `log_std`.
pub struct PolicyOutput<T> {
    pub means: T,
    pub values: T,
    pub log_std: T,
}

impl PolicyOutput<Matrix> {
    pub fn to_host(&self) -> Result<PolicyOutput<Vec<f32>>> {
        let (means, values) = (to_host(&self.means)?, to_host(&self.values)?);
        Ok(PolicyOutput { means, values, log_std: to_host(&self.log_std)? })
    }
}

/// The task's size, within what has room for five steps and keeps the network small.
fn image_size(size: Size) -> [usize; 2] {
    [size.height, size.width].map(|side| side.clamp(MACRO_STEPS + 1, 22))
}

pub fn layout(size: Size, dimensions: usize) -> TensorShapes {
    let ([height, width], hidden) = (image_size(size), Initial::Orthogonal(HIDDEN_GAIN));
    let mut layout = TensorShapes::default();
    layout.layer("conv1", &[FILTERS, CHANNELS, 4, 4], hidden);
    layout.layer("conv2", &[FILTERS, FILTERS, 2, 2], hidden);
    layout.layer("linear", &[WIDTH, FILTERS * (height - 4) * (width - 4)], hidden);
    layout.gru("gru", WIDTH, WIDTH);
    layout.layer("value", &[1, WIDTH], Initial::Orthogonal(1.0));
    layout.layer("mean", &[dimensions, WIDTH], Initial::Orthogonal(1.0));
    layout.tensor("spread.log_std".into(), &[dimensions], Initial::Zero);
    layout
}

pub fn forward(parameters: &Parameters, size: Size) -> PolicyOutput<Matrix> {
    let [height, width] = image_size(size);
    let shape = [MACRO_STEPS, CHANNELS, height, width];
    let pixel = |(step, channel, row, column)| match channel {
        4 => row == 0 || column == 0 || row == height - 1 || column == width - 1,
        1 | 6 => column == 1 && (1..=step).contains(&row),
        _ => false,
    };
    let places = itertools::iproduct!(0..MACRO_STEPS, 0..CHANNELS, 0..height, 0..width);
    let images = parameters.backend.matrix(places.map(pixel).map(f32::from).collect(), width);
    let images = relu(parameters.convolve("conv1", images.reshape(shape)));
    let images = relu(parameters.convolve("conv2", images));
    let features = relu(parameters.linear("linear").apply(&images.flatten(1, 3)));

    let (gru, mut state) = (parameters.gru("gru"), parameters.backend.zeros(1, WIDTH));
    let shares = gru.inputs.each_ref().map(|layer| layer.apply(&features));
    let step = |step| {
        state = gru.step(shares.clone().map(|share| share.narrow(0, step, 1)), state.clone());
        state.clone()
    };
    let states = Tensor::cat((0..MACRO_STEPS).map(step).collect(), 0);
    PolicyOutput {
        means: parameters.linear("mean").apply(&states),
        values: parameters.linear("value").apply(&states),
        log_std: parameters.get("spread", "log_std"),
    }
}
