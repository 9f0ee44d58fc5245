//! The states that an episode's loops have met, as 64-bit fingerprints.
//!
//! A fingerprint is the sum of a key for every marker that was added, less those of the removed ones,
//! XOR a key for the loop and the robot. States with the same markers never share one.

use crate::world::grid::{Cell, Robot};

/// The key of a marker on `cell`.
#[inline]
pub fn marker_key(cell: Cell) -> u64 {
    // SplitMix64's output for that index.
    let mut key = (cell as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    key = (key ^ key >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    key = (key ^ key >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    key ^ key >> 31
}

/// The key of the robot at the loop whose test has this address.
#[inline]
pub fn place_key(address: usize, robot: Robot) -> u64 {
    // An odd factor keeps places apart and spreads them over the top bits, which pick the slot.
    ((address << 16 | robot.pose()) as u64).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

/// Nearly all episodes fit in this many slots, which stay in the second-level cache.
const FIRST_SLOTS: usize = 2048;

#[derive(Clone, Copy, Default)]
struct Slot {
    fingerprint: u64,
    /// The slot is empty unless this is the set's.
    generation: u64,
}

/// An open-addressing hash set that is emptied in constant time.
#[derive(Clone)]
pub struct SeenSet {
    /// A power of two of them, at most half in use.
    slots: Vec<Slot>,
    len: usize,
    generation: u64,
}

impl SeenSet {
    pub fn new() -> Self {
        Self { slots: vec![Slot::default(); FIRST_SLOTS], len: 0, generation: 1 }
    }

    /// Gives back the memory that a very long episode took.
    #[inline]
    pub fn clear(&mut self) {
        if self.slots.len() > FIRST_SLOTS {
            *self = Self::new();
        }
        self.generation += 1;
        self.len = 0;
    }

    /// Returns whether the fingerprint is new.
    #[inline]
    pub fn insert(&mut self, fingerprint: u64) -> bool {
        let mask = self.slots.len() - 1;
        let mut at = (fingerprint >> 36) as usize & mask;
        while self.slots[at].generation == self.generation {
            if self.slots[at].fingerprint == fingerprint {
                return false;
            }
            at = (at + 1) & mask;
        }
        self.slots[at] = Slot { fingerprint, generation: self.generation };
        self.len += 1;
        if self.len > mask / 2 {
            self.grow();
        }
        true
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![Slot::default(); 2 * self.slots.len()];
        self.len = 0;
        for slot in std::mem::replace(&mut self.slots, larger) {
            if slot.generation == self.generation {
                self.insert(slot.fingerprint);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_its_members_while_it_grows_and_forgets_them_when_cleared() {
        let mut seen = SeenSet::new();
        let keys = || (0..16_000).map(marker_key);
        for _ in 0..2 {
            assert!(keys().all(|key| seen.insert(key)));
            assert!(keys().all(|key| !seen.insert(key)));
            seen.clear();
            assert_eq!(seen.slots.len(), FIRST_SLOTS);
        }
    }
}
