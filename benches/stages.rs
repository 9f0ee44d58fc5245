//! The speed of each stage, in programs a second. The CPU engine has one thread.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use karel_gpu::engine::{Device, Engine};

use karel_gpu::lang::{Mutation, Program, Sampler, parse_programs};
use karel_gpu::random::StepKey;
use karel_gpu::search::HillClimbing;
use karel_gpu::world::{Problem, Task};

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
            devices.push(("gpu", gpu));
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
    for (name, device) in devices() {
        let mut group = criterion.benchmark_group(format!("score/{name}"));
        group.throughput(Throughput::Elements(PROGRAMS.into())).sample_size(10);
        for &task in Task::BENCHMARK {
            let mut engine = engine(&device, task);
            group.bench_function(task.name(), |b| b.iter(|| engine.score(&programs).unwrap()));
        }
    }
}

fn sweeping(criterion: &mut Criterion) {
    for (name, device) in devices() {
        let mut group = criterion.benchmark_group(format!("sweep/{name}"));
        let mut engine = engine(&device, Task::DoorKey);
        let mut run = || {
            let mut climbs = HillClimbing::default().climbs(250, 0, 0..64).unwrap();
            while climbs.advance(engine.as_mut()).unwrap().is_some() {}
            climbs.evaluations()
        };
        group.throughput(Throughput::Elements(run())).sample_size(10);
        group.bench_function("DoorKey", |b| b.iter(&mut run));
    }
}

criterion_group!(benches, language, scoring, sweeping);
criterion_main!(benches);
