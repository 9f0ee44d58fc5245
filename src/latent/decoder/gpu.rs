//! The host's side of kernels/decode.wgsl.

use super::cpu;
use super::tables::{Affine, PANEL, Tables};
use crate::Result;
use crate::engine::gpu::{Audit, Buffer, Channel, Gpu, Kernel, Source, wgsl};
use crate::engine::{Stage, Stopwatch};
use crate::lang::vocabulary::{MAX_TOKENS, Token};
use crate::latent::mask::MAX_OPENED;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// The vectors of a workgroup.
const GROUP: usize = 8;
/// A workgroup has a lane for each unit, and WebGPU promises no more.
const MAX_WIDTH: usize = 256;
/// Below lavapipe's limit on the iterations of all loops together.
const MAX_ITERATIONS: usize = 60_000;
/// In a dispatch: few enough for every adapter's buffers.
const MAX_GROUPS: usize = 1 << 12;
/// What a dispatch should take. Desktops reset a GPU that is held for about two seconds.
const DISPATCH_TIME: Duration = Duration::from_millis(100);
/// What a weight is taken to cost in the first dispatch, in the operations of the GPU's pace.
const OPERATIONS_PER_WEIGHT: f64 = 8.0;

pub struct GpuDecoder {
    pub gpu: Gpu,
    kernel: Kernel,
    weights: Buffer,
    mask: Buffer,
    transfers: Mutex<Transfers>,
}

struct Transfers {
    channel: Channel,
    vectors: Buffer,
    texts: Buffer,
    /// The groups that lately took about [`DISPATCH_TIME`].
    groups: usize,
    audit: Audit,
    /// The texts that the CPU has decoded too, and those of them that differed.
    checked: usize,
    differing: usize,
    has_answered: bool,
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
        let mut channel = Channel::new(gpu, false)?;
        let (weights, mask) = (channel.buffer_of(&weights), channel.buffer_of(&entries));
        let operations =
            (GROUP * architecture.steps * 4 * width * width) as f64 * OPERATIONS_PER_WEIGHT;
        let transfers = Transfers {
            channel,
            vectors: Buffer::storage(gpu, 0),
            texts: Buffer::storage(gpu, 0),
            groups: (gpu.pace.0 * DISPATCH_TIME.as_secs_f64() / operations) as usize,
            audit: Audit::new(32, 1024),
            checked: 0,
            differing: 0,
            has_answered: false,
        };
        let kernel =
            Kernel::new(gpu, Source::new(wgsl!("kernels/decode")).with_numbers(&constants))?;
        Ok(Self { gpu: gpu.clone(), kernel, weights, mask, transfers: Mutex::new(transfers) })
    }

    /// Whether any of its texts has been handed on.
    pub fn has_answered(&self) -> bool {
        self.transfers.lock().unwrap_or_else(PoisonError::into_inner).has_answered
    }

    pub fn decode(&self, tables: &Tables, vectors: &[f32]) -> Result<Vec<Vec<Token>>> {
        let dimensions = tables.architecture.dimensions;
        // No parallel work may start under this lock, since a waiting thread could take up a call of
        // this function.
        let lock = || self.transfers.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut texts, mut rest) = (Vec::new(), vectors);
        while !rest.is_empty() {
            let decoded = self.dispatch(&mut lock(), tables, rest)?;
            rest = &rest[decoded.len() * dimensions..];
            texts.extend(decoded);
        }

        let mut redone: Vec<_> = lock().audit.pick(texts.len()).collect();
        let checked = redone.len();
        redone.extend((0..texts.len()).filter(|&index| texts[index].is_none()));
        let vector = |&index: &usize| &vectors[index * dimensions..][..dimensions];
        let again: Vec<f32> = redone.iter().flat_map(vector).copied().collect();
        let mut differing = 0;
        for (index, right) in redone.into_iter().zip(cpu::decode(tables, &again, None)) {
            differing += usize::from(*texts[index].get_or_insert_with(|| right.clone()) != right);
        }

        let mut transfers = lock();
        transfers.checked += checked;
        transfers.differing += differing;
        // Devices may decide a near tie differently, which is rare.
        if transfers.differing > 2 + transfers.checked / 50 {
            return Err(self.gpu.wrong_answer());
        }
        transfers.has_answered = true;
        Ok(texts.into_iter().flatten().collect())
    }

    /// Decodes as many of the `vectors` as suit one dispatch. `None` stands for an unfinished text.
    fn dispatch(
        &self,
        transfers: &mut Transfers,
        tables: &Tables,
        vectors: &[f32],
    ) -> Result<Vec<Option<Vec<Token>>>> {
        let (gpu, dimensions) = (&self.gpu, tables.architecture.dimensions);
        let most_groups = transfers.groups.clamp(1, MAX_GROUPS);
        let count = (vectors.len() / dimensions).min(most_groups * GROUP);
        let (groups, start) = (count.div_ceil(GROUP), Instant::now());
        transfers.vectors.reserve(gpu, groups * GROUP * dimensions);
        transfers.texts.reserve(gpu, groups * GROUP * text_words(tables));
        transfers.channel.upload(&mut transfers.vectors, &vectors[..count * dimensions]);
        let buffers = [
            ("weights", &self.weights),
            ("mask", &self.mask),
            ("vectors", &transfers.vectors),
            ("texts", &transfers.texts),
        ];
        let dispatch = self.kernel.bind(gpu, Stage::Episodes, &buffers).with_workgroups(groups);
        let texts = (&transfers.texts, count * text_words(tables));
        let words = transfers.channel.run(&[dispatch], &[texts], &mut Stopwatch::new(false))?;
        if start.elapsed() > 2 * DISPATCH_TIME {
            transfers.groups = groups.div_ceil(2);
        } else if groups == most_groups && start.elapsed() < DISPATCH_TIME / 2 {
            transfers.groups = 2 * groups;
        }

        // The kernel writes the length last.
        let vocabulary = tables.architecture.vocabulary.len();
        let text = |record: &[u32]| {
            let tokens: &[Token] = bytemuck::cast_slice(&record[1..]).get(..record[0] as usize)?;
            tokens.iter().all(|&token| usize::from(token) < vocabulary).then(|| tokens.to_vec())
        };
        Ok(words
            .chunks(text_words(tables))
            .map(|record| text(record).filter(|text| !text.is_empty()))
            .collect())
    }
}

/// A length, and then a byte for each token.
fn text_words(tables: &Tables) -> usize {
    1 + (tables.architecture.steps + 1).div_ceil(4)
}
