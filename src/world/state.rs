//! The state in which an episode starts.

use super::grid::{Cell, Grid, Heading, Pose, Robot};

/// An initial state. It prints as a row of text per row of the grid: `#` is a wall, `.` an empty
/// cell and a digit a number of markers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct State {
    pub(crate) grid: Grid,
    pub(crate) robot: Robot,
    pub(crate) landmarks: Vec<Cell>,
    pub(crate) denominator: u32,
}

impl State {
    /// A state with no landmarks, whose robot faces east.
    pub(super) fn new(grid: Grid, robot: Cell, denominator: usize) -> Self {
        let robot = Robot { cell: robot, heading: Heading::East };
        Self { grid, robot, landmarks: Vec::new(), denominator: denominator as u32 }
    }

    /// Where the robot starts.
    pub fn robot(&self) -> Pose {
        self.grid.pose(self.robot)
    }

    /// The (row, column) of the cells that the task's reward refers to. For StairClimber and Maze
    /// that is the goal; for DoorKey the key, the goal and the two doors; for Snake the first food
    /// and then the draws for later food.
    pub fn landmarks(&self) -> impl Iterator<Item = (usize, usize)> {
        self.landmarks.iter().map(|&cell| self.grid.row_and_column(cell))
    }
}

impl std::fmt::Display for State {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let size = self.grid.size();
        for cell in 0..size.cells() {
            if cell > 0 && cell % size.width == 0 {
                writeln!(f)?;
            }
            match self.grid.markers(cell) {
                _ if self.grid.is_wall(cell) => f.write_str("#")?,
                0 => f.write_str(".")?,
                markers => write!(f, "{markers}")?,
            }
        }
        Ok(())
    }
}
