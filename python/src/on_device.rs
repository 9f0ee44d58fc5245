//! An engine or a decoder as Python needs it: shared among threads, safe after a fork, and given the GPUs once a
//! call is large enough.

use crate::options::Hardware;
use karel_gpu::Result;
use karel_gpu::engine::{Device, DeviceChoice};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

type Make<T> = Box<dyn Fn(&Device) -> Result<T> + Send + Sync>;

pub struct OnDevice<T> {
    pub hardware: Hardware,
    make: Make<T>,
    seat: Seat<T>,
}

/// Where one process keeps what it has opened. A forked process takes the next seat, since it has none of its parent's
/// threads, and one of those may have held the lock.
struct Seat<T> {
    process: u32,
    opened: Mutex<Option<Opened<T>>>,
    next: OnceLock<Box<Self>>,
}

impl<T> Seat<T> {
    fn new() -> Self {
        Self { process: std::process::id(), opened: Mutex::new(None), next: OnceLock::new() }
    }

    fn lock(&self) -> MutexGuard<'_, Option<Opened<T>>> {
        if self.process == std::process::id() {
            return lock(&self.opened);
        }
        self.next.get_or_init(|| Self::new().into()).lock()
    }
}

impl<T> Drop for Seat<T> {
    fn drop(&mut self) {
        // A forked process may not close its parent's GPU.
        if self.process != std::process::id() {
            std::mem::forget(std::mem::take(&mut self.opened));
        }
    }
}

struct Opened<T> {
    device: Device,
    value: T,
    has_tried_gpus: bool,
}

/// Call it without the GIL, or the thread that holds the lock may wait for that.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T> OnDevice<T> {
    /// Opens the device, so that a wrong choice shows at once.
    pub fn new(
        hardware: Hardware,
        make: impl Fn(&Device) -> Result<T> + Send + Sync + 'static,
    ) -> Result<Self> {
        let opened = Self { hardware, make: Box::new(make), seat: Seat::new() };
        opened.with(0, |_, _| Ok(()))?;
        Ok(opened)
    }

    /// Does `work` for a job of so many `episodes`. Call it without the GIL.
    pub fn with<R>(
        &self,
        episodes: u64,
        work: impl FnOnce(&Device, &mut T) -> Result<R>,
    ) -> Result<R> {
        let wants_gpus = |device: &Device| {
            self.hardware.choice == DeviceChoice::Auto && device.would_repay_a_gpu(episodes)
        };
        let slot = &mut *self.seat.lock();
        slot.take_if(|opened| !opened.has_tried_gpus && wants_gpus(&opened.device));
        let Opened { device, value, .. } = match slot {
            Some(opened) => opened,
            None => {
                let device = self.hardware.open(episodes)?;
                let (value, has_tried_gpus) = ((self.make)(&device)?, wants_gpus(&device));
                slot.insert(Opened { device, value, has_tried_gpus })
            }
        };
        work(device, value)
    }
}
