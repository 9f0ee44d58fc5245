//! Finding the adapters that this process may use.

use super::adapter::Adapter;
use super::context::Gpu;
use super::{allotment, probe};
use crate::Result;
use wgpu::DeviceType;

/// The adapters that this process may use, best first: discrete GPUs, then other hardware, then
/// software. GPUs that Slurm has not allotted to it are left out.
pub fn adapters() -> Vec<Adapter> {
    Adapters::find().list()
}

/// What to install or to ask for, if this job was given a GPU and [`adapters`] lists no hardware.
pub fn missing_gpu_advice() -> Option<&'static str> {
    Adapters::find().advice()
}

/// The adapters of [`adapters`], ready to be opened.
pub struct Adapters {
    instance: wgpu::Instance,
    ranked: Vec<wgpu::Adapter>,
    /// All that the drivers show, allotted or not.
    seen: Vec<wgpu::AdapterInfo>,
}

impl Adapters {
    pub fn find() -> Self {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
        // burn turns on OpenGL too, which would list each GPU a second time.
        descriptor.backends &= wgpu::Backends::PRIMARY;
        // That check is one more dispatch for each of ours, whose sizes are bounded by their buffers.
        descriptor.flags -= wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL;
        let instance = wgpu::Instance::new(descriptor);
        let mut ranked = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
        // The order in which Slurm counts them.
        ranked.sort_by_key(|adapter| adapter.get_info().device_pci_bus_id);
        let seen: Vec<_> = ranked.iter().map(wgpu::Adapter::get_info).collect();
        let mut allotted = allotment::allotted(&seen, variable).into_iter();
        ranked.retain(|_| allotted.next() == Some(true));
        ranked.sort_by_key(|adapter| match adapter.get_info().device_type {
            DeviceType::DiscreteGpu => 0,
            DeviceType::IntegratedGpu => 1,
            DeviceType::VirtualGpu | DeviceType::Other => 2,
            DeviceType::Cpu => 3,
        });
        Self { instance, ranked, seen }
    }

    pub fn list(&self) -> Vec<Adapter> {
        self.ranked.iter().map(|adapter| adapter.get_info().into()).collect()
    }

    /// Opens the one at this `index` of the list.
    pub fn open(&self, index: usize) -> Result<Gpu> {
        let gpu = Gpu::open(self.instance.clone(), self.ranked[index].clone())?;
        probe::measure(&gpu).map(|pace| gpu.with_pace(pace))
    }

    /// What to do, if the job was given a GPU that is not in the list.
    pub fn advice(&self) -> Option<&'static str> {
        allotment::advice(&self.seen, variable)
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}
