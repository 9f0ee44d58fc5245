//! An engine as Python needs it: shared among threads, safe after a fork, and quick to notice Ctrl-C.

use crate::errors::{Result, check_signals};
use crate::options::Hardware;
use karel_gpu::engine::{Device, DeviceChoice, Engine};
use karel_gpu::world::Problem;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// The calls that a thread or a GPU's lane makes in about half a second.
const CALLS_PER_THREAD: u64 = 150_000_000;
const CALLS_PER_LANE: u64 = 100_000;

pub struct Scorer {
    pub problem: Arc<Problem>,
    pub hardware: Hardware,
    seat: Seat,
}

/// Where one process keeps its engine. A forked process takes the next seat, since it has none of its parent's
/// threads, and one of those may have held the lock.
struct Seat {
    process: u32,
    opened: Mutex<Option<Opened>>,
    next: OnceLock<Box<Self>>,
}

impl Seat {
    fn new() -> Self {
        Self { process: std::process::id(), opened: Mutex::new(None), next: OnceLock::new() }
    }

    fn lock(&self) -> MutexGuard<'_, Option<Opened>> {
        if self.process == std::process::id() {
            return lock(&self.opened);
        }
        self.next.get_or_init(|| Self::new().into()).lock()
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        // A forked process may not close its parent's GPU.
        if self.process != std::process::id() {
            std::mem::forget(std::mem::take(&mut self.opened));
        }
    }
}

struct Opened {
    device: Device,
    engine: Box<dyn Engine>,
    has_tried_gpus: bool,
}

/// Call it without the GIL, or the thread that holds the lock may wait for that.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Scorer {
    /// Opens the device, so that a wrong choice shows at once.
    pub fn new(problem: Arc<Problem>, hardware: Hardware) -> Result<Self> {
        let scorer = Self { problem, hardware, seat: Seat::new() };
        scorer.opened(&mut scorer.seat.lock(), 0)?;
        Ok(scorer)
    }

    fn opened<'a>(&self, slot: &'a mut Option<Opened>, programs: usize) -> Result<&'a mut Opened> {
        let episodes = (programs as u64).saturating_mul(self.problem.states().len() as u64);
        let wants_gpus = |device: &Device| {
            self.hardware.choice == DeviceChoice::Auto && device.would_repay_a_gpu(episodes)
        };
        slot.take_if(|opened| !opened.has_tried_gpus && wants_gpus(&opened.device));
        if let Some(opened) = slot {
            return Ok(opened);
        }
        let device = self.hardware.open(episodes)?;
        let (engine, has_tried_gpus) =
            (device.engine(Problem::clone(&self.problem))?, wants_gpus(&device));
        Ok(slot.insert(Opened { device, engine, has_tried_gpus }))
    }

    /// Calls `work` for so many `programs`, in parts that cannot take long, for as long as it returns true. Work that
    /// `is_serial` has a single thread. Call it without the GIL.
    pub fn in_parts(
        &self,
        programs: usize,
        is_serial: bool,
        mut work: impl FnMut(&mut dyn Engine, Range<usize>) -> karel_gpu::Result<bool>,
    ) -> Result<()> {
        let most_calls = self.problem.states().len() as u64 * u64::from(self.problem.max_calls());
        let mut start = 0;
        while start < programs {
            // A signal's handler may use this problem too, so the lock is not held meanwhile.
            if start > 0 {
                check_signals()?;
            }
            let mut slot = self.seat.lock();
            let Opened { device, engine, .. } =
                self.opened(&mut slot, if is_serial { 0 } else { programs })?;
            let threads = if is_serial { 1 } else { device.threads() as u64 };
            let calls = CALLS_PER_THREAD * threads + CALLS_PER_LANE * device.lanes() as u64;
            let end = programs.min(start + (calls / most_calls).max(threads) as usize);
            if !work(engine.as_mut(), std::mem::replace(&mut start, end)..end)? {
                break;
            }
        }
        Ok(())
    }
}
