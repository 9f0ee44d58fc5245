//! RandomMap's layout: random walls and markers.

use super::{Generator, Start, as_drawn};
use crate::world::grid::{Board, Grid, Heading};
use crate::world::numpy_rng::NumpyRng;
use crate::world::size::Sizes;
use crate::world::{Rules, Size, State, Task};

pub const GENERATOR: Generator = Generator {
    name: "random-map",
    default_size: Size::new(8, 8),
    sizes: Sizes::AtLeast(&[Size::new(3, 3)]),
    classes: &[],
    make,
    adopt: as_drawn,
};

/// Endless RandomMap states from one generator. The first is the state numbered `seed`.
#[derive(Clone, Debug)]
pub struct RandomMaps {
    size: Size,
    rng: NumpyRng,
}

impl RandomMaps {
    /// Starts the series.
    ///
    /// # Errors
    /// If RandomMap does not allow the size.
    pub fn new(size: Size, seed: u32) -> crate::Result<Self> {
        Task::RandomMap.definition(Rules::default()).check_size(size)?;
        Ok(Self { size, rng: NumpyRng::new(seed) })
    }
}

impl Iterator for RandomMaps {
    type Item = State;

    fn next(&mut self) -> Option<State> {
        Some(State::without_reward(make(self.size, &mut self.rng)))
    }
}

/// A cell gets a wall, or a marker, if its draw is above this.
const THRESHOLD: f64 = 0.9;

fn make(size: Size, rng: &mut NumpyRng) -> Start {
    let mut grid = walls(size, rng);
    let cell = loop {
        let cell = grid.cell(rng.int(0..size.height), rng.int(0..size.width));
        if !grid.is_wall(cell) {
            break cell;
        }
    };
    let heading = Heading::ALL[rng.int(0..4)];
    for cell in 0..size.cells() {
        grid.set_markers(cell, u8::from(rng.exceeds(THRESHOLD) & !grid.is_wall(cell)));
    }
    Start::new(grid, cell).facing(heading)
}

/// Draws again if no cell is left for the robot, as can happen on the smallest grids.
fn walls(size: Size, rng: &mut NumpyRng) -> Grid {
    loop {
        let mut grid = Grid::room(size);
        for cell in 0..size.cells() {
            grid.set_wall(cell, rng.exceeds(THRESHOLD) | grid.is_wall(cell));
        }
        if (0..size.cells()).any(|cell| !grid.is_wall(cell)) {
            return grid;
        }
    }
}
