//! Drawing a data set's programs.

use super::Rule;
use crate::lang::node::{Node, Slot};
use crate::lang::{Action, Condition, Grammar, Mutation, Program, Sampler, Statement};
use itertools::Itertools;
use rand::Rng;

/// HPRL drops a program in which so many tokens in a row stand twice.
const REPEATED_RUN: usize = 9;

impl Rule {
    /// The rule's grammar with the `changes` of a grammar file.
    ///
    /// # Errors
    /// If they make no grammar.
    pub fn grammar(self, changes: &str) -> crate::Result<Grammar> {
        let base = match self {
            Self::Leaps | Self::Thesis => "",
            Self::Hprl => {
                "statements = { sequence = 40, action = 30 }
                 counts = { min = 2, max = 5 }
                 limits = { tokens = 40 }"
            }
        };
        Grammar::over(base, changes)
    }

    /// `None` if the rule drops what it drew.
    pub(in crate::latent) fn draw(self, grammar: &Grammar, rng: &mut impl Rng) -> Option<Program> {
        if self == Self::Thesis {
            return Some(Sampler::new(Mutation::Deep).with_grammar(grammar.clone()).sample(rng));
        }
        // Both trainers keep a place for one token of padding.
        let most_tokens = grammar.limits.tokens as usize - 1;
        let mut body = Levels { grammar, rng, nodes_left: 2 * most_tokens }.block(0)?;
        if self == Self::Hprl {
            body = tidied(body)?;
        }
        let program = Program::from_statements(&body).ok()?;
        let is_kept = program.token_count() <= most_tokens
            && (self == Self::Leaps || !repeats_itself(&program));
        is_kept.then_some(program)
    }
}

/// LEAPS's way to grow a program, in which a sequence too puts its children a level down.
struct Levels<'a, R> {
    grammar: &'a Grammar,
    rng: &'a mut R,
    /// Stops a draw that is far too long.
    nodes_left: usize,
}

impl<R: Rng> Levels<'_, R> {
    fn block(&mut self, level: u32) -> Option<Vec<Statement>> {
        self.nodes_left = self.nodes_left.checked_sub(1)?;
        let node = match level < self.grammar.limits.nesting {
            true => self.grammar.draw_node(self.rng, Slot::Block, true),
            false => self.grammar.draw_node(self.rng, Slot::Statement, false),
        };
        let below = level + 1;
        Some(vec![match node {
            Node::Sequence => return Some([self.block(below)?, self.block(below)?].concat()),
            Node::Action(action) => Statement::Action(action),
            Node::While => Statement::While(self.condition(), self.block(below)?),
            Node::If => Statement::If(self.condition(), self.block(below)?),
            Node::IfElse => {
                Statement::IfElse(self.condition(), self.block(below)?, self.block(below)?)
            }
            _ => match self.grammar.draw_node(self.rng, Slot::Count, false) {
                Node::Count(count) => Statement::Repeat(count, self.block(below)?),
                other => unreachable!("{other:?} as a count"),
            },
        }])
    }

    fn condition(&mut self) -> Condition {
        match self.grammar.draw_node(self.rng, Slot::Condition, false) {
            Node::Perception(perception) => Condition { perception, negations: 0 },
            _ => match self.grammar.draw_node(self.rng, Slot::Perception, false) {
                Node::Perception(perception) => Condition { perception, negations: 1 },
                other => unreachable!("{other:?} as a perception"),
            },
        }
    }
}

/// Deletes each action that the next one undoes. `None` if a `WHILE` then holds just a pick or put.
fn tidied(block: Vec<Statement>) -> Option<Vec<Statement>> {
    use Action::{PickMarker, PutMarker, TurnLeft, TurnRight};
    use Statement::{If, IfElse, Repeat, While};
    let mut kept = Vec::new();
    for statement in block {
        let statement = match statement {
            Statement::Action(action) => {
                let undoes = |last: &mut Statement| {
                    let &mut Statement::Action(last) = last else { return false };
                    let pairs = [[TurnLeft, TurnRight], [PickMarker, PutMarker]];
                    pairs.contains(&[last, action]) || pairs.contains(&[action, last])
                };
                while kept.pop_if(undoes).is_some() {}
                Statement::Action(action)
            }
            While(test, body) => match tidied(body)? {
                body if matches!(body[..], [Statement::Action(PickMarker | PutMarker)]) => {
                    return None;
                }
                body => While(test, body),
            },
            Repeat(count, body) => Repeat(count, tidied(body)?),
            If(test, then) => If(test, tidied(then)?),
            IfElse(test, then, otherwise) => IfElse(test, tidied(then)?, tidied(otherwise)?),
        };
        kept.push(statement);
    }
    Some(kept)
}

fn repeats_itself(program: &Program) -> bool {
    !program.to_string().split(' ').collect_vec().windows(REPEATED_RUN).all_unique()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn program(body: &str) -> Program {
        format!("DEF run m( {body} m)").parse().unwrap()
    }

    #[test]
    fn hprl_deletes_undone_actions_and_drops_idle_loops_and_repetition() {
        let tidy = |body| tidied(program(body).statements());
        let expected = program("turnRight move putMarker").statements();
        assert_eq!(tidy("turnLeft turnLeft turnRight move pickMarker putMarker"), Some(expected));
        assert_eq!(tidy("WHILE c( frontIsClear c) w( putMarker pickMarker w)"), None);
        assert!(repeats_itself(&program(&"move ".repeat(10))));
        assert!(!repeats_itself(&program(&"move ".repeat(9))));
    }
}
