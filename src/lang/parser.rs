//! Reads programs from text, by recursive descent.

use super::lexer::{Keyword, Token, next_token};
use super::node::Node;
use super::program::{too_deep, too_long};
use super::{Action, MAX_NESTING, MAX_TOKENS, Perception};
use super::{Program, SyntaxError};
use std::fmt::Display;
use std::ops::Range;

type Parsed<T> = Result<T, SyntaxError>;

/// As code spells them. Prose may well go on with "If" or "Move".
const STATEMENT_WORDS: [&str; 10] = [
    "move",
    "turnLeft",
    "turnRight",
    "pickMarker",
    "putMarker",
    "WHILE",
    "REPEAT",
    "IF",
    "IFELSE",
    "ELSE",
];

/// Reads one program or more, which follow one another.
pub(super) fn parse_all(text: &str) -> Parsed<Vec<Program>> {
    let mut parser = Parser::new(text);
    let mut programs = vec![parser.program()?];
    while parser.token != Token::End {
        programs.push(parser.program()?);
    }
    Ok(programs)
}

/// Reads the program at the start of `text`, whatever follows it. Slips that have only one meaning are mended,
/// and each is returned with its place.
pub(super) fn parse_leniently(text: &str) -> Parsed<(Program, Vec<SyntaxError>)> {
    let mut parser = Parser { repairs: Some(Vec::new()), ..Parser::new(text) };
    let program = parser.program()?;
    Ok((program, parser.repairs.unwrap_or_default()))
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
    /// `None` unless it is lenient.
    repairs: Option<Vec<SyntaxError>>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        let (token, span) = next_token(text, 0);
        Self { text, token, span, length: 0, nodes: Vec::new(), repairs: None }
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
        if is_empty || (self.token != close && !self.mends_bracket(close)) {
            let actions = Action::ALL.map(Action::name).join(", ");
            let or_close = if is_empty { String::new() } else { format!(" or {close}") };
            let expected = format!("a statement ({actions}, WHILE, REPEAT, IF, IFELSE){or_close}");
            return Err(self.expected(expected));
        }
        if nesting > 0 || self.repairs.is_none() {
            return self.advance();
        }
        // What follows is prose, unless a bracket too many has ended the program early.
        let (next, span) = next_token(self.text, self.span.end);
        let is_whole_word = !self.text[span.end..].starts_with(char::is_alphanumeric);
        let is_code = matches!(next, Token::Close(_) | Token::Bare(')'))
            || STATEMENT_WORDS.iter().any(|word| self.text[span.clone()] == **word);
        if is_code
            && is_whole_word
            && (self.token != close || !self.text[self.span.end..span.start].contains("\n\n"))
        {
            return Err(self.error("the program ends here, but its code goes on".into()));
        }
        Ok(())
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
        let index = self.nodes.len();
        self.take(node)?;
        if node == Node::Repeat { self.count() } else { self.condition() }?;
        self.block(letter, nesting)?;
        let has_else = self.token == Token::Keyword(Keyword::Else);
        match (node, has_else) {
            (Node::If, true) if self.mends("an IF with an ELSE is read as IFELSE") => {
                self.nodes[index] = Node::IfElse
            }
            (Node::IfElse, false) if self.mends("an IFELSE with no ELSE is read as IF") => {
                self.nodes[index] = Node::If
            }
            _ => {}
        }
        if self.nodes[index] == Node::IfElse {
            self.expect(Token::Keyword(Keyword::Else))?;
            self.block('e', nesting)?;
        }
        Ok(true)
    }

    fn condition(&mut self) -> Parsed<()> {
        let (outermost, mut closers) = (self.open_condition()?, Vec::new());
        while self.token == Token::Keyword(Keyword::Not) {
            self.take(Node::Not)?;
            if self.token == Token::Bare('(') {
                closers.push(self.advance().map(|()| Token::Bare(')'))?);
            } else {
                closers.extend(self.open_condition()?);
            }
        }
        let Token::Perception(perception) = self.token else {
            let perceptions = Perception::ALL.map(Perception::name).join(", ");
            return Err(self.expected(format!("a condition ({perceptions}, not)")));
        };
        self.take(Node::Perception(perception))?;
        closers.into_iter().rev().chain(outermost).try_for_each(|closer| self.expect(closer))
    }

    /// Returns the bracket that has to close it.
    fn open_condition(&mut self) -> Parsed<Option<Token>> {
        let is_bare = matches!(self.token, Token::Perception(_) | Token::Keyword(Keyword::Not));
        if is_bare && self.mends("a condition is put in `c( c)`") {
            return Ok(None);
        }
        self.expect(Token::Open('c')).map(|()| Some(Token::Close('c')))
    }

    fn count(&mut self) -> Parsed<()> {
        match self.token {
            Token::Count(Some(count)) => self.take(Node::Count(count)),
            Token::Count(None) => Err(self.expected(format!("a count of at most {}", u32::MAX))),
            _ => match self.text[self.span.clone()].parse() {
                Ok(count) if self.mends("a count is given its `R=`") => {
                    self.take(Node::Count(count))
                }
                _ => Err(self.expected(Token::Count(None))),
            },
        }
    }

    /// Takes the token, which stands for this `node`.
    fn take(&mut self, node: Node) -> Parsed<()> {
        self.nodes.push(node);
        self.advance()
    }

    fn expect(&mut self, token: Token) -> Parsed<()> {
        if self.token == token || self.mends_bracket(token) {
            self.advance()
        } else {
            Err(self.expected(token))
        }
    }

    /// Notes a repair at the token, if it is lenient.
    #[cold]
    fn mends(&mut self, repair: impl Display) -> bool {
        let (text, span) = (self.text, self.span.clone());
        self.repairs
            .as_mut()
            .map(|repairs| repairs.push(SyntaxError::new(text, span, repair.to_string())))
            .is_some()
    }

    /// Takes a bracket with the wrong letter, or with none, for the `wanted` one.
    #[cold]
    fn mends_bracket(&mut self, wanted: Token) -> bool {
        let opens = |token| match token {
            Token::Open(_) | Token::Bare('(') => Some(true),
            Token::Close(_) | Token::Bare(')') => Some(false),
            _ => None,
        };
        let found = self.token;
        opens(wanted).is_some()
            && opens(wanted) == opens(found)
            && self.mends(format_args!("{found} is read as {wanted}"))
    }

    /// Passes over punctuation that other languages have.
    #[cold]
    fn skip_punctuation(&mut self) {
        loop {
            let (after, span) = next_token(self.text, self.span.end);
            let end = match (self.token, &self.text[self.span.clone()]) {
                (Token::Bare('('), _) if after == Token::Bare(')') => span.end,
                (Token::Unknown, ";" | "," | "\"" | "'") => self.span.end,
                _ => return,
            };
            // The count keeps the repairs of any text few.
            self.length += 1;
            if self.length > MAX_TOKENS {
                return;
            }
            self.mends(format!("`{}` is left out", &self.text[self.span.start..end]));
            (self.token, self.span) = next_token(self.text, end);
        }
    }

    fn advance(&mut self) -> Parsed<()> {
        self.length += 1;
        if self.length > MAX_TOKENS {
            return Err(self.error(too_long()));
        }
        (self.token, self.span) = next_token(self.text, self.span.end);
        if self.repairs.is_some() {
            self.skip_punctuation();
        }
        Ok(())
    }

    fn expected(&self, what: impl Display) -> SyntaxError {
        SyntaxError::unexpected(self.text, self.span.clone(), what)
    }

    fn error(&self, message: String) -> SyntaxError {
        SyntaxError::new(self.text, self.span.clone(), message)
    }
}
