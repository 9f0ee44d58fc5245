//! Files that an interruption cannot leave misleading: replaced whole, or grown by whole rows.

mod folder;
mod grouped;
mod lease;
mod log;
mod table;

pub use folder::{Claim, Format, check_same, difference};
pub use grouped::write_grouped;
pub use log::Log;
pub use table::{column_names, read_csv, read_fields, read_log, read_rows, write_csv};

use crate::Result;
use crate::error::InFile;
use serde::Serialize;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// Ends the name of a file while it is being written.
const PARTIAL_SUFFIX: &str = ".partial";

fn partial(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(PARTIAL_SUFFIX);
    name.into()
}

/// Removes a file, if it is there, and what is left of an attempt to write it.
pub fn remove(path: &Path) -> Result<()> {
    let present = [partial(path), path.to_owned()].into_iter().filter(|path| path.exists());
    present.into_iter().try_for_each(|path| std::fs::remove_file(&path).in_file(&path))
}

/// Puts what `write` writes at `path` in one step, making its folder if need be.
pub fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let partial = partial(path);
    let attempt = || {
        path.parent().map(std::fs::create_dir_all).transpose()?;
        let mut file = BufWriter::new(File::create(&partial)?);
        write(&mut file)?;
        file.into_inner()?.sync_data()?;
        std::fs::rename(&partial, path)
    };
    attempt().inspect_err(|_| drop(std::fs::remove_file(&partial))).in_file(path)
}

/// The name of a file that keeps `folder` from counting as new. Hidden files do not, and neither
/// does what is left of an attempt to write `first_file`.
pub fn first_foreign_file(folder: &Path, first_file: &str) -> Result<Option<String>> {
    if !folder.exists() {
        return Ok(None);
    }
    let entries = std::fs::read_dir(folder).in_file(folder)?.flatten();
    let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
    Ok(names
        .filter(|name| !name.starts_with('.') && *name != format!("{first_file}{PARTIAL_SUFFIX}"))
        .min())
}

pub fn read_at_most(path: &Path, limit: u64) -> Result<Vec<u8>> {
    use std::io::Read;
    let (file, mut bytes) = (File::open(path).in_file(path)?, Vec::new());
    if file.metadata().in_file(path)?.len() <= limit
        && file.take(limit + 1).read_to_end(&mut bytes).in_file(path)? as u64 <= limit
    {
        return Ok(bytes);
    }
    Err(crate::Error::file(path, format!("it is larger than the limit of {} MiB", limit >> 20)))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    replace(path, |file| {
        serde_json::to_writer_pretty(&mut *file, value)?;
        writeln!(file)
    })
}
