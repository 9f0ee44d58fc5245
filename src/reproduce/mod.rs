//! The thesis's tables and figures as presets. Most have a programmatic and a latent half.

mod comparison;
mod latent;
mod latent_comparison;
mod llm_gs;
mod published;

#[cfg(feature = "latent")]
pub use latent::rule_trainings;
pub use latent::{Planned, rule_searches};
pub use latent_comparison::rule_comparison;
pub use llm_gs::{llm_gs_comparison, llm_gs_searches};

use crate::experiment::{Experiment, Results, SearchRuns, Setup, Similarity, Sweep};
use crate::lang::{Mutation, Sampler};
use crate::report::Table;
use crate::world::{Size, Task};

/// A table or figure of the thesis.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray, strum::IntoStaticStr, strum::EnumMessage,
)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Preset {
    /// The returns after 10^6 evaluations
    #[strum(serialize = "table-4.1")]
    Table41,
    /// Learning curves
    #[strum(serialize = "figure-4.1")]
    Figure41,
    /// Learning curves in crashable worlds
    #[strum(serialize = "figure-4.2")]
    Figure42,
    /// Behaviour similarity and identity rate
    #[strum(serialize = "figure-4.3")]
    Figure43,
    /// Convergence rates with K = 250
    #[strum(serialize = "figure-4.4")]
    Figure44,
    /// Convergence rates with K = 10 and K = 1,000
    #[strum(serialize = "figure-4.5")]
    Figure45,
    /// The time to make a neighbour
    #[strum(serialize = "appendix-c")]
    AppendixC,
    /// Convergence rates of hill climbing, CEM and CEBS in the latent space
    #[strum(serialize = "figure-4.6")]
    Figure46,
    /// Each space started from the other's initial distribution
    #[strum(serialize = "appendix-e")]
    AppendixE,
    /// Climbing in the latent space from a good DoorKey program
    #[strum(serialize = "appendix-f")]
    AppendixF,
    /// Not in the thesis: trains a VAE on short and one on long programs, and compares CEBS in them
    #[strum(serialize = "training-rules")]
    TrainingRules,
    /// Not in the thesis: LLM-GS's twelve tasks, with the two of its searches that need no language model
    #[strum(serialize = "llm-gs")]
    LlmGs,
}

/// How much of an experiment to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// As in the thesis.
    Full,
    /// Fewer seeds, evaluations, climbs or chains.
    Quick,
}

impl Scale {
    fn pick<T>(self, full: T, quick: T) -> T {
        if self == Self::Full { full } else { quick }
    }
}

impl Preset {
    /// All of them.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// Its name on the command line, such as `table-4.1`.
    pub fn name(self) -> String {
        <&str>::from(self).into()
    }

    /// Whether the thesis has it.
    pub fn is_from_thesis(self) -> bool {
        !matches!(self, Self::TrainingRules | Self::LlmGs)
    }

    /// Whether any of it runs without a model.
    pub fn has_programmatic_half(self) -> bool {
        !matches!(self, Self::Figure46 | Self::AppendixE | Self::AppendixF | Self::TrainingRules)
    }

    /// The experiment of that half, with a name that presets share if they share the experiment.
    /// Appendix C has none: its timing is taken by [`Self::comparison`].
    pub fn experiment(self, scale: Scale) -> Option<(&'static str, Experiment)> {
        Some(match self {
            Self::Table41 | Self::Figure41 => {
                ("hc", Experiment::Search(searches(false, scale.pick(32, 8), scale)))
            }
            Self::Figure42 => {
                ("hc-crashable", Experiment::Search(searches(true, scale.pick(16, 8), scale)))
            }
            Self::Figure43 => {
                let chains = scale.pick(1000, 250);
                (
                    "similarity",
                    Experiment::Similarity(Similarity { chains, ..Similarity::default() }),
                )
            }
            Self::Figure44 => {
                ("sweep-k250", Experiment::Sweep(sweep(&[250], scale.pick(10_000, 500))))
            }
            Self::Figure45 => {
                ("sweep-k10-k1000", Experiment::Sweep(sweep(&[10, 1000], scale.pick(250, 100))))
            }
            _ => return None,
        })
    }

    /// The `results` of the preset's experiment beside the published values, with notes on where
    /// the set-ups differ.
    pub fn comparison(self, scale: Scale, results: &Results) -> Table {
        let mut table = comparison::table(self, results);
        if scale == Scale::Quick
            && let Some((_, experiment)) = self.experiment(scale)
        {
            let full =
                self.experiment(Scale::Full).map(|(_, full)| extent(&full)).unwrap_or_default();
            table.notes.insert(
                0,
                format!("Quick run: {}, where the thesis has {full}.", extent(&experiment)),
            );
        }
        table
    }
}

fn extent(experiment: &Experiment) -> String {
    match experiment {
        Experiment::Sweep(sweep) => format!("{} climbs", sweep.restarts),
        Experiment::Search(runs) => {
            format!("{} seeds of {} evaluations", runs.seeds.len(), runs.search.budget)
        }
        Experiment::Similarity(similarity) => format!("{} chains", similarity.chains),
    }
}

fn searches(crashable: bool, seeds: u64, scale: Scale) -> SearchRuns {
    let mut runs = SearchRuns::new(Setup { crashable, ..Setup::new(Task::BENCHMARK, 16) });
    runs.setup.sizes.insert(Task::Maze, Size::new(12, 12));
    runs.seeds = (1..=seeds).collect();
    runs.search.budget = scale.pick(1_000_000, 100_000);
    runs.search.space.sampler = Sampler::new(Mutation::Shallow);
    runs
}

fn sweep(k: &[u32], restarts: u64) -> Sweep {
    let mut setup = Setup::new(Task::BENCHMARK, 32);
    for (_, size) in setup.sizes.iter_mut().filter(|(task, _)| **task != Task::CleanHouse) {
        *size = Size::new(8, 8);
    }
    Sweep { k: k.to_vec(), restarts, ..Sweep::new(setup) }
}
