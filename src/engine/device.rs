//! Choosing and opening the hardware that engines run on.

use super::Engine;
use super::background::{Background, Done};
use super::cpu::CpuEngine;
use super::gpu::{self, Adapters, CPU_CALLS_PER_SECOND, Gpu, GpuEngine, LEAST_SHARE};
use super::notices::Notices;
use crate::error::check_count;
use crate::world::Problem;
use crate::{Error, Result};
use itertools::Itertools;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

/// The most worker threads that a device may have.
pub const MAX_THREADS: usize = 1024;

/// What one CPU thread covers in about a second of a sweep: the assumed cost of starting a GPU.
const EPISODES_TO_REPAY_A_GPU: u64 = 10_000_000;

/// The kind of device to open.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::VariantArray,
    strum::IntoStaticStr,
    strum::EnumMessage,
)]
#[strum(serialize_all = "kebab-case")]
pub enum DeviceChoice {
    /// The CPU, and for a large job also every hardware GPU that helps
    #[default]
    Auto,
    /// The best adapter, even a software one
    Gpu,
    /// The native CPU engine
    Cpu,
}

/// Worker threads, and perhaps GPUs. Open one and make all your engines from it. It prints as a
/// short description.
///
/// Wherever `threads` is `None`, there is one for each core that the process may use.
#[derive(Clone, Debug)]
pub struct Device {
    pool: Arc<ThreadPool>,
    /// Best first. There are several only if the work is shared.
    gpus: Vec<Gpu>,
    /// Whether the CPU takes a share of the work, and all of it if the GPUs fail.
    is_shared: bool,
    mutates_on_host: bool,
    is_timing: bool,
    notices: Arc<Notices>,
    background: Arc<Background>,
}

impl Device {
    /// The device of your `choice`, for a job of about `episodes` (programs times states).
    ///
    /// With [`DeviceChoice::Auto`], a GPU that does not start, fails later or is too slow is left out,
    /// and [`Self::on_notice`] tells of it.
    ///
    /// # Errors
    /// If `threads` is 0 or past [`MAX_THREADS`], or a GPU is demanded and there is none that starts.
    pub fn open(choice: DeviceChoice, threads: Option<usize>, episodes: u64) -> Result<Self> {
        let cpu = Self::of_threads(threads)?;
        match choice {
            DeviceChoice::Gpu => cpu.with_nth_gpu(0, |_| Error::NoAdapter),
            DeviceChoice::Auto if cpu.would_repay_a_gpu(episodes) => Ok(cpu.with_helpful_gpus()),
            DeviceChoice::Auto | DeviceChoice::Cpu => Ok(cpu),
        }
    }

    /// Whether a job of so many `episodes` takes its threads long enough to be worth starting a GPU.
    pub fn would_repay_a_gpu(&self, episodes: u64) -> bool {
        episodes / self.threads() as u64 >= EPISODES_TO_REPAY_A_GPU
    }

    /// The adapter at this `index` of [`adapters`](super::adapters). Fails like [`Self::open`], and
    /// if there is no such adapter.
    pub fn nth_gpu(index: usize, threads: Option<usize>) -> Result<Self> {
        Self::of_threads(threads)?.with_nth_gpu(index, |count| {
            Error::Invalid(format!(
                "there is no GPU {index}: this process may use {count}, counted from 0"
            ))
        })
    }

    fn of_threads(threads: Option<usize>) -> Result<Self> {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let threads = threads.unwrap_or_else(|| cores().min(MAX_THREADS));
        check_count("the number of threads", threads as u64, MAX_THREADS as u64)?;
        let pool = ThreadPoolBuilder::new().num_threads(threads).build();
        Ok(Self {
            pool: Arc::new(pool.map_err(|error| Error::Threads(error.to_string()))?),
            gpus: Vec::new(),
            is_shared: false,
            mutates_on_host: false,
            is_timing: false,
            notices: Arc::default(),
            background: Arc::default(),
        })
    }

    /// `missing` makes the error from the number of adapters.
    fn with_nth_gpu(self, index: usize, missing: impl FnOnce(usize) -> Error) -> Result<Self> {
        let adapters = self.find_adapters();
        let count = adapters.list().len();
        if index >= count {
            return Err(missing(count));
        }
        Ok(Self { gpus: vec![adapters.open(index)?], ..self })
    }

    fn with_helpful_gpus(self) -> Self {
        let adapters = self.find_adapters();
        let list = adapters.list();
        let open = |index: usize| {
            let name = &list[index].name;
            let gpu = adapters
                .open(index)
                .map_err(|error| format!("going on without {name}: {error}"))?;
            let least = CPU_CALLS_PER_SECOND * (LEAST_SHARE * self.threads() as f64).max(1.0);
            match gpu.pace.calls_per_second() >= least {
                true => Ok(gpu),
                false => Err(format!("going on without {name}: it is slower than the CPU")),
            }
        };
        let offered: Vec<_> =
            (0..list.len()).filter(|&index| list[index].is_offered_to_auto(&list)).collect();
        let opened: Vec<_> = self.on_workers(|| offered.into_par_iter().map(open).collect());
        let gpus = opened.into_iter().filter_map(|gpu| gpu.map_err(|why| self.notify(why)).ok());
        Self { gpus: gpus.collect(), is_shared: true, ..self }
    }

    fn find_adapters(&self) -> Adapters {
        let adapters = Adapters::find();
        adapters.advice().into_iter().for_each(|advice| self.notify(advice.into()));
        adapters
    }

    /// The CPU alone. Fails like [`Self::open`].
    pub fn cpu(threads: Option<usize>) -> Result<Self> {
        Self::open(DeviceChoice::Cpu, threads, 0)
    }

    /// The best adapter, even a software one. Fails like [`Self::open`].
    pub fn gpu(threads: Option<usize>) -> Result<Self> {
        Self::open(DeviceChoice::Gpu, threads, 0)
    }

    /// The same worker threads without a GPU, for a job too small to repay compiling a kernel.
    #[must_use]
    pub fn without_gpu(&self) -> Self {
        Self { gpus: Vec::new(), ..self.clone() }
    }

    /// The same device, whose best GPU does all the work that it can, as with [`DeviceChoice::Gpu`].
    #[must_use]
    pub fn without_sharing(&self) -> Self {
        Self { gpus: self.gpus().take(1).cloned().collect(), is_shared: false, ..self.clone() }
    }

    /// Has `listener` told why a GPU is not used or not used any more, from when the device opened,
    /// when a folder is waited for, and when a search skips a program. It serves all copies of the device.
    pub fn on_notice(&self, listener: impl Fn(&str) + Send + Sync + 'static) {
        self.notices.listen(Box::new(listener));
    }

    pub(crate) fn notify(&self, notice: String) {
        self.notices.send(notice);
    }

    pub(crate) fn is_shared(&self) -> bool {
        self.is_shared
    }

    /// Goes on without a GPU that has had an `error`, if the work is shared. Otherwise it returns the
    /// error, as it does for a wrong answer if the caller `has_answers` from that GPU already.
    pub(crate) fn dismiss(&self, gpu: &Gpu, error: Error, has_answers: bool) -> Result<()> {
        if !self.is_shared {
            return Err(error);
        }
        if !gpu.is_dismissed.swap(true, Ordering::Relaxed) {
            self.notify(format!("going on without {}: {error}", gpu.adapter.name));
        }
        if has_answers && matches!(error, Error::WrongAnswer(_)) { Err(error) } else { Ok(()) }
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

    /// The same device, whose GPUs each run about so many episodes at once, whatever their measured
    /// speed suggests. That changes no result, and serves for tuning.
    #[must_use]
    pub fn with_lanes(&self, lanes: usize) -> Self {
        let mut device = self.clone();
        let lanes = lanes.min(gpu::MAX_LANES).next_power_of_two();
        device.gpus.iter_mut().for_each(|gpu| gpu.lanes = lanes);
        device
    }

    /// Runs `work` so that its parallel iterators use this device's threads.
    pub(crate) fn on_workers<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }

    /// The processor time so far of the calling thread and the workers, without a driver's threads.
    pub(crate) fn host_time(&self) -> Duration {
        let thread_time =
            || cpu_time::ThreadTime::try_now().map(|time| time.as_duration()).unwrap_or_default();
        self.pool.broadcast(|_| thread_time()).into_iter().sum::<Duration>() + thread_time()
    }

    fn gpus(&self) -> impl Iterator<Item = &Gpu> {
        self.gpus.iter().filter(|gpu| self.uses(gpu))
    }

    /// Whether it still uses one of its GPUs.
    pub(crate) fn uses(&self, gpu: &Gpu) -> bool {
        !self.is_shared || !gpu.is_dismissed.load(Ordering::Relaxed)
    }

    /// The GPU for a model.
    pub(crate) fn gpu_context(&self) -> Option<&Gpu> {
        self.gpus().next()
    }

    /// As `auto` opens a device, but with the GPUs of these `others`, however slow they are.
    #[cfg(test)]
    pub(crate) fn sharing_with(&self, others: &[&Self]) -> Self {
        let gpus = others.iter().flat_map(|other| other.gpus.clone()).collect();
        Self { gpus, is_shared: true, notices: Arc::default(), ..self.clone() }
    }

    /// Whether engines run on a GPU adapter.
    pub fn is_gpu(&self) -> bool {
        self.gpus().next().is_some()
    }

    /// The episodes that its GPUs run at once, which follows from their measured speed.
    pub fn lanes(&self) -> usize {
        self.gpus().map(|gpu| gpu.lanes).sum()
    }

    /// The number of worker threads.
    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// An engine for `problem`. On a GPU it compiles kernels as it needs them, which the device keeps
    /// for the next engine with the same problem.
    ///
    /// # Errors
    /// If the GPU has failed.
    pub fn engine(&self, problem: Problem) -> Result<Box<dyn Engine>> {
        let cpu = CpuEngine::new(self.clone(), problem, self.is_timing && !self.is_gpu());
        let gpus: Vec<_> = self.gpus().collect();
        if gpus.is_empty() {
            return Ok(Box::new(cpu));
        }
        if !self.is_shared {
            gpus[0].check()?;
        }
        Ok(Box::new(GpuEngine::new(&gpus, cpu, self.mutates_on_host, self.is_timing)))
    }

    /// Starts compiling the GPUs' kernels for hill climbing on `problem`, so that a later engine need
    /// not wait for them.
    pub fn prepare(&self, problem: &Problem) {
        self.gpus().for_each(|gpu| drop(self.prepare_gpu(gpu, problem)));
    }

    pub(super) fn prepare_gpu(&self, gpu: &Gpu, problem: &Problem) -> Done {
        self.background.start(gpu::compiling_for_scans(gpu, problem))
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (threads, gpus) = (self.threads(), self.gpus().map(|gpu| &gpu.adapter).join(", GPU "));
        let plural = if threads == 1 { "" } else { "s" };
        match (self.is_gpu(), self.is_shared) {
            (true, true) => write!(f, "GPU {gpus} and CPU, {threads} thread{plural}"),
            (true, false) => write!(f, "GPU {gpus}, with {threads} host thread{plural}"),
            (false, _) => write!(f, "CPU, {threads} thread{plural}"),
        }
    }
}
