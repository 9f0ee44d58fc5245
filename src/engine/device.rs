//! Choosing and opening the hardware that engines run on.

use super::Engine;
use super::cpu::CpuEngine;
use super::gpu::{Gpu, GpuEngine};
use crate::error::check_count;
use crate::world::Problem;
use crate::{Error, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// The most worker threads that a device may have.
pub const MAX_THREADS: usize = 1024;

/// What one CPU thread covers in about a second of a sweep: the assumed cost of starting a GPU.
const EPISODES_TO_REPAY_A_GPU: u64 = 10_000_000;

/// The kind of device to open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum DeviceChoice {
    /// A hardware GPU if there is one and the job is large, else the CPU
    #[default]
    Auto,
    /// The best adapter, even a software one
    Gpu,
    /// The native CPU engine
    Cpu,
}

/// Worker threads, and perhaps a GPU. Open one and make all your engines from it. It prints as a
/// short description.
///
/// Wherever `threads` is `None`, there is one for each core that the process may use.
#[derive(Clone, Debug)]
pub struct Device {
    pool: Arc<ThreadPool>,
    gpu: Option<Gpu>,
    mutates_on_host: bool,
    is_timing: bool,
}

impl Device {
    /// The device of your `choice`, for a job of about `episodes` (programs times states).
    ///
    /// # Errors
    /// If `threads` is 0 or past [`MAX_THREADS`], a GPU is demanded and there is none, or the
    /// chosen one does not start.
    pub fn open(choice: DeviceChoice, threads: Option<usize>, episodes: u64) -> Result<Self> {
        Self::with(threads, |threads| match choice {
            DeviceChoice::Gpu => Gpu::open_best(|_, _| true)?.ok_or(Error::NoAdapter).map(Some),
            DeviceChoice::Auto if episodes / threads as u64 >= EPISODES_TO_REPAY_A_GPU => {
                Gpu::open_best(|_, adapter| adapter.hardware)
            }
            DeviceChoice::Auto | DeviceChoice::Cpu => Ok(None),
        })
    }

    /// The adapter at this `index` of [`adapters`](super::adapters). Fails like [`Self::open`], and
    /// if there is no such adapter.
    pub fn nth_gpu(index: usize, threads: Option<usize>) -> Result<Self> {
        let missing = || {
            let count = super::adapters().len();
            Error::Invalid(format!(
                "there is no GPU {index}: this process may use {count}, counted from 0"
            ))
        };
        Self::with(threads, |_| {
            Gpu::open_best(|place, _| place == index)?.ok_or_else(missing).map(Some)
        })
    }

    fn with(
        threads: Option<usize>,
        gpu: impl FnOnce(usize) -> Result<Option<Gpu>>,
    ) -> Result<Self> {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let threads = threads.unwrap_or_else(|| cores().min(MAX_THREADS));
        check_count("the number of threads", threads as u64, MAX_THREADS as u64)?;
        let gpu = gpu(threads)?;
        let pool = ThreadPoolBuilder::new().num_threads(threads).build();
        Ok(Self {
            pool: Arc::new(pool.map_err(|error| Error::Threads(error.to_string()))?),
            gpu,
            mutates_on_host: false,
            is_timing: false,
        })
    }

    /// The CPU alone. Fails like [`Self::open`].
    pub fn cpu(threads: Option<usize>) -> Result<Self> {
        Self::open(DeviceChoice::Cpu, threads, 0)
    }

    /// The best adapter, even a software one. Fails like [`Self::open`].
    pub fn gpu(threads: Option<usize>) -> Result<Self> {
        Self::open(DeviceChoice::Gpu, threads, 0)
    }

    /// The same worker threads without the GPU, for a job too small to repay compiling a kernel.
    #[must_use]
    pub fn without_gpu(&self) -> Self {
        Self { gpu: None, ..self.clone() }
    }

    /// The same device, whose engines keep the time of each stage in their [`Work`](super::Work).
    /// That slows the CPU engine down a little.
    #[must_use]
    pub fn with_timing(&self) -> Self {
        Self { is_timing: true, ..self.clone() }
    }

    /// The same device, whose GPU only runs episodes and leaves the rest of a scan to the host.
    /// That is slower, and serves for comparison.
    #[must_use]
    pub fn with_host_mutation(&self) -> Self {
        Self { mutates_on_host: true, ..self.clone() }
    }

    /// Runs `work` so that its parallel iterators use this device's threads.
    pub(crate) fn on_workers<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }

    /// The processor time so far of the calling thread and the workers, without a driver's threads.
    pub(crate) fn host_time(&self) -> Duration {
        let own =
            || cpu_time::ThreadTime::try_now().map(|time| time.as_duration()).unwrap_or_default();
        self.pool.broadcast(|_| own()).into_iter().sum::<Duration>() + own()
    }

    #[cfg(any(feature = "latent", test))]
    pub(crate) fn gpu_context(&self) -> Option<&Gpu> {
        self.gpu.as_ref()
    }

    /// Fails if the GPU has.
    #[cfg(feature = "latent")]
    pub(crate) fn check(&self) -> Result<()> {
        self.gpu.as_ref().map_or(Ok(()), Gpu::check)
    }

    /// Whether engines run on a GPU adapter.
    pub fn is_gpu(&self) -> bool {
        self.gpu.is_some()
    }

    /// The number of worker threads.
    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// An engine for `problem`. On a GPU this compiles a kernel, which the device keeps for the
    /// next engine with the same problem.
    ///
    /// # Errors
    /// If the GPU fails.
    pub fn engine(&self, problem: Problem) -> Result<Box<dyn Engine>> {
        let cpu = CpuEngine::new(self.clone(), problem, self.is_timing && !self.is_gpu());
        Ok(match &self.gpu {
            Some(gpu) => Box::new(GpuEngine::new(gpu, cpu, self.mutates_on_host, self.is_timing)?),
            None => Box::new(cpu),
        })
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let threads = self.threads();
        let plural = if threads == 1 { "" } else { "s" };
        match &self.gpu {
            Some(gpu) => write!(f, "GPU {}, with {threads} host thread{plural}", gpu.adapter),
            None => write!(f, "CPU, {threads} thread{plural}"),
        }
    }
}
