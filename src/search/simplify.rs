//! Shortening a program without lowering any of its returns.

use crate::engine::{Engine, Selected, select_from};
use crate::lang::Program;
use crate::lang::reductions::Reductions;
use crate::world::Score;
use crate::{Error, Result};
use num_rational::BigRational;
use std::ops::ControlFlow;

/// The states that front ends give [`simplify`] by default.
pub const SIMPLIFY_STATES: u32 = 1000;
/// About so many shorter forms are tried at once. Those after the first that holds are wasted.
const AT_ONCE: usize = 16;

/// What [`simplify`] has made of a program.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Simplified {
    /// The shorter program, or the given one if there is none.
    pub program: Program,
    /// Its score.
    pub score: Score,
    /// That of the given program, which is no higher.
    pub original_score: Score,
}

/// Deletes statements of `program` and unwraps its controls, for as long as that lowers its return on none of
/// the engine's states. Give it many states, since it keeps nothing that they do not need.
///
/// # Errors
/// If the engine fails.
pub fn simplify(engine: &mut dyn Engine, program: &Program) -> Result<Simplified> {
    simplify_while(engine, program, || ControlFlow::Continue(()))
}

/// The same, with a callback that is asked before each batch whether the work `goes_on`.
///
/// # Errors
/// If the engine fails, or the callback breaks.
pub fn simplify_while(
    engine: &mut dyn Engine,
    program: &Program,
    mut goes_on: impl FnMut() -> ControlFlow<()>,
) -> Result<Simplified> {
    let Selected { score, mut points, .. } =
        select_from(engine, std::slice::from_ref(program), None)?.remove(0);
    let mut best = Simplified { program: program.clone(), original_score: score.clone(), score };
    // Needless ends of blocks go first. They might otherwise take over the work of shorter code before them.
    for reduce in [Reductions::cut_at, Reductions::at] {
        let mut reductions = Reductions::of(&best.program);
        // It goes round the program until a whole round has changed nothing.
        let (mut place, mut unchanged) = (0, 0);
        while unchanged < reductions.places() {
            let (mut programs, mut places) = (Vec::new(), Vec::new());
            while programs.len() < AT_ONCE && unchanged < reductions.places() {
                place %= reductions.places();
                programs.extend(reduce(&reductions, place));
                places.resize(programs.len(), place);
                (place, unchanged) = (place + 1, unchanged + 1);
            }
            goes_on().continue_value().ok_or(Error::Cancelled)?;
            let just_below = Score(&best.score.0 - BigRational::new(1.into(), u64::MAX.into()));
            let holds =
                |found: &Selected| found.points.iter().zip(&points).all(|(new, old)| new >= old);
            let found = select_from(engine, &programs, Some(&just_below))?.into_iter().find(holds);
            if let Some(found) = found {
                (best.program, best.score, points) =
                    (programs.swap_remove(found.index), found.score, found.points);
                (reductions, place, unchanged) =
                    (Reductions::of(&best.program), places[found.index], 0);
            }
        }
    }
    Ok(best)
}
