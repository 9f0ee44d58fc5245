//! A build without burn has nothing to share a GPU with.

#[derive(Clone, Debug)]
pub struct Burn;

impl Burn {
    pub const FEATURES: wgpu::Features = wgpu::Features::empty();

    pub fn new(_: wgpu::Instance, _: wgpu::Adapter, _: &wgpu::Device, _: &wgpu::Queue) -> Self {
        Self
    }
}
