//! Results as flat records, which every front end gives under the same names. None holds anything that
//! depends on the device, so outputs can be compared as they are.

use crate::experiment::{
    Convergence, Experiment, Results, SearchRuns, SeedRun, SimilarityPoint, Sweep,
};
use crate::lang::{Composition, Mutation, Program};
use crate::search::{Simplified, Space};
use crate::world::{Problem, Rules, Task};
use serde::Serialize;

/// The fields that say which problem a result belongs to.
#[derive(Clone, Debug, Serialize)]
pub struct ProblemRecord {
    task: Task,
    height: usize,
    width: usize,
    states: usize,
    crashable: bool,
    max_calls: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    rules: Option<Rules>,
}

impl From<&Problem> for ProblemRecord {
    fn from(problem: &Problem) -> Self {
        Self {
            task: problem.task(),
            height: problem.size().height,
            width: problem.size().width,
            states: problem.states().len(),
            crashable: problem.crashable(),
            max_calls: problem.max_calls(),
            rules: problem.rules().unless_default(),
        }
    }
}

/// What [`simplify`](crate::search::simplify) has made of a program.
#[derive(Clone, Debug, Serialize)]
pub struct SimplifiedRecord {
    #[serde(flatten)]
    problem: ProblemRecord,
    program: Program,
    tokens: usize,
    mean_return: f64,
    original: Program,
    original_tokens: usize,
    original_return: f64,
}

impl SimplifiedRecord {
    /// For the `short` form of an `original` program.
    pub fn new(problem: &Problem, original: &Program, short: &Simplified) -> Self {
        Self {
            problem: problem.into(),
            program: short.program.clone(),
            tokens: short.program.token_count(),
            mean_return: short.score.to_f64(),
            original: original.clone(),
            original_tokens: original.token_count(),
            original_return: short.original_score.to_f64(),
        }
    }
}

/// A record for each of the `results` that an `experiment` has had on `problem`.
pub fn records(
    experiment: &Experiment,
    problem: &Problem,
    results: &Results,
) -> Vec<impl Serialize + use<>> {
    let space = experiment.space().space();
    match experiment {
        Experiment::Sweep(sweep) => results
            .convergence
            .iter()
            .map(|tally| Record::sweep(sweep, problem, tally))
            .collect::<Vec<_>>(),
        Experiment::Search(runs) => {
            results.searches.iter().map(|run| Record::search(runs, problem, run)).collect()
        }
        Experiment::Similarity(_) => {
            results.similarity.iter().map(|point| Record::similarity(space, point)).collect()
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Record {
    Sweep {
        #[serde(flatten)]
        problem: ProblemRecord,
        space: Space,
        method: String,
        k: u32,
        #[serde(skip_serializing_if = "Option::is_none")]
        sigma: Option<f32>,
        mutation: Mutation,
        accept: serde_json::Value,
        seed: u64,
        restarts: u64,
        evaluations: u64,
        mean_return: f64,
        rate: Vec<f64>,
        rate_low: Vec<f64>,
        rate_high: Vec<f64>,
    },
    Search {
        #[serde(flatten)]
        problem: ProblemRecord,
        space: Space,
        method: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        k: Option<u32>,
        seed: u64,
        evaluations: u64,
        best_return: f64,
        best_program: Composition,
        held_out_return: Option<f64>,
        held_out_states: usize,
        at_call_limit: usize,
        held_out_at_call_limit: usize,
        #[serde(skip_serializing_if = "Option::is_none")]
        first_policy_return: Option<f64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        last_policy_return: Option<f64>,
    },
    Similarity {
        space: Space,
        mutations: u32,
        chains: u64,
        similarity: f64,
        similarity_standard_error: Option<f64>,
        identity_rate: f64,
        identity_rate_standard_error: Option<f64>,
    },
}

impl Record {
    fn sweep(sweep: &Sweep, problem: &Problem, tally: &Convergence) -> Self {
        let (rate_low, rate_high) =
            tally.rate_estimates().iter().map(|rate| rate.share_interval()).unzip();
        let latent = sweep.space.latent.as_ref().filter(|latent| latent.space == Space::Latent);
        Self::Sweep {
            problem: problem.into(),
            space: sweep.space.space(),
            method: sweep.method.name().into(),
            k: tally.k(),
            sigma: latent.map(|latent| latent.sweep_sigma(problem.task())),
            mutation: sweep.space.sampler.mutation(),
            accept: sweep.method.settings().remove("accept").unwrap_or("first".into()),
            seed: sweep.seed,
            restarts: tally.restarts(),
            evaluations: tally.evaluations(),
            mean_return: tally.mean_score().to_f64(),
            rate: tally.rates().into(),
            rate_low,
            rate_high,
        }
    }

    fn search(runs: &SearchRuns, problem: &Problem, run: &SeedRun) -> Self {
        Self::Search {
            problem: problem.into(),
            space: runs.search.space.space(),
            method: runs.search.method.name().into(),
            k: runs.search.method.describe(run.task).fixed_k(),
            seed: run.seed,
            evaluations: run.evaluations,
            best_return: run.best().best_reward,
            best_program: run.best().policy(),
            held_out_return: run.held_out_return,
            held_out_states: run.held_out_states,
            at_call_limit: run.at_call_limit,
            held_out_at_call_limit: run.held_out_at_call_limit,
            first_policy_return: run.policy_returns.first().map(|round| round.mean_return),
            last_policy_return: run.policy_returns.last().map(|round| round.mean_return),
        }
    }

    fn similarity(space: Space, point: &SimilarityPoint) -> Self {
        Self::Similarity {
            space,
            mutations: point.mutations,
            chains: point.similarity.count(),
            similarity: point.similarity.mean(),
            similarity_standard_error: point.similarity.standard_error(),
            identity_rate: point.identity_rate.mean(),
            identity_rate_standard_error: point.identity_rate.standard_error(),
        }
    }
}
