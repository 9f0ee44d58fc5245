//! Programs in a language model's answer, which has prose around them and may have slips in them.

use super::entry::{Entry, Parsed, is_inside_function, is_python};
use crate::lang::lexer::program_starts;
use crate::lang::parser::parse_leniently;
use crate::lang::{Action, Program, SyntaxError};
use itertools::Itertools;

/// Each program that begins in the `text`. One that only repeats the last in the other form is left out.
pub(super) fn read(text: &str) -> Vec<Parsed<Entry>> {
    let (mut entries, mut last) = (Vec::new(), None::<(Program, bool)>);
    let (mut line, mut column, mut counted) = (1, 0, 0);
    let mut function_end = 0;
    for (start, end) in
        program_starts(text).merge(near_misses(text)).dedup().chain([text.len()]).tuple_windows()
    {
        // It is in a function's comment.
        if start < function_end {
            continue;
        }
        for c in text[std::mem::replace(&mut counted, start)..start].chars() {
            (line, column) = if c == '\n' { (line + 1, 0) } else { (line, column + 1) };
        }
        let (rest, placed) = (&text[start..end], |error: SyntaxError| error.moved(line, column));
        let is_python = is_python(rest);
        let read = match is_python {
            true => {
                let function = function(&text[start..], column);
                function_end = start + function.len();
                Program::from_python(function).map(|program| (program, Vec::new()))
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

/// Where lines start as a program with a wrong name does, so that it is reported.
fn near_misses(text: &str) -> impl Iterator<Item = usize> {
    let (mut end, mut follows_def) = (0, false);
    text.split_inclusive('\n').filter_map(move |line| {
        let code = line.trim_start_matches([' ', '\t', '`']).to_ascii_lowercase();
        let is_second_half = std::mem::replace(&mut follows_def, code.trim_end().ends_with("def"));
        end += line.len();
        let is_miss = (code.starts_with("def ") && (code.contains("m(") || code.contains("():")))
            || (code.starts_with("run m(") && !is_second_half);
        is_miss.then_some(end - code.len())
    })
}

/// The lines of the Python function at the start of `text`, whose header starts in this `column`.
fn function(text: &str, column: usize) -> &str {
    let mut lines = text.split_inclusive('\n');
    let header = lines.next().unwrap_or_default();
    // Prose may stand before the header.
    let body = lines
        .clone()
        .find(|line| !line.trim().is_empty())
        .filter(|_| header.trim_end().ends_with(':'));
    let indent = body.map_or(column, |line| {
        column.min((line.len() - line.trim_start().len()).saturating_sub(1))
    });
    // An action that has lost its indentation must be a fault, and not the function's end.
    let is_action = |line: &str| {
        Action::ALL.iter().any(|action| line.trim().strip_suffix("()") == Some(action.name()))
    };
    let inside = lines.take_while(|line| is_inside_function(line, indent) || is_action(line));
    &text[..header.len() + inside.map(str::len).sum::<usize>()]
}
