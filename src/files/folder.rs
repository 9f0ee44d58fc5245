//! Versioned formats, and folders that hold one job and have one writer.

use super::first_foreign_file;
use super::lease::{Lease, Terms};
use crate::error::InFile;
use crate::{Error, Result};
use serde_json::{Value, json};
use std::fs::{File, TryLockError};
use std::path::Path;

const LOCK_FILE: &str = ".lock";

/// A kind of file or folder, which says so in a JSON header.
#[derive(Clone, Copy)]
pub struct Format {
    /// `karel-gpu`, and then what it is.
    pub name: &'static str,
    /// The one that is written. All earlier ones are read too.
    pub version: u32,
}

impl Format {
    fn noun(self) -> &'static str {
        self.name.trim_start_matches("karel-gpu ")
    }

    /// A header with the entries of `content`.
    pub fn stamp(self, content: Value) -> Value {
        let mut header = json!({
            "format": self.name,
            "format_version": self.version,
            "program_version": env!("CARGO_PKG_VERSION"),
        });
        for (key, value) in content.as_object().into_iter().flatten() {
            header[key] = value.clone();
        }
        header
    }

    pub fn check(self, header: &Value) -> Result<(), String> {
        let (noun, version) = (self.noun(), self.version);
        match (&header["format"], &header["format_version"], &header["program_version"]) {
            (Value::String(other), ..) if other != self.name && other.starts_with("karel-gpu ") => {
                Err(format!("not a {noun}: it is a {:.60}", other.escape_debug().to_string()))
            }
            (name, ..) if name != self.name => Err(format!("not a {noun}: it is not karel-gpu's")),
            (_, theirs, writer) if !(1..=version).any(|known| *theirs == known) => Err(format!(
                "karel-gpu {writer} wrote this {noun} in format version {theirs}, and this one reads up to version {version}"
            )),
            _ => Ok(()),
        }
    }

    /// Reads a file that is a header alone.
    pub fn read(self, path: &Path) -> Result<Value> {
        let text = std::fs::read_to_string(path).in_file(path)?;
        let header = serde_json::from_str(text.trim_start_matches('\u{feff}')).in_file(path)?;
        self.check(&header).in_file(path).map(|()| header)
    }
}

/// The right to write to a folder, which no other process has meanwhile.
#[derive(Debug)]
pub struct Claim {
    /// The folder's header, unless it is new.
    pub stored: Option<Value>,
    lease: Lease,
    _lock: Lock,
}

/// A locked file, and the process that locked it.
#[derive(Debug)]
struct Lock(File, u32);

impl Drop for Lock {
    fn drop(&mut self) {
        // Forked processes share the file, so closing it would not free it. Nor may they free it themselves.
        if self.1 == std::process::id() {
            let _ = self.0.unlock();
        }
    }
}

impl Claim {
    /// Leaves alone a folder that holds other files and no `header_file` of this `format`. `notify` is
    /// told if it has to wait.
    pub fn take(
        folder: &Path,
        header_file: &str,
        format: Format,
        notify: &dyn Fn(String),
    ) -> Result<Self> {
        let (header, noun) = (folder.join(header_file), format.noun());
        let read = || header.exists().then(|| format.read(&header)).transpose();
        if let (Some(name), None) = (first_foreign_file(folder, header_file)?, read()?) {
            let reason = format!("it holds {name:?} and is no {noun}; choose an empty or new one");
            return Err(Error::file(folder, reason));
        }
        std::fs::create_dir_all(folder).in_file(folder)?;
        let lock = File::create(folder.join(LOCK_FILE)).in_file(folder)?;
        // A lock answers at once, but on a cluster it may fail, or hold for this node alone.
        let lease = match lock.try_lock() {
            Err(TryLockError::WouldBlock) => None,
            locked => Lease::take(folder, locked.is_ok(), Terms::USUAL, notify)?,
        };
        let busy = || {
            Error::file(
                folder,
                format!("another process is writing to this {noun}, or this one has not closed it"),
            )
        };
        let lease = lease.ok_or_else(busy)?;
        Ok(Self { stored: read()?, lease, _lock: Lock(lock, std::process::id()) })
    }

    /// Call it before writing, since a claim can lapse.
    pub fn check(&self) -> Result<()> {
        self.lease.check()
    }
}

/// Says in which parameter two JSON objects first differ.
pub fn difference(stored: &Value, wanted: &Value) -> Option<String> {
    let names =
        [stored, wanted].into_iter().flat_map(|all| all.as_object()).flat_map(|all| all.keys());
    let name = names.into_iter().find(|&name| stored[name] != wanted[name])?;
    let [there, here] = [stored, wanted].map(|all| match &all[name] {
        Value::Null => "none".into(),
        value => value.to_string(),
    });
    Some(match there.len().max(here.len()) <= 120 {
        true => format!("`{name}` ({there} there, {here} here)"),
        false if stored[name].is_object() && wanted[name].is_object() => {
            format!("`{name}`, in {}", difference(&stored[name], &wanted[name])?)
        }
        false => format!("`{name}`"),
    })
}

pub fn check_same(stored: &Value, wanted: &Value) -> Result<(), String> {
    difference(stored, wanted).map_or(Ok(()), |what| {
        Err(format!(
            "it holds a run that differs in {what}; give the same, or choose another folder"
        ))
    })
}
