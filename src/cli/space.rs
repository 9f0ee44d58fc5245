//! The options that choose a search space and a method.

use super::model::ModelFile;
use super::values::{choice, count, real};
use super::{input, usage_error};
use anyhow::Result;
use clap::builder::{PossibleValue, PossibleValuesParser};
use karel_gpu::lang::Mutation;
use karel_gpu::search::{
    Accept, AnyMethod, BUILT_IN, MAX_BATCH, MAX_POPULATION, Space, SpaceOptions,
};
use serde_json::{Map, Value, json};
use std::path::PathBuf;

/// Refuses the first of the `options` that is given, since it would be ignored.
pub fn refuse_unless(is_of_use: bool, condition: &str, options: &[(&str, bool)]) -> Result<()> {
    match options.iter().find(|(_, is_given)| *is_given && !is_of_use) {
        Some((name, _)) => Err(usage_error(format!("{name} has no effect unless {condition}"))),
        None => Ok(()),
    }
}

pub fn method_names() -> PossibleValuesParser {
    BUILT_IN.iter().map(|method| PossibleValue::new(method.name).help(method.about)).into()
}

#[derive(clap::Args)]
#[command(next_help_heading = "Search space")]
pub struct SpaceArgs {
    /// The space to search
    #[arg(long, value_parser = choice::<Space>(), default_value = "programmatic", ignore_case = true)]
    space: Space,
    /// The space whose initial distribution to start from [default: the one searched]
    #[arg(long, value_parser = choice::<Space>(), value_name = "SPACE", ignore_case = true)]
    start_from: Option<Space>,
    /// How programs are sampled and mutated [default: deep; evolve and library: shallow]
    #[arg(long, value_parser = choice::<Mutation>(), ignore_case = true)]
    mutation: Option<Mutation>,
    /// A TOML file of sampling weights and size limits [default: the thesis's]
    #[arg(long, value_name = "FILE")]
    grammar: Option<PathBuf>,
    #[command(flatten)]
    model: ModelFile,
    /// The standard deviation of a neighbour's noise [default: the thesis's for the task]
    #[arg(long, value_name = "X", value_parser = real(0.0..=100.0), help_heading = "Latent space")]
    sigma: Option<f64>,
}

impl SpaceArgs {
    pub fn options(&self) -> Result<SpaceOptions> {
        let mut options = SpaceOptions::default();
        (options.space, options.start_from, options.mutation) =
            (self.space, self.start_from, self.mutation);
        options.grammar =
            self.grammar.as_deref().map(|path| input::grammar(path, str::parse)).transpose()?;
        (options.model, options.sigma) =
            (self.model.model.clone(), self.sigma.map(|sigma| sigma as f32));
        Ok(options)
    }
}

/// What sweeps and searches have in common.
#[derive(clap::Args)]
pub struct ClimbArgs {
    /// Which better neighbour a climb moves to
    #[arg(long, value_parser = choice::<Accept>(), default_value = "first", ignore_case = true)]
    accept: Accept,
    #[command(flatten)]
    pub space: SpaceArgs,
    /// The best of a generation that CEM and CEBS keep [default: a quarter, or Table 4.1's]
    #[arg(long, value_name = "E", value_parser = count::<u32>(MAX_POPULATION.into()))]
    #[arg(help_heading = "Latent space")]
    elites: Option<u32>,
    /// Programs that the engine is given at once; the results are the same [default: its choice]
    #[arg(long, value_name = "N", value_parser = count::<u32>(MAX_BATCH.into()))]
    #[arg(help_heading = "Hardware")]
    pub batch: Option<u32>,
}

impl ClimbArgs {
    /// The method with this `name`. Those of its further `settings` that are null were not given.
    pub fn method(&self, name: &str, mut settings: Map<String, Value>) -> Result<AnyMethod> {
        let accept = Some(self.accept).filter(|&accept| accept != Accept::default());
        for (setting, value) in [("accept", json!(accept)), ("elites", json!(self.elites))] {
            settings.entry(setting).or_insert(value);
        }
        settings.retain(|_, value| !value.is_null());
        Ok(AnyMethod::built_in(name, settings)?)
    }
}
