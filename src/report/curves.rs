//! Searches as a report compares them: by their returns alone, whoever has run them.

use super::Named;
use crate::experiment::{Estimate, Experiment};
use itertools::Itertools;

/// One search's best return so far, at each evaluation that has raised it.
#[derive(Clone, Debug)]
pub struct Curve(pub Vec<(u64, f64)>);

impl Curve {
    /// The best return after so many evaluations: -1, the lowest, if none of them was valid.
    pub fn after(&self, evaluations: u64) -> f64 {
        let made = self.0.partition_point(|&(at, _)| at <= evaluations);
        self.0[..made].last().map_or(-1.0, |&(_, best)| best)
    }

    /// The evaluation that found a return of 1, if that is within the `budget`.
    pub fn solved_at(&self, budget: u64) -> Option<u64> {
        self.0.iter().find(|&&(_, best)| best >= 1.0).map(|&(at, _)| at).filter(|&at| at <= budget)
    }

    /// The evaluation before which nothing is known.
    pub fn start(&self) -> u64 {
        self.0[0].0
    }

    /// The mean of the best return over the evaluations from its start up to the `budget`.
    pub fn area(&self, budget: u64) -> f64 {
        if budget < self.start() {
            return self.after(budget);
        }
        let steps =
            self.0.iter().copied().take_while(|&(at, _)| at <= budget).chain([(budget + 1, 0.0)]);
        let sum: f64 =
            steps.tuple_windows().map(|((from, best), (to, _))| best * (to - from) as f64).sum();
        sum / (budget + 1 - self.start()) as f64
    }
}

/// The searches of one run.
#[derive(Clone, Debug)]
pub struct Contender {
    pub name: String,
    pub budget: u64,
    /// Each task's name, with a curve for each seed.
    pub tasks: Vec<(String, Vec<Curve>)>,
    /// What a table must say about it, if it does not show its name.
    pub notes: Vec<String>,
    /// Points to draw beside it: the task, the evaluations, the mean and its standard error.
    pub published: Vec<(String, u64, f64, f64)>,
}

impl Contender {
    /// `None` for a run that is no search.
    pub fn of(named: &Named) -> Option<Self> {
        let Experiment::Search(runs) = &named.run.experiment else { return None };
        let of_task = |task| {
            let curves = named.searches(task).map(|run| {
                Curve(
                    run.steps.iter().map(|step| (step.num_evaluations, step.best_reward)).collect(),
                )
            });
            (task.to_string(), curves.collect())
        };
        let tasks = super::summary::tasks([named]).into_iter().map(of_task).collect();
        Some(Self {
            name: named.name.clone(),
            budget: runs.search.budget,
            tasks,
            notes: named.notes(),
            published: Vec::new(),
        })
    }

    pub fn curves(&self, task: &str) -> &[Curve] {
        self.tasks.iter().find(|(name, _)| name == task).map_or(&[], |(_, curves)| curves)
    }

    /// Whether it has a return for each seed of the `task` after so many `evaluations`. A search whose first decodes
    /// were invalid has none yet, and a log may begin late.
    pub fn covers(&self, task: &str, evaluations: u64) -> bool {
        let start = self.curves(task).iter().map(Curve::start).max();
        start.is_some_and(|start| (start..=self.budget).contains(&evaluations))
    }

    pub fn best_after(&self, task: &str, evaluations: u64) -> Estimate {
        self.curves(task).iter().map(|curve| curve.after(evaluations)).collect()
    }
}

/// The tasks that have results, in the order in which the runs name them.
pub fn tasks(contenders: &[Contender]) -> Vec<&str> {
    contenders
        .iter()
        .flat_map(|contender| &contender.tasks)
        .map(|(task, _)| task.as_str())
        .unique()
        .collect()
}
