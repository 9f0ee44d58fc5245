//! Reads programs from text, by recursive descent.

use super::lexer::{Token, next_token};
use super::program::{too_deep, too_long};
use super::{Action, Condition, MAX_NESTING, MAX_TOKENS, Perception};
use super::{Program, Statement, SyntaxError};
use std::fmt::Display;
use std::ops::Range;

type Parsed<T> = Result<T, SyntaxError>;

/// Reads one program or more, which follow one another.
pub(super) fn parse_all(text: &str) -> Parsed<Vec<Program>> {
    let mut parser = Parser::new(text);
    let mut programs = vec![parser.program()?];
    while parser.token != Token::End {
        programs.push(parser.program()?);
    }
    Ok(programs)
}

impl std::str::FromStr for Program {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Parsed<Self> {
        let mut parser = Parser::new(text);
        let program = parser.program()?;
        match parser.token {
            Token::End => Ok(program),
            _ => Err(parser.expected(Token::End)),
        }
    }
}

struct Parser<'a> {
    text: &'a str,
    /// The next token to be read, and its bytes.
    token: Token,
    span: Range<usize>,
    /// The tokens read of the current program.
    length: usize,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        let (token, span) = next_token(text, 0);
        Self { text, token, span, length: 0 }
    }

    fn program(&mut self) -> Parsed<Program> {
        self.length = 0;
        self.expect(Token::Keyword("DEF"))?;
        self.expect(Token::Keyword("run"))?;
        let body = self.block('m', 0)?;
        Ok(Program::from_statements(&body).expect("the parser keeps to the same limits"))
    }

    fn block(&mut self, letter: char, nesting: usize) -> Parsed<Vec<Statement>> {
        if nesting > MAX_NESTING {
            return Err(self.error(too_deep()));
        }
        self.expect(Token::Open(letter))?;
        let mut block = Vec::new();
        while let Some(statement) = self.statement(nesting + 1)? {
            block.push(statement);
        }
        let close = Token::Close(letter);
        if block.is_empty() || self.token != close {
            let actions = Action::ALL.map(Action::name).join(", ");
            let or_close = if block.is_empty() { String::new() } else { format!(" or {close}") };
            let expected = format!("a statement ({actions}, WHILE, REPEAT, IF, IFELSE){or_close}");
            return Err(self.expected(expected));
        }
        self.advance()?;
        Ok(block)
    }

    /// `None` if no statement starts here. Its blocks are `nesting` deep.
    fn statement(&mut self, nesting: usize) -> Parsed<Option<Statement>> {
        Ok(Some(match self.token {
            Token::Action(action) => {
                self.advance()?;
                Statement::Action(action)
            }
            Token::Keyword("WHILE") => {
                Statement::While(self.keyword_and_condition()?, self.block('w', nesting)?)
            }
            Token::Keyword("REPEAT") => {
                Statement::Repeat(self.keyword_and_count()?, self.block('r', nesting)?)
            }
            Token::Keyword("IF") => {
                Statement::If(self.keyword_and_condition()?, self.block('i', nesting)?)
            }
            Token::Keyword("IFELSE") => {
                let (condition, then) = (self.keyword_and_condition()?, self.block('i', nesting)?);
                self.expect(Token::Keyword("ELSE"))?;
                Statement::IfElse(condition, then, self.block('e', nesting)?)
            }
            _ => return Ok(None),
        }))
    }

    fn keyword_and_condition(&mut self) -> Parsed<Condition> {
        self.advance()?;
        self.expect(Token::Open('c'))?;
        let mut closers = vec![Token::Close('c')];
        while self.token == Token::Keyword("not") {
            self.advance()?;
            let is_bare = self.token == Token::Bare('(');
            self.expect(if is_bare { self.token } else { Token::Open('c') })?;
            closers.push(if is_bare { Token::Bare(')') } else { Token::Close('c') });
        }
        let Token::Perception(perception) = self.token else {
            let perceptions = Perception::ALL.map(Perception::name).join(", ");
            return Err(self.expected(format!("a condition ({perceptions}, not)")));
        };
        self.advance()?;
        closers.iter().rev().try_for_each(|&closer| self.expect(closer))?;
        Ok(Condition { perception, negations: closers.len() as u16 - 1 })
    }

    fn keyword_and_count(&mut self) -> Parsed<u32> {
        self.advance()?;
        match self.token {
            Token::Count(Some(count)) => self.advance().map(|()| count),
            Token::Count(None) => Err(self.expected(format!("a count of at most {}", u32::MAX))),
            _ => Err(self.expected(Token::Count(None))),
        }
    }

    fn expect(&mut self, token: Token) -> Parsed<()> {
        if self.token == token { self.advance() } else { Err(self.expected(token)) }
    }

    fn advance(&mut self) -> Parsed<()> {
        self.length += 1;
        if self.length > MAX_TOKENS {
            return Err(self.error(too_long()));
        }
        (self.token, self.span) = next_token(self.text, self.span.end);
        Ok(())
    }

    fn expected(&self, what: impl Display) -> SyntaxError {
        SyntaxError::unexpected(self.text, self.span.clone(), what)
    }

    fn error(&self, message: String) -> SyntaxError {
        SyntaxError::new(self.text, self.span.clone(), message)
    }
}
