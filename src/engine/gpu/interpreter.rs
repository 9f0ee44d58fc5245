//! The kernel that runs episodes, with the memory that all batches share.

use super::batch::{Batch, SHARDS, TIER_WORDS, TIERS};
use super::buffer::Buffer;
use super::context::Gpu;
use super::kernel::{Dispatch, Kernel, WORKGROUP_LANES};
use super::layout::Layout;
use crate::Result;
use crate::engine::{Stage, Work};
use crate::world::Problem;

/// About as many as the largest GPUs hold at once.
const MAX_LANES: usize = 1 << 18;
/// More than a lane uses in a dispatch.
const TAGS_PER_DISPATCH: u32 = 1024;
/// An entry of the scratch memory is a `vec4u`.
const ENTRY_WORDS: usize = 4;

/// Where a scan's neighbours lie in the code: the first one's word, and the words of each.
pub type Slots = (usize, usize);

pub struct Interpreter {
    kernel: Kernel,
    layout: Layout,
    cycles_earn_nothing: bool,
    states: Buffer,
    scratch: Buffer,
    settings: Buffer,
    last_tag: u32,
}

impl Interpreter {
    pub fn new(gpu: &Gpu, problem: &Problem, work: &mut Work) -> Result<Self> {
        let layout = Layout::of(problem);
        let mut states = Buffer::storage(gpu);
        states.write(gpu, &layout.pack_states(problem), work);
        Ok(Self {
            kernel: layout.kernel(gpu, problem)?,
            layout,
            cycles_earn_nothing: problem.task().definition().cycles_earn_nothing,
            states,
            scratch: Buffer::storage(gpu),
            settings: Buffer::new(gpu, wgpu::BufferUsages::UNIFORM),
            last_tag: 0,
        })
    }

    /// A dispatch for each tier of a batch of at most so many `episodes`. They must be submitted
    /// before this is called again.
    pub fn dispatches(
        &mut self,
        gpu: &Gpu,
        batch: &mut Batch,
        episodes: usize,
        slots: Option<Slots>,
        work: &mut Work,
    ) -> [Dispatch; TIERS] {
        // Few episodes need a large revisit set, and fewer lanes fit in memory with one.
        let seldom_needs_set = slots.is_some() && self.cycles_earn_nothing;
        let seen_slots = [if seldom_needs_set { 128 } else { 512 }, 4096, 16_384];
        let lane_words =
            seen_slots.map(|slots| ENTRY_WORDS * (self.layout.scratch_grid_entries() + slots));
        let wanted =
            (episodes.min(MAX_LANES) * lane_words[0]).max(WORKGROUP_LANES * lane_words[TIERS - 1]);
        let scratch_words = wanted.next_power_of_two().min(gpu.scratch_words);
        if self.last_tag > u32::MAX - 2 * TIERS as u32 * TAGS_PER_DISPATCH {
            (self.scratch, self.last_tag) = (Buffer::storage(gpu), 0);
        }
        self.scratch.reserve(gpu, scratch_words);

        let (first_slot, slot_words) = slots.unwrap_or((0, 0));
        let workgroups = lane_words.map(|words| {
            episodes
                .min(MAX_LANES)
                .div_ceil(WORKGROUP_LANES)
                .min(scratch_words / words / WORKGROUP_LANES)
        });
        // The `Tier`s of kernels/run.wgsl.
        let mut settings = [[0; TIER_WORDS]; TIERS];
        for (tier, words) in settings.iter_mut().enumerate() {
            let (shards, tag) = (workgroups[tier].min(SHARDS), self.last_tag as usize);
            let fields =
                [tier, seen_slots[tier], shards, tag, batch.retry_capacity, first_slot, slot_words];
            words[..fields.len()].copy_from_slice(&fields.map(|field| field as u32));
            self.last_tag += TAGS_PER_DISPATCH;
        }
        self.settings.write(gpu, settings.as_flattened(), work);

        let Batch { code, queue, outputs, tiers, .. } = batch;
        let buffers = [&self.settings, code, &self.states, queue, &self.scratch, outputs];
        std::array::from_fn(|tier| {
            let lanes = workgroups[tier] * WORKGROUP_LANES;
            self.kernel.dispatch(gpu, &mut tiers[tier], Stage::Episodes, lanes, &buffers)
        })
    }
}
