//! The states on which a search's best program is tested, and which the search has not seen.

use super::{SearchRuns, Setup};
use crate::world::{Maps, Problem, Task};
use crate::{Error, Result};
use std::ops::Range;

/// The numbers of the states from which the held-out ones are taken.
pub const HELD_OUT_STATES: Range<u32> = 1_000_000..1_001_000;

impl Setup {
    pub(super) fn check_none_is_held_out(&self) -> Result<()> {
        let (Setup { first_state, states, .. }, Range { start, end }) = (self, HELD_OUT_STATES);
        if self.maps.is_none() && *first_state < end && first_state.saturating_add(*states) > start
        {
            let last = end - 1;
            return Err(Error::Invalid(format!(
                "states {start} to {last} are held out from search"
            )));
        }
        Ok(())
    }

    /// The set-up of the states that are tested unless they were searched: these `maps`, or else other states of
    /// the tasks. With users' maps there is
    /// none by default, since the task's own states are another problem.
    pub fn held_out(&self, maps: Option<&Maps>) -> Option<Setup> {
        let Setup { rules, crashable, max_calls, .. } = *self;
        match (maps, &self.maps) {
            (maps @ Some(_), _) => Some(Setup {
                maps: maps.cloned(),
                rules,
                crashable,
                max_calls,
                ..Setup::new(&self.tasks, 0)
            }),
            (None, Some(_)) => None,
            (None, None) => Some(Setup {
                first_state: HELD_OUT_STATES.start,
                states: HELD_OUT_STATES.len() as u32,
                ..self.clone()
            }),
        }
    }
}

impl SearchRuns {
    /// See [`Setup::held_out`].
    pub fn held_out_setup(&self) -> Option<Setup> {
        self.setup.held_out(self.held_out_maps.as_ref())
    }

    /// A user's map or layout can fail to give a state, which should not show only after the search.
    pub(super) fn try_held_out_states(&self) -> Result<()> {
        let Some(setup) = self.held_out_setup() else { return Ok(()) };
        let can_fail = |task: &&Task| setup.maps.is_some() || matches!(task, Task::File(_));
        setup.tasks.iter().filter(can_fail).try_for_each(|&task| setup.problem(task).map(drop))
    }

    /// Those of its states that differ from every one of the `searched` problem, if any do.
    pub(super) fn held_out(&self, searched: &Problem) -> Result<Option<Problem>> {
        let candidates = self.held_out_setup().map(|setup| setup.problem(searched.task()));
        let drawn = self.held_out_maps.is_some();
        Ok(candidates.transpose()?.and_then(|all| all.without_states_of(searched, drawn)))
    }
}
