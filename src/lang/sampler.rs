//! Drawing programs and subtrees from a grammar.

use super::grower::Grower;
use super::{Grammar, Mutation, Program};
use rand::Rng;

/// Draws initial programs, and neighbours through [`Sampler::neighbourhood`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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

    /// The grammar.
    pub fn grammar(&self) -> &Grammar {
        &self.grammar
    }

    /// Draws an initial program.
    pub fn sample(&self, rng: &mut impl Rng) -> Program {
        let must_fit = self.mutation == Mutation::Deep;
        let mut grower = Grower::default();
        while !self.grammar.grow_root(rng, (Mutation::Deep, 0), must_fit, &mut grower) {}
        Program { nodes: grower.subtree().into() }
    }
}
