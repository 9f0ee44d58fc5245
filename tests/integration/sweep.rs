//! Batched hill climbing against a naive one, and sweeps against an independent implementation.

use crate::support::{cpu, devices, gpu, say};
use karel_gpu::engine::{Accept, Device, Engine, ReferenceEngine};
use karel_gpu::experiment::sweep;
use karel_gpu::lang::{Mutation, Program, Sampler};
use karel_gpu::random::StepKey;
use karel_gpu::search::HillClimbing;
use karel_gpu::world::{Problem, Score, Task};

const SEED: u64 = 11;

/// The evaluations of a climb, and the (evaluation, program, score) of each point on its path.
type Record = (u64, Vec<(u64, Program, Score)>);

/// One program at a time on the reference interpreter, with no shortcut.
fn naive_climb(problem: &Problem, sampler: &Sampler, accept: Accept, k: u32, climb: u64) -> Record {
    let mut engine = ReferenceEngine::new(problem.clone());
    let mut evaluations = 0;
    let mut evaluate = |program: Program| {
        evaluations += 1;
        let score = engine.score(std::slice::from_ref(&program)).unwrap().remove(0);
        (evaluations, program, score)
    };
    let key = |step| StepKey { seed: SEED, stream: problem.task() as u32, climb, step };
    let mut path = vec![evaluate(sampler.sample(&mut key(0).rng(0)))];
    for step in 1.. {
        let current = path.last().unwrap();
        let mut best = current.clone();
        for index in 0..k {
            let next = evaluate(sampler.neighbourhood(&current.1).draw(&mut key(step).rng(index)));
            if next.2 > best.2 {
                best = next;
                if accept == Accept::First {
                    break;
                }
            }
        }
        if best == *current {
            break;
        }
        path.push(best);
    }
    (evaluations, path)
}

fn batched_climbs(engine: &mut dyn Engine, settings: &HillClimbing, count: u64) -> Vec<Record> {
    let mut climbs = settings.climbs(0..count).unwrap();
    let mut all = Vec::new();
    while let Some(finished) = climbs.advance(engine).unwrap() {
        all.extend(finished);
    }
    assert_eq!(climbs.evaluations(), all.iter().map(|climb| climb.evaluations).sum::<u64>());
    all.sort_by_key(|climb| climb.number);
    let record = |climb: karel_gpu::search::Climb| {
        let path = climb.path.into_iter().map(|step| (step.evaluation, step.program, step.score));
        (climb.evaluations, path.collect())
    };
    all.into_iter().map(record).collect()
}

#[test]
fn batched_climbs_and_sweeps_equal_naive_ones_on_any_device_and_batch_size() {
    const K: u32 = 45;
    const CLIMBS: u64 = 12;
    let mut devices = devices();
    devices.extend([Device::cpu(Some(1)).unwrap(), Device::cpu(Some(5)).unwrap()]);
    let variants = [
        (Mutation::Deep, Accept::First),
        (Mutation::Shallow, Accept::First),
        (Mutation::Deep, Accept::Best),
    ];
    for &task in Task::BENCHMARK {
        let problem = Problem::builder(task).states(8).build().unwrap();
        let mut engines: Vec<_> =
            devices.iter().map(|d| d.engine(problem.clone()).unwrap()).collect();
        for (mutation, accept) in variants {
            let sampler = Sampler::new(mutation);
            let naive: Vec<Record> = (0..CLIMBS)
                .map(|climb| naive_climb(&problem, &sampler, accept, K, climb))
                .collect();
            let settings = HillClimbing::default().k(K).sampler(sampler).accept(accept).seed(SEED);
            for engine in &mut engines {
                for batch in [7, 100, 1 << 16] {
                    let batched =
                        batched_climbs(engine.as_mut(), &settings.clone().batch(batch), CLIMBS);
                    assert_eq!(batched, naive, "{task}, {mutation:?}, {accept:?}, batch {batch}");
                }
                assert_sweep_tallies(engine.as_mut(), &settings, &naive);
            }
        }
    }
}

fn assert_sweep_tallies(engine: &mut dyn Engine, settings: &HillClimbing, naive: &[Record]) {
    let result = sweep(engine, settings, naive.len() as u64, |_| {}).unwrap();
    let ends: Vec<f64> = naive.iter().map(|(_, path)| path.last().unwrap().2.to_f64()).collect();
    assert_eq!(result.evaluations(), naive.iter().map(|(evaluations, _)| evaluations).sum::<u64>());
    let mean = ends.iter().sum::<f64>() / ends.len() as f64;
    assert!((result.mean_score().to_f64() - mean).abs() < 1e-12);
    for (target, rate) in result.rates().into_iter().enumerate() {
        // Both sides are correctly rounded, and these fractions differ by far more than rounding.
        let reached = ends.iter().filter(|&&end| end >= target as f64 / 100.0).count();
        assert_eq!(rate, reached as f64 / ends.len() as f64);
    }
}

/// What an independent implementation reaches in 3,000 climbs a task with the default settings:
/// the rates at 0.25, 0.5, 0.75 and 1.
const INDEPENDENT_RATES: [(Task, [f64; 4]); 10] = [
    (Task::StairClimber, [0.544, 0.507, 0.503, 0.445]),
    (Task::Maze, [0.993, 0.978, 0.952, 0.865]),
    (Task::TopOff, [0.196, 0.092, 0.078, 0.074]),
    (Task::FourCorners, [0.429, 0.149, 0.131, 0.126]),
    (Task::Harvester, [0.928, 0.876, 0.608, 0.293]),
    (Task::CleanHouse, [0.705, 0.633, 0.586, 0.487]),
    (Task::DoorKey, [0.770, 0.052, 0.001, 0.000]),
    (Task::OneStroke, [1.000, 0.996, 0.878, 0.000]),
    (Task::Seeder, [0.441, 0.287, 0.140, 0.024]),
    (Task::Snake, [0.016, 0.002, 0.001, 0.000]),
];

fn default_engine(device: &Device, task: Task) -> Box<dyn Engine> {
    device.engine(Problem::builder(task).states(32).build().unwrap()).unwrap()
}

#[test]
fn rates_match_an_independent_implementation() {
    const CLIMBS: f64 = 1000.0;
    for (task, expected) in INDEPENDENT_RATES {
        let mut engine = default_engine(&cpu(), task);
        let result =
            sweep(engine.as_mut(), &HillClimbing::default(), CLIMBS as u64, |_| {}).unwrap();
        for (target, theirs) in [25, 50, 75, 100].into_iter().zip(expected) {
            let ours = result.rates()[target];
            let pooled = (ours * CLIMBS + theirs * 3000.0) / (CLIMBS + 3000.0);
            let error = (pooled * (1.0 - pooled) * (1.0 / CLIMBS + 1.0 / 3000.0)).sqrt();
            // A right implementation passes 40 checks at 3.5 standard errors 98 times in 100.
            assert!(
                (ours - theirs).abs() <= 3.5 * error,
                "{task} at {target}: {ours} for {theirs}"
            );
        }
    }
}

#[test]
fn a_default_sweep_finishes_under_one_episode_in_ten_thousand_on_the_cpu() {
    let Some(gpu) = gpu() else { return };
    for &task in Task::BENCHMARK {
        let mut engine = default_engine(&gpu, task);
        sweep(engine.as_mut(), &HillClimbing::default(), 100, |_| {}).unwrap();
        let work = engine.work();
        say(&format!("{task}: {work:?}"));
        assert!(work.episodes > 50_000 && work.finished_on_cpu * 10_000 < work.episodes);
    }
}
