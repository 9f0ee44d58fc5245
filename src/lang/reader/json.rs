//! Programs in JSON and JSON Lines.

use super::cursor::Cursor;
use super::entry::{Entry, IDS_ADVICE, Parsed, Piece, seed};
use super::table::PROGRAM_COLUMNS;
use crate::lang::lexer::holds_program;
use crate::text::{Line, is_fence};
use serde_json::Value;
use std::io::Read;

/// A value that spans several lines is read whole.
const MAX_DOCUMENT_BYTES: usize = 1 << 28;
/// Those that our own records describe their problem with.
const PROBLEM_FIELDS: [&str; 6] = ["height", "width", "states", "crashable", "max_calls", "rules"];

/// The entries of the JSON that starts on the cursor's line. `None` for a list that is no JSON, as Python prints
/// one. The cursor is then where it was.
pub(super) fn read(cursor: &mut Cursor<impl Read>) -> Parsed<Option<Vec<Parsed<Entry>>>> {
    let values = |text: &str| {
        // Python writes these for numbers that JSON does not have.
        let text = ["NaN", "-Infinity", "Infinity"].iter().fold(
            text.trim_start_matches(crate::text::is_space).to_owned(),
            |text, word| {
                if text.contains(word) { text.replace(word, "null") } else { text }
            },
        );
        serde_json::Deserializer::from_str(&text)
            .into_iter::<Value>()
            .collect::<Result<Vec<_>, _>>()
    };
    let (is_list, mut piece) = (!cursor.rest().trim_start().starts_with('{'), cursor.begin());
    let mut read = values(cursor.rest());
    // A line of JSON Lines that was cut short must not take the later lines with it.
    let is_opening = is_list || cursor.rest().trim_end().ends_with(['{', '[', ',']);
    if is_opening && read.as_ref().is_err_and(serde_json::Error::is_eof) {
        piece = cursor.take_until("a JSON value of several lines", MAX_DOCUMENT_BYTES, is_fence)?;
        read = values(&piece.text);
        if read.is_err() && is_list {
            cursor.returned = (piece.line..)
                .zip(piece.text.lines())
                .map(|(number, text)| Line { number, text: text.into() })
                .collect();
            return cursor.next_line().map(|_| None);
        }
    } else if read.is_err() && is_list {
        return Ok(None);
    }
    cursor.take_rest();
    let place = Piece { line: piece.line, ..Piece::default() };
    let values = read
        .map_err(|error| place.fault(format!("the JSON that starts here is damaged: {error}")))?;

    let mut entries = Vec::new();
    values.iter().for_each(|value| collect(value, true, &place, &mut entries));
    // `eval` ends its own output with means, which count the programs.
    if entries.is_empty() && !values.iter().all(|value| value["programs"].is_u64()) {
        let is_ids = values.iter().any(|value| value[0].is_u64() || value[0][0].is_u64());
        return Err(place
            .fault(format!("this JSON holds no program{}", if is_ids { IDS_ADVICE } else { "" })));
    }
    Ok(Some(entries))
}

/// A string counts as a program if it looks like one, or if it `is_outermost` or stands in a list of programs.
fn collect(value: &Value, is_outermost: bool, place: &Piece, entries: &mut Vec<Parsed<Entry>>) {
    let parse = |text: &str, number: usize| {
        let entry = Piece { text: text.into(), line: 1, indent: 0 }.parse();
        let entry = entry.map_err(|error| {
            place.fault(format!("in program {number} of this JSON, at its {error}"))
        })?;
        Ok(Entry::new(entry.programs, place.line))
    };
    let before = entries.len();
    match value {
        Value::Object(row)
            if let Some(text) =
                PROGRAM_COLUMNS.iter().find_map(|name| row.get(*name)?.as_str()) =>
        {
            entries.push(parse(text, entries.len() + 1).map(|mut entry| {
                (entry.origin.task, entry.origin.seed) = (
                    value["task"].as_str().map(String::from),
                    row.get("seed").and_then(|number| seed(&number.to_string())),
                );
                let stated = PROBLEM_FIELDS
                    .iter()
                    .filter_map(|&name| Some((name.to_owned(), row.get(name)?.clone())));
                entry.origin.problem = stated.collect();
                Entry { is_row: true, ..entry }
            }));
        }
        Value::Object(parts) => {
            parts.values().for_each(|part| collect(part, false, place, entries));
            if entries.len() == before
                && PROGRAM_COLUMNS.iter().any(|&name| parts.contains_key(name))
            {
                entries.push(Err(
                    place.fault(format!("program {} of this JSON is no text", before + 1))
                ));
            }
        }
        Value::Array(items) => {
            let lists_programs =
                is_outermost || items.iter().filter_map(Value::as_str).any(holds_program);
            items
                .iter()
                .for_each(|item| collect(item, lists_programs && item.is_string(), place, entries));
            if let Some(Ok(first)) = entries.get_mut(before) {
                first.starts_list = true;
            }
        }
        Value::String(text) if is_outermost || holds_program(text) => {
            entries.push(parse(text, entries.len() + 1))
        }
        _ => {}
    }
}
