//! Programs in a column of a CSV file, also as spreadsheets save it.
//!
//! The `csv` crate takes whole streams and keeps no places, while here rows lie among other text
//! and a fault must be shown at its column.

use super::lexer::holds_program;
use crate::text::is_space;
use std::ops::Range;

const DELIMITERS: [char; 3] = [',', ';', '\t'];
const COLUMN_NAMES: [&str; 2] = ["best_program", "program"];

#[derive(Clone, Copy)]
pub(super) struct Table {
    delimiter: char,
    pub columns: usize,
    program_column: usize,
    /// A bit for each of the first columns whose name allows that it holds some other program.
    other_programs: u64,
}

/// Follows a row's quotes, which count only around a whole field.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Quoting {
    /// At the start of a field, or after a closing quote, where another is a doubled one.
    #[default]
    MayOpen,
    Open,
    Plain,
}

impl Quoting {
    fn after(self, c: char, delimiter: char) -> Self {
        match (self, c) {
            (Self::Open, '"') => Self::MayOpen,
            (Self::Open, _) | (Self::MayOpen, '"') => Self::Open,
            _ if c == delimiter || (self == Self::MayOpen && is_space(c)) => Self::MayOpen,
            _ => Self::Plain,
        }
    }
}

/// The bytes of each field, without the spaces and quotes around it.
fn fields(row: &str, delimiter: char) -> impl Iterator<Item = Range<usize>> {
    let (mut quoting, mut start) = (Quoting::default(), 0);
    let is_boundary = move |c: char| {
        quoting = quoting.after(c, delimiter);
        c == delimiter && quoting != Quoting::Open
    };
    let is_padding = |c: char| is_space(c) || c == '"';
    row.split(is_boundary).map(move |field| {
        let first = start + field.len() - field.trim_start_matches(is_padding).len();
        start += field.len() + 1;
        first..first + field.trim_matches(is_padding).len()
    })
}

impl Table {
    pub fn from_header(line: &str) -> Option<Self> {
        let with = |(name, delimiter): (&str, char)| {
            let names = || fields(line, delimiter).map(|field| line[field].to_ascii_lowercase());
            let program_column = names().position(|title| title == name)?;
            let others = (0..64)
                .zip(names())
                .filter(|(_, title)| title != name && title.contains("program"));
            let other_programs = others.map(|(column, _)| 1 << column).sum();
            Some(Self { delimiter, columns: names().count(), program_column, other_programs })
        };
        itertools::iproduct!(COLUMN_NAMES, DELIMITERS)
            .find_map(with)
            .filter(|_| !holds_program(line))
    }

    /// For a row of a search's log that has come without its header.
    pub fn of_bare_log(line: &str) -> Option<Self> {
        let with = |delimiter| {
            let mut texts = fields(line, delimiter).map(|field| &line[field]);
            texts.next()?.parse::<u64>().ok()?;
            texts.next()?.replace(',', ".").parse::<f64>().ok()?;
            texts.next().map(|_| Self {
                delimiter,
                columns: 3,
                program_column: 2,
                other_programs: 0,
            })
        };
        let first = line.trim_start_matches(|c| is_space(c) || c == '"');
        DELIMITERS
            .into_iter()
            .filter(|_| first.starts_with(|c: char| c.is_ascii_digit()))
            .find_map(with)
    }

    /// False for a plain program that follows the table, or a heading that passed for one.
    pub fn could_hold(self, line: &str) -> bool {
        match self.columns {
            1 => line.starts_with('"'),
            _ => {
                fields(line, self.delimiter).nth(1).is_some()
                    || self.follow(Quoting::default(), line) == Quoting::Open
            }
        }
    }

    /// The quoting after one more line of a row.
    pub fn follow(self, quoting: Quoting, line: &str) -> Quoting {
        line.chars().fold(quoting, |quoting, c| quoting.after(c, self.delimiter))
    }

    /// Where a row's program is.
    pub fn program(self, row: &str) -> Result<Range<usize>, String> {
        let (all, columns) = (|| fields(row, self.delimiter), self.columns);
        let is_stray = |&(column, ref field): &(usize, Range<usize>)| {
            let is_allowed = column == self.program_column
                || (column < 64 && self.other_programs >> column & 1 != 0);
            !is_allowed && holds_program(&row[field.clone()])
        };
        if self.follow(Quoting::default(), row) == Quoting::Open {
            Err("the closing \" is missing".into())
        } else if all().count() < columns || all().skip(columns).any(|field| !field.is_empty()) {
            Err(format!("the row has {} fields, and its header has {columns}", all().count()))
        } else if let Some((column, _)) = all().enumerate().find(is_stray) {
            let (stray, stated) = (column + 1, self.program_column + 1);
            Err(format!("field {stray} holds a program, and the header puts it in field {stated}"))
        } else {
            Ok(all().nth(self.program_column).unwrap_or_default())
        }
    }
}
