//! The ways to make a program shorter by deleting and unwrapping.

use super::draft::{Draft, Piece};
use super::grammar::Limits;
use super::{Condition, Perception, Program};
use itertools::Itertools;

const NO_LIMITS: Limits = Limits { tokens: u32::MAX, nesting: u32::MAX, block: u32::MAX };

/// The shorter forms of one program, by the place at which they begin to differ.
pub(crate) struct Reductions {
    draft: Draft,
    tokens: usize,
}

impl Reductions {
    pub fn of(program: &Program) -> Self {
        let mut draft = Draft::default();
        draft.set(program);
        Self { draft, tokens: program.token_count() }
    }

    pub fn places(&self) -> usize {
        self.draft.0.len()
    }

    /// The one that ends the block at this `place`, if there is one.
    pub fn cut_at(&self, place: usize) -> Vec<Program> {
        let (pieces, end) = (&self.draft.0, self.draft.block_end(place));
        let cut = (place < end).then(|| Draft([&pieces[..place], &pieces[end..]].concat()));
        cut.and_then(|draft| draft.program(NO_LIMITS)).into_iter().collect()
    }

    /// All at one `place`, shortest first.
    pub fn at(&self, place: usize) -> Vec<Program> {
        let (draft, piece) = (&self.draft, self.draft.0[place]);
        let mut drafts = Vec::new();
        let mut add = |change: &dyn Fn(&mut Draft)| {
            drafts.push(draft.clone());
            drafts.last_mut().map(change);
        };
        if piece.starts_statement() {
            // Long runs clear much dead code at once. Short ones catch turns that undo each other.
            let lengths = (1..4).chain((2..14).map(|power| 1 << power));
            for run in lengths.map(|statements| draft.run(place, statements)).dedup() {
                add(&|draft| drop(draft.0.drain(run.clone())));
            }
        }
        if piece.starts_control() {
            add(&|draft| draft.unwrap(place, true));
        }
        match piece {
            Piece::While(condition) => {
                add(&|draft| draft.0[place] = Piece::While(shortest(condition, false)))
            }
            Piece::If(condition) => {
                add(&|draft| draft.0[place] = Piece::If(shortest(condition, false)))
            }
            Piece::IfElse(condition) => {
                let (middle, end) = (draft.block_end(place + 1), draft.statement_end(place));
                add(&|draft| draft.unwrap(place, false));
                add(&|draft| draft.0[place] = Piece::IfElse(shortest(condition, false)));
                add(&|draft| {
                    draft.0.drain(middle..end - 1);
                    draft.0[place] = Piece::If(condition);
                });
                add(&|draft| {
                    drop(draft.0.splice(place..=middle, [Piece::If(shortest(condition, true))]))
                });
            }
            _ => {}
        }
        let programs = drafts.iter().filter_map(|draft| draft.program(NO_LIMITS));
        programs
            .filter(|program| program.token_count() < self.tokens)
            .sorted_by_key(Program::token_count)
            .collect()
    }
}

/// The shortest form of a `condition`, or of its opposite.
fn shortest(condition: Condition, is_opposite: bool) -> Condition {
    let (perception, negations) =
        match (condition.perception, condition.is_negated() != is_opposite) {
            (Perception::MarkersPresent, true) => (Perception::NoMarkersPresent, 0),
            (Perception::NoMarkersPresent, true) => (Perception::MarkersPresent, 0),
            (perception, is_negated) => (perception, is_negated.into()),
        };
    Condition { perception, negations }
}
