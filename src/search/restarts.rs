//! The searches of many seeds under way, whose climbs restart until a perfect score or the end of a budget.

use super::mapper::{LatentWork, nothing_valid};
use super::pool::{MAX_RUNNING, Pool};
use super::record::{Climb, SearchResult};
use super::snapshot;
use super::stitcher::{RestartRules, Stitcher};
use crate::Result;
use crate::engine::Engine;
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};

/// No more seeds run at once than keep the engine busy with so many climbs each. The others wait,
/// so that seeds finish one after another.
const CLIMBS_PER_SEED: usize = 8;
/// A search that has found no valid program in so many evaluations is given up.
const MOST_INVALID: u64 = 10_000;

/// Searches in progress, from [`Search::start`](super::Search::start).
pub struct Searches {
    rules: RestartRules,
    pool: Box<dyn Pool>,
    unstarted: BTreeSet<u64>,
    running: BTreeMap<u64, Stitcher>,
    finished_evaluations: u64,
}

impl Searches {
    /// Takes up those of the `seeds` that the snapshot in `bytes` has.
    pub(super) fn new(
        rules: RestartRules,
        mut pool: Box<dyn Pool>,
        seeds: &[u64],
        mut bytes: &[u8],
    ) -> Self {
        let mut unstarted: BTreeSet<u64> = seeds.iter().copied().collect();
        let stored = snapshot::read::<Stitcher>(&mut bytes).into_iter();
        let stored = stored.map(|stitcher| (stitcher.result.seed, stitcher));
        let mut running: BTreeMap<_, _> =
            stored.filter(|(seed, _)| unstarted.remove(seed)).collect();
        pool.restore(&mut bytes);
        pool.retain(&|climb| is_next(&running, climb));
        for climb in pool.running() {
            running.get_mut(&climb.seed).expect("its seed is running").resume_climb(&rules);
        }
        Self { rules, pool, unstarted, running, finished_evaluations: 0 }
    }

    /// Does a batch of work and returns the searches that it finished, which may be none. Returns
    /// `None` once all have been returned. Every call must get an engine for the same problem.
    ///
    /// # Errors
    /// If the engine or the method fails, or the model decodes nothing valid.
    pub fn advance(&mut self, engine: &mut dyn Engine) -> Result<Option<Vec<SearchResult>>> {
        let rules = &self.rules;
        let climbs = (self.pool.batch_sizes(engine).climbs as usize).clamp(1, MAX_RUNNING);
        let wanted = match rules.runs_ahead {
            true => climbs.div_ceil(CLIMBS_PER_SEED),
            false => self.pool.climbs_to_fill(engine).min(MAX_RUNNING),
        };
        while self.running.len() < wanted
            && let Some(seed) = self.unstarted.pop_first()
        {
            self.running.insert(seed, Stitcher::new(rules, seed));
        }
        let seeds = self.running.len();
        if seeds == 0 {
            return Ok(None);
        }
        let window = climbs.div_ceil(seeds)..=(MAX_RUNNING / seeds).max(1);
        let mut starts = self
            .running
            .values_mut()
            .flat_map(|stitcher| std::iter::from_fn(|| stitcher.next_start(rules, &window)));
        let finished = self.pool.advance(engine, &mut starts)?;
        drop(starts);
        for climb in finished {
            self.running.get_mut(&climb.seed).expect("its seed is running").take(rules, climb);
        }

        let finished = self.running.extract_if(.., |_, stitcher| stitcher.is_finished(rules));
        let finished = finished.map(|(_, stitcher)| stitcher.result).collect_vec();
        if !finished.is_empty() {
            self.pool.retain(&|climb| self.running.contains_key(&climb.seed));
        }
        if let Some(empty) = finished.iter().find(|result| result.improvements.is_empty()) {
            return Err(nothing_valid(empty.evaluations));
        }
        self.check_validity()?;
        self.finished_evaluations += finished.iter().map(|result| result.evaluations).sum::<u64>();
        Ok(Some(finished))
    }

    fn check_validity(&self) -> Result<()> {
        let climbs = self.pool.running().filter(|climb| climb.path.is_empty());
        let fruitless = climbs.filter(|climb| is_next(&self.running, climb)).filter_map(|climb| {
            let before = &self.running[&climb.seed].result;
            before.improvements.is_empty().then_some(before.evaluations + climb.evaluations)
        });
        let spent = fruitless.max().filter(|&spent| spent >= MOST_INVALID);
        spent.map_or(Ok(()), |spent| Err(nothing_valid(spent)))
    }

    /// The evaluations so far of all searches, counted as if each ran alone.
    pub fn evaluations(&self) -> u64 {
        let stitched: u64 = self.running.values().map(|stitcher| stitcher.result.evaluations).sum();
        // A climb that runs alone may last as long as its search.
        let alone = self.pool.running().take_while(|_| !self.rules.runs_ahead);
        let unstitched =
            alone.map(|climb| climb.evaluations - u64::from(self.rules.is_prepaid(climb.number)));
        self.finished_evaluations + stitched + unstitched.sum::<u64>()
    }

    /// The best return of the searches that are under way.
    pub fn best_return(&self) -> Option<f64> {
        let stitched = self.running.values().map(|stitcher| stitcher.result.improvements.last());
        // A climb that runs ahead may come to lie past the budget.
        let next = self.pool.running().filter(|climb| is_next(&self.running, climb));
        let best = stitched.chain(next.map(|climb| climb.path.last())).flatten();
        best.map(|improvement| improvement.score.to_f64()).reduce(f64::max)
    }

    /// What they have spent on their model.
    pub fn latent_work(&self) -> LatentWork {
        self.pool.shared().space.work()
    }

    /// For each seed under way: its finished climbs, merged in order, and the state of its next climb.
    pub(crate) fn snapshot(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        snapshot::write(&self.running.values().collect_vec(), &mut bytes)?;
        self.pool.save(&|climb| is_next(&self.running, climb), &mut bytes).map(|()| bytes)
    }
}

/// Whether `climb` is the one that its seed is to stitch next.
fn is_next(running: &BTreeMap<u64, Stitcher>, climb: &Climb) -> bool {
    running.get(&climb.seed).is_some_and(|stitcher| stitcher.stitched == climb.number)
}

impl std::fmt::Debug for Searches {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Searches").field("evaluations", &self.evaluations()).finish_non_exhaustive()
    }
}
