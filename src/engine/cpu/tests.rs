//! The parts that depend on the processor, with each set of vector instructions that this one has, and the
//! quick ways to a neighbour's bytecode.

use super::*;
use crate::engine::ReferenceEngine;
use crate::lang::batch_grower::BatchGrower;
use crate::lang::grower::Grower;
use crate::lang::outline::Outline;
use crate::lang::{Action, Mutation};
use crate::search::Climbing;
use crate::world::{Size, Task};

const KEY: StepKey = StepKey { seed: 15, stream: 0, climb: 0, step: 0 };

fn levels() -> Vec<Level> {
    let mut levels = vec![Level::new(), Level::baseline()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(Level::new().as_avx2().map(Level::Avx2));
    levels
}

fn samplers() -> Vec<Sampler> {
    let grammars = [
        "",
        "[limits]\nnesting = 1\nblock = 2\ntokens = 20",
        "[limits]\nnesting = 0\nblock = 5",
        "[limits]\ntokens = 100\n[statements]\nREPEAT = 40\nIFELSE = 30\n[counts]\nmax = 2",
    ];
    let sampler =
        |(text, mutation): (&str, _)| Sampler::new(mutation).with_grammar(text.parse().unwrap());
    itertools::iproduct!(grammars, [Mutation::Deep, Mutation::Shallow]).map(sampler).collect()
}

#[test]
fn a_batch_draws_the_same_neighbours_as_one_at_a_time() {
    for (level, sampler) in itertools::iproduct!(levels(), samplers()) {
        let (mut batch, [mut alone, mut taken], mut compared) =
            (BatchGrower::new(), <[Grower; 2]>::default(), 0);
        for number in 0..100 {
            let parent = sampler.sample(&mut KEY.rng(number));
            let (neighbourhood, first) = (sampler.neighbourhood(&parent), number * 1000);
            let lanes = if batch.prepare(&neighbourhood) {
                batch.grow(level, &neighbourhood, KEY, first)
            } else {
                0
            };
            for (lane, index) in (0..lanes).zip(first..) {
                let Some(site) = batch.take(lane, &neighbourhood, &mut taken) else { continue };
                let expected = neighbourhood.grow(KEY.rng(index), &mut alone);
                assert_eq!(
                    (site.start, taken.subtree(), taken.key),
                    (expected.start, alone.subtree(), alone.key),
                    "{parent}"
                );
                compared += 1;
            }
        }
        assert!(compared > 1000, "{sampler:?}");
    }
}

#[test]
fn a_neighbour_has_the_same_bytecode_whether_it_is_compiled_whole_or_in_part() {
    let (mut outline, mut compiler, mut grower) = <(Outline, Compiler, Grower)>::default();
    for (sampler, number) in itertools::iproduct!(samplers(), 0..300) {
        let parent = sampler.sample(&mut KEY.rng(number));
        let neighbourhood = sampler.neighbourhood(&parent);
        outline.set_parent(&parent);
        for index in number * 100..number * 100 + 40 {
            let (site, neighbour) = (
                neighbourhood.grow(KEY.rng(index), &mut grower),
                neighbourhood.draw(&mut KEY.rng(index)),
            );
            let (got, want) =
                (outline.neighbour(site, grower.subtree()), compiler.compile(&neighbour));
            assert_eq!(got.words, want.words, "{parent} to {neighbour}");
            assert_eq!(
                Action::ALL.map(|action| got.needs.actions.has(action)),
                Action::ALL.map(|action| want.needs.actions.has(action))
            );
            assert_eq!(got.needs.senses_markers, want.needs.senses_markers);
            assert!(got.needs.counters >= want.needs.counters);
        }
    }
}

#[test]
fn lanes_of_each_width_agree_with_the_reference() {
    let (device, sampler) = (Device::cpu(Some(1)).unwrap(), &Sampler::default());
    let tasks =
        [Task::Maze, Task::TopOff, Task::DoorKey, Task::OneStroke, Task::Seeder, Task::Snake];
    let setups = [(8, false, 10_000), (8, true, 300), (11, false, 100), (11, false, 100_000)];
    for (task, (side, crashable, max_calls)) in itertools::iproduct!(tasks, setups) {
        let builder = Problem::builder(task).size(Size::new(side, side)).states(70);
        let problem = builder.crashable(crashable).max_calls(max_calls).build().unwrap();
        let engine = |level| CpuEngine::with_level(device.clone(), problem.clone(), false, level);
        let (mut climbs, mut parents) =
            (Climbing::new(300, 15).start(0..4, &engine(Level::new())).unwrap(), Vec::new());
        while let Some(finished) = climbs.advance(&mut engine(Level::new())).unwrap() {
            parents.extend(finished.into_iter().map(|climb| climb.best().clone()));
        }
        let scans = parents.iter().map(|climbed| Scan {
            sampler,
            parent: &climbed.program,
            key: KEY,
            neighbours: 0..60,
            to_beat: &climbed.score,
        });
        let scans = scans.collect_vec();
        let programs = scans.iter().flat_map(Scan::programs).collect_vec();
        let mut reference = ReferenceEngine::new(problem.clone());
        let expected = (reference.score(&programs).unwrap(), reference.scan(&scans).unwrap());
        for mut engine in levels().into_iter().map(engine) {
            let scores = engine.score(&programs).unwrap();
            assert_eq!(
                (scores, engine.scan(&scans).unwrap()),
                expected,
                "{task} {side} {crashable} {max_calls}"
            );
            assert!(
                lock(&engine.workers[0])
                    .candidates
                    .lanes
                    .as_ref()
                    .is_none_or(|lanes| lanes.steps > 0),
                "{task} {side}"
            );
        }
    }
}
