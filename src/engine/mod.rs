//! The batch interface that scores programs, and the devices behind it.
//!
//! Every engine gives the same answers. They differ in speed alone.

mod background;
pub(crate) mod cpu;
mod device;
pub(crate) mod gpu;
mod notices;
mod reference;
mod scan;
mod selection;
mod work;

pub use device::{Device, DeviceChoice, MAX_THREADS};
pub use gpu::{Adapter, MAX_LANES, ScanProgress, adapters, missing_gpu_advice};
pub use reference::ReferenceEngine;
pub use scan::{Neighbour, Scan};
pub use selection::{Selected, Selection};
pub use work::{Stage, Work};

use crate::Result;
use crate::lang::{Composition, Program, Sampler};
use crate::random::StepKey;
use crate::world::{Ending, Outcome, Problem, Score};
use rayon::prelude::*;
pub(crate) use work::Stopwatch;

/// Runs programs on the states of one problem. Get one from [`Device::engine`].
///
/// A GPU needs thousands of programs a call to be busy. A batch may have any size: the engine
/// splits it where it must. Results are in the order of the input, and a call fails only if the
/// device does.
pub trait Engine: Send {
    /// The problem that programs are scored on.
    fn problem(&self) -> &Problem;

    /// Each program's score, with its outcome on every state.
    fn evaluate(&mut self, programs: &[Program]) -> Result<Vec<Evaluation>>;

    /// Each program's score.
    fn score(&mut self, programs: &[Program]) -> Result<Vec<Score>> {
        Ok(self.evaluate(programs)?.into_iter().map(|evaluation| evaluation.score).collect())
    }

    /// Like [`Self::evaluate`], for lists of programs that each run as one policy.
    fn evaluate_composed(&mut self, lists: &[Composition]) -> Result<Vec<Evaluation>> {
        let problem = self.problem();
        Ok(lists.par_iter().map(|list| reference::evaluate(problem, list)).collect())
    }

    /// For each selection, the programs that it selects, in order.
    fn select(&mut self, selections: &[Selection]) -> Result<Vec<Vec<Selected>>> {
        let with_points = |Evaluation { score, outcomes, .. }| {
            (score, outcomes.iter().map(|outcome| outcome.points).collect())
        };
        selection::by_running_all(selections, |programs| {
            Ok(self.evaluate(programs)?.into_iter().map(with_points).collect())
        })
    }

    /// For each key, the initial program that `key.rng(0)` draws, and its score.
    fn sample(&mut self, sampler: &Sampler, keys: &[StepKey]) -> Result<Vec<(Program, Score)>> {
        scan::sample_and_score(sampler, keys, |programs| self.score(programs))
    }

    /// Mutates, scores and selects: for each scan, the neighbour that it accepts, if any.
    fn scan(&mut self, scans: &[Scan]) -> Result<Vec<Option<Neighbour>>> {
        scan::by_scoring_all(scans, 0, |programs| self.score(programs))
    }

    /// Like [`Self::scan`], but returns as soon as some scans are finished, with the index and the
    /// answer of each. So a GPU never waits for the slowest scan of a batch.
    ///
    /// `progress` has an entry for each scan. Pass an unfinished scan again, unchanged and with its
    /// entry, and the engine carries on where it was. It holds at most about `most_drawn` neighbours
    /// at once, if it [draws lazily](BatchSizes::draws_lazily).
    fn poll_scans(
        &mut self,
        scans: &[Scan],
        progress: &mut [ScanProgress],
        most_drawn: Option<u32>,
    ) -> Result<Vec<(usize, Option<Neighbour>)>> {
        let _ = (progress, most_drawn);
        Ok(self.scan(scans)?.into_iter().enumerate().collect())
    }

    /// How a search should size its scans.
    fn scan_sizes(&self) -> BatchSizes {
        BatchSizes {
            batch: 1 << 16,
            least_batch: 0,
            first_scan: 8,
            climbs: 64,
            most_climbs: u32::MAX,
            draws_lazily: false,
        }
    }

    /// The same for programs that the search draws itself.
    fn list_sizes(&self) -> BatchSizes {
        self.scan_sizes()
    }

    /// The device that it runs on, where a search then decodes too. With none, that is the CPU.
    fn device(&self) -> Option<&Device> {
        None
    }

    /// The work that this engine has done so far.
    fn work(&self) -> Work;
}

/// What an episode runs: a program, or several in turn.
trait Policy: Sync {
    fn programs(&self) -> &[Program];
}

impl Policy for Program {
    fn programs(&self) -> &[Program] {
        std::slice::from_ref(self)
    }
}

impl Policy for Composition {
    fn programs(&self) -> &[Program] {
        self
    }
}

/// The sizes of request that suit an engine. They change no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BatchSizes {
    /// The most programs in one call.
    pub batch: u32,
    /// So many take little longer than one, so scans are widened to make them up.
    pub least_batch: u32,
    /// The neighbours in a step's first scan. Small where those past the accepted one cost time.
    pub first_scan: u32,
    /// The climbs that it takes to keep the engine busy.
    pub climbs: u32,
    /// The most climbs that should be under way at once, however short they are.
    pub most_climbs: u32,
    /// Whether [`Engine::poll_scans`] draws neighbours only as it needs them and returns within
    /// moments, however many and however long the scans are.
    pub draws_lazily: bool,
}

/// How a program did on a problem.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Evaluation {
    /// The mean return.
    pub score: Score,
    /// One outcome per state.
    pub outcomes: Vec<Outcome>,
    /// Why the episode on each state ended.
    pub endings: Vec<Ending>,
}

impl Evaluation {
    /// How many of its episodes the call limit ended.
    pub fn at_call_limit(&self) -> usize {
        self.endings.iter().filter(|&&ending| ending == Ending::CallLimit).count()
    }

    /// The indices of the states with the lowest return, unless that is 1.
    pub fn worst_states(&self) -> impl Iterator<Item = usize> {
        let returns = self.outcomes.iter().map(|outcome| outcome.to_f64());
        let lowest = returns.clone().fold(f64::INFINITY, f64::min);
        returns
            .enumerate()
            .filter(move |&(_, value)| value == lowest && value < 1.0)
            .map(|(index, _)| index)
    }

    /// From one result per distinct state.
    fn spread(problem: &Problem, results: &[EpisodeResult]) -> Self {
        let outcome = |(state, &kind): (&crate::world::State, &usize)| {
            let EpisodeResult { points, actions, .. } = results[kind];
            Outcome { points, denominator: state.denominator, actions }
        };
        let outcomes = problem.states().iter().zip(&problem.weights.kind_of).map(outcome).collect();
        let endings = problem.weights.kind_of.iter().map(|&kind| results[kind].ending).collect();
        Self { score: score_of(problem, results), outcomes, endings }
    }
}

/// An [`Outcome`] with its ending, and without the denominator, which is its state's.
#[derive(Clone, Copy, PartialEq)]
struct EpisodeResult {
    points: i32,
    actions: u32,
    ending: Ending,
}

/// From one result per distinct state.
fn score_of(problem: &Problem, results: &[EpisodeResult]) -> Score {
    problem.weights.score(results.iter().map(|result| result.points))
}

/// Those of one list of `programs` that beat a score.
pub(crate) fn select_from(
    engine: &mut dyn Engine,
    programs: &[Program],
    to_beat: Option<&Score>,
) -> Result<Vec<Selected>> {
    Ok(engine.select(&[Selection { programs, to_beat, first_only: false }])?.remove(0))
}
