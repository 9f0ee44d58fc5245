//! StairClimber. The steps and the cells above them are flagged; the goal is the only landmark.

use crate::world::grid::{Cell, Grid};
use crate::world::numpy_rng::NumpyRng;
use crate::world::rules::{Definition, Reward, Rules, Step};
use crate::world::size::Sizes;
use crate::world::{Size, State};

pub const DEFINITION: Definition = Definition {
    default_size: Size::new(12, 12),
    sizes: Sizes::SquaresFrom(4),
    layout,
    shader: include_str!("../../../shaders/tasks/stair_climber.wgsl"),
};

fn layout(size: Size, rng: &mut NumpyRng) -> State {
    let side = size.width;
    let mut grid = Grid::room(size);
    for i in 1..=side - 3 {
        let wall = grid.cell(side - i - 1, i + 1);
        grid.set_wall(wall, true);
        grid.set_wall(wall + 1, true);
    }
    let steps: Vec<Cell> = (0..=side - 3).map(|k| grid.cell(side - 2 - k, k + 1)).collect();
    for &step in &steps {
        grid.set_flag(step, true);
        grid.set_flag(step - side, true);
    }
    let start = rng.int(0..steps.len() - 1);
    let goal = steps[rng.int(start + 1..steps.len())];
    grid.set_markers(goal, 1);
    State { landmarks: vec![goal], ..State::new(grid, steps[start], 1) }
}

#[derive(Default)]
pub struct StairClimber;

impl Rules for StairClimber {
    #[inline]
    fn judge(&mut self, step: Step, grid: &mut Grid, landmarks: &[Cell]) -> Reward {
        match step.robot.cell {
            cell if cell == landmarks[0] => Reward::POINT,
            cell if grid.is_flagged(cell) => Reward::NONE,
            _ => Reward::Fail,
        }
    }
}
