//! The trait that a search method implements.

use super::description::Description;
use super::requests::Request;
use super::space::{Point, SearchSpace};
use crate::lang::{Program, Sampler};
use crate::random::StepKey;
use crate::world::{Problem, Task};
use crate::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A search method. The type holds its settings, and the functions make one *climb*: a run from a start
/// until the method gives it up.
///
/// A climb [asks](Self::ask) for programs to be scored and is [told](Self::tell) the results. The library
/// does the rest. It joins the requests of many seeds into batches, counts the evaluations, notes each
/// improvement, starts the next climb, and stops at a perfect score or at the end of the budget. It also
/// stores the state in a run folder, so that an interrupted search goes on.
///
/// A seed gives the same result everywhere as long as all random numbers come from [`Context::key`].
/// `examples/annealing.rs` is a whole method.
pub trait Method: Serialize + Clone + std::fmt::Debug + Send + Sync + 'static {
    /// What run folders and reports call it.
    const NAME: &'static str;

    /// All that a climb remembers between two requests.
    type State: Serialize + DeserializeOwned + Send + Sync;

    /// The kind of work that it asks for: [`Programs`](super::Programs) or
    /// [`Neighbours`](super::Neighbours).
    type Request: Request;

    /// Begins a climb. It has a `point` to start from unless its [`Opening`](super::Opening) says otherwise.
    fn start(&self, point: Option<Point>, context: &Context) -> Result<Self::State>;

    /// The climb's next request. `None`, or a request for no programs, ends the climb.
    fn ask(&self, state: &mut Self::State, context: &Context) -> Result<Option<Self::Request>>;

    /// Takes in the answer to that request. It may be cut short if the search is over.
    fn tell(&self, state: &mut Self::State, answer: Answer<Self>, context: &Context) -> Result<()>;

    /// How it is to be run on `task`.
    fn describe(&self, task: Task) -> Description {
        Description::new(task)
    }

    /// Refuses settings that are impossible on `task`.
    fn check(&self, task: Task) -> Result<()> {
        let _ = task;
        Ok(())
    }

    /// The method as it makes the single climbs of a sweep, with this `k` or else its default. The default
    /// is that it has no such form.
    fn for_sweep(&self, k: Option<u32>) -> Result<Self> {
        let _ = k;
        let message = "a sweep is made of single climbs, so its only `method` is hc, cem or cebs";
        Err(Error::Invalid(message.into()))
    }
}

/// The answer to the requests of a method.
pub type Answer<M> = <<M as Method>::Request as Request>::Answer;

/// What a climb knows of its surroundings.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Context<'a> {
    /// The problem that programs are scored on.
    pub problem: &'a Problem,
    /// What draws programs and their neighbours.
    pub sampler: &'a Sampler,
    /// The search's `init` programs.
    pub init: &'a [Program],
    /// The search's budget, or `None` in a sweep.
    pub budget: Option<u64>,
    /// The climb's K, or 0 if the method has none.
    pub k: u32,
    /// The evaluations that the climb has made.
    pub evaluations: u64,
    /// Whether it will be asked for no more.
    pub is_over: bool,
    pub(super) first_key: StepKey,
    pub(super) space: &'a SearchSpace,
}

impl Context<'_> {
    /// The climb's random numbers for a `step` of its own choosing. Step 0 has drawn its initial program.
    pub fn key(&self, step: u32) -> StepKey {
        StepKey { step, ..self.first_key }
    }
}
