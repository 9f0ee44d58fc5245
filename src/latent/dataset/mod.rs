//! Data sets: distinct programs with demonstrations of what they do.

mod demonstration;
mod file;
mod programs;

pub use demonstration::Demonstration;
pub(super) use demonstration::{Criteria, DEMONSTRATIONS, SIDE};

use crate::engine::Device;
use crate::error::check_count;
use crate::lang::{Grammar, Program};
use crate::random::{Purpose, shuffle};
use crate::{Error, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

const MAX_PROGRAMS: u64 = 10_000_000;
/// Enough that the validation split is not empty.
const MIN_PROGRAMS: usize = 10;
const DRAWS_AT_ONCE: u64 = 10_000;
/// A rule is exhausted when so many draws give under one new program in a thousand.
const PATIENCE: u64 = 200_000;

/// How a data set's programs and demonstrations are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Rule {
    /// As for the published VAE: at most 8 actions
    #[default]
    Leaps,
    /// The initial distribution of the programmatic space
    Thesis,
    /// As for HPRL's VAE: counts from 2 to 5, and no idle or repeated code
    Hprl,
}

/// All that a data set depends on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recipe {
    /// The rule.
    pub rule: Rule,
    /// The number of programs.
    pub programs: usize,
    /// The seed.
    pub seed: u64,
    /// The weights and limits that the rule draws with.
    pub grammar: Grammar,
    /// Whether a program's demonstrations must take new branches until all have been taken.
    pub branch_coverage: bool,
    /// Whether programs are kept that have fewer than ten demonstrations, or none.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keep_all: bool,
}

/// A program with its demonstrations.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Example {
    /// The program.
    pub program: Program,
    /// Ten runs of it, or fewer under [`Recipe::keep_all`].
    pub demonstrations: Vec<Demonstration>,
}

/// Programs to train a VAE on.
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    recipe: Recipe,
    /// In random order: those for training, for validation and for testing.
    examples: Vec<Example>,
}

impl Recipe {
    /// The rule's own settings, for 50,000 programs with seed 0.
    pub fn new(rule: Rule) -> Self {
        let grammar = rule.grammar("").expect("the rules' own grammars are valid");
        Self { rule, programs: 50_000, seed: 0, grammar, branch_coverage: true, keep_all: false }
    }

    fn keeps(&self, demonstrations: &[Demonstration]) -> bool {
        let least = if self.keep_all { 0 } else { DEMONSTRATIONS };
        (least..=DEMONSTRATIONS).contains(&demonstrations.len())
    }

    fn check(&self) -> Result<()> {
        if self.programs < MIN_PROGRAMS {
            return Err(Error::Invalid(format!(
                "a data set needs {MIN_PROGRAMS} programs or more"
            )));
        }
        check_count("the number of programs", self.programs as u64, MAX_PROGRAMS)
    }

    /// Makes the data set, and tells `progress` how many programs it has so far.
    ///
    /// # Errors
    /// If the number of programs is past its limits, or the rule cannot give so many.
    pub fn make(&self, device: &Device, mut progress: impl FnMut(usize)) -> Result<Dataset> {
        self.check()?;
        let criteria = Criteria::of(self.rule, self.branch_coverage);
        let (mut examples, mut seen) = (Vec::new(), HashSet::new());
        let (mut drawn, mut found_earlier) = (0, 0);
        while examples.len() < self.programs {
            let rng = |number, part| Purpose::Dataset.key(self.seed, number, 0).rng(part);
            let draw = |number| Some((number, self.rule.draw(&self.grammar, &mut rng(number, 0))?));
            let demonstrate = |(number, program)| {
                let demonstrations = criteria.demonstrate(&program, &mut rng(number, 1));
                self.keeps(&demonstrations).then_some(Example { program, demonstrations })
            };
            device.on_workers(|| {
                let numbers = (drawn..drawn + DRAWS_AT_ONCE).into_par_iter();
                let mut candidates: Vec<(u64, Program)> = numbers.filter_map(draw).collect();
                candidates.retain(|(_, program)| seen.insert(program.clone()));
                examples.par_extend(candidates.into_par_iter().filter_map(demonstrate));
            });
            examples.truncate(self.programs);
            progress(examples.len());
            drawn += DRAWS_AT_ONCE;
            if drawn % PATIENCE == 0 && examples.len() < self.programs {
                if examples.len() - found_earlier < PATIENCE as usize / 1000 {
                    return Err(Error::Content(format!(
                        "the rule cannot give {} distinct programs with demonstrations: {drawn} \
                         draws gave {}. Ask for fewer, or widen the grammar",
                        self.programs,
                        examples.len()
                    )));
                }
                found_earlier = examples.len();
            }
        }
        // Short programs are found first.
        shuffle(&mut examples, &mut Purpose::Dataset.key(self.seed, 0, 1).rng(0));
        Ok(Dataset { recipe: self.clone(), examples })
    }
}

impl Dataset {
    /// How it was made.
    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// All its programs.
    pub fn examples(&self) -> &[Example] {
        &self.examples
    }

    /// The programs for training, validation and testing: 70, 15 and 15 in a hundred, or 85, 15 and
    /// none under HPRL's rule.
    pub fn splits(&self) -> [&[Example]; 3] {
        let part = self.examples.len() * 15 / 100;
        let tested = if self.recipe.rule == Rule::Hprl { 0 } else { part };
        let (training, rest) = self.examples.split_at(self.examples.len() - part - tested);
        [training, &rest[..part], &rest[part..]]
    }
}
