//! Programs as the numbers of their tokens.

use super::Program;
use super::vocabulary::{Token, Vocabulary};
use crate::{Error, Result};
use itertools::Itertools;
use std::sync::LazyLock;

/// Whose numbering of the tokens is meant. The same numbers are another program in each.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray, strum::IntoStaticStr, strum::EnumMessage,
)]
#[strum(serialize_all = "kebab-case")]
pub enum TokenIds {
    /// That of LEAPS
    Leaps,
    /// That of the thesis's code, prog_policies
    ProgPolicies,
}

impl TokenIds {
    fn vocabulary(self) -> &'static Vocabulary {
        static BOTH: LazyLock<[Vocabulary; 2]> =
            LazyLock::new(|| [Vocabulary::leaps(0..=19), Vocabulary::prog_policies()]);
        &BOTH[self as usize]
    }

    /// The numbers of the tokens of `program`.
    ///
    /// # Errors
    /// If it has a count above 19.
    pub fn of(self, program: &Program) -> Result<Vec<u8>> {
        self.vocabulary().spell(program)
    }

    /// The program that these `ids` spell. Padding after it is ignored.
    ///
    /// # Errors
    /// If a number is no token, or the tokens are no program.
    pub fn program(self, ids: &[i64]) -> Result<Program> {
        let (vocabulary, name) = (self.vocabulary(), <&str>::from(self));
        let last = vocabulary.len() - 1;
        let token = |&id: &i64| {
            let token = Token::try_from(id).ok().filter(|&token| usize::from(token) <= last);
            token.ok_or_else(|| {
                Error::Content(format!("the tokens of {name} are 0 to {last}, and not {id}"))
            })
        };
        let mut tokens: Vec<Token> = ids.iter().map(token).try_collect()?;
        while tokens.pop_if(|token| Some(*token) == vocabulary.token("<pad>")).is_some() {}
        Ok(vocabulary.text(&tokens).parse()?)
    }
}
