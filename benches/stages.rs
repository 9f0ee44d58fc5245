//! The speed of each stage, in programs or counted evaluations a second. The CPU engine has one thread.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use karel_gpu::engine::{Device, Engine, Stage};

use karel_gpu::lang::{Mutation, Program, Sampler, parse_programs};
use karel_gpu::random::StepKey;
use karel_gpu::search::Climbing;
use karel_gpu::world::{Problem, Task};
use std::time::Duration;

const PROGRAMS: u32 = 4096;
const KEY: StepKey = StepKey { seed: 0, stream: 0, climb: 0, step: 0 };

fn sample(sampler: &Sampler) -> Vec<Program> {
    (0..PROGRAMS).map(|index| sampler.sample(&mut KEY.rng(index))).collect()
}

fn devices() -> Vec<(&'static str, Device)> {
    let mut devices = vec![("cpu", Device::cpu(Some(1)).unwrap())];
    match Device::gpu(None) {
        Ok(gpu) => {
            eprintln!("`gpu` is {gpu}");
            devices.extend([("gpu-host-mutation", gpu.with_host_mutation()), ("gpu", gpu)]);
        }
        Err(error) => eprintln!("skipping the GPU: {error}"),
    }
    devices
}

fn engine(device: &Device, task: Task) -> Box<dyn Engine> {
    device.engine(Problem::builder(task).states(32).build().unwrap()).unwrap()
}

fn language(criterion: &mut Criterion) {
    let sampler = Sampler::new(Mutation::Deep);
    let programs = sample(&sampler);
    let print = || programs.iter().map(Program::to_string).collect::<Vec<_>>().join("\n");
    let text = print();
    let mutate = |index| sampler.neighbourhood(&programs[index as usize]).draw(&mut KEY.rng(index));

    let mut group = criterion.benchmark_group("language");
    group.throughput(Throughput::Elements(PROGRAMS.into()));
    group.bench_function("sample", |b| b.iter(|| sample(&sampler)));
    group.bench_function("mutate", |b| b.iter(|| (0..PROGRAMS).map(mutate).collect::<Vec<_>>()));
    group.bench_function("print", |b| b.iter(print));
    group.bench_function("parse", |b| b.iter(|| parse_programs(&text).unwrap()));
}

fn scoring(criterion: &mut Criterion) {
    let programs = sample(&Sampler::new(Mutation::Deep));
    for (name, device) in devices().into_iter().filter(|(name, _)| !name.contains("host")) {
        let mut group = criterion.benchmark_group(format!("score/{name}"));
        group.throughput(Throughput::Elements(PROGRAMS.into())).sample_size(10);
        for &task in Task::BENCHMARK {
            let mut engine = engine(&device, task);
            group.bench_function(task.name(), |b| b.iter(|| engine.score(&programs).unwrap()));
        }
    }
}

/// A small sweep on DoorKey as a whole, and the time that the engine gives for each of its stages.
fn sweeping(criterion: &mut Criterion) {
    let sweep = |device: &Device| {
        let mut engine = engine(device, Task::DoorKey);
        let mut climbs = Climbing::new(250, 0).start(0..64, engine.as_ref()).unwrap();
        while climbs.advance(engine.as_mut()).unwrap().is_some() {}
        (climbs.evaluations(), engine.work().stages)
    };
    for (name, device) in devices() {
        let timed = device.with_timing();
        let (evaluations, stages) = sweep(&timed);
        let mut group = criterion.benchmark_group(format!("sweep/{name}"));
        group.throughput(Throughput::Elements(evaluations)).sample_size(10);
        group.bench_function("whole", |b| b.iter(|| sweep(&device)));
        for stage in Stage::ALL.into_iter().filter(|&stage| !stages[stage as usize].is_zero()) {
            let time = |runs| (0..runs).map(|_| sweep(&timed).1[stage as usize]).sum::<Duration>();
            group.bench_function(format!("{stage:?}"), |b| b.iter_custom(time));
        }
    }
}

/// Decoding from N(0, I) and encoding, with the model that `KAREL_MODEL` names or the built-in one.
fn latent(criterion: &mut Criterion) {
    use karel_gpu::latent::Model;
    use rand::RngExt;
    let path = std::env::var_os("KAREL_MODEL");
    let model = Model::open(path.as_deref().map(std::path::Path::new)).unwrap();
    let numbers = KEY.rng(0).sample_iter(rand_distr::StandardNormal);
    let vectors: Vec<f32> =
        numbers.take(PROGRAMS as usize * model.architecture().dimensions).collect();
    for (name, device) in devices().into_iter().filter(|(name, _)| !name.contains("host")) {
        let decoder = model.decoder(&device).unwrap();
        let mut group = criterion.benchmark_group(format!("latent/{name}"));
        group.throughput(Throughput::Elements(PROGRAMS.into())).sample_size(10);
        group.bench_function("decode", |b| b.iter(|| decoder.programs(&vectors).unwrap()));
        #[cfg(feature = "latent")]
        {
            let encoder = model.encoder(&device).unwrap();
            let programs: Vec<Program> =
                decoder.programs(&vectors).unwrap().into_iter().flatten().collect();
            group.throughput(Throughput::Elements(programs.len() as u64));
            group.bench_function("encode", |b| b.iter(|| encoder.encode(&programs).unwrap()));
        }
    }
}

criterion_group!(benches, language, scoring, sweeping, latent);
criterion_main!(benches);
