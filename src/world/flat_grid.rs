//! The grid on which the CPU engine runs its episodes. Every 16-bit number is a cell, and those off the grid
//! are walls, so no access needs a check.

use super::grid::{Board, Cell, Grid, Heading, Robot, WALL};
use super::{Problem, State, Task};

/// So many cells are copied with no call to `memcpy`.
const SMALL: usize = 64;

#[derive(Clone)]
pub(crate) struct FlatGrid {
    /// What to add to a cell to reach its neighbour, for each heading.
    strides: [u16; 4],
    /// For each pose, the cell and the heading after a `move`. It is empty if more can come of a move, or if
    /// the walls are not always the same.
    moves: Vec<(u16, Heading)>,
    bytes: [u8; 1 << 16],
}

const _: () = assert!(2 * super::MAX_SIDE * super::MAX_SIDE < 1 << 16);

impl FlatGrid {
    /// For the states of this problem.
    pub fn new(problem: &Problem) -> Self {
        let (grid, facts) = (&problem.states()[0].grid, problem.definition().facts);
        let has_same_walls = |state: &State| {
            state
                .grid
                .bytes()
                .iter()
                .zip(grid.bytes())
                .all(|(cell, first)| (cell ^ first) & WALL == 0)
        };
        // RandomMap's episodes also run on maps that the problem lacks.
        let has_table = !facts.judges_moves
            && facts.doors == 0
            && !problem.crashable()
            && problem.task() != Task::RandomMap
            && problem.distinct_states().all(has_same_walls);
        let moved = |(cell, heading)| match grid.beside(cell, heading) {
            ahead if grid.is_wall(ahead) => (cell as u16, heading.turned(Heading::AROUND)),
            ahead => (ahead as u16, heading),
        };
        let poses =
            itertools::iproduct!(0..if has_table { grid.size().cells() } else { 0 }, Heading::ALL);
        Self {
            strides: Heading::ALL.map(|way| grid.beside(0, way) as u16),
            moves: poses.map(moved).collect(),
            bytes: [WALL; _],
        }
    }

    /// The robot after a `move`, if the table has it. That is one load, where the rule takes two and a branch.
    #[inline(always)]
    pub fn moved(&self, robot: Robot) -> Option<Robot> {
        self.moves.get(robot.pose()).map(|&(cell, heading)| Robot { cell: cell.into(), heading })
    }

    #[inline(always)]
    pub fn reset_to(&mut self, grid: &Grid) {
        match <&[u8; SMALL]>::try_from(grid.bytes()) {
            Ok(small) => self.bytes[..SMALL].copy_from_slice(small),
            Err(_) => self.bytes[..grid.bytes().len()].copy_from_slice(grid.bytes()),
        }
    }
}

impl Board for FlatGrid {
    #[inline(always)]
    fn beside(&self, cell: Cell, heading: Heading) -> Cell {
        (cell as u16).wrapping_add(self.strides[heading as usize]).into()
    }

    #[inline(always)]
    fn byte(&self, cell: Cell) -> u8 {
        self.bytes[usize::from(cell as u16)]
    }

    #[inline(always)]
    fn byte_mut(&mut self, cell: Cell) -> &mut u8 {
        &mut self.bytes[usize::from(cell as u16)]
    }
}
