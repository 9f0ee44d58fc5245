//! Programs as the numbers of their tokens: one on a line, or one in each pair of square brackets.

use super::cursor::Cursor;
use super::entry::{Entry, Parsed};
use crate::lang::TokenIds;
use crate::text::{is_fence, is_space};
use std::io::Read;

/// What NumPy and PyTorch print around the numbers.
const WRAPPERS: [&str; 2] = ["array", "tensor"];

pub(super) fn next(cursor: &mut Cursor<impl Read>, vocabulary: TokenIds) -> Parsed<Option<Entry>> {
    loop {
        let mut piece = cursor.begin();
        let is_open = |text: &str| text.rfind('[').is_some_and(|at| !text[at..].contains(']'));
        let mut is_in_brackets = false;
        while !cursor.rest().contains(']')
            && (is_in_brackets || is_open(cursor.rest()))
            && cursor.extend(&mut piece)?
        {
            is_in_brackets = true;
        }
        piece.text += cursor.take(cursor.rest().find(']').map_or(cursor.rest().len(), |at| at + 1));
        let code = piece.text.split('#').next().filter(|code| !is_fence(code)).unwrap_or_default();
        let words = code.split(|c| is_space(c) || "[](),;\"".contains(c));
        let words = words
            .filter(|word| !word.is_empty() && !WRAPPERS.contains(word) && !word.contains('='));
        let number = |word: &str| {
            word.parse()
                .map_err(|_| piece.fault(format!("expected a token's number, found {word:.40?}")))
        };
        let ids = words.map(number).collect::<Parsed<Vec<i64>>>()?;
        if !ids.is_empty() {
            let fault = |error| {
                piece.fault(format!(
                    "these are no program in the ids of {}: {error}",
                    <&str>::from(vocabulary)
                ))
            };
            return vocabulary
                .program(&ids)
                .map(|program| Some(Entry::new(vec![program], piece.line)))
                .map_err(fault);
        } else if cursor.rest().is_empty() && !cursor.next_line()? {
            return Ok(None);
        }
    }
}
