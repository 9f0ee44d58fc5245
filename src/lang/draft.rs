//! A program as a flat list in which a run of statements is a slice, so that edits are simple.

use super::grammar::Limits;
use super::node::{FRAME_TOKENS, Node, Reader};
use super::{Action, Condition, Program};
use std::ops::Range;

/// An action, or the start, the middle or the end of a control statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Piece {
    Action(Action),
    While(Condition),
    Repeat(u32),
    If(Condition),
    IfElse(Condition),
    Else,
    End,
}

impl Piece {
    pub fn starts_statement(self) -> bool {
        !matches!(self, Self::Else | Self::End)
    }

    pub fn starts_control(self) -> bool {
        !matches!(self, Self::Action(_) | Self::Else | Self::End)
    }
}

/// Its blocks may be empty, and it may have any size. A statement can be put in at every index.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Draft(pub Vec<Piece>);

impl Draft {
    pub fn set(&mut self, program: &Program) {
        self.0.clear();
        self.read_block(&mut Reader(&program.nodes));
    }

    fn read_block(&mut self, reader: &mut Reader) {
        loop {
            let more = reader.more_follow();
            let piece = match reader.node() {
                Node::Action(action) => Piece::Action(action),
                Node::While => Piece::While(reader.condition()),
                Node::If => Piece::If(reader.condition()),
                Node::IfElse => Piece::IfElse(reader.condition()),
                _ => Piece::Repeat(reader.count()),
            };
            self.0.push(piece);
            if let Piece::IfElse(_) = piece {
                self.read_block(reader);
                self.0.push(Piece::Else);
            }
            if piece.starts_control() {
                self.read_block(reader);
                self.0.push(Piece::End);
            }
            if !more {
                return;
            }
        }
    }

    /// The index of the `Else` or `End` after the block that `start` lies in, or the length.
    pub fn block_end(&self, mut start: usize) -> usize {
        while self.0.get(start).is_some_and(|piece| piece.starts_statement()) {
            start = self.statement_end(start);
        }
        start
    }

    /// The index after the statement that begins at `start`.
    pub fn statement_end(&self, start: usize) -> usize {
        let mut depth = 0;
        let closes = |piece: &Piece| {
            depth += i32::from(piece.starts_control()) - i32::from(*piece == Piece::End);
            depth == 0
        };
        start + 1 + self.0[start..].iter().position(closes).expect("every control has an end")
    }

    /// Up to so many `statements` of one block, from the one at `start` on.
    pub fn run(&self, start: usize, statements: usize) -> Range<usize> {
        let next =
            |&end: &usize| self.0.get(end)?.starts_statement().then(|| self.statement_end(end));
        start..std::iter::successors(Some(start), next).take(statements + 1).last().unwrap_or(start)
    }

    /// Puts the first block of the control at `start` in its place, or else the second of an `IFELSE`.
    pub fn unwrap(&mut self, start: usize, keeps_first: bool) {
        let (middle, end) = (self.block_end(start + 1), self.statement_end(start));
        let kept =
            if keeps_first || middle + 1 == end { start + 1..middle } else { middle + 1..end - 1 };
        self.0.drain(kept.end..end);
        self.0.drain(start..kept.start);
    }

    /// The deepest nesting, and the most statements in a block.
    pub fn extent(&self) -> (u32, u32) {
        let (mut outer, mut statements, mut nesting, mut block) = (Vec::new(), 0, 0, 0);
        for &piece in &self.0 {
            statements = match piece {
                Piece::Else => 0,
                Piece::End => outer.pop().expect("every end has a control"),
                _ => statements + 1,
            };
            block = block.max(statements);
            if piece.starts_control() {
                outer.push(std::mem::take(&mut statements));
                nesting = nesting.max(outer.len() as u32);
            }
        }
        (nesting, block)
    }

    /// The program, unless it has an empty block or passes the `limits`.
    pub fn program(&self, limits: Limits) -> Option<Program> {
        // From right to left it is known whether a statement has another after it.
        let (mut nodes, mut outer) = (Vec::with_capacity(2 * self.0.len()), Vec::new());
        let mut statements = 0;
        for &piece in self.0.iter().rev() {
            let mut head = |control, condition: Condition| {
                nodes.push(Node::Perception(condition.perception));
                nodes.extend(std::iter::repeat_n(Node::Not, condition.negations.into()));
                nodes.push(control);
            };
            match piece {
                Piece::Action(action) => nodes.push(Node::Action(action)),
                Piece::End if outer.len() < limits.nesting as usize => {
                    outer.push(std::mem::take(&mut statements));
                    continue;
                }
                _ if statements == 0 || piece == Piece::End => return None,
                Piece::Else | Piece::End => {
                    statements = 0;
                    continue;
                }
                Piece::While(condition) => head(Node::While, condition),
                Piece::If(condition) => head(Node::If, condition),
                Piece::IfElse(condition) => head(Node::IfElse, condition),
                Piece::Repeat(count) => nodes.extend([Node::Count(count), Node::Repeat]),
            }
            if piece.starts_control() {
                statements = outer.pop()?;
            }
            nodes.extend((statements > 0).then_some(Node::Sequence));
            statements += 1;
            if statements > limits.block {
                return None;
            }
        }
        nodes.reverse();
        let program = Program { nodes };
        (FRAME_TOKENS + 1..=limits.tokens as usize)
            .contains(&program.token_count())
            .then_some(program)
    }
}
