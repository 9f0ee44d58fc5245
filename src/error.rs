//! The library's error type.

use crate::lang::SyntaxError;

/// The result of a library call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a library call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value that the caller chose is unknown, impossible or past a limit.
    #[error("{0}")]
    Invalid(String),
    /// Text is not a program.
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    /// A GPU was asked for and there is none.
    #[error("no GPU adapter found: install a Vulkan, Metal or DirectX 12 driver, or use the CPU")]
    NoAdapter,
    /// The GPU or its driver failed.
    #[error("the GPU failed: {0}")]
    Gpu(String),
    /// The worker threads could not be started.
    #[error("cannot start the worker threads: {0}")]
    Threads(String),
}

/// Refuses a `value` outside `1..=most`, calling it `name`.
pub(crate) fn check_count(name: &str, value: u64, most: u64) -> Result<()> {
    if (1..=most).contains(&value) {
        return Ok(());
    }
    Err(Error::Invalid(format!("{name} must be from 1 to {most}, not {value}")))
}
