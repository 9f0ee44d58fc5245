//! The points that make a return of 1, as a sum of what an initial state holds: `2 * gem + 1`.

use super::grid::{Board, Cell, Grid};

/// The names that count something other than a class.
pub(super) const COUNTS: [&str; 3] = ["markers", "open", "empty"];
const MAX_TERMS: usize = 32;

#[derive(Clone, Copy)]
enum Count {
    One,
    Markers,
    Open,
    /// The open cells with no marker.
    Empty,
    Class(u8),
}

pub(super) struct Formula {
    pub text: String,
    /// Where its file has it.
    pub line: usize,
    terms: Vec<(i64, Count)>,
}

impl Formula {
    /// `class` finds a class by its name.
    pub fn read(
        text: &str,
        line: usize,
        class: impl Fn(&str) -> Result<u8, String>,
    ) -> Result<Self, String> {
        let term = |term: &str| {
            let (sign, term) = term.strip_prefix('-').map_or((1, term), |rest| (-1, rest));
            let (mut factor, mut count) = (sign, Count::One);
            for (nth, word) in term.split('*').map(str::trim).enumerate() {
                match (word.parse::<u16>(), word, count) {
                    (Ok(number), ..) if nth < 2 => factor *= i64::from(number),
                    (_, "markers", Count::One) => count = Count::Markers,
                    (_, "open", Count::One) => count = Count::Open,
                    (_, "empty", Count::One) => count = Count::Empty,
                    (_, name, Count::One) if name.starts_with(char::is_alphabetic) => count = Count::Class(class(name)?),
                    _ => return Err("`full_points` must be a number up to 16384, or a sum such as \"2 * markers + 1\"".into()),
                }
            }
            Ok((factor, count))
        };
        let terms: Vec<_> =
            text.replace('-', "+-").split('+').map(term).collect::<Result<_, String>>()?;
        if terms.len() > MAX_TERMS {
            return Err(format!("`full_points` may have at most {MAX_TERMS} terms"));
        }
        Ok(Self { text: text.into(), line, terms })
    }

    /// Its value, if that is the same in every state.
    pub fn constant(&self) -> Option<i64> {
        self.terms
            .iter()
            .map(|&(factor, count)| matches!(count, Count::One).then_some(factor))
            .sum()
    }

    pub fn value(&self, grid: &Grid) -> i64 {
        let open = |counts: &dyn Fn(Cell) -> u8| {
            grid.open_cells().map(|cell| i64::from(counts(cell))).sum()
        };
        let count = |count| match count {
            Count::One => 1,
            Count::Markers => open(&|cell| grid.markers(cell)),
            Count::Open => open(&|_| 1),
            Count::Empty => open(&|cell| (grid.markers(cell) == 0).into()),
            Count::Class(0) => open(&|cell| (grid.class(cell) == 0).into()),
            Count::Class(class) => {
                (0..grid.size().cells()).filter(|&cell| grid.class(cell) == class).count() as i64
            }
        };
        self.terms.iter().map(|&(factor, term)| factor * count(term)).sum()
    }
}
