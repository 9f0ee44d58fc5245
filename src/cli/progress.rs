//! Progress on standard error: a bar on a terminal, and a line now and then in a log.

use indicatif::{HumanCount, HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use karel_gpu::world::Task;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

const STEPS: u64 = 1_000_000;
const LOG_INTERVAL: Duration = Duration::from_secs(30);

pub struct Bar {
    bar: ProgressBar,
    /// Dropping it ends the thread that writes to a log.
    _logging: Option<Sender<()>>,
}

impl Bar {
    pub fn new() -> Self {
        let template = "{prefix:12} {wide_bar} {percent:>3}%, {msg}{eta} left";
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::new(STEPS).with_style(style).with_finish(ProgressFinish::AndClear);
        // Redraws between batches too, which can take seconds.
        bar.enable_steady_tick(Duration::from_millis(250));
        let _logging = bar.is_hidden().then(|| {
            let ((sender, receiver), bar) = (channel(), bar.clone());
            std::thread::spawn(move || {
                while receiver.recv_timeout(LOG_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    super::output::note(log_line(&bar));
                }
            });
            sender
        });
        Self { bar, _logging }
    }

    pub fn hidden() -> Self {
        Self { bar: ProgressBar::hidden(), _logging: None }
    }

    pub fn set_task(&self, task: Task) {
        self.bar.set_prefix(task.name());
    }

    /// Shows the share that is `done`, the `best` return, and the rate of the `evaluations` made `since` then.
    pub fn update(&self, done: f64, best: Option<f64>, evaluations: u64, since: Instant) {
        let best = best.map(|best| format!("best return {best:.4}, ")).unwrap_or_default();
        self.show(done, best + &rate(evaluations, since));
    }

    pub fn show(&self, done: f64, message: String) {
        self.bar.set_message(message + ", ");
        self.bar.set_position((done * STEPS as f64) as u64);
    }

    /// Writes a line of progress for a log. On a terminal the bar has told it already.
    pub fn note(&self, text: String) {
        if self.bar.is_hidden() {
            super::output::note(text);
        }
    }

    /// Takes the bar off the screen while `print` runs.
    pub fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }
}

pub fn rate(evaluations: u64, since: Instant) -> String {
    let per_second = evaluations as f64 / since.elapsed().as_secs_f64();
    format!("{} evaluations/s", HumanCount(per_second as u64))
}

fn log_line(bar: &ProgressBar) -> String {
    let (task, percent) = (bar.prefix(), 100.0 * bar.position() as f64 / STEPS as f64);
    let left = match bar.eta() {
        Duration::ZERO => "an unknown time".into(),
        left => format!("about {}", HumanDuration(left)),
    };
    let line = format!("{percent:.1}% of all done, {}{left} left", bar.message());
    if task.is_empty() { line } else { format!("{task}: {line}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_logs_line_has_the_share_the_best_return_and_the_time_left() {
        let bar = Bar::hidden();
        bar.set_task(Task::Snake);
        bar.update(0.125, Some(0.65), 0, Instant::now());
        let expected =
            "Snake: 12.5% of all done, best return 0.6500, 0 evaluations/s, an unknown time left";
        assert_eq!(log_line(&bar.bar), expected);
    }
}
