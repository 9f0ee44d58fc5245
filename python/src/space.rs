//! The class `Space`.

use crate::convert::{Count, choice};
use crate::errors::{Result, interruptible, invalid};
use crate::options;
use crate::problem::Problem;
use crate::program::{Program, program};
use karel_gpu::engine::Scan;
use karel_gpu::lang::{self, Sampler};
use karel_gpu::random::StepKey;
use karel_gpu::search::MAX_K;
use karel_gpu::world::Score;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyType;
use std::sync::atomic::{AtomicU64, Ordering};

/// No task has this stream, so a space's draws are unrelated to those of a search with the same seed.
const STREAM: u32 = u32::MAX - 1;
/// The most programs that one call draws, which take some gigabytes.
const MAX_DRAWN: u32 = 10_000_000;
/// Fewer are drawn faster than the GIL is given up and taken again.
const LEAST_WITHOUT_GIL: u32 = 2048;

/// Draws random programs and their neighbours.
///
/// `mutation` is "deep" or "shallow". `grammar` is a TOML file of weights and limits, or its text. The same `seed`
/// and the same calls give the same programs on every machine.
#[pyclass(frozen, module = "karel_gpu")]
pub struct Space {
    sampler: Sampler,
    seed: u64,
    /// The calls so far, each of which has had random numbers of its own.
    calls: AtomicU64,
}

impl Space {
    fn next_key(&self) -> StepKey {
        StepKey {
            seed: self.seed,
            stream: STREAM,
            climb: self.calls.fetch_add(1, Ordering::Relaxed),
            step: 0,
        }
    }

    /// A list of so many programs, or with no `count` just one. `draw` gets the key and each index.
    fn draw(
        &self,
        python: Python,
        count: Option<Count<u32>>,
        mut draw: impl FnMut(StepKey, u32) -> lang::Program + Send,
    ) -> Result<Py<PyAny>> {
        let key = self.next_key();
        let programs = match count.map(|count| count.0) {
            None => return Ok(Program(draw(key, 0)).into_py_any(python)?),
            Some(count @ ..LEAST_WITHOUT_GIL) => {
                (0..count).map(|index| Program(draw(key, index))).collect()
            }
            Some(count @ ..=MAX_DRAWN) => interruptible(python, |goes_on| {
                let indices =
                    (0..count).take_while(|index| index % 1024 != 0 || goes_on().is_continue());
                Ok(indices.map(|index| Program(draw(key, index))).collect::<Vec<_>>())
            })?,
            Some(_) => return invalid(format!("one call draws at most {MAX_DRAWN} programs")),
        };
        Ok(programs.into_py_any(python)?)
    }
}

#[pymethods]
impl Space {
    #[new]
    #[pyo3(signature = (mutation = "deep", grammar = None, seed = Count(0)))]
    #[pyo3(text_signature = "(mutation='deep', grammar=None, seed=0)")]
    fn new(mutation: &str, grammar: Option<&Bound<PyAny>>, seed: Count<u64>) -> Result<Self> {
        let grammar = grammar.map(options::grammar).transpose()?.unwrap_or_default();
        let sampler = Sampler::new(choice("mutation", mutation)?).with_grammar(grammar);
        Ok(Self { sampler, seed: seed.0, calls: AtomicU64::new(0) })
    }

    /// A list of `n` initial programs, or with no `n` one program.
    #[pyo3(signature = (n = None))]
    fn sample(&self, python: Python, n: Option<Count<u32>>) -> Result<Py<PyAny>> {
        self.draw(python, n, |key, index| self.sampler.sample(&mut key.rng(index)))
    }

    /// A list of `k` neighbours of `program`, or with no `k` one neighbour. Each has one subtree grown anew, as in the
    /// thesis, and may equal `program`.
    #[pyo3(signature = (program, k = None))]
    fn neighbours(&self, program: &Bound<PyAny>, k: Option<Count<u32>>) -> Result<Py<PyAny>> {
        let parent = self::program(program)?;
        let neighbourhood = self.sampler.neighbourhood(&parent);
        self.draw(program.py(), k, |key, index| neighbourhood.draw(&mut key.rng(index)))
    }

    /// The same with the small edits of the method evolve, such as inserting, deleting or wrapping a statement. With a
    /// `donor`, some of them take statements from that program.
    #[pyo3(signature = (program, k = None, *, donor = None))]
    fn edit(
        &self,
        program: &Bound<PyAny>,
        k: Option<Count<u32>>,
        donor: Option<&Bound<PyAny>>,
    ) -> Result<Py<PyAny>> {
        let (parent, donor, mut editor) =
            (self::program(program)?, donor.map(self::program).transpose()?, self.sampler.editor());
        self.draw(program.py(), k, |key, index| {
            editor.edit(&parent, donor.as_deref(), &mut key.rng(index))
        })
    }

    /// The same, where some statements in a row of `program` give way to some of `donor`.
    #[pyo3(signature = (program, donor, k = None))]
    fn crossover(
        &self,
        program: &Bound<PyAny>,
        donor: &Bound<PyAny>,
        k: Option<Count<u32>>,
    ) -> Result<Py<PyAny>> {
        let (parent, donor, mut editor) =
            (self::program(program)?, self::program(donor)?, self.sampler.editor());
        self.draw(program.py(), k, |key, index| editor.cross(&parent, &donor, &mut key.rng(index)))
    }

    /// A step of hill climbing: the first of `k` neighbours of `program` whose score on `problem` is above `score`,
    /// which is by default that of `program`.
    ///
    /// Returns the neighbour or `None`, its score or else `score`, and the number of neighbours that were looked at.
    /// These are the neighbours that `neighbours` would have drawn, but most are dropped early or never built.
    #[pyo3(signature = (problem, program, k, score = None))]
    fn first_better(
        &self,
        problem: &Problem,
        program: &Bound<PyAny>,
        k: Count<u32>,
        score: Option<f64>,
    ) -> Result<(Option<Program>, f64, u32)> {
        let (parent, key, mut found) = (self::program(program)?, self.next_key(), None);
        if k.0 > MAX_K || score.is_some_and(f64::is_nan) {
            return invalid(format!("`k` must be at most {MAX_K}, and `score` a number"));
        }
        program.py().detach(|| {
            let score = score.map_or_else(|| problem.own_score(&parent), Ok)?;
            let to_beat = &Score::threshold(score).expect("it is a number");
            problem.check_threshold(score)?;
            problem.scorer.in_parts(k.0 as usize, true, |engine, part| {
                let neighbours = part.start as u32..part.end as u32;
                let scan =
                    Scan { sampler: &self.sampler, parent: &parent, key, neighbours, to_beat };
                found = if to_beat.is_perfect() { None } else { engine.scan(&[scan])?.remove(0) };
                let no_better =
                    found.as_ref().map_or(part.end, |better| better.index as usize) - part.start;
                problem.record_scan(no_better, found.as_ref()).map(|()| found.is_none())
            })?;
            Ok(match found {
                Some(better) => {
                    (Some(Program(better.program)), better.score.to_f64(), better.index + 1)
                }
                None => (None, score, k.0),
            })
        })
    }

    fn __reduce__<'py>(
        &self,
        python: Python<'py>,
    ) -> (Bound<'py, PyType>, (&'static str, String, u64), u64) {
        let arguments =
            (self.sampler.mutation().into(), self.sampler.grammar().to_string(), self.seed);
        (python.get_type::<Self>(), arguments, self.calls.load(Ordering::Relaxed))
    }

    fn __setstate__(&self, calls: u64) {
        self.calls.store(calls, Ordering::Relaxed);
    }
}
