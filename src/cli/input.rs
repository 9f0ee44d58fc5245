//! Reading the user's files.

use super::values::choice;
use super::{output, usage_error};
use anyhow::{Context, Result, ensure};
use karel_gpu::experiment::{Experiment, Found, Setup};
use karel_gpu::lang::{
    Composition, Grammar, MAX_GRAMMAR_MIB, Origin, Program, ProgramFormat, SyntaxError,
    read_policies,
};
use karel_gpu::world::{MAX_MAPS_MIB, Maps, Rules, Size, Task};
use std::fs::File;
use std::io::{Cursor, IsTerminal};
use std::path::{Path, PathBuf};

/// A program or a list, or why there is none in its place.
pub type Read<T> = Result<T, SyntaxError>;
type Source = Box<dyn std::io::Read + Send>;

/// A program or a list, with what its file says about it.
pub type Policy = (Composition, Origin);

/// At least one program, and the line on which each starts.
pub type WithLines = (Vec<Program>, Vec<usize>);

#[derive(clap::Args)]
pub struct Programs {
    /// A file of programs, a search's log or a run folder, or `-` for standard input [default: -]
    file: Option<PathBuf>,
    /// Take this text in place of a file
    #[arg(long, value_name = "TEXT", conflicts_with = "file")]
    program: Option<String>,
    /// How the programs are written
    #[arg(long, value_parser = choice::<ProgramFormat>(), default_value = "auto", ignore_case = true)]
    format: ProgramFormat,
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

    /// The experiment of the run folder that was given, if one was.
    pub fn experiment(&self) -> Result<Option<Experiment>> {
        Ok(self.file.as_deref().filter(|path| path.is_dir()).map(Experiment::read).transpose()?)
    }

    pub fn read(&self) -> Result<WithLines> {
        all_programs(self.policies(false, Found::Best)?, &self.name())
    }

    /// Each program by itself, unless they are to be composed. Of a run folder, those that were `found`.
    pub fn policies(
        &self,
        compose: bool,
        found: Found,
    ) -> Result<impl Iterator<Item = Read<Policy>> + Send + use<>> {
        let source: Source = match (&self.program, self.experiment()?.zip(self.file.as_ref())) {
            (Some(text), _) => Box::new(Cursor::new(text.clone())),
            (None, Some((experiment, folder))) => open(&experiment.programs_file(folder, found)?)?,
            (None, None) => open(path_or_stdin(self.file.as_deref(), "programs, --program")?)?,
        };
        Ok(policies(source, self.format, compose, self.name()))
    }
}

/// A reply is expected to have slips, so they are noted and cost no more than their own program.
fn policies(
    source: Source,
    format: ProgramFormat,
    compose: bool,
    name: String,
) -> impl Iterator<Item = Read<Policy>> + Send {
    read_policies(source, format, compose).filter(move |read| match read {
        Ok((_, origin)) => {
            origin
                .repairs
                .iter()
                .for_each(|repair| output::note(format_args!("repaired: {name}: {repair}")));
            true
        }
        Err(fault) if format == ProgramFormat::Reply => {
            output::note(format_args!("passed over: {name}: {fault}"));
            false
        }
        Err(_) => true,
    })
}

pub fn programs_from(path: &Path, format: ProgramFormat) -> Result<WithLines> {
    all_programs(policies(open(path)?, format, false, name_of(path)), &name_of(path))
}

fn all_programs(policies: impl Iterator<Item = Read<Policy>>, name: &str) -> Result<WithLines> {
    let programs = policies
        .map(|read| read.map(|(policy, origin)| (policy.into_programs().remove(0), origin.line)));
    let programs: WithLines = programs.collect::<Read<_>>().with_context(|| name.to_owned())?;
    ensure!(!programs.0.is_empty(), "{name} is empty: it holds no program");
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

/// The task that a program's row names, which may be one of a `run`.
pub fn own_task(origin: &Origin, run: Option<&Setup>) -> Result<Task> {
    let missing = || {
        usage_error(format!(
            "give --task, since the program in line {} has no task beside it",
            origin.line
        ))
    };
    let name = origin.task.as_deref().ok_or_else(missing)?.trim();
    let of_run = run.and_then(|run| run.tasks.iter().copied().find(|task| task.name() == name));
    of_run.map_or_else(|| name.parse(), Ok).with_context(|| format!("line {}", origin.line))
}

/// Adds the problem that our own JSON gives for a program of this `task`. The first row of each task decides.
pub fn add_stated(setup: &mut Option<Setup>, task: Task, origin: &Origin) {
    #[derive(serde::Deserialize)]
    struct Stated {
        height: usize,
        width: usize,
        states: u32,
        crashable: bool,
        max_calls: u32,
        #[serde(default)]
        rules: Rules,
    }
    if origin.problem.is_empty() || setup.iter().any(|setup| setup.sizes.contains_key(&task)) {
        return;
    }
    let Ok(stated) = <Stated as serde::Deserialize>::deserialize(&origin.problem) else { return };
    let setup = setup.get_or_insert_with(|| {
        let mut setup = Setup::new(&[], stated.states);
        (setup.rules, setup.crashable, setup.max_calls) =
            (stated.rules, stated.crashable, Some(stated.max_calls));
        setup
    });
    setup.sizes.insert(task, Size::new(stated.height, stated.width));
    // Only the default limit differs between tasks.
    setup.max_calls.take_if(|&mut limit| limit != stated.max_calls);
}
