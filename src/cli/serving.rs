//! What the commands share that answer their input as it arrives.

use anyhow::{Result, ensure};
use std::sync::mpsc::{Receiver, sync_channel};

/// Reads `items` on a thread of its own, at most so many `ahead` of their use.
pub fn read_ahead<T: Send + 'static>(
    mut items: impl Iterator<Item = T> + Send + 'static,
    ahead: usize,
) -> Receiver<T> {
    let (sender, arrivals) = sync_channel(ahead);
    std::thread::spawn(move || items.all(|item| sender.send(item).is_ok()));
    arrivals
}

/// Waits for the next item, and gives it with all that have arrived by then. `None` at the input's end.
pub fn arrived<T>(arrivals: &Receiver<T>) -> Option<impl Iterator<Item = T>> {
    Some(std::iter::once(arrivals.recv().ok()?).chain(arrivals.try_iter()))
}

/// How many items were answered, and how many of them with an error.
#[derive(Default)]
pub struct Tally {
    pub items: usize,
    faults: usize,
    last_fault: Option<anyhow::Error>,
}

impl Tally {
    pub fn add_fault(&mut self, fault: impl Into<anyhow::Error>) {
        (self.faults, self.last_fault) = (self.faults + 1, Some(fault.into()));
    }

    /// Fails if the input with this `name` had no item of the `kind`, or a faulty one.
    pub fn verdict(self, name: &str, kind: &str) -> Result<()> {
        let Self { items, faults, last_fault } = self;
        ensure!(items > 0, "{name} is empty: it holds no {kind}");
        let summary = format!("{name}: {faults} of {items} {kind}s could not be read; the last");
        last_fault.map_or(Ok(()), |fault| Err(fault.context(summary)))
    }
}
