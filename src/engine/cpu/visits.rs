//! When each loop of a program last met each pose.

use crate::world::Size;
use crate::world::grid::Robot;

/// That is 32 addresses on the largest grid. Only the pages that episodes touch take memory.
const MOST_ENTRIES: usize = 1 << 21;
/// No program comes near so many ticks, since a call takes at most five.
const MOST_TICKS: u32 = 1 << 31;

#[derive(Clone)]
pub struct Visits {
    times: Vec<u32>,
    poses: usize,
    /// It runs on from one episode to the next, so old times need not be cleared.
    pub clock: u32,
}

impl Visits {
    pub fn new(size: Size) -> Self {
        Self { times: Vec::new(), poses: 4 * size.cells(), clock: 0 }
    }

    /// Prepares for a program with so many `words`. Returns whether all its loops have room.
    #[inline(always)]
    pub fn start(&mut self, words: usize) -> bool {
        let needed = words * self.poses;
        if self.times.len() < needed.min(MOST_ENTRIES) || self.clock > MOST_TICKS {
            std::hint::cold_path();
            (self.times, self.clock) = (vec![0; needed.next_power_of_two().min(MOST_ENTRIES)], 0);
        }
        needed <= MOST_ENTRIES
    }

    /// Notes a visit at `now`, and returns the time of the one before. A loop with no room always gives 0.
    #[inline(always)]
    pub fn replace(&mut self, address: usize, robot: Robot, now: u32) -> u32 {
        let time = self.times.get_mut(address * self.poses + robot.pose());
        time.map_or(0, |time| std::mem::replace(time, now))
    }
}
