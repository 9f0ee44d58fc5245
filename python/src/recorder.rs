//! The classes `Recorder` and `Run`.

use crate::convert::{counts, load_numpy, to_json};
use crate::errors::{Result, invalid};
use crate::on_device::lock;
use crate::options::{Hardware, Keywords, maps, tasks};
use crate::problem::Problem;
use crate::program::Program;
use crate::scorer::Scorer;
use karel_gpu::experiment::{self, MAX_SEEDS, Recording, SearchOptions};
use karel_gpu::world;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};

/// Counts the evaluations of a method of your own, and writes a run folder that `report` reads.
///
/// Iterate over it. It gives a `Run` for each task and seed that the folder lacks, so a script that was interrupted
/// goes on where it was. A run is stored as soon as it is over, or else when the next one is asked for.
///
/// `method` is its name in reports, and `settings` is a dictionary that the folder keeps with it. The options are
/// `seeds`, `budget`, `shard` and `held_out_maps` as in `search`, and those of `Problem`.
#[pyclass(frozen, module = "karel_gpu")]
pub struct Recorder(Mutex<Queue>);

struct Queue {
    /// `None` once it is closed, which frees the folder for other writers.
    recorder: Option<Arc<experiment::Recorder>>,
    hardware: Hardware,
    waiting: VecDeque<(Arc<world::Problem>, Recording)>,
    current: Option<(Arc<Scorer>, Arc<Tape>)>,
}

/// One search's recording, and whether it has been stored.
pub struct Tape {
    recording: Mutex<(Recording, bool)>,
    recorder: Weak<experiment::Recorder>,
    process: u32,
}

impl Tape {
    /// Stores the search if that `change` ends it. Call it without the GIL.
    pub fn write(&self, change: impl FnOnce(&mut Recording)) -> karel_gpu::Result<()> {
        self.store_if(|recording| {
            change(recording);
            recording.is_over()
        })
    }

    fn store_if(&self, is_due: impl FnOnce(&mut Recording) -> bool) -> karel_gpu::Result<()> {
        let cannot_count = |why| {
            karel_gpu::Error::Invalid(format!("this Run cannot count, since its Recorder {why}"))
        };
        if self.process != std::process::id() {
            return Err(cannot_count("is in another process"));
        }
        let (recording, is_stored) = &mut *lock(&self.recording);
        if *is_stored {
            return Ok(());
        }
        let recorder = self.recorder.upgrade().ok_or_else(|| cannot_count("is closed or gone"))?;
        if is_due(recording) {
            recorder.finish(recording)?;
            *is_stored = true;
        }
        Ok(())
    }

    pub fn read<T>(&self, read: impl FnOnce(&Recording, bool) -> T) -> T {
        let (recording, is_stored) = &*lock(&self.recording);
        read(recording, *is_stored)
    }
}

impl Queue {
    /// Lines up every search that the folder lacks, and so also one that an exception broke off.
    fn restart(&mut self) {
        (self.current, self.waiting) = Default::default();
        for (problem, recording) in self.recorder.iter().flat_map(|recorder| recorder.missing()) {
            let last = self.waiting.back().map(|(last, _)| last.clone());
            let shared = last.filter(|last| last.task() == problem.task());
            self.waiting.push_back((shared.unwrap_or_else(|| problem.clone().into()), recording));
        }
    }

    fn next(&mut self) -> Result<Option<(Arc<Scorer>, Arc<Tape>)>> {
        let last = self.current.take();
        last.iter().try_for_each(|(_, tape)| tape.store_if(|_| true))?;
        let Some(((problem, recording), recorder)) =
            self.waiting.pop_front().zip(self.recorder.as_ref())
        else {
            self.recorder = None;
            return Ok(None);
        };
        let scorer = match last {
            Some((scorer, _)) if Arc::ptr_eq(&scorer.problem, &problem) => scorer,
            _ => Scorer::new(problem, self.hardware)?.into(),
        };
        let (recording, recorder) = (Mutex::new((recording, false)), Arc::downgrade(recorder));
        self.current =
            Some((scorer, Tape { recording, recorder, process: std::process::id() }.into()));
        Ok(self.current.clone())
    }
}

#[pymethods]
impl Recorder {
    #[new]
    #[pyo3(signature = (out, method, task, *, settings = None, **options))]
    fn new(
        out: PathBuf,
        method: &str,
        task: &Bound<PyAny>,
        settings: Option<&Bound<PyDict>>,
        options: Option<&Bound<PyDict>>,
    ) -> Result<Self> {
        let (keywords, mut search) = (Keywords::new(options)?, SearchOptions::default());
        (search.world, search.budget, search.shard) =
            (keywords.world()?, keywords.count("budget")?, keywords.parsed("shard")?);
        search.seeds = keywords.with("seeds", |seeds| counts(seeds, MAX_SEEDS as usize))?;
        search.held_out_maps = keywords.with("held_out_maps", maps)?;
        let (hardware, runs) = (keywords.hardware()?, search.build(&tasks(task)?)?);
        keywords.finish()?;
        load_numpy(task.py())?;
        let setting = |(name, value): (Bound<PyAny>, Bound<PyAny>)| {
            Ok((name.extract::<String>()?, to_json(&value)?))
        };
        let settings = settings.into_iter().flatten().map(setting).collect::<Result<_>>()?;
        task.py().detach(|| {
            let recorder = Some(experiment::Recorder::open(&out, runs, method, settings)?.into());
            let mut queue = Queue { recorder, hardware, waiting: VecDeque::new(), current: None };
            queue.restart();
            Ok(Self(Mutex::new(queue)))
        })
    }

    fn __iter__(this: Py<Self>, python: Python) -> Py<Self> {
        python.detach(|| lock(&this.get().0).restart());
        this
    }

    fn __next__(&self, python: Python) -> Result<Option<Py<Run>>> {
        let Some((scorer, tape)) = python.detach(|| lock(&self.0).next())? else { return Ok(None) };
        let problem = Problem { scorer, tape: Some(tape.clone()), setup: None };
        Ok(Some(Py::new(python, PyClassInitializer::from(problem).add_subclass(Run(tape)))?))
    }

    /// Frees the folder. A run that is not over is not stored.
    fn close(&self, python: Python) {
        python.detach(|| lock(&self.0).recorder = None);
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, python: Python, _exception: &Bound<pyo3::types::PyTuple>) {
        self.close(python);
    }
}

/// One search of a `Recorder`: a `Problem` that counts every program that it scores, in order, and keeps each
/// improvement. What is scored after it is over does not count.
#[pyclass(frozen, extends = Problem, module = "karel_gpu")]
pub struct Run(Arc<Tape>);

#[pymethods]
impl Run {
    /// The seed to draw this search's random numbers from.
    #[getter]
    fn seed(&self) -> u64 {
        self.0.read(|recording, _| recording.seed())
    }

    /// The evaluations so far.
    #[getter]
    fn evaluations(&self) -> u64 {
        self.0.read(|recording, _| recording.evaluations())
    }

    /// Whether it has spent its budget or found a return of 1.
    #[getter]
    fn is_over(&self) -> bool {
        self.0.read(|recording, is_stored| recording.is_over() || is_stored)
    }

    /// The best program so far and its score, or `None`.
    #[getter]
    fn best(&self) -> Option<(Program, f64)> {
        self.0.read(|recording, _| {
            recording.best().map(|best| (Program(best.program.clone()), best.score.to_f64()))
        })
    }
}

impl Problem {
    /// The score of a step's parent. A run counts it like any other.
    pub fn own_score(&self, parent: &karel_gpu::lang::Program) -> Result<f64> {
        let mut score = world::Score::default();
        self.scorer.in_parts(1, true, |engine, _| {
            score = engine.score(std::slice::from_ref(parent))?.remove(0);
            Ok(true)
        })?;
        self.tape
            .iter()
            .try_for_each(|tape| tape.write(|recording| recording.add(parent, &score)))?;
        Ok(score.to_f64())
    }

    /// A run could miss an improvement among neighbours that were dropped below a higher `score`.
    pub fn check_threshold(&self, score: f64) -> Result<()> {
        let is_reached = |recording: &Recording, is_stored| {
            is_stored || recording.best().is_some_and(|best| best.score.to_f64() >= score)
        };
        if self.tape.iter().all(|tape| tape.read(is_reached)) {
            return Ok(());
        }
        invalid("in a Run, `score` may be at most the best that the run has scored")
    }

    pub fn record_scan(
        &self,
        no_better: usize,
        found: Option<&karel_gpu::engine::Neighbour>,
    ) -> karel_gpu::Result<()> {
        let Some(tape) = &self.tape else { return Ok(()) };
        tape.write(|recording| {
            recording.count(no_better);
            found.into_iter().for_each(|better| recording.add(&better.program, &better.score));
        })
    }
}
