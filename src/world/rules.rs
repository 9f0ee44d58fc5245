//! The two published versions of the benchmark.

use super::grid::Cell;
use super::{Size, Task};
use serde::{Deserialize, Serialize};

/// Whose benchmark it is. docs/rules.md says how they differ.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::IntoStaticStr,
    strum::EnumMessage,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Rules {
    /// The ten tasks of Carvalho's thesis
    #[default]
    Thesis,
    /// The twelve of LLM-GS, with its Snake, its OneStroke, its revisit rule and 32 states
    LlmGs,
}

impl Rules {
    /// Itself, unless it is the default, which no output names.
    pub fn unless_default(self) -> Option<Self> {
        (self != Self::default()).then_some(self)
    }

    /// The tasks of that benchmark.
    pub fn tasks(self) -> Vec<Task> {
        let added: &[_] = match self {
            Self::Thesis => &[],
            Self::LlmGs => &[Task::PathFollow, Task::WallAvoider],
        };
        [Task::BENCHMARK, added].concat()
    }

    /// The states on which its searches score a program.
    pub fn states(self) -> u32 {
        match self {
            Self::Thesis => 16,
            Self::LlmGs => 32,
        }
    }

    /// The cell that stands for `cell` in the revisit rule. LLM-GS writes row and column with nothing
    /// between them, so row 11 and column 3 pass for row 1 and column 13.
    pub(crate) fn revisit_cell(self, size: Size, cell: Cell) -> Cell {
        if self == Self::Thesis {
            return cell;
        }
        let (row, column) = (cell / size.width, cell % size.width);
        let with_shorter_row = |power: usize| {
            let moved = row % power;
            let column = moved * 10usize.pow(column.max(1).ilog10() + 1) + column;
            // No number is written with a zero in front.
            (row >= power && moved >= power / 10 && column < size.width)
                .then(|| row / power * size.width + column)
        };
        with_shorter_row(100).or_else(|| with_shorter_row(10)).unwrap_or(cell)
    }
}

/// Its name, such as `llm-gs`.
impl std::fmt::Display for Rules {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(self.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashMap;

    #[test]
    fn cells_count_as_one_exactly_if_llm_gs_writes_them_alike() {
        for size in [Size::new(14, 22), Size::new(128, 128), Size::new(128, 30)] {
            let mut first = HashMap::new();
            for cell in 0..size.cells() {
                let text = format!("{}{}", cell / size.width, cell % size.width);
                assert_eq!(
                    Rules::LlmGs.revisit_cell(size, cell),
                    *first.entry(text).or_insert(cell)
                );
            }
        }
    }
}
