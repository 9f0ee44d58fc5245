//! Initial states that users draw as text.

use super::grid::{Board, Cell, Grid, Heading, Robot};
use super::{MAX_SIDE, MAX_STATES, Size};
use crate::text::is_space;
use crate::{Error, Result};
use itertools::Itertools;
use std::fmt;

/// The most that a front end reads of a file of maps.
pub const MAX_MAPS_MIB: usize = 128;

/// Maps for [`ProblemBuilder::build_on`](super::ProblemBuilder::build_on). `parse` reads grids that
/// are separated by blank lines:
///
/// ```
/// let maps: karel_gpu::world::Maps = ["#####", "#>.1#", "#####"].join("\n").parse()?;
/// # Ok::<(), karel_gpu::Error>(())
/// ```
///
/// `#` is a wall, `.` an empty cell, a digit a number of markers, `D` a door, and one of `^>v<` the
/// robot. To start it on a marker, put a line such as `robot 1 3 W` under the grid instead. A task's file
/// may give other symbols a meaning.
#[derive(Clone, Debug, serde_with::SerializeDisplay, serde_with::DeserializeFromStr)]
pub struct Maps(pub(super) Vec<Map>);

/// A map before a task has given it a meaning.
#[derive(Clone, Debug)]
pub(crate) struct Map {
    pub grid: Grid,
    pub robot: Robot,
    /// Those whose meaning is the task's. `D` is a wall unless the task says otherwise.
    pub symbols: Vec<(Cell, char)>,
    /// Where it starts in the text, and where each of its rows is.
    pub(super) line: usize,
    row_lines: Vec<usize>,
}

/// What all maps may hold.
const COMMON_SYMBOLS: &str = "# . 0-9 D ^ > v <";

/// Whether a task's file may give `symbol` a meaning.
pub(super) fn is_free_symbol(symbol: char) -> bool {
    symbol.is_ascii_graphic() && !symbol.is_ascii_digit() && !r#"#.^>vV<d"/,"#.contains(symbol)
}

impl Map {
    pub(super) fn unknown_symbol<'a>(
        &self,
        cell: Cell,
        symbol: char,
        known: impl Iterator<Item = &'a char>,
    ) -> Error {
        let known: String = known.flat_map(|&symbol| [' ', symbol]).collect();
        let line = self.row_lines[self.grid.row_and_column(cell).0];
        fault(line, format!("{symbol:?} is none of {COMMON_SYMBOLS}{known}"))
    }
}

/// A line's number and text.
type Line<'a> = (usize, &'a str);

fn fault(line: usize, message: impl fmt::Display) -> Error {
    Error::Content(format!("line {line}: {message}"))
}

impl std::str::FromStr for Maps {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.replace("\r\n", "\n").replace('\u{feff}', "");
        let is_padding = |c: char| is_space(c) || c == '"';
        let lines = (1..).zip(text.split(['\n', '\r']).map(|line| line.trim_matches(is_padding)));
        let blocks =
            lines.filter(|(_, line)| !line.starts_with("//")).chunk_by(|(_, line)| line.is_empty());
        let mut maps = Vec::new();
        for (_, block) in blocks.into_iter().filter(|(is_blank, _)| !is_blank) {
            // Enough to see that a map is too high.
            let block: Vec<Line> = block.take(100 * MAX_SIDE).collect();
            if maps.len() == MAX_STATES as usize {
                return Err(fault(block[0].0, format!("there may be at most {MAX_STATES} maps")));
            }
            maps.push(read_map(&block)?);
        }
        if maps.is_empty() {
            return Err(Error::Content("there is no map".into()));
        }
        Ok(Self(maps))
    }
}

fn read_map(block: &[Line]) -> Result<Map> {
    let line = block[0].0;
    let is_robot_line = |(_, text): &Line| text.to_ascii_lowercase().starts_with("robot");
    let (robot_lines, rows): (Vec<Line>, Vec<Line>) =
        block.iter().copied().partition(is_robot_line);
    let Some(&(_, first_row)) = rows.first() else {
        return Err(fault(line, "a `robot` line must stand right under its grid"));
    };
    // The first row is all walls, so spaces in it can only stand between cells.
    let is_spaced = first_row.contains(is_space);
    let cells = |row: &str| row.replace(|c| is_spaced && is_space(c), "");
    let size = Size::new(rows.len(), cells(first_row).chars().count());
    if size.height.max(size.width) > MAX_SIDE {
        return Err(fault(line, format!("a map may be at most {MAX_SIDE}x{MAX_SIDE}, not {size}")));
    }

    let mut grid = Grid::solid(size);
    let (mut robots, mut symbols) = (Vec::new(), Vec::new());
    for (row, &(line, text)) in rows.iter().enumerate() {
        if is_spaced && text.split(is_space).any(|cell| cell.chars().nth(1).is_some()) {
            return Err(fault(
                line,
                "the first row has spaces between its cells, so each needs them, and a cell is one symbol",
            ));
        }
        let text = &cells(text);
        check_row(text, size.width).map_err(|message| fault(line, message))?;
        for (column, symbol) in text.chars().enumerate().filter(|&(_, symbol)| symbol != '#') {
            if [0, size.height - 1].contains(&row) || [0, size.width - 1].contains(&column) {
                return Err(fault(line, "the map's border must be all walls (`#`)"));
            }
            let cell = grid.cell(row, column);
            let symbol = match symbol {
                'd' => 'D',
                'V' => 'v',
                other => other,
            };
            grid.set_wall(cell, symbol == 'D');
            if is_free_symbol(symbol) {
                symbols.push((cell, symbol));
            } else if let Some(heading) = Heading::ALL.into_iter().find(|h| h.arrow() == symbol) {
                robots.push(Robot { cell, heading });
            } else if let Some(markers) = symbol.to_digit(10) {
                grid.set_markers(cell, markers as u8);
            }
        }
    }
    for (line, text) in robot_lines {
        let expected = "expected `robot ROW COLUMN N|E|S|W` with an open cell, counted from 0";
        robots.push(read_robot(text, &grid).ok_or_else(|| fault(line, expected))?);
    }
    match robots[..] {
        [robot] => Ok(Map {
            grid,
            robot,
            symbols,
            line,
            row_lines: rows.iter().map(|row| row.0).collect(),
        }),
        [] => Err(fault(line, "the map has no robot: draw it as one of ^ > v <")),
        _ => Err(fault(
            line,
            format!("the map has {} robots; a blank line ends a map", robots.len()),
        )),
    }
}

fn check_row(text: &str, width: usize) -> Result<(), String> {
    let is_unknown =
        |&symbol: &char| !"#.0123456789d^>vV<".contains(symbol) && !is_free_symbol(symbol);
    match (text.chars().find(is_unknown), text.len()) {
        (Some(space), _) if space.is_whitespace() => {
            Err("a row may hold no space: write `.` for an empty cell, and `//` before a comment"
                .into())
        }
        (Some(char::REPLACEMENT_CHARACTER), _) => Err("the text is not UTF-8".into()),
        (Some(symbol), _) => Err(format!("{symbol:?} is none of {COMMON_SYMBOLS}")),
        (None, cells) if cells != width => {
            Err(format!("ragged rows: this one has {cells} cells and the map's first has {width}"))
        }
        _ => Ok(()),
    }
}

fn read_robot(text: &str, grid: &Grid) -> Option<Robot> {
    let words = text.split(|c: char| is_space(c) || ",:".contains(c));
    let [_, row, column, heading] = words.filter(|word| !word.is_empty()).collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let row = row.parse().ok().filter(|&row| row < grid.size().height)?;
    let column = column.parse().ok().filter(|&column| column < grid.size().width)?;
    let heading = Heading::ALL.into_iter().find(|h| h.letter().eq_ignore_ascii_case(heading))?;
    let cell = grid.cell(row, column);
    (!grid.is_wall(cell)).then_some(Robot { cell, heading })
}

impl Maps {
    /// The smallest size that holds every map. Smaller maps are filled up to it with walls.
    pub fn size(&self) -> Size {
        let sizes = self.0.iter().map(|map| map.grid.size());
        sizes.fold(Size::new(0, 0), |a, b| Size::new(a.height.max(b.height), a.width.max(b.width)))
    }
}

impl fmt::Display for Maps {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for Map { grid, robot, symbols, .. } in &self.0 {
            let symbol = |cell| {
                let found = symbols.binary_search_by_key(&cell, |placed| placed.0);
                found.map_or_else(|_| grid.symbol(cell), |index| symbols[index].1)
            };
            let super::Pose { row, column, heading } = grid.pose(*robot);
            writeln!(
                f,
                "{}\nrobot {row} {column} {}\n",
                grid.rows(symbol).join("\n"),
                heading.letter()
            )?;
        }
        Ok(())
    }
}
