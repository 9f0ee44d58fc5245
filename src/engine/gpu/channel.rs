//! Submissions to a device, and readbacks that prove that they are fresh.
//!
//! A driver may abort a command buffer and still signal that it is done. So each submission uploads a
//! stamp of its own, each pass ends with a kernel that adds the stamp to a sum, and each readback
//! ends with that sum. It is right only if the uploads, passes and copies of every submission so far
//! have run. Uploads do not use the queue's own, which might travel with another thread's submission.

use super::buffer::{Buffer, bytes};
use super::context::{Gpu, gpu_error};
use super::kernel::{Dispatch, Kernel};
use super::source::{Source, wgsl};
use crate::Result;
use crate::engine::{Stage, Stopwatch, Work};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use wgpu::BufferUsages;

/// In a submission whose stages are timed.
const MAX_PASSES: usize = 128;
/// A start and an end of 64 bits.
const WORDS_PER_PASS: usize = 4;
/// A submission takes well under a second, so a device that needs this long has hung.
const TIMEOUT: Duration = Duration::from_secs(120);

pub struct Channel {
    gpu: Gpu,
    seal: Dispatch,
    stamp: Buffer,
    sum: Buffer,
    last_stamp: u32,
    expected_sum: u32,
    /// What the next submission starts with. Each target gets a part of `staged`.
    staged: Vec<u32>,
    targets: Vec<(wgpu::Buffer, Range<usize>)>,
    timestamps: Option<(wgpu::QuerySet, Buffer)>,
    in_flight: VecDeque<Submitted>,
    spare_readbacks: Vec<Buffer>,
}

struct Submitted {
    index: wgpu::SubmissionIndex,
    readback: Buffer,
    words: usize,
    mapped: Arc<OnceLock<Result<(), wgpu::BufferAsyncError>>>,
    expected_sum: u32,
    /// That of each pass, if they are timed.
    stages: Vec<Stage>,
}

impl Channel {
    pub fn new(gpu: &Gpu, is_timing: bool) -> Result<Self> {
        let [stamp, sum] = [1, 1].map(|words| Buffer::storage(gpu, words));
        let seal = Kernel::new(gpu, Source::new(wgsl!("kernels/seal")))?;
        let seal = seal.bind(gpu, Stage::Readback, &[("stamp", &stamp), ("sum_of_stamps", &sum)]);
        let has_timestamps =
            is_timing && gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        let timestamps = has_timestamps.then(|| {
            let (ty, count) = (wgpu::QueryType::Timestamp, 2 * MAX_PASSES as u32);
            let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
            (
                gpu.device.create_query_set(&wgpu::QuerySetDescriptor { label: None, ty, count }),
                Buffer::new(gpu, WORDS_PER_PASS * MAX_PASSES, usage),
            )
        });
        Ok(Self {
            gpu: gpu.clone(),
            seal,
            stamp,
            sum,
            last_stamp: 0,
            expected_sum: 0,
            staged: Vec::new(),
            targets: Vec::new(),
            timestamps,
            in_flight: VecDeque::new(),
            spare_readbacks: Vec::new(),
        })
    }

    /// Puts `items` at the start of `buffer`, which grows if it must, as the next submission begins.
    pub fn upload(&mut self, buffer: &mut Buffer, items: &[impl bytemuck::Pod]) {
        let words: &[u32] = bytemuck::cast_slice(items);
        buffer.reserve(&self.gpu, words.len());
        self.stage(buffer.0.clone(), words);
    }

    /// A new storage buffer that gets `items` in that way.
    pub fn buffer_of(&mut self, items: &[impl bytemuck::Pod]) -> Buffer {
        let mut buffer = Buffer::storage(&self.gpu, size_of_val(items) / 4);
        self.upload(&mut buffer, items);
        buffer
    }

    fn stage(&mut self, target: wgpu::Buffer, words: &[u32]) {
        self.targets.push((target, self.staged.len()..self.staged.len() + words.len()));
        self.staged.extend_from_slice(words);
    }

    /// Runs `dispatches` in order, and then reads the first so many words of each buffer in `reads`.
    pub fn submit(
        &mut self,
        dispatches: &[Dispatch],
        reads: &[(&Buffer, usize)],
        watch: &mut Stopwatch,
    ) -> Result<()> {
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        self.last_stamp = self.last_stamp.wrapping_add(1);
        self.stage(self.stamp.0.clone(), &[self.last_stamp]);
        self.record_uploads(&mut encoder, &mut watch.work)?;
        let stages = self.record_passes(&mut encoder, dispatches);

        let mut reads = reads.to_vec();
        if let Some((query_set, resolved)) = self.timestamps.as_ref().filter(|_| !stages.is_empty())
        {
            encoder.resolve_query_set(query_set, 0..2 * stages.len() as u32, &resolved.0, 0);
            reads.push((resolved, WORDS_PER_PASS * stages.len()));
        }
        reads.push((&self.sum, 1));
        let words = reads.iter().map(|(_, words)| words).sum();
        let spare = self.spare_readbacks.pop();
        let mut readback =
            spare.unwrap_or_else(|| Buffer::new(&self.gpu, words, BufferUsages::MAP_READ));
        readback.reserve(&self.gpu, words);
        let mut offset = 0;
        for (buffer, words) in reads {
            encoder.copy_buffer_to_buffer(&buffer.0, 0, &readback.0, bytes(offset), bytes(words));
            offset += words;
        }

        let commands = Some(encoder.finish());
        #[cfg(test)]
        let commands = self.gpu.faults.on_submission(&self.gpu.device, commands);
        self.gpu.check()?;
        watch.lap(Stage::Upload);
        // A driver may wait here for the submission before this one.
        let index = self.gpu.queue.submit(commands);
        watch.skip();
        let mapped = Arc::new(OnceLock::new());
        let answer = Arc::clone(&mapped);
        readback.0.map_async(wgpu::MapMode::Read, ..bytes(words), move |result| {
            answer.get_or_init(|| result);
        });
        let expected_sum = self.expected_sum;
        self.in_flight.push_back(Submitted {
            index,
            readback,
            words,
            mapped,
            expected_sum,
            stages,
        });
        self.gpu.check()
    }

    fn record_uploads(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        work: &mut Work,
    ) -> Result<()> {
        let staging = self.gpu.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: bytes(self.staged.len()),
            usage: BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC,
            mapped_at_creation: true,
        });
        self.gpu.check()?;
        let mut view = staging.get_mapped_range_mut(..).map_err(gpu_error)?;
        view.copy_from_slice(bytemuck::cast_slice(&self.staged));
        drop(view);
        staging.unmap();
        for (target, part) in self.targets.drain(..).filter(|(_, part)| !part.is_empty()) {
            encoder.copy_buffer_to_buffer(
                &staging,
                bytes(part.start),
                &target,
                0,
                bytes(part.len()),
            );
        }
        work.bytes_transferred += bytes(self.staged.len());
        self.staged.clear();
        Ok(())
    }

    /// Returns the stage of each pass that is timed.
    fn record_passes(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        dispatches: &[Dispatch],
    ) -> Vec<Stage> {
        let mut stages = Vec::new();
        // A pass costs the host more than a dispatch, so there are several only to time them.
        let passes = dispatches.chunk_by(|a, b| self.timestamps.is_none() || a.stage == b.stage);
        for alike in passes.chain(dispatches.is_empty().then_some(dispatches)) {
            let timed = self.timestamps.as_ref().zip(alike.first());
            let timestamp_writes = timed.map(|((query_set, _), dispatch)| {
                let first = 2 * stages.len() as u32;
                stages.push(dispatch.stage);
                wgpu::ComputePassTimestampWrites {
                    query_set,
                    beginning_of_pass_write_index: Some(first),
                    end_of_pass_write_index: Some(first + 1),
                }
            });
            let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
            let mut pass = encoder.begin_compute_pass(&descriptor);
            alike.iter().chain([&self.seal]).for_each(|dispatch| dispatch.record(&mut pass));
            self.expected_sum = self.expected_sum.wrapping_add(self.last_stamp);
        }
        stages
    }

    /// The submissions that have not been received.
    pub fn in_flight(&self) -> usize {
        self.in_flight.len()
    }

    /// Whether the oldest of them can be received without waiting.
    pub fn has_arrived(&self) -> Result<bool> {
        let Some(oldest) = self.in_flight.front() else { return Ok(false) };
        self.gpu.poll(wgpu::PollType::Poll)?;
        Ok(oldest.mapped.get().is_some())
    }

    /// Waits for the oldest submission, and returns the words that it read.
    pub fn receive(&mut self, watch: &mut Stopwatch) -> Result<Vec<u32>> {
        watch.work.waits += u64::from(!self.has_arrived()?);
        let Submitted { index, readback, words, mapped, expected_sum, stages } =
            self.in_flight.pop_front().expect("only what was submitted is waited for");
        let until = wgpu::PollType::Wait { submission_index: Some(index), timeout: Some(TIMEOUT) };
        self.gpu.poll(until)?;
        // Another thread's poll may be about to deliver the answer.
        mapped.wait().clone().map_err(gpu_error)?;
        watch.skip();
        let view = readback.0.get_mapped_range(..bytes(words)).map_err(gpu_error);
        let words = view.map(|view| bytemuck::pod_collect_to_vec::<u8, u32>(&view));
        readback.0.unmap();
        self.spare_readbacks.push(readback);

        let mut words = words?;
        watch.work.bytes_transferred += bytes(words.len());
        if words.pop() != Some(expected_sum) {
            return Err(self.gpu.fail("its driver did not run a submission"));
        }
        let ticks = words.split_off(words.len() - WORDS_PER_PASS * stages.len());
        let period = f64::from(self.gpu.queue.get_timestamp_period());
        let ticks: Vec<[u64; 2]> = bytemuck::pod_collect_to_vec(&ticks);
        for (stage, [start, end]) in stages.into_iter().zip(ticks) {
            let nanoseconds = end.saturating_sub(start) as f64 * period;
            watch.work.stages[stage as usize] += Duration::from_nanos(nanoseconds as u64);
        }
        watch.lap(Stage::Readback);
        Ok(words)
    }

    /// [`Self::submit`], and then [`Self::receive`].
    pub fn run(
        &mut self,
        dispatches: &[Dispatch],
        reads: &[(&Buffer, usize)],
        watch: &mut Stopwatch,
    ) -> Result<Vec<u32>> {
        self.submit(dispatches, reads, watch)?;
        self.receive(watch)
    }
}
