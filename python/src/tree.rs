//! Syntax trees as the data classes of `karel_gpu.tree`.

use crate::convert::{Count, one_or_more};
use crate::errors::{Result, invalid};
use itertools::Itertools;
use karel_gpu::lang::{Action, Condition, MAX_NESTING, MAX_TOKENS, Perception, Statement};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};
use std::cell::Cell;

pub fn write<'py>(python: Python<'py>, block: &[Statement]) -> PyResult<Bound<'py, PyTuple>> {
    write_block(&python.import("karel_gpu.tree")?, block)
}

fn write_block<'py>(
    classes: &Bound<'py, PyModule>,
    block: &[Statement],
) -> PyResult<Bound<'py, PyTuple>> {
    let name = |name| PyString::new(classes.py(), name).into_any();
    let test = |condition: &Condition| {
        (0..condition.negations).try_fold(name(condition.perception.name()), |inner, _| {
            classes.call_method1("Not", (inner,))
        })
    };
    let inner = |block| write_block(classes, block);
    let node = |statement| match statement {
        &Statement::Action(action) => Ok(name(action.name())),
        Statement::While(condition, body) => {
            classes.call_method1("While", (test(condition)?, inner(body)?))
        }
        Statement::Repeat(count, body) => classes.call_method1("Repeat", (count, inner(body)?)),
        Statement::If(condition, then) => {
            classes.call_method1("If", (test(condition)?, inner(then)?))
        }
        Statement::IfElse(condition, then, otherwise) => {
            classes.call_method1("IfElse", (test(condition)?, inner(then)?, inner(otherwise)?))
        }
    };
    PyTuple::new(classes.py(), block.iter().map(node).collect::<PyResult<Vec<_>>>()?)
}

pub fn read(block: &Bound<PyAny>) -> Result<Vec<Statement>> {
    TreeReader { classes: block.py().import("karel_gpu.tree")?, nodes: Cell::new(0) }
        .block(block, 0)
}

struct TreeReader<'py> {
    classes: Bound<'py, PyModule>,
    /// A tree that shares its branches can be far larger than it looks.
    nodes: Cell<usize>,
}

impl<'py> TreeReader<'py> {
    fn is(&self, node: &Bound<'py, PyAny>, class: &str) -> PyResult<bool> {
        node.is_instance(&self.classes.getattr(class)?)
    }

    fn count_node(&self, depth: usize) -> Result<()> {
        self.nodes.set(self.nodes.get() + 1);
        if self.nodes.get() > MAX_TOKENS || depth > MAX_NESTING {
            return invalid(format!(
                "a program may have at most {MAX_TOKENS} tokens, nested {MAX_NESTING} deep"
            ));
        }
        Ok(())
    }

    fn block(&self, block: &Bound<'py, PyAny>, depth: usize) -> Result<Vec<Statement>> {
        one_or_more(block, MAX_TOKENS, |node| self.statement(node, depth))
    }

    fn statement(&self, node: &Bound<'py, PyAny>, depth: usize) -> Result<Statement> {
        self.count_node(depth)?;
        let (test, block) = (
            || self.condition(&node.getattr("condition")?, 0),
            |name| self.block(&node.getattr(name)?, depth + 1),
        );
        Ok(if self.is(node, "While")? {
            Statement::While(test()?, block("body")?)
        } else if self.is(node, "Repeat")? {
            Statement::Repeat(node.getattr("count")?.extract::<Count<u32>>()?.0, block("body")?)
        } else if self.is(node, "If")? {
            Statement::If(test()?, block("body")?)
        } else if self.is(node, "IfElse")? {
            Statement::IfElse(test()?, block("body")?, block("otherwise")?)
        } else {
            Statement::Action(named(node, "a statement", Action::ALL, Action::name)?)
        })
    }

    fn condition(&self, node: &Bound<'py, PyAny>, negations: u16) -> Result<Condition> {
        self.count_node(negations.into())?;
        if self.is(node, "Not")? {
            return self.condition(&node.getattr("condition")?, negations + 1);
        }
        Ok(Condition {
            perception: named(node, "a condition", Perception::ALL, Perception::name)?,
            negations,
        })
    }
}

fn named<T: Copy>(
    node: &Bound<PyAny>,
    what: &str,
    all: [T; 5],
    name: fn(T) -> &'static str,
) -> Result<T> {
    let Ok(text) = node.extract::<String>() else {
        return Err(PyTypeError::new_err(format!(
            "expected {what}, not {}",
            node.get_type().name()?
        ))
        .into());
    };
    let unknown =
        || invalid(format!("{text:?} is none of {}", all.into_iter().map(name).join(", ")));
    all.into_iter().find(|&leaf| name(leaf) == text).map_or_else(unknown, Ok)
}
