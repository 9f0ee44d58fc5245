//! Evolution with lexicase selection and small edits.

use crate::error::check_count;
use crate::lang::{Editor, Mutation, Program, Sampler};
use crate::random::{StepKey, chance};
use crate::search::archive::Archive;
use crate::search::description::{Description, Opening};
use crate::search::method::{Answer, Context, Method};
use crate::search::requests::{Programs, Scored};
use crate::search::space::Point;
use crate::world::{Score, Task};
use crate::{Error, Result};
use itertools::Itertools;
use rand::Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

const MAX_MEMBERS: u64 = 1 << 20;
/// The children that one thread makes from one stream of random numbers.
const BROOD: u32 = 25;
/// A brood is left incomplete after so many tries for each child. A try may not fit, or repeat a known program.
const TRIES_PER_CHILD: u32 = 40;
/// Choosing a parent costs more than a try, so each is used for several.
const TRIES_PER_PARENT: u32 = 4;

/// Evolution with lexicase selection and small edits, which is the strongest method here. docs/methods.md
/// describes it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Evolve {
    /// The most programs that are kept, each with a behaviour of its own.
    pub population: u32,
    /// The new programs in a generation.
    pub children: u32,
    /// It restarts after so many evaluations with no better mean.
    pub patience: u64,
    /// The share of parents that lexicase selection chooses. The others are chosen by the rank of their mean.
    pub lexicase: f64,
    /// Whether each lexicase choice leaves out the programs above a random length.
    pub length_limits: bool,
    /// The share of children that small edits make. The others have a subtree grown anew.
    pub edits: f64,
    /// Whether edits may take statements from a second parent.
    pub crossover: bool,
    /// Whether a program that has been scored since the last restart is passed over.
    pub skip_repeats: bool,
}

impl Default for Evolve {
    fn default() -> Self {
        Self {
            population: 4000,
            children: 200,
            patience: 30_000,
            lexicase: 0.8,
            length_limits: true,
            edits: 0.85,
            crossover: true,
            skip_repeats: true,
        }
    }
}

/// The programs that have evolved since the last restart.
#[derive(Default, Serialize, Deserialize)]
pub struct Population {
    archive: Archive,
    generation: u32,
    /// The fingerprints of all programs so far.
    seen: HashSet<u64>,
    /// The children since the best mean last rose.
    stale: u64,
}

impl Evolve {
    /// One try at a child of `parent`.
    fn child<R: Rng>(
        &self,
        archive: &Archive,
        parent: &Program,
        editor: &mut Editor,
        rng: &mut R,
    ) -> Option<Program> {
        if !chance(rng, self.edits) {
            return Some(editor.sampler().neighbourhood(parent).draw(rng));
        }
        // A chosen donor has good code, and a random one has different code.
        let donor = |rng: &mut R| match chance(rng, 0.5) {
            true => self.parent(archive, rng),
            false => archive.choose_uniformly(rng),
        };
        editor.try_edit(parent, self.crossover.then_some(donor), editor.limits(), rng)
    }

    fn parent<'a>(&self, archive: &'a Archive, rng: &mut impl Rng) -> &'a Program {
        match chance(rng, self.lexicase) {
            true => archive.choose_by_lexicase(self.length_limits, rng),
            false => archive.choose_by_rank(rng),
        }
    }
}

impl Population {
    pub(in crate::search) fn best(&self) -> Option<(&Program, &Score)> {
        self.archive.best()
    }

    pub(in crate::search) fn cut_off(&self, settings: &Evolve) -> Option<&Score> {
        self.archive.cut_off(settings.population as usize)
    }

    pub(in crate::search) fn is_stalled(&self, settings: &Evolve) -> bool {
        self.stale >= settings.patience
    }

    /// Gives up its members, so that they can be scored on other states.
    pub(in crate::search) fn take_programs(&mut self) -> Vec<Program> {
        self.archive.take_programs()
    }

    /// The next generation, which is drawn at random while there are no members. It is empty if nothing new can
    /// be found. `key` is the climb's.
    pub(in crate::search) fn breed(
        &mut self,
        settings: &Evolve,
        sampler: &Sampler,
        key: StepKey,
    ) -> Vec<Program> {
        self.generation = self.generation.wrapping_add(1);
        let (archive, key) = (&self.archive, StepKey { step: self.generation, ..key });
        // The initial programs of shallow mutation need not fit the limits.
        let founders = Sampler::new(Mutation::Deep).with_grammar(sampler.grammar.clone());
        let brood = |number: u32| {
            let (rng, mut editor, mut parent) = (&mut key.rng(number), sampler.editor(), None);
            let attempt = |turn: u32| {
                if turn.is_multiple_of(TRIES_PER_PARENT) && archive.best().is_some() {
                    parent = Some(settings.parent(archive, rng));
                }
                let child = match parent {
                    Some(parent) => settings.child(archive, parent, &mut editor, rng)?,
                    None => founders.sample(rng),
                };
                Some(child.fingerprint())
                    .filter(|print| !self.seen.contains(print))
                    .zip(Some(child))
            };
            let wanted = BROOD.min(settings.children - number * BROOD);
            (0..wanted * TRIES_PER_CHILD).filter_map(attempt).take(wanted as usize).collect_vec()
        };
        let broods: Vec<_> =
            (0..settings.children.div_ceil(BROOD)).into_par_iter().map(brood).collect();
        self.without_repeats(settings, broods.into_iter().flatten())
    }

    fn without_repeats(
        &mut self,
        settings: &Evolve,
        programs: impl Iterator<Item = (u64, Program)>,
    ) -> Vec<Program> {
        let fresh =
            programs.filter(|(print, _)| !settings.skip_repeats || self.seen.insert(*print));
        let fresh = fresh.map(|(_, program)| program).collect_vec();
        self.stale += fresh.len() as u64;
        fresh
    }

    pub(in crate::search) fn admit(
        &mut self,
        settings: &Evolve,
        children: impl IntoIterator<Item = Scored>,
    ) {
        let before = self.best().map(|(_, score)| score.clone());
        children
            .into_iter()
            .for_each(|child| self.archive.add(child, settings.population as usize));
        if self.best().map(|(_, score)| score) > before.as_ref() {
            self.stale = 0;
        }
    }
}

impl Method for Evolve {
    const NAME: &'static str = "evolve";
    type State = Population;
    type Request = Programs;

    fn start(&self, _: Option<Point>, _: &Context) -> Result<Population> {
        Ok(Population::default())
    }

    fn ask(&self, population: &mut Population, context: &Context) -> Result<Option<Programs>> {
        // The first population begins with the `init` programs, and later ones begin afresh.
        let init =
            if (context.key(0).climb, context.evaluations) == (0, 0) { context.init } else { &[] };
        let programs = match init {
            [] if population.is_stalled(self) => return Ok(None),
            [] => population.breed(self, context.sampler, context.key(0)),
            _ => population.without_repeats(
                self,
                init.iter().map(|program| (program.fingerprint(), program.clone())),
            ),
        };
        Ok(Some(match population.cut_off(self) {
            Some(worst) => Programs::new(programs).above(worst.clone()),
            None => Programs::new(programs),
        }))
    }

    fn tell(&self, population: &mut Population, children: Answer<Self>, _: &Context) -> Result<()> {
        population.admit(self, children);
        Ok(())
    }

    fn describe(&self, task: Task) -> Description {
        Description {
            opening: Opening::InitPrograms,
            mutation: Mutation::Shallow,
            ..Description::new(task)
        }
    }

    fn check(&self, _: Task) -> Result<()> {
        check_count("`population`", self.population.into(), MAX_MEMBERS)?;
        check_count("`children`", self.children.into(), MAX_MEMBERS)?;
        check_count("`patience`", self.patience, u64::MAX)?;
        if ![self.lexicase, self.edits].iter().all(|share| (0.0..=1.0).contains(share)) {
            return Err(Error::Invalid("`lexicase` and `edits` must be from 0 to 1".into()));
        }
        Ok(())
    }
}
