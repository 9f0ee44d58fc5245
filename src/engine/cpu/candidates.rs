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

/// What candidates run on, and the shortfall that they have to stay below.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub problem: &'a Problem,
    pub shortfalls: &'a Shortfalls,
    pub limit: u32,
}

/// A program in a block of lanes.
#[derive(Default)]
struct Candidate {
    number: u32,
    code: Code,
    /// The least shortfall that it can have, after the batches so far.
    total: u32,
    /// For each batch of states, a bit for each episode that has to be run.
    wanted: Vec<u16>,
    /// Those of the batches so far.
    findings: Vec<Findings>,
}

pub struct Candidates {
    pub machine: Box<Machine>,
    pub lanes: Option<Lanes>,
    /// One for each block of lanes, and a bit for each that is under way.
    in_lanes: [Candidate; BLOCKS],
    busy: u64,
    /// A running mean of the episodes that decided a program on the scalar interpreter, and the programs that
    /// lanes have run since.
    usual_episodes: f32,
    unsampled: u32,
    pub accepted: Vec<Accepted>,
    /// A row for each of those, with its points on the distinct states that it was run on, and a last row for
    /// the program that is being decided.
    pub points: Vec<i32>,
}

/// A program that has stayed below the limit.
pub struct Accepted {
    pub number: u32,
    pub shortfall: u32,
    /// Where its row of points begins.
    pub first_point: usize,
}

impl Candidates {
    pub fn new(machine: Box<Machine>, lanes: Option<Lanes>, kinds: usize) -> Self {
        let (in_lanes, accepted) = Default::default();
        let usual_episodes =
            lanes.as_ref().map_or(0.0, |lanes| lanes.plan.kinds.len() as f32 / 2.0);
        Self {
            machine,
            lanes,
            in_lanes,
            busy: 0,
            usual_episodes,
            unsampled: 0,
            accepted,
            points: vec![0; kinds],
        }
    }

    /// Forgets the programs that were accepted.
    pub fn clear(&mut self) {
        self.points.truncate(self.points.len() / (self.accepted.len() + 1));
        self.accepted.clear();
    }

    fn accept(&mut self, number: u32, shortfall: u32, kinds: usize) {
        self.accepted.push(Accepted { number, shortfall, first_point: self.points.len() - kinds });
        self.points.resize(self.points.len() + kinds, 0);
    }

    /// Adds a program. Its shortfall is `total`, plus what its episodes on the `open` states have above their least.
    pub fn add(
        &mut self,
        target: Target,
        number: u32,
        code: Bytecode,
        mut total: u32,
        open: &[usize],
    ) {
        let block = self.busy.trailing_ones() as usize;
        let candidate = &mut self.in_lanes[block];
        if let Some(lanes) = &self.lanes
            && self.unsampled < SAMPLE_INTERVAL
            && lanes.translate(
                target.problem,
                code,
                self.usual_episodes.min(open.len() as f32),
                &mut candidate.code,
            )
        {
            self.unsampled += 1;
            (candidate.number, candidate.total) = (number, total);
            candidate.findings.clear();
            lanes.plan.select(open, &mut candidate.wanted);
            let blocks = lanes.blocks;
            self.busy |= 1 << block;
            self.start_batch(target, block);
            while self.busy.count_ones() == blocks {
                self.run(target);
            }
            return;
        }
        let Target { problem, shortfalls, limit } = target;
        let episodes_before = self.machine.episodes;
        let row = &mut self.points[self.accepted.len() * shortfalls.states.len()..];
        self.machine.run_each(code, problem, open, |kind, (points, _), ()| {
            row[kind] = points;
            total += shortfalls.of(kind, points) - shortfalls.least_on(kind, code.needs.actions);
            total < limit
        });
        if open.len() == shortfalls.states.len() {
            self.usual_episodes +=
                ((self.machine.episodes - episodes_before) as f32 - self.usual_episodes) / 64.0;
            self.unsampled = 0;
        }
        if total < limit {
            self.accept(number, total, shortfalls.states.len());
        }
    }

    /// Decides all programs that are under way. If `needs_first_only`, it drops those after an accepted one.
    pub fn finish(&mut self, target: Target, needs_first_only: bool) {
        loop {
            let first = self
                .accepted
                .iter()
                .map(|accepted| accepted.number)
                .min()
                .filter(|_| needs_first_only);
            for block in ones(self.busy) {
                if first.is_some_and(|first| first < self.in_lanes[block].number) {
                    self.busy ^= 1 << block;
                }
            }
            if self.busy == 0 {
                return;
            }
            self.run(target);
        }
    }

    fn run(&mut self, target: Target) {
        let Some(lanes) = &mut self.lanes else { return };
        let rooms =
            self.in_lanes.each_ref().map(|candidate| target.limit.saturating_sub(candidate.total));
        let (beaten, finished) = lanes.run(self.busy, rooms);
        self.busy &= !beaten;
        for block in ones(finished) {
            let (candidate, Some(lanes)) = (&mut self.in_lanes[block], &self.lanes) else { return };
            let (added, findings) = lanes.findings(block);
            candidate.total += added;
            candidate.findings.push(findings);
            self.start_batch(target, block);
        }
    }

    /// Goes on to the candidate's next batch, or settles what is in doubt after the last.
    fn start_batch(&mut self, target: Target, block: usize) {
        let (candidate, Some(lanes)) = (&mut self.in_lanes[block], &mut self.lanes) else { return };
        while let Some(&wanted) = candidate.wanted.get(candidate.findings.len()) {
            if wanted.count_ones() > FEW_EPISODES {
                self.machine.episodes += u64::from(wanted.count_ones());
                return lanes.start(
                    block,
                    target.problem,
                    &candidate.code,
                    candidate.findings.len(),
                    wanted,
                );
            }
            candidate.findings.push(Findings::none(wanted));
        }
        self.busy ^= 1 << block;

        let (Target { problem, shortfalls, limit }, code) = (target, candidate.code.bytecode());
        let (mut total, Needs { actions, .. }) = (candidate.total, code.needs);
        let row = &mut self.points[self.accepted.len() * shortfalls.states.len()..];
        let batches = candidate.findings.iter().zip(lanes.plan.kinds.chunks(BLOCK));
        for (findings, kinds) in batches.clone() {
            for (lane, &kind) in kinds.iter().enumerate() {
                row[kind] = shortfalls.states[kind].0 as i32 - findings.missing(lane) as i32;
            }
        }
        for doubt in Doubt::ALL {
            for (findings, kinds) in batches.clone() {
                for kind in findings.in_doubt(doubt).map(|lane| kinds[lane]) {
                    let counted =
                        shortfalls.of(kind, row[kind]).max(shortfalls.least_on(kind, actions));
                    row[kind] = self.machine.points(code, problem, kind);
                    total += shortfalls.of(kind, row[kind]) - counted;
                    if total >= limit {
                        return;
                    }
                }
            }
        }
        let number = candidate.number;
        self.accept(number, total, shortfalls.states.len());
    }
}
