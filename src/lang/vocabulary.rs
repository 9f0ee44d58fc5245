//! The tokens that a model knows, and programs spelled in them.

use super::node::Node;
use super::{Action, Perception, Program};
use crate::{Error, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

/// A token's index in its vocabulary.
pub type Token = u8;

/// The mask keeps a set of tokens in 64 bits.
pub const MAX_TOKENS: usize = 64;

const LEAPS: [&str; 2] = [
    "DEF run m( m) move turnRight turnLeft pickMarker putMarker r( r)",
    "REPEAT c( c) i( i) e( e) IF IFELSE ELSE frontIsClear leftIsClear rightIsClear markersPresent \
     noMarkersPresent not w( w) WHILE <pad>",
];
const PROG_POLICIES: [&str; 2] = [
    "DEF run m( m) WHILE c( c) w( w) IF i( i) IFELSE ELSE e( e) REPEAT r( r) not move turnLeft \
     turnRight pickMarker putMarker frontIsClear leftIsClear rightIsClear markersPresent \
     noMarkersPresent",
    "<pad>",
];

/// What a token adds to a syntax tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Statement(Node),
    /// Part of a condition, or a count.
    Operand(Node),
    OpensBlock,
    ClosesBlock,
    Punctuation,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Vocabulary {
    words: Vec<String>,
    roles: Vec<Role>,
}

impl Vocabulary {
    /// In LEAPS's order, with these `REPEAT` counts.
    pub fn leaps(counts: RangeInclusive<u32>) -> Self {
        Self::around(LEAPS, counts)
    }

    pub fn prog_policies() -> Self {
        Self::around(PROG_POLICIES, 0..=19)
    }

    fn around([before, after]: [&str; 2], counts: RangeInclusive<u32>) -> Self {
        let counts = counts.map(|count| format!("R={count}")).join(" ");
        Self::of(format!("{before} {counts} {after}").split(' ').map(String::from).collect())
    }

    fn of(words: Vec<String>) -> Self {
        Self { roles: words.iter().map(|word| role(word)).collect(), words }
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    pub(crate) fn roles(&self) -> &[Role] {
        &self.roles
    }

    pub fn token(&self, word: &str) -> Option<Token> {
        self.words.iter().position(|known| known == word).map(|index| index as Token)
    }

    pub fn spell(&self, program: &Program) -> Result<Vec<Token>> {
        let unknown = |word: &str| {
            let counts = self.words.iter().filter(|word| word.starts_with("R="));
            let counts = counts.format(" ");
            Error::Content(format!("the vocabulary has no `{word}`, only {counts}"))
        };
        let text = program.to_string();
        text.split(' ').map(|word| self.token(word).ok_or_else(|| unknown(word))).collect()
    }

    pub fn text(&self, tokens: &[Token]) -> String {
        tokens.iter().map(|&token| &self.words[usize::from(token)]).join(" ")
    }

    /// For `tokens` that the mask allows. `None` if they stop short or have an empty block.
    pub fn program(&self, tokens: &[Token]) -> Option<Program> {
        let mut nodes = Vec::with_capacity(tokens.len());
        // For each open block, the node at which its latest statement starts.
        let mut blocks: Vec<Option<usize>> = Vec::new();
        for &token in tokens {
            match self.roles[usize::from(token)] {
                Role::Statement(node) => {
                    let latest = blocks.last_mut()?;
                    if let Some(start) = *latest {
                        nodes.insert(start, Node::Sequence);
                    }
                    *latest = Some(nodes.len());
                    nodes.push(node);
                }
                Role::Operand(node) => nodes.push(node),
                Role::OpensBlock => blocks.push(None),
                Role::ClosesBlock => drop(blocks.pop()??),
                Role::Punctuation => {}
            }
        }
        (blocks.is_empty() && !nodes.is_empty()).then_some(Program { nodes })
    }
}

fn role(word: &str) -> Role {
    let action = Action::ALL.into_iter().find(|action| action.name() == word);
    let perception = Perception::ALL.into_iter().find(|perception| perception.name() == word);
    let count = word.strip_prefix("R=").and_then(|digits| digits.parse().ok());
    let operand = perception.map(Node::Perception).or(count.map(Node::Count));
    let leaf = action.map(Node::Action).map(Role::Statement).or(operand.map(Role::Operand));
    leaf.unwrap_or(match word {
        "WHILE" => Role::Statement(Node::While),
        "REPEAT" => Role::Statement(Node::Repeat),
        "IF" => Role::Statement(Node::If),
        "IFELSE" => Role::Statement(Node::IfElse),
        "not" => Role::Operand(Node::Not),
        "m(" | "w(" | "r(" | "i(" | "e(" => Role::OpensBlock,
        "m)" | "w)" | "r)" | "i)" | "e)" => Role::ClosesBlock,
        _ => Role::Punctuation,
    })
}

impl TryFrom<Vec<String>> for Vocabulary {
    type Error = String;

    fn try_from(words: Vec<String>) -> Result<Self, String> {
        if words.len() > MAX_TOKENS {
            return Err(format!("the vocabulary has over {MAX_TOKENS} tokens"));
        }
        let vocabulary = Self::of(words);
        let mut needed = LEAPS.iter().flat_map(|words| words.split(' '));
        if let Some(word) = needed.find(|word| vocabulary.token(word).is_none()) {
            return Err(format!("the vocabulary lacks `{word}`"));
        }
        let has_count = vocabulary.roles.iter().any(|r| matches!(r, Role::Operand(Node::Count(_))));
        if !has_count || !vocabulary.words.iter().all_unique() {
            return Err("the vocabulary needs distinct tokens, with a count among them".into());
        }
        Ok(vocabulary)
    }
}

impl From<Vocabulary> for Vec<String> {
    fn from(vocabulary: Vocabulary) -> Self {
        vocabulary.words
    }
}
