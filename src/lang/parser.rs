//! Reads programs from text, by recursive descent.

use super::lexer::{Keyword, Token, next_token};
use super::node::Node;
use super::program::{too_deep, too_long};
use super::{Action, MAX_NESTING, MAX_TOKENS, Perception};
use super::{Program, SyntaxError};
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
    nodes: Vec<Node>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        let (token, span) = next_token(text, 0);
        Self { text, token, span, length: 0, nodes: Vec::new() }
    }

    fn program(&mut self) -> Parsed<Program> {
        self.length = 0;
        self.expect(Token::Keyword(Keyword::Def))?;
        self.expect(Token::Keyword(Keyword::Run))?;
        // Canonical text has about six bytes for each node.
        self.nodes.reserve((self.text.len() - self.span.start).min(1200) / 6);
        self.block('m', 0)?;
        Ok(Program { nodes: std::mem::take(&mut self.nodes) })
    }

    fn block(&mut self, letter: char, nesting: usize) -> Parsed<()> {
        if nesting > MAX_NESTING {
            return Err(self.error(too_deep()));
        }
        self.expect(Token::Open(letter))?;
        let (first, mut last) = (self.nodes.len(), None);
        while let start = self.nodes.len()
            && self.statement(nesting + 1)?
        {
            // A statement has a sequence node in front once another follows it.
            if let Some(last) = last {
                self.nodes.insert(last, Node::Sequence);
            }
            last = Some(start + usize::from(last.is_some()));
        }
        let is_empty = self.nodes.len() == first;
        let close = Token::Close(letter);
        if is_empty || self.token != close {
            let actions = Action::ALL.map(Action::name).join(", ");
            let or_close = if is_empty { String::new() } else { format!(" or {close}") };
            let expected = format!("a statement ({actions}, WHILE, REPEAT, IF, IFELSE){or_close}");
            return Err(self.expected(expected));
        }
        self.advance()
    }

    /// False if no statement starts here. Its blocks are `nesting` deep.
    fn statement(&mut self, nesting: usize) -> Parsed<bool> {
        let (node, letter) = match self.token {
            Token::Action(action) => return self.take(Node::Action(action)).map(|()| true),
            Token::Keyword(Keyword::While) => (Node::While, 'w'),
            Token::Keyword(Keyword::Repeat) => (Node::Repeat, 'r'),
            Token::Keyword(Keyword::If) => (Node::If, 'i'),
            Token::Keyword(Keyword::IfElse) => (Node::IfElse, 'i'),
            _ => return Ok(false),
        };
        self.take(node)?;
        if node == Node::Repeat { self.count() } else { self.condition() }?;
        self.block(letter, nesting)?;
        if node == Node::IfElse {
            self.expect(Token::Keyword(Keyword::Else))?;
            self.block('e', nesting)?;
        }
        Ok(true)
    }

    fn condition(&mut self) -> Parsed<()> {
        self.expect(Token::Open('c'))?;
        let mut closers = Vec::new();
        while self.token == Token::Keyword(Keyword::Not) {
            self.take(Node::Not)?;
            let is_bare = self.token == Token::Bare('(');
            self.expect(if is_bare { self.token } else { Token::Open('c') })?;
            closers.push(if is_bare { Token::Bare(')') } else { Token::Close('c') });
        }
        let Token::Perception(perception) = self.token else {
            let perceptions = Perception::ALL.map(Perception::name).join(", ");
            return Err(self.expected(format!("a condition ({perceptions}, not)")));
        };
        self.take(Node::Perception(perception))?;
        closers.iter().rev().try_for_each(|&closer| self.expect(closer))?;
        self.expect(Token::Close('c'))
    }

    fn count(&mut self) -> Parsed<()> {
        match self.token {
            Token::Count(Some(count)) => self.take(Node::Count(count)),
            Token::Count(None) => Err(self.expected(format!("a count of at most {}", u32::MAX))),
            _ => Err(self.expected(Token::Count(None))),
        }
    }

    /// Takes the token, which stands for this `node`.
    fn take(&mut self, node: Node) -> Parsed<()> {
        self.nodes.push(node);
        self.advance()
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
