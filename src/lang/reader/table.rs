//! Programs in a column of a CSV file, also as spreadsheets save it.

use super::cursor::Cursor;
use super::entry::{Entry, Parsed, Piece, seed};
use crate::lang::lexer::holds_program;
use crate::text::is_space;
use csv_core::{ReadFieldResult, Reader, ReaderBuilder};
use std::io::Read;

const DELIMITERS: [u8; 3] = [b',', b';', b'\t'];
/// The first of these columns that a table has holds its programs.
pub(super) const PROGRAM_COLUMNS: [&str; 2] = ["best_program", "program"];
/// The columns of rows that come without a header: a search's log, and numbered programs.
const BARE_ROWS: [&[&str]; 2] =
    [&["num_evaluations", "best_reward", "program"], &["id", "program"]];

#[derive(Clone)]
pub(super) struct Table {
    /// An index into `DELIMITERS`.
    delimiter: usize,
    pub names: Vec<String>,
    program_column: usize,
}

/// Rows lie among other text, so they are split one by one. It has a reader for each delimiter.
pub(super) struct Splitter([Reader; 3]);

impl Default for Splitter {
    fn default() -> Self {
        Self(DELIMITERS.map(|delimiter| ReaderBuilder::new().delimiter(delimiter).build()))
    }
}

impl Splitter {
    /// The fields without the spaces and quotes around them, or `None` if a quote is still open.
    fn fields(&mut self, row: &str, delimiter: usize) -> Option<Vec<String>> {
        let (reader, input) = (&mut self.0[delimiter], format!("{row}\n"));
        let (mut input, mut field, mut fields) =
            (input.as_bytes(), vec![0; row.len() + 2], Vec::new());
        reader.reset();
        while let (ReadFieldResult::Field { record_end }, read, written) =
            reader.read_field(input, &mut field)
        {
            fields.push(
                String::from_utf8_lossy(&field[..written])
                    .trim_matches(|c| is_space(c) || c == '"')
                    .into(),
            );
            input = &input[read..];
            if record_end {
                return Some(fields);
            }
        }
        None
    }

    /// The table whose header the `line` is.
    pub fn header(&mut self, line: &str) -> Option<Table> {
        let line = Some(line).filter(|line| !holds_program(line))?.to_ascii_lowercase();
        itertools::iproduct!(PROGRAM_COLUMNS, 0..DELIMITERS.len()).find_map(|(name, delimiter)| {
            let names = self.fields(line.contains(name).then_some(&line)?, delimiter)?;
            Some(Table {
                delimiter,
                program_column: names.iter().position(|title| title == name)?,
                names,
            })
        })
    }

    /// The table of a `line` that is a row with no header above it.
    pub fn bare_row(&mut self, line: &str) -> Option<Table> {
        let first = line.trim_start_matches(|c| is_space(c) || c == '"');
        // An id is one word with a digit, such as `7` or `prog_7`.
        let id = first.split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c)).next()?;
        id.contains(|c: char| c.is_ascii_digit()).then_some(())?;
        (0..DELIMITERS.len()).find_map(|delimiter| {
            // The program may be in a quote that goes on in the next line.
            let fields = self
                .fields(line, delimiter)
                .or_else(|| self.fields(&format!("{line}\""), delimiter))?;
            let is_number = |field: &String| field.replace(',', ".").parse::<f64>().is_ok();
            let names = match &fields[..] {
                [whole, ..] if whole != id => return None,
                [_, reward, program, ..] if is_number(reward) && !is_number(program) => {
                    BARE_ROWS[0]
                }
                [_, program, ..] if holds_program(program) => BARE_ROWS[1],
                _ => return None,
            };
            Some(Table {
                delimiter,
                names: names.iter().map(|&name| name.into()).collect(),
                program_column: names.len() - 1,
            })
        })
    }

    /// False for a plain program that follows the table, or a heading that passed for one.
    pub fn is_row(&mut self, table: &Table, line: &str) -> bool {
        match table.names.len() {
            1 => line.starts_with('"'),
            _ => self.fields(line, table.delimiter).is_none_or(|fields| fields.len() > 1),
        }
    }

    /// Reads the row that starts on the cursor's line.
    pub fn row(&mut self, table: &Table, cursor: &mut Cursor<impl Read>) -> Parsed<Entry> {
        let mut row = cursor.begin();
        let mut fields = self.fields(cursor.rest(), table.delimiter);
        while fields.is_none() && cursor.extend(&mut row)? {
            // An open quote stays open unless the next line, read as if it began with one, closes it.
            if self.fields(&format!("\"{}", cursor.rest()), table.delimiter).is_some() {
                fields = self.fields(&format!("{}{}", row.text, cursor.rest()), table.delimiter);
            }
        }
        row.text += cursor.take_rest();
        let fields = fields.ok_or_else(|| row.fault("the closing \" is missing".into()))?;
        table.check(&fields).map_err(|message| row.fault(message))?;

        let text = fields[table.program_column].clone();
        let indent = row.text[..row.text.rfind(&text).unwrap_or(0)].chars().count();
        let mut entry = Piece { text, indent, line: row.line }.parse()?;
        let field = |name| Some(&fields[table.names.iter().position(|title| title == name)?]);
        entry.origin.task = field("task").filter(|task| !task.is_empty()).cloned();
        entry.origin.seed = field("seed").and_then(|text| seed(text));
        Ok(Entry { is_row: true, ..entry })
    }
}

impl Table {
    /// A row with a delimiter too many or too few might give the wrong program.
    fn check(&self, fields: &[String]) -> Result<(), String> {
        let (columns, stated) = (self.names.len(), &self.names[self.program_column]);
        let may_hold_one = |column: usize| {
            column == self.program_column
                || (self.names[column].contains("program") && self.names[column] != *stated)
        };
        if fields.len() < columns || fields[columns..].iter().any(|field| !field.is_empty()) {
            Err(format!("the row has {} fields, and its header has {columns}", fields.len()))
        } else if let Some(stray) =
            (0..columns).find(|&column| !may_hold_one(column) && holds_program(&fields[column]))
        {
            Err(format!(
                "field {} holds a program, and the header puts it in field {}",
                stray + 1,
                self.program_column + 1
            ))
        } else {
            Ok(())
        }
    }
}
