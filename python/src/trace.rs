//! The class `Trace`.

use crate::errors::{Result, invalid};
use karel_gpu::lang::{self, Action};
use karel_gpu::report::gif;
use karel_gpu::world::{CHANNELS, Problem, Replay, reference};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArray4, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use std::time::Duration;

const DELAY: f64 = 0.12;
/// The most bytes that the frames of one episode may take.
const MAX_FRAME_BYTES: usize = 1 << 32;

/// An episode, action by action. `len` gives its number of actions, and a notebook shows it as an animation.
#[pyclass(frozen, module = "karel_gpu")]
pub struct Trace {
    owner: Py<crate::problem::Problem>,
    program: lang::Program,
    state: usize,
    trace: reference::Trace,
}

/// An array with the name of each variant, in their order.
pub fn names<T: strum::VariantArray + Into<&'static str> + Copy>(
    python: Python,
) -> PyResult<Bound<PyAny>> {
    let names = T::VARIANTS
        .iter()
        .map(|&variant| pyo3::types::PyString::intern(python, variant.into()).into_any().unbind());
    Ok(PyArray1::from_vec(python, names.collect()).into_any())
}

impl Trace {
    pub fn new(owner: Py<crate::problem::Problem>, program: lang::Program, state: usize) -> Self {
        let problem = &owner.get().scorer.problem;
        let trace = reference::trace(problem, &program, &problem.states()[state]);
        Self { owner, program, state, trace }
    }

    fn problem(&self) -> &Problem {
        &self.owner.get().scorer.problem
    }

    fn replay(&self) -> Replay<'_> {
        Replay::new(self.problem(), &self.program, &self.problem().states()[self.state])
    }
}

#[pymethods]
impl Trace {
    fn __reduce__(
        &self,
        python: Python,
    ) -> PyResult<(Py<PyAny>, (crate::program::Program, usize))> {
        Ok((
            self.owner.getattr(python, "trace")?,
            (crate::program::Program(self.program.clone()), self.state),
        ))
    }

    /// The return.
    #[getter]
    fn total(&self) -> f64 {
        self.trace.outcome.to_f64()
    }

    /// Why the episode ended, as in `Evaluation.endings`.
    #[getter]
    fn ending(&self) -> &'static str {
        self.trace.ending.into()
    }

    /// The name of each action.
    #[getter]
    fn actions<'py>(&self, python: Python<'py>) -> Vec<Bound<'py, pyo3::types::PyString>> {
        let names = Action::ALL.map(|action| pyo3::types::PyString::intern(python, action.name()));
        self.trace.steps.iter().map(|step| names[step.action as usize].clone()).collect()
    }

    /// The reward of each action.
    #[getter]
    fn rewards<'py>(&self, python: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        let denominator = f64::from(self.trace.outcome.denominator);
        PyArray1::from_iter(
            python,
            self.trace.steps.iter().map(|step| f64::from(step.points) / denominator),
        )
    }

    /// The robot's row, column and heading, at the start and after each action. The headings 0 to 3 are north,
    /// east, south and west.
    #[getter]
    fn robot<'py>(&self, python: Python<'py>) -> PyResult<Bound<'py, PyArray2<i64>>> {
        let start = self.problem().states()[self.state].robot();
        let poses = [start].into_iter().chain(self.trace.steps.iter().map(|step| step.robot));
        let numbers =
            poses.flat_map(|pose| [pose.row as i64, pose.column as i64, pose.heading as i64]);
        PyArray1::from_iter(python, numbers).reshape([self.__len__() + 1, 3])
    }

    /// The world at the start and after each action, as one-hot arrays of 16 channels, rows and columns. The
    /// channels are the robot's four headings, a wall, and each number of markers from 0 to 10.
    fn frames<'py>(&self, python: Python<'py>) -> Result<Bound<'py, PyArray4<bool>>> {
        let size = self.problem().size();
        let shape = [self.__len__() + 1, CHANNELS, size.height, size.width];
        if shape.iter().product::<usize>() > MAX_FRAME_BYTES {
            return invalid(format!(
                "the frames would take over {} GiB; lower `max_calls`",
                MAX_FRAME_BYTES >> 30
            ));
        }
        let mut values = Vec::new();
        let Ok(()) = python.detach(|| {
            self.replay().play(|frame| {
                frame.scene.write_one_hot(&mut values);
                Ok::<(), std::convert::Infallible>(())
            })
        });
        Ok(values.into_pyarray(python).reshape(shape)?)
    }

    /// The bytes of an animated GIF, with so many seconds of `delay` between frames.
    #[pyo3(signature = (delay = DELAY), text_signature = "($self, delay=0.12)")]
    fn gif<'py>(&self, python: Python<'py>, delay: f64) -> Result<Bound<'py, PyBytes>> {
        let Ok(delay) = Duration::try_from_secs_f64(delay) else {
            return invalid("`delay` must be 0 or more");
        };
        Ok(PyBytes::new(python, &python.detach(|| gif(&self.replay(), delay))?))
    }

    fn __len__(&self) -> usize {
        self.trace.steps.len()
    }

    fn __repr__(&self) -> String {
        format!(
            "<Trace: {} actions, return {:.4}, {}>",
            self.__len__(),
            self.total(),
            self.ending()
        )
    }

    fn _repr_html_(&self, python: Python) -> Result<String> {
        let encoded =
            python.import("base64")?.call_method1("b64encode", (self.gif(python, DELAY)?,))?;
        let encoded: String = encoded.call_method0("decode")?.extract()?;
        Ok(format!(
            r#"<img alt="The episode as an animation" src="data:image/gif;base64,{encoded}">"#
        ))
    }
}
