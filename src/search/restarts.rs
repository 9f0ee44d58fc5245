//! Searches: climbs that restart until a perfect score or the end of a budget.

use super::pool::{MAX_RUNNING, Pool};
use super::stitcher::{Plan, Stitcher};
use super::{HillClimbing, Improvement};
use crate::Result;
use crate::engine::Engine;
use crate::error::check_count;
use crate::lang::Program;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The largest budget of a search.
pub const MAX_BUDGET: u64 = 1_000_000_000_000;

/// No more seeds run at once than keep the engine busy with so many climbs each. The others wait,
/// so that seeds finish one after another and an interruption loses few.
const CLIMBS_PER_SEED: usize = 8;

/// How a search spends its budget.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Method {
    /// Hill climbing with restarts and a fixed K
    #[default]
    Hc,
    /// Hill climbing whose K grows from 32 to 2,048 as the budget is spent
    ScheduledHc,
    /// Sampling alone
    Random,
}

/// The K of a scheduled climb that starts when `spent` evaluations of `budget` have been made.
pub fn scheduled_k(spent: u64, budget: u64) -> u32 {
    if spent <= 1 {
        return 32;
    }
    // `libm` gives the same bits everywhere, which the system's functions need not.
    let share = libm::log(spent as f64) / libm::log(budget as f64);
    let growth = (1.0 - libm::cos(std::f64::consts::PI * share)) / 2.0;
    (32.0 * libm::pow(64.0, growth)).ceil() as u32
}

/// The settings of a search. The default is hill climbing with K = 250 for 10^6 evaluations.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Search {
    /// How the budget is spent.
    pub method: Method,
    /// The K of [`Method::Hc`].
    pub k: u32,
    /// The most evaluations that a seed makes.
    pub budget: u64,
    /// How climbs move.
    #[serde(flatten)]
    pub climbing: HillClimbing,
    /// Programs that are scored first, and then climbed from, best first, before any restart.
    pub init: Vec<Program>,
}

impl Default for Search {
    fn default() -> Self {
        let climbing = HillClimbing::default();
        Self { method: Method::Hc, k: 250, budget: 1_000_000, climbing, init: Vec::new() }
    }
}

impl Search {
    /// Prepares a search for each of the distinct `seeds`, and scores the `init` programs.
    ///
    /// # Errors
    /// If a setting is 0 or past its limit, or the engine fails.
    pub fn start(&self, seeds: &[u64], engine: &mut dyn Engine) -> Result<Searches> {
        self.check()?;
        let mut unstarted = seeds.to_vec();
        unstarted.sort_by(|a, b| b.cmp(a));
        unstarted.dedup();
        Ok(Searches {
            plan: Plan::new(self, engine)?,
            pool: Pool::new(self.climbing.clone()),
            unstarted,
            running: BTreeMap::new(),
            finished_evaluations: 0,
        })
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.climbing.check(self.k)?;
        check_count("the budget", self.budget, MAX_BUDGET)
    }
}

/// A finished search.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SearchResult {
    /// Its seed.
    pub seed: u64,
    /// The budget, or the evaluation that found a perfect score.
    pub evaluations: u64,
    /// Each program that scored more than all before it.
    pub improvements: Vec<Improvement>,
}

impl SearchResult {
    /// The first program with the best score.
    pub fn best(&self) -> &Improvement {
        self.improvements.last().expect("a search makes at least one evaluation")
    }
}

/// Searches in progress, from [`Search::start`]. Memory does not grow with the budget.
#[derive(Debug)]
pub struct Searches {
    plan: Plan,
    pool: Pool,
    /// Highest first.
    unstarted: Vec<u64>,
    running: BTreeMap<u64, Stitcher>,
    finished_evaluations: u64,
}

impl Searches {
    /// Does a batch of work and returns the searches that it finished, which may be none. Returns
    /// `None` once all have been returned. Every call must get an engine for the same problem.
    ///
    /// # Errors
    /// If the engine fails.
    pub fn advance(&mut self, engine: &mut dyn Engine) -> Result<Option<Vec<SearchResult>>> {
        let (plan, climbs) =
            (&self.plan, (engine.appetite().climbs as usize).clamp(1, MAX_RUNNING));
        while self.running.len() < climbs.div_ceil(CLIMBS_PER_SEED)
            && let Some(seed) = self.unstarted.pop()
        {
            self.running.insert(seed, Stitcher::new(plan, seed));
        }
        let seeds = self.running.len();
        if seeds == 0 {
            return Ok(None);
        }
        let window = climbs.div_ceil(seeds)..=MAX_RUNNING / seeds;
        let starts = self
            .running
            .values_mut()
            .flat_map(|stitcher| std::iter::from_fn(|| stitcher.next_start(plan, &window)));
        for climb in self.pool.advance(engine, starts)? {
            self.running.get_mut(&climb.seed).expect("its seed is running").take(plan, climb);
        }

        let finished = self.running.extract_if(.., |_, stitcher| stitcher.is_finished(plan));
        let finished: Vec<_> = finished.map(|(_, stitcher)| stitcher.result).collect();
        if !finished.is_empty() {
            self.pool.retain(|climb| self.running.contains_key(&climb.seed));
        }
        self.finished_evaluations += finished.iter().map(|result| result.evaluations).sum::<u64>();
        Ok(Some(finished))
    }

    /// The evaluations so far of all searches, counted as if each ran alone.
    pub fn evaluations(&self) -> u64 {
        let running = self.running.values().map(|stitcher| stitcher.result.evaluations);
        self.finished_evaluations + running.sum::<u64>()
    }
}
