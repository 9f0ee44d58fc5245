//! Compiles programs to bytecode. shaders/compile.wgsl is its twin.

use super::instruction::{
    COUNTER_BITS, EXIT_SHIFT, HALT, IN_REPEAT, IS_LOOP, Instruction, MAX_COUNT, NEXT_SHIFT, REPEAT,
    action_bits, test_bits,
};
use super::node::{Node, Reader};
use super::{Action, Program};

/// A compiled program, which starts at word 0.
#[derive(Clone, Copy)]
pub struct Bytecode<'a> {
    pub words: &'a [u32],
    pub needs: Needs,
}

/// What it takes to run some code. The two fields about `REPEAT`s may say more than it needs.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    pub actions: Actions,
    pub senses_markers: bool,
    /// For `REPEAT`s inside one another.
    pub counters: u8,
    /// Whether a `REPEAT` has more rounds than a byte can count.
    pub has_long_repeat: bool,
}

impl std::ops::BitOr for Needs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            actions: Actions(self.actions.0 | other.actions.0),
            senses_markers: self.senses_markers | other.senses_markers,
            counters: self.counters.max(other.counters),
            has_long_repeat: self.has_long_repeat | other.has_long_repeat,
        }
    }
}

/// The actions that a program's code holds: a bit each.
#[derive(Clone, Copy, Default)]
pub struct Actions(pub u32);

impl Actions {
    /// How many such sets there are.
    pub const SETS: usize = 1 << Action::ALL.len();

    pub fn has(self, action: Action) -> bool {
        self.0 >> action as u32 & 1 != 0
    }
}

/// Where a statement's code lies.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    pub start: usize,
    pub end: usize,
    /// The first counter that no enclosing `REPEAT` uses.
    pub counter: usize,
    /// A field, as (word, shift), that names the instruction after the statement, if it has code.
    pub way_out: (usize, u32),
    /// How many nodes come after its subtree.
    pub nodes_after: usize,
}

/// Keeps its buffers from one program to the next.
#[derive(Default)]
pub struct Compiler {
    pub(super) words: Vec<u32>,
    /// Successor fields that are still to be filled, as (word, shift).
    dangling: Vec<(usize, u32)>,
    /// Those before this index lead past the `ELSE` block that is being compiled.
    first_live: usize,
    pub(super) needs: Needs,
    /// Empty, or that of each statement, indexed by the nodes after its first.
    pub(super) spans: Vec<Span>,
}

impl Compiler {
    pub fn compile(&mut self, program: &Program) -> Bytecode<'_> {
        self.compile_nodes(&program.nodes)
    }

    pub(super) fn compile_nodes(&mut self, nodes: &[Node]) -> Bytecode<'_> {
        self.words.clear();
        self.needs = Needs::default();
        self.block(&mut Reader(nodes), 0);
        self.emit(HALT);
        Bytecode { words: &self.words, needs: self.needs }
    }

    /// `counter` is the first one that no enclosing `REPEAT` uses.
    pub(super) fn block(&mut self, reader: &mut Reader, counter: usize) {
        while reader.more_follow() {
            self.statement(reader, counter);
        }
        self.statement(reader, counter);
    }

    fn statement(&mut self, reader: &mut Reader, counter: usize) {
        let (node, nodes_after, entry) = (reader.node(), reader.0.len(), self.words.len());
        match node {
            Node::Action(action) => {
                self.needs.actions.0 |= 1 << action as u32;
                let at = self.emit(action_bits(action));
                self.dangling.push((at, NEXT_SHIFT));
            }
            Node::While => {
                let flags = if counter > 0 { IS_LOOP | IN_REPEAT } else { IS_LOOP };
                let test = self.test_and_block(reader, flags, counter);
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
                0 => _ = reader.subtree(),
                1 => self.block(reader, counter),
                count => self.repeat(reader, count.min(MAX_COUNT), counter),
            },
            other => unreachable!("{other:?} as a statement"),
        }
        if let Some(span) = self.spans.get_mut(nodes_after) {
            let way_out = self.dangling.last().copied().unwrap_or_default();
            *span = Span {
                start: entry,
                end: self.words.len(),
                counter,
                way_out,
                nodes_after: reader.0.len(),
            };
        }
    }

    /// Returns the address of the test, whose exit is left to the caller.
    fn test_and_block(&mut self, reader: &mut Reader, flags: u32, counter: usize) -> usize {
        let test = self.emit(test_bits(reader.condition()) | flags);
        self.needs.senses_markers |= Instruction(self.words[test]).senses_markers();
        self.dangling.push((test, NEXT_SHIFT));
        self.block(reader, counter);
        test
    }

    fn repeat(&mut self, reader: &mut Reader, count: u32, counter: usize) {
        let body = self.words.len();
        self.block(reader, counter + 1);
        // A body with no code makes no call, so no rule would bound a loop around it.
        if self.words.len() > body {
            let at = self.emit(REPEAT | (body as u32) << NEXT_SHIFT);
            self.words.push(count << COUNTER_BITS | counter as u32);
            self.dangling.push((at, EXIT_SHIFT));
            self.needs.has_long_repeat |= count > u8::MAX.into();
            self.needs.counters = self.needs.counters.max(counter as u8 + 1);
        }
    }

    /// Appends an instruction as the successor of all that lack one, and returns its address.
    fn emit(&mut self, word: u32) -> usize {
        let at = self.words.len();
        self.link_to(at);
        self.words.push(word);
        at
    }

    pub(super) fn link_to(&mut self, target: usize) {
        for (at, shift) in self.dangling.drain(self.first_live..) {
            self.words[at] |= (target as u32) << shift;
        }
    }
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
        assert_eq!((test.senses_markers(), test.next(), test.exit()), (true, 1, 2));
        assert_eq!((body.is_move(), body.next(), halt), (true, 0, HALT));
    }

    #[test]
    fn repeats_that_make_no_call_leave_no_code() {
        assert_eq!(words("REPEAT R=19 r( REPEAT R=0 r( move r) r)"), [HALT]);
        assert_eq!(words("REPEAT R=1 r( move r)"), words("move"));
    }
}
