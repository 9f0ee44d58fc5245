//! Canonical text: the tokens joined by single spaces.

use super::{Condition, Program, Statement};
use std::fmt::{Debug, Display, Formatter, Result};

/// A block in the brackets that carry its letter.
struct Block<'a>(char, &'a [Statement]);

impl Display for Block<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let Self(letter, statements) = self;
        write!(f, "{letter}( ")?;
        statements.iter().try_for_each(|statement| write!(f, "{statement} "))?;
        write!(f, "{letter})")
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut Formatter) -> Result {
        (0..self.negations).try_for_each(|_| f.write_str("not c( "))?;
        f.write_str(self.perception.name())?;
        (0..self.negations).try_for_each(|_| f.write_str(" c)"))
    }
}

impl Display for Statement {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Action(action) => f.write_str(action.name()),
            Self::While(condition, body) => {
                write!(f, "WHILE c( {condition} c) {}", Block('w', body))
            }
            Self::Repeat(count, body) => write!(f, "REPEAT R={count} {}", Block('r', body)),
            Self::If(condition, then) => write!(f, "IF c( {condition} c) {}", Block('i', then)),
            Self::IfElse(condition, then, otherwise) => {
                let (then, otherwise) = (Block('i', then), Block('e', otherwise));
                write!(f, "IFELSE c( {condition} c) {then} ELSE {otherwise}")
            }
        }
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "DEF run {}", Block('m', &self.statements()))
    }
}

impl Debug for Program {
    fn fmt(&self, f: &mut Formatter) -> Result {
        Display::fmt(self, f)
    }
}
