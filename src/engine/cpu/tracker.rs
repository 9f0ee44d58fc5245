//! What the interpreter notes of an episode besides its points. Each kind costs a register.

use crate::lang::Action;

pub trait Tracker {
    /// False if it has to see every action.
    const SKIPS_PERIODS: bool = true;
    /// Whether the episode may stop as soon as its return is settled.
    const STOPS_EARLY: bool;

    fn reach(&mut self, _address: usize) {}
    fn act(&mut self, _: Action) {}

    fn actions(&self) -> u32 {
        0
    }

    fn skip_actions(&mut self, _count: u32) {}
}

impl Tracker for () {
    const STOPS_EARLY: bool = true;
}

/// A bit for each address, modulo 64, that was reached.
#[derive(Clone, Copy, Default)]
pub struct Reached(pub u64);

impl Tracker for Reached {
    const STOPS_EARLY: bool = true;

    #[inline(always)]
    fn reach(&mut self, address: usize) {
        self.0 |= 1 << (address % 64);
    }
}

#[derive(Clone, Copy, Default)]
pub struct ActionCount(pub u32);

impl Tracker for ActionCount {
    const STOPS_EARLY: bool = false;

    #[inline(always)]
    fn act(&mut self, _: Action) {
        self.0 += 1;
    }

    fn actions(&self) -> u32 {
        self.0
    }

    fn skip_actions(&mut self, count: u32) {
        self.0 += count;
    }
}

impl Tracker for Vec<Action> {
    const SKIPS_PERIODS: bool = false;
    const STOPS_EARLY: bool = false;

    #[inline(always)]
    fn act(&mut self, action: Action) {
        self.push(action);
    }
}
