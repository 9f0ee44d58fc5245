//! Python's values as the library takes them, and its records as Python's.

use crate::errors::{Fault, Result, invalid};
use itertools::Itertools;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyFloat, PyString};
use std::path::PathBuf;

/// A whole number from 0 up, which may be written as `1e6`.
#[derive(Clone, Copy)]
pub struct Count<T>(pub T);

impl<T: TryFrom<u64>> FromPyObject<'_, '_> for Count<T> {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let number = match value.cast::<PyFloat>().map(|float| float.value()) {
            Ok(float) => Some(float as u64).filter(|&whole| whole as f64 == float),
            Err(_) => match value.extract::<u64>() {
                Err(error) if error.is_instance_of::<PyTypeError>(value.py()) => return Err(error),
                number => number.ok(),
            },
        };
        let count = number.and_then(|number| T::try_from(number).ok()).map(Self);
        count.ok_or_else(|| {
            PyValueError::new_err(format!("{} is negative, too large or no whole number", *value))
        })
    }
}

/// One value, or an iterable of at most `most`. A string is one value.
pub fn one_or_more<'py, T>(
    value: &Bound<'py, PyAny>,
    most: usize,
    convert: impl Fn(&Bound<'py, PyAny>) -> Result<T>,
) -> Result<Vec<T>> {
    let Some(items) = value.try_iter().ok().filter(|_| !value.is_instance_of::<PyString>()) else {
        return Ok(vec![convert(value)?]);
    };
    let values: Vec<T> =
        items.take(most.saturating_add(1)).map(|item| convert(&item?)).try_collect()?;
    if values.len() > most {
        invalid(format!("there may be at most {most} values"))
    } else {
        Ok(values)
    }
}

/// At least one, so that an empty list does not pass for the default.
pub fn counts<T: TryFrom<u64>>(value: &Bound<PyAny>, most: usize) -> Result<Vec<T>> {
    let counts = one_or_more(value, most, |item| Ok(item.extract::<Count<T>>()?.0))?;
    if counts.is_empty() { invalid("a list of numbers needs at least one") } else { Ok(counts) }
}

/// The variant of one of the library's enums that has this `name`.
pub fn choice<T>(parameter: &str, name: &str) -> Result<T>
where
    T: strum::VariantArray + Into<&'static str> + Copy,
{
    let is_named = |variant: &&T| name.replace('_', "-").eq_ignore_ascii_case((**variant).into());
    let names = || T::VARIANTS.iter().map(|&variant| variant.into()).join(", ");
    let unknown = || invalid(format!("`{parameter}` must be one of {}, not {name:?}", names()));
    T::VARIANTS.iter().find(is_named).map_or_else(unknown, |&variant| Ok(variant))
}

/// Parses a text of several lines, or else the file that `value` names.
pub fn text_or_file<T: std::str::FromStr<Err = karel_gpu::Error>>(
    value: &Bound<PyAny>,
    most_mib: usize,
) -> Result<T> {
    match value.extract::<String>() {
        Ok(text) if text.contains('\n') => Ok(text.parse()?),
        _ => Ok(karel_gpu::text::parse_file(&value.extract::<PathBuf>()?, most_mib << 20)?),
    }
}

/// Lists, dictionaries, strings and numbers.
pub fn to_python<'py>(
    python: Python<'py>,
    records: &impl serde::Serialize,
) -> Result<Bound<'py, PyAny>> {
    let text =
        serde_json::to_string(records).map_err(|error| PyValueError::new_err(error.to_string()))?;
    Ok(python.import("json")?.call_method1("loads", (text,))?)
}

/// The other way. NumPy's numbers and arrays count as Python's, and `1e3` as a whole number.
pub fn to_json(value: &Bound<PyAny>) -> Result<serde_json::Value> {
    let plain = pyo3::types::PyCFunction::new_closure(value.py(), None, None, |arguments, _| {
        let value = arguments.get_item(0)?;
        let unfit =
            |_| PyTypeError::new_err(format!("{value} is no number, string, list or dictionary"));
        value.call_method0("tolist").map(Bound::unbind).map_err(unfit)
    })?;
    let options = [("default", plain)].into_py_dict(value.py())?;
    let text: String =
        value.py().import("json")?.call_method("dumps", (value,), Some(&options))?.extract()?;
    let text = text.strip_suffix(".0").unwrap_or(&text);
    serde_json::from_str(text)
        .map_err(|_| Fault::from(PyValueError::new_err(format!("{text} is no finite value"))))
}

/// The crate would import it at the first array, and panic if that failed. The command line does without it.
pub fn load_numpy(python: Python) -> PyResult<()> {
    python.import("numpy").map(drop)
}
