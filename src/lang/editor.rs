//! Small edits and crossover. Unlike the thesis's mutation, they keep the code around the place that they change.

use super::draft::{Draft, Piece};
use super::grammar::Limits;
use super::{Action, Condition, Grammar, Perception, Program, Sampler};
use crate::random::{below, chance};
use rand::Rng;
use std::ops::Range;

#[derive(Clone, Copy)]
enum Edit {
    InsertAction,
    Delete,
    Redraw,
    Wrap,
    Unwrap,
    Swap,
    InsertControl,
    Copy,
    Move,
    InsertDonated,
    ReplaceByDonated,
}

/// Each edit with its weight. The last two need a donor.
const EDITS: [(Edit, u32); 11] = [
    (Edit::InsertAction, 6),
    (Edit::Delete, 4),
    (Edit::Redraw, 2),
    (Edit::Wrap, 2),
    (Edit::Unwrap, 1),
    (Edit::Swap, 1),
    (Edit::InsertControl, 2),
    (Edit::Copy, 2),
    (Edit::Move, 2),
    (Edit::InsertDonated, 2),
    (Edit::ReplaceByDonated, 2),
];
/// Under tight limits no small edit may fit. After so many tries the parent is mutated instead.
const MOST_TRIES: usize = 100;
/// The chance of one more edit.
const ANOTHER: f64 = 0.4;
/// The most statements that an edit copies, moves or wraps.
const LONGEST_RUN: u32 = 4;

/// Makes programs that differ from a parent by a few small edits. Get one from [`Sampler::editor`], and keep it
/// for many.
#[derive(Debug)]
pub struct Editor<'a> {
    sampler: &'a Sampler,
    draft: Draft,
    donor: Draft,
    /// The statements that are about to be put in.
    spare: Vec<Piece>,
}

impl Sampler {
    /// Prepares to edit programs within the limits of the grammar, and with its weights.
    pub fn editor(&self) -> Editor<'_> {
        Editor {
            sampler: self,
            draft: Draft::default(),
            donor: Draft::default(),
            spare: Vec::new(),
        }
    }
}

/// An index, in proportion to the `weights`.
fn pick(rng: &mut impl Rng, weights: &[u32]) -> usize {
    let drawn = below(rng, weights.iter().sum());
    let sums = weights.iter().scan(0, |sum, weight| {
        *sum += weight;
        Some(*sum)
    });
    sums.take_while(|&sum| sum <= drawn).count()
}

/// Half of the time, all that have any weight are equally likely. The thesis's weights make markers rare.
fn pick_loosely<const N: usize>(rng: &mut impl Rng, weights: [u32; N]) -> usize {
    let most = if chance(rng, 0.5) { 1 } else { u32::MAX };
    pick(rng, &weights.map(|weight| weight.min(most)))
}

impl<'a> Editor<'a> {
    pub(crate) fn sampler(&self) -> &'a Sampler {
        self.sampler
    }

    /// The grammar's limits. With no weight for a sequence, a block has one statement.
    pub(crate) fn limits(&self) -> Limits {
        let Grammar { limits, statements: [.., sequence, _], .. } = self.sampler.grammar;
        Limits { block: if sequence == 0 { 1 } else { limits.block }, ..limits }
    }

    /// Those limits, widened where `parent` passes them, so that its children can keep its code.
    fn limits_for(&mut self, parent: &Program) -> Limits {
        self.draft.set(parent);
        let (limits, (nesting, block)) = (self.limits(), self.draft.extent());
        let tokens = limits.tokens.max(parent.token_count() as u32);
        Limits { tokens, nesting: limits.nesting.max(nesting), block: limits.block.max(block) }
    }

    /// A child of `parent` that fits the limits, or passes them no further than `parent` does. With a `donor`, some
    /// edits take statements from that.
    pub fn edit<R: Rng>(
        &mut self,
        parent: &Program,
        donor: Option<&Program>,
        rng: &mut R,
    ) -> Program {
        let donor = donor.map(|donor| move |_: &mut R| donor);
        let limits = self.limits_for(parent);
        let child = (0..MOST_TRIES).find_map(|_| self.try_edit(parent, donor, limits, rng));
        child.unwrap_or_else(|| self.sampler.neighbourhood(parent).draw(rng))
    }

    /// A child within the same limits, in which some statements of `parent` have given way to some of `donor`.
    pub fn cross(&mut self, parent: &Program, donor: &Program, rng: &mut impl Rng) -> Program {
        self.donor.set(donor);
        let limits = self.limits_for(parent);
        let child = (0..MOST_TRIES).find_map(|_| {
            self.draft.set(parent);
            let (old, new) = (self.draft.draw_run(rng)?, self.donor.draw_run(rng)?);
            self.draft.0.splice(old, self.donor.0[new].iter().copied());
            self.draft.program(limits)
        });
        child.unwrap_or_else(|| self.sampler.neighbourhood(parent).draw(rng))
    }

    /// One try at a child of `parent`. Some edits take statements from the `donor`. Gives `None` if the result
    /// does not fit the `limits`.
    pub(crate) fn try_edit<'d, R: Rng>(
        &mut self,
        parent: &Program,
        mut donor: Option<impl FnMut(&mut R) -> &'d Program>,
        limits: Limits,
        rng: &mut R,
    ) -> Option<Program> {
        let weights =
            &EDITS.map(|(_, weight)| weight)[..EDITS.len() - if donor.is_some() { 0 } else { 2 }];
        self.draft.set(parent);
        loop {
            let (edit, _) = EDITS[pick(rng, weights)];
            if let (Edit::InsertDonated | Edit::ReplaceByDonated, Some(donor)) = (edit, &mut donor)
            {
                self.donor.set(donor(rng));
            }
            self.apply(edit, rng)?;
            if !chance(rng, ANOTHER) {
                return self.draft.program(limits);
            }
        }
    }

    fn apply(&mut self, edit: Edit, rng: &mut impl Rng) -> Option<()> {
        let (draft, spare, grammar) = (&mut self.draft, &mut self.spare, &self.sampler.grammar);
        let gap = below(rng, draft.0.len() as u32 + 1) as usize;
        spare.clear();
        let replaced = match edit {
            Edit::InsertAction => {
                spare.push(grammar.draw_action(rng));
                gap..gap
            }
            Edit::Delete => draft.run(draft.draw(rng, Piece::starts_statement)?, 1),
            Edit::Redraw => {
                let index = draft.draw(rng, Piece::starts_statement)?;
                spare.push(grammar.redraw(draft.0[index], rng));
                index..index + 1
            }
            Edit::Wrap => {
                let run = draft.draw_run(rng)?;
                grammar.wrap(&draft.0[run.clone()], spare, rng)?;
                run
            }
            Edit::Unwrap => {
                draft.unwrap(draft.draw(rng, Piece::starts_control)?, chance(rng, 0.5));
                return Some(());
            }
            Edit::Swap => {
                let first = draft.run(draft.draw(rng, Piece::starts_statement)?, 1);
                let both = draft.run(first.start, 2);
                draft.0[both].rotate_left(first.len());
                return Some(());
            }
            Edit::InsertControl => {
                let body = [grammar.draw_action(rng), grammar.draw_action(rng)];
                grammar.wrap(&body[..1 + usize::from(chance(rng, 0.4))], spare, rng)?;
                gap..gap
            }
            Edit::Copy => {
                spare.extend(&draft.0[draft.draw_run(rng)?]);
                gap..gap
            }
            Edit::Move => {
                spare.extend(draft.0.drain(draft.draw_run(rng)?));
                let gap = below(rng, draft.0.len() as u32 + 1) as usize;
                gap..gap
            }
            Edit::InsertDonated => {
                spare.extend(&self.donor.0[self.donor.draw_run(rng)?]);
                gap..gap
            }
            Edit::ReplaceByDonated => {
                spare.extend(&self.donor.0[self.donor.draw_run(rng)?]);
                draft.run(draft.draw(rng, Piece::starts_statement)?, 1)
            }
        };
        draft.0.splice(replaced, spare.iter().copied());
        Some(())
    }
}

impl Draft {
    /// The index of one of the pieces that are `wanted`.
    fn draw(&self, rng: &mut impl Rng, wanted: fn(Piece) -> bool) -> Option<usize> {
        let mut indices = (0..self.0.len()).filter(|&index| wanted(self.0[index]));
        indices.nth(below(rng, indices.clone().count() as u32) as usize)
    }

    /// Some statements in a row.
    fn draw_run(&self, rng: &mut impl Rng) -> Option<Range<usize>> {
        let start = self.draw(rng, Piece::starts_statement)?;
        Some(self.run(start, 1 + below(rng, LONGEST_RUN) as usize))
    }
}

impl Grammar {
    fn draw_action(&self, rng: &mut impl Rng) -> Piece {
        Piece::Action(Action::ALL[pick_loosely(rng, self.actions)])
    }

    fn draw_condition(&self, rng: &mut impl Rng, may_negate: bool) -> Condition {
        let negations = u16::from(may_negate && pick(rng, &self.conditions) == 0);
        Condition { perception: Perception::ALL[pick_loosely(rng, self.perceptions)], negations }
    }

    /// The start of a control statement, if the grammar has any.
    fn draw_control(&self, rng: &mut impl Rng) -> Option<Piece> {
        let weights = Some(&self.statements[..4])
            .filter(|weights| weights.iter().any(|&weight| weight > 0))?;
        Some(match pick(rng, weights) {
            0 => Piece::While(self.draw_condition(rng, true)),
            1 => Piece::Repeat(self.counts.drawn(rng.next_u32())),
            2 => Piece::If(self.draw_condition(rng, true)),
            _ => Piece::IfElse(self.draw_condition(rng, false)),
        })
    }

    /// The same statement with another action, condition or count, or a control of another kind.
    fn redraw(&self, piece: Piece, rng: &mut impl Rng) -> Piece {
        match piece {
            Piece::While(_) | Piece::If(_) | Piece::Repeat(_) if chance(rng, 0.3) => self
                .draw_control(rng)
                .filter(|new| !matches!(new, Piece::IfElse(_)))
                .unwrap_or(piece),
            Piece::While(_) => Piece::While(self.draw_condition(rng, true)),
            Piece::If(_) => Piece::If(self.draw_condition(rng, true)),
            Piece::IfElse(_) => Piece::IfElse(self.draw_condition(rng, false)),
            Piece::Repeat(_) => Piece::Repeat(self.counts.drawn(rng.next_u32())),
            _ => self.draw_action(rng),
        }
    }

    /// Writes a new control statement around `body`. The other block of an `IFELSE` gets one action.
    fn wrap(&self, body: &[Piece], out: &mut Vec<Piece>, rng: &mut impl Rng) -> Option<()> {
        let control = self.draw_control(rng)?;
        out.push(control);
        out.extend(body);
        if let Piece::IfElse(_) = control {
            let action = self.draw_action(rng);
            match chance(rng, 0.5) {
                true => out.extend([Piece::Else, action]),
                false => drop(out.splice(1..1, [action, Piece::Else])),
            }
        }
        out.push(Piece::End);
        Some(())
    }
}
