//! Drawing programs and subtrees from a grammar.

use super::grower::{Bounds, Grower, Growth};
use super::node::{FRAME_TOKENS, Place};
use super::{Grammar, MAX_TOKENS, Program};
use crate::random::StepKey;
use rand::Rng;
use serde::{Deserialize, Serialize};

/// The two ways in which the thesis's code samples and mutates programs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mutation {
    /// Grow subtrees as deep as their place allows (Figures 4.3 to 4.5)
    #[default]
    Deep,
    /// Grow small subtrees, and start from programs of any length (Table 4.1)
    Shallow,
}

/// Draws initial programs, and neighbours through [`Sampler::neighbourhood`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sampler {
    pub(crate) mutation: Mutation,
    pub(crate) grammar: Grammar,
}

impl Sampler {
    /// The thesis's grammar, with one of its mutation variants.
    pub fn new(mutation: Mutation) -> Self {
        Self { mutation, grammar: Grammar::default() }
    }

    /// The same variant with another grammar.
    #[must_use]
    pub fn with_grammar(self, grammar: Grammar) -> Self {
        Self { grammar, ..self }
    }

    /// The mutation variant.
    pub fn mutation(&self) -> Mutation {
        self.mutation
    }

    /// Draws an initial program.
    pub fn sample(&self, rng: &mut impl Rng) -> Program {
        let must_fit = self.mutation == Mutation::Deep;
        let mut grower = Grower::default();
        while !self.grammar.grow_root(rng, (Mutation::Deep, 0), must_fit, &mut grower) {}
        Program { nodes: grower.subtree().into() }
    }
}

/// Refuses a grammar whose draws fit so seldom that redrawing would seem to hang. Any parent can
/// be mutated at its root, so it is enough to try each way of growing a root.
pub(super) fn check_yield(grammar: &Grammar) -> Result<(), String> {
    const DRAWS: usize = 10_000;
    const WANTED: usize = 10;
    let rng = &mut StepKey { seed: 0, stream: 0, climb: 0, step: 0 }.rng(0);
    for way in [(Mutation::Deep, 0), (Mutation::Deep, 1), (Mutation::Shallow, 0)] {
        let fits = |_: &usize| grammar.grow_root(rng, way, true, &mut Grower::default());
        if (0..DRAWS).filter(fits).take(WANTED).count() < WANTED {
            return Err(format!(
                "almost no program can be made: under 1 draw in {} fits the limits. \
                 Raise them, or the weight of statements.action",
                DRAWS / WANTED
            ));
        }
    }
    Ok(())
}

impl Grammar {
    /// One try at a whole program, grown by a variant that counts so many control nodes against it.
    fn grow_root(
        &self,
        rng: &mut impl Rng,
        (mutation, nesting): (Mutation, u32),
        must_fit: bool,
        grower: &mut Grower,
    ) -> bool {
        let room = if must_fit { self.limits.tokens as usize } else { MAX_TOKENS } - FRAME_TOKENS;
        grower.grow(
            self,
            rng,
            Growth::new(
                Bounds::new(mutation, self.limits, nesting),
                self.limits,
                Place::ROOT,
                must_fit,
            ),
            room,
        )
    }
}
