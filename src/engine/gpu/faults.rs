//! Faults that the tests give a GPU, as a bad driver would.

use crate::Error;
use crate::engine::Device;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

/// A GPU that no other test has, or `None` with a word that the test is skipped. CI must have one.
pub fn open_gpu() -> Option<Device> {
    match Device::gpu(None) {
        Err(Error::NoAdapter) if std::env::var_os("CI").is_none() => {
            eprintln!("SKIPPED: no adapter");
            None
        }
        opened => Some(opened.unwrap()),
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Mishap {
    /// The submission signals that it is done, and has done nothing.
    Dropped,
    /// The device is lost before the submission.
    Destroyed,
    /// It is lost during the wait for it, so that wgpu panics.
    LostInPoll,
}

#[derive(Debug, Default)]
pub struct Faults {
    submissions: AtomicU64,
    planned: OnceLock<(u64, Mishap)>,
    is_lost: AtomicBool,
    miscompiled: OnceLock<(&'static str, &'static str)>,
}

impl Faults {
    pub fn submissions(&self) -> u64 {
        self.submissions.load(Ordering::Relaxed)
    }

    /// Makes the `nth` submission from now go wrong, counted from 0.
    pub fn plan(&self, nth: u64, mishap: Mishap) {
        self.planned.set((self.submissions() + nth, mishap)).unwrap();
    }

    /// Whether that has come to pass.
    pub fn has_struck(&self) -> bool {
        self.planned.get().is_some_and(|(at, _)| *at < self.submissions())
    }

    /// Has every later kernel compiled with the `wrong` text in place of the `right` one.
    pub fn plan_miscompilation(&self, right: &'static str, wrong: &'static str) {
        self.miscompiled.set((right, wrong)).unwrap();
    }

    pub(super) fn miscompile(&self, source: String) -> String {
        self.miscompiled.get().map_or(source.clone(), |(right, wrong)| source.replace(right, wrong))
    }

    pub(super) fn on_submission<T>(&self, device: &wgpu::Device, commands: Option<T>) -> Option<T> {
        let number = self.submissions.fetch_add(1, Ordering::Relaxed);
        match self.planned.get().filter(|(at, _)| *at == number) {
            Some((_, Mishap::Dropped)) => return None,
            Some((_, Mishap::Destroyed)) => device.destroy(),
            Some((_, Mishap::LostInPoll)) => self.is_lost.store(true, Ordering::Relaxed),
            None => {}
        }
        commands
    }

    pub(super) fn on_poll(&self) {
        assert!(!self.is_lost.load(Ordering::Relaxed), "Error in Device::poll: device is lost");
    }
}
