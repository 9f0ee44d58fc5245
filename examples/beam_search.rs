//! A search of your own on the engine: a beam search on Seeder, with a batch per generation.
//!
//! `cargo run --release --example beam_search`

use karel_gpu::engine::{Device, DeviceChoice};
use karel_gpu::lang::{Mutation, Program, Sampler};
use karel_gpu::random::StepKey;
use karel_gpu::world::{Problem, Task};
use std::collections::HashSet;

const BEAM: usize = 64;
const CHILDREN: u32 = 128;
const GENERATIONS: u32 = 40;
const STATES: u32 = 16;

fn main() -> karel_gpu::Result<()> {
    let episodes = BEAM as u64 * u64::from(CHILDREN * GENERATIONS * STATES);
    let device = Device::open(DeviceChoice::Auto, None, episodes)?;
    let mut engine = device.engine(Problem::builder(Task::Seeder).states(STATES).build()?)?;
    let sampler = Sampler::new(Mutation::Deep);

    let mut beam: Vec<Program> = vec!["DEF run m( move m)".parse()?];
    for step in 0..GENERATIONS {
        let mut candidates = beam.clone();
        for (climb, parent) in (0..).zip(&beam) {
            let key = StepKey { seed: 1, stream: 0, climb, step };
            let neighbourhood = sampler.neighbourhood(parent);
            candidates.extend((0..CHILDREN).map(|child| neighbourhood.draw(&mut key.rng(child))));
        }
        let mut seen = HashSet::new();
        candidates.retain(|program| seen.insert(program.clone()));

        let mut ranking: Vec<_> = engine.score(&candidates)?.into_iter().zip(candidates).collect();
        ranking.sort_by(|(a, _), (b, _)| b.cmp(a));
        let (score, best) = &ranking[0];
        println!("{step:2}  {:.4}  {best}", score.to_f64());
        if score.is_perfect() {
            break;
        }
        beam = ranking.into_iter().take(BEAM).map(|(_, program)| program).collect();
    }
    Ok(())
}
