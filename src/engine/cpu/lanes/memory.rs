//! What a vector of lanes holds between two rounds.

use super::automaton::MOST_PLANES;
use super::floor::MOST_ROWS;
use super::{BLOCK, Block};

/// The lanes of the widest vectors.
pub const LANES: usize = 64;
pub const BLOCKS: usize = LANES / BLOCK;
/// Snake's foods that a lane knows.
pub const FOODS: usize = 16;
/// In place of a food that a lane cannot deal with.
pub const NO_FOOD: u8 = 0xff;

// The registers. A cycle must bring the first `COMPARED` back to their earlier values.
pub const ADDRESS: usize = 0;
pub const POSITION: usize = 1;
pub const HEADING: usize = 2;
/// The rounds of two `REPEAT`s.
pub const COUNTERS: usize = 3;
/// The automaton's mode, or the position that a snake has come from.
pub const MODE: usize = 5;
pub const COMPARED: usize = 6;
pub const POINTS: usize = 6;
/// The highest entry so far.
pub const HIGHEST: usize = 7;
/// The flags of all steps so far, and of those up to the last round with a reward.
pub const PASSED: usize = 8;
pub const PASSED_BEFORE_REWARD: usize = 9;
/// All entries of the last round.
pub const CHANGES: usize = 10;
/// A bit for each heading that is known to be blocked.
pub const BLOCKED: usize = 11;
/// The rounds until the milestone moves up, and how many that was.
pub const WAIT: usize = 12;
pub const INTERVAL: usize = 13;
pub const REGISTERS: usize = 14;

/// A byte for each lane.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Register(pub [Block; BLOCKS]);

/// Tables are looked up within blocks, so each block has its own.
#[derive(Default)]
pub struct LaneMemory {
    /// The first 16 addresses of each table of the code, and the others.
    pub code: [[Register; 2]; 5],
    pub automaton: [Register; 4],
    /// The bits of an entry that cannot be undone.
    pub lasting: Register,
    pub denominators: Register,
    pub foods: [Register; FOODS],
    pub registers: [Register; REGISTERS],
    pub milestone: [Register; COMPARED],
    /// After the last round, the points are at least the sum of these below the denominator.
    pub missing: [Register; 2],
    /// The shortfall of one point, and the least that the episode can have.
    pub weights: [[u32; BLOCK]; BLOCKS],
    pub least: [[u32; BLOCK]; BLOCKS],
    pub planes: [[Register; MOST_ROWS]; MOST_PLANES],
    pub milestone_planes: [[Register; MOST_ROWS]; MOST_PLANES],
}
