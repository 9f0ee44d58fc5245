//! The table of the settings in which runs differ, so that no comparison hides them.

use super::{Cell, Named, Table};
use itertools::Itertools;
use serde_json::Value;
use std::collections::BTreeMap;

/// Of the programs or maps that differ, so many get a row.
const MOST_LISTED: usize = 3;
/// Each has a row for its length, and one for each entry that differs.
const LISTS: [&str; 4] = ["init", "library", "maps", "held_out_maps"];

/// The text of each setting that has an effect. It is known by its name, and in a list also by its
/// place, counted from 1.
type Settings = BTreeMap<(String, usize), String>;

pub fn differences(runs: &[Named]) -> Table {
    let all = runs.iter().map(settings_of).collect_vec();
    let header = ["Parameter"].into_iter().chain(runs.iter().map(|named| named.name.as_str()));
    let mut table = Table::new("Where the runs' settings differ", header);
    for (_, keys) in &differing(&all).chunk_by(|(name, place)| (name, *place > 0)) {
        for key @ (name, place) in keys.take(MOST_LISTED) {
            let name = if *place == 0 { name.clone() } else { format!("{name}, number {place}") };
            let cells = all.iter().map(|run| run.get(key).cloned().map_or(Cell::Empty, Cell::Text));
            table.rows.push([Cell::Text(name)].into_iter().chain(cells).collect());
        }
    }
    table
}

/// The settings that differ among runs of the same command that have them.
fn differing(all: &[Settings]) -> impl Iterator<Item = &(String, usize)> {
    let differs = |key: &&(String, usize)| {
        let command = |run: &Settings| run[&("command".to_owned(), 0)].clone();
        let stated = all.iter().filter_map(|run| Some((command(run), run.get(key)?)));
        stated.into_group_map().values().any(|values| !values.iter().all_equal())
    };
    all.iter().flat_map(Settings::keys).sorted().dedup().filter(differs)
}

/// If the `runs` differ in one number and nothing else, its name and its value in each.
pub fn sole_number(runs: &[Named]) -> Option<(String, Vec<f64>)> {
    let all = runs.iter().map(settings_of).collect_vec();
    // These choose the sample, and not what it is a sample of.
    let keys =
        differing(&all).filter(|(name, _)| !["seeds", "seed", "restarts"].contains(&name.as_str()));
    let key = keys.exactly_one().ok()?;
    let texts: Vec<&String> = all.iter().map(|run| run.get(key)).collect::<Option<_>>()?;
    let numbers =
        texts.iter().map(|text| text.parse().ok().filter(|number: &f64| number.is_finite()));
    Some(key.0.clone()).filter(|_| texts.iter().all_unique()).zip(numbers.collect())
}

fn settings_of(named: &Named) -> Settings {
    let experiment = &named.run.experiment;
    let mut parameters = experiment.parameters();
    let stored_latent = parameters.shift_remove("latent");
    // A report has a row for each task anyway, and the method tells its own settings.
    for name in ["tasks", "accept", "settings"] {
        parameters.shift_remove(name);
    }
    let (space, or_default) =
        (experiment.space(), |value: Value| if value.is_null() { "default".into() } else { value });
    parameters.insert("space".into(), <&str>::from(space.space()).into());
    parameters.insert("start_from".into(), <&str>::from(space.start_from()).into());
    parameters.entry("method").or_insert("hc".into());
    if let Some(mut latent) = stored_latent {
        parameters
            .insert("model".into(), format!("{:.8}", text(&latent["model"]["sha256"])).into());
        if space.effects(&experiment.description()).sigma {
            parameters.insert("sigma".into(), or_default(latent["sigma"].take()));
        }
    }
    for (name, value) in experiment.method().map(|method| method.settings()).unwrap_or_default() {
        // The parameters have the K that took effect.
        let is_taken = parameters.get(&name).is_some_and(|taken| !taken.is_null());
        match (name.as_str(), is_taken) {
            ("k", true) => None,
            (_, true) => parameters.insert(format!("{name} of the method"), or_default(value)),
            (_, false) => parameters.insert(name, or_default(value)),
        };
    }

    let mut settings = Settings::new();
    for (name, value) in parameters {
        let mut add = |name: String, place, text| drop(settings.insert((name, place), text));
        match (name.as_str(), &value) {
            (list, _) if LISTS.contains(&list) => {
                let entries = entries(&value);
                add(format!("{name}, how many"), 0, entries.len().to_string());
                (1..).zip(entries).for_each(|(place, entry)| add(name.clone(), place, entry));
            }
            (_, Value::Null) => {}
            ("seeds", Value::Array(seeds)) => add(name, 0, ranges(seeds)),
            ("sizes", Value::Object(sizes)) => {
                sizes.iter().for_each(|(task, size)| add(format!("size of {task}"), 0, text(size)));
            }
            ("task_files", Value::Object(files)) => {
                for (task, file) in files {
                    add(format!("file of {task}"), 0, format!("{:.8}", text(&file["sha256"])));
                }
            }
            ("grammar", Value::Object(tables)) => {
                for (table, entries) in tables {
                    for (key, number) in entries.as_object().into_iter().flatten() {
                        add(format!("grammar: {table}.{key}"), 0, text(number));
                    }
                }
            }
            _ => add(name, 0, text(&value)),
        }
    }
    settings
}

/// The programs of a list, or the maps of a text with each on one line.
fn entries(value: &Value) -> Vec<String> {
    match value {
        Value::Array(programs) => programs.iter().map(text).collect(),
        Value::String(maps) => {
            maps.split_terminator("\n\n").map(|map| map.lines().join(" ")).collect()
        }
        _ => Vec::new(),
    }
}

/// Such as `1..8,20`.
fn ranges(seeds: &[Value]) -> String {
    let seeds = seeds.iter().filter_map(Value::as_u64).collect_vec();
    let range = |run: &[u64]| match run {
        [first, .., last] => format!("{first}..{last}"),
        _ => run[0].to_string(),
    };
    seeds.chunk_by(|a, b| a + 1 == *b).map(range).join(",")
}

fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => {
            // An `f32` comes here with the digits that widening it has added.
            let number = number.as_f64().unwrap_or_default();
            let narrow = number as f32;
            if f64::from(narrow) == number { narrow.to_string() } else { number.to_string() }
        }
        Value::Array(items) => items.iter().map(text).join(","),
        Value::Object(entries) => {
            entries.iter().map(|(key, value)| format!("{key} {}", text(value))).join(", ")
        }
        other => other.to_string(),
    }
}
