//! The kernel `run`, with the memory in which its lanes carry on from one dispatch to the next.

use super::buffer::Buffer;
use super::channel::Channel;
use super::context::Gpu;
use super::interface::{
    Counts, LARGE_SET_SLOTS, MAX_LARGE_SETS, MAX_SHARDS, Settings, WORKGROUP_LANES, words_of,
};
use super::kernel::Kernel;
use super::layout::LaneLayout;
use super::pace::MAX_LANES;
use crate::Result;
use crate::engine::Work;

/// An entry of a lane's memory is a `vec4u`.
const ENTRY_WORDS: usize = 4;
const LANES_PER_LARGE_SET: usize = 32;
const LANES_PER_SHARD: usize = 1024;
/// A faster device has more memory too. A large grid gets fewer lanes, to stay within this.
const MEMORY_WORDS_PER_LANE: usize = 3 << 10;
const LEAST_MEMORY_WORDS: usize = 16 << 20;

/// The turns of a dispatch.
const TURNS: usize = 32;
const MAX_STEPS_PER_TURN: usize = 24;
/// The dispatches of `run` in a submission.
pub const MAX_ROUNDS: usize = 16;
/// A device that makes no step in so many submissions in a row is broken.
const MOST_IDLE_SUBMISSIONS: u32 = 1000;

// The counts of one submission do not wrap.
const _: () = assert!(MAX_LANES * TURNS * MAX_STEPS_PER_TURN * MAX_ROUNDS <= u32::MAX as usize);
const _: () = assert!(MAX_LANES / LANES_PER_LARGE_SET <= MAX_LARGE_SETS);

pub struct Lanes {
    pub kernel: Kernel,
    pub settings: Settings,
    settings_buffer: Buffer,
    control: Buffer,
    states: Buffer,
    saved: Buffer,
    memory: Buffer,
    last_counts: Counts,
    /// Recent steps and episodes, of which older ones count less.
    recent: [f64; 2],
    idle_submissions: u32,
}

impl Lanes {
    /// How many lanes the device has for this layout, and for so many `episodes` at once.
    pub fn count(gpu: &Gpu, layout: &LaneLayout, episodes: usize) -> usize {
        let full = gpu.lanes;
        let budget =
            (full * MEMORY_WORDS_PER_LANE).max(LEAST_MEMORY_WORDS).min(gpu.max_buffer_words);
        let mut lanes = full.min(episodes).max(WORKGROUP_LANES).next_power_of_two();
        while lanes > WORKGROUP_LANES && memory_words(layout, lanes) > budget {
            lanes /= 2;
        }
        lanes
    }

    /// `queue_words` is the length of the queue in shaders/control.wgsl.
    pub fn new(
        gpu: &Gpu,
        channel: &mut Channel,
        layout: &LaneLayout,
        lanes: usize,
        queue_words: usize,
    ) -> Result<Self> {
        let kernel = Kernel::new(gpu, layout.source())?;
        let settings = Settings {
            lanes: lanes as u32,
            wave_lanes: gpu.wave_lanes as u32,
            shards: (lanes / LANES_PER_SHARD).clamp(1, MAX_SHARDS) as u32,
            large_sets: large_sets(lanes) as u32,
            turns: TURNS as u32,
            state_words: kernel.words_of("State") as u32,
            ..Settings::default()
        };
        Ok(Self {
            settings,
            settings_buffer: Buffer::new(gpu, words_of::<Settings>(), wgpu::BufferUsages::UNIFORM),
            control: Buffer::storage(gpu, kernel.words_of("Control") + queue_words),
            states: channel.buffer_of(&layout.pack_states()),
            saved: Buffer::storage(gpu, lanes * kernel.words_of("SavedLane")),
            memory: Buffer::storage(gpu, memory_words(layout, lanes)),
            kernel,
            last_counts: Counts::default(),
            recent: [20.0, 1.0],
            idle_submissions: 0,
        })
    }

    pub fn buffers(&self) -> [(&'static str, &Buffer); 5] {
        [
            ("settings", &self.settings_buffer),
            ("control", &self.control),
            ("states", &self.states),
            ("lanes", &self.saved),
            ("lane_memory", &self.memory),
        ]
    }

    /// Sends the settings with the next submission.
    pub fn upload_settings(&mut self, channel: &mut Channel) {
        // About half of an episode's last turn is wasted, and changing over between turns costs about
        // a step. The root makes the two losses alike, and short episodes get still shorter turns.
        let steps = self.recent[0] / self.recent[1];
        let best = (1.5 * steps).sqrt().min(steps / 6.0);
        self.settings.steps_per_turn = (best as usize).clamp(2, MAX_STEPS_PER_TURN) as u32;
        channel.upload(&mut self.settings_buffer, &[self.settings]);
    }

    /// What a submission must read first, for [`Self::record`].
    pub fn counts(&self) -> (&Buffer, usize) {
        (&self.control, words_of::<Counts>())
    }

    /// Adds a submission's counts to `work`. Returns the episodes that it ended and its other `words`.
    pub fn record<'a>(&mut self, words: &'a [u32], work: &mut Work) -> (usize, &'a [u32]) {
        let (head, rest) = words.split_at(words_of::<Counts>());
        let counts: Counts = bytemuck::cast_slice(head)[0];
        let last = std::mem::replace(&mut self.last_counts, counts);
        let new = |field: fn(&Counts) -> u32| field(&counts).wrapping_sub(field(&last));
        let (episodes, steps) = (new(|all| all.episodes), new(|all| all.useful_steps));
        work.episodes += u64::from(episodes);
        work.calls += u64::from(new(|all| all.calls));
        work.useful_steps += u64::from(steps);
        work.lane_steps += u64::from(new(|all| all.lane_steps));
        work.rerun_on_gpu += u64::from(new(|all| all.reruns));
        if episodes > 0 {
            self.recent = self.recent.map(|old| 0.75 * old);
            self.recent[1] += f64::from(episodes);
        }
        self.recent[0] += f64::from(steps);
        self.idle_submissions = if counts == last { self.idle_submissions + 1 } else { 0 };
        (episodes as usize, rest)
    }

    /// Fails rather than waiting for ever.
    pub fn check_progress(&self, gpu: &Gpu) -> Result<()> {
        match self.idle_submissions < MOST_IDLE_SUBMISSIONS {
            true => Ok(()),
            false => Err(gpu.fail("its kernels make no progress")),
        }
    }
}

fn large_sets(lanes: usize) -> usize {
    (lanes / LANES_PER_LARGE_SET).max(8)
}

fn memory_words(layout: &LaneLayout, lanes: usize) -> usize {
    ENTRY_WORDS * (lanes * layout.lane_entries() + large_sets(lanes) * LARGE_SET_SLOTS)
}
