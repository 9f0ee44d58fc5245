//! Canonical text: the tokens joined by single spaces.

use super::listing::Listing;
use super::node::{Node, Reader};
use super::{Condition, Program, Statement};
use std::fmt::{Debug, Display, Formatter, Result, Write};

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
        write_condition(*self, f)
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

/// The alternate form, `{:#}`, has a statement on each line.
impl Display for Program {
    fn fmt(&self, f: &mut Formatter) -> Result {
        if f.alternate() {
            return f.write_str(&Listing::new(&[self.statements()]).lines.join("\n"));
        }
        // A formatter is slow to take many small pieces, and so is a syntax tree to build.
        let mut text = String::with_capacity(16 + 12 * self.nodes.len());
        text.push_str("DEF run m( ");
        write_block(&mut Reader(&self.nodes), &mut text, "m)")?;
        f.write_str(&text)
    }
}

/// Writes the block's statements and then its `closer`.
fn write_block(reader: &mut Reader, text: &mut String, closer: &str) -> Result {
    loop {
        let (more, node) = (reader.more_follow(), reader.node());
        let mut head = |keyword, opener| {
            text.push_str(keyword);
            write_condition(reader.condition(), text).map(|()| text.push_str(opener))
        };
        match node {
            Node::Action(action) => text.push_str(action.name()),
            Node::While => {
                head("WHILE c( ", " c) w( ").and_then(|()| write_block(reader, text, "w)"))?
            }
            Node::If => head("IF c( ", " c) i( ").and_then(|()| write_block(reader, text, "i)"))?,
            Node::IfElse => {
                head("IFELSE c( ", " c) i( ")?;
                write_block(reader, text, "i) ELSE e( ")?;
                write_block(reader, text, "e)")?;
            }
            _ => {
                write!(text, "REPEAT R={} r( ", reader.count())?;
                write_block(reader, text, "r)")?;
            }
        }
        text.push(' ');
        if !more {
            return text.write_str(closer);
        }
    }
}

fn write_condition(condition: Condition, text: &mut impl Write) -> Result {
    (0..condition.negations).try_for_each(|_| text.write_str("not c( "))?;
    text.write_str(condition.perception.name())?;
    (0..condition.negations).try_for_each(|_| text.write_str(" c)"))
}

impl Debug for Program {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "{self}")
    }
}
