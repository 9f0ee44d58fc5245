//! A data set as JSON Lines: a header, then a line for each program. See docs/formats.md.

use super::demonstration::{BORDER, Room, SIDE};
use super::{Dataset, Demonstration, Example, Recipe};
use crate::error::InFile;
use crate::files::{Format, difference, hex, replace};
use crate::lang::{Action, Program};
use crate::world::Heading;
use crate::{Error, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::path::Path;

const FORMAT: Format = Format { name: "karel-gpu data set", version: 1 };
const SPLITS: [&str; 3] = ["training", "validation", "test"];
/// In the order of [`Action::ALL`].
const ACTION_LETTERS: &[u8; 5] = b"mlr-+";
const MAX_ACTIONS: usize = 98;

#[derive(Serialize, Deserialize)]
struct Line {
    split: String,
    program: Program,
    demonstrations: Vec<StoredDemonstration>,
}

#[derive(Serialize, Deserialize)]
struct StoredDemonstration {
    /// The cells inside the border, in row order.
    room: String,
    robot: (u8, u8, String),
    actions: String,
}

fn inner_cells() -> impl Iterator<Item = usize> {
    (0..SIDE * SIDE).filter(|cell| BORDER >> cell & 1 == 0)
}

impl StoredDemonstration {
    fn new(Demonstration { room, actions }: &Demonstration) -> Self {
        let symbol = |cell| match (room.walls >> cell & 1, room.markers >> cell & 1) {
            (0, 0) => '.',
            (0, _) => '1',
            _ => '#',
        };
        Self {
            room: inner_cells().map(symbol).collect(),
            robot: (room.cell / SIDE as u8, room.cell % SIDE as u8, room.heading.letter().into()),
            actions: actions
                .iter()
                .map(|&action| char::from(ACTION_LETTERS[action as usize]))
                .collect(),
        }
    }

    fn demonstration(&self) -> Option<Demonstration> {
        let cells = |symbol| {
            let marked =
                inner_cells().zip(self.room.bytes()).filter(|&(_, marked)| marked == symbol);
            marked.map(|(cell, _)| 1u64 << cell).sum::<u64>()
        };
        let (walls, markers, (row, column, letter)) =
            (BORDER | cells(b'#'), cells(b'1'), &self.robot);
        let cell = (usize::from(*row.max(column)) < SIDE).then(|| row * SIDE as u8 + column)?;
        let heading = Heading::ALL.into_iter().find(|heading| heading.letter() == letter)?;
        let action = |letter| Some(Action::ALL[ACTION_LETTERS.iter().position(|&l| l == letter)?]);
        let actions: Vec<Action> = self.actions.bytes().map(action).collect::<Option<_>>()?;
        let is_sound = walls | markers | cells(b'.') == u64::MAX
            && self.room.len() == inner_cells().count()
            && walls >> cell & 1 == 0
            && actions.len() <= MAX_ACTIONS;
        let demonstration = Demonstration { room: Room { walls, markers, cell, heading }, actions };
        (is_sound && demonstration.replay(|_, _| {})).then_some(demonstration)
    }
}

fn read_example(text: &str, recipe: &Recipe) -> Result<(String, Example), String> {
    let Line { split, program, demonstrations } =
        serde_json::from_str(text).map_err(|error| error.to_string())?;
    let demonstrations: Option<Vec<_>> =
        demonstrations.iter().map(StoredDemonstration::demonstration).collect();
    let demonstrations = demonstrations.filter(|all| recipe.keeps(all));
    let demonstrations =
        demonstrations.ok_or("its demonstrations are not ten, or cannot be replayed")?;
    Ok((split, Example { program, demonstrations }))
}

impl Recipe {
    /// Says whether its data set may be written to `path`, before the work of making it.
    ///
    /// # Errors
    /// If that holds a data set with another recipe, or fails [`Dataset::check_destination`].
    pub fn check_destination(&self, path: &Path) -> Result<()> {
        Dataset::check_destination(path)?;
        let differing =
            open(path).ok().and_then(|(old, _)| difference(&old["recipe"], &json!(self)));
        differing.map_or(Ok(()), |what| Err(another_data_set(path, &what)))
    }
}

fn another_data_set(path: &Path, what: &str) -> Error {
    Error::file(
        path,
        format!("it holds a data set that differs in {what}; delete it, or choose another name"),
    )
}

impl Dataset {
    /// Refuses to put a data set in the place of any other kind of file.
    ///
    /// # Errors
    /// If there is one at `path`.
    pub fn check_destination(path: &Path) -> Result<()> {
        if !path.exists() || path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0) {
            return Ok(());
        }
        let refusal = "it exists and is no data set; choose another name";
        open(path).map(drop).map_err(|_| Error::file(path, refusal))
    }

    /// Writes the file in one step.
    ///
    /// # Errors
    /// If `path` holds anything but this data set or a damaged copy of it, or cannot be written.
    pub fn write(&self, path: &Path) -> Result<()> {
        self.recipe.check_destination(path)?;
        if Self::read(path).is_ok_and(|old| old != *self) {
            return Err(another_data_set(path, "its programs"));
        }
        replace(path, |file| {
            writeln!(file, "{}", FORMAT.stamp(json!({ "recipe": self.recipe })))?;
            for (split, Example { program, demonstrations }) in self.with_splits() {
                let demonstrations = demonstrations.iter().map(StoredDemonstration::new).collect();
                let line = Line { split: split.into(), program: program.clone(), demonstrations };
                writeln!(file, "{}", serde_json::to_string(&line)?)?;
            }
            Ok(())
        })
    }

    /// Reads a file that [`Self::write`] wrote.
    ///
    /// # Errors
    /// If it is no data set, is damaged, or has a newer format.
    pub fn read(path: &Path) -> Result<Self> {
        let (header, lines) = open(path)?;
        let recipe = Recipe::deserialize(&header["recipe"]).in_file(path)?;
        recipe.check().in_file(path)?;
        let (mut splits, mut examples) = (Vec::new(), Vec::new());
        for line in lines {
            let (number, text) = line.in_file(path)?;
            let at_line = |fault| format!("line {number} is damaged: {fault}");
            let (split, example) = read_example(&text, &recipe).map_err(at_line).in_file(path)?;
            splits.push(SPLITS.into_iter().find(|known| *known == split));
            examples.push(example);
        }
        let (found, stated) = (examples.len(), recipe.programs);
        if found != stated {
            return Err(Error::file(path, format!("it holds {found} programs of {stated}")));
        }
        let dataset = Self { recipe, examples };
        if !dataset.with_splits().map(|(split, _)| Some(split)).eq(splits) {
            return Err(Error::file(path, "its splits are out of order or of the wrong sizes"));
        }
        Ok(dataset)
    }

    fn with_splits(&self) -> impl Iterator<Item = (&'static str, &Example)> {
        let splits = SPLITS.into_iter().zip(self.splits());
        splits.flat_map(|(name, examples)| examples.iter().map(move |example| (name, example)))
    }

    /// Tells data sets apart.
    pub(in crate::latent) fn digest(&self) -> String {
        let mut digest = Sha256::new();
        for Example { program, demonstrations } in &self.examples {
            digest.update(program.to_string());
            for Demonstration { room, actions } in demonstrations {
                digest.update([room.walls, room.markers].map(u64::to_le_bytes).as_flattened());
                digest.update([room.cell, room.heading as u8]);
                digest.update(actions.iter().map(|&action| action as u8).collect_vec());
            }
        }
        hex(&digest.finalize())
    }
}

/// The header, and the other lines that are not blank.
fn open(path: &Path) -> Result<(Value, impl Iterator<Item = Result<(usize, String)>>)> {
    let lines = crate::text::lines(std::fs::File::open(path).in_file(path)?);
    let mut lines = lines.filter_ok(|(_, text)| !text.trim().is_empty());
    let first = lines.next().and_then(|line| serde_json::from_str(&line.ok()?.1).ok());
    let header: Value = first.unwrap_or_default();
    FORMAT.check(&header).in_file(path)?;
    Ok((header, lines))
}
