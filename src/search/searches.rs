//! A search's settings.

use super::any_method::AnyMethod;
use super::description::Opening;
use super::methods::HillClimbing;
use super::pool::{MAX_BATCH, Shared};
use super::restarts::Searches;
use super::space::SearchSpace;
use super::space_settings::SpaceSettings;
use super::stitcher::RestartRules;
use crate::engine::Engine;
use crate::error::check_count;
use crate::lang::{Program, Sampler};
use crate::world::Task;
use crate::{Error, Result};

/// The largest budget of a search.
pub const MAX_BUDGET: u64 = 1_000_000_000_000;

/// The settings of a search. The default is hill climbing with K = 250 for 10^6 evaluations.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Search {
    /// How the budget is spent.
    pub method: AnyMethod,
    /// Where the method moves.
    pub space: SpaceSettings,
    /// The most evaluations that a seed makes.
    pub budget: u64,
    /// Programs that are scored first, and that the method starts from before any random restart. In the
    /// latent space, what their vectors decode to takes their place. One that has no such vector is skipped, and
    /// [the device's listener](crate::engine::Device::on_notice) is told.
    pub init: Vec<Program>,
    /// What such a notice calls each of them, such as its file and line. The default is its number.
    pub init_names: Vec<String>,
    /// The most programs that an engine is given at once, if not its own choice. It changes no result.
    pub batch: Option<u32>,
}

impl Default for Search {
    fn default() -> Self {
        Self::new(HillClimbing::default())
    }
}

impl Search {
    /// A search of 10^6 evaluations in the programmatic space, with the mutation that suits the `method`.
    pub fn new(method: impl Into<AnyMethod>) -> Self {
        let method = method.into();
        let sampler = Sampler::new(method.describe(Task::Maze).mutation);
        let space = SpaceSettings { sampler, latent: None };
        Self {
            method,
            space,
            budget: 1_000_000,
            init: Vec::new(),
            init_names: Vec::new(),
            batch: None,
        }
    }

    /// Prepares a search for each of the distinct `seeds`, and scores the `init` programs.
    ///
    /// # Errors
    /// If a setting is impossible, past its limit or of no effect, or the engine or the model fails.
    pub fn start(&self, seeds: &[u64], engine: &mut dyn Engine) -> Result<Searches> {
        self.resume(seeds, None, engine)
    }

    /// Like [`Self::start`], and goes on from what [`Searches::snapshot`] gave for the same
    /// settings. A snapshot that cannot be read costs its work and changes no result.
    pub(crate) fn resume(
        &self,
        seeds: &[u64],
        snapshot: Option<&[u8]>,
        engine: &mut dyn Engine,
    ) -> Result<Searches> {
        let task = engine.problem().task();
        self.check(task)?;
        let description = self.method.describe(task);
        let shared = Shared {
            space: SearchSpace::new(&self.space, description.sigma, engine.device())?,
            description,
            init: self.init[..self.budget.min(self.init.len() as u64) as usize].into(),
            budget: Some(self.budget),
            fixed_batch: self.batch,
        };
        let rules = RestartRules::new(&shared, &self.init_names, self.budget, engine)?;
        Ok(Searches::new(rules, self.method.pool(shared)?, seeds, snapshot.unwrap_or_default()))
    }

    pub(crate) fn check(&self, task: Task) -> Result<()> {
        let (name, description) = (self.method.name(), self.method.describe(task));
        self.space.check(name, &description)?;
        self.method.check(task)?;
        if description.opening == Opening::Nothing && !self.init.is_empty() {
            return Err(Error::Invalid(format!(
                "{name} makes its own start, so it takes no `init`"
            )));
        }
        check_count("the batch size", self.batch.unwrap_or(1).into(), MAX_BATCH.into())?;
        check_count("the budget", self.budget, MAX_BUDGET)
    }
}
