//! The decoder on the CPU. kernels/decode.wgsl is its twin.
//!
//! Every sum is taken in the order of its inputs, so the width of the registers changes no bit.
//! All is inlined into `with_simd`, which is compiled once for each set of instructions.

use super::tables::{Affine, PANEL, Tables};
use crate::lang::vocabulary::{MAX_TOKENS, Token};
use crate::latent::activation::{exp, sigmoid, tanh};
use pulp::Simd;
use rayon::prelude::*;

/// The vectors that share each load of a weight. Their sums fill twelve registers.
const ROWS: usize = 6;
/// The vectors that a thread decodes together.
const GROUP: usize = 8 * ROWS;

pub fn decode(tables: &Tables, vectors: &[f32], chances: Option<&[f32]>) -> Vec<Vec<Token>> {
    let groups = vectors.par_chunks(GROUP * tables.architecture.dimensions).enumerate();
    let decode = |(index, vectors)| {
        let chances = chances.map(|all| &all[index * GROUP * tables.architecture.steps..]);
        pulp::Arch::new().dispatch(Group { tables, vectors, chances })
    };
    groups.with_max_len(1).flat_map_iter(decode).collect()
}

struct Group<'a> {
    tables: &'a Tables,
    vectors: &'a [f32],
    chances: Option<&'a [f32]>,
}

impl pulp::WithSimd for Group<'_> {
    type Output = Vec<Vec<Token>>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Self { tables, vectors, chances } = self;
        let (mask, width, steps) = (&tables.mask, tables.width, tables.architecture.steps);
        let in_order: Vec<usize> = (0..vectors.len() / tables.architecture.dimensions).collect();
        let mut states = first_states(simd, tables, vectors, &in_order);
        let (mut from_vector, mut sums, mut logits) = (Vec::new(), Vec::new(), Vec::new());
        apply(simd, &tables.from_vector, &states, &in_order, &mut from_vector);
        let mut texts = vec![vec![mask.first]; in_order.len()];
        let mut stacks = vec![mask.start(); in_order.len()];
        let (mut running, mut choosing) = (in_order.clone(), Vec::new());

        for step in 0..steps {
            let shares = |row: usize| {
                let token = usize::from(texts[row][step]);
                [&from_vector[row * 4 * width..], &tables.from_token[token * 4 * width..]]
            };
            apply(simd, &tables.gates, &states, &running, &mut sums);
            for (&row, gates) in running.iter().zip(sums.chunks(3 * width)) {
                update(&mut states[row * width..][..width], gates, shares(row));
            }

            choosing.clear();
            choosing.extend(
                running.iter().filter(|&&row| !mask.allowed(&stacks[row]).is_power_of_two()),
            );
            apply(simd, &tables.head, &states, &choosing, &mut sums);
            for (&row, head) in choosing.iter().zip(sums.chunks_mut(width)) {
                let [vector, token] = shares(row).map(|share| &share[3 * width..]);
                for ((sum, vector), token) in head.iter_mut().zip(vector).zip(token) {
                    *sum = tanh(*sum + (vector + token));
                }
            }
            apply(simd, &tables.logits, &sums, &in_order[..choosing.len()], &mut logits);

            let mut logits = logits.chunks(MAX_TOKENS);
            for &row in &running {
                let allowed = mask.allowed(&stacks[row]);
                let computed = if allowed.is_power_of_two() { None } else { logits.next() };
                let token = match (computed, chances) {
                    (None, _) => allowed.trailing_zeros() as usize,
                    (Some(logits), None) => best(logits, allowed),
                    (Some(logits), Some(all)) => drawn(logits, allowed, all[row * steps + step]),
                };
                texts[row].push(token as Token);
                mask.read(&mut stacks[row], token as Token);
            }
            running.retain(|&row| !stacks[row].is_empty());
            if running.is_empty() {
                break;
            }
        }
        texts
    }
}

/// The GRU's state before the first step, for each vector.
#[inline(always)]
fn first_states<S: Simd>(simd: S, tables: &Tables, vectors: &[f32], rows: &[usize]) -> Vec<f32> {
    let squash = |value: f32| if tables.architecture.tanh { tanh(value) } else { value };
    let vectors: Vec<f32> = vectors.iter().copied().map(squash).collect();
    let mut states = Vec::new();
    match &tables.expansion {
        Some(expansion) => apply(simd, expansion, &vectors, rows, &mut states),
        None => {
            for vector in vectors.chunks(tables.architecture.dimensions) {
                states.extend_from_slice(vector);
                states.resize(states.len().next_multiple_of(tables.width), 0.0);
            }
        }
    }
    states
}

/// Maps those `rows` of `inputs` to the first rows of `outputs`.
#[inline(always)]
fn apply<S: Simd>(simd: S, map: &Affine, inputs: &[f32], rows: &[usize], outputs: &mut Vec<f32>) {
    let (width, lanes) = (map.bias.len(), size_of::<S::f32s>() / 4);
    outputs.resize(outputs.len().max(rows.len().next_multiple_of(ROWS) * width), 0.0);
    for (panel, weights) in map.weights.chunks(map.inputs * PANEL).enumerate() {
        let weights = &weights.as_chunks::<PANEL>().0[..map.inputs];
        for (rows, outputs) in rows.chunks(ROWS).zip(outputs.chunks_mut(ROWS * width)) {
            let mut row_inputs = [inputs; ROWS];
            for (nth, row_inputs) in row_inputs.iter_mut().enumerate() {
                *row_inputs =
                    &inputs[rows[nth.min(rows.len() - 1)] * map.inputs..][..weights.len()];
            }
            for first in (0..PANEL).step_by(2 * lanes) {
                let column = panel * PANEL + first;
                let mut sums = [pair::<S>(&map.bias[column..]); ROWS];
                for (input, weights) in weights.iter().enumerate() {
                    let [left, right] = pair::<S>(&weights[first..]);
                    for (sums, row_inputs) in sums.iter_mut().zip(row_inputs) {
                        let value = simd.splat_f32s(row_inputs[input]);
                        sums[0] = simd.mul_add_e_f32s(left, value, sums[0]);
                        sums[1] = simd.mul_add_e_f32s(right, value, sums[1]);
                    }
                }
                for (nth, sums) in sums.into_iter().enumerate() {
                    outputs[nth * width + column..][..2 * lanes]
                        .copy_from_slice(bytemuck::cast_slice(&sums));
                }
            }
        }
    }
}

/// The first two registers' worth of `values`.
#[inline(always)]
fn pair<S: Simd>(values: &[f32]) -> [S::f32s; 2] {
    let registers = S::as_simd_f32s(&values[..size_of::<S::f32s>() / 2]).0;
    [registers[0], registers[1]]
}

/// One step of the GRU.
#[inline(always)]
fn update(state: &mut [f32], gates: &[f32], [vector, token]: [&[f32]; 2]) {
    let width = state.len();
    let [gates, vector, token] =
        [thirds(gates, width), thirds(vector, width), thirds(token, width)];
    for (unit, state) in state.iter_mut().enumerate() {
        let reset = sigmoid(vector[0][unit] + token[0][unit] + gates[0][unit]);
        let keep = sigmoid(vector[1][unit] + token[1][unit] + gates[1][unit]);
        let new = tanh(vector[2][unit] + token[2][unit] + reset * gates[2][unit]);
        *state = new + keep * (*state - new);
    }
}

#[inline(always)]
fn thirds(values: &[f32], width: usize) -> [&[f32]; 3] {
    [&values[..width], &values[width..][..width], &values[2 * width..][..width]]
}

fn tokens(mut allowed: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let token = (allowed != 0).then_some(allowed.trailing_zeros() as usize);
        allowed &= allowed.wrapping_sub(1);
        token
    })
}

/// The lowest token wins a tie.
fn best(logits: &[f32], allowed: u64) -> usize {
    let better =
        |best: usize, token: usize| if logits[token] > logits[best] { token } else { best };
    tokens(allowed).fold(allowed.trailing_zeros() as usize, better)
}

fn drawn(logits: &[f32], allowed: u64, chance: f32) -> usize {
    let likeliest = best(logits, allowed);
    let weight = |token: usize| exp(logits[token] - logits[likeliest]);
    let mut left = chance * tokens(allowed).map(weight).sum::<f32>();
    let is_hit = |&token: &usize| {
        left -= weight(token);
        left < 0.0
    };
    tokens(allowed).find(is_hit).unwrap_or(likeliest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_drawn_by_the_softmax_of_those_allowed() {
        // The allowed tokens 0, 2 and 3 get 1/4, 1/2 and 1/4.
        let logits = [0.0, 9.0, std::f32::consts::LN_2, 0.0];
        let draws =
            [0.0, 0.24, 0.26, 0.74, 0.76, 0.99].map(|chance| drawn(&logits, 0b1101, chance));
        assert_eq!(draws, [0, 0, 2, 2, 3, 3]);
        assert_eq!(best(&logits, 0b1001), 0);
    }
}
