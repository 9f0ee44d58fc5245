//! Where initial states come from: a built-in generator, drawn maps, or random placement.

mod clean_house;
mod door_key;
mod four_corners;
mod maze;
mod path_follow;
mod placement;
mod random_map;
mod rooms;
mod stair_climber;
mod top_off;
mod wall_avoider;

pub(super) use placement::{Amount, Item, Placement};
pub use random_map::RandomMaps;

use super::grid::{Board, Cell, Grid, Heading, Robot};
use super::maps::Map;
use super::numpy_rng::NumpyRng;
use super::size::Sizes;
use super::{Maps, Size};
use crate::{Error, Result};
use std::collections::BTreeMap;

/// An initial state without its task.
#[derive(Clone, Debug)]
pub(crate) struct Start {
    pub grid: Grid,
    pub robot: Robot,
    pub landmarks: Vec<Cell>,
}

impl Start {
    /// With no landmarks, and the robot facing east.
    fn new(grid: Grid, robot: Cell) -> Self {
        Self { grid, robot: Robot { cell: robot, heading: Heading::East }, landmarks: Vec::new() }
    }

    fn facing(self, heading: Heading) -> Self {
        Self { robot: Robot { heading, ..self.robot }, ..self }
    }

    fn marked_cells(&self) -> Vec<Cell> {
        self.grid.open_cells().filter(|&cell| self.grid.markers(cell) > 0).collect()
    }

    /// The one cell that has markers, which the task calls `role`.
    pub fn only_marked_cell(&self, role: &str) -> Result<Cell, String> {
        match self.marked_cells()[..] {
            [cell] if cell != self.robot.cell => Ok(cell),
            _ => Err(format!("markers on one cell, the {role}, which is not the robot's")),
        }
    }

    /// The same with walls added below and to the right.
    pub fn padded(&self, size: Size) -> Self {
        let moved = |cell| self.grid.cell_in(size, cell);
        Self {
            grid: self.grid.padded(size),
            robot: Robot { cell: moved(self.robot.cell), ..self.robot },
            landmarks: self.landmarks.iter().copied().map(moved).collect(),
        }
    }
}

/// One of the benchmarks' ways to make states.
pub(super) struct Generator {
    pub name: &'static str,
    pub default_size: Size,
    pub sizes: Sizes,
    /// The classes that it gives to cells, which are numbered from 1.
    pub classes: &'static [&'static str],
    make: fn(Size, &mut NumpyRng) -> Start,
    /// Gives a user's map, with its doors, the same meaning, or says what it needs of a map.
    adopt: fn(Start, &[Cell]) -> Result<Start, String>,
}

pub(super) const GENERATORS: [&Generator; 13] = [
    &stair_climber::GENERATOR,
    &maze::GENERATOR,
    &top_off::GENERATOR,
    &four_corners::GENERATOR,
    &rooms::HARVESTER,
    &clean_house::GENERATOR,
    &door_key::GENERATOR,
    &rooms::ONE_STROKE,
    &rooms::SEEDER,
    &rooms::SNAKE,
    &random_map::GENERATOR,
    &path_follow::GENERATOR,
    &wall_avoider::GENERATOR,
];

/// For a generator with no classes.
fn as_drawn(start: Start, _: &[Cell]) -> Result<Start, String> {
    Ok(start)
}

/// What a symbol or a placement puts on a cell.
#[derive(Clone, Copy, Default)]
pub(super) struct Content {
    pub class: u8,
    pub markers: u8,
    pub is_wall: bool,
}

impl Content {
    fn put(self, grid: &mut Grid, cell: Cell) {
        grid.set_class(cell, self.class);
        grid.set_markers(cell, self.markers);
        grid.set_wall(cell, self.is_wall);
    }
}

pub(super) enum Base {
    Generated(&'static Generator),
    /// All of one size.
    Drawn(Vec<Start>),
    Room,
}

pub(super) struct Layout {
    pub base: Base,
    pub symbols: BTreeMap<char, Content>,
    /// What is put on the base at random, in order.
    pub placements: Vec<Placement>,
    /// A bit for each class that the robot cannot enter without failing.
    pub deadly: u8,
}

impl Layout {
    pub fn sizes(&self) -> Sizes {
        match &self.base {
            Base::Generated(generator) => generator.sizes,
            Base::Drawn(starts) => Sizes::Only(starts[0].grid.size()),
            Base::Room => rooms::ONE_STROKE.sizes,
        }
    }

    pub fn drawn_states(&self) -> Option<u32> {
        match &self.base {
            Base::Drawn(starts) if self.placements.is_empty() => Some(starts.len() as u32),
            _ => None,
        }
    }

    pub fn make(&self, size: Size, number: u32, rng: &mut NumpyRng) -> Result<Start, String> {
        let mut start = match &self.base {
            Base::Generated(generator) => (generator.make)(size, rng),
            Base::Drawn(starts) => starts[number as usize % starts.len()].clone(),
            // A placement brings the robot out of the corner.
            Base::Room => Start::new(Grid::room(size), 0),
        };
        for placement in &self.placements {
            placement.apply(&mut start, self.deadly, rng)?;
        }
        Ok(start)
    }

    /// The `maps` of its own file.
    pub fn draw(&mut self, maps: &Maps) -> Result<()> {
        let adopt = |map: &Map| {
            let lacking = |need| Error::Content(format!("line {}: the map needs {need}", map.line));
            Ok(self.adopt(map, lacking)?.padded(maps.size()))
        };
        self.base = Base::Drawn(maps.0.iter().map(adopt).collect::<Result<_>>()?);
        Ok(())
    }

    /// Reads a map's symbols. `lacking` makes the error for a map that does not suit the layout.
    pub fn adopt(&self, map: &Map, lacking: impl Fn(String) -> Error) -> Result<Start> {
        let mut start = Start { grid: map.grid.clone(), robot: map.robot, landmarks: Vec::new() };
        for &(cell, symbol) in &map.symbols {
            match self.symbols.get(&symbol) {
                Some(content) => content.put(&mut start.grid, cell),
                None if symbol == 'D' => {}
                None => return Err(map.unknown_symbol(cell, symbol, self.symbols.keys())),
            }
        }
        if start.grid.is_wall(start.robot.cell) {
            return Err(lacking("its robot on an open cell".into()));
        }
        let doors: Vec<Cell> =
            map.symbols.iter().filter(|placed| placed.1 == 'D').map(|placed| placed.0).collect();
        match self.base {
            Base::Generated(generator) => (generator.adopt)(start, &doors).map_err(lacking),
            Base::Drawn(_) | Base::Room => Ok(start),
        }
    }
}
