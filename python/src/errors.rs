//! The library's errors as exceptions, and Ctrl-C.

use karel_gpu::Error;
use pyo3::exceptions::{PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use std::ops::ControlFlow;

pyo3::create_exception!(
    karel_gpu,
    ProgramError,
    PyValueError,
    "A text is no program. It has a `line` and a `column`."
);
pyo3::create_exception!(
    karel_gpu,
    DeviceError,
    PyRuntimeError,
    "There is no GPU, or it has failed."
);

/// An error of either side, so that `?` takes both.
pub enum Fault {
    Library(Error),
    Python(PyErr),
}

pub type Result<T> = std::result::Result<T, Fault>;

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Library(error)
    }
}

impl From<karel_gpu::lang::SyntaxError> for Fault {
    fn from(error: karel_gpu::lang::SyntaxError) -> Self {
        Self::Library(error.into())
    }
}

impl From<PyErr> for Fault {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Fault> for PyErr {
    fn from(fault: Fault) -> Self {
        let error = match fault {
            Fault::Python(error) => return error,
            Fault::Library(error) => error,
        };
        let message = error.to_string();
        match error {
            Error::Syntax(place) => Python::attach(|python| {
                let error = ProgramError::new_err(message);
                let set = |(name, number)| error.value(python).setattr(name, number);
                [("line", place.line), ("column", place.column)]
                    .into_iter()
                    .try_for_each(set)
                    .err()
                    .unwrap_or(error)
            }),
            // Python picks the subclass, such as `FileNotFoundError`, by the kind.
            Error::File { io: Some(io), .. } => std::io::Error::new(io.kind(), message).into(),
            Error::Threads(_) => PyOSError::new_err(message),
            Error::Invalid(_) | Error::Content(_) | Error::File { .. } => {
                PyValueError::new_err(message)
            }
            Error::NoAdapter | Error::Gpu(_) | Error::WrongAnswer(_) => {
                DeviceError::new_err(message)
            }
            _ => PyRuntimeError::new_err(message),
        }
    }
}

pub fn invalid<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::Invalid(message.into()).into())
}

/// Raises `KeyboardInterrupt` if Ctrl-C has been pressed. Call it between parts of long work, on the caller's thread.
pub fn check_signals() -> PyResult<()> {
    Python::attach(|python| python.check_signals())
}

/// Runs `work` without the GIL. It gets a callback to call often, which tells it to stop after Ctrl-C.
pub fn interruptible<T: Send>(
    python: Python,
    work: impl FnOnce(&mut dyn FnMut() -> ControlFlow<()>) -> karel_gpu::Result<T> + Send,
) -> Result<T> {
    python.detach(|| {
        let (mut signal, mut checked) = (None, std::time::Instant::now());
        let result = work(&mut || {
            // Taking the GIL can cost milliseconds while another thread runs Python.
            if checked.elapsed().as_millis() >= 50 {
                (signal, checked) = (check_signals().err(), std::time::Instant::now());
            }
            if signal.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        signal.map_or(result.map_err(Fault::from), |signal| Err(signal.into()))
    })
}

/// Passes a device's `notice` on as a `UserWarning`. The work that sent it goes on, even if warnings are errors.
pub fn warn(notice: &str) {
    Python::attach(|python| {
        let warned =
            python.import("warnings").and_then(|warnings| warnings.call_method1("warn", (notice,)));
        warned.err().into_iter().for_each(|error| error.write_unraisable(python, None));
    });
}
