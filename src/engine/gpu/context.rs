//! Finding an adapter and opening a wgpu device whose faults become errors, not panics.

use super::kernel::KernelCache;
use crate::{Error, Result};
use std::fmt;
use std::sync::{Arc, OnceLock};
use wgpu::DeviceType;

/// A GPU, or a driver that emulates one.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Adapter {
    /// The name that the driver gives.
    pub name: String,
    /// The graphics API, such as `vulkan`.
    pub backend: String,
    /// The driver's name and version.
    pub driver: String,
    /// False for a driver that runs shaders on the CPU.
    pub hardware: bool,
}

impl From<wgpu::AdapterInfo> for Adapter {
    fn from(info: wgpu::AdapterInfo) -> Self {
        Self {
            name: info.name,
            backend: info.backend.to_string(),
            driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
            hardware: info.device_type != DeviceType::Cpu,
        }
    }
}

impl fmt::Display for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let software = if self.hardware { "" } else { ", software" };
        write!(f, "{} ({}{software})", self.name, self.backend)
    }
}

/// The machine's adapters, best first: discrete GPUs, then other hardware, then software.
pub fn adapters() -> Vec<Adapter> {
    ranked_adapters().iter().map(|adapter| adapter.get_info().into()).collect()
}

fn ranked_adapters() -> Vec<wgpu::Adapter> {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    });
    adapters
}

#[derive(Clone, Debug)]
pub(in crate::engine) struct Gpu {
    pub adapter: Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// How much working memory the lanes of one dispatch may have together.
    pub scratch_words: usize,
    /// How much memory the neighbours in one part of a batch may have together.
    pub part_words: usize,
    pub(super) kernels: Arc<KernelCache>,
    /// The first fault that wgpu reported. Nothing that the device gives after it is trusted.
    fault: Arc<OnceLock<String>>,
}

impl Gpu {
    /// Opens the best adapter that is `wanted`, if there is one.
    pub fn open_best(wanted: impl Fn(&Adapter) -> bool) -> Result<Option<Self>> {
        let mut adapters = ranked_adapters().into_iter();
        adapters.find(|adapter| wanted(&adapter.get_info().into())).map(Self::open).transpose()
    }

    fn open(adapter: wgpu::Adapter) -> Result<Self> {
        let (info, limits) = (adapter.get_info(), adapter.limits());
        // Buffers are rounded up to a power of two.
        let most_words =
            1 << (limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) / 4).ilog2();
        // Other adapters take the host's memory, and are slow enough to need short dispatches.
        let is_discrete = info.device_type == DeviceType::DiscreteGpu;
        let (scratch_mib, part_mib) = if is_discrete { (512, 256) } else { (64, 16) };
        let [scratch_words, part_words] =
            [scratch_mib, part_mib].map(|mib: usize| (mib << 18).min(most_words));
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & wgpu::Features::TIMESTAMP_QUERY,
            required_limits: limits,
            ..Default::default()
        };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&descriptor)).map_err(gpu_error)?;

        let fault = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (Arc::clone(&fault), Arc::clone(&fault));
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            on_error.get_or_init(|| error.to_string());
        }));
        device.set_device_lost_callback(move |_, message| {
            on_loss.get_or_init(|| format!("device lost: {message}"));
        });
        Ok(Self {
            adapter: info.into(),
            device,
            queue,
            scratch_words,
            part_words,
            kernels: Arc::default(),
            fault,
        })
    }

    /// Fails if wgpu has reported a fault.
    pub fn check(&self) -> Result<()> {
        self.fault.get().map_or(Ok(()), |fault| Err(gpu_error(fault)))
    }
}

pub(super) fn gpu_error(cause: impl fmt::Display) -> Error {
    Error::Gpu(cause.to_string())
}
