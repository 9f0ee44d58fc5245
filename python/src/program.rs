//! The class `Program`.

use crate::convert::{choice, one_or_more};
use crate::errors::Result;
use crate::tree;
use karel_gpu::lang::{self, TokenIds};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple, PyType};
use std::borrow::Cow;

/// A Karel program, such as `Program("DEF run m( move m)")`. It cannot be changed, and it can be hashed and
/// pickled. `str` gives its canonical text, and `len` its number of tokens.
///
/// A plain string works wherever a program does.
#[pyclass(frozen, eq, hash, module = "karel_gpu")]
#[derive(PartialEq, Eq, Hash)]
pub struct Program(pub lang::Program);

/// The program that `value` is or spells.
pub fn program<'a>(value: &'a Bound<PyAny>) -> Result<Cow<'a, lang::Program>> {
    if let Ok(program) = value.cast::<Program>() {
        Ok(Cow::Borrowed(&program.get().0))
    } else if let Ok(text) = value.cast::<PyString>() {
        Ok(Cow::Owned(text.to_string_lossy().parse()?))
    } else {
        let message = format!("expected a Program or its text, not {}", value.get_type().name()?);
        Err(PyTypeError::new_err(message).into())
    }
}

pub fn is_one_program(value: &Bound<PyAny>) -> bool {
    value.is_instance_of::<Program>() || value.is_instance_of::<PyString>()
}

/// One program, or an iterable of them. They can be read without the GIL, and none is copied.
pub fn shared_programs(value: &Bound<PyAny>) -> Result<Vec<Py<Program>>> {
    let share = |item: &Bound<PyAny>| {
        if let Ok(program) = item.cast::<Program>() {
            return Ok(program.clone().unbind());
        }
        // Parsing millions takes seconds.
        item.py().check_signals()?;
        Ok(Py::new(item.py(), Program(program(item)?.into_owned()))?)
    };
    if is_one_program(value) {
        Ok(vec![share(value)?])
    } else {
        one_or_more(value, usize::MAX, share)
    }
}

/// The library takes programs side by side. Copying a few at a time keeps them in the cache.
pub fn copies(programs: &[Py<Program>]) -> Vec<lang::Program> {
    programs.iter().map(|program| program.get().0.clone()).collect()
}

pub fn programs(value: &Bound<PyAny>) -> Result<Vec<lang::Program>> {
    shared_programs(value).map(|programs| copies(&programs))
}

/// The same, or those of the file that a `pathlib.Path` names.
pub fn programs_or_file(value: &Bound<PyAny>) -> Result<Vec<lang::Program>> {
    match value.extract::<std::path::PathBuf>() {
        Ok(path) if !is_one_program(value) => {
            let named = |error| karel_gpu::Error::Invalid(format!("{}: {error}", path.display()));
            let file = std::fs::File::open(&path).map_err(PyErr::from)?;
            Ok(lang::read_programs(file).collect::<std::result::Result<_, _>>().map_err(named)?)
        }
        _ => programs(value),
    }
}

#[pymethods]
impl Program {
    #[new]
    fn new(text: &Bound<PyAny>) -> Result<Self> {
        Ok(Self(program(text)?.into_owned()))
    }

    /// Reads a function `def run():` with calls such as `move()`, and `while`, `for`, `if`, `elif` and `else`.
    #[staticmethod]
    fn from_python(text: &str) -> Result<Self> {
        Ok(Self(lang::Program::from_python(text)?))
    }

    /// The program as such a function.
    fn to_python(&self) -> String {
        self.0.to_python()
    }

    /// Reads token ids in the `vocabulary` "leaps" or "prog_policies". Padding at the end is ignored.
    #[staticmethod]
    fn from_ids(ids: &Bound<PyAny>, vocabulary: &str) -> Result<Self> {
        let ids = one_or_more(ids, 1 << 20, |id| Ok(id.extract::<i64>()?))?;
        Ok(Self(choice::<TokenIds>("vocabulary", vocabulary)?.program(&ids)?))
    }

    /// The ids of its tokens in that `vocabulary`, without padding.
    fn to_ids(&self, vocabulary: &str) -> Result<Vec<u32>> {
        let ids = choice::<TokenIds>("vocabulary", vocabulary)?.of(&self.0)?;
        Ok(ids.into_iter().map(u32::from).collect())
    }

    /// Builds a program from its statements: names of actions, and `While`, `Repeat`, `If` and `IfElse`.
    #[staticmethod]
    fn from_tree(statements: &Bound<PyAny>) -> Result<Self> {
        Ok(Self(lang::Program::from_statements(&tree::read(statements)?)?))
    }

    /// Its statements, as `from_tree` takes them.
    fn to_tree<'py>(&self, python: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        tree::write(python, &self.0.statements())
    }

    /// Its text with one statement on each line.
    fn indented(&self) -> String {
        format!("{:#}", self.0)
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        format!("Program('{}')", self.0)
    }

    fn __len__(&self) -> usize {
        self.0.token_count()
    }

    fn __reduce__<'py>(&self, python: Python<'py>) -> (Bound<'py, PyType>, (String,)) {
        (python.get_type::<Self>(), (self.0.to_string(),))
    }

    /// A program's text has nothing that HTML would take for markup.
    fn _repr_html_(&self) -> String {
        format!("<pre>{:#}</pre>", self.0)
    }
}
