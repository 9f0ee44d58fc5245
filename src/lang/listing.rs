//! A program laid out with one statement a line.

use super::Statement;

/// The lines of some programs, which parse back to them.
pub(crate) struct Listing {
    pub lines: Vec<String>,
    /// The line on which each statement, known by its address, starts.
    starts: std::collections::HashMap<*const Statement, usize>,
}

impl Listing {
    pub fn new(bodies: &[Vec<Statement>]) -> Self {
        let mut listing = Self { lines: Vec::new(), starts: Default::default() };
        bodies.iter().for_each(|body| listing.block("DEF run".into(), 'm', body, 0));
        listing
    }

    /// The index of the line of a statement of the listed bodies.
    pub fn line_of(&self, statement: *const Statement) -> usize {
        self.starts[&statement]
    }

    fn block(&mut self, head: String, letter: char, block: &[Statement], depth: usize) {
        self.line(depth, format!("{head} {letter}("));
        for statement in block {
            self.starts.insert(statement, self.lines.len());
            let depth = depth + 1;
            match statement {
                Statement::Action(action) => self.line(depth, action.name().into()),
                Statement::While(test, body) => {
                    self.block(format!("WHILE c( {test} c)"), 'w', body, depth)
                }
                Statement::Repeat(count, body) => {
                    self.block(format!("REPEAT R={count}"), 'r', body, depth)
                }
                Statement::If(test, then) => {
                    self.block(format!("IF c( {test} c)"), 'i', then, depth)
                }
                Statement::IfElse(test, then, otherwise) => {
                    self.block(format!("IFELSE c( {test} c)"), 'i', then, depth);
                    self.block("ELSE".into(), 'e', otherwise, depth);
                }
            }
        }
        self.line(depth, format!("{letter})"));
    }

    fn line(&mut self, depth: usize, text: String) {
        self.lines.push("  ".repeat(depth) + &text);
    }
}
