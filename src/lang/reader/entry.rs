//! What every reader gives: one program, or one list of them, with what its file says about it.

use crate::lang::parser::parse_all;
use crate::lang::{Program, SyntaxError};

pub(super) type Parsed<T> = Result<T, SyntaxError>;

/// What a file says about a program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin {
    /// The line on which it starts, counted from 1.
    pub line: usize,
    /// Its row's `task`.
    pub task: Option<String>,
    /// Its row's `seed`.
    pub seed: Option<u64>,
    /// What its JSON says of the problem that it was found on, such as `height` and `crashable`.
    pub problem: serde_json::Map<String, serde_json::Value>,
    /// The slips that were mended in it, each with its place.
    pub repairs: Vec<String>,
}

pub(super) struct Entry {
    /// At least one.
    pub programs: Vec<Program>,
    pub origin: Origin,
    /// The characters before it on its line.
    pub indent: usize,
    /// A row of a table is a policy by itself.
    pub is_row: bool,
    /// So is a list in JSON, of which this is the first.
    pub starts_list: bool,
}

impl Entry {
    pub fn new(programs: Vec<Program>, line: usize) -> Self {
        Self {
            programs,
            origin: Origin { line, ..Origin::default() },
            indent: 0,
            is_row: false,
            starts_list: false,
        }
    }
}

/// Text that should be one program or list, and where it starts.
#[derive(Default)]
pub(super) struct Piece {
    pub text: String,
    pub line: usize,
    /// The characters before it on that line.
    pub indent: usize,
}

impl Piece {
    /// Reads it in Karel's own language or in the Python form.
    pub fn parse(&self) -> Parsed<Entry> {
        let programs = match is_python(&self.text) {
            true => Program::from_python(&self.text).map(|program| vec![program]),
            false => parse_all(&self.text).map_err(|error| self.with_advice(error)),
        };
        programs
            .map(|programs| Entry { indent: self.indent, ..Entry::new(programs, self.line) })
            .map_err(|error| error.moved(self.line, self.indent))
    }

    /// Names the format that would work.
    fn with_advice(&self, mut error: SyntaxError) -> SyntaxError {
        let is_number = |word: &&str| word.parse::<u8>().is_ok();
        let words =
            || self.text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let is_prose = !crate::lang::lexer::holds_program(&self.text) && words().next().is_some();
        if is_prose && words().filter(is_number).count() >= 5 {
            error.message += IDS_ADVICE;
        } else if is_prose || super::reply::read(&self.text).iter().any(Result::is_ok) {
            error.message += ". For a language model's answer, give `format` reply";
        }
        error
    }

    pub fn fault(&self, message: String) -> SyntaxError {
        SyntaxError::new(&self.text, 0..0, message).moved(self.line, self.indent)
    }
}

/// pandas writes a whole number as `1.0` if its column has gaps.
pub(super) fn seed(text: &str) -> Option<u64> {
    text.trim_matches('"').trim_end_matches(".0").parse().ok()
}

pub(super) const IDS_ADVICE: &str = ". For token ids, give `format` leaps-ids or prog-policies-ids";

/// Whether the text starts as the Python form does.
pub(super) fn is_python(text: &str) -> bool {
    let text = text.trim_start_matches(crate::text::is_space);
    let text = text.strip_prefix("```python").unwrap_or(text);
    let after = ["def", "run", "(", ")"]
        .iter()
        .try_fold(text, |rest, word| rest.trim_start().strip_prefix(word));
    after.is_some_and(|rest| rest.trim_start().starts_with([':', '-']))
}

/// Whether a `line` belongs to a Python function whose header has this many characters of `indent`.
pub(super) fn is_inside_function(line: &str, indent: usize) -> bool {
    let code = line.trim_start();
    !code.starts_with("```")
        && (code.is_empty() || code.starts_with('#') || line.len() - code.len() > indent)
}
