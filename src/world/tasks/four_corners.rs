//! FourCorners. The inner corners are flagged.

use crate::world::grid::{Cell, Grid};
use crate::world::numpy_rng::NumpyRng;
use crate::world::rules::{Definition, Effect, Reward, Rules, Step};
use crate::world::size::Sizes;
use crate::world::{Size, State};

pub const DEFINITION: Definition = Definition {
    default_size: Size::new(12, 12),
    sizes: Sizes::AtLeast(&[Size::new(4, 5)]),
    layout,
    shader: include_str!("../../../shaders/tasks/four_corners.wgsl"),
};

fn layout(size: Size, rng: &mut NumpyRng) -> State {
    let mut grid = Grid::room(size);
    let (bottom, right) = (size.height - 2, size.width - 2);
    for (row, column) in [(1, 1), (1, right), (bottom, 1), (bottom, right)] {
        grid.set_flag(grid.cell(row, column), true);
    }
    let robot = grid.cell(bottom, rng.int(2..right));
    State::new(grid, robot, 4)
}

#[derive(Default)]
pub struct FourCorners;

impl Rules for FourCorners {
    #[inline]
    fn judge(&mut self, step: Step, grid: &mut Grid, _: &[Cell]) -> Reward {
        let cell = step.robot.cell;
        match step.effect {
            Effect::Put if grid.is_flagged(cell) && grid.markers(cell) == 1 => Reward::POINT,
            Effect::Put => Reward::Fail,
            // Any other put has ended the episode, so this is the only marker of a corner.
            Effect::Picked => Reward::Points(-1),
            _ => Reward::NONE,
        }
    }
}
