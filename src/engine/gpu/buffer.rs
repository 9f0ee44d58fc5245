//! Device buffers that grow on demand, so that a small job takes little memory.

use super::context::{Gpu, gpu_error};
use crate::Result;
use crate::engine::Work;
use std::sync::mpsc;
use wgpu::BufferUsages;

pub struct Buffer(pub wgpu::Buffer);

impl Buffer {
    pub fn new(gpu: &Gpu, usage: BufferUsages) -> Self {
        Self(create(gpu, 64, usage | BufferUsages::COPY_DST))
    }

    pub fn storage(gpu: &Gpu) -> Self {
        Self::new(gpu, BufferUsages::STORAGE | BufferUsages::COPY_SRC)
    }

    /// Makes room for so many words. If it has to grow, the contents become zero.
    pub fn reserve(&mut self, gpu: &Gpu, words: usize) {
        if bytes(words) > self.0.size() {
            self.0 = create(gpu, bytes(words).next_power_of_two(), self.0.usage());
        }
    }

    /// The write takes effect before the next submission and after all earlier ones.
    pub fn write(&mut self, gpu: &Gpu, words: &[u32], work: &mut Work) {
        self.reserve(gpu, words.len());
        gpu.queue.write_buffer(&self.0, 0, bytemuck::cast_slice(words));
        work.bytes_transferred += bytes(words.len());
    }

    /// Asks for the first so many words, as they are after the submission with this `index`.
    pub fn request(&self, index: wgpu::SubmissionIndex, words: usize) -> Requested {
        let (sender, mapped) = mpsc::channel();
        self.0.map_async(wgpu::MapMode::Read, ..bytes(words), move |result| {
            drop(sender.send(result))
        });
        Requested { buffer: self.0.clone(), index, mapped, words }
    }
}

/// Words that are on their way to the host.
pub struct Requested {
    buffer: wgpu::Buffer,
    index: wgpu::SubmissionIndex,
    mapped: mpsc::Receiver<Result<(), wgpu::BufferAsyncError>>,
    words: usize,
}

impl Requested {
    /// `on_arrival` is called between the waiting and the copying.
    pub fn wait(self, gpu: &Gpu, on_arrival: impl FnOnce()) -> Result<Vec<u32>> {
        gpu.check()?;
        let until_done = wgpu::PollType::Wait { submission_index: Some(self.index), timeout: None };
        let polled = gpu.device.poll(until_done);
        gpu.check()?;
        polled.map_err(gpu_error)?;
        self.mapped.recv().map_err(gpu_error)?.map_err(gpu_error)?;
        on_arrival();
        let view = self.buffer.get_mapped_range(..bytes(self.words)).map_err(gpu_error);
        let words = view.map(|view| bytemuck::pod_collect_to_vec(&view));
        self.buffer.unmap();
        words
    }
}

pub fn bytes(words: usize) -> u64 {
    4 * words as u64
}

fn create(gpu: &Gpu, size: u64, usage: BufferUsages) -> wgpu::Buffer {
    let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
    gpu.device.create_buffer(&descriptor)
}
