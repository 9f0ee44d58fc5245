//! A method whose type is known only at run time.

use super::description::Description;
use super::method::Method;
use super::pool::{Pool, PoolOf, Shared};
use crate::world::Task;
use crate::{Error, Result};
use serde_json::{Map, Value};
use std::fmt::Debug;
use std::sync::Arc;

/// Any [`Method`] with its settings. Make one with `into`, or by its name with [`AnyMethod::built_in`].
#[derive(Clone, Debug)]
pub struct AnyMethod(Arc<dyn Erased>);

trait Erased: Debug + Send + Sync {
    fn name(&self) -> &str;
    fn settings(&self) -> serde_json::Result<Value>;
    fn describe(&self, task: Task) -> Description;
    fn check(&self, task: Task) -> Result<()>;
    fn for_sweep(&self, k: Option<u32>) -> Result<AnyMethod>;
    fn pool(&self, shared: Shared) -> Result<Box<dyn Pool>>;
}

impl<M: Method> From<M> for AnyMethod {
    fn from(method: M) -> Self {
        Self(Arc::new(method))
    }
}

impl AnyMethod {
    /// Stands for a method of another program, as a run folder describes it. It cannot be run.
    pub(crate) fn foreign(
        name: String,
        settings: Map<String, Value>,
        description: Description,
    ) -> Self {
        Self(Arc::new(Foreign { name, settings, description }))
    }

    /// Its [name](Method::NAME).
    pub fn name(&self) -> &str {
        self.0.name()
    }

    /// Its settings by name.
    pub fn settings(&self) -> Map<String, Value> {
        match self.0.settings() {
            Ok(Value::Object(settings)) => settings,
            Ok(Value::Null) | Err(_) => Map::new(),
            Ok(unnamed) => Map::from_iter([("setting".to_owned(), unnamed)]),
        }
    }

    /// See [`Method::describe`].
    pub fn describe(&self, task: Task) -> Description {
        self.0.describe(task)
    }

    pub(crate) fn check(&self, task: Task) -> Result<()> {
        let name = self.name();
        let unfit = |error| Error::Invalid(format!("the settings of {name} are no JSON: {error}"));
        self.0.settings().map_err(unfit)?;
        self.0.check(task)
    }

    pub(crate) fn for_sweep(&self, k: Option<u32>) -> Result<Self> {
        self.0.for_sweep(k)
    }

    pub(super) fn pool(&self, shared: Shared) -> Result<Box<dyn Pool>> {
        self.0.pool(shared)
    }
}

impl<M: Method> Erased for M {
    fn name(&self) -> &str {
        M::NAME
    }

    fn settings(&self) -> serde_json::Result<Value> {
        serde_json::to_value(self)
    }

    fn describe(&self, task: Task) -> Description {
        Method::describe(self, task)
    }

    fn check(&self, task: Task) -> Result<()> {
        Method::check(self, task)
    }

    fn for_sweep(&self, k: Option<u32>) -> Result<AnyMethod> {
        Method::for_sweep(self, k).map(AnyMethod::from)
    }

    fn pool(&self, shared: Shared) -> Result<Box<dyn Pool>> {
        Ok(Box::new(PoolOf::new(self.clone(), shared)))
    }
}

#[derive(Clone, Debug)]
struct Foreign {
    name: String,
    settings: Map<String, Value>,
    description: Description,
}

impl Erased for Foreign {
    fn name(&self) -> &str {
        &self.name
    }

    fn settings(&self) -> serde_json::Result<Value> {
        Ok(self.settings.clone().into())
    }

    fn describe(&self, _: Task) -> Description {
        self.description.clone()
    }

    fn check(&self, _: Task) -> Result<()> {
        Ok(())
    }

    fn for_sweep(&self, _: Option<u32>) -> Result<AnyMethod> {
        Ok(AnyMethod(Arc::new(self.clone())))
    }

    fn pool(&self, _: Shared) -> Result<Box<dyn Pool>> {
        Err(Error::Invalid(format!(
            "only the program that has the method {} can run it",
            self.name
        )))
    }
}
