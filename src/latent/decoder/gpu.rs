//! The host's side of kernels/decode.wgsl.

use super::cpu;
use super::tables::{Affine, PANEL, Tables};
use crate::Result;
use crate::engine::Work;
use crate::engine::gpu::{Buffer, Gpu, Kernel};
use crate::latent::mask::MAX_OPENED;
use crate::latent::vocabulary::{MAX_TOKENS, Token};
use std::sync::{Mutex, PoisonError};

/// The vectors of a workgroup.
const GROUP: usize = 8;
/// A workgroup has a lane for each unit, and WebGPU promises no more.
const MAX_WIDTH: usize = 256;
/// Below lavapipe's limit on the iterations of all loops together.
const MAX_ITERATIONS: usize = 60_000;
/// In a dispatch: few enough for every adapter's buffers, and for the watchdog on Windows.
const MAX_VECTORS: usize = 1 << 15;

pub struct GpuDecoder {
    gpu: Gpu,
    kernel: Kernel,
    weights: Buffer,
    mask: Buffer,
    /// The vectors, the texts, and the copy of the texts that the host reads.
    transfers: Mutex<[Buffer; 3]>,
}

impl GpuDecoder {
    pub fn suits(gpu: &Gpu, tables: &Tables) -> bool {
        let (width, steps) = (tables.width, tables.architecture.steps);
        let shared_bytes = 4 * GROUP * (2 * width + MAX_TOKENS + 2);
        width.max(tables.architecture.dimensions) <= MAX_WIDTH
            && (steps + 1) * (3 * width + MAX_TOKENS + 2 * MAX_OPENED) <= MAX_ITERATIONS
            && shared_bytes <= gpu.device.limits().max_compute_workgroup_storage_size as usize
    }

    pub fn new(gpu: &Gpu, tables: &Tables) -> Result<Self> {
        let Tables { architecture, mask, width, .. } = tables;
        let mut weights = tables.from_token.clone();
        let mut place = |map: &Affine| {
            let start = weights.len();
            weights.extend(&map.bias);
            for input in 0..map.inputs {
                let panels = map.weights.chunks(map.inputs * PANEL);
                weights.extend(panels.flat_map(|panel| &panel[input * PANEL..][..PANEL]));
            }
            start
        };
        let constants = [
            ("EXPANSION", tables.expansion.as_ref().map_or(0, &mut place)),
            ("FROM_VECTOR", place(&tables.from_vector)),
            ("GATES", place(&tables.gates)),
            ("HEAD", place(&tables.head)),
            ("LOGITS", place(&tables.logits)),
            ("DIMENSIONS", architecture.dimensions),
            ("WIDTH", *width),
            ("LANES", MAX_TOKENS.max(*width)),
            ("TOKENS", architecture.vocabulary.len()),
            ("STEPS", architecture.steps),
            ("APPLIES_TANH", architecture.tanh.into()),
            ("FIRST_TOKEN", mask.first.into()),
            ("TEXT_WORDS", text_words(tables)),
        ];
        // The `Entry`s of the kernel.
        let entry = |index: usize| {
            let opened = mask.opened.get(index).map_or(&[][..], Vec::as_slice);
            let mut goals = [0; MAX_OPENED];
            goals[..opened.len()].copy_from_slice(opened);
            let [allowed, goals]: [[u32; 2]; 2] =
                [bytemuck::cast(mask.allowed[index]), bytemuck::cast(goals)];
            let closes = index < MAX_TOKENS && mask.closers >> index & 1 != 0;
            let rest = mask.rest[index].unwrap_or(0).into();
            [allowed, goals, [opened.len() as u32, closes.into()], [rest, 0]].concat()
        };
        let entries: Vec<u32> = (0..mask.allowed.len()).flat_map(entry).collect();
        let filled = |words: &[u32]| {
            let mut buffer = Buffer::storage(gpu);
            buffer.write(gpu, words, &mut Work::default());
            buffer
        };
        let readback = Buffer::new(gpu, wgpu::BufferUsages::MAP_READ);
        Ok(Self {
            gpu: gpu.clone(),
            kernel: Kernel::new(gpu, &constants, &[include_str!("../../../kernels/decode.wgsl")])?,
            weights: filled(bytemuck::cast_slice(&weights)),
            mask: filled(&entries),
            transfers: Mutex::new([Buffer::storage(gpu), Buffer::storage(gpu), readback]),
        })
    }

    pub fn decode(&self, tables: &Tables, vectors: &[f32]) -> Result<Vec<Vec<Token>>> {
        let (gpu, dimensions) = (&self.gpu, tables.architecture.dimensions);
        let mut decoded = Vec::new();
        for part in vectors.chunks(MAX_VECTORS * dimensions) {
            let groups = part.len().div_ceil(GROUP * dimensions);
            let words = {
                let mut transfers = self.transfers.lock().unwrap_or_else(PoisonError::into_inner);
                let [inputs, texts, readback] = &mut *transfers;
                inputs.reserve(gpu, groups * GROUP * dimensions);
                inputs.write(gpu, bytemuck::cast_slice(part), &mut Work::default());
                let inputs = [&self.weights, &self.mask, inputs];
                let words = groups * GROUP * text_words(tables);
                self.kernel.run(gpu, groups, &inputs, (texts, readback), words)?
            };
            for (record, vector) in words.chunks(text_words(tables)).zip(part.chunks(dimensions)) {
                decoded.push(match record[0] as usize {
                    // The kernel writes the length last, so this text is unfinished.
                    0 => cpu::decode(tables, vector, None).remove(0),
                    length => bytemuck::cast_slice(&record[1..])[..length].to_vec(),
                });
            }
        }
        Ok(decoded)
    }
}

/// A length, and then a byte for each token.
fn text_words(tables: &Tables) -> usize {
    1 + (tables.architecture.steps + 1).div_ceil(4)
}
