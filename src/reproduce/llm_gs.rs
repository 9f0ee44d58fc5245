//! The hill climbing of LLM-GS (Liu et al., ICLR 2025), from random programs.

use super::comparison::over_seeds;
use super::{Planned, Scale};
use crate::experiment::{Experiment, Run, SearchRuns, Setup};
use crate::report::{Cell, Table};
use crate::search::{HillClimbing, ScheduledHillClimbing};
use crate::world::Rules;

/// Hill climbing with K = 250, and with LLM-GS's schedule for K.
pub fn llm_gs_searches(scale: Scale) -> Vec<Planned> {
    let rules = Rules::LlmGs;
    let plan = |(name, method)| {
        let mut runs =
            SearchRuns::new(Setup { rules, ..Setup::new(&rules.tasks(), rules.states()) });
        runs.seeds = (0..scale.pick(32, 8)).collect();
        (runs.search.method, runs.search.budget) = (method, scale.pick(1_000_000, 10_000));
        Planned::new(name, Experiment::Search(runs))
    };
    [
        ("llm-gs-hc", HillClimbing::default().into()),
        ("llm-gs-scheduled-hc", ScheduledHillClimbing::default().into()),
    ]
    .map(plan)
    .into()
}

/// The best returns of the `runs` of [`llm_gs_searches`].
pub fn llm_gs_comparison(scale: Scale, runs: &[(String, Run)]) -> Table {
    let title = "LLM-GS's benchmark: the best return, mean and standard error";
    let mut table =
        Table::new(title, ["Task"].into_iter().chain(runs.iter().map(|(name, _)| name.as_str())));
    for task in Rules::LlmGs.tasks() {
        let best = |(_, run): &(_, Run)| {
            over_seeds(&run.results, task, |seed_run| seed_run.best().best_reward)
        };
        table.rows.push(
            [Cell::Text(task.to_string())].into_iter().chain(runs.iter().map(best)).collect(),
        );
    }
    let quick = "Quick run: 8 seeds of 10000 evaluations, where LLM-GS has 32 seeds of 1000000.";
    table.notes.extend(scale.pick(None, Some(quick.into())));
    table.notes.push("Every climb starts from a random program. LLM-GS's repository has no logs to compare with.".into());
    table
}
