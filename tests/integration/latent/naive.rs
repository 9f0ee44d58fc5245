//! The latent methods as they are defined: one vector at a time, scored on the reference interpreter.

use crate::naive::Record;
use karel_gpu::engine::{Engine, ReferenceEngine};
use karel_gpu::lang::{Program, Sampler};
use karel_gpu::latent::Codec;
use karel_gpu::random::StepKey;
use karel_gpu::search::{Space, Variant};
use karel_gpu::world::{Outcome, Problem, Score};
use rand::{Rng, RngExt};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    Hc,
    Random,
    Cem,
    Cebs,
}

/// Every setting, spelled out.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub method: Method,
    pub variant: Variant,
    pub start_from: Space,
    pub k: u32,
    pub elites: usize,
    pub sigma: f32,
    pub decays: bool,
}

/// A vector with its score and outcomes, if it is valid.
type Member = (Vec<f32>, Option<(Score, Vec<Outcome>)>);

pub struct Naive<'a> {
    pub codec: &'a dyn Codec,
    pub problem: &'a Problem,
    pub settings: Settings,
    pub seed: u64,
    pub budget: Option<u64>,
    pub record: Record,
    pub invalid_decodes: usize,
}

fn near(centre: &[f32], sigma: f32, rng: &mut impl Rng) -> Vec<f32> {
    centre
        .iter()
        .map(|mean| mean + sigma * rng.sample::<f32, _>(rand_distr::StandardNormal))
        .collect()
}

fn score(member: &Member) -> Option<&Score> {
    member.1.as_ref().map(|scored| &scored.0)
}

impl Naive<'_> {
    pub fn search(&mut self, init: Option<&Program>) -> Option<()> {
        let mu = init.map(|program| self.codec.encode(program).unwrap().mu);
        let mut given = match mu {
            Some(mu) => Some(self.evaluate(1, || mu.clone())?),
            None => None,
        };
        (0..).try_for_each(|number| self.run(number, given.take()))
    }

    /// `None` once the search has stopped.
    pub fn run(&mut self, climb: u64, given: Option<Member>) -> Option<()> {
        let (seed, stream, codec) = (self.seed, self.problem.task().stream(), self.codec);
        let key = move |step| StepKey { seed, stream, climb, step };
        let Settings { method, variant, start_from, .. } = self.settings;
        let mut rng = key(0).rng(0);
        let mut initial = || match start_from {
            Space::Latent => near(&vec![0.0; codec.dimensions()], 1.0, &mut rng),
            Space::Programmatic => {
                codec.encode(&Sampler::default().sample(&mut rng)).unwrap().sample(&mut rng)
            }
        };
        match (given, matches!(method, Method::Cem | Method::Cebs), variant, start_from) {
            (None, true, Variant::Table, Space::Latent) => self.breed(key, Vec::new()),
            (None, true, Variant::Table, _) => self.breed(key, vec![initial()]),
            (given, breeds, ..) => {
                let start = given.or_else(|| self.evaluate(1000, initial))?;
                if breeds { self.breed(key, vec![start.0]) } else { self.climb(key, start) }
            }
        }
    }

    fn climb(&mut self, key: impl Fn(u32) -> StepKey, mut current: Member) -> Option<()> {
        let Settings { k, sigma, .. } = self.settings;
        'steps: for step in 1.. {
            for index in 0..k {
                let rng = &mut key(step).rng(index);
                let next = self.evaluate(50, || near(&current.0, sigma, rng))?;
                if score(&next) > score(&current) {
                    current = next;
                    continue 'steps;
                }
            }
            break;
        }
        Some(())
    }

    fn breed(&mut self, key: impl Fn(u32) -> StepKey, mut parents: Vec<Vec<f32>>) -> Option<()> {
        let Settings { method, variant, k, elites, mut sigma, decays, .. } = self.settings;
        let (mut best_mean, mut stale, zero) = (None, 0, vec![0.0; self.codec.dimensions()]);
        for step in 1.. {
            let mut members = Vec::new();
            for index in 0..k {
                if self.record.is_solved() {
                    return None;
                }
                let rng = &mut key(step).rng(index);
                members.push(match variant {
                    _ if parents.is_empty() => self.evaluate(1, || near(&zero, 1.0, rng)),
                    Variant::Table => {
                        let parent = &parents[(rng.next_u32() as usize * parents.len()) >> 32];
                        self.evaluate(1, || near(parent, sigma, rng))
                    }
                    Variant::Algorithm => {
                        let parent = &parents[index as usize / (k as usize / parents.len())];
                        self.evaluate(50, || near(parent, sigma, rng))
                    }
                }?);
            }
            if decays && step > 1 {
                sigma = f32::max(0.1, 0.998 * sigma);
            }
            members.sort_by(|a, b| score(b).cmp(&score(a)));
            members.truncate(elites);
            let outcomes: Option<Vec<_>> =
                members.iter().map(|member| Some(member.1.clone()?.1)).collect();
            let mean = outcomes.map(|all| Score::mean_of(&all.concat()));
            (stale, best_mean) = if mean > best_mean { (0, mean) } else { (stale + 1, best_mean) };
            if let (Variant::Algorithm, _, 1) | (Variant::Table, Method::Cebs, 5) =
                (variant, method, stale)
            {
                break;
            }
            parents = members.into_iter().map(|member| member.0).collect();
            if method == Method::Cem {
                let mean = |at: usize| {
                    parents.iter().map(|parent| parent[at]).sum::<f32>() / elites as f32
                };
                parents = vec![(0..zero.len()).map(mean).collect()];
            }
        }
        Some(())
    }

    /// One evaluation, of the first valid vector in so many `tries`.
    fn evaluate(&mut self, tries: usize, mut draw: impl FnMut() -> Vec<f32>) -> Option<Member> {
        if self
            .budget
            .is_some_and(|budget| self.record.evaluations == budget || self.record.is_solved())
        {
            return None;
        }
        let mut vector = Vec::new();
        for _ in 0..tries {
            vector = draw();
            if let Some(program) = self.codec.decode(&vector).unwrap().remove(0) {
                let mut engine = ReferenceEngine::new(self.problem.clone());
                let result = engine.evaluate(std::slice::from_ref(&program)).unwrap().remove(0);
                self.record.add(&program, &result.score);
                return Some((vector, Some((result.score, result.outcomes))));
            }
            self.invalid_decodes += 1;
        }
        self.record.evaluations += 1;
        Some((vector, None))
    }
}
