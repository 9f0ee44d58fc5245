//! Reading and checking a task's file. docs/tasks.md describes the format.

mod layout;
mod rules;

use super::ceiling::Ceilings;
use super::definition::{Class, Definition, Mechanism};
use super::facts::Facts;
use super::formula::{COUNTS, Formula};
use super::grid::MAX_CLASSES;
use super::{MAX_TASK_FILE_BYTES, Size, snake};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use toml::Spanned;

const MAX_NAME_CHARS: usize = 40;
/// That of a file which gives none. No built-in task has it.
const DEFAULT_STREAM: u32 = 100;
/// A run folder has `report` beside the tasks' folders, and `--task` takes `all`.
const RESERVED_NAMES: [&str; 2] = ["all", "report"];

/// An error starts with its line.
type Result<T> = std::result::Result<T, String>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(skip_serializing)]
    name: Option<Spanned<String>>,
    #[serde(default, skip_serializing)]
    about: String,
    size: Option<Spanned<Size>>,
    stream: Option<u32>,
    full_points: Option<Spanned<toml::Value>>,
    #[serde(default = "layout::empty_room")]
    layout: Spanned<layout::Section>,
    #[serde(default)]
    rule: Vec<Spanned<rules::Rule>>,
    snake: Option<Spanned<snake::Settings>>,
}

/// What all parts of a file share while it is read.
struct Reader<'a> {
    text: &'a str,
    classes: Vec<Class>,
}

impl Reader<'_> {
    fn line<T>(&self, value: &Spanned<T>) -> usize {
        1 + self.text.as_bytes()[..value.span().start].iter().filter(|&&byte| byte == b'\n').count()
    }

    fn fault<T>(&self, value: &Spanned<T>, cause: impl std::fmt::Display) -> String {
        format!("line {}: {cause}", self.line(value))
    }

    /// The error has no line.
    fn class(&self, name: &str) -> Result<u8> {
        let names = || self.classes.iter().map(|class| &class.name);
        let found = names().position(|known| known == name).map(|number| number as u8);
        found.ok_or_else(|| {
            format!("no cell has the class {name:.40?}; the classes are {}", names().join(", "))
        })
    }

    /// Adds the class if it is new. The error has no line.
    fn declare(&mut self, name: &str) -> Result<u8> {
        if let Ok(known) = self.class(name) {
            return Ok(known);
        }
        let is_a_name = name.starts_with(char::is_alphabetic)
            && name.chars().all(|c| c.is_alphanumeric() || c == '_')
            && name.chars().count() <= MAX_NAME_CHARS;
        if !is_a_name || COUNTS.contains(&name) {
            let counts = COUNTS.join(", ");
            return Err(format!(
                "a class's name has up to {MAX_NAME_CHARS} letters, digits and `_`, starts with a letter, and is none of {counts}"
            ));
        }
        if self.classes.len() == MAX_CLASSES {
            return Err(format!("there may be at most {} classes besides floor", MAX_CLASSES - 1));
        }
        self.classes.push(Class { name: name.into(), symbol: None });
        Ok(self.classes.len() as u8 - 1)
    }
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || "-_ ".contains(c)
}

/// The name of a task whose file has this `stem` and gives none.
pub(super) fn name_from(stem: &str) -> String {
    let name = stem.replace(|c| !is_in_name(c), "-");
    let name: String =
        name.trim_matches(|c: char| !c.is_alphanumeric()).chars().take(MAX_NAME_CHARS).collect();
    name.trim_end().into()
}

/// A name is also that of a folder, and a field of CSV files, so it can be neither a path nor a formula.
fn check_name(name: &str) -> Result<()> {
    let is_a_name = name.starts_with(char::is_alphanumeric)
        && !name.ends_with(' ')
        && name.chars().all(is_in_name)
        && name.chars().count() <= MAX_NAME_CHARS
        && !RESERVED_NAMES.contains(&&*name.to_lowercase());
    is_a_name.then_some(()).ok_or(format!(
        "a task's `name` has up to {MAX_NAME_CHARS} letters, digits, spaces, `-` and `_`, starts with a letter or digit, and is neither all nor report"
    ))
}

/// `name` holds unless the text gives one, and `origin` is what later messages call the file.
pub(super) fn read(name: &str, origin: &str, text: &str) -> Result<Definition> {
    if text.len() > MAX_TASK_FILE_BYTES {
        return Err(format!("it is larger than the limit of {} MiB", MAX_TASK_FILE_BYTES >> 20));
    }
    // Text from web pages and mail has other spaces than TOML's.
    let text = &text.replace(|c| !matches!(c, '\n' | '\r' | '\t') && crate::text::is_space(c), " ");
    let file: File = toml::from_str(text).map_err(|error| {
        let line = 1 + text[..error.span().map_or(0, |span| span.start)].matches('\n').count();
        format!("line {line}: {:.400}", error.message())
    })?;
    let mut reader = Reader { text, classes: vec![Class { name: "floor".into(), symbol: None }] };
    let name = file.name.as_ref().map_or(name, |stated| stated.get_ref());
    check_name(name).map_err(|cause| {
        file.name.as_ref().map_or(cause.clone(), |stated| reader.fault(stated, cause))
    })?;

    let (mut layout, default_size) = layout::read(&mut reader, &file.layout, file.size.as_ref())?;
    let (mechanism, full_points, facts, ceilings) = match &file.snake {
        Some(settings) => {
            let full_points = read_snake(&mut reader, &file, settings)?;
            let settings = *settings.get_ref();
            (Mechanism::Snake(settings), full_points, Facts::of_snake(settings.real_markers), None)
        }
        None => {
            rules::declare_classes(&mut reader, &file.rule)?;
            let full_points = read_full_points(&reader, &file)?;
            let table = rules::read(&reader, &file.rule, &full_points)?;
            layout.deadly = rules::deadly_classes(&table);
            let (facts, ceilings) = (Facts::of(&table), Ceilings::of(&table));
            (Mechanism::Table(table), full_points, facts, Some(ceilings))
        }
    };
    layout::give_symbols(&mut reader.classes, &layout);
    // Keys that are left out stay out, so that a later release's new keys change no digest.
    let content = toml::to_string(&file).map_err(|error| error.to_string())?;
    Ok(Definition {
        name: name.into(),
        about: file.about,
        origin: origin.into(),
        text: text.clone(),
        sha256: crate::files::hex(&Sha256::digest(content)),
        stream: file.stream.unwrap_or(DEFAULT_STREAM),
        default_size,
        classes: reader.classes,
        layout,
        full_points,
        mechanism,
        facts,
        ceilings,
    })
}

fn read_full_points(reader: &Reader, file: &File) -> Result<Formula> {
    let Some(given) = &file.full_points else {
        // With 1 in its place, the first point would silently solve the task.
        return match file.rule.iter().find(|rule| rule.get_ref().has_points()) {
            Some(rule) => Err(reader.fault(
                rule,
                "points need `full_points` at the top of the file: how many make a return of 1",
            )),
            None => Formula::read("1", 1, |name| reader.class(name)),
        };
    };
    let text = given.get_ref().as_str().map_or_else(|| given.get_ref().to_string(), String::from);
    Formula::read(&text, reader.line(given), |name| reader.class(name))
        .map_err(|cause| reader.fault(given, cause))
}

fn read_snake(
    reader: &mut Reader,
    file: &File,
    settings: &Spanned<snake::Settings>,
) -> Result<Formula> {
    let snake::Settings { meals, length, .. } = *settings.get_ref();
    if !file.rule.is_empty() || file.full_points.is_some() || reader.classes.len() > 1 {
        return Err(reader.fault(
            settings,
            "a snake has its own reward, so it takes no rule, no `full_points` and no class",
        ));
    }
    if !snake::MEALS.contains(&meals) || !snake::LENGTHS.contains(&length) {
        let [meals, lengths] = [snake::MEALS, snake::LENGTHS]
            .map(|range| format!("{} to {}", range.start(), range.end()));
        return Err(reader.fault(
            settings,
            format!("`meals` must be from {meals}, and `length` from {lengths}"),
        ));
    }
    reader.declare("body")?;
    Formula::read(&meals.to_string(), reader.line(settings), |name| reader.class(name))
}

/// A value, or a list of them.
#[derive(Serialize)]
#[serde(transparent)]
struct OneOrMore<T>(Vec<T>);

impl<'de, T: serde::de::DeserializeOwned> Deserialize<'de> for OneOrMore<T> {
    fn deserialize<D: serde::Deserializer<'de>>(
        deserializer: D,
    ) -> std::result::Result<Self, D::Error> {
        let values = match toml::Value::deserialize(deserializer)? {
            toml::Value::Array(values) => values,
            one => vec![one],
        };
        let read = |value: toml::Value| {
            value
                .try_into()
                .map_err(|error: toml::de::Error| serde::de::Error::custom(error.message()))
        };
        values.into_iter().map(read).try_collect().map(Self)
    }
}
