//! NumPy's legacy generator, from which the benchmark draws its initial states.

use super::grid::{Cell, Grid};
use std::ops::Range;

/// Gives the numbers of `numpy.random.RandomState(seed)`.
#[derive(Clone, Debug)]
pub(crate) struct NumpyRng(rand_mt::Mt);

impl NumpyRng {
    pub fn new(seed: u32) -> Self {
        Self(rand_mt::Mt::new(seed))
    }

    /// `randint`: masks draws until one is in range, and draws nothing if there is no choice.
    pub fn int(&mut self, range: Range<usize>) -> usize {
        let largest = (range.end - range.start - 1) as u32;
        if largest == 0 {
            return range.start;
        }
        let mask = u32::MAX >> largest.leading_zeros();
        loop {
            let offset = self.0.next_u32() & mask;
            if offset <= largest {
                return range.start + offset as usize;
            }
        }
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.int(0..last + 1));
        }
    }

    /// Whether `rand`, which is 53 random bits in [0, 1), gives more than `bound`.
    #[inline(always)]
    pub fn exceeds(&mut self, bound: f64) -> bool {
        let (bound, high, low) =
            ((bound * (1u64 << 53) as f64) as u64, self.0.next_u32() >> 5, self.0.next_u32());
        // The high bits nearly always decide, and then the low ones are not worked out.
        if u64::from(high) != bound >> 26 {
            return u64::from(high) > bound >> 26;
        }
        std::hint::cold_path();
        u64::from(high) << 26 | u64::from(low >> 6) > bound
    }

    /// An inner row, then one of `columns`.
    pub fn cell(&mut self, grid: &Grid, columns: Range<usize>) -> Cell {
        let row = self.int(1..grid.size().height - 1);
        grid.cell(row, self.int(columns))
    }

    /// Like [`Self::cell`], drawn again until `allowed`.
    pub fn cell_where(
        &mut self,
        grid: &Grid,
        columns: Range<usize>,
        allowed: impl Fn(Cell) -> bool,
    ) -> Cell {
        loop {
            let cell = self.cell(grid, columns.clone());
            if allowed(cell) {
                return cell;
            }
        }
    }

    /// One of `columns`, then an inner row.
    pub fn cell_column_first(&mut self, grid: &Grid, columns: Range<usize>) -> Cell {
        let column = self.int(columns);
        grid.cell(self.int(1..grid.size().height - 1), column)
    }
}
