//! The tasks and states of an experiment.

use crate::world::{Maps, Problem, ProblemBuilder, Rules, Size, Task, default_max_calls};
use crate::{Error, Result};
use itertools::Itertools;
use std::collections::BTreeMap;

/// The settings of one [`Problem`] for each of several tasks.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Setup {
    /// The tasks, in the order in which they are run. No two may have the same name.
    pub tasks: Vec<Task>,
    /// Whose rules they have.
    pub rules: Rules,
    /// The size of each task's grid.
    pub sizes: BTreeMap<Task, Size>,
    /// The number of the first initial state.
    pub first_state: u32,
    /// How many initial states there are.
    pub states: u32,
    /// Initial states that take the place of the three settings above. The first two must then keep
    /// their defaults.
    pub maps: Option<Maps>,
    /// Whether an invalid action ends an episode.
    pub crashable: bool,
    /// The call limit, or `None` for [that of each grid](crate::world::default_max_calls).
    pub max_calls: Option<u32>,
}

impl Setup {
    /// The benchmark's set-up of `tasks`, on its first `states`.
    pub fn new(tasks: &[Task], states: u32) -> Self {
        Self {
            tasks: tasks.to_vec(),
            rules: Rules::default(),
            sizes: tasks.iter().map(|&task| (task, task.default_size())).collect(),
            first_state: 0,
            states,
            maps: None,
            crashable: false,
            max_calls: None,
        }
    }

    /// A problem for each task.
    ///
    /// # Errors
    /// If a task does not allow its size or a map, a number is past its limit, or a setting has no
    /// effect.
    pub fn problems(&self) -> Result<Vec<Problem>> {
        self.check()?;
        self.tasks.iter().map(|&task| self.problem(task)).collect()
    }

    pub(super) fn problem(&self, task: Task) -> Result<Problem> {
        match &self.maps {
            Some(maps) => self.builder(task).build_on(maps),
            None => self.builder(task).build(),
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.tasks.is_empty()
            || !self.tasks.iter().map(|task| task.name().to_lowercase()).all_unique()
        {
            return Err(Error::Invalid(
                "there must be a task, and no two may have the same name".into(),
            ));
        }
        let is_resized = self.tasks.iter().any(|&task| self.size(task) != task.default_size());
        if self.maps.is_some() && (is_resized || self.first_state != 0) {
            return Err(Error::Invalid(
                "`sizes` and `first_state` have no effect with maps".into(),
            ));
        }
        Ok(())
    }

    /// For what is the same on all tasks. A set-up with none is refused before it is used.
    pub(super) fn first_task(&self) -> Task {
        self.tasks.first().copied().unwrap_or(Task::Maze)
    }

    pub(super) fn size(&self, task: Task) -> Size {
        self.sizes.get(&task).copied().unwrap_or(task.default_size())
    }

    pub(super) fn call_limit(&self, task: Task) -> u32 {
        let size = || self.maps.as_ref().map_or(self.size(task), Maps::size);
        self.max_calls.unwrap_or_else(|| default_max_calls(size()))
    }

    /// Leaves the maps aside.
    pub(super) fn builder(&self, task: Task) -> ProblemBuilder {
        let builder = Problem::builder(task)
            .rules(self.rules)
            .size(self.size(task))
            .first_state(self.first_state)
            .states(self.states)
            .crashable(self.crashable);
        self.max_calls.map_or(builder, |limit| builder.max_calls(limit))
    }
}
