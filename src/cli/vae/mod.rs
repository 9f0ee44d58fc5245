//! `karel-gpu vae`. Its options show in every build, though three of the commands need the feature `latent`.
#![cfg_attr(not(feature = "latent"), allow(dead_code))]

mod dataset;
mod decode;
#[cfg_attr(not(feature = "latent"), path = "no_neural.rs")]
pub mod neural;

use super::input::Programs;
use super::model::ModelFile;
use super::options::Hardware;
use super::values::{count, duration, number, real};
use anyhow::Result;
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Give each program's vector, and what that decodes to (needs the feature `latent`)
    Encode(EncodeArgs),
    /// Give each vector's program
    Decode(DecodeArgs),
    /// Make a data set of distinct programs with demonstrations
    Dataset(DatasetArgs),
    /// Train a VAE on a data set, or go on with a training (needs the feature `latent`)
    Train(TrainArgs),
    /// Measure how well a model reconstructs programs (needs the feature `latent`)
    Check(CheckArgs),
}

#[derive(clap::Args)]
pub struct EncodeArgs {
    #[command(flatten)]
    programs: Programs,
    #[command(flatten)]
    model: ModelFile,
    #[command(flatten)]
    hardware: Hardware,
}

#[derive(clap::Args)]
pub struct DecodeArgs {
    /// A file with a JSON array, or a line of `vae encode --json`, on each line [default: -]
    file: Option<PathBuf>,
    #[command(flatten)]
    model: ModelFile,
    #[command(flatten)]
    hardware: Hardware,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum RuleName {
    /// As for the published VAE: at most 8 actions
    #[default]
    Leaps,
    /// The initial distribution of the programmatic space
    Thesis,
    /// As for HPRL's VAE: counts from 2 to 5, and no idle or repeated code
    Hprl,
}

#[derive(clap::Args)]
pub struct DatasetArgs {
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// How programs are drawn
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    rule: RuleName,
    /// How many distinct programs
    #[arg(long, value_name = "N", default_value_t = 50_000, value_parser = count::<usize>(10_000_000))]
    programs: usize,
    /// Seed of the programs, their rooms and the split
    #[arg(long, value_name = "S", default_value_t = 0, value_parser = number::<u64>(0..=u64::MAX))]
    seed: u64,
    /// A TOML file of sampling weights and size limits [default: the rule's own]
    #[arg(long, value_name = "FILE")]
    grammar: Option<PathBuf>,
    /// Do not demand that a program's runs take new branches until all are taken
    #[arg(long)]
    no_branch_coverage: bool,
    /// Also keep the programs that have fewer than ten demonstrations, or none
    #[arg(long)]
    keep_all: bool,
    /// Worker threads [default: one per core]
    #[arg(long, value_name = "N", value_parser = count::<usize>(karel_gpu::engine::MAX_THREADS as u64))]
    threads: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    /// One width throughout
    Leaps,
    /// A wide encoder and decoder around a small vector in tanh
    Hprl,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Loss {
    /// Reconstruction, with the divergence from N(0, I); always on
    Program,
    /// The neural executor's actions
    Executor,
    /// REINFORCE on how sampled programs act
    Behaviour,
}

#[derive(clap::Args)]
pub struct TrainArgs {
    /// A file from `vae dataset`
    #[arg(long, value_name = "FILE")]
    data: PathBuf,
    /// The folder for the model, the checkpoint and the log
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Passes over the data; a finished training can go on with more [default: 150; hprl: 30]
    #[arg(long, value_name = "N", value_parser = count::<u32>(100_000))]
    epochs: Option<u32>,
    /// Stop after this long, such as 90s, 15m or 2h; the same command goes on from there
    #[arg(long, value_name = "TIME", value_parser = duration)]
    max_time: Option<Duration>,
    /// Seed of the initial weights, the order of the programs and the noise
    #[arg(long, value_name = "S", default_value_t = 0, value_parser = number::<u64>(0..=u64::MAX))]
    seed: u64,

    /// The kind of model [default: hprl for data of that rule, else leaps]
    #[arg(long, value_enum, ignore_case = true, help_heading = "Model")]
    architecture: Option<Kind>,
    /// The length of a latent vector; the thesis's model has 256
    #[arg(long, value_name = "D", default_value_t = 64, help_heading = "Model")]
    #[arg(value_parser = count::<usize>(2048))]
    dim: usize,
    /// The width of hprl's encoder and decoder [default: 256]
    #[arg(long, value_name = "N", value_parser = count::<usize>(2048), help_heading = "Model")]
    width: Option<usize>,
    /// Start from this model's shape and weights: a file, `default` or `wide`
    #[arg(long, value_name = "MODEL", help_heading = "Model")]
    #[arg(conflicts_with_all = ["architecture", "dim", "width"])]
    from: Option<PathBuf>,

    /// The losses to train with [default: all three; hprl: program,executor]
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true, help_heading = "Optimiser")]
    losses: Vec<Loss>,
    /// Programs in a step
    #[arg(long, value_name = "N", default_value_t = 256, help_heading = "Optimiser")]
    #[arg(value_parser = count::<usize>(1 << 16))]
    batch: usize,
    /// Adam's rate at the start
    #[arg(long, value_name = "X", default_value_t = 1e-3, help_heading = "Optimiser")]
    learning_rate: f64,
    /// What the rate is multiplied by in ten epochs
    #[arg(long, value_name = "X", default_value_t = 0.95, help_heading = "Optimiser")]
    #[arg(value_parser = real(0.0..=1.0))]
    decay: f64,
    /// The epochs between changes of the rate
    #[arg(long, value_name = "N", default_value_t = 10, help_heading = "Optimiser")]
    #[arg(value_parser = count::<u32>(100_000))]
    decay_every: u32,
    /// The largest norm of a supervised gradient [default: any]
    #[arg(long, value_name = "X", value_parser = real(1e-6..=1e6), help_heading = "Optimiser")]
    clip: Option<f64>,
    /// The weight of the divergence from N(0, I)
    #[arg(long, value_name = "X", default_value_t = 0.1, help_heading = "Optimiser")]
    #[arg(value_parser = real(0.0..=1e6))]
    kl_weight: f64,
    /// Demonstrations of each program that the executor follows in a step, on average [default: 10]
    #[arg(long, value_name = "X", help_heading = "Optimiser")]
    #[arg(value_parser = real(0.001..=10.0))]
    demonstrations: Option<f64>,
    /// The share of exact reconstructions from which each epoch gets a behaviour pass [default: 0.8]
    #[arg(long, value_name = "X", help_heading = "Optimiser")]
    #[arg(value_parser = real(0.0..=1.0))]
    behaviour_from: Option<f64>,
    #[command(flatten)]
    hardware: Hardware,
}

#[derive(clap::Args)]
pub struct CheckArgs {
    /// Also measure this data set's test programs, without any that the model is known to have learned
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    #[command(flatten)]
    model: ModelFile,
    #[command(flatten)]
    hardware: Hardware,
}

pub fn run(command: &Command, json: bool) -> Result<()> {
    match command {
        Command::Decode(args) => decode::run(args, json),
        Command::Dataset(args) => dataset::run(args, json),
        Command::Encode(args) => neural::encode(args, json),
        Command::Train(args) => neural::train(args, json),
        Command::Check(args) => neural::check(args, json),
    }
}
