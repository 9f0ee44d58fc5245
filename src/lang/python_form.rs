//! Programs as Python functions, which is how language models are asked to write them. See docs/inputs.md.

use super::program::{too_deep, too_long};
use super::{
    Action, Condition, MAX_NESTING, MAX_TOKENS, Perception, Program, Statement, SyntaxError,
};
use std::fmt::Write;
use std::ops::Range;

impl Program {
    /// The program as a Python function `run`.
    pub fn to_python(&self) -> String {
        let mut text = "def run():\n".to_owned();
        write_block(&self.statements(), 1, &mut text);
        text
    }

    /// Reads one such function, with or without a Markdown fence around it.
    ///
    /// # Errors
    /// If the text has anything that a Karel program cannot say, such as a variable or an `and`.
    pub fn from_python(text: &str) -> Result<Self, SyntaxError> {
        let mut reader = PythonReader::new(text);
        reader.advance_line();
        let program = reader.function()?;
        // A call of the function, as a script would end.
        if reader.eat_all(&["run", "(", ")"]) && reader.word().is_empty() {
            reader.advance_line();
        }
        if reader.indent.is_some() {
            return Err(reader.unexpected("the end of the program"));
        }
        Ok(program)
    }
}

fn write_block(block: &[Statement], depth: usize, text: &mut String) {
    let test = |condition: &Condition| {
        format!("{}{}()", "not ".repeat(condition.negations.into()), condition.perception.name())
    };
    for statement in block {
        let parts = match statement {
            Statement::Action(action) => vec![(format!("{}()", action.name()), &[][..])],
            Statement::While(condition, body) => {
                vec![(format!("while {}:", test(condition)), &body[..])]
            }
            Statement::Repeat(count, body) => {
                vec![(format!("for i in range({count}):"), &body[..])]
            }
            Statement::If(condition, then) => vec![(format!("if {}:", test(condition)), &then[..])],
            Statement::IfElse(condition, then, otherwise) => {
                vec![
                    (format!("if {}:", test(condition)), &then[..]),
                    ("else:".into(), &otherwise[..]),
                ]
            }
        };
        for (line, body) in parts {
            writeln!(text, "{:1$}{line}", "", 4 * depth).expect("a string takes any text");
            write_block(body, depth + 1, text);
        }
    }
}

/// Reads word by word within a line, and line by line by indentation.
struct PythonReader<'a> {
    text: &'a str,
    /// What is left of the current line, without its comment, and where the next line starts.
    rest: Range<usize>,
    next_line: usize,
    /// The current line's indentation, or `None` at the end of the text.
    indent: Option<&'a str>,
    statements: usize,
}

impl<'a> PythonReader<'a> {
    fn new(text: &'a str) -> Self {
        let next_line = text.len() - text.trim_start_matches('\u{feff}').len();
        Self { text, rest: 0..0, next_line, indent: None, statements: 0 }
    }

    /// Goes to the next line that has code.
    fn advance_line(&mut self) {
        while self.next_line < self.text.len() {
            let (start, rest) = (self.next_line, &self.text[self.next_line..]);
            let line = &rest[..rest.find(['\n', '\r']).unwrap_or(rest.len())];
            self.next_line += line.len() + 1;
            let code = line[..line.find('#').or(line.find("```")).unwrap_or(line.len())].trim_end();
            let indent = &code[..code.len() - code.trim_start().len()];
            if !code.is_empty() {
                (self.rest, self.indent) = (start + indent.len()..start + code.len(), Some(indent));
                return;
            }
        }
        (self.rest, self.indent) = (self.text.len()..self.text.len(), None);
    }

    /// The next name, number or symbol of the line, which is empty at its end.
    fn word(&self) -> &'a str {
        let rest = &self.text[self.rest.clone()];
        let length = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        &rest[..length.max(rest.chars().next().map_or(0, char::len_utf8))]
    }

    fn take(&mut self) {
        let after = &self.text[self.rest.start + self.word().len()..self.rest.end];
        self.rest.start = self.rest.end - after.trim_start().len();
    }

    fn eat(&mut self, word: &str) -> bool {
        let is_next = self.word() == word;
        if is_next {
            self.take();
        }
        is_next
    }

    /// Takes all these `words`, or none.
    fn eat_all(&mut self, words: &[&str]) -> bool {
        let start = self.rest.start;
        let has_all = words.iter().all(|word| self.eat(word));
        self.rest.start = if has_all { self.rest.start } else { start };
        has_all
    }

    fn expect(&mut self, words: &[&str]) -> Result<(), SyntaxError> {
        words.iter().try_for_each(|word| {
            self.eat(word).then_some(()).ok_or_else(|| self.unexpected(&format!("`{word}`")))
        })
    }

    fn fault(&self, message: String) -> SyntaxError {
        SyntaxError::new(self.text, self.rest.start..self.rest.start + self.word().len(), message)
    }

    fn unexpected(&self, expected: &str) -> SyntaxError {
        match self.word() {
            "" if self.indent.is_some() => {
                self.fault(format!("expected {expected}, found the end of the line"))
            }
            word => SyntaxError::unexpected(
                self.text,
                self.rest.start..self.rest.start + word.len(),
                expected,
            ),
        }
    }

    fn function(&mut self) -> Result<Program, SyntaxError> {
        let outer = self.indent.unwrap_or_default();
        self.expect(&["def", "run", "(", ")"])?;
        if self.eat("-") {
            self.expect(&[">", "None"])?;
        }
        let body = self.block(outer, 0)?;
        Program::from_statements(&body).map_err(|error| self.fault(error.to_string()))
    }

    /// Reads a colon and the block after it, for a header with this `outer` indentation.
    fn block(&mut self, outer: &str, depth: usize) -> Result<Vec<Statement>, SyntaxError> {
        if depth > MAX_NESTING {
            return Err(self.fault(too_deep()));
        }
        self.expect(&[":"])?;
        let mut block = Vec::new();
        if !self.word().is_empty() {
            return self.actions(&mut block).map(|()| block);
        }
        self.advance_line();
        let is_inside = |indent: &&str| indent.len() > outer.len() && indent.starts_with(outer);
        let indent =
            self.indent.filter(is_inside).ok_or_else(|| self.unexpected("an indented block"))?;
        while self.indent == Some(indent) {
            if self.eat("while") {
                block.push(Statement::While(self.condition(0)?, self.block(indent, depth + 1)?));
            } else if self.eat("for") {
                block.push(Statement::Repeat(self.count()?, self.block(indent, depth + 1)?));
            } else if self.eat("if") {
                block.push(self.branches(indent, depth + 1)?);
            } else {
                self.actions(&mut block)?;
            }
        }
        if self.indent.is_some_and(|next| !outer.starts_with(next)) {
            return Err(
                self.fault("this line's indentation matches that of no block around it".into())
            );
        }
        Ok(block)
    }

    /// Reads what follows an `if` or an `elif`.
    fn branches(&mut self, indent: &str, depth: usize) -> Result<Statement, SyntaxError> {
        let (condition, then) = (self.condition(0)?, self.block(indent, depth)?);
        Ok(if self.indent == Some(indent) && self.eat("else") {
            Statement::IfElse(condition, then, self.block(indent, depth)?)
        } else if self.indent == Some(indent) && self.eat("elif") {
            Statement::IfElse(condition, then, vec![self.branches(indent, depth + 1)?])
        } else {
            Statement::If(condition, then)
        })
    }

    /// Reads the rest of a line of actions.
    fn actions(&mut self, block: &mut Vec<Statement>) -> Result<(), SyntaxError> {
        loop {
            let action = Action::ALL.into_iter().find(|action| self.eat(action.name()));
            block.push(Statement::Action(
                action.ok_or_else(|| self.unexpected("an action, `while`, `for` or `if`"))?,
            ));
            self.statements += 1;
            if self.statements > MAX_TOKENS {
                return Err(self.fault(too_long()));
            }
            self.expect(&["(", ")"])?;
            let has_semicolon = self.eat(";");
            if self.word().is_empty() {
                self.advance_line();
                return Ok(());
            } else if !has_semicolon {
                return Err(self.unexpected("the end of the line"));
            }
        }
    }

    fn condition(&mut self, depth: usize) -> Result<Condition, SyntaxError> {
        if depth > MAX_NESTING {
            return Err(self.fault(too_deep()));
        }
        let condition = if self.eat("not") {
            let inner = self.condition(depth + 1)?;
            Condition { negations: inner.negations + 1, ..inner }
        } else if self.eat("(") {
            self.condition(depth + 1).and_then(|inner| self.expect(&[")"]).map(|()| inner))?
        } else {
            let perception =
                Perception::ALL.into_iter().find(|perception| self.eat(perception.name()));
            let perception = perception.ok_or_else(|| self.unexpected("a perception or `not`"))?;
            self.expect(&["(", ")"])?;
            Condition { perception, negations: 0 }
        };
        if matches!(self.word(), "and" | "or" | "=" | "!") {
            return Err(self
                .fault("a condition is one perception, with no `and`, `or` or comparison".into()));
        }
        Ok(condition)
    }

    /// Reads what follows a `for`.
    fn count(&mut self) -> Result<u32, SyntaxError> {
        if !self.word().starts_with(|c: char| c.is_alphabetic() || c == '_') {
            return Err(self.unexpected("a variable"));
        }
        self.take();
        self.expect(&["in", "range", "("])?;
        let count = self.word().parse().map_err(|_| self.unexpected("a count"))?;
        self.take();
        self.expect(&[")"]).map(|()| count)
    }
}
