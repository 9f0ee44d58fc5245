//! Reading the user's files.

use super::usage_error;
use anyhow::{Context, Result, ensure};
use karel_gpu::experiment::Setup;
use karel_gpu::lang::{
    Composition, Grammar, MAX_GRAMMAR_MIB, Program, SyntaxError, read_compositions, read_programs,
};
use karel_gpu::world::{MAX_MAPS_MIB, Maps};
use std::fs::File;
use std::io::{Cursor, IsTerminal};
use std::path::{Path, PathBuf};

/// A program or a list, or why there is none in its place.
pub type Read<T> = Result<T, SyntaxError>;
type Source = Box<dyn std::io::Read + Send>;

#[derive(clap::Args)]
pub struct Programs {
    /// A file of programs or a search's log, or `-` for standard input [default: -]
    file: Option<PathBuf>,
    /// Take this text in place of a file
    #[arg(long, value_name = "TEXT", conflicts_with = "file")]
    program: Option<String>,
}

impl Programs {
    pub fn name(&self) -> String {
        match self.program {
            Some(_) => "--program".into(),
            None => name_of(self.file.as_deref().unwrap_or(Path::new("-"))),
        }
    }

    pub fn is_stdin(&self) -> bool {
        self.program.is_none() && self.file.as_ref().is_none_or(|path| path == "-")
    }

    fn source(&self) -> Result<Source> {
        match &self.program {
            Some(text) => Ok(Box::new(Cursor::new(text.clone()))),
            None => open(path_or_stdin(self.file.as_deref(), "programs, --program")?),
        }
    }

    /// At least one.
    pub fn read(&self) -> Result<Vec<Program>> {
        all_programs(self.source()?, &self.name())
    }

    /// Each program by itself, unless they are to be composed.
    pub fn policies(
        &self,
        compose: bool,
    ) -> Result<Box<dyn Iterator<Item = Read<Composition>> + Send>> {
        Ok(match compose {
            true => Box::new(read_compositions(self.source()?)),
            false => Box::new(
                read_programs(self.source()?).map(|program| program.map(Composition::from)),
            ),
        })
    }
}

/// At least one.
pub fn programs_from(path: &Path) -> Result<Vec<Program>> {
    all_programs(open(path)?, &name_of(path))
}

fn all_programs(source: Source, name: &str) -> Result<Vec<Program>> {
    let programs: Vec<_> =
        read_programs(source).collect::<Read<_>>().with_context(|| name.to_owned())?;
    ensure!(!programs.is_empty(), "{name} is empty: it holds no program");
    Ok(programs)
}

pub fn grammar(path: &Path, parse: impl Fn(&str) -> karel_gpu::Result<Grammar>) -> Result<Grammar> {
    parsed(path, MAX_GRAMMAR_MIB, parse)
}

pub fn maps(path: &Path) -> Result<Maps> {
    parsed(path, MAX_MAPS_MIB, str::parse)
}

/// The maps on which the tasks of `setup` are to be tested. Only here is the file's name known, for a map that
/// does not suit a task.
pub fn held_out_maps(path: Option<&Path>, setup: &Setup) -> Result<Option<Maps>> {
    let read = |path| {
        let maps = maps(path)?;
        let fitting = setup.held_out(Some(&maps)).map(|held_out| held_out.problems());
        fitting.transpose().with_context(|| name_of(path)).map(|_| maps)
    };
    path.map(read).transpose()
}

fn parsed<T>(
    path: &Path,
    most_mib: usize,
    parse: impl Fn(&str) -> karel_gpu::Result<T>,
) -> Result<T> {
    let text = karel_gpu::text::read_at_most(open(path)?, most_mib << 20);
    text.and_then(|text| parse(&text)).with_context(|| name_of(path))
}

/// A file, or standard input for `-`.
pub fn open(path: &Path) -> Result<Source> {
    if path == "-" {
        return Ok(Box::new(std::io::stdin()));
    }
    Ok(Box::new(File::open(path).with_context(|| format!("cannot read {}", name_of(path)))?))
}

/// The path of a command's main input, which is `what`.
pub fn path_or_stdin<'a>(path: Option<&'a Path>, what: &str) -> Result<&'a Path> {
    if path.is_none() && std::io::stdin().is_terminal() {
        return Err(usage_error(format!("give a file of {what} or `-` for standard input")));
    }
    Ok(path.unwrap_or(Path::new("-")))
}

pub fn name_of(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}
