//! A CSV file to which rows are added. No field holds a line break.

use super::table::{column_names, read_log};
use crate::error::InFile;
use crate::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

pub struct Log<T> {
    path: PathBuf,
    /// With its length when it was opened, which is not before there is a row for it.
    file: Option<(File, u64)>,
    /// Rows wait here, so that none is written a second time after a write that failed halfway.
    waiting: Vec<T>,
}

impl<T: Serialize + DeserializeOwned> Log<T> {
    pub fn new(path: PathBuf) -> Self {
        Self { path, file: None, waiting: Vec::new() }
    }

    pub fn append(&mut self, row: T) {
        self.waiting.push(row);
    }

    pub fn flush(&mut self) -> Result<()> {
        if self.waiting.is_empty() {
            return Ok(());
        }
        let mut writer = csv::Writer::from_writer(Vec::new());
        self.waiting.drain(..).try_for_each(|row| writer.serialize(row)).in_file(&self.path)?;
        let text =
            String::from_utf8(writer.into_inner().in_file(&self.path)?).in_file(&self.path)?;
        let (header, rows) = text.split_at(text.find('\n').map_or(0, |end| end + 1));
        let (file, _) = match &mut self.file {
            Some(file) => file,
            none => none.insert(Self::open(&self.path, header)?),
        };
        file.write_all(rows.as_bytes()).in_file(&self.path)
    }

    /// Removes the rows that it has added.
    pub fn discard(self) -> Result<()> {
        self.file.map_or(Ok(()), |(file, length)| file.set_len(length)).in_file(&self.path)
    }

    /// Drops a last row that was cut short.
    fn open(path: &Path, header: &str) -> Result<(File, u64)> {
        let open = || {
            path.parent().map(std::fs::create_dir_all).transpose()?;
            File::options().read(true).write(true).create(true).truncate(false).open(path)
        };
        let mut start = Vec::new();
        open()
            .and_then(|file| file.take(header.len() as u64).read_to_end(&mut start))
            .in_file(path)?;
        if !header.as_bytes().starts_with(&start) {
            Self::restore(path, header)?;
        }
        let at_end = |mut file: File| {
            let length = whole_rows_length(&mut file)?;
            file.set_len(length)?;
            file.seek(SeekFrom::Start(length))?;
            if length == 0 {
                file.write_all(header.as_bytes())?;
            }
            Ok((file, length.max(header.len() as u64)))
        };
        open().and_then(at_end).in_file(path)
    }

    /// Gives a file that was saved in another form its own again, so that new rows fit the old ones.
    fn restore(path: &Path, header: &str) -> Result<()> {
        // pandas leaves its index unnamed, and calls it `Unnamed: 0` when it reads that again.
        let is_known = |name: &&str| {
            name.is_empty()
                || name.starts_with("unnamed: ")
                || header.trim_end().split(',').any(|column| column == *name)
        };
        if let Some(name) = column_names(path)?.iter().find(|name| !is_known(name)) {
            let reason =
                format!("no rows can be added while it has the column {name:?}; remove that");
            return Err(Error::file(path, reason));
        }
        let rows = read_log::<T>(path)?;
        super::replace(path, |file| {
            file.write_all(header.as_bytes())?;
            let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(file);
            for row in rows {
                writer.serialize(row.map_err(io::Error::other)?)?;
            }
            writer.flush()
        })
    }
}

/// The bytes up to the last line break.
fn whole_rows_length(file: &mut File) -> io::Result<u64> {
    let mut end = file.metadata()?.len();
    while end > 0 {
        let start = end.saturating_sub(4096);
        let mut block = vec![0; (end - start) as usize];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut block)?;
        if let Some(at) = block.iter().rposition(|byte| matches!(byte, b'\n' | b'\r')) {
            return Ok(start + at as u64 + 1);
        }
        end = start;
    }
    Ok(0)
}
