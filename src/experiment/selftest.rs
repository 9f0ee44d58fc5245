//! Checking a device against the reference interpreter, and timing the main job on it.

use super::{Experiment, Results, Setup, Sweep};
use crate::engine::{Device, Engine, Evaluation, Neighbour, ReferenceEngine, Scan, Work};
use crate::lang::{Action, Composition, Mutation, Program, Sampler, Statement};
use crate::random::StepKey;
use crate::search::Climbing;
use crate::world::{Problem, Score, Size, Task};
use crate::{Error, Result};
use itertools::Itertools;
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

/// Those of the main job, `sweep --k 1000`.
pub const MAIN_JOB_RESTARTS: u64 = 10_000;
const MAIN_JOB_K: u32 = 1000;
/// The main job is timed at a hundredth of its size, and grows tenfold while it should take no longer.
const MOST_TIME: Duration = Duration::from_secs(20);

/// The programs of a problem come from the paths of so many climbs.
const CLIMBS: u64 = 12;
const NEIGHBOURS: u32 = 24;

/// One comparison of a device with the reference.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Check {
    /// What is compared.
    pub check: &'static str,
    /// How many cases were compared before any failure.
    pub cases: usize,
    /// The first difference, or the device's error.
    pub failure: Option<String>,
}

/// The main job on one device.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Timing {
    /// The climbs of each task: [`MAIN_JOB_RESTARTS`] for the whole job.
    pub restarts: u64,
    /// The time by the clock, without opening the device.
    pub elapsed: Duration,
    /// The evaluations, counted as a sequential search would.
    pub evaluations: u64,
    /// What the engines really ran.
    pub work: Work,
}

/// Compares devices with the reference interpreter, and their results for the main job with each other.
#[derive(Debug)]
pub struct SelfTest {
    tasks: Vec<Task>,
    cases: Vec<Case>,
    /// The main job's results on the first device that ran it, for each number of restarts.
    results: BTreeMap<u64, Results>,
}

/// A problem with programs, and what the reference interpreter makes of them.
#[derive(Debug)]
struct Case {
    problem: Problem,
    programs: Vec<Program>,
    evaluations: Vec<Evaluation>,
    lists: Vec<Composition>,
    list_evaluations: Vec<Evaluation>,
    samplers: [Sampler; 2],
    accepted: Vec<Option<Neighbour>>,
}

/// Compares an engine's answers for a case, and returns their number.
type Comparison = fn(&Case, &mut dyn Engine) -> Result<usize>;

impl SelfTest {
    /// Works out the right answers for these `tasks`, with the threads of `cpu`.
    ///
    /// # Errors
    /// If `cpu` is a GPU after all, and fails.
    pub fn new(tasks: &[Task], cpu: &Device) -> Result<Self> {
        let mut cases = Vec::new();
        for &task in tasks {
            let usual = Problem::builder(task).states(32);
            // These have kernels of another kind: with the grid in memory, and with crashes.
            let other = match task {
                Task::Snake | Task::OneStroke => {
                    Some(usual.size(Size::new(40, 40)).states(4).max_calls(10_000))
                }
                Task::Maze => Some(usual.crashable(true).max_calls(50)),
                _ => None,
            };
            for builder in [usual].into_iter().chain(other) {
                cases.push(cpu.on_workers(|| Case::new(builder.build()?, cpu))?);
            }
        }
        Ok(Self { tasks: tasks.into(), cases, results: BTreeMap::new() })
    }

    /// Makes each check on `device` as it is asked for. Together they run every kernel.
    pub fn checks(&self, device: &Device) -> impl Iterator<Item = Check> {
        let comparisons: [(_, Comparison); 4] = [
            ("episodes", |case, engine| {
                case.agree(&engine.evaluate(&case.programs)?, &case.evaluations)
            }),
            ("composed policies", |case, engine| {
                case.agree(&engine.evaluate_composed(&case.lists)?, &case.list_evaluations)
            }),
            ("scores", |case, engine| case.agree(&engine.score(&case.programs)?, &case.scores())),
            ("scans", |case, engine| case.agree(&engine.scan(&case.scans())?, &case.accepted)),
        ];
        let check = |(check, compare): (_, Comparison)| {
            let on_case =
                |case: &Case| compare(case, device.engine(case.problem.clone())?.as_mut());
            Check::of(check, self.cases.iter().map(on_case))
        };
        let of_model = device.is_gpu().then_some(device).into_iter().flat_map(model_checks);
        comparisons.into_iter().map(check).chain(of_model)
    }

    /// Times the main job on `device`, with so many `restarts`. Without that number, it takes as large
    /// a part of the job as fits in some seconds.
    ///
    /// # Errors
    /// If the device fails, or its results are not those of a device that was timed earlier.
    pub fn time(&mut self, device: &Device, restarts: Option<u64>) -> Result<Timing> {
        let mut timing = self.time_once(device, restarts.unwrap_or(MAIN_JOB_RESTARTS / 100))?;
        while restarts.is_none()
            && timing.restarts < MAIN_JOB_RESTARTS
            && 10 * timing.elapsed <= MOST_TIME
        {
            timing = self.time_once(device, 10 * timing.restarts)?;
        }
        Ok(timing)
    }

    fn time_once(&mut self, device: &Device, restarts: u64) -> Result<Timing> {
        let sweep =
            Sweep { k: vec![MAIN_JOB_K], restarts, ..Sweep::new(Setup::new(&self.tasks, 32)) };
        let (experiment, start) = (Experiment::Sweep(sweep), Instant::now());
        let (problems, mut results, mut work) =
            (experiment.problems()?, Results::default(), Work::default());
        experiment.prepare(device, &problems);
        for problem in &problems {
            let mut last = Work::default();
            results.append(experiment.run_task(device, problem, None, |progress| {
                last = progress.work;
                ControlFlow::Continue(())
            })?);
            work += last;
        }
        let elapsed = start.elapsed();
        if *self.results.entry(restarts).or_insert_with(|| results.clone()) != results {
            return Err(Error::WrongAnswer(device.to_string()));
        }
        let evaluations = results.convergence.iter().map(|tally| tally.evaluations()).sum();
        Ok(Timing { restarts, elapsed, evaluations, work })
    }
}

impl Check {
    /// From the number of cases in each of several parts, up to the first that fails.
    fn of(check: &'static str, mut parts: impl Iterator<Item = Result<usize>>) -> Self {
        let mut cases = 0;
        let failure = parts.find_map(|part| part.map(|count| cases += count).err());
        Self { check, cases, failure: failure.map(|error| error.to_string()) }
    }
}

impl Case {
    fn new(problem: Problem, cpu: &Device) -> Result<Self> {
        let (mut engine, mut programs) = (cpu.engine(problem.clone())?, Vec::new());
        let mut climbs = Climbing::new(250, 1).start(0..CLIMBS, engine.as_ref())?;
        while let Some(finished) = climbs.advance(engine.as_mut())? {
            programs
                .extend(finished.into_iter().flat_map(|climb| climb.path).map(|step| step.program));
        }
        // Climbs finish in any order.
        programs.sort_by_cached_key(Program::to_string);
        // A `WHILE` in a `REPEAT` needs the revisit set, and a long `REPEAT` takes many dispatches.
        let repeated = |(program, count): (&Program, u32)| {
            let body = [program.statements(), vec![Statement::Action(Action::TurnLeft)]].concat();
            Program::from_statements(&[Statement::Repeat(count, body)])
        };
        let repeated: Vec<_> =
            programs.iter().zip([3, 19, 7, 500].into_iter().cycle()).map(repeated).try_collect()?;
        programs.extend(repeated);

        let lists: Vec<_> =
            programs.chunks(3).map(|list| Composition::new(list.into())).try_collect()?;
        let mut reference = ReferenceEngine::new(problem.clone());
        let mut case = Self {
            evaluations: reference.evaluate(&programs)?,
            list_evaluations: reference.evaluate_composed(&lists)?,
            samplers: [Mutation::Deep, Mutation::Shallow].map(Sampler::new),
            accepted: Vec::new(),
            problem,
            programs,
            lists,
        };
        case.accepted = reference.scan(&case.scans())?;
        Ok(case)
    }

    fn scores(&self) -> Vec<Score> {
        self.evaluations.iter().map(|evaluation| evaluation.score.clone()).collect()
    }

    fn scans(&self) -> Vec<Scan<'_>> {
        let scan = |(number, (parent, evaluation)): (usize, (_, _))| Scan {
            sampler: &self.samplers[2 * number / self.programs.len()],
            parent,
            key: StepKey { seed: 1, stream: 0, climb: number as u64, step: 1 },
            neighbours: 0..NEIGHBOURS,
            to_beat: evaluation,
        };
        let scores = self.evaluations.iter().map(|evaluation| &evaluation.score);
        self.programs.iter().zip(scores).enumerate().map(scan).collect()
    }

    fn agree<T: PartialEq>(&self, given: &[T], right: &[T]) -> Result<usize> {
        let (task, size) = (self.problem.task(), self.problem.size());
        (given == right)
            .then_some(right.len())
            .ok_or_else(|| Error::Mismatch(format!("{task} at {size}")))
    }
}

/// The built-in model's decoder and encoder, against the CPU's.
fn model_checks(device: &Device) -> Vec<Check> {
    const VECTORS: usize = 256;
    let (model, cpu) = (crate::latent::Model::built_in(), device.without_gpu());
    let rng = &mut StepKey { seed: 1, stream: 0, climb: 0, step: 0 }.rng(0);
    let vectors =
        crate::random::normals(rng).take(VECTORS * model.architecture().dimensions).collect_vec();
    let decode = |device| model.decoder(device)?.programs(&vectors);
    let decoder = || {
        let differing =
            decode(device)?.into_iter().zip(decode(&cpu)?).filter(|(a, b)| a != b).count();
        // Devices may decide a near tie differently.
        (differing <= 1).then_some(VECTORS).ok_or_else(|| Error::WrongAnswer(device.to_string()))
    };
    // An encoder on a GPU compares one program of each batch with the CPU's result.
    #[cfg(feature = "latent")]
    let encoder = || {
        let (encoder, programs) =
            (model.encoder(device)?, decode(&cpu)?.into_iter().flatten().collect_vec());
        programs.chunks(VECTORS / 4).map(|batch| encoder.encode(batch).map(|_| 1)).sum()
    };
    vec![
        Check::of("decoder", [decoder()].into_iter()),
        #[cfg(feature = "latent")]
        Check::of("encoder", [encoder()].into_iter()),
    ]
}
