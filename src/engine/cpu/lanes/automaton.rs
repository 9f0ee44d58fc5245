//! A task's rules as tables of 16 bytes, which a vector looks up for all lanes at once.
//!
//! Each cell is a small automaton. Its *code* stands for all contents that programs with certain actions and
//! tests cannot tell apart, which Moore's method finds. The stage and the open doors are the *mode*. A table's
//! index has the code in its lowest bits and the mode in its highest.

use super::floor::{Floor, IS_MARKED, IS_WALL};
use crate::lang::Action;
use crate::lang::compiler::Needs;
use crate::world::definition::Mechanism;
use crate::world::facts::Markers;
use crate::world::grid::{Board, Cell};
use crate::world::table::{Case, Entry, Event};
use crate::world::{Problem, State};
use itertools::{Itertools, iproduct};
use std::collections::{BTreeMap, BTreeSet};

const INDEX_BITS: usize = 4;
/// Of those, the code has at most so many. Each makes a step slower.
pub const MOST_PLANES: usize = 3;

// The high half of a table's entry is a number of points below `SOLVED`, or an ending. The low half has the
// bits of the index that flip.
pub const SOLVED: u8 = 12;
/// The lane leaves the episode to the scalar interpreter.
pub const GIVEN_UP: u8 = 13;
pub const CRASHED: u8 = 14;
pub const FAILED: u8 = 15;

/// What a program can do with markers.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Abilities {
    pub picks: bool,
    pub puts: bool,
    pub senses: bool,
}

impl Abilities {
    pub const COUNT: usize = 8;

    pub fn of(Needs { actions, senses_markers, .. }: Needs) -> Self {
        Self {
            picks: actions.has(Action::PickMarker),
            puts: actions.has(Action::PutMarker),
            senses: senses_markers,
        }
    }

    pub fn index(self) -> usize {
        usize::from(self.picks) | usize::from(self.puts) << 1 | usize::from(self.senses) << 2
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Wall {
    None,
    /// It opens with the others of its class.
    Door,
    Solid,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Content {
    wall: Wall,
    class: u8,
    markers: u8,
    /// Whether there may be more of them.
    is_rough: bool,
}

/// A rough count stops at so many markers.
const MANY: u8 = 2;

impl Content {
    /// Where moves leave walls behind, the robot's own cell counts as one already.
    fn of(state: &State, cell: Cell, counts_roughly: bool) -> Self {
        let grid = &state.grid;
        let is_left_behind = state.definition.facts.closes_walls && cell == state.robot.cell;
        let wall = match grid.is_wall(cell) || is_left_behind {
            false => Wall::None,
            true if state.doors.contains(&cell) => Wall::Door,
            true => Wall::Solid,
        };
        Self { wall, class: grid.class(cell), markers: grid.markers(cell), is_rough: false }
            .counted(counts_roughly)
    }

    fn counted(self, roughly: bool) -> Self {
        if roughly && self.markers >= MANY {
            Self { markers: MANY, is_rough: true, ..self }
        } else {
            self
        }
    }

    fn is_wall(self, mode: Mode) -> bool {
        self.wall == Wall::Solid || (self.wall == Wall::Door && mode.opened >> self.class & 1 == 0)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Mode {
    stage: usize,
    /// A bit for each class of doors.
    opened: u8,
}

impl Mode {
    fn after(self, entry: Entry) -> Self {
        let opened = self.opened | entry.opens().map_or(0, |class| 1 << class);
        Self { stage: entry.later_stage().unwrap_or(self.stage), opened }
    }

    /// All that a problem's episodes can be in, from the first.
    fn all(problem: &Problem) -> Vec<Self> {
        let (mut modes, mut next) = (vec![Self::default()], 0);
        while let (Some(&mode), Mechanism::Table(table)) =
            (modes.get(next), &problem.definition().mechanism)
        {
            let cases = table
                .entries()
                .filter(|(case, entry)| case.stage == mode.stage && !entry.is_final());
            modes = modes
                .into_iter()
                .chain(cases.map(|(_, entry)| mode.after(entry)))
                .unique_by(|mode| (mode.stage, mode.opened))
                .collect();
            next += 1;
        }
        modes
    }
}

/// The points or the ending of an event, and what it leaves if the episode goes on.
type Transition = (u8, Option<(Content, Mode)>);

fn transition(
    problem: &Problem,
    event: Event,
    content: Content,
    mode: Mode,
    counts_roughly: bool,
) -> Transition {
    let Some(after) = event.markers_after(content.markers) else {
        return if problem.crashable() { (CRASHED, None) } else { (0, Some((content, mode))) };
    };
    let definition = problem.definition();
    let case =
        Case { stage: mode.stage, event, class: content.class, before: content.markers, after };
    let entry = match &definition.mechanism {
        Mechanism::Table(table) => table[case],
        Mechanism::Snake(_) => Entry::default(),
    };
    let is_move = event == Event::Move;
    let (closes_walls, points) = (definition.facts.closes_walls, entry.points());
    let is_unknown =
        content.is_rough && (after == 0 || (event == Event::Put && problem.crashable()));
    if entry.is_final() {
        return (if entry.fails() { FAILED } else { SOLVED }, None);
    } else if !(0..SOLVED.into()).contains(&points)
        || is_unknown
        || (is_move && closes_walls != entry.has_wall_behind())
    {
        return (GIVEN_UP, None);
    }
    let wall = if closes_walls { Wall::Solid } else { Wall::None };
    let content = Content {
        wall,
        class: entry.becomes().unwrap_or(content.class),
        markers: after,
        ..content
    }
    .counted(counts_roughly);
    (points as u8, Some((content, mode.after(entry))))
}

pub struct Automaton {
    /// The bits of a code.
    pub planes: usize,
    /// The bits of an index that hold the mode.
    pub mode_mask: u8,
    /// What a test finds, and then the entries of each event.
    pub tables: [[u8; 16]; 4],
    /// Whether a cell can come back to an earlier code.
    pub is_reversible: bool,
    codes: BTreeMap<Content, usize>,
    counts_roughly: bool,
}

impl Automaton {
    /// `None` if the codes and modes do not fit a table.
    pub fn new(problem: &Problem, floor: &Floor, abilities: Abilities) -> Option<Self> {
        // Where the reward ignores markers, a rough count decides most tests and crashes, and soon stops changing.
        let needs_counts =
            abilities.puts && (problem.crashable() || (abilities.picks && abilities.senses));
        let counts_roughly = needs_counts && problem.definition().facts.markers == Markers::Free;
        let modes = Mode::all(problem);
        let mode_shift = INDEX_BITS.checked_sub(modes.len().next_power_of_two().ilog2() as usize)?;
        let transitions = transitions(problem, floor, &modes, abilities, counts_roughly);
        let sensed = |content: Content, mode| {
            (IS_WALL * u8::from(content.is_wall(mode)))
                | (IS_MARKED * u8::from(abilities.senses && content.markers > 0))
        };

        // Codes are split until all contents with one code behave alike.
        let mut codes: BTreeMap<_, _> = transitions.keys().map(|&content| (content, 0)).collect();
        let mut count = 0;
        loop {
            let mut behaviours = BTreeMap::new();
            let recode = |(&content, outgoing): (&Content, &Vec<Option<Transition>>)| {
                let coded = |(outcome, next): Transition| {
                    (outcome, next.map(|(to, mode)| (codes[&to], mode)))
                };
                let behaviour = (
                    modes.iter().map(|&mode| sensed(content, mode)).collect_vec(),
                    outgoing.iter().map(|transition| transition.map(coded)).collect_vec(),
                );
                let fresh = behaviours.len();
                (content, *behaviours.entry(behaviour).or_insert(fresh))
            };
            codes = transitions.iter().map(recode).collect();
            if std::mem::replace(&mut count, behaviours.len()) == behaviours.len() {
                break;
            }
        }
        let planes = count.next_power_of_two().ilog2() as usize;
        (planes <= mode_shift.min(MOST_PLANES)).then_some(())?;

        let index = |content, mode| {
            codes[&content]
                | modes.iter().position(|&known| known == mode).unwrap_or(0) << mode_shift
        };
        let (mut tables, mut later) = ([[0; 16]; 4], [0u16; 16]);
        for (&content, outgoing) in &transitions {
            for ((&mode, event), transition) in iproduct!(&modes, Event::ALL).zip(outgoing) {
                let (from, (outcome, next)) =
                    (index(content, mode), transition.unwrap_or((0, None)));
                let to = next.map_or(from, |(content, mode)| index(content, mode));
                tables[0][from] = sensed(content, mode);
                tables[1 + event as usize][from] = outcome << INDEX_BITS | (from ^ to) as u8;
                later[from % (1 << mode_shift)] |=
                    u16::from((from ^ to) % (1 << mode_shift) != 0) << (to % (1 << mode_shift));
            }
        }
        // Warshall's method extends that to all later codes.
        for (between, from) in iproduct!(0..16, 0..16) {
            later[from] |= later[between] * (later[from] >> between & 1);
        }
        let is_reversible = (0..16).any(|code| later[code] >> code & 1 != 0);
        Some(Self {
            planes,
            mode_mask: 0x0f & (0x0f << mode_shift),
            tables,
            is_reversible,
            codes,
            counts_roughly,
        })
    }

    pub fn code(&self, state: &State, cell: Cell) -> usize {
        self.codes[&Content::of(state, cell, self.counts_roughly)]
    }
}

/// For each content that a cell can come to have: a transition for each mode and event that can happen.
fn transitions(
    problem: &Problem,
    floor: &Floor,
    modes: &[Mode],
    abilities: Abilities,
    counts_roughly: bool,
) -> BTreeMap<Content, Vec<Option<Transition>>> {
    // A content comes with whether the robot can stand on it.
    let initial = |state| {
        floor.cells.iter().map(move |&(_, cell)| {
            (Content::of(state, cell, counts_roughly), cell == state.robot.cell)
        })
    };
    let mut met: BTreeSet<_> = problem.distinct_states().flat_map(initial).collect();
    let (mut due, mut all) = (met.iter().copied().collect_vec(), BTreeMap::new());
    while let Some((content, is_underfoot)) = due.pop() {
        let outgoing =
            all.entry(content).or_insert_with(|| vec![None; modes.len() * Event::ALL.len()]);
        for ((&mode, event), slot) in iproduct!(modes, Event::ALL).zip(outgoing) {
            let can_happen = match event {
                Event::Move => !content.is_wall(mode),
                Event::Pick => is_underfoot && abilities.picks,
                Event::Put => is_underfoot && abilities.puts,
            };
            if can_happen {
                let (_, next) =
                    *slot.insert(transition(problem, event, content, mode, counts_roughly));
                due.extend(
                    next.map(|(content, _)| (content, true)).filter(|&next| met.insert(next)),
                );
            }
        }
    }
    all
}
