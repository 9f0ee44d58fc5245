//! Finds the programs in text as people keep it, and gives each as soon as it has arrived.
//!
//! The text is cut into entries, which the parser then reads one by one. So a fault costs just its
//! own entry, and memory does not grow with the input.

use super::lexer::{Keyword, Token, next_token};
use super::parser::parse_all;
use super::table::{Quoting, Table};
use super::{Composition, MAX_COMPOSED, Program, SyntaxError};
use crate::text::{Line, Lines, MAX_LINE_BYTES, is_fence, is_space};
use std::io::Read;

type Parsed<T> = Result<T, SyntaxError>;

const DEF: Token = Token::Keyword(Keyword::Def);
const QUOTES: [(char, char); 5] = [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’')];

/// Reads all the programs of a text, in any form that [`read_programs`] takes.
///
/// # Errors
/// At the first place where the text is no program, or a program is past a limit.
pub fn parse_programs(text: &str) -> Parsed<Vec<Program>> {
    read_programs(text.as_bytes()).collect()
}

/// The programs of `source`: bare or in quotes, each on one line or on several, or in the column
/// `best_program` or `program` of a CSV file. A program with a fault gives an error in its place.
/// Binary data, or a line past the limit, gives a last error.
pub fn read_programs(source: impl Read) -> impl Iterator<Item = Parsed<Program>> {
    Reader::new(source).map(|entry| {
        let mut entry = entry?;
        if let Some(program) = entry.program {
            return Ok(program);
        }
        let [program] = entry.parse()?.try_into().map_err(|list: Vec<_>| {
            entry.fault(format!("this is a list of {} programs, which takes `compose`", list.len()))
        })?;
        Ok(program)
    })
}

/// Like [`read_programs`], for lists that run as one policy. Each row of a CSV file is a list, and
/// all other programs together make one.
pub fn read_compositions(source: impl Read) -> impl Iterator<Item = Parsed<Composition>> {
    let (mut reader, mut joined) = (Reader::new(source), Vec::new());
    let mut next = move || {
        for entry in reader.by_ref() {
            let (mut entry, mut row) = (entry?, Vec::new());
            let list = if entry.is_row { &mut row } else { &mut joined };
            list.extend(entry.parse()?);
            if list.len() > MAX_COMPOSED {
                return Err(entry.fault(format!("at most {MAX_COMPOSED} programs may be composed")));
            } else if entry.is_row {
                return Ok(Composition::new(row).ok());
            }
        }
        Ok(Composition::new(std::mem::take(&mut joined)).ok())
    };
    std::iter::from_fn(move || next().transpose())
}

/// Text that should be one program or list, and where it starts.
#[derive(Default)]
struct Entry {
    text: String,
    line: usize,
    /// The characters before it on that line.
    indent: usize,
    is_row: bool,
    /// It stands in place of the text, if that has been read already.
    program: Option<Program>,
}

impl Entry {
    fn parse(&mut self) -> Parsed<Vec<Program>> {
        if let Some(program) = self.program.take() {
            return Ok(vec![program]);
        }
        parse_all(&self.text).map_err(|error| error.moved(self.line, self.indent))
    }

    fn fault(&self, message: String) -> SyntaxError {
        SyntaxError::new(&self.text, 0..0, message).moved(self.line, self.indent)
    }
}

struct Reader<R> {
    lines: Lines<R>,
    line: Line,
    /// The bytes, and the characters, that have been taken of the line.
    taken: (usize, usize),
    table: Option<Table>,
    /// Whether the rest of a program may follow whose fault has been reported.
    is_in_faulty_program: bool,
    has_ended: bool,
}

fn tokens(text: &str) -> impl Iterator<Item = (Token, std::ops::Range<usize>)> {
    let next = |from| Some(next_token(text, from)).filter(|(token, _)| *token != Token::End);
    std::iter::successors(next(0), move |(_, span)| next(span.end))
}

fn first_token(text: &str) -> Token {
    next_token(text, 0).0
}

fn holds(text: &str, wanted: Token) -> bool {
    tokens(text).any(|(token, _)| token == wanted)
}

fn opening_quote(text: &str) -> Option<(char, char)> {
    QUOTES.into_iter().find(|(open, _)| text.trim_start_matches(is_space).starts_with(*open))
}

/// What may stand between programs, as in a list or a spreadsheet's row.
fn is_separator(c: char) -> bool {
    is_space(c) || c == ',' || c == ';'
}

impl<R: Read> Reader<R> {
    fn new(source: R) -> Self {
        let (lines, line) = (Lines::new(source), Line::default());
        Self {
            lines,
            line,
            taken: (0, 0),
            table: None,
            is_in_faulty_program: false,
            has_ended: false,
        }
    }

    fn rest(&self) -> &str {
        &self.line.text[self.taken.0..]
    }

    fn take(&mut self, bytes: usize) -> &str {
        let taken = &self.line.text[self.taken.0..][..bytes];
        self.taken = (self.taken.0 + bytes, self.taken.1 + taken.chars().count());
        taken
    }

    fn take_rest(&mut self) -> &str {
        self.take(self.rest().len())
    }

    fn skip_separators(&mut self) {
        let bytes = self.rest().len() - self.rest().trim_start_matches(is_separator).len();
        self.take(bytes);
    }

    /// Returns false at the end of the input.
    fn next_line(&mut self) -> Parsed<bool> {
        let line = if self.has_ended { Ok(None) } else { self.lines.next() };
        self.has_ended = !matches!(line, Ok(Some(_)));
        (self.line, self.taken) = Default::default();
        let fault = |(line, message)| Entry { line, ..Entry::default() }.fault(message);
        self.line = line.map_err(fault)?.unwrap_or_default();
        Ok(!self.has_ended)
    }

    /// Adds the rest of the line to `entry` and goes on to the next, if there is one.
    fn continue_entry(&mut self, entry: &mut Entry) -> Parsed<bool> {
        entry.text.extend([self.take_rest(), "\n"]);
        if entry.text.len() > MAX_LINE_BYTES {
            self.has_ended = true;
            let most = MAX_LINE_BYTES >> 20;
            return Err(entry.fault(format!("a program's text may have at most {most} MiB")));
        }
        self.next_line()
    }

    fn begin(&self) -> Entry {
        Entry { line: self.line.number, indent: self.taken.1, ..Entry::default() }
    }

    fn entry(&mut self) -> Parsed<Option<Entry>> {
        loop {
            if self.taken.0 == 0 && !self.line.text.is_empty() {
                if let Some(entry) = self.whole_line() {
                    return Ok(Some(entry));
                } else if self.skips_line() {
                    self.take_rest();
                } else if let Some(row) = self.row()? {
                    return Ok(Some(row));
                }
            }
            self.skip_separators();
            if let Some(quotes) = opening_quote(self.rest()) {
                return self.quoted(quotes).map(Some);
            } else if first_token(self.rest()) != Token::End {
                return self.bare().map(Some);
            } else if !self.next_line()? {
                return Ok(None);
            }
        }
    }

    /// Most lines are one sound program and nothing else, and need no further look.
    fn whole_line(&mut self) -> Option<Entry> {
        let text =
            Some(&self.line.text).filter(|text| self.table.is_none() && text.starts_with("DEF"))?;
        let entry = Entry { program: Some(text.parse().ok()?), ..self.begin() };
        (self.is_in_faulty_program, self.taken.0) = (false, text.len());
        Some(entry)
    }

    /// Whether the line holds no entry: a comment, a fence of Markdown, a table's header, or the
    /// rest of a faulty program.
    fn skips_line(&mut self) -> bool {
        self.unwrap_row();
        let text = &self.line.text;
        let first = first_token(text.trim_start_matches(is_separator));
        // A cell such as `#N/A` starts no comment.
        let is_cell = text.strip_prefix('#').is_some_and(|rest| {
            !rest.starts_with([' ', '#'])
                && (self.table.is_some_and(|table| table.could_hold(text))
                    || rest.starts_with([',', ';', '\t']))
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
        if first == DEF {
            return false;
        } else if let Some(table) = Table::from_header(text) {
            self.table = Some(table);
            return true;
        }
        is_fence(text) || matches!(text.trim_matches(is_space), "sep=;" | "sep=,")
    }

    /// A spreadsheet that took a log for a single column puts each whole row in quotes.
    fn unwrap_row(&mut self) {
        let inside = self.line.text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let is_a_row = |text: &&str| {
            !text.contains('"')
                && first_token(text) != DEF
                && Table::of_bare_log(text)
                    .or_else(|| Table::from_header(text))
                    .is_some_and(|table| table.columns > 1)
        };
        if let Some(row) = inside.filter(is_a_row) {
            self.line.text = format!(" {row}");
        }
    }

    /// The line's entry, if it is a row of a table.
    fn row(&mut self) -> Parsed<Option<Entry>> {
        let known = self.table.filter(|table| table.could_hold(&self.line.text));
        let Some(table) = known.or_else(|| Table::of_bare_log(&self.line.text)) else {
            return Ok(None);
        };
        let (mut row, mut quoting) = (self.begin(), table.follow(Quoting::default(), self.rest()));
        while quoting == Quoting::Open && self.continue_entry(&mut row)? {
            quoting = table.follow(quoting, self.rest());
        }
        row.text += self.take_rest();
        let field = table.program(&row.text).map_err(|message| row.fault(message))?;
        let indent = row.text[..field.start].chars().count();
        Ok(Some(Entry { text: row.text[field].into(), indent, is_row: true, ..row }))
    }

    /// A quote may be doubled or tripled.
    fn quoted(&mut self, (open, close): (char, char)) -> Parsed<Entry> {
        let inside = self.rest().trim_start_matches(open);
        let mut count = (self.rest().len() - inside.len()) / open.len_utf8();
        if count == 2 && first_token(inside) != DEF {
            count = 1;
        }
        self.take(count * open.len_utf8());
        let (mut entry, closer) = (self.begin(), close.to_string().repeat(count));
        loop {
            if let Some(length) = self.rest().find(&closer) {
                entry.text += &self.take(length + closer.len())[..length];
                return Ok(entry);
            }
            if entry.text.is_empty() && !matches!(first_token(self.rest()), DEF | Token::End) {
                entry.text += self.take_rest();
                return Ok(entry);
            }
            let starts_another = |rest: &str| {
                rest.trim_start().strip_prefix(open).is_some_and(|rest| first_token(rest) == DEF)
            };
            if !self.continue_entry(&mut entry)? || starts_another(self.rest()) {
                return Err(entry.fault(format!("the closing {close} is missing")));
            }
        }
    }

    /// Ends after `m)`, or before the next program. Any other text on those lines belongs to it.
    fn bare(&mut self) -> Parsed<Entry> {
        let mut entry = self.begin();
        if first_token(self.rest()) != DEF {
            entry.text = self.take_rest().into();
            self.is_in_faulty_program =
                holds(&entry.text, DEF) && !holds(&entry.text, Token::Close('m'));
            return Ok(entry);
        }
        loop {
            let (rest, is_first_line) = (self.rest(), entry.text.is_empty());
            let end = |(token, span): (Token, std::ops::Range<usize>)| {
                let after = &rest[span.end..];
                match token {
                    Token::Close('m') => {
                        let next = after.trim_start_matches(is_separator);
                        let is_clean = matches!(first_token(next), Token::End | DEF)
                            || opening_quote(next).is_some();
                        Some(if is_clean { span.end } else { rest.len() })
                    }
                    DEF => matches!(first_token(after), Token::Keyword(Keyword::Run) | Token::End)
                        .then_some(span.start),
                    _ => None,
                }
            };
            let end = tokens(rest).skip(is_first_line.into()).find_map(end);
            if let Some(end) = end {
                entry.text += self.take(end);
                return Ok(entry);
            }
            // A process that waits for the answer to this line will send no more.
            let is_half_a_token = |(token, span): (Token, std::ops::Range<usize>)| {
                token == Token::Unknown && span.len() <= 2
            };
            if is_first_line
                && !tokens(rest).last().is_some_and(is_half_a_token)
                && parse_all(rest).is_err_and(|error| !error.is_at_end())
            {
                entry.text += self.take_rest();
                self.is_in_faulty_program = true;
                return Ok(entry);
            }
            if !self.continue_entry(&mut entry)? || opening_quote(self.rest()).is_some() {
                return Ok(entry);
            }
        }
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = Parsed<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        self.entry().transpose()
    }
}
