//! Hill climbing in the space that a library of programs induces, as in InnateCoder (Moraes et al., 2025).

use crate::engine::cpu::machine::Machine;
use crate::error::check_count;
use crate::lang::compiler::Compiler;
use crate::lang::grafts::{Grafts, Tree};
use crate::lang::{Mutation, Program};
use crate::random::{StepKey, below};
use crate::search::description::{Description, KRule, Opening};
use crate::search::method::{Answer, Context, Method};
use crate::search::requests::Programs;
use crate::search::space::Point;
use crate::world::{Problem, Score, Size, Task};
use crate::{Error, Result};
use itertools::Itertools;
use rand::Rng;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

/// The share of neighbours that are mutated as usual, and take nothing from the library.
const MUTATED: f64 = 0.2;
/// A library is thinned on so many random maps, with a side from 6 to 12 and this call limit.
const THINNING_MAPS: u32 = 32;
const THINNING_CALLS: u32 = 100;
/// A step's neighbours are all drawn at once.
const MAX_LIBRARY_K: u64 = 1 << 16;
const MAX_PROGRAMS: u64 = 1_000_000;

/// Hill climbing whose neighbours take their new subtrees from a library, which every program that it moves to
/// joins.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct LibrarySearch {
    /// The neighbours that a step draws. Those that repeat an earlier one are not scored.
    pub k: u32,
    /// The programs of the library.
    pub library: Vec<Program>,
    /// So many random programs join them, drawn anew for each seed.
    pub random_programs: u32,
}

impl Default for LibrarySearch {
    fn default() -> Self {
        Self { k: 250, library: Vec::new(), random_programs: 0 }
    }
}

/// The library lasts from one restart to the next, so all restarts belong to one climb.
#[derive(Serialize, Deserialize)]
pub struct LibraryClimber {
    grafts: Grafts,
    /// The requests made so far.
    step: u64,
    /// Where it stands, unless it has to restart.
    current: Option<(Tree, Score)>,
    /// The trees of the last request.
    offered: Vec<Tree>,
    /// The scored programs that it has yet to restart from, best last.
    starts: Vec<(Tree, Score)>,
}

/// Keeps a program only if it acts unlike all earlier ones on every map.
fn thinned(mut programs: Vec<Program>, rng: &mut impl Rng) -> Result<Vec<Program>> {
    let mut compiler = Compiler::default();
    for number in 0..THINNING_MAPS {
        let side = 6 + below(rng, 7) as usize;
        let builder = Problem::builder(Task::RandomMap).size(Size::new(side, side));
        let map = &builder.first_state(number).states(1).max_calls(THINNING_CALLS).build()?;
        let (mut machine, mut seen) = (Machine::new(map), HashSet::new());
        programs.retain(|program| {
            let mut actions = Vec::new();
            machine.list_actions(compiler.compile(program), map, &map.states()[0], &mut actions);
            seen.insert(actions)
        });
    }
    Ok(programs)
}

impl Method for LibrarySearch {
    const NAME: &'static str = "library";
    type State = LibraryClimber;
    type Request = Programs;

    fn start(&self, _: Option<Point>, context: &Context) -> Result<LibraryClimber> {
        let rng = &mut context.key(0).rng(0);
        let random = (0..self.random_programs).map(|_| context.sampler.sample(rng));
        let programs = self.library.iter().cloned().chain(random).collect();
        let (mut grafts, offered, starts) = <(Grafts, _, _)>::default();
        thinned(programs, rng)?.into_iter().for_each(|program| grafts.add(&program.into()));
        Ok(LibraryClimber { grafts, step: 0, current: None, offered, starts })
    }

    fn ask(&self, climber: &mut LibraryClimber, context: &Context) -> Result<Option<Programs>> {
        climber.step += 1;
        let rng = &mut StepKey { climb: climber.step, ..context.key(0) }.rng(0);
        Ok(Some(match &climber.current {
            None if climber.step == 1 && !context.init.is_empty() => {
                Programs::new(context.init.into())
            }
            None => Programs::new(vec![context.sampler.sample(rng)]),
            Some((parent, score)) => {
                let trees = climber.grafts.neighbours(context.sampler, parent, MUTATED, rng);
                let neighbours = trees.take(self.k as usize).map(|tree| (tree.program(), tree));
                let programs;
                (programs, climber.offered) =
                    neighbours.unique_by(|(program, _)| program.clone()).unzip();
                Programs::new(programs).above(score.clone()).first_only()
            }
        }))
    }

    fn tell(&self, climber: &mut LibraryClimber, scored: Answer<Self>, _: &Context) -> Result<()> {
        let mut scored = scored.into_iter();
        if climber.current.take().is_none() {
            let best_last = scored.rev().sorted_by(|a, b| a.score.cmp(&b.score));
            climber.starts = best_last.map(|start| (start.program.into(), start.score)).collect();
        } else if let Some(better) = scored.next() {
            let tree = climber.offered.swap_remove(better.index);
            climber.grafts.add(&tree);
            climber.current = Some((tree, better.score));
        }
        climber.current = climber.current.take().or_else(|| climber.starts.pop());
        Ok(())
    }

    fn describe(&self, task: Task) -> Description {
        let (opening, k) = (Opening::InitPrograms, KRule::Fixed(self.k));
        Description { opening, k, mutation: Mutation::Shallow, ..Description::new(task) }
    }

    fn check(&self, _: Task) -> Result<()> {
        let programs = self.library.len() as u64 + u64::from(self.random_programs);
        if programs == 0 {
            return Err(Error::Invalid("this method needs a `library` of programs".into()));
        }
        check_count("the number of programs in the library", programs, MAX_PROGRAMS)?;
        check_count("the K of a search with a library", self.k.into(), MAX_LIBRARY_K)
    }
}
