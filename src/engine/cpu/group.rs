//! The world of several episodes at once, on states that differ only in which cells have a marker to pick.
//!
//! Their robots go the same way until a test of markers tells them apart. The smaller side then leaves the
//! group, and is run again as a group of its own.

use super::interpreter::{Flow, World};
use super::ones;
use super::visits::Visits;
use crate::lang::compiler::Bytecode;
use crate::lang::instruction::Instruction;
use crate::world::definition::Mechanism;
use crate::world::flat_grid::FlatGrid;
use crate::world::grid::{Board, Cell, MARKERS, Robot, content};
use crate::world::table::{Case, Entry, Event};
use crate::world::{Ending, Problem, State};
use itertools::Itertools;

/// A bit for each state of a batch, which has so many distinct states in a row.
pub type Members = u64;
pub const BATCH: usize = Members::BITS as usize;
/// For more, a thread's copies of the markers would take too much memory.
const MOST_STATES: usize = 1 << 12;

#[derive(Clone)]
pub struct Group {
    grid: FlatGrid,
    visits: Visits,
    /// The points for a pick on each class of cell.
    rewards: [i32; 8],
    /// For each batch and cell, the states that have a marker there.
    marked: Vec<Vec<Members>>,
    /// Those that the current run has picked, so that they can be put back.
    picked: Vec<(Cell, Members)>,
    /// For each member: its points, those that solve its task, and when it last picked a marker.
    pub points: [i32; BATCH],
    denominators: Vec<[i32; BATCH]>,
    last_pick: [u32; BATCH],
    /// The groups that have left, and are yet to be run.
    pub waiting: Vec<Members>,
}

impl Group {
    /// `None` unless picks only earn points, puts always fail, moves earn nothing, and the states differ
    /// in nothing but single markers.
    pub fn new(problem: &Problem) -> Option<Box<Self>> {
        let (definition, first) = (problem.definition(), problem.distinct_state(0));
        let Mechanism::Table(table) = &definition.mechanism else { return None };
        let suits = |(case, entry): (Case, Entry)| match case.event {
            Event::Move => entry == Entry::default(),
            Event::Pick => entry.points() >= 0 && entry.0 % (1 << Entry::POINTS_SHIFT) == 0,
            Event::Put => entry.fails(),
        };
        let is_like_first = |state: &State| {
            let mut pairs = state.grid.bytes().iter().zip(first.grid.bytes());
            state.robot == first.robot
                && pairs.all(|(content, other)| {
                    content & MARKERS <= 1 && content & !MARKERS == other & !MARKERS
                })
        };
        let states = problem.distinct_states().len();
        let is_suited = (2..=MOST_STATES).contains(&states)
            && table.entries().all(suits)
            && problem.distinct_states().all(is_like_first);
        is_suited.then_some(())?;

        let (cells, batches) = (problem.size().cells(), states.div_ceil(BATCH));
        let (mut marked, mut denominators) =
            (vec![vec![0; cells]; batches], vec![[0; BATCH]; batches]);
        for (kind, state) in problem.distinct_states().enumerate() {
            denominators[kind / BATCH][kind % BATCH] = state.denominator as i32;
            for (cell, members) in marked[kind / BATCH].iter_mut().enumerate() {
                *members |= Members::from(state.grid.markers(cell)) << (kind % BATCH);
            }
        }
        let mut grid = FlatGrid::new(problem);
        grid.reset_to(&first.grid);
        let reward =
            |class| table.stages[0][Event::Pick as usize][content(class as u8, 0)].points();
        Some(Box::new(Self {
            grid,
            visits: Visits::new(problem.size()),
            rewards: std::array::from_fn(reward),
            marked,
            picked: Vec::new(),
            points: [0; _],
            denominators,
            last_pick: [0; _],
            waiting: Vec::new(),
        }))
    }

    /// The largest of the waiting groups, which tells the most for its calls.
    pub fn take_largest(&mut self) -> Option<Members> {
        let largest = self.waiting.iter().position_max_by_key(|members| members.count_ones())?;
        Some(self.waiting.swap_remove(largest))
    }

    /// Whether it can keep track of all the program's loops.
    pub fn has_room_for(&mut self, program: Bytecode) -> bool {
        self.visits.start(program.words.len())
    }

    #[inline(always)]
    pub fn start<'a>(
        &'a mut self,
        problem: &'a Problem,
        program: Bytecode,
        batch: usize,
        members: Members,
        ends_together: bool,
    ) -> GroupRun<'a> {
        self.has_room_for(program);
        let clock = self.visits.clock;
        for member in ones(members) {
            (self.points[member], self.last_pick[member]) = (0, clock);
        }
        let marked = std::mem::take(&mut self.marked[batch]);
        GroupRun {
            group: self,
            problem,
            batch,
            marked,
            ends_together,
            stayed: members,
            running: members,
            clock,
            longest_idle_since: clock,
        }
    }
}

pub struct GroupRun<'a> {
    group: &'a mut Group,
    problem: &'a Problem,
    batch: usize,
    marked: Vec<Members>,
    /// Whether members that end before the others leave, so that those that stay have the same actions and ending.
    ends_together: bool,
    /// The members that have not left, and those of them whose episodes go on.
    stayed: Members,
    running: Members,
    clock: u32,
    /// No running member's last pick is before this.
    longest_idle_since: u32,
}

impl GroupRun<'_> {
    /// Returns the members whose points are final.
    #[inline(always)]
    pub fn finish(mut self) -> Members {
        self.group.picked.drain(..).for_each(|(cell, members)| self.marked[cell] |= members);
        (self.group.marked[self.batch], self.group.visits.clock) = (self.marked, self.clock);
        self.stayed
    }

    #[inline(always)]
    fn end(&mut self, members: Members, ending: Ending) -> Flow {
        let members = members & self.running;
        if members == self.running {
            return Err(ending);
        } else if members != 0 && self.ends_together {
            self.leave(members);
        }
        self.running &= !members;
        Ok(())
    }

    #[inline(always)]
    fn leave(&mut self, members: Members) {
        self.group.waiting.push(members);
        (self.stayed, self.running) = (self.stayed & !members, self.running & !members);
    }
}

impl World for GroupRun<'_> {
    const SKIPS_PERIODS: bool = true;
    const HAS_FREE_MOVES: bool = true;

    #[inline(always)]
    fn grid(&self) -> &FlatGrid {
        &self.group.grid
    }

    #[inline(always)]
    fn senses_markers(&mut self, cell: Cell) -> bool {
        let marked = self.marked[cell] & self.running;
        if marked == 0 || marked == self.running {
            return marked != 0;
        }
        let has_more_marked = 2 * marked.count_ones() > self.running.count_ones();
        self.leave(if has_more_marked { self.running ^ marked } else { marked });
        has_more_marked
    }

    #[inline(always)]
    fn turned(&mut self, _: Robot, is_valid: bool) -> Flow {
        if !is_valid && self.problem.crashable() { Err(Ending::Crashed) } else { Ok(()) }
    }

    #[inline(always)]
    fn advanced(&mut self, _: Cell, _: Robot) -> Flow {
        Ok(())
    }

    #[inline(always)]
    fn pick(&mut self, Robot { cell, .. }: Robot) -> Flow {
        let picking = self.marked[cell] & self.running;
        let mut solved = 0;
        if picking != 0 {
            self.clock += 1;
            self.marked[cell] ^= picking;
            self.group.picked.push((cell, picking));
            let Group { points, denominators, last_pick, rewards, grid, .. } = self.group;
            let (reward, denominators) =
                (rewards[usize::from(grid.class(cell))], &denominators[self.batch]);
            for member in ones(picking) {
                last_pick[member] = self.clock;
                points[member] = (points[member] + reward).min(denominators[member]);
                solved |= Members::from(points[member] == denominators[member]) << member;
            }
        }
        self.end(solved, Ending::Solved)?;
        self.end(if self.problem.crashable() { !picking } else { 0 }, Ending::Crashed)
    }

    #[inline(always)]
    fn put(&mut self, _: Robot) -> Flow {
        for member in ones(self.running) {
            self.group.points[member] -= self.group.denominators[self.batch][member];
        }
        Err(Ending::Failed)
    }

    #[inline(always)]
    fn enter_loop(&mut self, address: usize, _: Instruction, robot: Robot) -> Flow {
        self.clock += 1;
        let cell = self.problem.revisit_cell(robot.cell);
        let before = self.group.visits.replace(address, Robot { cell, ..robot }, self.clock);
        if before <= self.longest_idle_since {
            return Ok(());
        }
        let mut revisiting = 0;
        self.longest_idle_since = self.clock;
        for member in ones(self.running) {
            let last_pick = self.group.last_pick[member];
            revisiting |= Members::from(last_pick < before) << member;
            self.longest_idle_since =
                self.longest_idle_since.min(if last_pick < before { u32::MAX } else { last_pick });
        }
        self.end(revisiting, Ending::Revisit)
    }

    #[inline(always)]
    fn end_round(&mut self) {}

    #[inline(always)]
    fn clock(&self) -> u32 {
        self.clock
    }
}
