//! The library's error type.

use crate::lang::SyntaxError;
use std::path::{Path, PathBuf};

/// The result of a library call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a library call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value that the caller chose is unknown, impossible or past a limit. The message has the names of
    /// parameters in backticks.
    #[error("{0}")]
    Invalid(String),
    /// Text is not a program.
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    /// Some input, such as a grammar, maps or a data set, cannot be used.
    #[error("{0}")]
    Content(String),
    /// A file or folder cannot be read, written or used.
    #[error("{}: {reason}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong.
        reason: String,
        /// The system's error, if that is the reason.
        io: Option<std::io::Error>,
    },
    /// This work needs the Cargo feature `latent`.
    #[error(
        "{0} needs a build with `--features latent`, which you add to `cargo install` or `cargo build`"
    )]
    MissingFeature(&'static str),
    /// A picture could not be drawn.
    #[error("cannot draw the picture: {0}")]
    Drawing(String),
    /// A GPU was asked for and there is none.
    #[error(
        "no GPU adapter found: install a Vulkan, Metal or DirectX 12 driver, ask Slurm for a GPU if this is its job, or use the CPU"
    )]
    NoAdapter,
    /// The GPU or its driver failed.
    #[error("the GPU failed: {0}")]
    Gpu(String),
    /// The CPU does not bear out an answer of this GPU, so its earlier ones are in doubt too.
    #[error("{0} gave a wrong answer, which points to a fault in its driver")]
    WrongAnswer(String),
    /// A check found that an engine gave a wrong result.
    #[error("the results of {0} differ from the reference interpreter's")]
    Mismatch(String),
    /// The caller's progress callback has stopped the work.
    #[error("the work was cancelled")]
    Cancelled,
    /// The worker threads could not be started.
    #[error("cannot start the worker threads: {0}")]
    Threads(String),
}

impl Error {
    pub(crate) fn file(path: &Path, reason: impl ToString) -> Self {
        Self::File { path: path.to_owned(), reason: reason.to_string(), io: None }
    }
}

/// Turns another error into one that names the file.
pub(crate) trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<Box<dyn std::error::Error>>> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|error| {
            let error = error.into();
            let reason = error.to_string();
            let io = error.downcast().map(|io| *io).or_else(|other| {
                match other.downcast::<csv::Error>().map(|csv| csv.into_kind()) {
                    Ok(csv::ErrorKind::Io(io)) => Ok(io),
                    _ => Err(()),
                }
            });
            Error::File { path: path.to_owned(), reason, io: io.ok() }
        })
    }
}

/// Refuses the first of the `parameters` that is given, unless it `is_of_use`, which it is on this `condition`.
pub(crate) fn refuse_unless(
    is_of_use: bool,
    condition: &str,
    parameters: &[(&str, bool)],
) -> Result<()> {
    match parameters.iter().find(|(_, is_given)| *is_given && !is_of_use) {
        Some((name, _)) => {
            Err(Error::Invalid(format!("`{name}` has no effect unless {condition}")))
        }
        None => Ok(()),
    }
}

/// Refuses a `value` outside `1..=most`, calling it `name`.
pub(crate) fn check_count(name: &str, value: u64, most: u64) -> Result<()> {
    if (1..=most).contains(&value) {
        return Ok(());
    }
    Err(Error::Invalid(format!("{name} must be from 1 to {most}, not {value}")))
}
