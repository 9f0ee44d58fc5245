//! A compiled parent, from which a neighbour's bytecode is made by compiling just the new subtree.

use super::compiler::{Actions, Bytecode, Compiler, Needs, Span};
use super::instruction::{ADDRESS_BITS, EXIT_SHIFT, Instruction, NEXT_SHIFT, action_bits};
use super::neighbourhood::Site;
use super::node::{Node, Reader};
use super::{Action, Program};
use std::hint::select_unpredictable;

const ADDRESS: u32 = (1 << ADDRESS_BITS) - 1;

#[derive(Default)]
pub struct Outline {
    nodes: Vec<Node>,
    words: Vec<u32>,
    /// For each node, that of its statement. A sequence has those of all its statements together.
    spans: Vec<Span>,
    /// For each word: all ones if it is an instruction, and 0 if it is a `REPEAT`'s count.
    instructions: Vec<u32>,
    /// For each address, what the words before it need, and what the others do.
    needs: Vec<(Needs, Needs)>,
    /// The words with their addresses as they are in the last neighbour.
    moved: Vec<u32>,
    compiler: Compiler,
    neighbour: Vec<Node>,
}

impl Outline {
    pub fn set_parent(&mut self, parent: &Program) {
        self.nodes.clone_from(&parent.nodes);
        self.spans.clear();
        self.spans.resize(self.nodes.len(), Span::default());
        std::mem::swap(&mut self.spans, &mut self.compiler.spans);
        let Bytecode { words, needs } = self.compiler.compile(parent);
        words.clone_into(&mut self.words);
        words.clone_into(&mut self.moved);
        std::mem::swap(&mut self.spans, &mut self.compiler.spans);

        for (after, node) in self.nodes.iter().rev().enumerate() {
            if *node == Node::Sequence {
                let first = self.spans[after - 1];
                // In code that was skipped, all spans are empty.
                let rest = first.nodes_after.checked_sub(1).map_or(first, |rest| self.spans[rest]);
                self.spans[after] = Span { start: first.start, ..rest };
            }
        }
        self.spans.reverse();
        for (index, node) in self.nodes.iter().enumerate() {
            if matches!(node, Node::Not | Node::Perception(_) | Node::Count(_)) {
                self.spans[index] = self.spans[index - 1];
            }
        }

        let repeats = Needs { actions: Actions(0), senses_markers: false, ..needs };
        let (mut before, mut is_count) = (repeats, false);
        self.instructions.clear();
        self.needs.clear();
        for &word in &self.words {
            let word_needs = if is_count { repeats } else { needs_of(Instruction(word)) };
            self.instructions.push(if is_count { 0 } else { u32::MAX });
            self.needs.push((before, word_needs));
            (before, is_count) = (before | word_needs, !is_count && Instruction(word).is_repeat());
        }
        self.needs.iter_mut().rfold(repeats, |later, (_, word_needs)| {
            *word_needs = *word_needs | later;
            *word_needs
        });
    }

    pub fn parent(&self) -> Bytecode<'_> {
        Bytecode { words: &self.words, needs: self.needs[0].1 }
    }

    /// An address that runs whenever control reaches the node's statement. A `REPEAT` that left no code has
    /// none, although control does reach it.
    pub fn entry(&self, node: usize) -> Option<usize> {
        let Span { start, end, .. } = self.spans[node];
        (start < end).then_some(start)
    }

    /// The words that compiling the parent with this `subtree` at the `site` would give.
    #[inline(never)]
    pub(crate) fn neighbour(&mut self, site: &Site, subtree: &[Node]) -> Bytecode<'_> {
        let (span, compiler) = (self.spans[site.start], &mut self.compiler);
        let is_statement = !matches!(subtree[0], Node::Not | Node::Perception(_) | Node::Count(_));
        if is_statement && span.start < span.end {
            compiler.words.resize(span.start, 0);
            compiler.needs = self.needs[span.start].0 | self.needs[span.end].1;
            compiler.block(&mut Reader(subtree), span.counter);
            // With no code here, a `REPEAT` around it could vanish too.
            if compiler.words.len() > span.start {
                let (end, shift) =
                    (span.end as i32, (compiler.words.len() as u32).wrapping_sub(span.end as u32));
                let moved = |word: u32, mask: u32| {
                    let by = |field: u32| {
                        select_unpredictable(
                            (word >> field & ADDRESS) as i32 >= end,
                            shift << field,
                            0,
                        )
                    };
                    word.wrapping_add(by(NEXT_SHIFT).wrapping_add(by(EXIT_SHIFT)) & mask)
                };
                self.moved
                    .iter_mut()
                    .zip(&self.words)
                    .zip(&self.instructions)
                    .for_each(|((target, &word), &mask)| *target = moved(word, mask));
                let (word, field) = span.way_out;
                compiler.link_to((self.moved[word] >> field & ADDRESS) as usize);
                compiler.words[..span.start].copy_from_slice(&self.moved[..span.start]);
                compiler.words.extend_from_slice(&self.moved[span.end..]);
                return Bytecode { words: &compiler.words, needs: compiler.needs };
            }
        }
        self.neighbour.clear();
        for part in site.parts(&self.nodes, subtree) {
            self.neighbour.extend_from_slice(part);
        }
        compiler.compile_nodes(&self.neighbour)
    }
}

fn needs_of(instruction: Instruction) -> Needs {
    let is_it = |action| u32::from(instruction.kind() == action_bits(action)) << action as u32;
    Needs {
        actions: Actions(Action::ALL.map(is_it).into_iter().sum()),
        senses_markers: instruction.is_test() && instruction.senses_markers(),
        ..Needs::default()
    }
}
