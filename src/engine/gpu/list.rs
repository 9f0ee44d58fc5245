//! Running policies that the host holds: it compiles them, and reads a report for each episode.

use super::buffer::Buffer;
use super::channel::Channel;
use super::context::Gpu;
use super::interface::ACTION_SETS;
use super::kernel::Kernel;
use super::lanes::{Lanes, MAX_ROUNDS};
use super::layout::LaneLayout;
use super::source::{Source, wgsl};
use crate::Result;
use crate::engine::{EpisodeResult, Policy, Stage, Stopwatch};
use crate::lang::compiler::Compiler;
use crate::lang::{MAX_COMPOSED, MAX_TOKENS, Program};
use crate::world::{Ending, MAX_STATES};
use rayon::prelude::*;

/// A list is split so that its reports and its code stay far below any adapter's buffer limit.
const MAX_EPISODES: usize = 1 << 22;
const MAX_TOTAL_TOKENS: usize = 1 << 23;

/// As shaders/list_work.wgsl numbers them.
const ENDINGS: [Ending; 6] = [
    Ending::Failed,
    Ending::Solved,
    Ending::Crashed,
    Ending::CallLimit,
    Ending::Revisit,
    Ending::ProgramEnded,
];

const _: () =
    assert!(MAX_STATES as usize <= MAX_EPISODES && MAX_COMPOSED * MAX_TOKENS <= MAX_TOTAL_TOKENS);

pub struct ListRunner {
    gpu: Gpu,
    channel: Channel,
    lanes: Lanes,
    most_lanes: usize,
    start: Kernel,
    next_round: Kernel,
    code: Buffer,
    reports: Buffer,
}

/// The kernels around `run`.
pub fn sources() -> [Source; 2] {
    [wgsl!("kernels/start_list"), wgsl!("kernels/next_list_round")]
        .map(|entry| Source::new(wgsl!("shaders/control")).with(entry))
}

impl ListRunner {
    /// It takes only the lanes that so many `episodes` need, so that a small job takes little memory.
    pub fn new(gpu: &Gpu, layout: &LaneLayout, episodes: usize, is_timing: bool) -> Result<Self> {
        let [lanes, most_lanes] =
            [episodes, usize::MAX].map(|work| Lanes::count(gpu, layout, work));
        let mut channel = Channel::new(gpu, is_timing)?;
        let [start, next_round] = sources().map(|source| Kernel::new(gpu, source));
        Ok(Self {
            gpu: gpu.clone(),
            lanes: Lanes::new(gpu, &mut channel, layout, lanes, 0)?,
            most_lanes,
            channel,
            start: start?,
            next_round: next_round?,
            code: Buffer::storage(gpu, 0),
            reports: Buffer::storage(gpu, 0),
        })
    }

    pub fn is_too_small_for(&self, episodes: usize) -> bool {
        (self.lanes.settings.lanes as usize) < episodes.min(self.most_lanes)
    }

    /// Each policy's result on each of so many `states`, or `None` where a lane gave it up. There are
    /// no more policies than [`part_length`] allows.
    pub fn run(
        &mut self,
        policies: &[impl Policy],
        states: usize,
        watch: &mut Stopwatch,
    ) -> Result<Vec<Option<EpisodeResult>>> {
        let (lane_count, episodes) = (self.lanes.settings.lanes as usize, policies.len() * states);
        let Self { gpu, channel, lanes, code, reports, .. } = self;
        channel.upload(code, &pack_policies(policies));
        watch.lap(Stage::Compilation);
        reports.reserve(gpu, 2 * episodes);
        lanes.settings.episodes = episodes as u32;
        let buffers = [&lanes.buffers()[..], &[("code", code), ("reports", reports)]].concat();
        let [start, run, next_round] = [&self.start, &lanes.kernel, &self.next_round]
            .map(|kernel| kernel.bind(gpu, Stage::Episodes, &buffers));
        let round = [run.with_lanes(lane_count), next_round];

        let (mut dispatches, mut rounds, mut ended) = (vec![start], 2, 0);
        while ended < episodes {
            lanes.upload_settings(channel);
            dispatches.extend(std::iter::repeat_n(&round, rounds).flatten().cloned());
            let words = channel.run(&std::mem::take(&mut dispatches), &[lanes.counts()], watch)?;
            ended += lanes.record(&words, &mut watch.work).0;
            lanes.check_progress(gpu)?;
            rounds = (2 * rounds).min(MAX_ROUNDS);
        }
        if ended > episodes {
            return Err(gpu.fail("it ran more episodes than it was given"));
        }

        let words = channel.run(&[], &[(reports, 2 * episodes)], watch)?;
        let result = |&[points, rest]: &[u32; 2]| {
            let (actions, &ending) = ((rest >> 3).checked_sub(1)?, ENDINGS.get(rest as usize & 7)?);
            Some(EpisodeResult { points: points as i32, actions, ending })
        };
        Ok(words.as_chunks().0.iter().map(result).collect())
    }
}

/// How many of the policies to run together: at least one.
pub fn part_length<P: Policy>(policies: &[P], states: usize) -> usize {
    let mut tokens = 0;
    let fits = |policy: &&P| {
        tokens += policy.programs().iter().map(Program::token_count).sum::<usize>();
        tokens <= MAX_TOTAL_TOKENS
    };
    policies.iter().take(MAX_EPISODES / states).take_while(fits).count()
}

/// The `code` of shaders/list_work.wgsl.
fn pack_policies<P: Policy>(policies: &[P]) -> Vec<u32> {
    let compile = |policies: &[P]| {
        let (mut compiler, mut starts, mut words) = (Compiler::default(), Vec::new(), Vec::new());
        for programs in policies.iter().map(P::programs) {
            starts.push(words.len() as u32 + 1);
            for (place, program) in (1..).zip(programs) {
                let code = compiler.compile(program);
                let distance = if place < programs.len() { code.words.len() + 1 } else { 0 };
                words.push((distance * ACTION_SETS) as u32 | code.needs.actions.0);
                words.extend_from_slice(code.words);
            }
        }
        (starts, words)
    };
    let parts: Vec<(Vec<u32>, Vec<u32>)> = policies.par_chunks(512).map(compile).collect();
    let mut code = Vec::new();
    let mut offset = policies.len() as u32;
    for (starts, words) in &parts {
        code.extend(starts.iter().map(|start| offset + start));
        offset += words.len() as u32;
    }
    parts.iter().for_each(|(_, words)| code.extend_from_slice(words));
    code
}
