//! One batch on the device: its buffers, its submission and what comes back. shaders/batch.wgsl has
//! the same layout.

use super::buffer::{Buffer, Requested, bytes};
use super::context::Gpu;
use super::kernel::{Bound, Dispatch};
use crate::Result;
use crate::engine::{Stage, Stopwatch, Work};
use std::time::Duration;
use wgpu::BufferUsages;

pub const TIERS: usize = 3;
/// The distance between the tiers' settings: 256 bytes, an alignment that every adapter allows.
pub const TIER_WORDS: usize = 64;
pub const SHARDS: usize = 32;
pub const TALLY_WORDS: usize = 8;

/// The words at the start of the queue.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Status {
    programs: u32,
    more: [u32; TIERS],
    passed_on: [u32; TIERS],
    episodes: u32,
    calls: [u32; 2],
}

const STATUS_WORDS: usize = size_of::<Status>() / 4;
/// The status and the shards' counters.
const QUEUE_HEAD_WORDS: usize = STATUS_WORDS + 32 * TIERS * SHARDS;
const MAX_PASSES: usize = 5;
/// A start and an end of 64 bits for each pass.
const TIMESTAMP_WORDS: usize = 4 * MAX_PASSES;

pub struct Batch {
    pub code: Buffer,
    pub outputs: Buffer,
    pub queue: Buffer,
    pub retry_capacity: usize,
    pub tiers: [Bound; TIERS],
    readback: Buffer,
    timestamps: Option<(wgpu::QuerySet, Buffer)>,
    /// Commands that are to go in front of the next submission.
    encoder: Option<wgpu::CommandEncoder>,
}

/// A batch that has been handed to the device.
pub struct Submitted {
    requested: Requested,
    stages: Vec<Stage>,
}

impl Batch {
    pub fn new(gpu: &Gpu, is_timing: bool) -> Self {
        let has_timestamps =
            is_timing && gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        let timestamps = has_timestamps.then(|| {
            let (ty, count) = (wgpu::QueryType::Timestamp, 2 * MAX_PASSES as u32);
            let mut resolved =
                Buffer::new(gpu, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
            resolved.reserve(gpu, TIMESTAMP_WORDS);
            (
                gpu.device.create_query_set(&wgpu::QuerySetDescriptor { label: None, ty, count }),
                resolved,
            )
        });
        Self {
            code: Buffer::storage(gpu),
            outputs: Buffer::storage(gpu),
            queue: Buffer::storage(gpu),
            retry_capacity: 0,
            tiers: std::array::from_fn(|tier| Bound::at(bytes(tier * TIER_WORDS))),
            readback: Buffer::new(gpu, BufferUsages::MAP_READ),
            timestamps,
            encoder: None,
        }
    }

    /// Empties the queue and so many words of the outputs. `programs` are in the code's list.
    pub fn reset(
        &mut self,
        gpu: &Gpu,
        programs: usize,
        episodes: usize,
        output_words: usize,
        work: &mut Work,
    ) {
        self.retry_capacity = episodes.min(1 << 21);
        self.queue.reserve(gpu, QUEUE_HEAD_WORDS + (TIERS - 1) * self.retry_capacity);
        self.outputs.reserve(gpu, output_words);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        if programs > 0 {
            self.queue.write(gpu, &[programs as u32], work);
        }
        let kept = usize::from(programs > 0);
        encoder.clear_buffer(&self.queue.0, bytes(kept), Some(bytes(QUEUE_HEAD_WORDS - kept)));
        encoder.clear_buffer(&self.outputs.0, 0, Some(bytes(output_words)));
        self.encoder = Some(encoder);
    }

    /// Runs `dispatches` in order, and asks for so many words of `verdicts`, or else of the outputs.
    pub fn submit(
        &mut self,
        gpu: &Gpu,
        dispatches: &[Dispatch],
        verdicts: Option<&Buffer>,
        payload_words: usize,
        watch: &mut Stopwatch,
    ) -> Submitted {
        let mut encoder = self
            .encoder
            .take()
            .unwrap_or_else(|| gpu.device.create_command_encoder(&Default::default()));
        encoder.clear_buffer(
            &self.queue.0,
            std::mem::offset_of!(Status, more) as u64,
            Some(bytes(TIERS)),
        );
        if let Some(verdicts) = verdicts {
            encoder.clear_buffer(&verdicts.0, 0, Some(bytes(payload_words)));
        }
        // A pass costs the host more than a dispatch, so there are several only to time them.
        let mut stages = Vec::new();
        for alike in dispatches.chunk_by(|a, b| self.timestamps.is_none() || a.stage == b.stage) {
            let first = 2 * stages.len() as u32;
            let timestamp_writes =
                self.timestamps.as_ref().map(|(query_set, _)| wgpu::ComputePassTimestampWrites {
                    query_set,
                    beginning_of_pass_write_index: Some(first),
                    end_of_pass_write_index: Some(first + 1),
                });
            let mut pass = encoder
                .begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
            alike.iter().for_each(|dispatch| dispatch.record(&mut pass));
            stages.push(alike[0].stage);
        }

        let words = self.head_words() + payload_words;
        self.readback.reserve(gpu, words);
        encoder.copy_buffer_to_buffer(&self.queue.0, 0, &self.readback.0, 0, bytes(STATUS_WORDS));
        if let Some((query_set, resolved)) = &self.timestamps {
            encoder.resolve_query_set(query_set, 0..2 * stages.len() as u32, &resolved.0, 0);
            encoder.copy_buffer_to_buffer(
                &resolved.0,
                0,
                &self.readback.0,
                bytes(STATUS_WORDS),
                bytes(TIMESTAMP_WORDS),
            );
        }
        let payload = verdicts.unwrap_or(&self.outputs);
        encoder.copy_buffer_to_buffer(
            &payload.0,
            0,
            &self.readback.0,
            bytes(self.head_words()),
            bytes(payload_words),
        );
        let commands = encoder.finish();
        watch.lap(Stage::Upload);
        // A driver may wait here for the batch before this one.
        let index = gpu.queue.submit([commands]);
        watch.skip();
        Submitted { requested: self.readback.request(index, words), stages }
    }

    fn head_words(&self) -> usize {
        STATUS_WORDS + if self.timestamps.is_some() { TIMESTAMP_WORDS } else { 0 }
    }

    /// The words that were asked for, or `None` if episodes are left for another submission.
    pub fn wait(
        &self,
        gpu: &Gpu,
        submitted: Submitted,
        watch: &mut Stopwatch,
    ) -> Result<Option<Vec<u32>>> {
        let mut words = submitted.requested.wait(gpu, || watch.skip())?;
        watch.work.bytes_transferred += bytes(words.len());
        let head: Vec<u32> = words.drain(..self.head_words()).collect();
        let ticks: Vec<[u64; 2]> = bytemuck::pod_collect_to_vec(&head[STATUS_WORDS..]);
        for (&stage, [start, end]) in submitted.stages.iter().zip(ticks) {
            let nanoseconds =
                end.saturating_sub(start) as f64 * f64::from(gpu.queue.get_timestamp_period());
            watch.work.stages[stage as usize] += Duration::from_nanos(nanoseconds as u64);
        }
        watch.lap(Stage::Readback);

        let status: &Status = bytemuck::from_bytes(bytemuck::cast_slice(&head[..STATUS_WORDS]));
        if status.more != [0; TIERS] {
            return Ok(None);
        }
        watch.work.episodes += u64::from(status.episodes);
        watch.work.calls += u64::from(status.calls[0]) | u64::from(status.calls[1]) << 32;
        watch.work.rerun_on_gpu += status.passed_on.iter().copied().map(u64::from).sum::<u64>();
        Ok(Some(words))
    }
}
