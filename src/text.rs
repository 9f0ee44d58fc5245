//! Reading text a line at a time, in bounded memory.

use crate::error::InFile;
use crate::{Error, Result};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use std::io::{BufRead, BufReader, Read};

/// The most bytes that a line of any input may have.
pub const MAX_LINE_BYTES: usize = 1 << 24;

/// A line without its end. Bytes that are not UTF-8 have become U+FFFD.
#[derive(Debug, Default)]
pub(crate) struct Line {
    /// Counted from 1.
    pub number: usize,
    pub text: String,
}

/// The lines of UTF-8, or of UTF-16 with a byte order mark. They end in LF, CRLF or CR, and each is
/// given as soon as its end has been read.
pub(crate) struct Lines<R> {
    reader: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    number: usize,
    is_after_cr: bool,
}

impl<R: Read> Lines<R> {
    pub fn new(source: R) -> Self {
        let reader = BufReader::with_capacity(1 << 16, decoded(source));
        Self { reader, number: 0, is_after_cr: false }
    }

    /// A fault comes with its line's number.
    pub fn next(&mut self) -> Result<Option<Line>, (usize, String)> {
        self.number += 1;
        let (number, mut bytes) = (self.number, Vec::new());
        let fault = |what: &str| Err((number, format!("the line {what}")));
        loop {
            let available = match self.reader.fill_buf() {
                Ok([]) if bytes.is_empty() => return Ok(None),
                Ok([]) => break,
                Ok(available) => available,
                Err(error) => return fault(&format!("cannot be read: {error}")),
            };
            if std::mem::take(&mut self.is_after_cr) && available[0] == b'\n' {
                self.reader.consume(1);
                continue;
            }
            let end = memchr::memchr3(b'\n', b'\r', 0, available);
            let (length, last) =
                end.map_or((available.len(), None), |at| (at, Some(available[at])));
            bytes.extend_from_slice(&available[..length]);
            self.reader.consume(length + usize::from(last.is_some()));
            self.is_after_cr = last == Some(b'\r');
            if last == Some(0) {
                return fault("holds a zero byte: this is binary data, and not UTF-8 text");
            } else if bytes.len() > MAX_LINE_BYTES {
                return fault(&format!("is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20));
            } else if last.is_some() {
                break;
            }
        }
        let text = String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
        Ok(Some(Line { number, text }))
    }
}

/// UTF-8 with no byte order mark, from UTF-8 or from UTF-16 with one.
pub(crate) fn decoded<R: Read>(source: R) -> DecodeReaderBytes<R, Vec<u8>> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// The lines of `source` with their numbers from 1, read as they are asked for. Stop at an error.
pub fn lines(source: impl Read) -> impl Iterator<Item = Result<(usize, String)>> {
    let mut lines = Lines::new(source);
    let fault = |(number, what)| Error::Content(format!("line {number}: {what}"));
    std::iter::from_fn(move || {
        Some(lines.next().transpose()?.map(|line| (line.number, line.text)).map_err(fault))
    })
}

/// The text of `source`, with line feeds alone and with blank lines for the fences of Markdown.
///
/// # Errors
/// If it cannot be read, or has more than so many bytes.
pub fn read_at_most(source: impl Read, most_bytes: usize) -> Result<String> {
    let mut text = String::new();
    for line in lines(source) {
        let (number, line) = line?;
        text.extend([if is_fence(&line) { "" } else { &line }, "\n"]);
        if text.len() > most_bytes {
            let limit = most_bytes >> 20;
            return Err(Error::Content(format!(
                "line {number}: it is larger than the limit of {limit} MiB"
            )));
        }
    }
    Ok(text)
}

/// Parses the text of the file at `path`, as [`read_at_most`] gives it.
///
/// # Errors
/// If it cannot be read or parsed. The error names the file.
pub fn parse_file<T: std::str::FromStr<Err = Error>>(
    path: &std::path::Path,
    most_bytes: usize,
) -> Result<T> {
    let file = std::fs::File::open(path).in_file(path)?;
    read_at_most(file, most_bytes).and_then(|text| text.parse()).in_file(path)
}

/// Spaces of every kind. Joining files leaves a byte order mark in front of each part, and text
/// from web pages may hold zero-width spaces.
pub fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}')
}

/// Whether the line opens or closes a code block of Markdown.
pub fn is_fence(line: &str) -> bool {
    let language = line.trim_matches(is_space).strip_prefix("```").map(str::trim_start);
    language.is_some_and(|name| name.chars().all(char::is_alphanumeric))
}
