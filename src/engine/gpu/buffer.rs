//! Device buffers that grow on demand, so that a small job takes little memory.

use super::context::{Gpu, gpu_error};
use crate::Result;
use wgpu::BufferUsages;

pub struct Buffer(wgpu::Buffer);

impl Buffer {
    pub fn new(gpu: &Gpu, usage: BufferUsages) -> Self {
        Self(create(gpu, 16, usage | BufferUsages::COPY_DST))
    }

    pub fn raw(&self) -> &wgpu::Buffer {
        &self.0
    }

    /// Makes room for `bytes`. The contents may be lost.
    pub fn reserve(&mut self, gpu: &Gpu, bytes: u64) {
        if bytes > self.0.size() {
            self.0 = create(gpu, bytes.next_power_of_two(), self.0.usage());
        }
    }

    /// The write takes effect before the next submission and after all earlier ones.
    pub fn write(&mut self, gpu: &Gpu, words: &[u32]) {
        self.reserve(gpu, size_of_val(words) as u64);
        gpu.queue.write_buffer(&self.0, 0, bytemuck::cast_slice(words));
    }

    /// Waits for the device and reads the first `bytes` of a `MAP_READ` buffer.
    pub fn read(&self, gpu: &Gpu, bytes: u64) -> Result<Vec<u32>> {
        gpu.check()?;
        let (sender, receiver) = std::sync::mpsc::channel();
        self.0.map_async(wgpu::MapMode::Read, ..bytes, move |mapped| drop(sender.send(mapped)));
        let polled = gpu.device.poll(wgpu::PollType::wait_indefinitely());
        gpu.check()?;
        polled.map_err(gpu_error)?;
        receiver.recv().map_err(gpu_error)?.map_err(gpu_error)?;
        let words =
            bytemuck::pod_collect_to_vec(&self.0.get_mapped_range(..bytes).map_err(gpu_error)?);
        self.0.unmap();
        Ok(words)
    }
}

fn create(gpu: &Gpu, size: u64, usage: BufferUsages) -> wgpu::Buffer {
    let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
    gpu.device.create_buffer(&descriptor)
}
