//! Finding an adapter and opening a wgpu device whose faults become errors, not panics.

use super::allotment;
use super::kernel::KernelCache;
use crate::{Error, Result};
use std::fmt;
use std::sync::{Arc, OnceLock};
use wgpu::{DeviceType, Features};

/// Timestamps are for `profile`. burn uses the others wherever the adapter has them.
const WANTED_FEATURES: Features = match cfg!(feature = "latent") {
    false => Features::TIMESTAMP_QUERY,
    true => Features::TIMESTAMP_QUERY
        .union(Features::SUBGROUP)
        .union(Features::SHADER_F16)
        .union(Features::SHADER_F64)
        .union(Features::SHADER_INT64)
        .union(Features::SHADER_FLOAT32_ATOMIC),
};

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

/// The adapters that this process may use, best first: discrete GPUs, then other hardware, then
/// software. GPUs that Slurm has not allotted to it are left out.
pub fn adapters() -> Vec<Adapter> {
    ranked_adapters(&instance()).iter().map(|adapter| adapter.get_info().into()).collect()
}

fn instance() -> wgpu::Instance {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    // burn turns on OpenGL too, which would list each GPU a second time.
    descriptor.backends &= wgpu::Backends::PRIMARY;
    wgpu::Instance::new(descriptor)
}

fn ranked_adapters(instance: &wgpu::Instance) -> Vec<wgpu::Adapter> {
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    // The order in which Slurm counts them.
    adapters.sort_by_key(|adapter| adapter.get_info().device_pci_bus_id);
    let infos: Vec<_> = adapters.iter().map(wgpu::Adapter::get_info).collect();
    let mut allotted = allotment::allotted(&infos, |name| std::env::var(name).ok()).into_iter();
    adapters.retain(|_| allotted.next() == Some(true));
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    });
    adapters
}

#[derive(Clone, Debug)]
pub(crate) struct Gpu {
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
    #[cfg(feature = "latent")]
    burn: Arc<(burn::tensor::wgpu::WgpuSetup, OnceLock<Result<burn::tensor::Device, String>>)>,
}

impl Gpu {
    /// Opens the best adapter that is `wanted`, by its place in [`adapters`], if there is one.
    pub fn open_best(wanted: impl Fn(usize, &Adapter) -> bool) -> Result<Option<Self>> {
        let instance = instance();
        let mut adapters = ranked_adapters(&instance).into_iter().enumerate();
        let best = adapters.find(|(place, adapter)| wanted(*place, &adapter.get_info().into()));
        best.map(|(_, adapter)| Self::open(instance, adapter)).transpose()
    }

    #[cfg_attr(not(feature = "latent"), expect(unused_variables))]
    fn open(instance: wgpu::Instance, adapter: wgpu::Adapter) -> Result<Self> {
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
            required_features: adapter.features() & WANTED_FEATURES,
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
            #[cfg(feature = "latent")]
            burn: {
                let (device, queue, backend) = (device.clone(), queue.clone(), info.backend);
                let setup =
                    burn::tensor::wgpu::WgpuSetup { instance, adapter, device, queue, backend };
                Arc::new((setup, OnceLock::new()))
            },
            adapter: info.into(),
            device,
            queue,
            scratch_words,
            part_words,
            kernels: Arc::default(),
            fault,
        })
    }

    /// The same device for burn, which must be told of it only once.
    #[cfg(feature = "latent")]
    pub fn for_burn(&self) -> Result<burn::tensor::Device> {
        let (setup, device) = &*self.burn;
        let register = || burn::tensor::Device::wgpu_options().setup(setup.clone()).init();
        device
            .get_or_init(|| register().map_err(|error| error.to_string()))
            .clone()
            .map_err(gpu_error)
    }

    /// Fails if wgpu has reported a fault.
    pub fn check(&self) -> Result<()> {
        self.fault.get().map_or(Ok(()), |fault| Err(gpu_error(fault)))
    }
}

pub(super) fn gpu_error(cause: impl fmt::Display) -> Error {
    Error::Gpu(cause.to_string())
}
