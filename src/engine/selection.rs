//! The request for lists of programs, with a cut-off that lets an engine drop most of them early.

use crate::Result;
use crate::lang::Program;
use crate::world::Score;

/// A request for those of some programs that beat a score.
#[derive(Clone, Copy, Debug)]
pub struct Selection<'a> {
    /// The programs.
    pub programs: &'a [Program],
    /// Only a program that scores strictly more is selected. With `None`, all are.
    pub to_beat: Option<&'a Score>,
    /// Whether only the first of them is wanted.
    pub first_only: bool,
}

/// A program that a [`Selection`] has selected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selected {
    /// Its index among the programs.
    pub index: usize,
    /// Its score.
    pub score: Score,
    /// The numerator of its return on each state.
    pub points: Vec<i32>,
}

/// Has `run` give the score and the points of all programs in one batch.
pub(super) fn by_running_all(
    selections: &[Selection],
    run: impl FnOnce(&[Program]) -> Result<Vec<(Score, Vec<i32>)>>,
) -> Result<Vec<Vec<Selected>>> {
    let programs: Vec<_> =
        selections.iter().flat_map(|selection| selection.programs).cloned().collect();
    let mut results = run(&programs)?.into_iter();
    let select = |selection: &Selection| {
        let results = results.by_ref().take(selection.programs.len()).enumerate();
        let all = results.map(|(index, (score, points))| Selected { index, score, points });
        let mut selected: Vec<_> =
            all.filter(|found| Some(&found.score) > selection.to_beat).collect();
        selected.truncate(if selection.first_only { 1 } else { usize::MAX });
        selected
    };
    Ok(selections.iter().map(select).collect())
}
