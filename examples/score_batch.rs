//! Scores a batch of random programs on Harvester and prints the best five.
//!
//! `cargo run --release --example score_batch`

use karel_gpu::engine::{Device, DeviceChoice};
use karel_gpu::lang::{Mutation, Program, Sampler};
use karel_gpu::world::{Problem, Task};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro128PlusPlus;

const PROGRAMS: u64 = 100_000;
const STATES: u32 = 32;

fn main() -> karel_gpu::Result<()> {
    let device = Device::open(DeviceChoice::Auto, None, PROGRAMS * u64::from(STATES))?;
    let mut engine = device.engine(Problem::builder(Task::Harvester).states(STATES).build()?)?;

    let sampler = Sampler::new(Mutation::Deep);
    let mut rng = Xoshiro128PlusPlus::seed_from_u64(1);
    let programs: Vec<Program> = (0..PROGRAMS).map(|_| sampler.sample(&mut rng)).collect();

    let mut ranking: Vec<_> = engine.score(&programs)?.into_iter().zip(&programs).collect();
    ranking.sort_by(|(a, _), (b, _)| b.cmp(a));
    println!("{PROGRAMS} programs on {device}");
    for (score, program) in &ranking[..5] {
        println!("{:.4}  {program}", score.to_f64());
    }
    Ok(())
}
