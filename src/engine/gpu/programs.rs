//! Running programs that the host holds: it compiles them, and reads a report for each episode.

use super::GpuEngine;
use crate::Result;
use crate::engine::{EpisodeResult, Policy, Stage};
use crate::lang::compiler::Compiler;
use crate::lang::{MAX_COMPOSED, MAX_TOKENS, Program};
use crate::world::{MAX_STATES, Problem, state};
use rayon::prelude::*;

/// A batch is split so that its reports and its code stay far below any adapter's buffer limit.
const MAX_EPISODES: usize = 1 << 22;
const MAX_TOTAL_TOKENS: usize = 1 << 23;

const _: () =
    assert!(MAX_STATES as usize <= MAX_EPISODES && MAX_COMPOSED * MAX_TOKENS <= MAX_TOTAL_TOKENS);
// A report holds the points in 16 bits, and a return lies between -1 and 1.
const _: () = assert!(state::MAX_DENOMINATOR <= i16::MAX as usize);

impl GpuEngine {
    /// Runs every program and applies `summarise` to its results on the distinct states.
    pub(super) fn run<T: Send>(
        &mut self,
        mut programs: &[impl Policy],
        summarise: fn(&Problem, &[EpisodeResult]) -> T,
    ) -> Result<Vec<T>> {
        let states = self.cpu.problem.distinct_states().len();
        let mut summaries = Vec::with_capacity(programs.len());
        while !programs.is_empty() {
            let part;
            (part, programs) = programs.split_at(part_length(programs, states));
            let results = self.run_part(part, states)?;
            let problem = &self.cpu.problem;
            summaries.par_extend(
                results.par_chunks(states).with_min_len(256).map(|own| summarise(problem, own)),
            );
            self.watch.lap(Stage::Selection);
        }
        Ok(summaries)
    }

    fn run_part(&mut self, programs: &[impl Policy], states: usize) -> Result<Vec<EpisodeResult>> {
        let Self { gpu, interpreter, batch, watch, .. } = self;
        let (code, episodes) = (pack_programs(programs), programs.len() * states);
        watch.lap(Stage::Compilation);
        batch.code.write(gpu, &code, &mut watch.work);
        batch.reset(gpu, programs.len(), episodes, episodes, &mut watch.work);
        let reports = loop {
            let dispatches = interpreter.dispatches(gpu, batch, episodes, None, &mut watch.work);
            let submitted = batch.submit(gpu, &dispatches, None, episodes, watch);
            if let Some(reports) = batch.wait(gpu, submitted, watch)? {
                break reports;
            }
        };

        // A report has the actions plus one above the points, and is 0 for a missing episode.
        let missing = reports.iter().enumerate().filter(|(_, report)| **report == 0);
        let missing: Vec<_> = missing
            .map(|(episode, _)| (programs[episode / states].programs(), episode % states))
            .collect();
        let mut finished = self.cpu.run_episodes(&missing).into_iter();
        let result = |report: u32| match report >> 16 {
            0 => finished.next().expect("each missing episode was run"),
            high => EpisodeResult { points: (report as i16).into(), actions: high - 1 },
        };
        Ok(reports.into_iter().map(result).collect())
    }
}

/// How many of the programs to run together: at least one.
fn part_length<P: Policy>(programs: &[P], states: usize) -> usize {
    let mut tokens = 0;
    let fits = |policy: &&P| {
        tokens += policy.programs().iter().map(Program::token_count).sum::<usize>();
        tokens <= MAX_TOTAL_TOKENS
    };
    programs.iter().take(MAX_EPISODES / states).take_while(fits).count()
}

/// Where each policy starts, then the programs. The word before a program is the distance to the
/// one that runs after it, or 0.
fn pack_programs<P: Policy>(programs: &[P]) -> Vec<u32> {
    let compile = |policies: &[P]| {
        let (mut compiler, mut starts, mut words) = (Compiler::default(), Vec::new(), Vec::new());
        for programs in policies.iter().map(P::programs) {
            starts.push(words.len() as u32 + 1);
            for (place, program) in (1..).zip(programs) {
                let code = compiler.compile(program).words;
                words.push(if place < programs.len() { code.len() as u32 + 1 } else { 0 });
                words.extend_from_slice(code);
            }
        }
        (starts, words)
    };
    let parts: Vec<(Vec<u32>, Vec<u32>)> = programs.par_chunks(512).map(compile).collect();
    let mut code = Vec::new();
    let mut offset = programs.len() as u32;
    for (starts, words) in &parts {
        code.extend(starts.iter().map(|start| offset + start));
        offset += words.len() as u32;
    }
    parts.iter().for_each(|(_, words)| code.extend_from_slice(words));
    code
}
