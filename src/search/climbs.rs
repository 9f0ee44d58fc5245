//! Independent climbs, as a sweep makes them.

use super::any_method::AnyMethod;
use super::description::sweep_sigma;
use super::mapper::LatentWork;
use super::methods::HillClimbing;
use super::pool::{MAX_BATCH, MAX_RUNNING, Pool, Shared, Start};
use super::record::Climb;
use super::snapshot;
use super::space::SearchSpace;
use super::space_settings::SpaceSettings;
use crate::Result;
use crate::engine::Engine;
use crate::error::check_count;
use crate::world::Task;
use itertools::Itertools;
use std::ops::Range;

/// The settings of independent climbs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Climbing {
    /// Hill climbing, or CEM or CEBS as the thesis's algorithms state them. Its own K stays at the default.
    pub method: AnyMethod,
    /// Where the climbs move.
    pub space: SpaceSettings,
    /// Hill climbing ends when so many neighbours in a row are no better. It is the population of CEM and CEBS.
    pub k: u32,
    /// The seed.
    pub seed: u64,
    /// The most programs that an engine is given at once, if not its own choice. It changes no result.
    pub batch: Option<u32>,
}

impl AnyMethod {
    /// The K of its climbs in a sweep, unless another is given.
    pub fn default_sweep_k(&self) -> u32 {
        let own_k =
            self.for_sweep(None).ok().and_then(|method| method.describe(Task::Maze).fixed_k());
        own_k.unwrap_or(HillClimbing::default().k)
    }
}

impl Climbing {
    /// The thesis's hill climbing, with deep mutation and first improvement.
    pub fn new(k: u32, seed: u64) -> Self {
        let method = HillClimbing::default().into();
        Self { method, space: SpaceSettings::default(), k, seed, batch: None }
    }

    /// Prepares the climbs with these `numbers`. A climb does not depend on which others run beside it.
    ///
    /// # Errors
    /// If a setting is impossible, past its limit or of no effect, or the model fails.
    pub fn start(&self, numbers: Range<u64>, engine: &dyn Engine) -> Result<Climbs> {
        let task = engine.problem().task();
        let method = self.checked_method(task)?;
        let pool = method.pool(Shared {
            space: SearchSpace::new(&self.space, sweep_sigma(task), engine.device())?,
            description: method.describe(task),
            init: Vec::new(),
            budget: None,
            fixed_batch: self.batch,
        })?;
        Ok(Climbs { pool, k: self.k, seed: self.seed, unstarted: numbers, finished_evaluations: 0 })
    }

    /// The method in the form that runs.
    pub(crate) fn checked_method(&self, task: Task) -> Result<AnyMethod> {
        let method = self.method.for_sweep(Some(self.k))?;
        self.space.check(method.name(), &method.describe(task))?;
        method.check(task)?;
        check_count("the batch size", self.batch.unwrap_or(1).into(), MAX_BATCH.into())?;
        Ok(method)
    }
}

/// Climbs in progress, from [`Climbing::start`]. Memory is bounded by the batch size, however many
/// climbs there are.
pub struct Climbs {
    pool: Box<dyn Pool>,
    k: u32,
    seed: u64,
    unstarted: Range<u64>,
    finished_evaluations: u64,
}

impl Climbs {
    /// Does a batch of work and returns the climbs that it finished, which may be none. Returns
    /// `None` once all have been returned. Every call must get an engine for the same problem.
    ///
    /// # Errors
    /// If the engine fails, or the model decodes nothing valid.
    pub fn advance(&mut self, engine: &mut dyn Engine) -> Result<Option<Vec<Climb>>> {
        let oldest = self.pool.running().next().map(|climb| climb.number);
        if oldest.is_none() && self.unstarted.is_empty() {
            return Ok(None);
        }
        let (seed, k) = (self.seed, self.k);
        let start = |number| Start { seed, number, k, most_evaluations: u64::MAX, point: None };
        // A caller who puts climbs in order has to keep all that overtake the oldest.
        let ahead = oldest.map_or(0, |oldest| self.unstarted.start - oldest);
        let numbers = self.unstarted.by_ref().take(MAX_RUNNING.saturating_sub(ahead as usize));
        let finished = self.pool.advance(engine, &mut numbers.map(start))?;
        self.finished_evaluations += finished.iter().map(|climb| climb.evaluations).sum::<u64>();
        Ok(Some(finished))
    }

    /// The number of the next climb to be started.
    pub(crate) fn started(&self) -> u64 {
        self.unstarted.start
    }

    /// The climbs under way, together with `finished` ones that the caller has not stored.
    pub(crate) fn snapshot<'a>(
        &self,
        finished: impl Iterator<Item = &'a Climb>,
    ) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        snapshot::write(&finished.collect_vec(), &mut bytes)?;
        self.pool.save(&|_| true, &mut bytes).map(|()| bytes)
    }

    /// Before the first batch, takes up the climbs of a snapshot that are still to do, and
    /// returns those that were finished. It is of use only if they are the very next ones.
    pub(crate) fn resume(&mut self, mut bytes: &[u8]) -> Vec<Climb> {
        let mut finished: Vec<Climb> = snapshot::read(&mut bytes);
        self.pool.restore(&mut bytes);
        let is_due = |climb: &Climb| climb.k == self.k && self.unstarted.contains(&climb.number);
        finished.retain(is_due);
        self.pool.retain(&is_due);
        let numbers = finished.iter().chain(self.pool.running()).map(|climb| climb.number).sorted();
        let end = self.unstarted.start + numbers.len() as u64;
        if !numbers.eq(self.unstarted.start..end) {
            self.pool.retain(&|_| false);
            return Vec::new();
        }
        self.unstarted.start = end;
        finished
    }

    /// The evaluations so far of all climbs, counted as if each ran alone.
    pub fn evaluations(&self) -> u64 {
        self.finished_evaluations + self.pool.running().map(|climb| climb.evaluations).sum::<u64>()
    }

    /// What they have spent on their model.
    pub fn latent_work(&self) -> LatentWork {
        self.pool.shared().space.work()
    }
}

impl std::fmt::Debug for Climbs {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Climbs").field("evaluations", &self.evaluations()).finish_non_exhaustive()
    }
}
