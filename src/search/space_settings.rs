//! The settings of a search space. One that has no effect is refused, since whoever gave it would
//! believe that it had been used.

use super::description::{Description, Opening, Space, sweep_sigma};
use super::mapper::Mapper;
use crate::engine::Device;
use crate::error::refuse_unless;
use crate::lang::{Grammar, Mutation, Program, Sampler};
use crate::latent::ModelRef;
use crate::random::StepKey;
use crate::world::Task;
use crate::{Error, Result};

/// Where a method moves and starts. The default is the programmatic space with deep mutation.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SpaceSettings {
    /// What draws initial programs and neighbours in the programmatic space.
    pub sampler: Sampler,
    /// The model, for a method that moves in its latent space or starts from there.
    pub latent: Option<Latent>,
}

/// How a model is used.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Latent {
    /// The model.
    pub model: ModelRef,
    /// The space in which the search moves.
    pub space: Space,
    /// The space whose initial distribution it starts from.
    pub start_from: Space,
    /// The standard deviation of a neighbour's noise, or `None` for the thesis's on each task.
    pub sigma: Option<f32>,
}

impl Latent {
    /// Moves in the latent space of `model`, and starts from N(0, I).
    pub fn new(model: ModelRef) -> Self {
        Self { model, space: Space::Latent, start_from: Space::Latent, sigma: None }
    }

    /// The sigma of a sweep: by default that of Figure 4.4.
    pub fn sweep_sigma(&self, task: Task) -> f32 {
        self.sigma.unwrap_or(sweep_sigma(task))
    }
}

/// Which settings of a space have an effect on a method.
#[derive(Clone, Copy)]
pub(crate) struct Effects {
    pub sampler: bool,
    pub model: bool,
    pub sigma: bool,
}

/// Which of them were given.
pub(super) struct Given {
    pub mutation: bool,
    pub grammar: bool,
    pub model: bool,
    pub sigma: bool,
}

impl Effects {
    pub(super) fn new(method: &Description, space: Space, start_from: Space) -> Self {
        let draws_in = |wanted| space == wanted && method.draws_neighbours;
        Self {
            sampler: start_from == Space::Programmatic || draws_in(Space::Programmatic),
            model: [space, start_from].contains(&Space::Latent),
            sigma: draws_in(Space::Latent),
        }
    }

    pub(super) fn check(self, given: Given) -> Result<()> {
        refuse_unless(
            self.sampler,
            "the programmatic space is climbed in or started from",
            &[("mutation", given.mutation), ("grammar", given.grammar)],
        )?;
        let with_model = "the latent space is searched or started from";
        refuse_unless(self.model, with_model, &[("model", given.model)])?;
        let with_noise = "the latent space is searched with a method that draws neighbours";
        refuse_unless(self.sigma, with_noise, &[("sigma", given.sigma)])
    }
}

impl SpaceSettings {
    /// The space in which climbs move.
    pub fn space(&self) -> Space {
        self.latent.as_ref().map_or(Space::Programmatic, |latent| latent.space)
    }

    /// The space whose initial distribution they start from.
    pub fn start_from(&self) -> Space {
        self.latent.as_ref().map_or(Space::Programmatic, |latent| latent.start_from)
    }

    pub(crate) fn sigma(&self) -> Option<f32> {
        self.latent.as_ref()?.sigma
    }

    pub(crate) fn effects(&self, method: &Description) -> Effects {
        Effects::new(method, self.space(), self.start_from())
    }

    /// Tries the encoder, if a search with these `init` programs needs it.
    pub(crate) fn check_encoding(&self, init: &[Program], names: &[String]) -> Result<()> {
        let encodes_draws = self.start_from() == Space::Programmatic;
        let encodes =
            |latent: &&Latent| latent.space == Space::Latent && (encodes_draws || !init.is_empty());
        let Some(latent) = self.latent.as_ref().filter(encodes) else { return Ok(()) };
        let mapper = Mapper::new(&latent.model, &Device::cpu(Some(1))?)?;
        if encodes_draws {
            mapper.encoded_sample(
                &self.sampler,
                &mut StepKey { seed: 0, stream: 0, climb: 0, step: 0 }.rng(0),
            )?;
        }
        // The first program nearly always settles it.
        mapper
            .places(&init[..init.len().min(1)], names)
            .or_else(|_| mapper.places(init, names))
            .map(drop)
    }

    /// Checks that they suit the method with this `name`.
    pub(crate) fn check(&self, name: &str, method: &Description) -> Result<()> {
        check_spaces(name, method, self.space(), self.start_from())?;
        self.effects(method).check(Given {
            mutation: self.sampler.mutation != Mutation::default(),
            grammar: self.sampler.grammar != Grammar::default(),
            model: self.latent.is_some(),
            sigma: self.sigma().is_some(),
        })?;
        if !(0.0..=100.0).contains(&self.sigma().unwrap_or(0.0)) {
            return Err(Error::Invalid("`sigma` must be from 0 to 100".into()));
        }
        Ok(())
    }
}

pub(super) fn check_spaces(
    name: &str,
    method: &Description,
    space: Space,
    start_from: Space,
) -> Result<()> {
    if let Some(needed) = method.space.filter(|&needed| needed != space) {
        return Err(Error::Invalid(format!("{name} needs `space` {}", <&str>::from(needed))));
    }
    if matches!(method.opening, Opening::InitPrograms | Opening::Nothing) && start_from != space {
        return Err(Error::Invalid(format!(
            "{name} makes its own start, so it takes no `start_from`"
        )));
    }
    Ok(())
}
