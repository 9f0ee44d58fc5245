//! The grid and the robot on it.

use super::Size;

/// A cell's index, in row order.
pub(crate) type Cell = usize;

pub(crate) const MAX_MARKERS: u8 = 10;

// A cell is a byte: its markers, a class whose meaning is the task's, and a wall bit.
pub(crate) const MARKERS: u8 = 0x0f;
const CLASS_SHIFT: u8 = 4;
const CLASS: u8 = 0x70;
pub(crate) const WALL: u8 = 0x80;

/// With `floor`, which is number 0.
pub(crate) const MAX_CLASSES: usize = 8;
/// A cell's *content* is its class and its markers as one number, which is below this.
pub(crate) const CONTENTS: usize = 128;

pub(crate) fn content(class: u8, markers: u8) -> usize {
    (class << CLASS_SHIFT | markers).into()
}

/// The way that the robot faces. Rows count downwards, so north is towards row 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs)]
pub enum Heading {
    North,
    East,
    South,
    West,
}

impl Heading {
    pub(crate) const ALL: [Self; 4] = [Self::North, Self::East, Self::South, Self::West];
    pub(crate) const RIGHT: usize = 1;
    pub(crate) const AROUND: usize = 2;
    pub(crate) const LEFT: usize = 3;

    /// `N`, `E`, `S` or `W`.
    pub fn letter(self) -> &'static str {
        ["N", "E", "S", "W"][self as usize]
    }

    /// The robot as maps draw it: `^`, `>`, `v` or `<`.
    pub fn arrow(self) -> char {
        ['^', '>', 'v', '<'][self as usize]
    }

    /// The heading after so many quarter turns clockwise.
    #[inline]
    pub(crate) fn turned(self, quarters: usize) -> Self {
        match (self as usize + quarters) % 4 {
            0 => Self::North,
            1 => Self::East,
            2 => Self::South,
            _ => Self::West,
        }
    }
}

/// Where the robot is and how it faces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pose {
    /// The row, counted from 0 at the top.
    pub row: usize,
    /// The column, counted from 0 at the left.
    pub column: usize,
    /// The way that the robot faces.
    pub heading: Heading,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Robot {
    pub cell: Cell,
    pub heading: Heading,
}

impl Robot {
    /// Its cell and heading as one number, which is below four times the cells.
    #[inline]
    pub fn pose(self) -> usize {
        4 * self.cell + self.heading as usize
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Grid {
    size: Size,
    /// What to add to a cell to reach its neighbour, for each heading.
    strides: [isize; 4],
    cells: Vec<u8>,
}

impl Grid {
    /// Nothing but walls.
    pub fn solid(size: Size) -> Self {
        let width = size.width as isize;
        Self { size, strides: [-width, 1, width, -1], cells: vec![WALL; size.cells()] }
    }

    /// An empty room inside a border of walls.
    pub fn room(size: Size) -> Self {
        let mut grid = Self::solid(size);
        for row in 1..size.height - 1 {
            grid.cells[row * size.width..][1..size.width - 1].fill(0);
        }
        grid
    }

    /// A byte for each cell.
    pub fn bytes(&self) -> &[u8] {
        &self.cells
    }

    /// The same grid with walls added below and to the right.
    pub fn padded(&self, size: Size) -> Self {
        let mut grid = Self::solid(size);
        for (to, from) in grid.cells.chunks_mut(size.width).zip(self.cells.chunks(self.size.width))
        {
            to[..from.len()].copy_from_slice(from);
        }
        grid
    }

    /// `#` for a wall, `.` for an empty cell, or the number of markers.
    pub fn symbol(&self, cell: Cell) -> char {
        if self.is_wall(cell) {
            '#'
        } else {
            b".123456789X"[usize::from(self.markers(cell))].into()
        }
    }

    pub fn rows(&self, symbol: impl Fn(Cell) -> char) -> Vec<String> {
        let row = |row| (0..self.size.width).map(|column| symbol(self.cell(row, column))).collect();
        (0..self.size.height).map(row).collect()
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn cell(&self, row: usize, column: usize) -> Cell {
        row * self.size.width + column
    }

    pub fn row_and_column(&self, cell: Cell) -> (usize, usize) {
        (cell / self.size.width, cell % self.size.width)
    }

    /// The number of the same row and column in a grid of another `size`.
    pub fn cell_in(&self, size: Size, cell: Cell) -> Cell {
        let (row, column) = self.row_and_column(cell);
        row * size.width + column
    }

    pub fn is_on_border(&self, cell: Cell) -> bool {
        let (row, column) = self.row_and_column(cell);
        row % (self.size.height - 1) == 0 || column % (self.size.width - 1) == 0
    }

    pub fn open_cells(&self) -> impl Iterator<Item = Cell> {
        (0..self.cells.len()).filter(|&cell| !self.is_wall(cell))
    }

    /// The cells that a robot on `start` can walk to, with that one.
    pub fn reachable_from(&self, start: Cell) -> Vec<Cell> {
        let (mut flooded, mut reached, mut next) = (self.clone(), vec![start], 0);
        flooded.set_wall(start, true);
        while let Some(&cell) = reached.get(next) {
            for side in Heading::ALL.map(|way| self.beside(cell, way)) {
                if !flooded.is_wall(side) {
                    flooded.set_wall(side, true);
                    reached.push(side);
                }
            }
            next += 1;
        }
        reached
    }

    pub fn pose(&self, robot: Robot) -> Pose {
        let (row, column) = self.row_and_column(robot.cell);
        Pose { row, column, heading: robot.heading }
    }
}

/// What an episode does with a grid.
pub(crate) trait Board {
    /// From the border, this may lead off the grid, where all is wall.
    fn beside(&self, cell: Cell, heading: Heading) -> Cell;
    /// Off the grid, it is a wall's.
    fn byte(&self, cell: Cell) -> u8;
    fn byte_mut(&mut self, cell: Cell) -> &mut u8;

    #[inline]
    fn set_bits(&mut self, cell: Cell, mask: u8, bits: u8) {
        let byte = self.byte_mut(cell);
        *byte = *byte & !mask | bits;
    }

    #[inline]
    fn is_wall(&self, cell: Cell) -> bool {
        self.byte(cell) & WALL != 0
    }

    #[inline]
    fn set_wall(&mut self, cell: Cell, wall: bool) {
        self.set_bits(cell, WALL, WALL * u8::from(wall));
    }

    #[inline]
    fn content(&self, cell: Cell) -> usize {
        (self.byte(cell) & !WALL).into()
    }

    #[inline]
    fn set_class(&mut self, cell: Cell, class: u8) {
        self.set_bits(cell, CLASS, class << CLASS_SHIFT);
    }

    #[inline]
    fn set_markers(&mut self, cell: Cell, markers: u8) {
        self.set_bits(cell, MARKERS, markers);
    }

    #[inline]
    fn class(&self, cell: Cell) -> u8 {
        self.content(cell) as u8 >> CLASS_SHIFT
    }

    #[inline]
    fn markers(&self, cell: Cell) -> u8 {
        self.content(cell) as u8 & MARKERS
    }

    /// Whether there is no wall on the side that is `quarters` turns clockwise from the robot's.
    #[inline]
    fn is_clear(&self, robot: Robot, quarters: usize) -> bool {
        !self.is_wall(self.beside(robot.cell, robot.heading.turned(quarters)))
    }
}

impl Board for Grid {
    #[inline]
    fn beside(&self, cell: Cell, heading: Heading) -> Cell {
        cell.wrapping_add_signed(self.strides[heading as usize])
    }

    #[inline]
    fn byte(&self, cell: Cell) -> u8 {
        self.cells.get(cell).copied().unwrap_or(WALL)
    }

    #[inline]
    fn byte_mut(&mut self, cell: Cell) -> &mut u8 {
        &mut self.cells[cell]
    }
}
