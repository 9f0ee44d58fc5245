//! The grid as lanes number it. Only inner cells count, and one wall stands between each row and the next.

use crate::world::grid::{Board, Cell, Grid};
use crate::world::{Problem, State};
use itertools::Itertools;

// What a test finds in a cell.
pub const IS_WALL: u8 = 0x10;
pub const IS_MARKED: u8 = 0x20;

/// Positions count modulo this. With more, a step would take too long to pay.
const POSITIONS: usize = 128;
// A plane has a bit for each position, in one of these numbers of bytes. The first is enough for 8x8 cells.
pub const FEW_ROWS: usize = 6;
pub const MOST_ROWS: usize = POSITIONS / 8;

pub struct Floor {
    /// For each heading, what to add to a position.
    pub strides: [u8; 4],
    /// The bytes of a plane.
    pub rows: usize,
    /// A bit for each position that is a wall in every state and never opens.
    pub walls: [u8; MOST_ROWS],
    /// The same with `IS_WALL` for each, which only the widest vectors look up quickly.
    pub wall_bytes: [u8; POSITIONS],
    /// The other positions, each with its cell.
    pub cells: Vec<(usize, Cell)>,
}

impl Floor {
    /// `None` if the grid is too large, or a robot can leave its inner cells.
    pub fn of(problem: &Problem) -> Option<Self> {
        let (size, grid) = (problem.size(), &problem.states()[0].grid);
        let stride = size.width - 1;
        // The rows above the first and below the last share their positions.
        ((size.height - 1) * stride <= POSITIONS).then_some(())?;
        let is_used = |cell: &Cell| {
            let uses = |state: &State| {
                !state.grid.is_wall(*cell)
                    || state.doors.contains(cell)
                    || state.robot.cell == *cell
            };
            problem.distinct_states().any(uses)
        };
        let used = (0..size.cells()).filter(is_used).collect_vec();
        let starts_in_wall = |state: &State| state.grid.is_wall(state.robot.cell);
        if used.iter().any(|&cell| grid.is_on_border(cell))
            || problem.distinct_states().any(starts_in_wall)
        {
            return None;
        }
        let cells =
            used.into_iter().map(|cell| (usize::from(position(grid, cell)), cell)).collect_vec();
        let (mut walls, mut wall_bytes) = ([u8::MAX; _], [IS_WALL; _]);
        for &(position, _) in &cells {
            walls[position / 8] &= !(1 << (position % 8));
            wall_bytes[position] = 0;
        }
        let rows = if cells.iter().all(|(position, _)| position / 8 < FEW_ROWS) {
            FEW_ROWS
        } else {
            MOST_ROWS
        };
        let stride = stride as u8;
        Some(Self {
            strides: [stride.wrapping_neg(), 1, stride, u8::MAX],
            rows,
            walls,
            wall_bytes,
            cells,
        })
    }
}

/// For an inner cell.
pub fn position(grid: &Grid, cell: Cell) -> u8 {
    let (row, column) = grid.row_and_column(cell);
    ((row - 1) * (grid.size().width - 1) + column - 1) as u8
}
