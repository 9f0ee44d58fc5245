//! Sharing a GPU with burn.

use super::context::{Gpu, gpu_error};
use super::panics::{self, LOSSES_ELSEWHERE};
use crate::{Error, Result};
use burn::tensor::wgpu::WgpuSetup;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};
use wgpu::Features;

/// What burn needs to know of a device, and its own handle once it has been told.
#[derive(Clone, Debug)]
pub struct Burn(Arc<(WgpuSetup, OnceLock<Result<burn::tensor::Device, String>>)>);

impl Burn {
    /// burn uses these wherever the adapter has them.
    pub const FEATURES: Features = Features::SUBGROUP
        .union(Features::SHADER_F16)
        .union(Features::SHADER_F64)
        .union(Features::SHADER_INT64)
        .union(Features::SHADER_FLOAT32_ATOMIC);

    pub fn new(
        instance: wgpu::Instance,
        adapter: wgpu::Adapter,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
    ) -> Self {
        let (device, queue, backend) = (device.clone(), queue.clone(), adapter.get_info().backend);
        Self(Arc::new((WgpuSetup { instance, adapter, device, queue, backend }, OnceLock::new())))
    }
}

impl Gpu {
    /// The same device for burn, which must be told of it only once.
    pub fn for_burn(&self) -> Result<burn::tensor::Device> {
        let (setup, device) = &*self.burn.0;
        let register = || burn::tensor::Device::wgpu_options().setup(setup.clone()).init();
        device
            .get_or_init(|| register().map_err(|error| error.to_string()))
            .clone()
            .map_err(gpu_error)
    }

    /// Runs `work` that uses burn, which panics at some faults of the device and ignores others.
    pub fn guard<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        match panics::catch(work) {
            // A poll names a lost device more plainly than burn does.
            Ok(Err(Error::Gpu(cause))) | Err(cause) => {
                self.poll(wgpu::PollType::Poll).and_then(|()| Err(self.fail(cause)))
            }
            Ok(result) => self.check().and(result),
        }
    }
}

/// Does a readback of burn's, which would wait for ever if the thread that polls for it panicked. So it
/// gets a thread of its own, which is then left behind.
pub fn read_unless_lost<T: Send + 'static>(
    read: impl FnOnce() -> T + Send + 'static,
) -> Result<T, String> {
    let (losses, (sender, receiver)) =
        (LOSSES_ELSEWHERE.load(Ordering::Relaxed), std::sync::mpsc::channel());
    let reader =
        std::thread::Builder::new().spawn(move || sender.send(panics::catch(read)).is_ok());
    reader.map_err(|error| error.to_string())?;
    while LOSSES_ELSEWHERE.load(Ordering::Relaxed) == losses {
        if let Ok(outcome) = receiver.recv_timeout(std::time::Duration::from_millis(100)) {
            return outcome;
        }
    }
    Err("device lost".into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_readback_whose_polling_thread_has_panicked_is_not_waited_for() {
        let outcome = super::read_unless_lost(|| {
            std::thread::spawn(|| panic!("Parent device is lost"));
            std::thread::sleep(std::time::Duration::from_secs(60));
        });
        assert_eq!(outcome, Err("device lost".into()));
    }
}
