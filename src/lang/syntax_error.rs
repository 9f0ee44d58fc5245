//! A syntax error that shows its place in the text.

use std::fmt;
use std::ops::Range;

/// The characters of the line that are shown on each side of the fault, and of the fault itself.
const SHOWN: usize = 40;

/// Where text stops being a program, and why. It prints with the line and a mark under the place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    /// The line, counted from 1.
    pub line: usize,
    /// The character in that line, counted from 1.
    pub column: usize,
    /// What was expected and what was found.
    pub message: String,
    excerpt: String,
    is_at_end: bool,
}

impl SyntaxError {
    pub(super) fn new(text: &str, span: Range<usize>, message: String) -> Self {
        let earlier = &text[..span.start];
        let line_start = earlier.rfind(['\n', '\r']).map_or(0, |at| at + 1);
        let before = earlier[line_start..].trim_start_matches('\u{feff}');
        let from_fault = text[span.start..].split(['\n', '\r']).next().unwrap_or_default();

        let lead = match before.char_indices().nth_back(SHOWN) {
            Some((at, _)) => format!("...{}", printable(&before[at..], SHOWN + 1)),
            None => printable(before, SHOWN),
        };
        let indent = " ".repeat(lead.chars().count());
        let marks = "^".repeat(text[span.clone()].chars().take(SHOWN).count().max(1));
        // A line ends in LF, CRLF or CR.
        let line_ends = earlier.matches(['\n', '\r']).count() - earlier.matches("\r\n").count();
        Self {
            line: line_ends + 1,
            column: before.chars().count() + 1,
            message,
            is_at_end: span.is_empty(),
            excerpt: format!("  {lead}{}\n  {indent}{marks}", printable(from_fault, SHOWN)),
        }
    }

    /// The same fault, if its text starts on this `line` after so many characters.
    pub(super) fn moved(self, line: usize, indent: usize) -> Self {
        let column = self.column + if self.line == 1 { indent } else { 0 };
        Self { line: self.line + line - 1, column, ..self }
    }

    /// Whether more text could mend it.
    pub(super) fn is_at_end(&self) -> bool {
        self.is_at_end
    }

    pub(super) fn unexpected(text: &str, span: Range<usize>, expected: impl fmt::Display) -> Self {
        let found = match &text[span.clone()] {
            "" => super::lexer::Token::End.to_string(),
            "\u{fffd}" => "bytes that are not UTF-8; save the file in that encoding".into(),
            word => format!("`{}`", printable(word, SHOWN)),
        };
        Self::new(text, span, format!("expected {expected}, found {found}"))
    }
}

/// At most `most` characters of `text`, with nothing that a terminal would act on.
fn printable(text: &str, most: usize) -> String {
    let mut characters = text.chars().map(|c| match c {
        _ if c.is_whitespace() => ' ',
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    });
    let shown: String = characters.by_ref().take(most).collect();
    if characters.next().is_some() { shown + "..." } else { shown }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {}, column {}: {}", self.line, self.column, self.message)?;
        if self.excerpt.trim() == "^" { Ok(()) } else { write!(f, "\n{}", self.excerpt) }
    }
}

impl std::error::Error for SyntaxError {}
