//! A search space as a front end asks for it, with the defaults for what it leaves out.

use super::any_method::AnyMethod;
use super::description::Space;
use super::space_settings::{Effects, Given, Latent, SpaceSettings, check_spaces};
use crate::Result;
use crate::lang::{Grammar, Mutation, Sampler};
use crate::latent::{ModelRef, load_model};
use crate::world::Task;
use std::path::PathBuf;

/// The options that choose a search space.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SpaceOptions {
    /// The space to search.
    pub space: Space,
    /// The space whose initial distribution to start from. The default is the one that is searched.
    pub start_from: Option<Space>,
    /// How programs are sampled and mutated. The default is the method's.
    pub mutation: Option<Mutation>,
    /// The weights and limits of programs. The default is the thesis's.
    pub grammar: Option<Grammar>,
    /// The model, as [`Model::open`](crate::latent::Model::open) takes it.
    pub model: Option<PathBuf>,
    /// A model that is open already. It takes the place of `model`.
    pub open_model: Option<ModelRef>,
    /// The standard deviation of a neighbour's noise. The default is the thesis's for each task.
    pub sigma: Option<f32>,
}

impl SpaceOptions {
    /// The settings for `method`. The model is loaded if one is needed.
    ///
    /// # Errors
    /// If an option does not suit the method or has no effect, or the model cannot be read.
    pub fn settings(&self, method: &AnyMethod) -> Result<SpaceSettings> {
        let (space, start_from) = (self.space, self.start_from.unwrap_or(self.space));
        let description = method.describe(Task::Maze);
        check_spaces(method.name(), &description, space, start_from)?;
        let (effects, mutation) = (
            Effects::new(&description, space, start_from),
            self.mutation.unwrap_or(description.mutation),
        );
        effects.check(Given {
            mutation: mutation != description.mutation,
            grammar: self.grammar.is_some(),
            model: self.model.is_some() || self.open_model.is_some(),
            sigma: self.sigma.is_some(),
        })?;
        let load = || self.open_model.clone().map_or_else(|| load_model(self.model.as_deref()), Ok);
        let model = effects.model.then(load).transpose()?;
        Ok(SpaceSettings {
            sampler: Sampler::new(mutation).with_grammar(self.grammar.clone().unwrap_or_default()),
            latent: model.map(|model| Latent { model, space, start_from, sigma: self.sigma }),
        })
    }
}
