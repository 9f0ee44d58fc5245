//! One thread's means to run episodes, compiled for each kind of reward.

use super::episode::{Episode, EpisodeBuffers};
use super::group::{BATCH, Group, Members};
use super::interpreter::Interpreter;
use super::ones;
use super::tracker::{ActionCount, Reached, Tracker};
use crate::engine::EpisodeResult;
use crate::lang::Action;
use crate::lang::compiler::Bytecode;
use crate::world::judge::{Judge, WithJudge};
use crate::world::{Ending, Problem, State};

/// Runs programs in turn on a state, and returns the points and the last ending.
pub type RunEpisode<T> = fn(&mut Machine, &[Bytecode], &Problem, &State, &mut T) -> (i32, Ending);

/// Runs episodes of one problem, reusing its memory. `kind` is the index of a distinct state.
#[derive(Clone)]
pub struct Machine {
    runs: Runs,
    memory: EpisodeBuffers,
    group: Option<Box<Group>>,
    /// The states that `run_each` has been asked for, in the group's batches.
    batches: Vec<Members>,
    pub interpreter: Interpreter,
    pub episodes: u64,
}

#[derive(Clone)]
pub struct Runs {
    points: RunEpisode<()>,
    counting: RunEpisode<ActionCount>,
    reaching: RunEpisode<Reached>,
    listing: RunEpisode<Vec<Action>>,
}

impl Machine {
    pub fn new(problem: &Problem) -> Box<Self> {
        Box::new(Self {
            runs: problem.definition().with_judge(Specialise),
            memory: EpisodeBuffers::new(problem),
            group: Group::new(problem),
            batches: Vec::new(),
            interpreter: Interpreter::new(problem.max_calls()),
            episodes: 0,
        })
    }

    pub fn points(&mut self, program: Bytecode, problem: &Problem, kind: usize) -> i32 {
        let (programs, state) = (std::slice::from_ref(&program), problem.distinct_state(kind));
        (self.runs.points)(self, programs, problem, state, &mut ()).0
    }

    pub(in crate::engine) fn run(
        &mut self,
        programs: &[Bytecode],
        problem: &Problem,
        kind: usize,
    ) -> EpisodeResult {
        let (mut count, state) = (ActionCount(0), problem.distinct_state(kind));
        let (points, ending) = (self.runs.counting)(self, programs, problem, state, &mut count);
        EpisodeResult { points, actions: count.0, ending }
    }

    /// Adds the actions of an episode to the `list`. The `state` may be from another problem of the same task
    /// and size.
    pub fn list_actions(
        &mut self,
        program: Bytecode,
        problem: &Problem,
        state: &State,
        list: &mut Vec<Action>,
    ) {
        (self.runs.listing)(self, &[program], problem, state, list);
    }

    /// Tells `take` the points of each of the `kinds`, in any order, until it returns false. The ending is
    /// exact unless the tracker stops early.
    #[inline(always)]
    pub fn run_each<T: Shared>(
        &mut self,
        program: Bytecode,
        problem: &Problem,
        kinds: &[usize],
        mut take: impl FnMut(usize, (i32, Ending), T) -> bool,
    ) {
        let Some(group) =
            self.group.as_mut().and_then(|group| group.has_room_for(program).then_some(group))
        else {
            let run = T::run_of(&self.runs);
            for &kind in kinds {
                let mut tracker = T::default();
                let result =
                    run(self, &[program], problem, problem.distinct_state(kind), &mut tracker);
                if !take(kind, result, tracker) {
                    break;
                }
            }
            return;
        };
        self.batches.clear();
        self.batches.resize(problem.distinct_states().len().div_ceil(BATCH), 0);
        kinds.iter().for_each(|kind| self.batches[kind / BATCH] |= 1 << (kind % BATCH));
        for (batch, &members) in self.batches.iter().enumerate() {
            group.waiting.clear();
            group.waiting.extend((members != 0).then_some(members));
            while let Some(members) = group.take_largest() {
                self.episodes += 1;
                let (stayed, ending, tracker) =
                    run_group::<T>(&mut self.interpreter, group, problem, program, batch, members);
                if !ones(stayed).all(|member| {
                    take(batch * BATCH + member, (group.points[member], ending), tracker)
                }) {
                    return;
                }
            }
        }
    }
}

#[inline(never)]
fn run_group<T: Shared>(
    interpreter: &mut Interpreter,
    group: &mut Group,
    problem: &Problem,
    program: Bytecode,
    batch: usize,
    members: Members,
) -> (Members, Ending, T) {
    let (mut robot, mut tracker) = (problem.distinct_state(0).robot, T::default());
    let mut run = group.start(problem, program, batch, members, !T::STOPS_EARLY);
    let ending = interpreter.run(program, &mut run, &mut robot, &mut tracker);
    (run.finish(), ending, tracker)
}

/// A tracker that the episodes of a group can share.
pub trait Shared: Tracker + Default + Copy {
    fn run_of(runs: &Runs) -> RunEpisode<Self>;
}

impl Shared for () {
    fn run_of(runs: &Runs) -> RunEpisode<Self> {
        runs.points
    }
}

impl Shared for ActionCount {
    fn run_of(runs: &Runs) -> RunEpisode<Self> {
        runs.counting
    }
}

impl Shared for Reached {
    fn run_of(runs: &Runs) -> RunEpisode<Self> {
        runs.reaching
    }
}

struct Specialise;

impl WithJudge for Specialise {
    type Output = Runs;

    fn call<J: Judge>(self) -> Runs {
        Runs {
            points: run::<J, _>,
            counting: run::<J, _>,
            reaching: run::<J, _>,
            listing: run::<J, _>,
        }
    }
}

fn run<J: Judge, T: Tracker + Default>(
    machine: &mut Machine,
    programs: &[Bytecode],
    problem: &Problem,
    state: &State,
    tracked: &mut T,
) -> (i32, Ending) {
    machine.episodes += 1;
    let mut episode = Episode::<J>::new(&mut machine.memory, problem, state);
    // A tracker of its own can stay in a register.
    let (mut robot, mut tracker, mut ending) =
        (state.robot, std::mem::take(tracked), Ending::ProgramEnded);
    for &program in programs {
        episode.start(program, T::STOPS_EARLY);
        ending = machine.interpreter.run(program, &mut episode, &mut robot, &mut tracker);
        episode.finish();
        if T::STOPS_EARLY || ending.is_final() {
            break;
        }
    }
    *tracked = tracker;
    (episode.points, ending)
}
