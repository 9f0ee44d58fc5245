//! The experiments of the presets that need a model.

use super::{Preset, Scale, searches, sweep};
use crate::experiment::{Experiment, SearchRuns, Setup, Similarity};
use crate::lang::{Mutation, Sampler};
use crate::latent::ModelRef;
use crate::search::{
    AnyMethod, Cebs, Cem, DEFAULT_POPULATION, HillClimbing, Hprl, Latent, Method, Space,
    SpaceSettings,
};
use crate::world::Task;

/// The DoorKey program from which Appendix F climbs.
const APPENDIX_F_START: &str = "DEF run m( WHILE c( noMarkersPresent c) w( turnLeft pickMarker \
    move move w) pickMarker move WHILE c( noMarkersPresent c) w( REPEAT R=17 r( move r) move \
    turnLeft move w) putMarker m)";

/// An experiment of a preset.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Planned {
    /// What tables call it.
    pub name: String,
    /// The experiment.
    pub experiment: Experiment,
}

impl Planned {
    pub(super) fn new(name: impl Into<String>, experiment: Experiment) -> Self {
        Self { name: name.into(), experiment }
    }

    /// A name for its folder, which presets share if they share the experiment and the model.
    pub fn folder(&self) -> String {
        match self.experiment.latent() {
            Some(latent) => format!("{}-{:.8}", self.name, latent.model.sha256),
            None => self.name.clone(),
        }
    }
}

fn default<M: Method + Default>() -> AnyMethod {
    M::default().into()
}

impl Preset {
    /// Its experiments with `model`. Appendix C's timing is taken by [`Self::latent_comparison`],
    /// and the training rules have models of their own.
    pub fn latent_experiments(self, scale: Scale, model: &ModelRef) -> Vec<Planned> {
        let latent = || Latent::new(model.clone());
        let search = |name, method, crashable, latent| {
            let mut runs =
                searches(crashable, scale.pick(if crashable { 16 } else { 32 }, 4), scale);
            (runs.search.method, runs.search.budget) = (method, scale.pick(1_000_000, 10_000));
            runs.search.space.sampler = Sampler::default();
            runs.search.space.latent = Some(latent);
            Planned::new(name, Experiment::Search(runs))
        };
        let swept = |name, method, k: &[u32], restarts| {
            let mut sweep = sweep(k, restarts);
            (sweep.method, sweep.space.latent) = (method, Some(latent()));
            Planned::new(name, Experiment::Sweep(sweep))
        };
        let plain = |name, method| search(name, method, false, latent());
        let (cem, cebs) = (plain("cem", default::<Cem>()), plain("cebs", default::<Cebs>()));
        match self {
            Self::Table41 | Self::Figure41 => vec![cem, plain("hprl", default::<Hprl>()), cebs],
            Self::Figure42 => {
                [("cem-crashable", default::<Cem>()), ("cebs-crashable", default::<Cebs>())]
                    .map(|(name, method)| search(name, method, true, latent()))
                    .into()
            }
            Self::Figure43 => {
                let with = |sigma: f32| {
                    let latent = Some(Latent { sigma: Some(sigma), ..latent() });
                    let similarity = Similarity {
                        chains: scale.pick(1000, 250),
                        space: SpaceSettings { latent, ..SpaceSettings::default() },
                        ..Similarity::default()
                    };
                    Planned::new(
                        format!("similarity-sigma-{sigma}"),
                        Experiment::Similarity(similarity),
                    )
                };
                [0.1, 0.25, 0.5].map(with).into()
            }
            Self::Figure44 => {
                vec![swept(
                    "latent-k250",
                    default::<HillClimbing>(),
                    &[250],
                    scale.pick(10_000, 100),
                )]
            }
            Self::Figure45 => {
                vec![swept(
                    "latent-k10-k1000",
                    default::<HillClimbing>(),
                    &[10, 1000],
                    scale.pick(250, 20),
                )]
            }
            Self::Figure46 => [
                ("hc-k64", default::<HillClimbing>()),
                ("cem-k64", default::<Cem>()),
                ("cebs-k64", default::<Cebs>()),
            ]
            .map(|(name, method)| swept(name, method, &[DEFAULT_POPULATION], scale.pick(1000, 50)))
            .into(),
            Self::AppendixE => {
                let encoded = || Latent { start_from: Space::Programmatic, ..latent() };
                let programmatic = searches(false, scale.pick(32, 8), scale);
                let mut decoded = programmatic.clone();
                decoded.search.space.latent =
                    Some(Latent { space: Space::Programmatic, ..latent() });
                vec![
                    Planned::new("hc", Experiment::Search(programmatic)),
                    Planned::new("hc-from-latent", Experiment::Search(decoded)),
                    cem,
                    search("cem-from-programs", default::<Cem>(), false, encoded()),
                    cebs,
                    search("cebs-from-programs", default::<Cebs>(), false, encoded()),
                ]
            }
            Self::AppendixF => {
                let mut runs = SearchRuns::new(Setup::new(&[Task::DoorKey], 16));
                runs.seeds.truncate(scale.pick(32, 8));
                (runs.search.method, runs.search.budget) =
                    (HillClimbing { k: 1000, ..HillClimbing::default() }.into(), 10_000);
                runs.search.init = vec![APPENDIX_F_START.parse().expect("it is a program")];
                runs.search.space.latent = Some(latent());
                vec![Planned::new("from-encoded", Experiment::Search(runs))]
            }
            Self::AppendixC | Self::TrainingRules | Self::LlmGs => Vec::new(),
        }
    }
}

/// The searches that compare training rules: hill climbing, and CEBS with each of the `models`.
pub fn rule_searches(scale: Scale, models: &[(&str, ModelRef)]) -> Vec<Planned> {
    let mut runs = SearchRuns::new(Setup::new(
        &[Task::DoorKey, Task::Seeder, Task::Snake, Task::OneStroke],
        16,
    ));
    runs.seeds.truncate(scale.pick(32, 8));
    runs.search.budget = scale.pick(1_000_000, 100_000);
    let cebs = |(rule, model): &(&str, ModelRef)| {
        let mut runs = runs.clone();
        (runs.search.method, runs.search.space.latent) =
            (default::<Cebs>(), Some(Latent::new(model.clone())));
        Planned::new(format!("cebs-{rule}-rule"), Experiment::Search(runs))
    };
    let mut planned: Vec<_> = models.iter().map(cebs).collect();
    runs.search.space.sampler = Sampler::new(Mutation::Shallow);
    planned.push(Planned::new("hc-hard-tasks", Experiment::Search(runs)));
    planned
}

/// The data set and the training behind each model of [`rule_searches`], by its rule's name.
#[cfg(feature = "latent")]
pub fn rule_trainings(
    scale: Scale,
) -> [(&'static str, crate::latent::Recipe, crate::latent::Training); 2] {
    use crate::latent::{Architecture, Recipe, Rule, Training};
    let training = scale.pick(
        Training::new(Architecture::leaps(256)),
        Training {
            epochs: 20,
            learning_rate: 6e-3,
            decay: 0.2,
            decay_every: 1,
            clip: Some(1.0),
            demonstrations: 0.25,
            behaviour_from: None,
            ..Training::new(Architecture::leaps(64))
        },
    );
    [("leaps", Rule::Leaps), ("thesis", Rule::Thesis)]
        .map(|(name, rule)| (name, Recipe::new(rule), training.clone()))
}
