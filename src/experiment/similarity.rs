//! Behaviour similarity and identity rate, as in the thesis's Figure 4.3.

use super::{Estimate, Job, MAX_RESTARTS, Progress, Setup};
use crate::engine::cpu::machine::Machine;
use crate::error::check_count;
use crate::files::{Log, read_log};
use crate::lang::compiler::Compiler;
use crate::lang::{Action, Program};
use crate::random::StepKey;
use crate::search::{Description, SearchSpace, SpaceSettings};
use crate::world::{Problem, RandomMaps, Task};
use crate::{Error, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// The most mutations that a chain may have.
pub const MAX_MUTATIONS: u32 = 1000;

const CHAINS_FILE: &str = "chains.csv";
const CHAINS_AT_ONCE: usize = 256;

/// Chains of mutations, each compared with the program at its start.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Similarity {
    /// Its task is RandomMap. Unless it has maps, each chain gets `states` fresh ones, from the
    /// generator whose seed is `first_state` plus the chain's number.
    pub setup: Setup,
    /// The number of chains.
    pub chains: u64,
    /// The mutations in each.
    pub mutations: u32,
    /// The seed.
    pub seed: u64,
    /// Where the chains move.
    pub space: SpaceSettings,
}

/// The thesis's set-up: 1,000 chains of 10 mutations, on 32 maps with a limit of 100 calls.
impl Default for Similarity {
    fn default() -> Self {
        let setup = Setup { max_calls: Some(100), ..Setup::new(&[Task::RandomMap], 32) };
        Self { setup, chains: 1000, mutations: 10, seed: 0, space: SpaceSettings::default() }
    }
}

/// How like their starts the chains are after some mutations.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SimilarityPoint {
    /// The number of mutations.
    pub mutations: u32,
    /// The common prefix of the two lists of actions, as a share of the longer one.
    pub similarity: Estimate,
    /// The share of chains that have their start's text.
    pub identity_rate: Estimate,
}

/// A row of chains.csv.
#[derive(Serialize, Deserialize)]
struct Row {
    chain: u64,
    mutations: u32,
    similarity: f64,
    identical: u8,
}

impl SimilarityPoint {
    fn add(&mut self, row: &Row) {
        self.similarity.add(row.similarity);
        self.identity_rate.add(row.identical.into());
    }
}

impl Similarity {
    /// A chain moves as a climb does.
    pub(super) fn description() -> Description {
        Description { space: None, ..Description::new(Task::RandomMap) }
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.setup.tasks != [Task::RandomMap] {
            return Err(Error::Invalid("similarity is measured on RandomMap alone".into()));
        }
        self.space.check("similarity", &Self::description())?;
        check_count("the number of chains", self.chains, MAX_RESTARTS)?;
        check_count("the number of mutations", self.mutations.into(), MAX_MUTATIONS.into())
    }

    /// A point for each number of mutations, with what `folder` holds of it.
    pub(super) fn points(&self, folder: Option<&Path>) -> Result<Vec<SimilarityPoint>> {
        let empty = Estimate::default();
        let point =
            |mutations| SimilarityPoint { mutations, similarity: empty, identity_rate: empty };
        let mut points: Vec<_> = (1..=self.mutations).map(point).collect();
        let Some(path) = folder.map(|folder| folder.join(CHAINS_FILE)) else { return Ok(points) };
        for row in read_log::<Row>(&path)? {
            let row = row?;
            let is_sound = (0.0..=1.0).contains(&row.similarity)
                && row.identical <= 1
                && row.chain < self.chains;
            match points.get_mut((row.mutations as usize).wrapping_sub(1)) {
                Some(point) if is_sound && point.similarity.count() == row.chain => point.add(&row),
                _ => {
                    return Err(Error::file(
                        &path,
                        format!("chain {} is damaged or out of order", row.chain),
                    ));
                }
            }
        }
        Ok(points)
    }

    pub(super) fn run(&self, mut job: Job) -> Result<Vec<SimilarityPoint>> {
        let folder = job.folder.map(|folder| folder.path());
        let mut points = self.points(folder)?;
        let mut log = folder.map(|folder| Log::new(folder.join(CHAINS_FILE)));
        let (problem, start) = (job.problem, points[points.len() - 1].similarity.count());
        let space = SearchSpace::new(&self.space, Self::description().sigma, Some(job.device))?;
        let key =
            |climb| StepKey { seed: self.seed, stream: Task::RandomMap.stream(), climb, step: 0 };
        for first in (start..self.chains).step_by(CHAINS_AT_ONCE) {
            let end = self.chains.min(first + CHAINS_AT_ONCE as u64);
            let keys: Vec<_> = (first..end).map(key).collect();
            let chains = keys.par_iter().zip(space.chains(&keys, self.mutations)?);
            let chains = chains.with_min_len(16).map_init(
                || Machine::new(problem),
                |machine, (key, programs)| self.compare(machine, problem, key.climb, &programs),
            );
            let chains: Vec<Vec<Row>> = job.device.on_workers(|| chains.collect::<Result<_>>())?;
            for row in chains.into_iter().flatten() {
                let point = &mut points[row.mutations as usize - 1];
                if point.similarity.count() == row.chain {
                    point.add(&row);
                    if let Some(log) = &mut log {
                        log.append(row);
                    }
                }
            }
            job.check_claim()?;
            log.as_mut().map(Log::flush).transpose()?;
            let (done, evaluations) =
                (end as f64 / self.chains as f64, (end - start) * u64::from(self.mutations + 1));
            job.tell(Progress { done, evaluations, ..Progress::default() })?;
        }
        Ok(points)
    }

    fn compare(
        &self,
        machine: &mut Machine,
        problem: &Problem,
        chain: u64,
        programs: &[Program],
    ) -> Result<Vec<Row>> {
        let (start, mutants) = (&programs[0], &programs[1..]);
        let mut compilers: Vec<Compiler> = programs.iter().map(|_| Compiler::default()).collect();
        let codes: Vec<_> = compilers
            .iter_mut()
            .zip(programs)
            .map(|(compiler, program)| compiler.compile(program))
            .collect();
        let mut fresh =
            RandomMaps::new(problem.size(), self.setup.first_state.wrapping_add(chain as u32))?;
        let (mut sums, mut original, mut mutated) =
            (vec![0.0; mutants.len()], Vec::new(), Vec::new());
        for given in problem.states() {
            let drawn = self.setup.maps.is_none().then(|| fresh.next()).flatten();
            let state = drawn.as_ref().unwrap_or(given);
            original.clear();
            machine.list_actions(codes[0], problem, state, &mut original);
            let mut share = 1.0;
            for (sum, pair) in sums.iter_mut().zip(codes.windows(2)) {
                if pair[1].words != pair[0].words {
                    mutated.clear();
                    machine.list_actions(pair[1], problem, state, &mut mutated);
                    share = shared_prefix(&original, &mutated);
                }
                *sum += share;
            }
        }
        let row = |((mutations, mutant), sum): ((u32, &Program), f64)| Row {
            chain,
            mutations,
            similarity: sum / problem.states().len() as f64,
            identical: u8::from(mutant == start),
        };
        Ok((1..).zip(mutants).zip(sums).map(row).collect())
    }
}

fn shared_prefix(a: &[Action], b: &[Action]) -> f64 {
    let shared = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    match a.len().max(b.len()) {
        0 => 1.0,
        longer => shared as f64 / longer as f64,
    }
}
