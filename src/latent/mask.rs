//! Which tokens may come next: a pushdown automaton in tables, which kernels/decode.wgsl reads too.
//!
//! The stack holds *goals*. The one on top allows a set of tokens. Reading one removes that goal,
//! unless it is a block that goes on, and then adds the goals that the token opens.

use super::Architecture;
use crate::lang::node::Node;
use crate::lang::vocabulary::{Role, Token};

pub type Goal = u8;

/// The most goals that a token opens, which `IFELSE` does.
pub const MAX_OPENED: usize = 8;

pub struct Mask {
    /// For each goal, a bit for each token that it allows. Goal t allows just token t.
    pub allowed: Vec<u64>,
    /// For each goal of a block, the goal of that block's rest.
    pub rest: Vec<Option<Goal>>,
    /// For each token, the goals that it opens, the last first.
    pub opened: Vec<Vec<Goal>>,
    pub closers: u64,
    /// `DEF`, which the decoder is given.
    pub first: Token,
}

impl Mask {
    pub fn new(architecture: &Architecture) -> Self {
        let vocabulary = &architecture.vocabulary;
        let token = |word: &str| vocabulary.token(word).expect("every vocabulary has the keywords");
        let with_role = |wanted: fn(Role) -> bool| {
            (0..)
                .zip(vocabulary.roles())
                .map(|(t, &role)| u64::from(wanted(role)) << t)
                .sum::<u64>()
        };
        let mut mask = Self {
            allowed: (0..vocabulary.len()).map(|token| 1 << token).collect(),
            rest: vec![None; vocabulary.len()],
            opened: vec![Vec::new(); vocabulary.len()],
            closers: with_role(|role| role == Role::ClosesBlock),
            first: token("DEF"),
        };
        let counts = with_role(|role| matches!(role, Role::Operand(Node::Count(_))));
        let conditions = with_role(|role| matches!(role, Role::Operand(_))) & !counts;
        let statements = with_role(|role| matches!(role, Role::Statement(_)));
        let (count, condition) = (mask.add(counts, None), mask.add(conditions, None));
        let [m, w, r, i, e] = ['m', 'w', 'r', 'i', 'e'].map(|letter| {
            let or_closer = statements | 1 << token(&format!("{letter})"));
            let rest = mask.allowed.len() as Goal;
            mask.add(or_closer, Some(rest));
            let start =
                if architecture.empty_blocks { rest } else { mask.add(statements, Some(rest)) };
            [token(&format!("{letter}(")), start]
        });
        let test = [token("c("), condition, token("c)")];
        for (word, goals) in [
            ("DEF", [&[token("run")][..], &m].concat()),
            ("WHILE", [&test[..], &w].concat()),
            ("REPEAT", [&[count][..], &r].concat()),
            ("IF", [&test[..], &i].concat()),
            ("IFELSE", [&test[..], &i, &[token("ELSE")], &e].concat()),
            ("not", test.to_vec()),
        ] {
            mask.opened[usize::from(token(word))] = goals.into_iter().rev().collect();
        }
        mask
    }

    fn add(&mut self, allowed: u64, rest: Option<Goal>) -> Goal {
        self.allowed.push(allowed);
        self.rest.push(rest);
        (self.allowed.len() - 1) as Goal
    }

    /// The stack after `DEF`.
    pub fn start(&self) -> Vec<Goal> {
        self.opened[usize::from(self.first)].clone()
    }

    /// No token at all once the program is whole.
    pub fn allowed(&self, stack: &[Goal]) -> u64 {
        stack.last().map_or(0, |&goal| self.allowed[usize::from(goal)])
    }

    pub fn read(&self, stack: &mut Vec<Goal>, token: Token) {
        let rest = stack.pop().and_then(|goal| self.rest[usize::from(goal)]);
        stack.extend(rest.filter(|_| self.closers >> token & 1 == 0));
        stack.extend_from_slice(&self.opened[usize::from(token)]);
    }
}
