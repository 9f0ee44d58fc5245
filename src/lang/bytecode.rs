//! The compiler, and the bytecode that both engines run. shaders/bytecode.wgsl mirrors the format.
//!
//! An instruction is a 32-bit word that names its own successors, so there are no jumps:
//!
//! | Bits  | Meaning |
//! |-------|---------|
//! | 0-3   | opcode |
//! | 4     | a test's condition is the opposite of what it senses |
//! | 5     | a test belongs to a `WHILE` |
//! | 6-18  | `next`: where to go after an action, a true test or an unfinished `REPEAT` |
//! | 19-31 | `exit`: where to go after a false test or a finished `REPEAT` |
//!
//! `REPEAT` stands after its body, and a second word holds its count and the number of its counter.
//! A counter runs up from 0 and is reset on exit, so entering a loop needs no instruction.

use super::node::{Node, Reader};
use super::{Condition, MAX_NESTING, MAX_TOKENS, Perception, Program};

pub mod opcode {
    use crate::lang::Action;

    pub const MOVE: u32 = Action::Move as u32;
    pub const TURN_LEFT: u32 = Action::TurnLeft as u32;
    pub const TURN_RIGHT: u32 = Action::TurnRight as u32;
    pub const PICK_MARKER: u32 = Action::PickMarker as u32;
    pub const PUT_MARKER: u32 = Action::PutMarker as u32;
    pub const REPEAT: u32 = 5;
    pub const HALT: u32 = 6;
    /// The low two bits of a test for a wall are the quarter turns clockwise to that side.
    pub const FRONT_IS_CLEAR: u32 = 8;
    pub const RIGHT_IS_CLEAR: u32 = 9;
    pub const MARKERS_PRESENT: u32 = 10;
    pub const LEFT_IS_CLEAR: u32 = 11;
}

const NEGATED: u32 = 1 << 4;
const IS_LOOP: u32 = 1 << 5;
const ADDRESS_BITS: u32 = 13;
const NEXT_SHIFT: u32 = 6;
const EXIT_SHIFT: u32 = NEXT_SHIFT + ADDRESS_BITS;
const COUNTER_BITS: u32 = 8;

/// Larger counts are cut to this. Every round makes a call, so the call limit comes first.
pub const MAX_COUNT: u32 = u32::MAX >> COUNTER_BITS;

// No statement compiles to more words than it has tokens.
const _: () = assert!(MAX_TOKENS <= 1 << ADDRESS_BITS && MAX_NESTING <= 1 << COUNTER_BITS);

#[derive(Clone, Copy)]
pub struct Instruction(pub u32);

impl Instruction {
    pub fn opcode(self) -> u32 {
        self.0 & 15
    }

    pub fn is_negated(self) -> bool {
        self.0 & NEGATED != 0
    }

    pub fn is_loop(self) -> bool {
        self.0 & IS_LOOP != 0
    }

    pub fn next(self) -> usize {
        (self.0 >> NEXT_SHIFT & ((1 << ADDRESS_BITS) - 1)) as usize
    }

    pub fn exit(self) -> usize {
        (self.0 >> EXIT_SHIFT) as usize
    }
}

/// The counter's number and the count, from the word after a `REPEAT`.
pub fn repeat_operands(word: u32) -> (usize, u32) {
    ((word & ((1 << COUNTER_BITS) - 1)) as usize, word >> COUNTER_BITS)
}

/// A compiled program, which starts at word 0.
#[derive(Clone, Copy)]
pub struct Bytecode<'a> {
    pub words: &'a [u32],
    /// An upper bound on the number of `REPEAT` counters that it uses.
    pub counters: usize,
}

/// Keeps its buffers from one program to the next.
#[derive(Default)]
pub struct Compiler {
    words: Vec<u32>,
    /// Successor fields that are still to be filled, as (word, shift).
    dangling: Vec<(usize, u32)>,
    /// Those before this index lead past the `ELSE` block that is being compiled.
    first_live: usize,
    counters: usize,
}

impl Compiler {
    pub fn compile(&mut self, program: &Program) -> Bytecode<'_> {
        self.words.clear();
        self.counters = 0;
        self.block(&mut Reader(&program.nodes), 0);
        self.emit(opcode::HALT);
        Bytecode { words: &self.words, counters: self.counters }
    }

    /// `counter` is the first one that no enclosing `REPEAT` uses.
    fn block(&mut self, reader: &mut Reader, counter: usize) {
        while reader.more_follow() {
            self.statement(reader, counter);
        }
        self.statement(reader, counter);
    }

    fn statement(&mut self, reader: &mut Reader, counter: usize) {
        match reader.node() {
            Node::Action(action) => {
                let at = self.emit(action as u32);
                self.dangling.push((at, NEXT_SHIFT));
            }
            Node::While => {
                let test = self.test_and_block(reader, IS_LOOP, counter);
                self.link_to(test);
                self.dangling.push((test, EXIT_SHIFT));
            }
            Node::If => {
                let test = self.test_and_block(reader, 0, counter);
                self.dangling.push((test, EXIT_SHIFT));
            }
            Node::IfElse => {
                let test = self.test_and_block(reader, 0, counter);
                let outer = std::mem::replace(&mut self.first_live, self.dangling.len());
                self.dangling.push((test, EXIT_SHIFT));
                self.block(reader, counter);
                self.first_live = outer;
            }
            Node::Repeat => match reader.count() {
                0 => reader.skip_subtree(),
                1 => self.block(reader, counter),
                count => self.repeat(reader, count.min(MAX_COUNT), counter),
            },
            other => unreachable!("{other:?} as a statement"),
        }
    }

    /// Returns the address of the test, whose exit is left to the caller.
    fn test_and_block(&mut self, reader: &mut Reader, flags: u32, counter: usize) -> usize {
        let test = self.emit(test_bits(reader.condition()) | flags);
        self.dangling.push((test, NEXT_SHIFT));
        self.block(reader, counter);
        test
    }

    fn repeat(&mut self, reader: &mut Reader, count: u32, counter: usize) {
        let body = self.words.len();
        self.block(reader, counter + 1);
        // A body with no code makes no call, so no rule would bound a loop around it.
        if self.words.len() > body {
            let at = self.emit(opcode::REPEAT | (body as u32) << NEXT_SHIFT);
            self.words.push(count << COUNTER_BITS | counter as u32);
            self.dangling.push((at, EXIT_SHIFT));
            self.counters = self.counters.max(counter + 1);
        }
    }

    /// Appends an instruction as the successor of all that lack one, and returns its address.
    fn emit(&mut self, word: u32) -> usize {
        let at = self.words.len();
        self.link_to(at);
        self.words.push(word);
        at
    }

    fn link_to(&mut self, target: usize) {
        for (at, shift) in self.dangling.drain(self.first_live..) {
            self.words[at] |= (target as u32) << shift;
        }
    }
}

fn test_bits(condition: Condition) -> u32 {
    let sensed = match condition.perception {
        Perception::FrontIsClear => opcode::FRONT_IS_CLEAR,
        Perception::LeftIsClear => opcode::LEFT_IS_CLEAR,
        Perception::RightIsClear => opcode::RIGHT_IS_CLEAR,
        Perception::MarkersPresent => opcode::MARKERS_PRESENT,
        Perception::NoMarkersPresent => opcode::MARKERS_PRESENT | NEGATED,
    };
    if condition.is_negated() { sensed ^ NEGATED } else { sensed }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(body: &str) -> Vec<u32> {
        let program = format!("DEF run m( {body} m)").parse().unwrap();
        Compiler::default().compile(&program).words.to_vec()
    }

    #[test]
    fn a_loop_is_a_test_and_its_body() {
        let [test, body, halt] = words("WHILE c( noMarkersPresent c) w( move w)")[..] else {
            panic!("expected three words");
        };
        let (test, body) = (Instruction(test), Instruction(body));
        assert!(test.is_loop() && test.is_negated());
        assert_eq!((test.opcode(), test.next(), test.exit()), (opcode::MARKERS_PRESENT, 1, 2));
        assert_eq!((body.opcode(), body.next(), halt), (opcode::MOVE, 0, opcode::HALT));
    }

    #[test]
    fn repeats_that_make_no_call_leave_no_code() {
        assert_eq!(words("REPEAT R=19 r( REPEAT R=0 r( move r) r)"), [opcode::HALT]);
        assert_eq!(words("REPEAT R=1 r( move r)"), words("move"));
    }
}
