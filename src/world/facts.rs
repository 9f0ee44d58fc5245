//! What the engines' exact shortcuts need to know of a reward. It is derived from the table, and errs on
//! the side of no shortcut.

use super::grid::MAX_MARKERS;
use super::table::{Case, Entry, Event, Table};
use itertools::Itertools;

/// What picks and puts mean to a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Markers {
    /// The reward does not depend on them.
    Free,
    /// No change of markers can be undone without ending the episode.
    OneWay,
    BothWays,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Facts {
    pub markers: Markers,
    /// The most markers that can come to lie on a cell without ending the episode.
    pub most_put: u8,
    /// Whether nothing is earned, lost or edited on the way back to the same robot and markers. Such a
    /// revisit starts a cycle that never ends, so it may be noticed late.
    pub cycles_earn_nothing: bool,
    pub judges_moves: bool,
    pub judges_markers: bool,
    /// Whether what a move earns depends on the markers that it finds.
    pub moves_read_markers: bool,
    pub changes_classes: bool,
    /// Whether the task itself adds and takes markers.
    pub changes_markers: bool,
    pub closes_walls: bool,
    /// A bit for each class of walls that can open.
    pub doors: u8,
}

impl Facts {
    pub fn of(table: &Table) -> Self {
        // Nothing comes after a final entry, so only the others can lie on a way back.
        let passed = || table.entries().filter(|(_, entry)| !entry.is_final());
        let has_rule = |moves: bool| {
            table
                .entries()
                .any(|(case, entry)| (case.event == Event::Move) == moves && entry.0 != 0)
        };
        let changes_classes = passed().any(|(_, entry)| entry.becomes().is_some());
        let classes_with = |event| {
            let classes =
                passed().filter(|(case, _)| case.event == event).map(|(case, _)| case.class);
            classes.fold(0, |all, class| all | if changes_classes { 0xff } else { 1u8 << class })
        };
        let moves_ignore_markers = table
            .entries()
            .filter(|(case, _)| case.event == Event::Move)
            .all(|(case, entry)| entry == table[Case { before: 0, after: 0, ..case }]);
        let markers = if !has_rule(false) && moves_ignore_markers {
            Markers::Free
        } else if classes_with(Event::Pick) & classes_with(Event::Put) == 0 {
            Markers::OneWay
        } else {
            Markers::BothWays
        };

        let never_returns =
            passed().all(|(case, entry)| case.event != Event::Move || entry.has_wall_behind());
        let is_on_no_way_back = |(case, entry): (Case, Entry)| match case.event {
            _ if entry.0 == 0 => true,
            Event::Move => never_returns,
            Event::Pick | Event::Put => markers == Markers::OneWay,
        };
        let puts = passed().filter(|(case, _)| case.event == Event::Put);
        Self {
            markers,
            most_put: puts.map(|(case, _)| case.after).max().unwrap_or(0),
            cycles_earn_nothing: passed().all(is_on_no_way_back),
            judges_moves: has_rule(true),
            judges_markers: has_rule(false),
            moves_read_markers: !moves_ignore_markers,
            changes_classes,
            changes_markers: false,
            closes_walls: passed().map(|(_, entry)| entry.has_wall_behind()).contains(&true),
            doors: passed()
                .filter_map(|(_, entry)| entry.opens())
                .fold(0, |all, class| all | 1 << class),
        }
    }

    /// Whether the robot can wall itself in, and then earns nothing more.
    pub fn ends_when_walled_in(&self) -> bool {
        self.closes_walls && self.markers == Markers::Free
    }

    pub fn of_snake(real_markers: bool) -> Self {
        Self {
            markers: if real_markers { Markers::BothWays } else { Markers::Free },
            most_put: MAX_MARKERS,
            cycles_earn_nothing: false,
            judges_moves: true,
            judges_markers: false,
            moves_read_markers: false,
            changes_classes: true,
            changes_markers: real_markers,
            closes_walls: false,
            doors: 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Markers::*;
    use crate::world::{Rules, Task};

    /// Each of these was worked out from the task's rules in docs/rules.md.
    #[test]
    fn the_built_in_tasks_get_every_shortcut_that_holds_for_them() {
        for (task, expected) in [
            (Task::StairClimber, (Free, 10, true)),
            (Task::Maze, (Free, 10, true)),
            (Task::TopOff, (BothWays, 2, false)),
            (Task::FourCorners, (BothWays, 1, false)),
            (Task::Harvester, (OneWay, 0, true)),
            (Task::DoorKey, (OneWay, 0, true)),
            (Task::OneStroke, (Free, 10, true)),
            (Task::Seeder, (OneWay, 1, true)),
            (Task::PathFollow, (OneWay, 0, true)),
            (Task::WallAvoider, (OneWay, 1, true)),
        ] {
            let facts = task.definition(Rules::Thesis).facts;
            assert_eq!(
                (facts.markers, facts.most_put, facts.cycles_earn_nothing),
                expected,
                "{task}"
            );
        }
    }
}
