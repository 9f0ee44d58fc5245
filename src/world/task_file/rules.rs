//! A file's rules, and the table that they come to.

use super::{OneOrMore, Reader, Result};
use crate::world::ceiling::endless_reward;
use crate::world::formula::Formula;
use crate::world::grid::MAX_MARKERS;
use crate::world::table::{Case, Entry, Event, Table};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use toml::Spanned;

const MAX_RULES: usize = 64;
const MAX_STAGES: u8 = 4;
const MAX_POINTS: i32 = 10_000;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rule {
    on: OneOrMore<Event>,
    cell: Option<OneOrMore<String>>,
    markers: Option<OneOrMore<u8>>,
    stage: Option<OneOrMore<u8>>,

    points: Option<i32>,
    fail: Option<bool>,
    solve: Option<bool>,
    becomes: Option<String>,
    open: Option<String>,
    wall_behind: Option<bool>,
    to_stage: Option<u8>,
}

impl Rule {
    pub fn has_points(&self) -> bool {
        self.points.is_some_and(|points| points != 0)
    }

    fn stages(&self) -> impl Iterator<Item = u8> {
        self.stage.iter().flat_map(|stages| stages.0.iter().copied()).chain(self.to_stage)
    }

    /// For each of the `cases`, whether the rule is about it.
    fn covers(&self, reader: &Reader, cases: &[Case]) -> Result<Vec<bool>> {
        let named =
            |names: &OneOrMore<String>| names.0.iter().map(|name| reader.class(name)).try_collect();
        let classes: Option<Vec<u8>> = self.cell.as_ref().map(named).transpose()?;
        if self.markers.iter().flat_map(|given| &given.0).any(|&markers| markers > MAX_MARKERS) {
            return Err(format!("a cell holds at most {MAX_MARKERS} markers"));
        }
        let allows = |list: Option<&Vec<u8>>, value| list.is_none_or(|list| list.contains(&value));
        let covers = |case: &Case| {
            self.on.0.contains(&case.event)
                && allows(classes.as_ref(), case.class)
                && allows(self.markers.as_ref().map(|given| &given.0), case.before)
                && allows(self.stage.as_ref().map(|given| &given.0), case.stage as u8 + 1)
        };
        let covered = cases.iter().map(covers).collect_vec();
        match covered.contains(&true) {
            true => Ok(covered),
            false => {
                Err("the rule can never apply; `markers` are those on the cell before the action"
                    .into())
            }
        }
    }

    fn entry(&self, reader: &Reader) -> Result<Entry> {
        let [fails, solves, walls] =
            [self.fail, self.solve, self.wall_behind].map(|flag| flag == Some(true));
        let points = self.points.unwrap_or(0);
        if !(-MAX_POINTS..=MAX_POINTS).contains(&points) {
            return Err(format!("`points` must be from -{MAX_POINTS} to {MAX_POINTS}"));
        }
        if walls && self.on.0.iter().any(|&event| event != Event::Move) {
            return Err("only a move leaves a cell, so `wall_behind` needs `on = \"move\"`".into());
        }
        let becomes = self.becomes.as_deref().map(|name| reader.class(name)).transpose()?;
        let opens = self.open.as_deref().map(|name| reader.class(name)).transpose()?;
        if opens == Some(0) {
            return Err(
                "`open` takes the class of some walls, and those of class floor stay".into()
            );
        }
        let bits = (points << Entry::POINTS_SHIFT) as u32
            | becomes.map_or(0, |class| Entry::BECOMES | u32::from(class))
            | u32::from(opens.unwrap_or(0)) << Entry::OPEN_SHIFT
            | (u32::from(walls) * Entry::WALL_BEHIND)
            | u32::from(self.to_stage.unwrap_or(1) - 1) << Entry::STAGE_SHIFT;
        match (fails, solves, bits) {
            (false, false, _) => Ok(Entry(bits)),
            (true, false, 0) => Ok(Entry(Entry::FAILS)),
            (false, true, 0) => Ok(Entry((Entry::SOLVING_POINTS as u32) << Entry::POINTS_SHIFT)),
            _ => Err("the rule contradicts itself: `fail` and `solve` end the episode, so each must be its only effect".into()),
        }
    }
}

/// `entry` without the edits that change nothing in this `case`.
fn applied(entry: Entry, case: Case) -> Entry {
    let mut bits = entry.0;
    if entry.becomes() == Some(case.class) {
        bits &= !(Entry::BECOMES | 7);
    }
    if entry.later_stage() <= Some(case.stage) {
        bits &= !(3 << Entry::STAGE_SHIFT);
    }
    Entry(bits)
}

/// A class need not be in the layout, if cells become it.
pub(super) fn declare_classes(reader: &mut Reader, rules: &[Spanned<Rule>]) -> Result<()> {
    if let Some(rule) = rules.get(MAX_RULES) {
        return Err(reader.fault(rule, format!("there may be at most {MAX_RULES} rules")));
    }
    for rule in rules {
        let declared = rule.get_ref().becomes.as_deref().map(|name| reader.declare(name));
        declared.transpose().map_err(|cause| reader.fault(rule, cause))?;
    }
    Ok(())
}

fn count_stages(reader: &Reader, rules: &[Spanned<Rule>]) -> Result<usize> {
    let reached =
        |stage| stage == 1 || rules.iter().any(|rule| rule.get_ref().to_stage == Some(stage));
    for rule in rules {
        let Rule { stage, to_stage, .. } = rule.get_ref();
        let first = stage.iter().flat_map(|given| &given.0).min().unwrap_or(&1);
        let cause = if rule.get_ref().stages().any(|stage| !(1..=MAX_STAGES).contains(&stage)) {
            format!("stages are numbered from 1 to {MAX_STAGES}")
        } else if let Some(stage) = rule.get_ref().stages().find(|&stage| !reached(stage)) {
            format!("no rule has `to_stage = {stage}`")
        } else if to_stage.is_some_and(|to| to <= *first) {
            "`to_stage` must be a later stage".into()
        } else {
            continue;
        };
        return Err(reader.fault(rule, cause));
    }
    Ok(rules.iter().flat_map(|rule| rule.get_ref().stages()).max().unwrap_or(1).into())
}

/// Where several rules apply, the narrowest holds: the one whose cases all the others cover too.
pub(super) fn read(
    reader: &Reader,
    rules: &[Spanned<Rule>],
    full_points: &Formula,
) -> Result<Table> {
    let mut table = Table::new(count_stages(reader, rules)?, reader.classes.len() as u8);
    let cases = table.cases().collect_vec();
    let read = |rule: &Spanned<Rule>| {
        let read = || Ok((rule.get_ref().covers(reader, &cases)?, rule.get_ref().entry(reader)?));
        read().map_err(|cause: String| reader.fault(rule, cause))
    };
    let (covers, entries): (Vec<_>, Vec<_>) =
        rules.iter().map(read).process_results(|all| all.unzip())?;
    let is_narrower = |a: &Vec<bool>, b: &Vec<bool>| a != b && a.iter().zip(b).all(|(a, b)| a <= b);
    let narrower =
        covers.iter().map(|a| covers.iter().map(|b| is_narrower(a, b)).collect_vec()).collect_vec();

    let lines = rules.iter().map(|rule| reader.line(rule)).collect_vec();
    for (index, &case) in cases.iter().enumerate() {
        let applying = (0..rules.len()).filter(|&rule| covers[rule][index]).collect_vec();
        let mut narrowest =
            applying.iter().filter(|&&rule| !applying.iter().any(|&other| narrower[other][rule]));
        let Some(&first) = narrowest.next() else { continue };
        table[case] = applied(entries[first], case);
        table.lines.push((case, lines[first]));
        if let Some(&other) = narrowest.find(|&&other| applied(entries[other], case) != table[case])
        {
            let (line, case) = (lines[first], case.describe(&reader.classes));
            let cause = format!(
                "the rule contradicts the one in line {line}: both apply to {case}, and neither is narrower"
            );
            return Err(reader.fault(&rules[other], cause));
        }
    }

    // Unless points can be lost, the full points at once end the episode.
    let has_losses = table.entries().any(|(_, entry)| entry.points() < 0);
    let ending_points =
        full_points.constant().filter(|_| !has_losses).and_then(|full| full.try_into().ok());
    let Some(case) = endless_reward(&table, ending_points.unwrap_or(i32::MAX)) else {
        return Ok(table);
    };
    Err(format!(
        "line {}: the reward can grow without bound, since {} can pay again and again. Let the cell become another class, or let undoing it fail or cost as much",
        table.line_of(case),
        case.describe(&reader.classes)
    ))
}

/// A bit for each class that no robot enters without failing.
pub(super) fn deadly_classes(table: &Table) -> u8 {
    let passable =
        table.entries().filter(|(case, entry)| case.event == Event::Move && !entry.fails());
    passable.fold(u8::MAX, |deadly, (case, _)| deadly & !(1 << case.class))
}
