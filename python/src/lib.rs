//! The native module of the Python package. It converts values and errors, and leaves all else to the library.

#[path = "../../src/cli/mod.rs"]
mod cli;
mod convert;
mod errors;
mod experiments;
mod model;
mod on_device;
mod options;
mod problem;
mod program;
mod recorder;
mod scorer;
mod space;
mod trace;
mod tree;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        errors::{DeviceError, ProgramError},
        experiments::{report, search, simplify, solve, sweep},
        model::Model,
        problem::{Evaluation, Problem},
        program::Program,
        recorder::{Recorder, Run},
        space::Space,
        trace::Trace,
    };
    use pyo3::prelude::*;

    #[pymodule_export]
    #[expect(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    /// Runs the command `karel-gpu` with these arguments, and returns its exit code.
    #[pyfunction]
    fn main(python: Python, arguments: Vec<std::ffi::OsString>) -> u8 {
        python.detach(|| crate::cli::main(["karel-gpu".into()].into_iter().chain(arguments)))
    }
}
