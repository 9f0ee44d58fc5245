//! An open wgpu device, whose faults become errors and not panics.

use super::adapter::Adapter;
use super::for_burn::Burn;
use super::pace::Pace;
use super::panics;
use super::source::PipelineCache;
use crate::{Error, Result};
use std::fmt;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use wgpu::Features;

/// Timestamps are for `profile`.
const WANTED_FEATURES: Features = Features::TIMESTAMP_QUERY.union(Burn::FEATURES);

#[derive(Debug)]
enum Fault {
    Failure(String),
    WrongAnswer,
}

#[derive(Clone, Debug)]
pub(crate) struct Gpu {
    pub adapter: Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub pace: Pace,
    /// The episodes that it runs at once: a power of two.
    pub lanes: usize,
    /// The lanes that run in lock step, but at least the 32 of most hardware.
    pub wave_lanes: usize,
    /// The most that a storage buffer may have.
    pub max_buffer_words: usize,
    pub(super) pipelines: Arc<PipelineCache>,
    /// The first fault. Nothing that the device gives after it is trusted.
    fault: Arc<OnceLock<Fault>>,
    /// Whether a device that shares its work has gone on without this GPU.
    pub is_dismissed: Arc<AtomicBool>,
    #[allow(dead_code, reason = "a build without burn never reads it")]
    pub(super) burn: Burn,
    #[cfg(test)]
    pub faults: Arc<super::faults::Faults>,
}

impl Gpu {
    pub(super) fn open(instance: wgpu::Instance, adapter: wgpu::Adapter) -> Result<Self> {
        let (info, limits) = (adapter.get_info(), adapter.limits());
        let most_bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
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
            on_error.get_or_init(|| match error {
                wgpu::Error::OutOfMemory { .. } => Fault::Failure("it is out of memory".into()),
                other => Fault::Failure(other.to_string()),
            });
        }));
        device.set_device_lost_callback(move |_, message| {
            on_loss.get_or_init(|| Fault::Failure(format!("device lost: {message}")));
        });
        Ok(Self {
            burn: Burn::new(instance, adapter, &device, &queue),
            wave_lanes: if info.subgroup_max_size > 32 { 64 } else { 32 },
            adapter: info.into(),
            device,
            queue,
            pace: Pace::default(),
            lanes: 0,
            // Kernels index buffers with 32 bits, and sizes are rounded up to 64 words.
            max_buffer_words: (most_bytes.min(u32::MAX.into()) / 4 / 64 * 64) as usize,
            pipelines: Arc::default(),
            fault,
            is_dismissed: Arc::default(),
            #[cfg(test)]
            faults: Arc::default(),
        })
    }

    pub(super) fn with_pace(self, pace: Pace) -> Self {
        Self { pace, lanes: pace.lanes(), ..self }
    }

    /// Lets wgpu deliver what is finished.
    pub fn poll(&self, how: wgpu::PollType) -> Result<()> {
        self.check()?;
        let polled = panics::catch(|| {
            #[cfg(test)]
            self.faults.on_poll();
            self.device.poll(how)
        });
        match polled {
            Ok(Ok(_)) => self.check(),
            Ok(Err(error)) => Err(self.fail(error)),
            Err(message) => Err(self.fail(message)),
        }
    }

    /// Fails if the device has had a fault.
    pub fn check(&self) -> Result<()> {
        self.fault.get().map_or(Ok(()), |fault| Err(self.error_of(fault)))
    }

    /// Records a fault, and returns the error of the first one.
    pub fn fail(&self, cause: impl fmt::Display) -> Error {
        self.error_of(self.fault.get_or_init(|| Fault::Failure(cause.to_string())))
    }

    /// The same for an answer that the CPU does not bear out.
    pub fn wrong_answer(&self) -> Error {
        self.fault.get_or_init(|| Fault::WrongAnswer);
        self.error_of(&Fault::WrongAnswer)
    }

    fn error_of(&self, fault: &Fault) -> Error {
        match fault {
            Fault::Failure(cause) => gpu_error(cause),
            Fault::WrongAnswer => Error::WrongAnswer(self.adapter.to_string()),
        }
    }
}

pub(super) fn gpu_error(cause: impl fmt::Display) -> Error {
    Error::Gpu(cause.to_string())
}
