//! Finds the programs in text as people keep it, and gives each as soon as it has arrived.
//!
//! A line's start decides which reader takes it. A fault costs just its own entry, and memory does not grow with
//! the input.

mod cursor;
mod entry;
mod ids;
mod json;
mod plain;
mod reply;
mod table;

pub use entry::Origin;

use super::lexer::Token;
use super::{Composition, MAX_COMPOSED, Program, TokenIds};
use crate::text::{MAX_LINE_BYTES, is_fence, is_space};
use cursor::Cursor;
use entry::{Entry, Parsed, Piece, is_python};
use plain::{DEF, after_separators, first_token, holds, opening_quote};
use std::io::Read;
use table::{Splitter, Table};

/// How a file of programs is written.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::VariantArray,
    strum::IntoStaticStr,
    strum::EnumMessage,
)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum ProgramFormat {
    /// Plain text, lists, CSV, JSON or the Python form
    #[default]
    Auto,
    /// A language model's answer, with prose and slips
    Reply,
    /// Token ids in LEAPS's vocabulary
    LeapsIds,
    /// Token ids in that of prog_policies
    ProgPoliciesIds,
}

/// Reads all the programs of a text, in any form that [`read_programs`] takes.
///
/// # Errors
/// At the first place where the text is no program, or a program is past a limit.
pub fn parse_programs(text: &str) -> Parsed<Vec<Program>> {
    read_programs(text.as_bytes()).collect()
}

/// The programs of `source`, in any of the forms in docs/inputs.md that need no format named. A program with a
/// fault gives an error in its place. Binary data, or a line past the limit, gives a last error.
pub fn read_programs(source: impl Read) -> impl Iterator<Item = Parsed<Program>> {
    read_policies(source, ProgramFormat::Auto, false)
        .map(|read| Ok(read?.0.into_programs().remove(0)))
}

/// Like [`read_programs`], for lists that run as one policy. Each row of a table and each list in JSON is one,
/// and all other programs together make one.
pub fn read_compositions(source: impl Read) -> impl Iterator<Item = Parsed<Composition>> {
    read_policies(source, ProgramFormat::Auto, true).map(|read| Ok(read?.0))
}

/// Like [`read_compositions`] if they are to be `composed`, and else like [`read_programs`]. It takes any
/// `format`, and tells what the file says about each.
pub fn read_policies(
    source: impl Read,
    format: ProgramFormat,
    composed: bool,
) -> impl Iterator<Item = Parsed<(Composition, Origin)>> {
    let (mut reader, mut joined) = (Reader::new(source, format), None::<Entry>);
    let policy = move |Entry { programs, origin, indent, .. }| {
        let fault =
            |message| Piece { line: origin.line, indent, ..Piece::default() }.fault(message);
        if !composed && programs.len() > 1 {
            return Err(fault(format!(
                "this is a list of {} programs, which takes `compose`",
                programs.len()
            )));
        }
        let policy = Composition::new(programs)
            .map_err(|_| fault(format!("at most {MAX_COMPOSED} programs may be composed")))?;
        Ok((policy, origin))
    };
    let mut next = move || {
        while let Some(entry) = reader.next()? {
            match &mut joined {
                _ if entry.is_row || !composed => return Ok(Some(entry)),
                Some(_) if entry.starts_list => return Ok(joined.replace(entry)),
                Some(list) => {
                    list.programs.extend(entry.programs);
                    list.origin.repairs.extend(entry.origin.repairs);
                }
                None => joined = Some(entry),
            }
            if let Some(too_long) = joined.take_if(|list| list.programs.len() > MAX_COMPOSED) {
                return Ok(Some(too_long));
            }
        }
        Ok(joined.take())
    };
    std::iter::from_fn(move || Some(next().transpose()?.and_then(policy)))
}

struct Reader<R> {
    cursor: Cursor<R>,
    format: ProgramFormat,
    /// The rest of a reply or of a JSON value.
    ready: std::vec::IntoIter<Parsed<Entry>>,
    splitter: Splitter,
    /// That of the last header.
    table: Option<Table>,
    /// Whether the rest of a program may follow whose fault has been reported.
    is_in_faulty_program: bool,
}

impl<R: Read> Reader<R> {
    fn new(source: R, format: ProgramFormat) -> Self {
        let (ready, splitter) = Default::default();
        Self {
            cursor: Cursor::new(source),
            format,
            ready,
            splitter,
            table: None,
            is_in_faulty_program: false,
        }
    }

    fn next(&mut self) -> Parsed<Option<Entry>> {
        match self.format {
            ProgramFormat::Auto => self.next_of_any_form(),
            ProgramFormat::LeapsIds => ids::next(&mut self.cursor, TokenIds::Leaps),
            ProgramFormat::ProgPoliciesIds => ids::next(&mut self.cursor, TokenIds::ProgPolicies),
            ProgramFormat::Reply => {
                if self.cursor.next_line()? {
                    self.ready = reply::read(
                        &self.cursor.take_until("a reply", MAX_LINE_BYTES, |_| false)?.text,
                    )
                    .into_iter();
                }
                self.ready.next().transpose()
            }
        }
    }

    fn next_of_any_form(&mut self) -> Parsed<Option<Entry>> {
        loop {
            if let Some(entry) = self.ready.next() {
                return entry.map(Some);
            } else if self.cursor.is_at_line_start() {
                match self.whole_line()? {
                    None if self.ready.len() > 0 => continue,
                    None => {}
                    entry => return Ok(entry),
                }
            }
            let cursor = &mut self.cursor;
            cursor.take(cursor.rest().len() - after_separators(cursor.rest()).len());
            if let Some(quotes) = opening_quote(cursor.rest()) {
                return plain::quoted(cursor, quotes)?.parse().map(Some);
            } else if first_token(cursor.rest()) != Token::End {
                let piece;
                (piece, self.is_in_faulty_program) = plain::bare(cursor)?;
                return piece.parse().map(Some);
            } else if !cursor.next_line()? {
                return Ok(None);
            }
        }
    }

    /// Deals with a line that is anything but plain text to be cut into programs.
    fn whole_line(&mut self) -> Parsed<Option<Entry>> {
        let (text, line) = (self.cursor.rest(), self.cursor.line.number);
        // Most lines are one sound program and nothing else, and need no further look.
        if self.table.is_none()
            && text.starts_with("DEF")
            && let Ok(program) = text.parse()
        {
            self.is_in_faulty_program = false;
            self.cursor.line.text.clear();
            return Ok(Some(Entry::new(vec![program], line)));
        } else if is_python(text) {
            return plain::function(&mut self.cursor)?.parse().map(Some);
        }
        let row_or_none = |reader: &mut Self| {
            let known = reader
                .table
                .as_ref()
                .filter(|table| reader.splitter.is_row(table, reader.cursor.rest()));
            let bare =
                if known.is_none() { reader.splitter.bare_row(reader.cursor.rest()) } else { None };
            known
                .or(bare.as_ref())
                .map(|table| reader.splitter.row(table, &mut reader.cursor))
                .transpose()
        };
        let may_be_json = self.table.is_none() && self.cursor.returned.is_empty();
        if may_be_json
            && text.trim_start_matches(is_space).starts_with(['{', '['])
            && self.splitter.header(text).is_none()
        {
            self.ready = json::read(&mut self.cursor)?.unwrap_or_default().into_iter();
            Ok(None)
        } else if self.holds_no_entry() {
            self.cursor.take_rest();
            Ok(None)
        } else {
            row_or_none(self)
        }
    }

    /// Whether the line is a comment, a fence of Markdown, a table's header, or the rest of a faulty program.
    fn holds_no_entry(&mut self) -> bool {
        self.unwrap_row();
        let text = self.cursor.rest();
        let first = first_token(after_separators(text));
        // A cell such as `#N/A` starts no comment.
        let is_cell = text.strip_prefix('#').is_some_and(|rest| {
            let is_row = self.table.as_ref().is_some_and(|table| self.splitter.is_row(table, text));
            !rest.starts_with([' ', '#']) && (is_row || rest.starts_with([',', ';', '\t']))
        });
        if first == Token::End && !is_cell {
            return true;
        }
        let goes_on = text.starts_with(is_space) || matches!(first, Token::Close(_));
        if self.is_in_faulty_program
            && goes_on
            && !holds(text, DEF)
            && opening_quote(text).is_none()
        {
            self.is_in_faulty_program = !holds(text, Token::Close('m'));
            return true;
        }
        self.is_in_faulty_program = false;
        if first != DEF
            && let Some(table) = self.splitter.header(text)
        {
            self.table = Some(table);
            return true;
        }
        is_fence(text) || matches!(text.trim_matches(is_space), "sep=;" | "sep=,")
    }

    /// A spreadsheet that took a log for a single column puts each whole row in quotes.
    fn unwrap_row(&mut self) {
        let inside = self.cursor.rest().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let is_a_row = |text: &&str| {
            let mut table = || self.splitter.bare_row(text).or_else(|| self.splitter.header(text));
            !text.contains('"')
                && first_token(text) != DEF
                && table().is_some_and(|table| table.names.len() > 1)
        };
        if let Some(row) = inside.filter(is_a_row) {
            self.cursor.line.text = format!(" {row}");
        }
    }
}
