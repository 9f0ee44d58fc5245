//! A grid of at most 64 cells whose walls and flags fit in registers.

use super::grid::{Board, Cell, Grid, Heading};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Bitboard {
    walls: u64,
    flags: u64,
    /// A byte for each heading: what to add to a cell, modulo 64, to reach its neighbour.
    strides: u32,
    markers: [u8; 64],
}

impl Bitboard {
    /// `None` if the grid is too large.
    pub fn of(grid: &Grid) -> Option<Self> {
        let cells = grid.size().cells();
        let bits = |has: fn(&Grid, Cell) -> bool| {
            (0..cells).map(|cell| u64::from(has(grid, cell)) << cell).sum()
        };
        (cells <= 64).then(|| Self {
            walls: bits(Grid::is_wall),
            flags: bits(Grid::is_flagged),
            strides: u32::from_le_bytes(Heading::ALL.map(|heading| grid.beside(0, heading) as u8)),
            markers: std::array::from_fn(|cell| if cell < cells { grid.markers(cell) } else { 0 }),
        })
    }
}

fn with_bit(bits: u64, cell: Cell, value: bool) -> u64 {
    bits & !(1 << (cell % 64)) | u64::from(value) << (cell % 64)
}

impl Board for Bitboard {
    fn beside(&self, cell: Cell, heading: Heading) -> Cell {
        (cell + (self.strides >> (8 * heading as u32)) as usize) % 64
    }

    fn is_wall(&self, cell: Cell) -> bool {
        self.walls >> (cell % 64) & 1 != 0
    }

    fn set_wall(&mut self, cell: Cell, wall: bool) {
        self.walls = with_bit(self.walls, cell, wall);
    }

    fn is_flagged(&self, cell: Cell) -> bool {
        self.flags >> (cell % 64) & 1 != 0
    }

    fn set_flag(&mut self, cell: Cell, flag: bool) {
        self.flags = with_bit(self.flags, cell, flag);
    }

    fn markers(&self, cell: Cell) -> u8 {
        self.markers[cell % 64]
    }

    fn set_markers(&mut self, cell: Cell, markers: u8) {
        self.markers[cell % 64] = markers;
    }
}
