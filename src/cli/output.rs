//! Writing to the standard streams. `println!` is of no use here: it panics on a closed pipe.

use anyhow::{Context, Result};
use std::fmt::Display;
use std::io::Write;

/// Writes a line of results to standard output.
pub fn line(text: impl Display) -> Result<()> {
    writeln!(std::io::stdout(), "{text}").context("cannot write to standard output")
}

/// Writes a JSON line to standard output.
pub fn json_line(value: &impl serde::Serialize) -> Result<()> {
    line(serde_json::to_string(value)?)
}

/// Writes a line to standard error. If that fails there is nowhere left to say so.
pub fn note(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{text}");
}
