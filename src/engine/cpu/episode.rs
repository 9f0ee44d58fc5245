//! The world of one episode: its markers, its reward, and the rules that end its loops.

use super::interpreter::{Flow, World};
use super::seen::{SeenSet, marker_key, place_key};
use super::visits::Visits;
use crate::lang::Action;
use crate::lang::compiler::Bytecode;
use crate::lang::instruction::Instruction;
use crate::world::facts::Markers;
use crate::world::flat_grid::FlatGrid;
use crate::world::grid::{Board, Cell, MAX_MARKERS, Robot};
use crate::world::judge::{Effect, Judge, MarkerLog, Performed, Reward};
use crate::world::{Ending, Heading, Problem, State};

/// What episodes reuse.
#[derive(Clone)]
pub struct EpisodeBuffers {
    pub grid: FlatGrid,
    pub visits: Visits,
    seen: SeenSet,
}

impl EpisodeBuffers {
    pub fn new(problem: &Problem) -> Self {
        let grid = FlatGrid::new(problem);
        Self { grid, visits: Visits::new(problem.size()), seen: SeenSet::new() }
    }
}

/// Which changes of markers could give a cycle another course or reward.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Concern {
    None,
    /// Picks, and puts on empty cells.
    Sensed,
    All,
}

/// When things last happened, by the clock of [`Visits`].
struct History {
    clock: u32,
    markers_changed: u32,
    /// Whether a visit may match one before the last, which only the set of seen states can tell.
    uses_set: bool,
    /// Of the markers, as the sum of their changes' keys.
    hash: u64,
    concern: Concern,
    /// A reward, an edit, or a change of markers that is of concern.
    disturbed: u32,
    round_ended: u32,
}

impl MarkerLog for History {
    #[inline(always)]
    fn record(&mut self, cell: Cell, nth: u8, has_come: bool) {
        self.clock += 1;
        self.markers_changed = self.clock;
        if self.uses_set {
            let key = marker_key(cell);
            self.hash = self.hash.wrapping_add(if has_come { key } else { key.wrapping_neg() });
        }
        let least_concern = if has_come && nth > 1 { Concern::All } else { Concern::Sensed };
        if self.concern >= least_concern {
            self.disturbed = self.clock;
        }
    }
}

/// An idle cycle that the robot has gone round once, and in which it may still run into its trail.
#[derive(Default)]
struct Lap {
    ended: u32,
    moves: usize,
}

pub struct Episode<'a, J> {
    memory: &'a mut EpisodeBuffers,
    problem: &'a Problem,
    state: &'a State,
    judge: J,
    pub points: i32,
    history: History,
    stops_when_walled_in: bool,
    lap: Lap,
}

impl<'a, J: Judge> Episode<'a, J> {
    #[inline(always)]
    pub fn new(memory: &'a mut EpisodeBuffers, problem: &'a Problem, state: &'a State) -> Self {
        memory.grid.reset_to(&state.grid);
        let history = History {
            clock: 0,
            markers_changed: 0,
            uses_set: false,
            hash: 0,
            concern: Concern::All,
            disturbed: 0,
            round_ended: 0,
        };
        Self {
            memory,
            problem,
            state,
            judge: J::new(state),
            points: 0,
            history,
            stops_when_walled_in: false,
            lap: Lap::default(),
        }
    }

    /// If it `stops_early`, the program may end as soon as the return is settled.
    #[inline(always)]
    pub fn start(&mut self, program: Bytecode, stops_early: bool) {
        let facts = &self.state.definition.facts;
        let has_room = self.memory.visits.start(program.words.len());
        let goes_both_ways = facts.markers != Markers::OneWay
            && program.needs.actions.has(Action::PickMarker)
            && program.needs.actions.has(Action::PutMarker);
        let uses_set =
            goes_both_ways || facts.changes_markers || !has_room || self.problem.has_aliases();
        if uses_set {
            self.memory.seen.clear();
        }
        let ignores_markers =
            J::MAY_IGNORE_MARKERS && stops_early && facts.markers == Markers::Free;
        self.stops_when_walled_in = ignores_markers && !J::HAS_TRAIL && facts.ends_when_walled_in();
        let concern = match (ignores_markers, program.needs.senses_markers) {
            (false, _) => Concern::All,
            (true, true) => Concern::Sensed,
            (true, false) => Concern::None,
        };
        let clock = self.memory.visits.clock;
        self.history = History {
            clock,
            markers_changed: clock,
            uses_set,
            hash: 0,
            concern,
            disturbed: clock,
            round_ended: clock,
        };
    }

    #[inline(always)]
    pub fn finish(&mut self) {
        self.memory.visits.clock = self.history.clock;
    }

    #[inline(always)]
    fn reward(&mut self, effect: Effect, robot: Robot, is_valid: bool) -> Flow {
        let (grid, history) = (&mut self.memory.grid, &mut self.history);
        let reward = self.judge.judge(Performed { effect, robot }, grid, history, self.state);
        if reward != Reward::None {
            history.clock += 1;
            history.disturbed = history.clock;
            reward.settle(&mut self.points, self.state.denominator as i32).map_or(Ok(()), Err)?;
            let is_blocked = |way| grid.is_wall(grid.beside(robot.cell, way));
            if self.stops_when_walled_in && Heading::ALL.map(is_blocked) == [true; 4] {
                return Err(Ending::ProgramEnded);
            }
        }
        let is_valid = is_valid && !matches!(reward, Reward::Invalid(_));
        if !is_valid && self.problem.crashable() { Err(Ending::Crashed) } else { Ok(()) }
    }

    /// For a robot in an idle cycle that was last here at `before`. It can fail only in the cycle's second lap,
    /// and only until all of the trail lies in that lap.
    #[inline(always)]
    fn is_safe_from_trail(&mut self, before: u32) -> bool {
        let ((moves, length), now) = (self.judge.trail(), self.history.clock);
        if self.lap.ended <= self.history.disturbed {
            self.lap = Lap { ended: now, moves };
        }
        moves - self.lap.moves > length || before >= self.lap.ended
    }
}

impl<J: Judge> World for Episode<'_, J> {
    const SKIPS_PERIODS: bool = !J::HAS_TRAIL;
    const HAS_FREE_MOVES: bool = !J::JUDGES_MOVES;

    #[inline(always)]
    fn grid(&self) -> &FlatGrid {
        &self.memory.grid
    }

    #[inline(always)]
    fn senses_markers(&mut self, cell: Cell) -> bool {
        self.memory.grid.markers(cell) > 0
    }

    #[inline(always)]
    fn turned(&mut self, robot: Robot, is_valid: bool) -> Flow {
        self.reward(Effect::None, robot, is_valid)
    }

    #[inline(always)]
    fn advanced(&mut self, from: Cell, robot: Robot) -> Flow {
        self.reward(Effect::Advanced { from }, robot, true)
    }

    #[inline(always)]
    fn pick(&mut self, robot: Robot) -> Flow {
        let markers = self.memory.grid.markers(robot.cell);
        if markers == 0 {
            return self.reward(Effect::None, robot, false);
        }
        self.history.take(&mut self.memory.grid, robot.cell, markers);
        self.reward(Effect::Picked, robot, true)
    }

    #[inline(always)]
    fn put(&mut self, robot: Robot) -> Flow {
        let markers = self.memory.grid.markers(robot.cell);
        if markers == MAX_MARKERS {
            return self.reward(Effect::None, robot, false);
        }
        self.history.add(&mut self.memory.grid, robot.cell, markers);
        self.reward(Effect::Put, robot, true)
    }

    #[inline(always)]
    fn enter_loop(&mut self, address: usize, test: Instruction, robot: Robot) -> Flow {
        self.history.clock += 1;
        let History { clock, markers_changed, hash, disturbed, round_ended, .. } = self.history;
        let before = self.memory.visits.replace(address, robot, clock);
        if before > markers_changed {
            return Err(Ending::Revisit);
        }
        // Inside a `REPEAT`, a cycle must lie within one round, or the counters would differ.
        if J::MAY_IGNORE_MARKERS
            && before > disturbed
            && (!test.is_in_repeat() || before > round_ended)
            && (!J::HAS_TRAIL || self.is_safe_from_trail(before))
        {
            return Err(Ending::Revisit);
        }
        if self.history.uses_set {
            let place =
                place_key(address, Robot { cell: self.problem.revisit_cell(robot.cell), ..robot });
            if !self.memory.seen.insert(hash ^ place) {
                return Err(Ending::Revisit);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn end_round(&mut self) {
        self.history.round_ended = self.history.clock;
    }

    #[inline(always)]
    fn clock(&self) -> u32 {
        self.history.clock
    }
}
