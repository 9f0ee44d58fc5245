//! A network's numbers on the host, and their initial values.

use crate::random::normals;
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Tensors by name, in PyTorch's layout.
pub type Weights = BTreeMap<String, Array>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Array {
    pub shape: Vec<usize>,
    pub values: Vec<f32>,
}

impl Array {
    /// The rows of a matrix.
    pub fn rows(&self) -> impl Iterator<Item = &[f32]> {
        self.values.chunks(self.values.len() / self.shape[0])
    }
}

#[derive(Clone, Copy)]
pub enum Initial {
    Zero,
    Normal,
    /// Between minus and plus this.
    Uniform(f32),
    /// Orthonormal rows or columns, whichever are fewer, times this.
    Orthogonal(f32),
}

/// The gain of layers that an activation follows.
pub const HIDDEN_GAIN: f32 = std::f32::consts::SQRT_2;

/// The tensors that a network has.
#[derive(Default)]
pub struct TensorShapes(pub Vec<(String, Vec<usize>, Initial)>);

impl TensorShapes {
    pub fn tensor(&mut self, name: String, shape: &[usize], initial: Initial) {
        self.0.push((name, shape.to_vec(), initial));
    }

    pub fn embedding(&mut self, name: &str, entries: usize) {
        self.tensor(format!("{name}.weight"), &[entries, entries], Initial::Normal);
    }

    /// A linear or convolution layer, whose outputs come first in its `shape`.
    pub fn layer(&mut self, name: &str, shape: &[usize], initial: Initial) {
        let bias = if let Initial::Uniform(_) = initial { initial } else { Initial::Zero };
        self.tensor(format!("{name}.weight"), shape, initial);
        self.tensor(format!("{name}.bias"), &shape[..1], bias);
    }

    pub fn gru(&mut self, name: &str, inputs: usize, width: usize) {
        for (side, columns) in [("ih", inputs), ("hh", width)] {
            let weight = format!("{name}.weight_{side}_l0");
            self.tensor(weight, &[3 * width, columns], Initial::Orthogonal(1.0));
            self.tensor(format!("{name}.bias_{side}_l0"), &[3 * width], Initial::Zero);
        }
    }

    pub fn initialise(self, rng: &mut impl Rng) -> Weights {
        let draw = |(name, shape, initial): (String, Vec<usize>, Initial)| {
            let count = shape.iter().product();
            let values = match initial {
                Initial::Zero => vec![0.0; count],
                Initial::Normal => normals(rng).take(count).collect(),
                Initial::Uniform(most) => {
                    (0..count).map(|_| rng.random_range(-most..most)).collect()
                }
                Initial::Orthogonal(gain) => orthogonal(shape[0], count / shape[0], gain, rng),
            };
            (name, Array { shape, values })
        };
        self.0.into_iter().map(draw).collect()
    }
}

pub fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
}

/// By Gram and Schmidt's method.
fn orthogonal(rows: usize, columns: usize, gain: f32, rng: &mut impl Rng) -> Vec<f32> {
    let mut basis: Vec<Vec<f32>> = Vec::new();
    for _ in 0..rows.min(columns) {
        let mut vector: Vec<f32> = normals(rng).take(rows.max(columns)).collect();
        for earlier in &basis {
            let along = dot(&vector, earlier) as f32;
            vector.iter_mut().zip(earlier).for_each(|(value, earlier)| *value -= along * earlier);
        }
        let length = dot(&vector, &vector).sqrt() as f32;
        basis.push(vector.into_iter().map(|value| value / length).collect());
    }
    let entry = |row: usize, column: usize| match rows <= columns {
        true => basis[row][column],
        false => basis[column][row],
    };
    (0..rows * columns).map(|index| gain * entry(index / columns, index % columns)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::StepKey;

    #[test]
    fn orthogonal_rows_have_the_gain_as_their_length() {
        let rng = &mut StepKey { seed: 0, stream: 0, climb: 0, step: 0 }.rng(0);
        let values = orthogonal(4, 9, 2.0, rng);
        for (i, a) in values.chunks(9).enumerate() {
            for (j, b) in values.chunks(9).enumerate() {
                assert!((dot(a, b) - if i == j { 4.0 } else { 0.0 }).abs() < 1e-5);
            }
        }
    }
}
