//! `karel-gpu similarity`.

use super::options::{Hardware, Worlds};
use super::space::SpaceArgs;
use super::values::{count, number};
use super::{output, runner};
use anyhow::Result;
use karel_gpu::engine::DeviceChoice;
use karel_gpu::experiment::{Experiment, MAX_MUTATIONS, MAX_RESTARTS, Similarity, SimilarityPoint};
use karel_gpu::report::Cell;
use karel_gpu::world::Task;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Chains of mutations, each from a random program
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = count::<u64>(MAX_RESTARTS))]
    chains: u64,
    /// Mutations in each chain
    #[arg(long, value_name = "N", default_value_t = 10)]
    #[arg(value_parser = count::<u32>(MAX_MUTATIONS.into()))]
    mutations: u32,
    /// Seed of the programs and their mutations
    #[arg(long, value_name = "S", default_value_t = 0, value_parser = number::<u64>(0..=u64::MAX))]
    seed: u64,
    /// Keep every chain in this run folder, or complete it
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    out: Option<PathBuf>,
    #[command(flatten)]
    space: SpaceArgs,
    #[command(flatten)]
    worlds: Worlds,
    #[command(flatten)]
    hardware: Hardware,
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let world = args.worlds.options(&Task::RandomMap.into())?;
    let mut similarity = Similarity::with_options(&world, &args.space.options()?)?;
    (similarity.chains, similarity.mutations, similarity.seed) =
        (args.chains, args.mutations, args.seed);
    if args.hardware.device == DeviceChoice::Gpu || args.hardware.gpu.is_some() {
        output::note("similarity compares traces, which are recorded on the CPU");
    }
    let hardware = Hardware { device: DeviceChoice::Cpu, gpu: None, ..args.hardware };

    let header =
        (!json).then(|| table_row(["mutations", "similarity", "identity rate"].map(String::from)));
    let experiment = Experiment::Similarity(similarity);
    runner::run_and_print(&experiment, &hardware, args.out.as_deref(), header, |results| {
        results.similarity.iter().try_for_each(print_point)
    })
}

fn print_point(point: &SimilarityPoint) -> Result<()> {
    let &SimilarityPoint { mutations, similarity, identity_rate, .. } = point;
    let cells = [Cell::Count(mutations.into()), similarity.into(), identity_rate.into()];
    output::line(table_row(cells.map(|cell| cell.to_string())))
}

fn table_row([mutations, similarity, identity]: [String; 3]) -> String {
    format!("{mutations:>9} {similarity:>14} {identity:>14}")
}
