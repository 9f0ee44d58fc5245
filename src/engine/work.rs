//! What an engine has done, and where its time went.

use std::time::{Duration, Instant};

/// An engine's counts of what it really ran. They differ by device, unlike a search's count of
/// evaluations: they include speculation, and leave out what a shortcut saved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Work {
    /// Episodes run. Identical states count once, and so do states that ran together.
    pub episodes: u64,
    /// Their actions and perceptions. In a CPU's lanes each step counts as one, though it may hold turns too.
    pub calls: u64,
    /// How often a GPU began an episode again, with more memory for the revisit rule.
    pub rerun_on_gpu: u64,
    /// Episodes that the CPU ran because a GPU could not finish something.
    pub finished_on_cpu: u64,
    /// Episodes that the CPU ran to check a GPU's answers. They are in no other count.
    pub checked_on_cpu: u64,
    /// Bytes sent to a GPU and read back from it.
    pub bytes_transferred: u64,
    /// The steps that a GPU's lanes went through. The 32 or 64 lanes of a wave all count until the last of
    /// them has run out of work.
    pub lane_steps: u64,
    /// Those in which the lane advanced an episode.
    pub useful_steps: u64,
    /// How often the host had to wait for a GPU.
    pub waits: u64,

    /// The time of each [`Stage`], if the device [keeps it](super::Device::with_timing). On the CPU
    /// engine it is the sum over the threads.
    pub stages: [Duration; Stage::ALL.len()],
}

impl Work {
    /// The share of a GPU's lane-steps that were useful, if it made any.
    pub fn useful_share(&self) -> Option<f64> {
        (self.lane_steps > 0).then(|| self.useful_steps as f64 / self.lane_steps as f64)
    }
}

impl std::ops::AddAssign for Work {
    fn add_assign(&mut self, other: Self) {
        self.episodes += other.episodes;
        self.calls += other.calls;
        self.rerun_on_gpu += other.rerun_on_gpu;
        self.finished_on_cpu += other.finished_on_cpu;
        self.checked_on_cpu += other.checked_on_cpu;
        self.bytes_transferred += other.bytes_transferred;
        self.lane_steps += other.lane_steps;
        self.useful_steps += other.useful_steps;
        self.waits += other.waits;

        self.stages.iter_mut().zip(other.stages).for_each(|(total, other)| *total += other);
    }
}

/// A part of an engine's work, and its index in [`Work::stages`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Drawing programs. A GPU also compiles its neighbours in this stage.
    Mutation,
    /// Turning them into bytecode.
    Compilation,
    /// Filling a GPU's buffers and recording its commands.
    Upload,
    /// Running episodes: on a GPU, the interpreter kernel.
    Episodes,
    /// Reading a GPU's results.
    Readback,
    /// Dropping repeats, summing scores and choosing a neighbour.
    Selection,
}

impl Stage {
    /// Every stage, in order.
    pub const ALL: [Self; 6] = [
        Self::Mutation,
        Self::Compilation,
        Self::Upload,
        Self::Episodes,
        Self::Readback,
        Self::Selection,
    ];
}

/// Counts work, and shares out the time between laps if it is timing.
#[derive(Debug)]
pub(crate) struct Stopwatch {
    pub work: Work,
    last_lap: Option<Instant>,
}

impl Stopwatch {
    pub fn new(is_timing: bool) -> Self {
        Self { work: Work::default(), last_lap: is_timing.then(Instant::now) }
    }

    /// Gives the time since the last lap to `stage`.
    #[inline]
    pub fn lap(&mut self, stage: Stage) {
        if let Some(last) = self.last_lap {
            let now = Instant::now();
            self.work.stages[stage as usize] += now - last;
            self.last_lap = Some(now);
        }
    }

    /// Gives the time since the last lap to no stage.
    pub fn skip(&mut self) {
        self.last_lap = self.last_lap.map(|_| Instant::now());
    }
}
