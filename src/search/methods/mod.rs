//! The built-in methods, one to a file, and the table of their names.

mod cross_entropy;
mod evolve;
mod hill_climbing;
mod hprl;
mod library;
mod random;

pub use cross_entropy::{Cebs, Cem, CrossEntropy, DEFAULT_POPULATION, MAX_POPULATION, Variant};
pub use evolve::Evolve;
pub(super) use evolve::Population;
pub use hill_climbing::{Accept, HillClimbing, MAX_K, ScheduledHillClimbing};
pub use hprl::{Hprl, Ppo};
pub use library::LibrarySearch;
pub use random::RandomSearch;

use super::any_method::AnyMethod;
use super::method::Method;
use crate::{Error, Result};
use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// A method that can be chosen by its name.
#[derive(Clone, Copy, Debug)]
pub struct BuiltIn {
    /// Its [name](Method::NAME).
    pub name: &'static str,
    /// What it does, in a line.
    pub about: &'static str,
    with_settings: fn(Value) -> serde_json::Result<AnyMethod>,
}

/// All of them. The first is the default.
pub const BUILT_IN: &[BuiltIn] = &[
    BuiltIn::new::<HillClimbing>("Hill climbing with restarts and a fixed K"),
    BuiltIn::new::<ScheduledHillClimbing>(
        "Hill climbing whose K grows from 32 to 2,048 as the budget is spent",
    ),
    BuiltIn::new::<RandomSearch>("Sampling alone"),
    BuiltIn::new::<Evolve>(
        "Evolution with lexicase selection and small edits, which is the strongest",
    ),
    BuiltIn::new::<LibrarySearch>(
        "Hill climbing that takes subtrees from a library of programs, as in InnateCoder",
    ),
    BuiltIn::new::<Cem>("The cross-entropy method, in the latent space"),
    BuiltIn::new::<Cebs>("Cross-entropy beam search, in the latent space"),
    BuiltIn::new::<Hprl>("A policy that learns to compose five programs, in the latent space"),
];

impl BuiltIn {
    const fn new<M: Method + DeserializeOwned>(about: &'static str) -> Self {
        let with_settings = |settings| serde_json::from_value::<M>(settings).map(AnyMethod::from);
        Self { name: M::NAME, about, with_settings }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        BUILT_IN.iter().find(|method| method.name == name).copied()
    }

    /// Its settings by name, each with its default.
    pub fn defaults(self) -> Map<String, Value> {
        (self.with_settings)(Map::new().into()).expect("every setting has a default").settings()
    }

    fn check(self, setting: &str, value: &Value) -> Result<()> {
        let has_it = |method: &&Self| method.defaults().contains_key(setting);
        let owners = BUILT_IN.iter().filter(has_it).map(|method| method.name).collect_vec();
        let fault = if owners.is_empty() {
            let known = self.defaults().keys().join(", ");
            format!(
                "{} has no setting {setting:?}; it has {}",
                self.name,
                if known.is_empty() { "none" } else { &known }
            )
        } else if !owners.contains(&self.name) {
            format!("`{setting}` has no effect unless the method is {}", alternatives(&owners))
        } else {
            let Err(error) = (self.with_settings)(serde_json::json!({ setting: value })) else {
                return Ok(());
            };
            format!("`{setting}`: {error}")
        };
        Err(Error::Invalid(fault))
    }
}

fn alternatives(names: &[&str]) -> String {
    match names {
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => names.concat(),
    }
}

impl AnyMethod {
    /// The [built-in](BUILT_IN) method with this `name`. What `settings` leave out has its default.
    ///
    /// # Errors
    /// If there is no such method, or it has no such setting or value.
    pub fn built_in(name: &str, settings: Map<String, Value>) -> Result<Self> {
        let Some(method) = BuiltIn::named(&name.to_lowercase()) else {
            let names = alternatives(&BUILT_IN.iter().map(|method| method.name).collect_vec());
            return Err(Error::Invalid(format!("`method` must be {names}, not {name:?}")));
        };
        settings.iter().try_for_each(|(setting, value)| method.check(setting, value))?;
        (method.with_settings)(settings.into()).map_err(|error| Error::Invalid(error.to_string()))
    }
}
