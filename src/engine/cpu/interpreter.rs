//! Runs a program's bytecode. It moves the robot and counts the calls, and leaves markers, rewards and revisits
//! to a [`World`]. shaders/interpreter.wgsl is its twin.

use super::tracker::Tracker;
use crate::lang::compiler::Bytecode;
use crate::lang::instruction::{Instruction, repeat_operands};
use crate::lang::{Action, MAX_NESTING};
use crate::world::flat_grid::FlatGrid;
use crate::world::grid::{Board, Cell, Robot};
use crate::world::{Ending, Heading};
use std::hint::black_box;

/// An error ends the program.
pub type Flow = Result<(), Ending>;

pub trait World {
    /// False if a stretch of the episode may have an effect that [`Self::clock`] does not show.
    const SKIPS_PERIODS: bool;
    /// Whether it need not be told of moves, so that the grid's table of them may be used.
    const HAS_FREE_MOVES: bool;

    fn grid(&self) -> &FlatGrid;
    fn senses_markers(&mut self, cell: Cell) -> bool;

    /// The robot has turned, by a turn or by a move that did not advance.
    fn turned(&mut self, robot: Robot, is_valid: bool) -> Flow;
    fn advanced(&mut self, from: Cell, robot: Robot) -> Flow;
    fn pick(&mut self, robot: Robot) -> Flow;
    fn put(&mut self, robot: Robot) -> Flow;

    /// The test of the `WHILE` at this address has held.
    fn enter_loop(&mut self, address: usize, test: Instruction, robot: Robot) -> Flow;
    /// A round of a `REPEAT` has ended.
    fn end_round(&mut self);
    /// It goes up whenever the world changes or a `WHILE`'s body is entered.
    fn clock(&self) -> u32;
}

/// The rounds that a `REPEAT` has made, and how things stood after an earlier one.
#[derive(Clone, Copy, Default)]
struct Counter {
    rounds: u32,
    then: Milestone,
}

#[derive(Clone, Copy, Default)]
struct Milestone {
    pose: u32,
    clock: u32,
    rounds: u32,
    calls_left: u32,
    actions: u32,
}

#[derive(Clone)]
pub struct Interpreter {
    counters: [Counter; MAX_NESTING.next_power_of_two()],
    max_calls: u32,
    /// Those that it has run, without those of skipped periods.
    pub calls: u64,
}

impl Interpreter {
    pub fn new(max_calls: u32) -> Self {
        Self { counters: [Counter::default(); _], max_calls, calls: 0 }
    }

    /// Runs one program, and says why it ended.
    #[inline(always)]
    pub fn run<W: World, T: Tracker>(
        &mut self,
        Bytecode { words, needs }: Bytecode,
        world: &mut W,
        robot: &mut Robot,
        tracker: &mut T,
    ) -> Ending {
        self.counters[0].rounds = 0;
        if needs.counters > 1 {
            self.counters[..needs.counters.into()]
                .iter_mut()
                .for_each(|counter| counter.rounds = 0);
        }
        let (mut at, mut calls_left) = (0, self.max_calls as i32);

        // Tests of single bits beat a `match`, whose one indirect jump is predicted badly.
        let ending = loop {
            let instruction = Instruction(words[at]);
            tracker.reach(at);

            // A macro gives each action its own copy, in which most of the task's rule falls away.
            macro_rules! act {
                ($action:expr, $flow:expr) => {{
                    tracker.act($action);
                    calls_left -= 1;
                    if let Err(ending) = $flow {
                        break ending;
                    } else if calls_left < 0 {
                        break Ending::CallLimit;
                    }
                    at = successor(at, instruction);
                }};
            }

            if instruction.is_test() {
                calls_left -= 1;
                if calls_left < 0 {
                    break Ending::CallLimit;
                }
                let sensed = match instruction.senses_markers() {
                    true => world.senses_markers(robot.cell),
                    false => world.grid().is_clear(*robot, instruction.quarters()),
                };
                if sensed == instruction.is_negated() {
                    at = instruction.exit();
                } else if instruction.is_loop()
                    && let Err(ending) = world.enter_loop(at, instruction, *robot)
                {
                    break ending;
                } else {
                    at = successor(at, instruction);
                }
            } else if W::HAS_FREE_MOVES
                && instruction.is_move()
                && calls_left > 0
                && let Some(moved) = world.grid().moved(*robot)
            {
                *robot = moved;
                act!(Action::Move, Flow::Ok(()));
            } else if instruction.is_move() {
                let ahead = world.grid().beside(robot.cell, robot.heading);
                let is_blocked = world.grid().is_wall(ahead);
                if is_blocked || calls_left == 0 {
                    robot.heading = robot.heading.turned(Heading::AROUND);
                    act!(Action::Move, world.turned(*robot, !is_blocked));
                } else {
                    let from = std::mem::replace(&mut robot.cell, ahead);
                    act!(Action::Move, world.advanced(from, *robot));
                }
            } else if instruction.is_turn() {
                robot.heading = robot.heading.turned(instruction.quarters());
                let is_left = instruction.quarters() == Heading::LEFT;
                act!(
                    if is_left { Action::TurnLeft } else { Action::TurnRight },
                    world.turned(*robot, true)
                );
            } else if instruction.is_on_markers() {
                if instruction.puts() {
                    act!(Action::PutMarker, world.put(*robot));
                } else {
                    act!(Action::PickMarker, world.pick(*robot));
                }
            } else if instruction.halts() {
                break Ending::ProgramEnded;
            } else {
                world.end_round();
                let (counter, count) = repeat_operands(words[at + 1]);
                let counter = &mut self.counters[counter];
                counter.rounds += 1;
                if W::SKIPS_PERIODS && T::SKIPS_PERIODS && counter.rounds < count {
                    let (pose, clock) = (robot.pose() as u32, world.clock());
                    let now = Milestone {
                        pose,
                        clock,
                        rounds: counter.rounds,
                        calls_left: calls_left as u32,
                        actions: tracker.actions(),
                    };
                    if let Some((calls, actions)) = counter.skip_periods(now, count) {
                        calls_left -= calls as i32;
                        self.calls = self.calls.wrapping_sub(calls.into());
                        tracker.skip_actions(actions);
                    }
                }
                if counter.rounds < count {
                    at = instruction.next();
                } else {
                    (counter.rounds, at) = (0, instruction.exit());
                }
            }
        };
        self.calls = self.calls.wrapping_add((self.max_calls as i32 - calls_left) as u64);
        ending
    }
}

impl Counter {
    /// If the rounds since the milestone have changed nothing, all later ones repeat them. Skips as many
    /// whole periods as the `count` and the call limit allow, and returns their calls and actions.
    #[inline(always)]
    fn skip_periods(&mut self, now: Milestone, count: u32) -> Option<(u32, u32)> {
        let then = self.then;
        if now.rounds == 1
            || now.clock != then.clock
            || (now.rounds >= 16 && now.rounds.is_power_of_two())
        {
            self.then = now;
            return None;
        } else if now.pose != then.pose {
            return None;
        }
        let (rounds, calls) = (now.rounds - then.rounds, then.calls_left - now.calls_left);
        let periods = ((count - now.rounds) / rounds).min(now.calls_left / calls);
        self.rounds += periods * rounds;
        Some((periods * calls, periods * (now.actions - then.actions)))
    }
}

/// The instruction's `next`. That is mostly the following word, and with a branch for this case the processor
/// fetches on without waiting for the instruction. `black_box` keeps the compiler from removing the branch.
#[inline(always)]
fn successor(at: usize, instruction: Instruction) -> usize {
    if black_box(instruction.next()) == at + 1 {
        return at + 1;
    }
    black_box(());
    instruction.next()
}
