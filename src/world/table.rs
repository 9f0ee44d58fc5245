//! A reward as a table: from what an action did, and where, to its points and its edits of the grid.

use super::State;
use super::definition::{Class, Mechanism};
use super::grid::{Board, CONTENTS, Cell};
use super::judge::{Effect, Judge, MarkerLog, Performed, Reward};
use super::state::MAX_DENOMINATOR;

/// What an action can do that a rule may be about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Event {
    /// The robot has entered a cell.
    #[serde(alias = "Move", alias = "MOVE")]
    Move,
    #[serde(alias = "Pick", alias = "PICK", alias = "pickMarker")]
    Pick,
    #[serde(alias = "Put", alias = "PUT", alias = "putMarker")]
    Put,
}

impl Event {
    pub const ALL: [Self; 3] = [Self::Move, Self::Pick, Self::Put];

    /// The markers on the robot's cell after it, if it can happen with so many `before`.
    pub fn markers_after(self, before: u8) -> Option<u8> {
        match self {
            Self::Move => Some(before),
            Self::Pick => before.checked_sub(1),
            Self::Put => (before < super::grid::MAX_MARKERS).then_some(before + 1),
        }
    }
}

/// What follows from an event. 0 is nothing. shaders/table.wgsl reads the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Entry(pub u32);

impl Entry {
    /// The three lowest bits are then the cell's new class.
    pub const BECOMES: u32 = 1 << 3;
    /// Three bits have the class of the doors that open, or 0.
    pub const OPEN_SHIFT: u32 = 4;
    pub const WALL_BEHIND: u32 = 1 << 7;
    /// Two bits have a later stage, or 0.
    pub const STAGE_SHIFT: u32 = 8;
    pub const FAILS: u32 = 1 << 10;
    pub const POINTS_SHIFT: u32 = 12;
    /// Enough to take any return to 1.
    pub const SOLVING_POINTS: i32 = 2 * MAX_DENOMINATOR as i32;

    const EDITS: u32 = Self::BECOMES | 7 << Self::OPEN_SHIFT | 3 << Self::STAGE_SHIFT;

    pub fn points(self) -> i32 {
        self.0 as i32 >> Self::POINTS_SHIFT
    }

    pub fn fails(self) -> bool {
        self.0 & Self::FAILS != 0
    }

    /// Whether it always ends the episode.
    pub fn is_final(self) -> bool {
        self.fails() || self.points() == Self::SOLVING_POINTS
    }

    pub fn becomes(self) -> Option<u8> {
        (self.0 & Self::BECOMES != 0).then_some(self.0 as u8 & 7)
    }

    pub fn opens(self) -> Option<u8> {
        Some((self.0 >> Self::OPEN_SHIFT) as u8 & 7).filter(|&class| class > 0)
    }

    pub fn has_wall_behind(self) -> bool {
        self.0 & Self::WALL_BEHIND != 0
    }

    pub fn later_stage(self) -> Option<usize> {
        Some((self.0 >> Self::STAGE_SHIFT) as usize & 3).filter(|&stage| stage > 0)
    }
}

/// For each event, and each content of the robot's cell after it.
pub(crate) type StageTable = [[Entry; CONTENTS]; 3];

/// A situation that a table has an entry for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Case {
    /// Counted from 0.
    pub stage: usize,
    pub event: Event,
    pub class: u8,
    /// Those on the cell before the event, and after it.
    pub before: u8,
    pub after: u8,
}

impl Case {
    pub fn describe(self, classes: &[Class]) -> String {
        let Self { event, class, before, .. } = self;
        let (event, class) =
            (format!("{event:?}").to_lowercase(), &classes[usize::from(class)].name);
        format!("a {event} on `{class}` with {before} marker{}", if before == 1 { "" } else { "s" })
    }
}

pub(crate) struct Table {
    pub stages: Vec<StageTable>,
    pub classes: u8,
    /// Each case that a rule decides, with the line of that rule.
    pub lines: Vec<(Case, usize)>,
}

impl Table {
    pub fn new(stages: usize, classes: u8) -> Self {
        Self { stages: vec![[[Entry::default(); CONTENTS]; 3]; stages], classes, lines: Vec::new() }
    }

    /// For a `case` in which something happens.
    pub fn line_of(&self, case: Case) -> usize {
        self.lines.iter().find(|(known, _)| *known == case).expect("only a rule has an effect").1
    }

    pub fn cases(&self) -> impl Iterator<Item = Case> + Clone + use<> {
        let all = itertools::iproduct!(
            0..self.stages.len(),
            Event::ALL,
            0..self.classes,
            0..=super::grid::MAX_MARKERS
        );
        all.filter_map(|(stage, event, class, before)| {
            Some(Case { stage, event, class, before, after: event.markers_after(before)? })
        })
    }

    pub fn entries(&self) -> impl Iterator<Item = (Case, Entry)> + Clone {
        self.cases().map(|case| (case, self[case]))
    }
}

impl std::ops::Index<Case> for Table {
    type Output = Entry;

    fn index(&self, Case { stage, event, class, after, .. }: Case) -> &Entry {
        &self.stages[stage][event as usize][super::grid::content(class, after)]
    }
}

impl std::ops::IndexMut<Case> for Table {
    fn index_mut(&mut self, Case { stage, event, class, after, .. }: Case) -> &mut Entry {
        &mut self.stages[stage][event as usize][super::grid::content(class, after)]
    }
}

/// Looks up moves only if `MOVES`, and picks and puts only if `MARKERS`, since many tasks have no rule
/// for one or the other. shaders/table.wgsl is its twin.
pub(crate) struct TableJudge<const MOVES: bool, const MARKERS: bool> {
    stage: &'static StageTable,
    /// A bit for each class of doors. They open only once, so a wall that comes later stays.
    opened: u8,
}

fn stage_of(state: &State, stage: usize) -> &'static StageTable {
    match &state.definition.mechanism {
        Mechanism::Table(table) => &table.stages[stage],
        Mechanism::Snake(_) => unreachable!("the mechanism chooses the judge"),
    }
}

impl<const MOVES: bool, const MARKERS: bool> TableJudge<MOVES, MARKERS> {
    #[inline(always)]
    fn edit(&mut self, entry: Entry, cell: Cell, grid: &mut impl Board, state: &State) {
        if let Some(class) = entry.becomes() {
            grid.set_class(cell, class);
        }
        if let Some(class) = entry.opens().filter(|class| self.opened >> class & 1 == 0) {
            self.opened |= 1 << class;
            for &door in state.doors.iter().filter(|&&door| state.grid.class(door) == class) {
                grid.set_wall(door, false);
            }
        }
        if let Some(stage) = entry.later_stage() {
            self.stage = stage_of(state, stage);
        }
    }
}

impl<const MOVES: bool, const MARKERS: bool> Judge for TableJudge<MOVES, MARKERS> {
    const JUDGES_MOVES: bool = MOVES;
    const MAY_IGNORE_MARKERS: bool = !MARKERS;
    const HAS_TRAIL: bool = false;

    #[inline(always)]
    fn new(state: &State) -> Self {
        Self { stage: stage_of(state, 0), opened: 0 }
    }

    fn stage(&self, state: &State) -> Option<usize> {
        (0..).find(|&stage| std::ptr::eq(stage_of(state, stage), self.stage))
    }

    #[inline(always)]
    fn judge(
        &mut self,
        step: Performed,
        grid: &mut impl Board,
        _: &mut impl MarkerLog,
        state: &State,
    ) -> Reward {
        let event = match step.effect {
            Effect::Advanced { .. } if MOVES => Event::Move,
            Effect::Picked if MARKERS => Event::Pick,
            Effect::Put if MARKERS => Event::Put,
            _ => return Reward::None,
        };
        let entry = self.stage[event as usize][grid.content(step.robot.cell)];
        if entry == Entry::default() {
            return Reward::None;
        }
        if let Effect::Advanced { from } = step.effect
            && entry.has_wall_behind()
        {
            grid.set_wall(from, true);
        }
        if entry.0 & (Entry::EDITS | Entry::FAILS) != 0 {
            if entry.fails() {
                return Reward::Fail;
            }
            self.edit(entry, step.robot.cell, grid, state);
        }
        Reward::Points(entry.points())
    }
}
