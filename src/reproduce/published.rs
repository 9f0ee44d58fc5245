//! Points of the thesis's learning curves.
//!
//! They are computed from the logs of its runs, in github.com/rubensolv/InnateCoder at `639cc0d`.

use super::Preset;
use crate::report::Report;
use crate::world::Task;
use itertools::Itertools;
use std::collections::BTreeMap;

#[derive(serde::Deserialize)]
struct Curve {
    method: String,
    task: Task,
    crashable: bool,
    mean_and_se_at: BTreeMap<u64, (f64, f64)>,
}

impl Preset {
    /// Has its `report` draw the published points beside each of its runs that has any.
    pub fn add_published(self, report: &mut Report) {
        if !matches!(self, Self::Table41 | Self::Figure41 | Self::Figure42) {
            return;
        }
        let read = |line| serde_json::from_str::<Curve>(line).expect("the file is sound");
        let run = |curve: &Curve| {
            format!("{}{}", curve.method, if curve.crashable { "-crashable" } else { "" })
        };
        for (run, curves) in
            include_str!("published-curves.jsonl").lines().map(read).into_group_map_by(run)
        {
            let points = curves.iter().flat_map(|Curve { task, mean_and_se_at, .. }| {
                mean_and_se_at
                    .iter()
                    .map(|(&evaluations, &(mean, error))| (*task, evaluations, mean, error))
            });
            report.add_published(&run, points);
        }
    }
}
