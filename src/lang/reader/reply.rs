//! Programs in a language model's answer, which has prose around them and may have slips in them.

use super::entry::{Entry, Parsed, is_inside_function, is_python};
use crate::lang::lexer::program_starts;
use crate::lang::parser::parse_leniently;
use crate::lang::{Program, SyntaxError};
use itertools::Itertools;

/// Each program that begins in the `text`. One that only repeats the last in the other form is left out.
pub(super) fn read(text: &str) -> Vec<Parsed<Entry>> {
    let (mut entries, mut last) = (Vec::new(), None::<(Program, bool)>);
    let (mut line, mut column, mut counted) = (1, 0, 0);
    for (start, end) in program_starts(text).chain([text.len()]).tuple_windows() {
        for c in text[std::mem::replace(&mut counted, start)..start].chars() {
            (line, column) = if c == '\n' { (line + 1, 0) } else { (line, column + 1) };
        }
        let (rest, placed) = (&text[start..end], |error: SyntaxError| error.moved(line, column));
        let is_python = is_python(rest);
        let read = match is_python {
            true => {
                Program::from_python(function(rest, column)).map(|program| (program, Vec::new()))
            }
            false => parse_leniently(rest),
        };
        let this = read.as_ref().ok().map(|(program, _)| (program.clone(), is_python));
        if last
            .take()
            .zip(this.as_ref())
            .is_some_and(|((program, was_python), this)| (program, !was_python) == *this)
        {
            continue;
        }
        last = this;
        entries.push(read.map_err(placed).map(|(program, repairs)| {
            let mut entry = Entry::new(vec![program], line);
            let describe = |SyntaxError { line, column, message, .. }| {
                format!("line {line}, column {column}: {message}")
            };
            entry.origin.repairs = repairs.into_iter().map(placed).map(describe).collect();
            entry
        }));
    }
    entries
}

/// The lines of the Python function at the start of `text`, whose header has this `indent`.
fn function(text: &str, indent: usize) -> &str {
    let mut lines = text.split_inclusive('\n');
    let header = lines.next().map_or(0, str::len);
    &text[..header
        + lines.take_while(|line| is_inside_function(line, indent)).map(str::len).sum::<usize>()]
}
