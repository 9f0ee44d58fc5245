//! The classes `Problem` and `Evaluation`.

use crate::convert::{Count, choice, load_numpy};
use crate::errors::{Result, invalid};
use crate::options::{Hardware, Keywords, one_problem, tasks};
use crate::program::{copies, is_one_program, program, shared_programs};
use crate::recorder::Tape;
use crate::scorer::Scorer;
use crate::trace::Trace;
use karel_gpu::experiment::Setup;
use karel_gpu::lang;
use karel_gpu::world::{Ending, Outcome, Score};
use numpy::{IntoPyArray, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyIndexError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::sync::Arc;

/// A task with its initial states, on which programs are scored.
///
/// `task` is a name such as "DoorKey", or the path of a task's file. The options are:
///
/// - `states`, `first_state`: how many initial states, and the number of the first. The default is 16 from 0.
/// - `size`: the grid's rows and columns, as `(12, 12)` or "12x12".
/// - `rules`: "thesis" or "llm-gs".
/// - `crashable`: whether an invalid action ends an episode.
/// - `max_calls`: the call limit.
/// - `maps`: states of your own, as text grids, a file of them, or one-hot arrays with 16 channels.
/// - `device`: "auto", "cpu" or "gpu". "auto" adds the GPUs once a call is large enough to repay starting them.
/// - `threads`: the default is one for each core.
///
/// Make one and keep it. It may be shared among threads, pickled, and used after a fork.
#[pyclass(frozen, subclass, module = "karel_gpu")]
pub struct Problem {
    pub scorer: Arc<Scorer>,
    /// What counts the evaluations of a `Run`.
    pub tape: Option<Arc<Tape>>,
    /// What makes it again, whatever has become of the files and lists that it was made from.
    pub setup: Option<Setup>,
}

/// How programs did. Each array has a row for each program and a column for each state, or just the one row if a
/// single program was given.
#[pyclass(frozen, get_all, module = "karel_gpu")]
pub struct Evaluation {
    /// Each program's mean return, as `Problem.score` gives it.
    scores: Py<PyAny>,
    /// The return of each episode.
    returns: Py<PyAny>,
    /// Its number of actions.
    actions: Py<PyAny>,
    /// Why it ended: "solved", "failed", "crashed", "call_limit", "revisit" or "program_ended".
    endings: Py<PyAny>,
}

#[pymethods]
impl Evaluation {
    #[new]
    fn new(scores: Py<PyAny>, returns: Py<PyAny>, actions: Py<PyAny>, endings: Py<PyAny>) -> Self {
        Self { scores, returns, actions, endings }
    }

    fn __getnewargs__(&self) -> (&Py<PyAny>, &Py<PyAny>, &Py<PyAny>, &Py<PyAny>) {
        (&self.scores, &self.returns, &self.actions, &self.endings)
    }
}

impl Problem {
    fn open(python: Python, setup: Setup, hardware: Hardware) -> Result<Self> {
        load_numpy(python)?;
        let problem = Arc::new(one_problem(&setup)?);
        let scorer = python.detach(|| Scorer::new(problem, hardware))?.into();
        Ok(Self { scorer, tape: None, setup: Some(setup) })
    }

    fn record<'a>(
        &self,
        programs: &[lang::Program],
        scores: impl Iterator<Item = &'a Score>,
    ) -> karel_gpu::Result<()> {
        let Some(tape) = &self.tape else { return Ok(()) };
        tape.write(|recording| {
            programs.iter().zip(scores).for_each(|(program, score)| recording.add(program, score))
        })
    }
}

fn float_or_array(python: Python, values: Vec<f64>, is_one: bool) -> PyResult<Py<PyAny>> {
    if is_one {
        values[0].into_py_any(python)
    } else {
        Ok(values.into_pyarray(python).into_any().unbind())
    }
}

#[pymethods]
impl Problem {
    #[new]
    #[pyo3(signature = (task, **options))]
    fn new(task: &Bound<PyAny>, options: Option<&Bound<PyDict>>) -> Result<Self> {
        let (python, keywords) = (task.py(), Keywords::new(options)?);
        let (world, hardware) = (keywords.world()?, keywords.hardware()?);
        keywords.finish()?;
        Self::open(python, world.setup(&tasks(task)?, None)?, hardware)
    }

    #[staticmethod]
    fn _unpickle(
        python: Python,
        setup: &str,
        device: &str,
        threads: Option<usize>,
    ) -> Result<Self> {
        let setup = serde_json::from_str(setup).or_else(|error| invalid(error.to_string()))?;
        Self::open(python, setup, Hardware { choice: choice("device", device)?, threads })
    }

    /// The mean return of each of the `programs` as an array, or of one program as a float.
    fn score(&self, programs: &Bound<PyAny>) -> Result<Py<PyAny>> {
        let (python, is_one, programs) =
            (programs.py(), is_one_program(programs), shared_programs(programs)?);
        let mut all = Vec::with_capacity(programs.len());
        python.detach(|| {
            self.scorer.in_parts(programs.len(), false, |engine, part| {
                let part = copies(&programs[part]);
                let scores = engine.score(&part)?;
                all.extend(scores.iter().map(Score::to_f64));
                self.record(&part, scores.iter()).map(|()| true)
            })
        })?;
        Ok(float_or_array(python, all, is_one)?)
    }

    /// Like `score`, with the return, the number of actions and the ending of every episode. It is slower.
    fn evaluate(&self, programs: &Bound<PyAny>) -> Result<Evaluation> {
        let (python, is_one, programs) =
            (programs.py(), is_one_program(programs), shared_programs(programs)?);
        let (mut scores, mut returns, mut actions, mut endings) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        python.detach(|| {
            self.scorer.in_parts(programs.len(), false, |engine, part| {
                let part = copies(&programs[part]);
                let results = engine.evaluate(&part)?;
                for result in &results {
                    scores.push(result.score.to_f64());
                    returns.extend(result.outcomes.iter().copied().map(Outcome::to_f64));
                    actions
                        .extend(result.outcomes.iter().map(|outcome| i64::from(outcome.actions)));
                    endings.extend(result.endings.iter().map(|&ending| ending as u8));
                }
                self.record(&part, results.iter().map(|result| &result.score)).map(|()| true)
            })
        })?;
        let shape = &[programs.len(), self.states()][usize::from(is_one)..];
        Ok(Evaluation {
            scores: float_or_array(python, scores, is_one)?,
            returns: returns.into_pyarray(python).reshape(shape)?.into_any().unbind(),
            actions: actions.into_pyarray(python).reshape(shape)?.into_any().unbind(),
            endings: crate::trace::names::<Ending>(python)?
                .get_item(endings.into_pyarray(python).reshape(shape)?)?
                .unbind(),
        })
    }

    /// The episode of `program` on one state, counted from 0, action by action.
    #[pyo3(signature = (program, state = Count(0)), text_signature = "($self, program, state=0)")]
    fn trace(this: Py<Self>, program: &Bound<PyAny>, state: Count<usize>) -> Result<Trace> {
        let states = this.get().states();
        if state.0 >= states {
            return Err(
                PyIndexError::new_err(format!("`state` must be from 0 to {}", states - 1)).into()
            );
        }
        let (python, program) = (program.py(), self::program(program)?.into_owned());
        Ok(python.detach(|| Trace::new(this, program, state.0)))
    }

    /// The task's name.
    #[getter]
    fn task(&self) -> &str {
        self.scorer.problem.task().name()
    }

    /// The number of initial states.
    #[getter]
    fn states(&self) -> usize {
        self.scorer.problem.states().len()
    }

    /// The grid's rows and columns.
    #[getter]
    fn size(&self) -> (usize, usize) {
        (self.scorer.problem.size().height, self.scorer.problem.size().width)
    }

    fn __repr__(&self) -> String {
        format!(
            "<Problem {}: {} states of {}>",
            self.task(),
            self.states(),
            self.scorer.problem.size()
        )
    }

    fn __reduce__(&self, python: Python) -> PyResult<Py<PyAny>> {
        let Some(setup) = &self.setup else {
            return Err(PyTypeError::new_err(
                "a Run counts in its own process, so it cannot be pickled",
            ));
        };
        let Hardware { choice, threads } = self.scorer.engine.hardware;
        let arguments = (serde_json::json!(setup).to_string(), <&str>::from(choice), threads);
        (python.get_type::<Self>().getattr("_unpickle")?, arguments).into_py_any(python)
    }
}
