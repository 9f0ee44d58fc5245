//! Device buffers that grow on demand, so that a small job takes little memory.

use super::context::Gpu;
use crate::engine::Work;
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
}

pub fn bytes(words: usize) -> u64 {
    4 * words as u64
}

fn create(gpu: &Gpu, size: u64, usage: BufferUsages) -> wgpu::Buffer {
    let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
    gpu.device.create_buffer(&descriptor)
}
