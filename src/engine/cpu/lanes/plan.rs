//! What all threads' lanes know of a problem: its states in batches, laid out for vectors.

use super::automaton::{Abilities, Automaton};
use super::floor::{Floor, position};
use super::memory::{self, FOODS, NO_FOOD, REGISTERS};
use super::step::{SNAKE, STEPS, TABLE, WALLING_TABLE};
use super::{BLOCK, Block, code};
use crate::world::Problem;
use crate::world::ceiling::EVENT_SETS;
use crate::world::definition::Mechanism;
use crate::world::shortfall::Shortfalls;
use itertools::Itertools;
use std::sync::OnceLock;

/// With fewer states, too many lanes would be idle.
const LEAST_STATES: usize = 4;

pub struct Plan {
    pub(super) floor: Floor,
    /// One of the kinds in `step`.
    pub(super) task: u8,
    /// That of a snake at the start.
    pub(super) snake_length: u8,
    /// The distinct states in the order of the batches, which have the heaviest first, and each one's index here.
    pub kinds: Vec<usize>,
    places: Vec<usize>,
    pub(super) batches: Vec<Batch>,
    /// A bit for each state of each batch.
    all: Vec<u16>,
    /// Made when the first program with these abilities comes.
    by_abilities: [OnceLock<Option<Grids>>; Abilities::COUNT],
}

#[derive(Default)]
pub struct Batch {
    pub registers: [Block; REGISTERS],
    pub denominators: Block,
    pub foods: [Block; FOODS],
    /// The shortfall of one point, and the least for each set of events.
    pub weights: [u32; BLOCK],
    pub least: [[u32; BLOCK]; EVENT_SETS],
}

/// An automaton, with the rows of each of its planes for each batch.
pub struct Grids {
    pub automaton: Automaton,
    pub rows: Vec<Block>,
}

impl Plan {
    /// `None` if the problem does not suit lanes.
    pub fn of(problem: &Problem) -> Option<Self> {
        let (definition, shortfalls) = (problem.definition(), problem.weights.shortfalls.as_ref()?);
        let states = shortfalls.states.len();
        let suits = states >= LEAST_STATES
            && problem.max_calls() >= code::MOST_CALLS * STEPS
            && !definition.facts.changes_markers
            && shortfalls.states.iter().all(|&(denominator, _)| denominator <= u8::MAX.into());
        suits.then_some(())?;
        let floor = Floor::of(problem)?;
        let (task, snake_length) = match definition.mechanism {
            Mechanism::Snake(settings) => (SNAKE, settings.length as u8),
            Mechanism::Table(_) if definition.facts.ends_when_walled_in() => (WALLING_TABLE, 0),
            Mechanism::Table(_) => (TABLE, 0),
        };
        let kinds = (0..states)
            .sorted_by_key(|&kind| std::cmp::Reverse(shortfalls.of(kind, 0)))
            .collect_vec();
        let places = (0..states).sorted_by_key(|&place| kinds[place]).collect();
        let batch = |kinds| Batch::new(problem, shortfalls, kinds, task == SNAKE);
        let batches = kinds.chunks(BLOCK).map(batch).collect();
        let all = kinds.chunks(BLOCK).map(|kinds| u16::MAX >> (BLOCK - kinds.len())).collect();
        Some(Self {
            floor,
            task,
            snake_length,
            kinds,
            places,
            batches,
            all,
            by_abilities: Default::default(),
        })
    }

    /// Sets a bit in `wanted` for each of these distinct states.
    pub fn select(&self, kinds: &[usize], wanted: &mut Vec<u16>) {
        wanted.clone_from(&self.all);
        if kinds.len() < self.kinds.len() {
            wanted.fill(0);
            for place in kinds.iter().map(|&kind| self.places[kind]) {
                wanted[place / BLOCK] |= 1 << (place % BLOCK);
            }
        }
    }

    pub(super) fn grids(&self, problem: &Problem, abilities: Abilities) -> Option<&Grids> {
        let make = || {
            let automaton = Automaton::new(problem, &self.floor, abilities)?;
            let (planes, length) = (automaton.planes, self.floor.rows);
            let mut rows = vec![[0; BLOCK]; self.batches.len() * planes * length];
            for (place, &kind) in self.kinds.iter().enumerate() {
                for &(position, cell) in &self.floor.cells {
                    let code = automaton.code(problem.distinct_state(kind), cell);
                    for plane in 0..planes {
                        let row = (place / BLOCK * planes + plane) * length + position / 8;
                        rows[row][place % BLOCK] |= ((code >> plane & 1) as u8) << (position % 8);
                    }
                }
            }
            Some(Grids { automaton, rows })
        };
        self.by_abilities[abilities.index()].get_or_init(make).as_ref()
    }
}

impl Batch {
    fn new(problem: &Problem, shortfalls: &Shortfalls, kinds: &[usize], is_snake: bool) -> Self {
        let mut batch = Self { foods: [[NO_FOOD; BLOCK]; _], ..Self::default() };
        batch.registers[memory::CHANGES] = [0xff; BLOCK];
        for (lane, &kind) in kinds.iter().enumerate() {
            let state = problem.distinct_state(kind);
            let start = position(&state.grid, state.robot.cell);
            batch.registers[memory::POSITION][lane] = start;
            batch.registers[memory::HEADING][lane] = state.robot.heading as u8;
            batch.denominators[lane] = state.denominator as u8;
            batch.weights[lane] = shortfalls.states[kind].1;
            batch
                .least
                .iter_mut()
                .zip(shortfalls.least_by_state[kind])
                .for_each(|(all, shortfall)| all[lane] = shortfall);
            if is_snake {
                batch.registers[memory::MODE][lane] = start;
                // Food under the robot has rules of its own.
                let cells = std::iter::once(&state.robot.cell).chain(&state.landmarks);
                let draws = cells.tuple_windows().take_while(|(last, next)| last != next);
                for (foods, (_, &food)) in batch.foods.iter_mut().zip(draws) {
                    foods[lane] = position(&state.grid, food);
                }
            }
        }
        batch
    }
}
