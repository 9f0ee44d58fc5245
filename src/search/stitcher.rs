//! One seed's search. Its climbs run side by side, and are put together in order as they finish.

use super::description::{KRule, Opening, scheduled_k};
use super::pool::{Shared, Start};
use super::record::{Climb, Improvement, Ledger, SearchResult};
use super::space::Point;
use crate::Result;
use crate::engine::Engine;
use crate::world::Rules;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeInclusive;

/// A search runs one climb ahead for so many that it has finished. Those ahead are wasted when
/// an earlier one reaches a perfect score.
const FINISHED_PER_SPECULATED: u64 = 8;
/// What a climb is taken to cost in multiples of its K, until one has finished.
const FIRST_COST_PER_K: f64 = 2.0;
/// A climb that runs ahead gets the K for so many times what those before it should cost. It can be cut
/// to a smaller K, but must run again for a larger one.
const COST_MARGIN: u64 = 3;

/// How the searches of all seeds begin and restart.
#[derive(Debug)]
pub(super) struct RestartRules {
    budget: u64,
    k: KRule,
    pub runs_ahead: bool,
    /// A search once it has scored the `init` programs.
    opening: SearchResult,
    /// Those programs, best first.
    initials: Vec<Point>,
    /// LLM-GS climbs from them again and again, and scores each anew. It has no random restart.
    cycles: bool,
    /// On a CPU, climbs that run ahead in vain cost as much as any others.
    is_on_cpu: bool,
}

impl RestartRules {
    pub fn new(
        shared: &Shared,
        init_names: &[String],
        budget: u64,
        engine: &mut dyn Engine,
    ) -> Result<Self> {
        let (k, runs_ahead) = (shared.description.k, shared.description.runs_ahead);
        let mut initials = match shared.description.opening {
            Opening::Point | Opening::InitPoint => {
                shared.space.locate(engine, &shared.init, init_names)?
            }
            Opening::InitPrograms | Opening::Nothing => Vec::new(),
        };
        let mut ledger = Ledger::new(0, 0, 0, budget);
        for point in &initials {
            ledger.add(std::slice::from_ref(&point.program), &point.score);
        }
        let Climb { seed, evaluations, path: improvements, rounds, .. } = ledger.climb;
        let opening = SearchResult { seed, evaluations, improvements, rounds };
        initials.sort_by(|a, b| b.score.cmp(&a.score));
        let is_on_cpu = engine.device().is_some_and(|device| !device.is_gpu());
        let is_llm_gs = (engine.problem().rules(), k) == (Rules::LlmGs, KRule::Scheduled);
        let cycles = is_llm_gs && !initials.is_empty();
        Ok(Self { budget, k, runs_ahead, opening, initials, cycles, is_on_cpu })
    }

    /// The K of a climb that starts after `spent` evaluations.
    fn k(&self, spent: u64) -> u32 {
        match self.k {
            KRule::None => 0,
            KRule::Fixed(k) => k,
            KRule::Scheduled => scheduled_k(spent.min(self.budget), self.budget),
        }
    }

    /// Whether the climb with this `number` starts from an `init` program that has had its evaluation already.
    pub fn is_prepaid(&self, number: u64) -> bool {
        !self.cycles && number < self.initials.len() as u64
    }
}

/// Adds a climb's `path` and `evaluations`, counted on from `offset`, up to where the search stops.
fn extend(
    result: &mut SearchResult,
    budget: u64,
    offset: u64,
    path: &[Improvement],
    evaluations: u64,
) {
    for step in path.iter().take_while(|step| offset + step.evaluation <= budget) {
        if result.improvements.last().is_none_or(|best| step.score > best.score) {
            result
                .improvements
                .push(Improvement { evaluation: offset + step.evaluation, ..step.clone() });
        }
    }
    result.evaluations = if result.is_solved() {
        result.best().evaluation
    } else {
        budget.min(offset + evaluations)
    };
}

/// The climbs of a seed that have been started and are not yet stitched, with what they should cost.
#[derive(Debug, Default)]
struct Forecast {
    /// The evaluations expected of each, in order, and their sum.
    costs: VecDeque<u64>,
    total: u64,
    /// The evaluations of the stitched climbs, and the least that those could have made.
    made: u64,
    least: u64,
}

impl Forecast {
    fn start(&mut self, k: u32) {
        let per_k =
            if self.least == 0 { FIRST_COST_PER_K } else { self.made as f64 / self.least as f64 };
        let cost = (per_k * (f64::from(k) + 1.0)).ceil() as u64;
        self.costs.push_back(cost);
        self.total += cost;
    }

    fn stitch(&mut self, k: u32, evaluations: u64) {
        self.total -= self.costs.pop_front().unwrap_or(0);
        self.made += evaluations;
        self.least += u64::from(k) + 1;
    }
}

/// What is stitched is stored. The climbs that are ahead of it are run again.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Stitcher {
    pub result: SearchResult,
    /// Climbs `0..stitched` are in the result.
    pub stitched: u64,
    #[serde(skip)]
    ahead: Forecast,
    /// Finished climbs that wait for earlier ones.
    #[serde(skip)]
    waiting: BTreeMap<u64, Climb>,
    /// The next climb to be stitched ran with too small a K.
    #[serde(skip)]
    must_rerun: bool,
}

impl Stitcher {
    pub fn new(rules: &RestartRules, seed: u64) -> Self {
        let (result, ahead) = (SearchResult { seed, ..rules.opening.clone() }, Forecast::default());
        Self { result, stitched: 0, ahead, waiting: BTreeMap::new(), must_rerun: false }
    }

    /// For one that was stored together with its next climb.
    pub fn resume_climb(&mut self, rules: &RestartRules) {
        self.ahead.start(rules.k(self.result.evaluations));
    }

    pub fn is_finished(&self, rules: &RestartRules) -> bool {
        self.result.evaluations == rules.budget || self.result.is_solved()
    }

    /// Another climb to start, if the number under way is below what `window` and the budget allow.
    pub fn next_start(
        &mut self,
        rules: &RestartRules,
        window: &RangeInclusive<usize>,
    ) -> Option<Start> {
        let (spent, Forecast { costs, total, .. }) = (self.result.evaluations, &self.ahead);
        let (left, under_way) = (rules.budget - spent, costs.len() as u64);
        let (number, k) = if std::mem::take(&mut self.must_rerun) {
            (self.stitched, rules.k(spent))
        } else if self.is_finished(rules)
            || *total >= left
            || under_way >= self.most_under_way(rules, window)
        {
            return None;
        } else {
            let [expected, high] = [1, COST_MARGIN].map(|margin| rules.k(spent + margin * total));
            self.ahead.start(expected);
            (self.stitched + under_way, high)
        };
        let index = if rules.cycles { number % rules.initials.len() as u64 } else { number };
        let point = rules.initials.get(index as usize).cloned();
        let most_evaluations = left + u64::from(rules.is_prepaid(number));
        Some(Start { seed: self.result.seed, number, k, most_evaluations, point })
    }

    fn most_under_way(&self, rules: &RestartRules, window: &RangeInclusive<usize>) -> u64 {
        if !rules.runs_ahead {
            return 1;
        }
        // However many threads there are, a search that ends early has so wasted at most half its work.
        let to_fill = match *window.start() as u64 {
            wanted if rules.is_on_cpu => wanted.min(self.stitched.max(1)),
            wanted => wanted,
        };
        (self.stitched / FINISHED_PER_SPECULATED).max(to_fill).min(*window.end() as u64)
    }

    pub fn take(&mut self, rules: &RestartRules, climb: Climb) {
        self.waiting.insert(climb.number, climb);
        while !self.is_finished(rules)
            && let Some(climb) = self.waiting.remove(&self.stitched)
        {
            let spent = self.result.evaluations;
            let k = rules.k(spent);
            if k > climb.k {
                self.must_rerun = true;
                return;
            }
            let offset = spent - u64::from(rules.is_prepaid(climb.number));
            let (path, evaluations) = climb.with_k(k);
            extend(&mut self.result, rules.budget, offset, path, evaluations);
            self.result.rounds.extend(climb.rounds);
            self.ahead.stitch(k, evaluations);
            self.stitched += 1;
        }
    }
}
