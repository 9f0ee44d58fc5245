//! A problem as the kernel `run` sees it: the source that is specialised to it, and its states.

use super::interface::{ACTION_SETS, SMALL_SET_SLOTS};
use super::planes::{Planes, starts_in_wall};
use super::reward::with_reward;
use super::source::{Source, wgsl};
use crate::lang::compiler::Actions;
use crate::world::definition::Mechanism;
use crate::world::facts::Markers;
use crate::world::{Problem, State};

/// What `run` is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Scans,
    /// The points of listed programs.
    Points,
    /// The points and the actions of listed policies, which rules out the shortcuts.
    Outcomes,
}

pub struct LaneLayout<'a> {
    problem: &'a Problem,
    mode: Mode,
    planes: Planes,
    /// The most that any of a snake's states has, and at least one.
    landmarks: usize,
}

impl<'a> LaneLayout<'a> {
    pub fn of(problem: &'a Problem, mode: Mode) -> Self {
        let landmarks =
            problem.distinct_states().map(|state| food(state).len()).fold(1, usize::max);
        Self { problem, mode, planes: Planes::of(problem), landmarks }
    }

    /// The entries of a lane's own memory.
    pub fn lane_entries(&self) -> usize {
        SMALL_SET_SLOTS + self.planes.memory_entries()
    }

    pub fn source(&self) -> Source {
        let (problem, task) = (self.problem, self.problem.definition());
        let (facts, has_aliases) = (task.facts, problem.has_aliases());
        let interpreter = wgsl!(
            "shaders/bytecode",
            "shaders/control",
            "shaders/hash",
            "shaders/lane",
            "shaders/world",
            "shaders/seen",
            "shaders/cycles",
            "shaders/interpreter",
            "kernels/run",
        );
        let work = match self.mode {
            Mode::Scans => wgsl!("shaders/jobs", "shaders/scan_work"),
            Mode::Points | Mode::Outcomes => wgsl!("shaders/list_work"),
        };
        with_reward(Source::new(interpreter), task)
            .with(work)
            .with(&self.planes.wgsl())
            .with_numbers(&[
                ("WIDTH", problem.size().width),
                ("MAX_CALLS", problem.max_calls() as usize),
                ("STATE_COUNT", problem.distinct_states().len()),
                ("LANDMARKS", self.landmarks),
            ])
            .with_flags(&[
                ("COUNTS_ACTIONS", self.mode == Mode::Outcomes),
                ("CRASHABLE", problem.crashable()),
                ("HAS_ALIASES", has_aliases),
                ("STARTS_IN_WALL", starts_in_wall(problem)),
                // With aliases, a revisit need not start a cycle.
                ("CYCLES_EARN_NOTHING", facts.cycles_earn_nothing && !has_aliases),
                ("MARKERS_EARN_NOTHING", facts.markers == Markers::Free),
                ("MARKERS_GO_ONE_WAY", facts.markers == Markers::OneWay),
                ("MOVES_READ_MARKERS", facts.moves_read_markers),
                ("TASK_CHANGES_MARKERS", facts.changes_markers),
                ("CLOSES_WALLS", facts.closes_walls),
                ("CLAMPS_POINTS", matches!(task.mechanism, Mechanism::Table(_))),
            ])
    }

    /// The `State`s of shaders/world.wgsl.
    pub fn pack_states(&self) -> Vec<u32> {
        let (mut words, shortfalls) = (Vec::new(), self.problem.weights.shortfalls.as_ref());
        for (kind, state) in self.problem.distinct_states().enumerate() {
            let least = |set| shortfalls.map_or(0, |all| all.least_on(kind, Actions(set)));
            words.extend((0..ACTION_SETS as u32).map(least));
            let landmark = |index| food(state).get(index).map_or(0, |&cell| cell as u32);
            words.extend([
                (state.robot.heading as u32) << 16 | state.robot.cell as u32,
                state.denominator,
                landmark(0),
                0,
            ]);
            self.planes.pack(self.problem, state, &mut words);
            let (start, mut elsewhere) = (words.len(), 0);
            for run in food(state).chunk_by(usize::eq) {
                elsewhere += run.len();
                let entry = [run[0] as u32, (elsewhere as u32) << 16 | landmark(elsewhere)];
                words.extend(run.iter().flat_map(|_| entry));
            }
            words.resize(start + 2 * self.landmarks, 0);
            words.push(shortfalls.map_or(0, |all| all.states[kind].1));
            words.resize(words.len().next_multiple_of(4), 0);
        }
        words
    }
}

/// Only a snake reads its landmarks.
fn food(state: &State) -> &[usize] {
    if matches!(state.definition.mechanism, Mechanism::Snake(_)) { &state.landmarks } else { &[] }
}
