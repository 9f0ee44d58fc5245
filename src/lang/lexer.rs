//! Splits text into tokens. No token needs a space before or after it, and case is ignored.

use super::{Action, Perception};
use crate::text::is_space;
use std::fmt;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token {
    Keyword(Keyword),
    Action(Action),
    Perception(Perception),
    /// An opening bracket with its letter, such as `w(`.
    Open(char),
    Close(char),
    /// A bracket with no letter, as in the thesis's `not(h)`.
    Bare(char),
    /// `R=n`; `None` if n does not fit.
    Count(Option<u32>),
    Unknown,
    End,
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Keyword(word) => write!(f, "`{}`", word.name()),
            Self::Action(action) => write!(f, "`{}`", action.name()),
            Self::Perception(perception) => write!(f, "`{}`", perception.name()),
            Self::Open(letter) => write!(f, "`{letter}(`"),
            Self::Close(letter) => write!(f, "`{letter})`"),
            Self::Bare(bracket) => write!(f, "`{bracket}`"),
            Self::Count(_) => f.write_str("a count such as `R=3`"),
            Self::Unknown => f.write_str("an unknown word"),
            Self::End => f.write_str("the end of the input"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Keyword {
    Def,
    Run,
    While,
    Repeat,
    If,
    IfElse,
    Else,
    Not,
}

impl Keyword {
    const fn name(self) -> &'static str {
        ["DEF", "run", "WHILE", "REPEAT", "IF", "IFELSE", "ELSE", "not"][self as usize]
    }
}

/// The first token at or after byte `from`, and the bytes that it spans.
#[inline]
pub(super) fn next_token(text: &str, from: usize) -> (Token, Range<usize>) {
    let mut rest = skip_space(&text[from..]);
    while matches!(rest.as_bytes(), [b'#', ..] | [b'/', b'/', ..]) {
        rest = skip_space(rest.trim_start_matches(|c| !ends_comment(c)));
    }
    if rest.is_empty() {
        return (Token::End, from..from);
    }
    let start = text.len() - rest.len();
    let bare = |bracket| Some((Token::Bare(bracket), rest.strip_prefix(bracket)?));
    match lettered_sign(rest).or_else(|| word(rest)).or_else(|| bare('(').or(bare(')'))) {
        Some((token, after)) => (token, start..text.len() - after.len()),
        None => (Token::Unknown, whole_word(text, start)),
    }
}

/// Word processors break lines in more ways than files do.
fn ends_comment(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Whether `DEF run` stands anywhere in the text, even in a comment.
pub(super) fn holds_program(text: &str) -> bool {
    program_starts(text).next().is_some()
}

/// The bytes at which it does.
pub(super) fn program_starts(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices(['D', 'd']).map(|(at, _)| at).filter(|&at| {
        word(&text[at..]).is_some_and(|(token, after)| {
            token == Token::Keyword(Keyword::Def)
                && word(skip_space(after))
                    .is_some_and(|next| next.0 == Token::Keyword(Keyword::Run))
        })
    })
}

#[inline(always)]
fn skip_space(text: &str) -> &str {
    // Most tokens follow one plain space, or none.
    match text.as_bytes() {
        [b'!'..=b'~', ..] => text,
        [b' ', b'!'..=b'~', ..] => &text[1..],
        _ => text.trim_start_matches(is_space),
    }
}

#[inline(always)]
fn word(text: &str) -> Option<(Token, &str)> {
    use {Action::*, Keyword::*, Perception::*};
    macro_rules! first_of {
        ($($kind:ident($word:ident)),*) => {
            None$(.or_else(|| {
                let (head, after) = text.split_at_checked($word.name().len())?;
                let is_it = head == $word.name() || head.eq_ignore_ascii_case($word.name());
                is_it.then_some((Token::$kind($word), after))
            }))*
        };
    }
    match text.as_bytes().first()?.to_ascii_lowercase() {
        b'd' => first_of!(Keyword(Def)),
        b'e' => first_of!(Keyword(Else)),
        b'f' => first_of!(Perception(FrontIsClear)),
        // The longer word wins.
        b'i' => first_of!(Keyword(IfElse), Keyword(If)),
        b'l' => first_of!(Perception(LeftIsClear)),
        b'm' => first_of!(Action(Move), Perception(MarkersPresent)),
        b'n' => first_of!(Perception(NoMarkersPresent), Keyword(Not)),
        b'p' => first_of!(Action(PickMarker), Action(PutMarker)),
        b'r' => first_of!(Keyword(Run), Keyword(Repeat), Perception(RightIsClear)),
        b't' => first_of!(Action(TurnLeft), Action(TurnRight)),
        b'w' => first_of!(Keyword(While)),
        _ => None,
    }
}

/// A bracket such as `w(`, or a count such as `R=3`.
#[inline(always)]
fn lettered_sign(text: &str) -> Option<(Token, &str)> {
    let letter =
        char::from(text.bytes().next().filter(u8::is_ascii_alphabetic)?.to_ascii_lowercase());
    let (sign, after) = skip_space(&text[1..]).split_at_checked(1)?;
    match (letter, sign) {
        (_, "(") => Some((Token::Open(letter), after)),
        (_, ")") => Some((Token::Close(letter), after)),
        ('r', "=") => {
            let number = skip_space(after);
            let after = number.trim_start_matches(|c: char| c.is_ascii_digit());
            let digits = &number[..number.len() - after.len()];
            (!digits.is_empty()).then(|| (Token::Count(digits.parse().ok()), after))
        }
        _ => None,
    }
}

/// The word around byte `at`, so that `moveForward` is reported whole and not as `Forward`.
fn whole_word(text: &str, at: usize) -> Range<usize> {
    let in_word = |c: char| c.is_alphanumeric() || "_=-".contains(c);
    let end = text.len() - text[at..].trim_start_matches(in_word).len();
    if end == at {
        return at..text.ceil_char_boundary(at + 1);
    }
    text[..at].trim_end_matches(in_word).len()..end
}
