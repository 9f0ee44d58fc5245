//! The format of the bytecode that both engines run. shaders/bytecode.wgsl mirrors it.
//!
//! An instruction is a 32-bit word that names its own successors, so there are no jumps. Bits 19 to
//! 31 hold `next`: where to go after an action, a true test or an unfinished `REPEAT`. Bits 6 to
//! 18 hold `exit`: where to go after a false test or a finished `REPEAT`. The rest say what it is:
//!
//! | Bits 5 to 0 | Instruction |
//! |---|---|
//! | `0000qq` | a turn of `qq` quarters clockwise |
//! | `000100` | `move` |
//! | `00100p` | `pickMarker`, or `putMarker` if `p` |
//! | `01000h` | the end of a `REPEAT`, or of the program if `h` |
//! | `1rlnqq` | a test for no wall `qq` quarters clockwise, or for markers if `qq` is 2 |
//!
//! A test is negated if `n`, belongs to a `WHILE` if `l`, and lies inside a `REPEAT` if `r`.
//!
//! `REPEAT` stands after its body, and a second word holds its count and the number of its counter.
//! A counter runs up from 0 and is reset on exit, so entering a loop needs no instruction.

use super::{Action, Condition, MAX_NESTING, MAX_TOKENS, Perception};

pub const MOVE: u32 = 1 << 2;
pub const ON_MARKERS: u32 = 1 << 3;
pub const REPEAT: u32 = 1 << 4;
pub const HALT: u32 = REPEAT | 1;
pub const TEST: u32 = 1 << 5;

pub const SENSES_MARKERS: u32 = 2;
pub const NEGATED: u32 = 1 << 2;
pub const IS_LOOP: u32 = 1 << 3;
pub const IN_REPEAT: u32 = 1 << 4;

pub const ADDRESS_BITS: u32 = 13;
pub const EXIT_SHIFT: u32 = 6;
/// On top, so that the more frequent successor needs no mask.
pub const NEXT_SHIFT: u32 = EXIT_SHIFT + ADDRESS_BITS;
pub const COUNTER_BITS: u32 = 8;

/// Larger counts are cut to this. Every round makes a call, so the call limit comes first.
pub const MAX_COUNT: u32 = u32::MAX >> COUNTER_BITS;

// No statement compiles to more words than it has tokens.
const _: () = assert!(MAX_TOKENS <= 1 << ADDRESS_BITS && MAX_NESTING < 1 << COUNTER_BITS);

pub fn action_bits(action: Action) -> u32 {
    match action {
        Action::Move => MOVE,
        Action::TurnLeft => 3,
        Action::TurnRight => 1,
        Action::PickMarker => ON_MARKERS,
        Action::PutMarker => ON_MARKERS | 1,
    }
}

pub fn test_bits(condition: Condition) -> u32 {
    let sensed = match condition.perception {
        Perception::FrontIsClear => 0,
        Perception::LeftIsClear => 3,
        Perception::RightIsClear => 1,
        Perception::MarkersPresent => SENSES_MARKERS,
        Perception::NoMarkersPresent => SENSES_MARKERS | NEGATED,
    };
    TEST | if condition.is_negated() { sensed ^ NEGATED } else { sensed }
}

/// Each question assumes that those above it in its group were answered with no.
#[derive(Clone, Copy)]
pub struct Instruction(pub u32);

impl Instruction {
    pub fn is_test(self) -> bool {
        self.0 & TEST != 0
    }

    pub fn is_move(self) -> bool {
        self.0 & MOVE != 0
    }

    pub fn is_turn(self) -> bool {
        self.0 & (ON_MARKERS | REPEAT) == 0
    }

    pub fn is_on_markers(self) -> bool {
        self.0 & ON_MARKERS != 0
    }

    pub fn halts(self) -> bool {
        self.0 & 1 != 0
    }
}

/// The operands.
impl Instruction {
    /// All but its successors.
    pub fn kind(self) -> u32 {
        self.0 % (1 << EXIT_SHIFT)
    }

    pub fn is_repeat(self) -> bool {
        self.kind() == REPEAT
    }

    pub fn puts(self) -> bool {
        self.0 & 1 != 0
    }

    pub fn quarters(self) -> usize {
        self.0 as usize & 3
    }

    pub fn senses_markers(self) -> bool {
        self.0 & 3 == SENSES_MARKERS
    }

    pub fn is_negated(self) -> bool {
        self.0 & NEGATED != 0
    }

    pub fn is_loop(self) -> bool {
        self.0 & IS_LOOP != 0
    }

    pub fn is_in_repeat(self) -> bool {
        self.0 & IN_REPEAT != 0
    }

    pub fn next(self) -> usize {
        (self.0 >> NEXT_SHIFT) as usize
    }

    pub fn exit(self) -> usize {
        (self.0 >> EXIT_SHIFT & ((1 << ADDRESS_BITS) - 1)) as usize
    }
}

/// The counter's number and the count, from the word after a `REPEAT`.
pub fn repeat_operands(word: u32) -> (usize, u32) {
    ((word & ((1 << COUNTER_BITS) - 1)) as usize, word >> COUNTER_BITS)
}
