//! Reading the user's files.

use super::usage_error;
use anyhow::{Context, Result, ensure};
use karel_gpu::lang::{Program, parse_programs};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Programs {
    /// A file of programs, or `-` for standard input [default: -]
    file: Option<PathBuf>,
    /// Take this text in place of a file
    #[arg(long, value_name = "TEXT", conflicts_with = "file")]
    program: Option<String>,
}

impl Programs {
    /// At least one.
    pub fn read(&self) -> Result<Vec<Program>> {
        match (&self.program, &self.file) {
            (Some(text), _) => programs_in(text, "--program"),
            (None, Some(path)) => programs_from(path),
            (None, None) if std::io::stdin().is_terminal() => {
                Err(usage_error("give a file of programs, `-` for standard input, or --program"))
            }
            (None, None) => programs_from(Path::new("-")),
        }
    }
}

pub fn programs_from(path: &Path) -> Result<Vec<Program>> {
    programs_in(&text_of(path)?, &name_of(path))
}

fn programs_in(text: &str, source: &str) -> Result<Vec<Program>> {
    let programs = parse_programs(text).with_context(|| source.to_owned())?;
    ensure!(!programs.is_empty(), "{source} is empty: it holds no program");
    Ok(programs)
}

/// A grammar or maps.
pub fn parsed<T: std::str::FromStr<Err = karel_gpu::Error>>(path: &Path) -> Result<T> {
    text_of(path)?.parse().with_context(|| name_of(path))
}

pub fn name_of(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}

fn text_of(path: &Path) -> Result<String> {
    let text = if path == "-" {
        std::io::read_to_string(std::io::stdin())
    } else {
        std::fs::read_to_string(path)
    };
    text.with_context(|| format!("cannot read {}", name_of(path)))
}
