//! Batched searches against naive ones, and against the published learning curves.

use crate::naive::{Naive, Record};
use crate::support::{cpu, devices, program};
use karel_gpu::engine::{BatchSizes, Device, Engine, Evaluation, Work};
use karel_gpu::experiment::{Estimate, Experiment};
use karel_gpu::lang::{Mutation, Program, Sampler};
use karel_gpu::reproduce::{Preset, Scale};
use karel_gpu::search::{
    Accept, AnyMethod, HillClimbing, RandomSearch, ScheduledHillClimbing, Search, scheduled_k,
};
use karel_gpu::world::{Problem, Rules, Task};
use std::collections::BTreeMap;

const SEEDS: [u64; 3] = [1, 2, 1 << 40];

fn batched(engine: &mut dyn Engine, search: &Search) -> Vec<Record> {
    let mut searches = search.start(&SEEDS, engine).unwrap();
    let mut all = Vec::new();
    while let Some(finished) = searches.advance(engine).unwrap() {
        all.extend(finished);
    }
    assert_eq!(searches.evaluations(), all.iter().map(|result| result.evaluations).sum::<u64>());
    all.sort_by_key(|result| result.seed);
    all.into_iter().map(|result| Record::new(result.evaluations, result.improvements)).collect()
}

/// Every method, with budgets that end among the `init` programs, in the first climb and later.
fn searches() -> Vec<Search> {
    let walk = "WHILE c( noMarkersPresent c) w( turnLeft move w) pickMarker";
    let init = vec![program("putMarker"), program("move"), program(walk), program("move")];
    let mut searches = Vec::new();
    let methods: [AnyMethod; 5] = [
        HillClimbing { k: 20, accept: Accept::First }.into(),
        HillClimbing { k: 20, accept: Accept::Best }.into(),
        ScheduledHillClimbing { accept: Accept::First }.into(),
        ScheduledHillClimbing { accept: Accept::Best }.into(),
        RandomSearch {}.into(),
    ];
    for method in methods {
        for (budget, init) in [(1, &[][..]), (17, &[]), (2503, &[]), (2, &init), (700, &init)] {
            let mut search = Search::new(method.clone());
            (search.budget, search.init) = (budget, init.into());
            search.space.sampler =
                Sampler::new([Mutation::Deep, Mutation::Shallow][searches.len() % 2]);
            searches.push(search);
        }
    }
    searches
}

#[test]
fn every_method_equals_a_naive_search_on_both_engines() {
    let (mut solved, mut unsolved) = (0, 0);
    for task in [Task::StairClimber, Task::TopOff, Task::DoorKey] {
        let problem = Problem::builder(task).states(4).build().unwrap();
        let mut engines: Vec<_> =
            devices().iter().map(|d| d.engine(problem.clone()).unwrap()).collect();
        for mut search in searches() {
            let naive = SEEDS.map(|seed| {
                Naive::new(&problem, &search.method, &search.space.sampler, seed).search(&search)
            });
            solved += naive.iter().filter(|run| run.evaluations < search.budget).count();
            unsolved += naive.iter().filter(|run| !run.best().is_perfect()).count();
            for batch in [None, Some(37)] {
                search.batch = batch;
                for engine in &mut engines {
                    assert_eq!(batched(engine.as_mut(), &search), naive, "{task}, {search:?}");
                }
            }
        }
    }
    assert!(solved > 20 && unsolved > 20);
}

#[test]
fn under_llm_gss_rules_scheduled_climbs_go_round_the_given_programs() {
    let mut search = Search::default();
    (search.method, search.budget) = (ScheduledHillClimbing::default().into(), 12_000);
    search.init = ["turnLeft", "REPEAT R=9 r( move move turnLeft r)"].map(program).into();
    let [thesis, llm_gs] = [Rules::Thesis, Rules::LlmGs].map(|rules| {
        let problem = Problem::builder(Task::Seeder).rules(rules).states(2).build().unwrap();
        let naive = SEEDS.map(|seed| {
            Naive::new(&problem, &search.method, &search.space.sampler, seed).search(&search)
        });
        for device in devices() {
            assert_eq!(batched(device.engine(problem.clone()).unwrap().as_mut(), &search), naive);
        }
        naive
    });
    assert_ne!(thesis, llm_gs);
}

/// An engine that asks for work as a large GPU does.
struct Greedy(Box<dyn Engine>);

impl Engine for Greedy {
    fn problem(&self) -> &Problem {
        self.0.problem()
    }

    fn evaluate(&mut self, programs: &[Program]) -> karel_gpu::Result<Vec<Evaluation>> {
        self.0.evaluate(programs)
    }

    fn scan_sizes(&self) -> BatchSizes {
        let mut sizes = self.0.scan_sizes();
        (sizes.least_batch, sizes.first_scan, sizes.climbs) = (1 << 18, 32, 1 << 13);
        sizes.most_climbs = u32::MAX;
        sizes
    }

    fn work(&self) -> Work {
        self.0.work()
    }
}

#[test]
fn running_far_ahead_changes_no_search() {
    let problem = Problem::builder(Task::Seeder).states(2).build().unwrap();
    let mut engine = Greedy(cpu().engine(problem.clone()).unwrap());
    for search in searches() {
        let naive = SEEDS.map(|seed| {
            Naive::new(&problem, &search.method, &search.space.sampler, seed).search(&search)
        });
        assert_eq!(batched(&mut engine, &search), naive, "{search:?}");
    }
}

#[test]
fn on_the_cpu_early_seeds_finish_before_late_ones_start() {
    let problem = Problem::builder(Task::Snake).states(2).build().unwrap();
    let mut engine = Device::cpu(Some(1)).unwrap().engine(problem).unwrap();
    let mut search = Search::default();
    search.budget = 2000;
    let mut searches = search.start(&SEEDS, engine.as_mut()).unwrap();
    while searches.advance(engine.as_mut()).unwrap().unwrap().is_empty() {}
    assert_eq!(searches.evaluations(), search.budget);
}

/// The episodes and the decodes that four seeds take on so many `threads`.
pub fn cost(search: &Search, task: Task, threads: usize) -> (u64, u64) {
    let problem = Problem::builder(task).build().unwrap();
    let engine = &mut *Device::cpu(Some(threads)).unwrap().engine(problem).unwrap();
    let mut searches = search.start(&[1, 2, 3, 4], engine).unwrap();
    while searches.advance(engine).unwrap().is_some() {}
    (engine.work().episodes, searches.latent_work().decodes)
}

#[test]
fn many_threads_do_at_most_twice_the_work_of_one() {
    for (task, method) in [
        (Task::Snake, ScheduledHillClimbing::default().into()),
        (Task::Maze, HillClimbing::default().into()),
    ] {
        let mut search = Search::default();
        (search.method, search.budget) = (method, 10_000);
        let [one, many] = [1, 64].map(|threads| cost(&search, task, threads).0);
        assert!(many <= 2 * one, "{task}: {many} episodes for {one}");
    }
}

#[test]
fn the_schedule_rises_from_32_to_2048() {
    // At 100 of 10^6 the cosine is 1/2, so K is 32 times the fourth root of 64: 90.5.
    let ks = [0, 1, 100, 1_000_000].map(|spent| scheduled_k(spent, 1_000_000));
    assert_eq!(ks, [32, 32, 91, 2048]);
}

#[derive(serde::Deserialize)]
struct Curve {
    method: String,
    task: Task,
    crashable: bool,
    mean_and_se_at: BTreeMap<u64, (f64, f64)>,
}

/// The points up to `budget` that are over three standard errors from the published curves.
fn points_off_the_published_curves(budget: u64) -> Vec<String> {
    let curves = include_str!("../../src/reproduce/published-curves.jsonl").lines();
    let curves: Vec<Curve> = curves.map(|line| serde_json::from_str(line).unwrap()).collect();
    let (mut off, mut points) = (Vec::new(), 0);
    for (preset, crashable) in [(Preset::Figure41, false), (Preset::Figure42, true)] {
        let Some((_, Experiment::Search(mut runs))) = preset.experiment(Scale::Full) else {
            panic!()
        };
        runs.search.budget = budget;
        let results = Experiment::Search(runs).run(&cpu(), None).unwrap();
        for curve in
            curves.iter().filter(|curve| curve.method == "hc" && curve.crashable == crashable)
        {
            for (&at, &(theirs, their_error)) in curve.mean_and_se_at.range(..=budget) {
                let seeds = results.searches.iter().filter(|run| run.task == curve.task);
                let ours: Estimate = seeds.map(|run| run.best_return_after(at)).collect();
                let (mean, error) = (ours.mean(), ours.standard_error().unwrap());
                points += 1;
                // The published means are rounded to three decimals.
                if (mean - theirs).abs() > 3.0 * error.hypot(their_error) + 0.0005 {
                    let name = format!("{}, crashable {crashable}, at {at}", curve.task);
                    off.push(format!(
                        "{name}: {mean:.3} ± {error:.3} for {theirs} ± {their_error}"
                    ));
                }
            }
        }
    }
    // Ten tasks in two kinds of world, at each power of ten from 1,000.
    assert_eq!(points, 20 * (budget.ilog10() - 2));
    off
}

#[test]
fn hill_climbing_follows_the_published_curves_at_first() {
    assert_eq!(points_off_the_published_curves(10_000), [""; 0]);
}

#[test]
#[ignore = "takes minutes"]
fn hill_climbing_follows_the_published_curves_to_their_end() {
    assert_eq!(points_off_the_published_curves(1_000_000), [""; 0]);
}
