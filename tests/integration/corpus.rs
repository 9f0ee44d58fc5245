//! Seeded sets of programs that exercise a problem.

use crate::support::{cpu, rng};
use karel_gpu::lang::{Action, Condition, Mutation, Perception, Program, Sampler, Statement};
use karel_gpu::search::Climbing;
use karel_gpu::world::Problem;
use rand::{Rng, RngExt};
use std::collections::HashSet;

/// `count` distinct programs: sampled, evolved on `problem`, and built from those to be awkward.
pub fn corpus(problem: &Problem, count: usize, seed: u64) -> Vec<Program> {
    let evolved = evolve(problem, count.div_ceil(100) as u64, seed);
    let (deep, shallow) = (Sampler::new(Mutation::Deep), Sampler::new(Mutation::Shallow));
    let rng = &mut rng(seed);
    let mut seen = HashSet::new();
    let programs = (0..).map(|turn| {
        let parent = &evolved[rng.random_range(0..evolved.len())];
        let neighbour = deep.neighbourhood(parent).draw(rng);
        let body = match turn % 50 {
            0 => long(&evolved, rng),
            1 => vec![Statement::Repeat(10_000, neighbour.statements())],
            2 => spin_then(parent, problem.max_calls() - rng.random_range(0..20)),
            3..8 => while_in_repeat(&neighbour, rng),
            8..16 => return deep.sample(rng),
            16..24 => return shallow.sample(rng),
            24..28 => return parent.clone(),
            _ => return neighbour,
        };
        Program::from_statements(&body).unwrap()
    });
    programs.filter(|program| seen.insert(program.clone())).take(count).collect()
}

/// Every program on the paths of some climbs.
fn evolve(problem: &Problem, climbs: u64, seed: u64) -> Vec<Program> {
    let mut engine = cpu().engine(problem.clone()).unwrap();
    let mut climbs = Climbing::new(250, seed).start(0..climbs, engine.as_ref()).unwrap();
    let mut programs = Vec::new();
    while let Some(finished) = climbs.advance(engine.as_mut()).unwrap() {
        programs.extend(finished.into_iter().flat_map(|climb| climb.path).map(|step| step.program));
    }
    programs
}

/// At least 400 tokens.
fn long(parts: &[Program], rng: &mut impl Rng) -> Vec<Statement> {
    let (mut body, mut tokens) = (Vec::new(), 0);
    while tokens < 400 {
        let part = &parts[rng.random_range(0..parts.len())];
        body.extend(part.statements());
        tokens += part.token_count() - 4;
    }
    body
}

/// Uses up `calls` first, so that the limit falls inside `program`.
fn spin_then(program: &Program, calls: u32) -> Vec<Statement> {
    let spin = Statement::Repeat(calls, vec![Statement::Action(Action::TurnLeft)]);
    [vec![spin], program.statements()].concat()
}

fn while_in_repeat(program: &Program, rng: &mut impl Rng) -> Vec<Statement> {
    let perception = Perception::ALL[rng.random_range(0..5)];
    let condition = Condition { perception, negations: rng.random_range(0..3) };
    let between = Statement::Action(Action::ALL[rng.random_range(0..5)]);
    let round = vec![Statement::While(condition, program.statements()), between];
    vec![Statement::Repeat(rng.random_range(2..20), round)]
}
