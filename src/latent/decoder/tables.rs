//! The decoder's weights, arranged so that a step multiplies nothing but the GRU's state.
//!
//! The three gates and the head's first layer each take the token's embedding and the latent
//! vector. The first part is a table with a row for each token, and the second is worked out once.

use crate::lang::vocabulary::MAX_TOKENS;
use crate::latent::architecture::{DECODER_EMBEDDING, DECODER_GRU, EXPANSION, HEAD};
use crate::latent::mask::Mask;
use crate::latent::weights::{Array, dot};
use crate::latent::{Architecture, Model};

/// The outputs whose weights lie side by side: two of the widest vector registers.
pub const PANEL: usize = 32;

/// An affine map. Its weights go by panel, then by input, then by output within the panel.
pub struct Affine {
    pub inputs: usize,
    pub weights: Vec<f32>,
    pub bias: Vec<f32>,
}

impl Affine {
    /// Each of `parts` gives some outputs' weights and biases, and is filled up to `width` outputs.
    fn new(inputs: usize, width: usize, parts: &[(Vec<&[f32]>, &[f32])]) -> Self {
        let outputs = parts.len() * width;
        let mut map =
            Self { inputs, weights: vec![0.0; inputs * outputs], bias: vec![0.0; outputs] };
        for (part, (rows, bias)) in parts.iter().enumerate() {
            map.bias[part * width..][..bias.len()].copy_from_slice(bias);
            for (output, row) in (part * width..).zip(rows) {
                for (input, &weight) in row.iter().enumerate() {
                    map.weights[(output / PANEL * inputs + input) * PANEL + output % PANEL] =
                        weight;
                }
            }
        }
        map
    }
}

pub struct Tables {
    pub architecture: Architecture,
    pub mask: Mask,
    /// The GRU's width, filled up to whole panels with units that stay zero.
    pub width: usize,
    /// From a vector to the first state, in a compressed model.
    pub expansion: Option<Affine>,
    /// From the first state to its share of the three gates and the head.
    pub from_vector: Affine,
    /// For each token, its share of the same four.
    pub from_token: Vec<f32>,
    /// From the state to the gates.
    pub gates: Affine,
    /// From the new state to its share of the head.
    pub head: Affine,
    pub logits: Affine,
}

impl Tables {
    pub fn new(model: &Model) -> Self {
        let architecture = model.architecture.clone();
        let (tokens, units) = (architecture.vocabulary.len(), architecture.width());
        let width = units.next_multiple_of(PANEL);
        let get = |layer: &str, part: &str| &model.weights[&format!("{layer}.{part}")];
        let gate = |side: &str, gate: usize, first: usize, count: usize| {
            let rows = columns(get(DECODER_GRU, &format!("weight_{side}_l0")), first, count);
            let bias = &get(DECODER_GRU, &format!("bias_{side}_l0")).values;
            (rows[gate * units..][..units].to_vec(), &bias[gate * units..][..units])
        };
        let layer = |name: &str, first: usize, count: usize| {
            (columns(get(name, "weight"), first, count), &get(name, "bias").values[..])
        };
        // The GRU takes [token, vector], and the head [state, token, vector].
        let shares = |first, count| {
            let [reset, update, new] = [0, 1, 2].map(|index| gate("ih", index, first, count));
            [reset, update, new, layer(HEAD[0], units + first, count)]
        };
        let (mut from_token, by_token) = (Vec::new(), shares(0, tokens));
        for embedding in get(DECODER_EMBEDDING, "weight").rows() {
            for (rows, _) in &by_token {
                from_token.extend(rows.iter().map(|row| dot(row, embedding) as f32));
                from_token.resize(from_token.len().next_multiple_of(width), 0.0);
            }
        }
        let latent = architecture.dimensions;
        Self {
            mask: Mask::new(&architecture),
            width,
            expansion: (architecture.compressed_from)
                .map(|_| Affine::new(latent, width, &[layer(EXPANSION, 0, latent)])),
            from_vector: Affine::new(width, width, &shares(tokens, units)),
            from_token,
            gates: Affine::new(width, width, &[0, 1, 2].map(|index| gate("hh", index, 0, units))),
            head: Affine::new(width, width, &[(layer(HEAD[0], 0, units).0, &[])]),
            logits: Affine::new(width, MAX_TOKENS, &[layer(HEAD[1], 0, units)]),
            architecture,
        }
    }
}

/// A stretch of each of a matrix's rows.
fn columns(matrix: &Array, first: usize, count: usize) -> Vec<&[f32]> {
    matrix.rows().map(|row| &row[first..first + count]).collect()
}
