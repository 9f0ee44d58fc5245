//! A run that takes more tasks, seeds, restarts or evaluations, and ends as a fresh one would.

use super::{Experiment, search_files};
use crate::Result;
use crate::engine::Device;
use crate::files::{self, check_same};
use crate::search::{BuiltIn, KRule, Search};
use crate::world::Task;
use std::path::Path;

impl Experiment {
    /// Says why not all results of the `smaller` experiment are results of this one too.
    pub(super) fn check_includes(&self, smaller: &Self) -> Result<(), String> {
        let cut = self.cut_to(smaller);
        check_same(&smaller.identity(), &cut.identity()).map_err(|fault| {
            match (smaller.latent(), self.latent()) {
                (Some(there), Some(here)) if there.model.sha256 != here.model.sha256 => {
                    format!("{fault}. Its model is {}, and not {}", there.model, here.model)
                }
                _ => fault,
            }
        })?;
        let budgets = match (smaller, self) {
            (Self::Search(old), Self::Search(new)) => Some((old.search.budget, &new.search)),
            _ => None,
        };
        match budgets.filter(|(old, search)| *old != search.budget) {
            Some((old, search)) if depends_on_budget(search, self.setup().first_task()) => {
                Err(format!(
                    "it holds a run with a budget of {old}, which cannot grow, since what {} does may depend on its \
                 budget; give the same, or choose another folder",
                    search.method.name()
                ))
            }
            _ => Ok(()),
        }
    }

    /// This experiment with the extent of `smaller`, wherever it has all of that.
    fn cut_to(&self, smaller: &Self) -> Self {
        // What a shard is dealt depends on all that there is to deal.
        let is_whole = self.shard().is_none();
        let mut cut = if is_whole { self.on_units_of(smaller) } else { self.clone() };
        match (&mut cut, smaller) {
            (Self::Sweep(sweep), Self::Sweep(smaller)) if is_whole => {
                sweep.restarts = sweep.restarts.min(smaller.restarts)
            }
            (Self::Search(runs), Self::Search(smaller)) => {
                runs.search.budget = runs.search.budget.min(smaller.search.budget)
            }
            _ => {}
        }
        cut
    }

    /// The same for its tasks and seeds alone.
    pub(super) fn on_units_of(&self, smaller: &Self) -> Self {
        let mut cut = self.clone();
        let own =
            |task: &Task| self.setup().tasks.iter().copied().find(|own| own.name() == task.name());
        if let Some(tasks) = smaller.setup().tasks.iter().map(own).collect() {
            cut.setup_mut().tasks = tasks;
        }
        if let (Self::Search(runs), Self::Search(smaller)) = (&mut cut, smaller)
            && smaller.seeds.iter().all(|seed| runs.seeds.binary_search(seed).is_ok())
        {
            runs.seeds.clone_from(&smaller.seeds);
        }
        cut
    }

    /// Sets aside the searches in `folder` that the `smaller` experiment's budget has cut short. Until the manifest
    /// is replaced, the folder is just an unfinished run of that experiment.
    pub(super) fn make_room(&self, smaller: &Self, folder: &Path, device: &Device) -> Result<()> {
        let (Self::Search(old), Self::Search(new)) = (smaller, self) else { return Ok(()) };
        if old.search.budget == new.search.budget {
            return Ok(());
        }
        for problem in old.setup.problems()? {
            let task = problem.task();
            files::remove(&search_files::snapshot_file(folder, task))?;
            let logs = search_files::read_logs(
                folder,
                &old.search,
                old.own_seeds(task),
                &problem,
                device,
            )?;
            let mut unsolved = logs.iter().filter(|(_, log)| !log.is_solved());
            unsolved.try_for_each(|(&seed, _)| search_files::set_aside(folder, task, seed))?;
        }
        Ok(())
    }
}

/// HPRL logs a last round that the budget has cut short, and nothing is known of other people's methods.
fn depends_on_budget(search: &Search, task: Task) -> bool {
    let description = search.method.describe(task);
    description.k == KRule::Scheduled
        || description.has_rounds
        || BuiltIn::named(search.method.name()).is_none()
}
