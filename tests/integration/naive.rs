//! Hill climbing and search as they are defined: one program at a time on the reference
//! interpreter, with no shortcut.

use karel_gpu::engine::{Engine, ReferenceEngine};
use karel_gpu::lang::{Program, Sampler};
use karel_gpu::random::StepKey;
use karel_gpu::search::{AnyMethod, Improvement, Search};
use karel_gpu::world::{Problem, Rules, Score};

/// The evaluations made, and each (evaluation, program, score) that beat all before it.
#[derive(Debug, Default, PartialEq)]
pub struct Record {
    pub evaluations: u64,
    improvements: Vec<(u64, Program, Score)>,
}

impl Record {
    pub fn new(evaluations: u64, improvements: Vec<Improvement>) -> Self {
        let improvements = improvements.into_iter().map(|i| (i.evaluation, i.program, i.score));
        Self { evaluations, improvements: improvements.collect() }
    }

    /// Counts an evaluation.
    pub fn add(&mut self, program: &Program, score: &Score) {
        self.evaluations += 1;
        if self.improvements.is_empty() || score > self.best() {
            self.improvements.push((self.evaluations, program.clone(), score.clone()));
        }
    }

    pub fn is_solved(&self) -> bool {
        !self.improvements.is_empty() && self.best().is_perfect()
    }

    pub fn best(&self) -> &Score {
        &self.improvements.last().unwrap().2
    }
}

pub struct Naive<'a> {
    engine: ReferenceEngine,
    method: &'a AnyMethod,
    sampler: &'a Sampler,
    seed: u64,
    /// A search has one, and also stops at a perfect score.
    budget: Option<u64>,
    record: Record,
}

impl<'a> Naive<'a> {
    pub fn new(problem: &Problem, method: &'a AnyMethod, sampler: &'a Sampler, seed: u64) -> Self {
        let engine = ReferenceEngine::new(problem.clone());
        Self { engine, method, sampler, seed, budget: None, record: Record::default() }
    }

    pub fn single_climb(mut self, number: u64, k: u32) -> Record {
        self.climb(number, k, None);
        self.record
    }

    pub fn search(mut self, search: &Search) -> Record {
        self.budget = Some(search.budget);
        self.search_until_stopped(search);
        self.record
    }

    fn search_until_stopped(&mut self, search: &Search) -> Option<()> {
        let mut given = search
            .init
            .iter()
            .map(|program| self.evaluate(program.clone()))
            .collect::<Option<Vec<_>>>()?;
        given.sort_by(|a, b| b.1.cmp(&a.1));
        for number in 0.. {
            let spent = self.record.evaluations as f64;
            let k = match self.method.name() {
                "hc" => self.method.settings()["k"].as_u64().unwrap() as u32,
                "scheduled-hc" if spent <= 1.0 => 32,
                "scheduled-hc" => {
                    let angle = std::f64::consts::PI * spent.log(search.budget as f64);
                    (32.0 * 64f64.powf((1.0 - angle.cos()) / 2.0)).ceil() as u32
                }
                _ => 0,
            };
            let rules = self.engine.problem().rules();
            let start = match (rules, self.method.name(), given.len() as u64) {
                // LLM-GS goes round its programs, and scores each start again.
                (Rules::LlmGs, "scheduled-hc", count @ 1..) => {
                    Some(self.evaluate(given[(number % count) as usize].0.clone())?)
                }
                _ => given.get(number as usize).cloned(),
            };
            self.climb(number, k, start)?;
        }
        None
    }

    /// `None` once the search has stopped.
    fn climb(&mut self, climb: u64, k: u32, given: Option<(Program, Score)>) -> Option<()> {
        let (sampler, accept) = (self.sampler, self.method.settings().remove("accept"));
        let (seed, stream) = (self.seed, self.engine.problem().task().stream());
        let key = |step| StepKey { seed, stream, climb, step };
        let mut current = given.or_else(|| self.evaluate(sampler.sample(&mut key(0).rng(0))))?;
        for step in 1.. {
            let mut best = current.clone();
            for index in 0..k {
                let next = self
                    .evaluate(sampler.neighbourhood(&current.0).draw(&mut key(step).rng(index)))?;
                if next.1 > best.1 {
                    best = next;
                    if accept == Some("first".into()) {
                        break;
                    }
                }
            }
            if best == current {
                break;
            }
            current = best;
        }
        Some(())
    }

    fn evaluate(&mut self, program: Program) -> Option<(Program, Score)> {
        let record = &mut self.record;
        if self.budget.is_some_and(|budget| record.evaluations == budget || record.is_solved()) {
            return None;
        }
        let score = self.engine.score(std::slice::from_ref(&program)).unwrap().remove(0);
        record.add(&program, &score);
        Some((program, score))
    }
}
