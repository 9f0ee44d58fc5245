//! The cross-entropy method (CEM) and cross-entropy beam search (CEBS), in the latent space.

use crate::Result;
use crate::error::{check_count, refuse_unless};
use crate::search::description::{Description, KRule, Opening, Space};
use crate::search::method::{Answer, Context, Method};
use crate::search::requests::Generation;
use crate::search::space::Point;
use crate::world::{Score, Task};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// The most vectors in a generation of CEM or CEBS.
pub const MAX_POPULATION: u32 = 1 << 16;
/// The population of CEBS, and of CEM outside Table 4.1.
pub const DEFAULT_POPULATION: u32 = 64;

/// Table 4.1's CEBS restarts after so many generations in a row with no better elites.
const PATIENCE: u32 = 5;
const DECAY: f32 = 0.998;
const LEAST_SIGMA: f32 = 0.1;

/// The two forms of CEM and CEBS. A sweep always has the second.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::IntoStaticStr,
    strum::EnumMessage,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Variant {
    /// As they ran for Table 4.1, with its settings for each task
    #[default]
    Table,
    /// As Algorithms 2 and 3 state them
    Algorithm,
}

/// The cross-entropy method: the mean of a generation's best vectors is the parent of the next.
pub type Cem = CrossEntropy<true>;
/// Cross-entropy beam search: each of a generation's best vectors is a parent of the next.
pub type Cebs = CrossEntropy<false>;

/// The settings of [`Cem`] and [`Cebs`]. What is `None` takes the thesis's value for the task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct CrossEntropy<const AVERAGES: bool> {
    /// The vectors in a generation.
    pub k: Option<u32>,
    /// How many of a generation's best vectors are kept.
    pub elites: Option<u32>,
    /// The form of the method.
    pub variant: Variant,
}

/// serde cannot derive this for a type with a constant parameter.
impl<'de, const AVERAGES: bool> Deserialize<'de> for CrossEntropy<AVERAGES> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Fields {
            k: Option<u32>,
            elites: Option<u32>,
            #[serde(default)]
            variant: Variant,
        }
        Fields::deserialize(deserializer).map(|Fields { k, elites, variant }| Self {
            k,
            elites,
            variant,
        })
    }
}

/// What the settings come to on one task.
struct CemSettings {
    sigma: f32,
    population: u32,
    elites: u32,
    sigma_decays: bool,
}

impl<const AVERAGES: bool> CrossEntropy<AVERAGES> {
    fn on(&self, task: Task) -> CemSettings {
        // What Table 4.1 ran with: sigma, and CEM's K, its elites in a hundred, and whether sigma decays.
        let table = match task {
            Task::StairClimber | Task::CleanHouse => (0.25, 32, 5, true),
            Task::Maze => (0.1, 16, 10, false),
            Task::TopOff => (0.25, 64, 5, false),
            Task::FourCorners => (0.5, 64, 20, false),
            Task::Harvester => (0.5, 32, 10, true),
            Task::OneStroke => (0.5, 64, 5, true),
            Task::Snake => (0.25, 32, 20, false),
            // DoorKey's and Seeder's also serve the tasks that the thesis does not have.
            _ => (0.25, 32, 10, false),
        };
        let (sigma, population, elite_percent, sigma_decays) = match self.variant {
            Variant::Table if AVERAGES => table,
            Variant::Table => (table.0, DEFAULT_POPULATION, 25, false),
            Variant::Algorithm => (0.25, DEFAULT_POPULATION, 25, false),
        };
        let population = self.k.unwrap_or(population);
        let elites = self.elites.unwrap_or((population.saturating_mul(elite_percent) / 100).max(1));
        CemSettings { sigma, population, elites, sigma_decays }
    }

    /// Table 4.1's CEM never restarts.
    fn restarts(&self) -> bool {
        !AVERAGES || self.variant == Variant::Algorithm
    }
}

#[derive(Serialize, Deserialize)]
pub struct Elites {
    /// That of the next generation.
    step: u32,
    /// None before a first generation of independent draws.
    parents: Vec<Vec<f32>>,
    sigma: f32,
    /// The highest sum of the elites' scores so far, among elites that were all valid.
    best_total: Option<Score>,
    /// The generations since then.
    stale: u32,
}

impl<const AVERAGES: bool> Method for CrossEntropy<AVERAGES> {
    const NAME: &'static str = if AVERAGES { "cem" } else { "cebs" };
    type State = Elites;
    type Request = Generation;

    fn start(&self, point: Option<Point>, context: &Context) -> Result<Elites> {
        let parents = match point {
            Some(point) => vec![point.vector],
            None if context.space.start_from == Space::Latent => Vec::new(),
            None => vec![context.space.initial_vector(&mut context.key(0).rng(0))?],
        };
        Ok(Elites { step: 1, parents, sigma: context.space.sigma, best_total: None, stale: 0 })
    }

    fn ask(&self, elites: &mut Elites, context: &Context) -> Result<Option<Generation>> {
        let patience = if self.variant == Variant::Table { PATIENCE } else { 1 };
        Ok((elites.stale < patience || !self.restarts()).then(|| Generation {
            parents: std::mem::take(&mut elites.parents),
            sigma: elites.sigma,
            key: context.key(elites.step),
            members: context.k,
            draws_parents: self.variant == Variant::Table,
        }))
    }

    fn tell(
        &self,
        elites: &mut Elites,
        mut members: Answer<Self>,
        context: &Context,
    ) -> Result<()> {
        let settings = self.on(context.problem.task());
        // The sort is stable, so the earlier of equal members is the elite. An invalid member ranks last.
        members.sort_by(|(_, a), (_, b)| b.cmp(a));
        members.truncate(settings.elites as usize);
        let total = members.iter().map(|(_, score)| Some(&score.as_ref()?.0)).sum::<Option<_>>();
        let total = total.map(Score);
        elites.stale = if total > elites.best_total { 0 } else { elites.stale.saturating_add(1) };
        elites.best_total = elites.best_total.take().max(total);

        // Table 4.1's code drew a generation before it lowered sigma for the one after.
        if settings.sigma_decays && elites.step > 1 {
            elites.sigma = LEAST_SIGMA.min(elites.sigma).max(DECAY * elites.sigma);
        }
        let vectors = members.into_iter().map(|(vector, _)| vector).collect_vec();
        let mean =
            |at: usize| vectors.iter().map(|vector| vector[at]).sum::<f32>() / vectors.len() as f32;
        elites.parents =
            if AVERAGES { vec![(0..vectors[0].len()).map(mean).collect()] } else { vectors };
        elites.step = elites.step.wrapping_add(1);
        Ok(())
    }

    fn describe(&self, task: Task) -> Description {
        let settings = self.on(task);
        Description {
            space: Some(Space::Latent),
            opening: if self.variant == Variant::Table {
                Opening::InitPoint
            } else {
                Opening::Point
            },
            k: KRule::Fixed(settings.population),
            runs_ahead: self.restarts(),
            sigma: settings.sigma,
            ..Description::new(task)
        }
    }

    fn check(&self, task: Task) -> Result<()> {
        let CemSettings { population, elites, .. } = self.on(task);
        check_count("the K of CEM and CEBS", population.into(), MAX_POPULATION.into())?;
        check_count("the number of elites", elites.into(), population.into())
    }

    fn for_sweep(&self, k: Option<u32>) -> Result<Self> {
        refuse_unless(false, "it is the sweep's own", &[("k", self.k.is_some())])?;
        Ok(Self { k, variant: Variant::Algorithm, ..*self })
    }
}
