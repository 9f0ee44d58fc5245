//! A place in text that is read a line at a time.

use super::entry::{Parsed, Piece};
use crate::text::{Line, Lines, MAX_LINE_BYTES};
use std::collections::VecDeque;
use std::io::Read;

pub(super) struct Cursor<R> {
    lines: Lines<R>,
    /// Lines that were read and put back.
    pub returned: VecDeque<Line>,
    pub line: Line,
    /// The bytes, and the characters, that have been taken of the line.
    taken: (usize, usize),
    has_ended: bool,
}

impl<R: Read> Cursor<R> {
    pub fn new(source: R) -> Self {
        let (returned, line, taken) = Default::default();
        Self { lines: Lines::new(source), returned, line, taken, has_ended: false }
    }

    pub fn is_at_line_start(&self) -> bool {
        self.taken.0 == 0 && !self.line.text.is_empty()
    }

    pub fn rest(&self) -> &str {
        &self.line.text[self.taken.0..]
    }

    pub fn take(&mut self, bytes: usize) -> &str {
        let taken = &self.line.text[self.taken.0..][..bytes];
        self.taken = (self.taken.0 + bytes, self.taken.1 + taken.chars().count());
        taken
    }

    pub fn take_rest(&mut self) -> &str {
        self.take(self.rest().len())
    }

    /// Returns false at the end of the input.
    pub fn next_line(&mut self) -> Parsed<bool> {
        (self.line, self.taken) = Default::default();
        let line = match self.returned.pop_front() {
            None if !self.has_ended => self.lines.next(),
            line => Ok(line),
        };
        self.has_ended |= !matches!(line, Ok(Some(_)));
        let fault = |(line, message)| Piece { line, ..Piece::default() }.fault(message);
        Ok(line.map_err(fault)?.map(|line| self.line = line).is_some())
    }

    /// An empty piece that starts here.
    pub fn begin(&self) -> Piece {
        Piece { text: String::new(), line: self.line.number, indent: self.taken.1 }
    }

    /// Adds the rest of the line to `piece` and goes on to the next, if there is one.
    pub fn extend(&mut self, piece: &mut Piece) -> Parsed<bool> {
        self.extend_within(piece, "a program's text", MAX_LINE_BYTES)
    }

    /// Takes `what` is left before the first line that `is_past` it.
    pub fn take_until(
        &mut self,
        what: &str,
        most_bytes: usize,
        is_past: fn(&str) -> bool,
    ) -> Parsed<Piece> {
        let mut piece = self.begin();
        while self.extend_within(&mut piece, what, most_bytes)? && !is_past(self.rest()) {}
        Ok(piece)
    }

    fn extend_within(&mut self, piece: &mut Piece, what: &str, most_bytes: usize) -> Parsed<bool> {
        piece.text.extend([self.take_rest(), "\n"]);
        if piece.text.len() > most_bytes {
            self.has_ended = true;
            return Err(piece.fault(format!("{what} may have at most {} MiB", most_bytes >> 20)));
        }
        self.next_line()
    }
}
