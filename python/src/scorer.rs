//! An engine that works in parts, so that it is quick to notice Ctrl-C.

use crate::errors::{Result, check_signals};
use crate::on_device::OnDevice;
use crate::options::Hardware;
use karel_gpu::engine::Engine;
use karel_gpu::world::Problem;
use std::ops::Range;
use std::sync::Arc;

/// The calls that a thread or a GPU's lane makes in about half a second.
const CALLS_PER_THREAD: u64 = 150_000_000;
const CALLS_PER_LANE: u64 = 100_000;

pub struct Scorer {
    pub problem: Arc<Problem>,
    pub engine: OnDevice<Box<dyn Engine>>,
}

impl Scorer {
    pub fn new(problem: Arc<Problem>, hardware: Hardware) -> Result<Self> {
        let for_engine = Arc::clone(&problem);
        let engine =
            OnDevice::new(hardware, move |device| device.engine(Problem::clone(&for_engine)))?;
        Ok(Self { problem, engine })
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
        let episodes =
            if is_serial { 0 } else { programs as u64 * self.problem.states().len() as u64 };
        let mut start = 0;
        while start < programs {
            // A signal's handler may use this problem too, so the lock is not held meanwhile.
            if start > 0 {
                check_signals()?;
            }
            let goes_on = self.engine.with(episodes, |device, engine| {
                let threads = if is_serial { 1 } else { device.threads() as u64 };
                let calls = CALLS_PER_THREAD * threads + CALLS_PER_LANE * device.lanes() as u64;
                let end = programs.min(start + (calls / most_calls).max(threads) as usize);
                work(engine.as_mut(), std::mem::replace(&mut start, end)..end)
            })?;
            if !goes_on {
                break;
            }
        }
        Ok(())
    }
}
