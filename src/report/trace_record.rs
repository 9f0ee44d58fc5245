//! A replay as a record.

use crate::lang::Composition;
use crate::world::{Ending, Pose, Problem, Replay, Rules, State, Task};
use itertools::Itertools;
use std::collections::BTreeMap;

/// An episode action by action, as every front end gives it.
#[derive(serde::Serialize)]
pub struct TraceRecord<'a> {
    task: Task,
    #[serde(skip_serializing_if = "Option::is_none")]
    rules: Option<Rules>,
    state: u32,
    program: &'a Composition,
    listing: &'a [String],
    rows: Vec<String>,
    classes: BTreeMap<&'static str, Vec<(usize, usize)>>,
    robot: PoseRecord,
    steps: Vec<StepRecord>,
    #[serde(rename = "return")]
    total: f64,
    ending: Ending,
    ending_line: usize,
    broken_rule: Option<String>,
}

type PoseRecord = (usize, usize, &'static str);

#[derive(serde::Serialize)]
struct StepRecord {
    action: &'static str,
    line: usize,
    robot: PoseRecord,
    markers: u8,
    reward: f64,
}

impl<'a> TraceRecord<'a> {
    /// For the `replay` of `program` on the `state` that has this `number`.
    pub fn new(
        problem: &Problem,
        program: &'a Composition,
        number: u32,
        state: &State,
        replay: &'a Replay,
    ) -> Self {
        let pose = |pose: Pose| (pose.row, pose.column, pose.heading.letter());
        let (trace, mut steps) = (replay.trace(), Vec::new());
        let Ok(()) = replay.play(|frame| {
            steps.extend(frame.step.map(|step| StepRecord {
                action: step.action.name(),
                line: frame.line + 1,
                robot: pose(step.robot),
                markers: step.markers,
                reward: f64::from(step.points) / f64::from(trace.outcome.denominator),
            }));
            Ok::<(), std::convert::Infallible>(())
        });
        Self {
            task: problem.task(),
            rules: problem.rules().unless_default(),
            state: number,
            program,
            listing: replay.listing(),
            rows: state.to_string().lines().map(String::from).collect(),
            classes: state.classes().into_group_map().into_iter().collect(),
            robot: pose(state.robot()),
            steps,
            total: trace.outcome.to_f64(),
            ending: trace.ending,
            ending_line: replay.last_line() + 1,
            broken_rule: replay.broken_rule(),
        }
    }
}
