//! Programs in plain text: bare or in quotes, on one line or on several, or as Python functions.

use super::cursor::Cursor;
use super::entry::{Parsed, Piece, is_inside_function};
use crate::lang::lexer::{Keyword, Token, next_token};
use crate::lang::parser::parse_all;
use crate::text::is_space;
use std::io::Read;
use std::ops::Range;

pub(super) const DEF: Token = Token::Keyword(Keyword::Def);
const QUOTES: [(char, char); 5] = [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’')];

fn tokens(text: &str) -> impl Iterator<Item = (Token, Range<usize>)> {
    let next = |from| Some(next_token(text, from)).filter(|(token, _)| *token != Token::End);
    std::iter::successors(next(0), move |(_, span)| next(span.end))
}

pub(super) fn first_token(text: &str) -> Token {
    next_token(text, 0).0
}

pub(super) fn holds(text: &str, wanted: Token) -> bool {
    tokens(text).any(|(token, _)| token == wanted)
}

pub(super) fn opening_quote(text: &str) -> Option<(char, char)> {
    QUOTES.into_iter().find(|(open, _)| text.trim_start_matches(is_space).starts_with(*open))
}

/// The text after what may stand between programs, as in a list or a spreadsheet's row. That includes a closing
/// fence at the end of the line.
pub(super) fn after_separators(text: &str) -> &str {
    let rest = text.trim_start_matches(|c| is_space(c) || ",;[]".contains(c));
    if rest.trim_end() == "```" { "" } else { rest }
}

/// Ends before the first line that is indented no more than the header.
pub(super) fn function(cursor: &mut Cursor<impl Read>) -> Parsed<Piece> {
    let (mut piece, indent) =
        (cursor.begin(), cursor.rest().len() - cursor.rest().trim_start().len());
    while cursor.extend(&mut piece)?
        && (is_inside_function(cursor.rest(), indent) || cursor.rest().trim() == "run()")
    {}
    Ok(piece)
}

/// A quote may be doubled or tripled.
pub(super) fn quoted(cursor: &mut Cursor<impl Read>, (open, close): (char, char)) -> Parsed<Piece> {
    let inside = cursor.rest().trim_start_matches(open);
    let mut count = (cursor.rest().len() - inside.len()) / open.len_utf8();
    if count == 2 && first_token(inside) != DEF {
        count = 1;
    }
    cursor.take(count * open.len_utf8());
    let (mut piece, closer) = (cursor.begin(), close.to_string().repeat(count));
    loop {
        if let Some(length) = cursor.rest().find(&closer) {
            piece.text += &cursor.take(length + closer.len())[..length];
            return Ok(piece);
        }
        if piece.text.is_empty() && !matches!(first_token(cursor.rest()), DEF | Token::End) {
            piece.text += cursor.take_rest();
            return Ok(piece);
        }
        let starts_another = |rest: &str| {
            rest.trim_start().strip_prefix(open).is_some_and(|rest| first_token(rest) == DEF)
        };
        if !cursor.extend(&mut piece)? || starts_another(cursor.rest()) {
            return Err(piece.fault(format!("the closing {close} is missing")));
        }
    }
}

/// Ends after `m)`, or before the next program. Any other text on those lines belongs to it. Also says whether
/// it has a fault and may go on in the next lines.
pub(super) fn bare(cursor: &mut Cursor<impl Read>) -> Parsed<(Piece, bool)> {
    let mut piece = cursor.begin();
    if first_token(cursor.rest()) != DEF {
        piece.text = cursor.take_rest().into();
        let may_go_on = holds(&piece.text, DEF) && !holds(&piece.text, Token::Close('m'));
        return Ok((piece, may_go_on));
    }
    loop {
        let (rest, is_first_line) = (cursor.rest(), piece.text.is_empty());
        let end = |(token, span): (Token, Range<usize>)| match (token, &rest[span.end..]) {
            (Token::Close('m'), after) => {
                let next = after_separators(after);
                let is_clean =
                    matches!(first_token(next), Token::End | DEF) || opening_quote(next).is_some();
                Some(if is_clean { span.end } else { rest.len() })
            }
            (DEF, after) => matches!(first_token(after), Token::Keyword(Keyword::Run) | Token::End)
                .then_some(span.start),
            _ => None,
        };
        let end = tokens(rest).skip(is_first_line.into()).find_map(end);
        if let Some(end) = end {
            piece.text += cursor.take(end);
            return Ok((piece, false));
        }
        // A process that waits for the answer to this line will send no more.
        let is_half_a_token =
            |(token, span): (Token, Range<usize>)| token == Token::Unknown && span.len() <= 2;
        if is_first_line
            && !tokens(rest).last().is_some_and(is_half_a_token)
            && parse_all(rest).is_err_and(|error| !error.is_at_end())
        {
            piece.text += cursor.take_rest();
            return Ok((piece, true));
        }
        if !cursor.extend(&mut piece)? || opening_quote(cursor.rest()).is_some() {
            return Ok((piece, false));
        }
    }
}
