//! Batched hill climbing against a naive one, and sweeps against an independent implementation.

use crate::naive::{Naive, Record};
use crate::support::{cpu, devices, gpu, say};
use karel_gpu::engine::{Device, Engine};
use karel_gpu::experiment::{Convergence, Experiment, Setup, Sweep};
use karel_gpu::lang::{Mutation, Sampler};
use karel_gpu::search::{Accept, Climb, Climbing, HillClimbing};
use karel_gpu::world::Task;
use std::ops::ControlFlow;

const SEED: u64 = 11;
const CLIMBS: u64 = 12;

fn batched_climbs(engine: &mut dyn Engine, settings: &Climbing) -> Vec<Record> {
    let mut climbs = settings.start(0..CLIMBS, engine).unwrap();
    let mut all = Vec::new();
    while let Some(finished) = climbs.advance(engine).unwrap() {
        all.extend(finished);
    }
    assert_eq!(climbs.evaluations(), all.iter().map(|climb| climb.evaluations).sum::<u64>());
    all.sort_by_key(|climb| climb.number);
    all.into_iter().map(|climb: Climb| Record::new(climb.evaluations, climb.path)).collect()
}

#[test]
fn batched_climbs_and_sweeps_equal_naive_ones_on_any_device_and_batch_size() {
    const KS: [u32; 2] = [6, 45];
    let mut devices = devices();
    devices.extend([Device::cpu(Some(1)).unwrap(), Device::cpu(Some(5)).unwrap()]);
    let variants = [
        (Mutation::Deep, Accept::First),
        (Mutation::Shallow, Accept::First),
        (Mutation::Deep, Accept::Best),
    ];
    for &task in Task::BENCHMARK {
        let mut sweep = Sweep::new(Setup::new(&[task], 8));
        (sweep.k, sweep.restarts, sweep.seed) = (KS.into(), CLIMBS, SEED);
        let problem = sweep.setup.problems().unwrap().remove(0);
        let mut engines: Vec<_> =
            devices.iter().map(|d| d.engine(problem.clone()).unwrap()).collect();
        for (mutation, accept) in variants {
            (sweep.space.sampler, sweep.method) =
                (Sampler::new(mutation), HillClimbing { accept, ..HillClimbing::default() }.into());
            let climb = |k, number| {
                Naive::new(&problem, &sweep.method, &sweep.space.sampler, SEED)
                    .single_climb(number, k)
            };
            let naive = KS.map(|k| (0..CLIMBS).map(|number| climb(k, number)).collect::<Vec<_>>());
            for (engine, batch) in
                (0..engines.len()).flat_map(|e| [(e, Some(7)), (e, Some(100)), (e, None)])
            {
                let mut settings = sweep.climbing(KS[1]);
                settings.batch = batch;
                let batched = batched_climbs(engines[engine].as_mut(), &settings);
                assert_eq!(batched, naive[1], "{}, {task}, {settings:?}", devices[engine]);
            }
            let results = Experiment::Sweep(sweep.clone()).run(&cpu(), None).unwrap();
            assert_eq!(results.convergence.len(), KS.len());
            results
                .convergence
                .iter()
                .zip(&naive)
                .for_each(|(tally, naive)| assert_tallies(tally, naive));
        }
    }
}

#[test]
fn climbs_that_take_turns_on_a_gpu_of_any_size_equal_the_cpus() {
    let Some(gpu) = gpu() else { return };
    let problem = Setup::new(&[Task::DoorKey], 8).problems().unwrap().remove(0);
    let in_turns = |device: Device| {
        let mut engine = device.engine(problem.clone()).unwrap();
        let mut pools =
            [1, 2].map(|seed| Climbing::new(1500, seed).start(0..50, engine.as_ref()).unwrap());
        let mut all = Vec::new();
        while all.len() < 100 {
            all.extend(
                pools.iter_mut().flat_map(|pool| pool.advance(engine.as_mut()).unwrap()).flatten(),
            );
        }
        all.sort_by_key(|climb| (climb.seed, climb.number));
        all
    };
    let expected = in_turns(cpu());
    for lanes in [64, 4096] {
        assert!(in_turns(gpu.with_lanes(lanes)) == expected, "{lanes} lanes");
    }
}

fn assert_tallies(tally: &Convergence, naive: &[Record]) {
    let ends: Vec<f64> = naive.iter().map(|climb| climb.best().to_f64()).collect();
    assert_eq!(tally.evaluations(), naive.iter().map(|climb| climb.evaluations).sum::<u64>());
    let mean = ends.iter().sum::<f64>() / ends.len() as f64;
    assert!((tally.mean_score().to_f64() - mean).abs() < 1e-12);
    for (target, rate) in tally.rates().into_iter().enumerate() {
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

fn default_sweep(task: Task, restarts: u64) -> Experiment {
    let mut sweep = Sweep::new(Setup::new(&[task], 32));
    sweep.restarts = restarts;
    Experiment::Sweep(sweep)
}

#[test]
fn rates_match_an_independent_implementation() {
    const CLIMBS: f64 = 1000.0;
    for (task, expected) in INDEPENDENT_RATES {
        let result = &default_sweep(task, CLIMBS as u64).run(&cpu(), None).unwrap().convergence[0];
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
        let (sweep, mut work) = (default_sweep(task, 160), Default::default());
        let problem = &sweep.problems().unwrap()[0];
        sweep
            .run_task(&gpu, problem, None, |progress| {
                work = progress.work;
                ControlFlow::Continue(())
            })
            .unwrap();
        say(&format!("{task}: {work:?}"));
        assert!(work.episodes > 50_000 && work.finished_on_cpu * 10_000 < work.episodes);
    }
}
