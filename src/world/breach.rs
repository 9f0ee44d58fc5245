//! What an action did wrong, in words.

use super::definition::{Definition, Mechanism};
use super::table::Case;
use crate::lang::Action;

/// Why an episode failed or crashed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Breach {
    /// The task's table forbids this.
    Rule(Case),
    /// The snake ran into itself.
    Body,
    /// The points fell to a return of -1.
    Losses,
    Invalid(Action),
    /// The snake needed a marker on a full cell.
    NoRoom,
}

impl Breach {
    /// A sentence about it.
    pub fn describe(self, task: &Definition) -> String {
        match (self, &task.mechanism) {
            (Self::Rule(case), Mechanism::Table(table)) => {
                let (what, line) = (case.describe(&task.classes), table.line_of(case));
                return format!("The rule in line {line} of {}'s file forbids {what}.", task.name);
            }
            (Self::Rule(_) | Self::Body, _) => "The snake may not run into its own body.",
            (Self::Losses, _) => "The lost points have brought the return down to -1.",
            (Self::Invalid(Action::PickMarker), _) => "There was no marker to pick.",
            (Self::Invalid(Action::PutMarker) | Self::NoRoom, _) => {
                "The cell had no room for another marker."
            }
            (Self::Invalid(_), _) => "The way ahead was blocked.",
        }
        .into()
    }
}
