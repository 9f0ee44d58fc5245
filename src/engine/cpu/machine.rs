//! The bytecode interpreter. shaders/interpreter.wgsl is its twin.

use super::seen::{SeenSet, marker_key, place_key};
use crate::engine::EpisodeResult;
use crate::lang::MAX_NESTING;
use crate::lang::bytecode::{Bytecode, Instruction, opcode, repeat_operands};
use crate::world::grid::{Grid, MAX_MARKERS, Robot};
use crate::world::rules::{Effect, Reward, Rules, Step, WithRules};
use crate::world::{Heading, Problem, State};

type Interpreter = fn(&mut Machine, &[u32], &State) -> EpisodeResult;

/// Runs episodes of one problem, reusing its memory.
pub(in crate::engine) struct Machine {
    interpreter: Interpreter,
    crashable: bool,
    max_calls: u32,
    grid: Grid,
    seen: SeenSet,
    counters: [u32; MAX_NESTING],
}

impl Machine {
    pub fn new(problem: &Problem) -> Self {
        Self {
            interpreter: problem.task().with_rules(Specialise),
            crashable: problem.crashable(),
            max_calls: problem.max_calls(),
            grid: Grid::solid(problem.size()),
            seen: SeenSet::new(),
            counters: [0; MAX_NESTING],
        }
    }

    #[inline]
    pub fn run(&mut self, code: Bytecode, state: &State) -> EpisodeResult {
        self.grid.reset_to(&state.grid);
        self.seen.clear();
        if code.counters > 0 {
            self.counters[..code.counters].fill(0);
        }
        (self.interpreter)(self, code.words, state)
    }
}

struct Specialise;

impl WithRules for Specialise {
    type Output = Interpreter;

    fn call<R: Rules>(self) -> Interpreter {
        interpret::<R>
    }
}

fn interpret<R: Rules>(machine: &mut Machine, code: &[u32], state: &State) -> EpisodeResult {
    let Machine { crashable, max_calls, ref mut grid, ref mut seen, ref mut counters, .. } =
        *machine;
    let whole = state.denominator as i32;
    let mut rules = R::default();
    let mut robot = state.robot;
    let (mut at, mut calls, mut actions, mut points, mut markers_hash) = (0, 0, 0, 0, 0);

    'episode: loop {
        let instruction = Instruction(code[at]);

        // These are macros so that every opcode has its own copy, in which the task's rule is
        // reduced to the one effect that the opcode can have.
        macro_rules! acted {
            ($effect:expr, valid: $valid:expr) => {{
                calls += 1;
                actions += 1;
                match rules.judge(Step { effect: $effect, robot }, grid, &state.landmarks) {
                    Reward::Fail => {
                        points -= whole;
                        break 'episode;
                    }
                    Reward::NONE => {}
                    Reward::Points(earned) => {
                        points += earned;
                        if points == whole {
                            break 'episode;
                        }
                    }
                }
                if calls > max_calls || (!$valid && crashable) {
                    break 'episode;
                }
                at = instruction.next();
            }};
        }
        macro_rules! sensed {
            ($value:expr) => {{
                calls += 1;
                if calls > max_calls {
                    break 'episode;
                }
                let sensed: bool = $value;
                if sensed == instruction.is_negated() {
                    at = instruction.exit();
                } else if instruction.is_loop() && !seen.insert(markers_hash ^ place_key(at, robot))
                {
                    break 'episode;
                } else {
                    at = instruction.next();
                }
            }};
        }

        let Robot { cell, heading } = robot;
        match instruction.opcode() {
            opcode::MOVE => {
                let ahead = grid.beside(cell, heading);
                if grid.is_wall(ahead) || calls == max_calls {
                    robot.heading = heading.turned(Heading::AROUND);
                    acted!(Effect::None, valid: false);
                } else {
                    robot.cell = ahead;
                    acted!(Effect::Advanced { from: cell }, valid: true);
                }
            }
            opcode::TURN_LEFT => {
                robot.heading = heading.turned(Heading::LEFT);
                acted!(Effect::None, valid: true);
            }
            opcode::TURN_RIGHT => {
                robot.heading = heading.turned(Heading::RIGHT);
                acted!(Effect::None, valid: true);
            }
            opcode::PICK_MARKER => match grid.markers(cell) {
                0 => acted!(Effect::None, valid: false),
                markers => {
                    grid.set_markers(cell, markers - 1);
                    markers_hash ^= marker_key(cell, markers);
                    acted!(Effect::Picked, valid: true);
                }
            },
            opcode::PUT_MARKER => match grid.markers(cell) {
                MAX_MARKERS => acted!(Effect::None, valid: false),
                markers => {
                    grid.set_markers(cell, markers + 1);
                    markers_hash ^= marker_key(cell, markers + 1);
                    acted!(Effect::Put, valid: true);
                }
            },
            opcode::FRONT_IS_CLEAR => sensed!(grid.is_clear(robot, 0)),
            opcode::LEFT_IS_CLEAR => sensed!(grid.is_clear(robot, Heading::LEFT)),
            opcode::RIGHT_IS_CLEAR => sensed!(grid.is_clear(robot, Heading::RIGHT)),
            opcode::MARKERS_PRESENT => sensed!(grid.markers(cell) > 0),
            opcode::REPEAT => {
                let (counter, count) = repeat_operands(code[at + 1]);
                counters[counter] += 1;
                if counters[counter] < count {
                    at = instruction.next();
                } else {
                    counters[counter] = 0;
                    at = instruction.exit();
                }
            }
            _ => break,
        }
    }
    EpisodeResult { points, actions }
}
