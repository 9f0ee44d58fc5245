//! The progress bar on standard error. It shows only on a terminal.

use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};
use karel_gpu::world::Task;
use std::time::{Duration, Instant};

const STEPS: u64 = 1_000_000;

pub struct Bar(ProgressBar);

impl Bar {
    pub fn new() -> Self {
        let template = "{prefix:12} {wide_bar} {percent:>3}%, {msg}{eta} left";
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::new(STEPS).with_style(style).with_finish(ProgressFinish::AndClear);
        // Redraws between batches too, which can take seconds.
        bar.enable_steady_tick(Duration::from_millis(250));
        Self(bar)
    }

    pub fn hidden() -> Self {
        Self(ProgressBar::hidden())
    }

    pub fn set_task(&self, task: Task) {
        self.0.set_prefix(task.name());
    }

    /// Shows the share that is `done`, and the rate of the `evaluations` made `since` then.
    pub fn update(&self, done: f64, evaluations: u64, since: Instant) {
        self.show(done, rate(evaluations, since));
    }

    pub fn show(&self, done: f64, message: String) {
        self.0.set_message(message + ", ");
        self.0.set_position((done * STEPS as f64) as u64);
    }

    /// Writes a line of progress for a log. On a terminal the bar has told it already.
    pub fn note(&self, text: String) {
        if self.0.is_hidden() {
            super::output::note(text);
        }
    }

    /// Takes the bar off the screen while `print` runs.
    pub fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        self.0.suspend(print)
    }
}

pub fn rate(evaluations: u64, since: Instant) -> String {
    let per_second = evaluations as f64 / since.elapsed().as_secs_f64();
    format!("{} evaluations/s", HumanCount(per_second as u64))
}
