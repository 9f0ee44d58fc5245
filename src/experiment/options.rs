//! Experiments as a front end asks for them, with the defaults for what it leaves out.

use super::{SearchRuns, Setup, Shard, Similarity, Sweep};
use crate::Result;
use crate::error::refuse_unless;
use crate::lang::Program;
use crate::search::{AnyMethod, HillClimbing, Search, SpaceOptions};
use crate::world::{Maps, Rules, Size, Task, TaskList};

/// The states of a sweep, as in the thesis's Figure 4.4.
const SWEEP_STATES: u32 = 32;

/// The options that choose the states and the rules of execution.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WorldOptions {
    /// Whose version of the benchmark to follow.
    pub rules: Rules,
    /// The size of every task's grid. The default is each task's own.
    pub size: Option<Size>,
    /// The number of states. The default is that of the rules or the experiment, or all of a task's own maps.
    pub states: Option<u32>,
    /// The number of the first state.
    pub first_state: u32,
    /// Initial states that take the place of the three options above.
    pub maps: Option<Maps>,
    /// Whether an invalid action ends an episode.
    pub crashable: bool,
    /// The call limit. The default is that of the grid or the experiment.
    pub max_calls: Option<u32>,
}

impl WorldOptions {
    /// The set-up of these `tasks`, which has so many `states` by default, or else those of the rules.
    ///
    /// # Errors
    /// If an option has no effect.
    pub fn setup(&self, tasks: &TaskList, states: Option<u32>) -> Result<Setup> {
        let tasks = tasks.under(self.rules);
        let drawn: Option<Vec<u32>> = tasks.iter().map(|task| task.drawn_states()).collect();
        let drawn = drawn.and_then(|counts| counts.into_iter().max());
        self.apply(Setup::new(&tasks, drawn.or(states).unwrap_or(self.rules.states())))
    }

    /// These options, with what they leave out as a `run` has had it on `task`. The rules stay as they are.
    #[must_use]
    pub fn or_as_in(mut self, run: &Setup, task: Task) -> Self {
        let has_states = self.size.is_some() || self.states.is_some() || self.first_state != 0;
        if self.maps.is_none() && !has_states {
            self.maps.clone_from(&run.maps);
        }
        if self.maps.is_none() && run.maps.is_none() {
            self.size = self.size.or(run.sizes.get(&task).copied());
            self.states = self.states.or(Some(run.states));
            self.first_state =
                if self.first_state == 0 { run.first_state } else { self.first_state };
        }
        // A limit that was the default of the run's grid gives way to that of the new grid.
        let default = Setup { max_calls: None, ..run.clone() }.call_limit(task);
        self.max_calls = self.max_calls.or(run.max_calls.filter(|&limit| limit != default));
        self.crashable |= run.crashable;
        self
    }

    /// The set-up of a sweep. Fails like [`Self::setup`].
    pub fn sweep_setup(&self, tasks: &TaskList) -> Result<Setup> {
        self.setup(tasks, Some(SWEEP_STATES))
    }

    fn apply(&self, mut setup: Setup) -> Result<Setup> {
        let numbered = [("size", self.size.is_some()), ("states", self.states.is_some())];
        refuse_unless(self.maps.is_none(), "there are no `maps`", &numbered)?;
        setup.sizes.values_mut().for_each(|size| *size = self.size.unwrap_or(*size));
        Ok(Setup {
            rules: self.rules,
            states: self.states.unwrap_or(setup.states),
            first_state: self.first_state,
            maps: self.maps.clone(),
            crashable: self.crashable,
            max_calls: self.max_calls.or(setup.max_calls),
            ..setup
        })
    }
}

/// The options of a [`Sweep`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SweepOptions {
    /// The states and rules.
    pub world: WorldOptions,
    /// The search space.
    pub space: SpaceOptions,
    /// The method. The default is hill climbing.
    pub method: Option<AnyMethod>,
    /// The values of K, in any order. The default is the method's own.
    pub k: Vec<u32>,
    /// The number of climbs. The default is [`Sweep::new`]'s.
    pub restarts: Option<u64>,
    /// The seed.
    pub seed: u64,
    /// See [`Sweep::batch`].
    pub batch: Option<u32>,
    /// See [`Sweep::shard`].
    pub shard: Option<Shard>,
}

impl SweepOptions {
    /// The sweep of these `tasks`.
    ///
    /// # Errors
    /// If an option does not suit the others, or a model cannot be read.
    pub fn build(self, tasks: &TaskList) -> Result<Sweep> {
        let default = Sweep::new(self.world.sweep_setup(tasks)?);
        let (method, mut k) = (self.method.unwrap_or(default.method), self.k);
        if k.is_empty() {
            k.push(method.default_sweep_k());
        }
        k.sort_unstable();
        k.dedup();
        Ok(Sweep {
            setup: default.setup,
            k,
            restarts: self.restarts.unwrap_or(default.restarts),
            seed: self.seed,
            space: self.space.settings(&method)?,
            method,
            batch: self.batch,
            shard: self.shard,
        })
    }
}

/// The options of [`SearchRuns`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SearchOptions {
    /// The states and rules.
    pub world: WorldOptions,
    /// The search space.
    pub space: SpaceOptions,
    /// The method. The default is hill climbing.
    pub method: Option<AnyMethod>,
    /// The seeds, in any order. The default is [`SearchRuns::new`]'s.
    pub seeds: Option<Vec<u64>>,
    /// The most evaluations for each seed. The default is [`Search::new`]'s.
    pub budget: Option<u64>,
    /// See [`Search::init`].
    pub init: Vec<Program>,
    /// See [`Search::init_names`].
    pub init_names: Vec<String>,
    /// See [`SearchRuns::held_out_maps`].
    pub held_out_maps: Option<Maps>,
    /// See [`Search::batch`].
    pub batch: Option<u32>,
    /// See [`SearchRuns::shard`].
    pub shard: Option<Shard>,
}

impl SearchOptions {
    /// The searches on these `tasks`. Fails like [`SweepOptions::build`].
    pub fn build(self, tasks: &TaskList) -> Result<SearchRuns> {
        let mut runs = SearchRuns::new(self.world.setup(tasks, None)?);
        let default = self.method.map_or(runs.search, Search::new);
        let own_limit = default.method.describe(runs.setup.first_task()).max_calls;
        runs.setup.max_calls = runs.setup.max_calls.or(own_limit);
        let mut seeds = self.seeds.unwrap_or(runs.seeds);
        seeds.sort_unstable();
        seeds.dedup();
        let search = Search {
            space: self.space.settings(&default.method)?,
            method: default.method,
            budget: self.budget.unwrap_or(default.budget),
            init: self.init,
            init_names: self.init_names,
            batch: self.batch,
        };
        Ok(SearchRuns {
            setup: runs.setup,
            held_out_maps: self.held_out_maps,
            seeds,
            search,
            shard: self.shard,
        })
    }
}

impl Similarity {
    /// The default experiment in another `world` and `space`. Fails like [`SweepOptions::build`].
    pub fn with_options(world: &WorldOptions, space: &SpaceOptions) -> Result<Self> {
        let (default, space) = (Self::default(), space.settings(&HillClimbing::default().into())?);
        Ok(Self { setup: world.apply(default.setup)?, space, ..default })
    }
}
