//! The keyword arguments that several calls share.

use crate::convert::{Count, choice, one_or_more, text_or_file, to_json};
use crate::errors::{Result, invalid};
use crate::model::Model;
use crate::program::programs_or_file;
use karel_gpu::engine::{Device, DeviceChoice};
use karel_gpu::experiment::{Setup, WorldOptions};
use karel_gpu::lang::{Grammar, MAX_GRAMMAR_MIB};
use karel_gpu::search::{AnyMethod, SpaceOptions};
use karel_gpu::world::{MAX_MAPS_MIB, MAX_STATES, Maps, Size, TaskList};
use numpy::{AllowTypeChange, PyArrayLike3, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::{Map, Value};
use std::path::PathBuf;

/// Keyword arguments, which are taken out one by one. `None` stands for the default.
pub struct Keywords<'py>(Option<Bound<'py, PyDict>>);

impl<'py> Keywords<'py> {
    pub fn new(keywords: Option<&Bound<'py, PyDict>>) -> PyResult<Self> {
        keywords.map(|keywords| keywords.copy()).transpose().map(Self)
    }

    pub fn with<T>(
        &self,
        name: &str,
        convert: impl FnOnce(&Bound<'py, PyAny>) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(keywords) = &self.0 else { return Ok(None) };
        let value = keywords.call_method1("pop", (name, keywords.py().None()))?;
        Some(value).filter(|value| !value.is_none()).as_ref().map(convert).transpose()
    }

    pub fn take<T: FromPyObjectOwned<'py>>(&self, name: &str) -> Result<Option<T>> {
        self.with(name, |value| {
            let named = |error: PyErr| {
                PyErr::from_type(
                    error.get_type(value.py()),
                    format!("`{name}`: {}", error.value(value.py())),
                )
            };
            Ok(value.extract::<T>().map_err(|error| named(error.into()))?)
        })
    }

    pub fn count<T: TryFrom<u64>>(&self, name: &str) -> Result<Option<T>> {
        Ok(self.take::<Count<T>>(name)?.map(|count| count.0))
    }

    pub fn parsed<T: std::str::FromStr<Err = karel_gpu::Error>>(
        &self,
        name: &str,
    ) -> Result<Option<T>> {
        Ok(self.take::<String>(name)?.map(|text| text.parse()).transpose()?)
    }

    fn choice<T: strum::VariantArray + Into<&'static str> + Copy>(
        &self,
        name: &str,
    ) -> Result<Option<T>> {
        self.take::<String>(name)?.map(|text| choice(name, &text)).transpose()
    }

    pub fn world(&self) -> Result<WorldOptions> {
        let mut world = WorldOptions::default();
        world.rules = self.choice("rules")?.unwrap_or_default();
        world.size = self.with("size", size)?;
        (world.states, world.max_calls) = (self.count("states")?, self.count("max_calls")?);
        world.first_state = self.count("first_state")?.unwrap_or_default();
        world.maps = self.with("maps", maps)?;
        world.crashable = self.take("crashable")?.unwrap_or_default();
        Ok(world)
    }

    pub fn space(&self) -> Result<SpaceOptions> {
        let mut space = SpaceOptions::default();
        (space.space, space.start_from) =
            (self.choice("space")?.unwrap_or_default(), self.choice("start_from")?);
        (space.mutation, space.grammar) =
            (self.choice("mutation")?, self.with("grammar", grammar)?);
        space.sigma = self.take("sigma")?;
        self.with("model", |value| {
            match value.cast::<Model>() {
                Ok(model) => space.open_model = Some(model.get().reference.clone()),
                Err(_) => space.model = Some(value.extract()?),
            }
            Ok(())
        })?;
        Ok(space)
    }

    pub fn hardware(&self) -> Result<Hardware> {
        Ok(Hardware {
            choice: self.choice("device")?.unwrap_or_default(),
            threads: self.count("threads")?,
        })
    }

    /// All keywords that are left, as a method's settings.
    pub fn into_settings(self) -> Result<Map<String, Value>> {
        let library = self.with("library", programs_or_file)?;
        let mut settings =
            Map::from_iter(library.map(|library| ("library".into(), serde_json::json!(library))));
        for (setting, value) in self.0.iter().flatten().filter(|(_, value)| !value.is_none()) {
            settings.insert(setting.extract()?, to_json(&value)?);
        }
        Ok(settings)
    }

    /// Refuses any keyword that is left.
    pub fn finish(self) -> Result<()> {
        match self.0.iter().flatten().next() {
            Some((name, _)) => {
                Err(PyTypeError::new_err(format!("unexpected keyword argument '{name}'")).into())
            }
            None => Ok(()),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Hardware {
    pub choice: DeviceChoice,
    pub threads: Option<usize>,
}

impl Hardware {
    pub fn open(self, episodes: u64) -> karel_gpu::Result<Device> {
        Device::open(self.choice, self.threads, episodes)
    }
}

pub fn built_in(name: &str, settings: Map<String, Value>) -> Result<AnyMethod> {
    Ok(AnyMethod::built_in(&name.replace('_', "-"), settings)?)
}

/// A name, a path or a comma list of them, or a sequence of names and paths.
pub fn tasks(value: &Bound<PyAny>) -> Result<TaskList> {
    if let Ok(text) = value.extract::<String>() {
        return Ok(text.parse()?);
    }
    let names = one_or_more(value, 1000, |name| {
        Ok(name.extract::<PathBuf>()?.to_string_lossy().into_owned())
    })?;
    Ok(TaskList::new(names.iter().map(String::as_str))?)
}

pub fn one_problem(setup: &Setup) -> Result<karel_gpu::world::Problem> {
    if setup.tasks.len() != 1 {
        return invalid(format!("this takes one task, and not {}", setup.tasks.len()));
    }
    Ok(setup.problems()?.remove(0))
}

pub fn grammar(value: &Bound<PyAny>) -> Result<Grammar> {
    text_or_file(value, MAX_GRAMMAR_MIB)
}

fn size(value: &Bound<PyAny>) -> Result<Size> {
    if let Ok(text) = value.extract::<String>() {
        return Ok(text.parse()?);
    }
    let [height, width] = value.extract::<[Count<u32>; 2]>()?;
    Ok(Size::new(height.0 as usize, width.0 as usize))
}

/// The text of maps, a file of it, or arrays of states.
pub fn maps(value: &Bound<PyAny>) -> Result<Maps> {
    if value.extract::<PathBuf>().is_ok() {
        return text_or_file(value, MAX_MAPS_MIB);
    }
    crate::convert::load_numpy(value.py())?;
    let array = |array: &Bound<PyAny>| {
        let Ok(array) = array.extract::<PyArrayLike3<bool, AllowTypeChange>>() else {
            return invalid(
                "`maps` must be a text, a file, or arrays with the three dimensions of a state",
            );
        };
        Ok((
            std::array::from_fn(|axis| array.shape()[axis]),
            array.as_array().iter().copied().collect(),
        ))
    };
    let is_one_state = value
        .getattr("ndim")
        .and_then(|count| count.extract::<usize>())
        .is_ok_and(|count| count == 3);
    let arrays = if is_one_state {
        vec![array(value)?]
    } else {
        one_or_more(value, MAX_STATES as usize, array)?
    };
    Ok(Maps::from_one_hot(arrays)?)
}
