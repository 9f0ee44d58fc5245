//! The batched latent methods against naive ones.

use super::naive::{Method, Naive, Settings};
use crate::naive::Record;
use crate::support::{cpu, devices, program};
use karel_gpu::Result;
use karel_gpu::engine::Device;
use karel_gpu::lang::Program;
use karel_gpu::latent::{Codec, Gaussian, LatentModel, Model, ModelRef};
use karel_gpu::search::{
    AnyMethod, Cebs, Cem, Climbing, HillClimbing, Latent, RandomSearch, Search, Space,
    SpaceSettings, Variant,
};
use karel_gpu::world::{Problem, Task};
use std::sync::Arc;

/// The built-in model, in which a third of all vectors are made invalid.
struct Holed;
struct HoledCodec(Box<dyn Codec>);

impl LatentModel for Holed {
    fn codec(&self, _: &Device) -> Result<Box<dyn Codec>> {
        Ok(Box::new(HoledCodec(Model::built_in().codec(&cpu())?)))
    }
}

impl Codec for HoledCodec {
    fn dimensions(&self) -> usize {
        self.0.dimensions()
    }

    fn is_accelerated(&self) -> bool {
        false
    }

    fn decode(&self, vectors: &[f32]) -> Result<Vec<Option<Program>>> {
        let pairs = self.0.decode(vectors)?.into_iter().zip(vectors.chunks(self.dimensions()));
        Ok(pairs
            .map(|(program, vector)| program.filter(|_| vector[0].to_bits() % 3 != 2))
            .collect())
    }

    /// The mean is left valid.
    fn encode(&self, program: &Program) -> Result<Gaussian> {
        let mut gaussian = self.0.encode(program)?;
        gaussian.mu[0] = 0.0;
        Ok(gaussian)
    }
}

fn space(settings: Settings) -> SpaceSettings {
    let mut space = SpaceSettings::default();
    let model = ModelRef::new("holed".into(), "0".into(), Arc::new(Holed));
    space.latent.insert(Latent::new(model)).start_from = settings.start_from;
    space
}

/// With the defaults of the task, but for the K of hill climbing.
fn method(Settings { method, variant, k, .. }: Settings) -> AnyMethod {
    match method {
        Method::Hc => HillClimbing { k, ..HillClimbing::default() }.into(),
        Method::Random => RandomSearch {}.into(),
        Method::Cem => Cem { variant, ..Cem::default() }.into(),
        Method::Cebs => Cebs { variant, ..Cebs::default() }.into(),
    }
}

fn naive<'a>(
    codec: &'a dyn Codec,
    problem: &'a Problem,
    settings: Settings,
    seed: u64,
) -> Naive<'a> {
    Naive {
        codec,
        problem,
        settings,
        seed,
        budget: None,
        record: Record::default(),
        invalid_decodes: 0,
    }
}

/// With the defaults of each task, as the thesis gives them.
fn cases() -> Vec<(Task, Settings)> {
    use {Method::*, Variant::*};
    let case = |task, method, variant, k, elites, sigma, decays| {
        (task, Settings { method, variant, start_from: Space::Latent, k, elites, sigma, decays })
    };
    vec![
        case(Task::Maze, Hc, Table, 20, 0, 0.1, false),
        case(Task::OneStroke, Hc, Table, 20, 0, 0.25, false),
        case(Task::OneStroke, Random, Table, 0, 0, 0.0, false),
        case(Task::OneStroke, Cem, Table, 64, 3, 0.5, true),
        case(Task::Snake, Cem, Table, 32, 6, 0.25, false),
        case(Task::StairClimber, Cem, Table, 32, 1, 0.25, true),
        case(Task::OneStroke, Cebs, Table, 64, 16, 0.5, false),
        case(Task::Maze, Cebs, Table, 64, 16, 0.1, false),
        case(Task::DoorKey, Cem, Algorithm, 64, 16, 0.25, false),
        case(Task::DoorKey, Cebs, Algorithm, 64, 16, 0.25, false),
    ]
}

#[test]
fn every_method_equals_a_naive_search() {
    let (codec, mut invalid, mut solved) = (Holed.codec(&cpu()).unwrap(), 0, 0);
    for (task, settings) in cases() {
        let problem = Problem::builder(task).states(3).max_calls(300).build().unwrap();
        let init = Some(program("move turnLeft move"));
        // The last two need the encoder.
        for (budget, start_from, init) in [
            (2503, Space::Latent, None),
            (90, Space::Programmatic, None),
            (700, Space::Latent, init),
        ]
        .into_iter()
        .take(if cfg!(feature = "latent") { 3 } else { 1 })
        {
            let settings = Settings { start_from, ..settings };
            let expected = [1, 2].map(|seed| {
                let mut naive =
                    Naive { budget: Some(budget), ..naive(&*codec, &problem, settings, seed) };
                naive.search(init.as_ref());
                (invalid, solved) = (
                    invalid + naive.invalid_decodes,
                    solved + usize::from(naive.record.is_solved()),
                );
                naive.record
            });
            let mut search = Search::new(method(settings));
            (search.budget, search.space, search.init) =
                (budget, space(settings), init.into_iter().collect());
            for (device, batch) in devices().iter().zip([Some(37), None]).chain([(&cpu(), None)]) {
                search.batch = batch;
                let engine = &mut *device.engine(problem.clone()).unwrap();
                let mut searches = search.start(&[1, 2], engine).unwrap();
                let mut all: Vec<_> =
                    std::iter::from_fn(|| searches.advance(engine).unwrap()).flatten().collect();
                all.sort_by_key(|result| result.seed);
                let found: Vec<_> = all
                    .into_iter()
                    .map(|result| Record::new(result.evaluations, result.improvements))
                    .collect();
                assert_eq!(found, expected, "{task}, {settings:?}, {budget}");
            }
        }
    }
    assert!(invalid > 10_000 && solved > 3, "{invalid} {solved}");
}

#[test]
fn a_sweeps_runs_equal_naive_ones() {
    let (codec, problem) = (
        Holed.codec(&cpu()).unwrap(),
        Problem::builder(Task::Harvester).states(2).build().unwrap(),
    );
    let engine = &mut *cpu().engine(problem.clone()).unwrap();
    for method in [Method::Hc, Method::Cem, Method::Cebs] {
        let (variant, start_from) = (Variant::Algorithm, Space::Latent);
        let settings =
            Settings { method, variant, start_from, k: 24, elites: 6, sigma: 0.5, decays: false };
        let mut climbing = Climbing::new(24, 5);
        (climbing.method, climbing.space) =
            (self::method(Settings { k: 250, ..settings }), space(settings));
        let mut runs = climbing.start(0..40, engine).unwrap();
        let all: Vec<_> = std::iter::from_fn(|| runs.advance(engine).unwrap()).flatten().collect();
        assert_eq!(all.len(), 40);
        for run in all {
            let mut naive = naive(&*codec, &problem, settings, 5);
            naive.run(run.number, None);
            assert_eq!(Record::new(run.evaluations, run.path), naive.record, "{method:?}");
        }
    }
}

#[test]
fn threads_and_large_generations_add_little_to_what_a_search_decodes() {
    let decodes = |method: AnyMethod, budget, threads| {
        let mut search = Search::new(method);
        (search.budget, search.space.latent) =
            (budget, Some(Latent::new(Model::built_in().reference())));
        crate::search::cost(&search, Task::Harvester, threads).1
    };
    for method in [AnyMethod::from(Cebs::default()), HillClimbing::default().into()] {
        let [one, many] = [1, 32].map(|threads| decodes(method.clone(), 5000, threads));
        assert!(many <= 2 * one, "{method:?}: {many} decodes for {one}");
    }
    assert!(decodes(Cem { k: Some(65_536), ..Cem::default() }.into(), 100, 2) <= 4 * 101);
}
