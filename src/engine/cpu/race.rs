//! Works out which programs have a shortfall below a limit. It drops each as soon as it is sure to reach that.
//!
//! Several programs are under way at once if they run in lanes.

use super::lanes::{BLOCK, BLOCKS, Code, Doubt, Findings, Lanes};
use super::machine::Machine;
use super::ones;
use crate::lang::compiler::{Bytecode, Needs};
use crate::world::Problem;
use crate::world::shortfall::Shortfalls;

/// A batch with so few episodes is left to the scalar interpreter, which may not need to run them.
const FEW_EPISODES: u32 = 2;

/// One program in so many runs on the scalar interpreter anyway, which shows whether lanes pay.
const SAMPLE_INTERVAL: u32 = 200;

/// What the programs of a race run on.
#[derive(Clone, Copy)]
pub struct Course<'a> {
    pub problem: &'a Problem,
    pub shortfalls: &'a Shortfalls,
    pub limit: u32,
}

/// A program in a block of lanes.
#[derive(Default)]
struct Runner {
    number: u32,
    code: Code,
    /// The least shortfall that it can have, after the batches so far.
    total: u32,
    /// For each batch of states, a bit for each episode that has to be run.
    wanted: Vec<u16>,
    /// Those of the batches so far.
    findings: Vec<Findings>,
}

pub struct Race {
    pub machine: Box<Machine>,
    pub lanes: Option<Lanes>,
    /// One for each block of lanes, and a bit for each that is under way.
    runners: [Runner; BLOCKS],
    busy: u64,
    /// A running mean of the episodes that decided a program on the scalar interpreter, and the programs that
    /// lanes have run since.
    usual_episodes: f32,
    unsampled: u32,
    /// The number and the shortfall of each program that has stayed below the limit.
    pub finishers: Vec<(u32, u32)>,
}

impl Race {
    pub fn new(machine: Box<Machine>, lanes: Option<Lanes>) -> Self {
        let (runners, finishers) = Default::default();
        let usual_episodes =
            lanes.as_ref().map_or(0.0, |lanes| lanes.plan.kinds.len() as f32 / 2.0);
        Self { machine, lanes, runners, busy: 0, usual_episodes, unsampled: 0, finishers }
    }

    /// Adds a program. Its shortfall is `total`, plus what its episodes on the `open` states have above their least.
    pub fn enter(
        &mut self,
        course: Course,
        number: u32,
        code: Bytecode,
        mut total: u32,
        open: &[usize],
    ) {
        let block = self.busy.trailing_ones() as usize;
        let runner = &mut self.runners[block];
        if let Some(lanes) = &self.lanes
            && self.unsampled < SAMPLE_INTERVAL
            && lanes.translate(
                course.problem,
                code,
                self.usual_episodes.min(open.len() as f32),
                &mut runner.code,
            )
        {
            self.unsampled += 1;
            (runner.number, runner.total) = (number, total);
            runner.findings.clear();
            lanes.plan.select(open, &mut runner.wanted);
            let blocks = lanes.blocks;
            self.busy |= 1 << block;
            self.start_batch(course, block);
            while self.busy.count_ones() == blocks {
                self.run(course);
            }
            return;
        }
        let Course { problem, shortfalls, limit } = course;
        let episodes_before = self.machine.episodes;
        self.machine.run_each(code, problem, open, |kind, (points, _), ()| {
            total += shortfalls.of(kind, points) - shortfalls.least_on(kind, code.needs.actions);
            total < limit
        });
        if open.len() == shortfalls.states.len() {
            self.usual_episodes +=
                ((self.machine.episodes - episodes_before) as f32 - self.usual_episodes) / 64.0;
            self.unsampled = 0;
        }
        self.finishers.extend((total < limit).then_some((number, total)));
    }

    /// Decides all programs that are under way. If `needs_first_only`, it drops those after a finisher.
    pub fn finish(&mut self, course: Course, needs_first_only: bool) {
        loop {
            let first =
                self.finishers.iter().map(|&(number, _)| number).min().filter(|_| needs_first_only);
            for block in ones(self.busy) {
                if first.is_some_and(|first| first < self.runners[block].number) {
                    self.busy ^= 1 << block;
                }
            }
            if self.busy == 0 {
                return;
            }
            self.run(course);
        }
    }

    fn run(&mut self, course: Course) {
        let Some(lanes) = &mut self.lanes else { return };
        let rooms = self.runners.each_ref().map(|runner| course.limit.saturating_sub(runner.total));
        let (beaten, finished) = lanes.run(self.busy, rooms);
        self.busy &= !beaten;
        for block in ones(finished) {
            let (runner, Some(lanes)) = (&mut self.runners[block], &self.lanes) else { return };
            let (added, findings) = lanes.findings(block);
            runner.total += added;
            runner.findings.push(findings);
            self.start_batch(course, block);
        }
    }

    /// Goes on to the runner's next batch, or settles what is in doubt after the last.
    fn start_batch(&mut self, course: Course, block: usize) {
        let (runner, Some(lanes)) = (&mut self.runners[block], &mut self.lanes) else { return };
        while let Some(&wanted) = runner.wanted.get(runner.findings.len()) {
            if wanted.count_ones() > FEW_EPISODES {
                self.machine.episodes += u64::from(wanted.count_ones());
                return lanes.start(
                    block,
                    course.problem,
                    &runner.code,
                    runner.findings.len(),
                    wanted,
                );
            }
            runner.findings.push(Findings::none(wanted));
        }
        self.busy ^= 1 << block;

        let (Course { problem, shortfalls, limit }, code) = (course, runner.code.bytecode());
        let (mut total, Needs { actions, .. }) = (runner.total, code.needs);
        for doubt in Doubt::ALL {
            for (findings, kinds) in runner.findings.iter().zip(lanes.plan.kinds.chunks(BLOCK)) {
                for (lane, missing) in findings.in_doubt(doubt) {
                    let kind = kinds[lane];
                    let counted = (missing * shortfalls.states[kind].1)
                        .max(shortfalls.least_on(kind, actions));
                    total +=
                        shortfalls.of(kind, self.machine.points(code, problem, kind)) - counted;
                    if total >= limit {
                        return;
                    }
                }
            }
        }
        self.finishers.push((runner.number, total));
    }
}
