//! An experiment's parameters as a manifest stores them, in format versions 1 and 2. See docs/formats.md.
//!
//! These types are the format. They stay as they are when the live types change.

use super::{Experiment, SearchRuns, Setup, Shard, Similarity, Sweep};
use crate::Result;
use crate::lang::{Grammar, Mutation, Program, Sampler};
use crate::latent::ModelRef;
use crate::search::{AnyMethod, BuiltIn, Description, KRule, Latent, Search, Space, SpaceSettings};
use crate::world::definition::Definition;
use crate::world::{Maps, Rules, Size, Task};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::collections::BTreeMap;

/// The methods of version 1. Their settings lie among the other parameters, and later methods' lie under `settings`.
const FIRST_METHODS: [&str; 6] = ["hc", "scheduled-hc", "random", "cem", "cebs", "hprl"];

/// In version 2 a setting with no effect is null. Version 1 has its default there.
#[derive(Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "lowercase")]
pub(super) enum Parameters {
    Sweep {
        #[serde(flatten)]
        world: StoredWorld,
        k: Vec<u32>,
        restarts: u64,
        seed: u64,
        #[serde(flatten)]
        method: StoredMethod,
        #[serde(skip_serializing_if = "Option::is_none")]
        shard: Option<Shard>,
    },
    Search {
        #[serde(flatten)]
        world: StoredWorld,
        held_out_maps: Option<Maps>,
        #[serde(skip_serializing_if = "Option::is_none")]
        held_out_max_calls: Option<PerTask>,
        seeds: Vec<u64>,
        k: Option<PerTask>,
        budget: u64,
        #[serde(flatten)]
        method: StoredMethod,
        init: Vec<Program>,
        #[serde(skip_serializing_if = "Option::is_none")]
        shard: Option<Shard>,
    },
    Similarity {
        #[serde(flatten)]
        world: StoredWorld,
        chains: u64,
        mutations: u32,
        seed: u64,
        #[serde(flatten)]
        space: StoredSpace,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredWorld {
    tasks: Vec<String>,
    /// Those of the tasks that are not built in.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    task_files: BTreeMap<String, StoredFile>,
    #[serde(default)]
    rules: Rules,
    sizes: Option<BTreeMap<String, Size>>,
    first_state: Option<u32>,
    states: Option<u32>,
    maps: Option<Maps>,
    crashable: bool,
    max_calls: Option<PerTask>,
}

#[derive(Serialize, Deserialize)]
struct StoredFile {
    sha256: String,
    text: String,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum PerTask {
    Common(u32),
    ByName(Map<String, Value>),
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredMethod {
    /// A sweep with none is hill climbing.
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    settings: Option<Map<String, Value>>,
    #[serde(default)]
    accept: Value,
    #[serde(flatten)]
    space: StoredSpace,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredSpace {
    mutation: Option<Mutation>,
    grammar: Option<Grammar>,
    #[serde(skip_serializing_if = "Option::is_none")]
    latent: Option<StoredLatent>,
}

#[derive(Serialize, Deserialize)]
struct StoredLatent {
    model: StoredModel,
    space: Space,
    start_from: Space,
    sigma: Option<f32>,
    /// The `k` of CEM and CEBS.
    #[serde(default)]
    population: Value,
    #[serde(default)]
    elites: Value,
    #[serde(default)]
    variant: Value,
    #[serde(default)]
    ppo: Value,
    #[serde(default)]
    learning_rate: Value,
}

#[derive(Serialize, Deserialize)]
struct StoredModel {
    name: String,
    sha256: String,
}

impl From<&Experiment> for Parameters {
    fn from(experiment: &Experiment) -> Self {
        let (setup, description) = (experiment.setup(), &experiment.description());
        let (world, space) =
            (StoredWorld::new(setup), StoredSpace::new(experiment.space(), description));
        match *experiment {
            Experiment::Sweep(Sweep { ref k, restarts, seed, ref method, shard, .. }) => {
                let mut method = StoredMethod::new(method, space);
                method.method.take_if(|name| name == "hc");
                // A sweep has one form of CEM and CEBS.
                method.space.latent.iter_mut().for_each(|latent| latent.variant = Value::Null);
                Self::Sweep { world, k: k.clone(), restarts, seed, method, shard }
            }
            Experiment::Search(ref runs @ SearchRuns { ref search, shard, .. }) => Self::Search {
                world,
                held_out_maps: runs.held_out_maps.clone(),
                held_out_max_calls: runs
                    .held_out_setup()
                    .filter(|held_out| held_out.maps.is_some())
                    .and_then(|held_out| PerTask::call_limits(&held_out)),
                seeds: runs.seeds.clone(),
                k: PerTask::new(setup, |task| search.method.describe(task).fixed_k()),
                budget: search.budget,
                method: StoredMethod::new(&search.method, space),
                init: search.init.clone(),
                shard,
            },
            Experiment::Similarity(Similarity { chains, mutations, seed, .. }) => {
                Self::Similarity { world, chains, mutations, seed, space }
            }
        }
    }
}

impl Parameters {
    pub fn into_experiment(self) -> Result<Experiment> {
        Ok(match self {
            Self::Sweep { world, k, restarts, seed, method, shard } => {
                let setup = world.into_setup(None)?;
                let (method, space) = method.into_live(&setup, None)?;
                Experiment::Sweep(Sweep {
                    setup,
                    k,
                    restarts,
                    seed,
                    method,
                    space,
                    batch: None,
                    shard,
                })
            }
            Self::Search {
                world,
                held_out_maps,
                held_out_max_calls,
                seeds,
                k,
                budget,
                method,
                init,
                shard,
            } => {
                let setup = world.into_setup(held_out_max_calls)?;
                let (method, space) = method.into_live(&setup, k.and_then(PerTask::common))?;
                let search =
                    Search { method, space, budget, init, init_names: Vec::new(), batch: None };
                Experiment::Search(SearchRuns { setup, held_out_maps, seeds, search, shard })
            }
            Self::Similarity { world, chains, mutations, seed, space } => {
                let (setup, space) =
                    (world.into_setup(None)?, space.into_live(&Similarity::description()));
                Experiment::Similarity(Similarity { setup, chains, mutations, seed, space })
            }
        })
    }
}

impl PerTask {
    fn new(setup: &Setup, number: impl Fn(Task) -> Option<u32>) -> Option<Self> {
        let by_name = |&task: &Task| (task.to_string(), number(task).into());
        match setup.tasks.iter().map(|&task| number(task)).all_equal_value() {
            Ok(common) => common.map(Self::Common),
            Err(_) => Some(Self::ByName(setup.tasks.iter().map(by_name).collect())),
        }
    }

    fn call_limits(setup: &Setup) -> Option<Self> {
        Self::new(setup, |task| Some(setup.call_limit(task)))
    }

    fn common(self) -> Option<u32> {
        if let Self::Common(number) = self { Some(number) } else { None }
    }
}

impl StoredWorld {
    fn new(setup: &Setup) -> Self {
        let file = |task: &Task| {
            let Definition { sha256, text, .. } = task.definition(setup.rules);
            (task.to_string(), StoredFile { sha256: sha256.clone(), text: text.clone() })
        };
        let (tasks, is_numbered) = (setup.tasks.iter(), setup.maps.is_none());
        let sizes = tasks.clone().map(|&task| (task.to_string(), setup.size(task)));
        Self {
            tasks: tasks.clone().map(Task::to_string).collect(),
            task_files: tasks.filter(|task| matches!(task, Task::File(_))).map(file).collect(),
            rules: setup.rules,
            sizes: is_numbered.then(|| sizes.collect()),
            first_state: is_numbered.then_some(setup.first_state),
            states: is_numbered.then_some(setup.states),
            maps: setup.maps.clone(),
            crashable: setup.crashable,
            max_calls: PerTask::call_limits(setup),
        }
    }

    fn into_setup(self, held_out_max_calls: Option<PerTask>) -> Result<Setup> {
        let task = |name: &String| match self.task_files.get(name) {
            Some(file) => Task::from_toml(name, &file.text),
            None => name.parse(),
        };
        let tasks: Vec<Task> = self.tasks.iter().map(task).try_collect()?;
        let mut setup = Setup::new(&tasks, self.states.unwrap_or(0));
        if self.maps.is_none() {
            let size = |&task: &Task| Some((task, *self.sizes.as_ref()?.get(task.name())?));
            setup.sizes.extend(tasks.iter().filter_map(size));
            setup.first_state = self.first_state.unwrap_or(0);
        }
        // Only the default limit differs between grids.
        let is_shared =
            |limit: &PerTask| held_out_max_calls.is_none_or(|held_out| held_out == *limit);
        let max_calls = self.max_calls.filter(is_shared).and_then(PerTask::common);
        Ok(Setup {
            rules: self.rules,
            maps: self.maps,
            crashable: self.crashable,
            max_calls,
            ..setup
        })
    }
}

/// As in a manifest, with the texts of task files and maps.
impl Serialize for Setup {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        StoredWorld::new(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Setup {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        StoredWorld::deserialize(deserializer)?.into_setup(None).map_err(serde::de::Error::custom)
    }
}

impl StoredMethod {
    fn new(method: &AnyMethod, space: StoredSpace) -> Self {
        let (name, mut settings) = (method.name(), method.settings());
        let mut stored =
            Self { method: Some(name.into()), settings: None, accept: Value::Null, space };
        if !FIRST_METHODS.contains(&name) {
            return Self { settings: Some(settings), ..stored };
        }
        // The K of hill climbing is stored as any search's is.
        if name == "hc" {
            settings.remove("k");
        }
        for (setting, place) in stored.places() {
            *place = settings.remove(setting).unwrap_or_default();
        }
        stored
    }

    /// Where the settings of the first methods lie.
    fn places(&mut self) -> Vec<(&'static str, &mut Value)> {
        let mut places = vec![("accept", &mut self.accept)];
        if let Some(StoredLatent { population, elites, variant, ppo, learning_rate, .. }) =
            &mut self.space.latent
        {
            places.extend([("k", population), ("elites", elites), ("variant", variant)]);
            places.extend([("ppo", ppo), ("learning_rate", learning_rate)]);
        }
        places
    }

    /// `k` is that of a search, if all its tasks have the same.
    fn into_live(mut self, setup: &Setup, k: Option<u32>) -> Result<(AnyMethod, SpaceSettings)> {
        let name = self.method.take().unwrap_or("hc".into());
        let task = setup.first_task();
        let method = match (BuiltIn::named(&name), self.settings.take()) {
            (Some(_), Some(settings)) => AnyMethod::built_in(&name, settings)?,
            (Some(built_in), None) => {
                let known = built_in.defaults();
                let places = self
                    .places()
                    .into_iter()
                    .map(|(setting, value)| (setting.to_owned(), value.take()));
                let mut settings: Map<_, _> = places.collect();
                if name == "hc" {
                    settings.insert("k".into(), k.into());
                }
                settings.retain(|setting, value| known.contains_key(setting) && !value.is_null());
                AnyMethod::built_in(&name, settings)?
            }
            (None, settings) => {
                let k = k.map_or(KRule::None, KRule::Fixed);
                let description = Description { space: None, k, ..Description::new(task) };
                AnyMethod::foreign(name, settings.unwrap_or_default(), description)
            }
        };
        let space = self.space.into_live(&method.describe(task));
        Ok((method, space))
    }
}

impl StoredSpace {
    fn new(settings: &SpaceSettings, method: &Description) -> Self {
        let sampler = Some(&settings.sampler).filter(|_| settings.effects(method).sampler);
        let latent = |&Latent { ref model, space, start_from, sigma }| StoredLatent {
            model: StoredModel { name: model.name.clone(), sha256: model.sha256.clone() },
            space,
            start_from,
            sigma,
            population: Value::Null,
            elites: Value::Null,
            variant: Value::Null,
            ppo: Value::Null,
            learning_rate: Value::Null,
        };
        Self {
            mutation: sampler.map(Sampler::mutation),
            grammar: sampler.map(|sampler| sampler.grammar.clone()),
            latent: settings.latent.as_ref().map(latent),
        }
    }

    /// Drops what has no effect on the `method`.
    fn into_live(self, method: &Description) -> SpaceSettings {
        let latent = |StoredLatent { model, space, start_from, sigma, .. }| Latent {
            model: ModelRef::unloaded(model.name, model.sha256),
            space,
            start_from,
            sigma,
        };
        let mut settings =
            SpaceSettings { sampler: Sampler::default(), latent: self.latent.map(latent) };
        let effects = settings.effects(method);
        if effects.sampler {
            let (mutation, grammar) =
                (self.mutation.unwrap_or_default(), self.grammar.unwrap_or_default());
            settings.sampler = Sampler::new(mutation).with_grammar(grammar);
        }
        settings.latent.take_if(|_| !effects.model);
        settings
            .latent
            .iter_mut()
            .for_each(|latent| latent.sigma = latent.sigma.filter(|_| effects.sigma));
        settings
    }
}
