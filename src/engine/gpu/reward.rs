//! A task's reward as WGSL. Nothing but numbers goes into it, so no text of a task's file can.

use super::source::{Source, wgsl};
use crate::world::definition::{Definition, Mechanism};
use crate::world::table::{Case, Entry, Event, Table};
use itertools::Itertools;
use std::collections::BTreeMap;

/// Adds `judge`, with all that shaders/world.wgsl asks of a task.
pub fn with_reward(source: Source, definition: &Definition) -> Source {
    match &definition.mechanism {
        Mechanism::Snake(snake) => source
            .with(wgsl!("shaders/snake"))
            .with_numbers(&[("FIRST_TAIL", snake.length as usize - 1)]),
        Mechanism::Table(table) => source
            .with(wgsl!("shaders/table"))
            .with(&look_up(table))
            .with_numbers(&[
                ("BECOMES", Entry::BECOMES as usize),
                ("OPEN_SHIFT", Entry::OPEN_SHIFT as usize),
                ("WALL_BEHIND", Entry::WALL_BEHIND as usize),
                ("STAGE_SHIFT", Entry::STAGE_SHIFT as usize),
                ("FAILS", Entry::FAILS as usize),
                ("POINTS_SHIFT", Entry::POINTS_SHIFT as usize),
            ])
            .with_flags(&[
                ("HAS_STAGES", table.stages.len() > 1),
                ("HAS_DOORS", definition.facts.doors != 0),
                ("CHANGES_CLASSES", definition.facts.changes_classes),
            ]),
    }
}

/// A bit for each of the `values`.
fn mask(values: impl IntoIterator<Item: Into<usize>>) -> u32 {
    values.into_iter().fold(0, |mask, value| mask | 1 << value.into())
}

/// The table as selects, one for each entry and each block of cases that have it. For most tasks that is
/// far shorter than a read from memory.
fn look_up(table: &Table) -> String {
    let mut body = String::new();
    for (event, name) in Event::ALL.into_iter().zip(["advanced", "picked", "put"]) {
        let cases = || table.cases().filter(move |case| case.event == event);
        let all = [
            mask(cases().map(|case| case.stage)),
            mask(0..table.classes),
            mask(cases().map(|case| case.after)),
        ];
        let mut select = |entry: Entry, block: [u32; 3]| {
            let variables = ["lane.task.stage", "kind", "action.markers"];
            let tests =
                itertools::izip!(variables, block, all).filter(|(_, wanted, all)| wanted != all);
            let tests = tests.map(|(variable, wanted, _)| match wanted.is_power_of_two() {
                true => format!(" & ({variable} == {}u)", wanted.ilog2()),
                false => format!(" & has({wanted}u >> {variable}, 1u)"),
            });
            body += &format!(
                "entry = select(entry, {}u, action.{name}{});\n",
                entry.0,
                tests.format("")
            );
        };
        // The commonest entry needs no test but of the event, and the others then overrule it.
        let by_entry: BTreeMap<_, _> =
            cases().map(|case| (table[case], case)).into_group_map().into_iter().collect();
        let commonest = by_entry
            .iter()
            .max_by_key(|(_, cases)| cases.len())
            .map_or(Entry(0), |commonest| *commonest.0);
        if commonest != Entry(0) {
            select(commonest, all);
        }
        for (&entry, cases) in by_entry.iter().filter(|(entry, _)| **entry != commonest) {
            blocks(cases).for_each(|block| select(entry, block));
        }
    }
    format!(
        "fn look_up(action: Performed, kind: u32) -> u32 {{\nvar entry = 0u;\n{body}return entry;\n}}\n"
    )
}

/// Masks of stages, classes and markers whose products are together just these `cases`.
fn blocks(cases: &[Case]) -> impl Iterator<Item = [u32; 3]> {
    let singles = cases.iter().map(|case| [1 << case.stage, 1 << case.class, 1 << case.after]);
    let join_along = |blocks: Vec<[u32; 3]>, axis: usize| {
        let mut joined = BTreeMap::<_, [u32; 3]>::new();
        for block in blocks {
            let others = (block[(axis + 1) % 3], block[(axis + 2) % 3]);
            joined.entry(others).or_insert(block)[axis] |= block[axis];
        }
        joined.into_values().collect()
    };
    [2, 1, 0].into_iter().fold(singles.collect(), join_along).into_iter()
}
