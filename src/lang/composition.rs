//! Programs that run one after another in one world.

use super::Program;
use super::parser::parse_all;
use crate::error::check_count;
use crate::{Error, Result};
use itertools::Itertools;
use std::fmt;

/// The most programs that may be composed.
pub const MAX_COMPOSED: usize = 100;

/// A list of programs as one policy, such as HPRL finds. Its text has a program on each line.
#[derive(
    Clone, PartialEq, Eq, Hash, serde_with::SerializeDisplay, serde_with::DeserializeFromStr,
)]
pub struct Composition(Vec<Program>);

impl Composition {
    /// The `programs` in this order.
    ///
    /// # Errors
    /// If there are none, or more than [`MAX_COMPOSED`].
    pub fn new(programs: Vec<Program>) -> Result<Self> {
        check_count("the number of composed programs", programs.len() as u64, MAX_COMPOSED as u64)?;
        Ok(Self(programs))
    }

    /// The programs.
    pub fn into_programs(self) -> Vec<Program> {
        self.0
    }
}

impl From<Program> for Composition {
    fn from(program: Program) -> Self {
        Self(vec![program])
    }
}

impl std::ops::Deref for Composition {
    type Target = [Program];

    fn deref(&self) -> &[Program] {
        &self.0
    }
}

impl std::str::FromStr for Composition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::new(parse_all(text)?)
    }
}

impl fmt::Display for Composition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self[..] {
            [program] => program.fmt(f),
            programs => programs.iter().format("\n").fmt(f),
        }
    }
}

impl fmt::Debug for Composition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
