//! CSV files, which people may have opened in pandas or a spreadsheet and saved again.

use super::replace;
use crate::error::InFile;
use crate::{Error, Result};
use csv::StringRecord;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Follows a log as it is read. It joins a row that was cut short, or else is a row of its own, so
/// the last row never counts.
const PAST_THE_END: &[u8] = b"?";

pub fn write_csv(path: &Path, rows: impl IntoIterator<Item: Serialize>) -> Result<()> {
    replace(path, |file| {
        let mut writer = csv::Writer::from_writer(file);
        rows.into_iter().try_for_each(|row| writer.serialize(row))?;
        writer.flush()
    })
}

/// Columns are found by their names.
pub fn read_csv<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    read_rows(path)?.collect()
}

/// The same, a row at a time.
pub fn read_rows<T: DeserializeOwned>(path: &Path) -> Result<impl Iterator<Item = Result<T>>> {
    let (columns, records) = open(path, b"")?;
    Ok(records.filter_map(move |record| columns.read(record).in_file(path).transpose()))
}

/// The whole rows of a [`Log`](super::Log), one at a time. There are none if it does not exist.
pub fn read_log<T: DeserializeOwned>(path: &Path) -> Result<impl Iterator<Item = Result<T>>> {
    let opened = path.try_exists().in_file(path)?.then(|| open(path, PAST_THE_END)).transpose()?;
    let rows = opened.into_iter().flat_map(move |(columns, records)| {
        let mut records = records.peekable();
        std::iter::from_fn(move || match (records.next()?, records.peek()) {
            (Ok(last), None) if last.as_slice().contains(['\n', '\r']) => {
                Some(Err(Error::file(path, format!("line {}: a \" is not closed", line(&last)))))
            }
            (Ok(_), None) => None,
            (record, _) => Some(columns.read(record).in_file(path)),
        })
    });
    Ok(rows.filter_map(Result::transpose))
}

/// Every row of a file that may lack a header, with its line. The first is in lower case.
pub fn read_fields(path: &Path) -> Result<Vec<(u64, StringRecord)>> {
    let (columns, records) = open(path, b"")?;
    let rows = std::iter::once(Ok((1, columns.tidy(columns.names.clone())))).chain(records.map(
        |record| {
            let record = record.in_file(path)?;
            Ok((line(&record), columns.tidy(record)))
        },
    ));
    rows.filter(|row| !row.as_ref().is_ok_and(|(_, fields)| fields.as_slice().trim().is_empty()))
        .collect()
}

/// The names in a file's header, in lower case.
pub fn column_names(path: &Path) -> Result<StringRecord> {
    Ok(open(path, b"")?.0.names)
}

struct Columns {
    names: StringRecord,
    /// Spreadsheets put semicolons between fields where numbers have a decimal comma.
    has_decimal_commas: bool,
}

fn open(
    path: &Path,
    suffix: &'static [u8],
) -> Result<(Columns, impl Iterator<Item = csv::Result<StringRecord>> + use<>)> {
    let file = || File::open(path).in_file(path);
    let header = crate::text::lines(file()?).next().and_then(Result::ok).unwrap_or_default().1;
    let delimiter = header.bytes().find(|byte| b",;\t".contains(byte)).unwrap_or(b',');
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .flexible(true)
        .from_reader(crate::text::decoded(file()?).chain(suffix));
    let names = reader.headers().in_file(path)?.iter().map(|name| name.trim().to_lowercase());
    let columns = Columns { names: names.collect(), has_decimal_commas: delimiter != b',' };
    Ok((columns, reader.into_records()))
}

impl Columns {
    fn tidy(&self, record: StringRecord) -> StringRecord {
        if self.has_decimal_commas || record.iter().any(|field| field != field.trim()) {
            return record.iter().map(|field| field.trim().replace(',', ".")).collect();
        }
        record
    }

    /// `None` for an empty row.
    fn read<T: DeserializeOwned>(
        &self,
        record: csv::Result<StringRecord>,
    ) -> Result<Option<T>, String> {
        let record = record.map_err(|error| error.to_string())?;
        let (line, fields, columns) = (line(&record), record.len(), self.names.len());
        if record.as_slice().trim().is_empty() {
            return Ok(None);
        } else if fields != columns {
            return Err(format!("line {line} has {fields} fields, and the header has {columns}"));
        }
        self.tidy(record).deserialize(Some(&self.names)).map(Some).map_err(|error| {
            match error.kind() {
                csv::ErrorKind::Deserialize { err, .. } => {
                    let column =
                        err.field().map(|index| format!(", `{}`", &self.names[index as usize]));
                    format!("line {line}{}: {}", column.unwrap_or_default(), err.kind())
                }
                _ => error.to_string(),
            }
        })
    }
}

fn line(record: &StringRecord) -> u64 {
    record.position().map_or(0, |position| position.line().max(position.record() + 1))
}
