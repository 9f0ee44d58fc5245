//! Scans on the device. The host sends the parents and reads two words for each.

use super::GpuEngine;
use super::batch::{Batch, Submitted, TALLY_WORDS};
use super::buffer::Buffer;
use super::context::Gpu;
use super::kernel::{Dispatch, Kernel, MAX_DISPATCH_LANES};
use super::request::{self, MAX_PARENT_NODES, SITE_WORDS};
use crate::Result;
use crate::engine::{Engine, Neighbour, Scan, Stage};
use crate::world::shortfall::Shortfalls;
use rayon::prelude::*;
use std::collections::VecDeque;

/// A longer scan is cut into pieces, since one lane looks through a piece for the first better.
const MAX_PIECE: usize = 1024;
/// Limits of a part, which keep episode numbers in 32 bits and buffers within any adapter's limit.
const MAX_EPISODES: usize = 1 << 27;
const MAX_NODES: usize = 1 << 21;

/// The kernels around the interpreter. They depend on nothing but the size of a neighbour.
pub struct ScanKernels {
    pub slot_words: usize,
    kernels: [Kernel; 5],
}

impl ScanKernels {
    pub fn new(gpu: &Gpu, slot_words: usize) -> Result<Self> {
        let compile = |entry| {
            let files = [
                include_str!("../../../shaders/batch.wgsl"),
                include_str!("../../../shaders/bytecode.wgsl"),
                include_str!("../../../shaders/random.wgsl"),
                include_str!("../../../shaders/request.wgsl"),
                entry,
            ];
            Kernel::new(gpu, &[("SLOT_WORDS", slot_words)], &files)
        };
        let kernels = [
            compile(include_str!("../../../kernels/prepare.wgsl"))?,
            compile(include_str!("../../../kernels/mutate.wgsl"))?,
            compile(include_str!("../../../kernels/compile.wgsl"))?,
            compile(include_str!("../../../kernels/enlist.wgsl"))?,
            compile(include_str!("../../../kernels/select.wgsl"))?,
        ];
        Ok(Self { slot_words, kernels })
    }
}

/// The buffers of one part of a call. With two, the host fills or reads one while the other runs.
pub struct ScanBuffers {
    batch: Batch,
    /// The request, on the host.
    packed: Vec<u32>,
    request: Buffer,
    sites: Buffer,
    verdicts: Buffer,
}

impl ScanBuffers {
    fn new(gpu: &Gpu, is_timing: bool) -> Self {
        let [request, sites, verdicts] = std::array::from_fn(|_| Buffer::storage(gpu));
        Self { batch: Batch::new(gpu, is_timing), packed: Vec::new(), request, sites, verdicts }
    }
}

/// Pieces that run together.
struct Part<'a> {
    pieces: &'a [Scan<'a>],
    neighbours: usize,
    buffers: ScanBuffers,
}

impl GpuEngine {
    /// All `scans` have the same sampler, for which `kernels` were made.
    pub(super) fn scan_on_device(
        &mut self,
        scans: &[Scan],
        kernels: &ScanKernels,
    ) -> Result<Vec<Option<Neighbour>>> {
        let (mut owners, mut pieces) = (Vec::new(), Vec::new());
        // For each scan, the neighbours that the device could not judge.
        let mut left_over: Vec<_> = scans.iter().map(|_| 0..0).collect();
        for (owner, scan) in scans.iter().enumerate() {
            if scan.parent.nodes.len() > MAX_PARENT_NODES {
                left_over[owner] = scan.neighbours.clone();
                continue;
            }
            for start in scan.neighbours.clone().step_by(MAX_PIECE) {
                let end = scan.neighbours.end.min(start.saturating_add(MAX_PIECE as u32));
                owners.push(owner);
                pieces.push(Scan { neighbours: start..end, ..*scan });
            }
        }

        let mut found: Vec<Option<Neighbour>> = vec![None; scans.len()];
        for (owner, verdict) in owners.into_iter().zip(self.judge(&pieces, kernels)?) {
            match verdict {
                _ if found[owner].is_some() || !left_over[owner].is_empty() => {}
                Verdict::NoneBetter => {}
                Verdict::Better(neighbour) => found[owner] = Some(neighbour),
                Verdict::UnknownFrom(index) => {
                    left_over[owner] = index..scans[owner].neighbours.end
                }
            }
        }

        let left_over =
            left_over.into_iter().enumerate().filter(|(_, neighbours)| !neighbours.is_empty());
        let (owners, rest): (Vec<_>, Vec<_>) = left_over
            .map(|(owner, neighbours)| (owner, Scan { neighbours, ..scans[owner] }))
            .unzip();
        for (owner, neighbour) in owners.into_iter().zip(self.cpu.scan(&rest)?) {
            found[owner] = neighbour;
        }
        self.watch.lap(Stage::Selection);
        Ok(found)
    }

    fn judge(&mut self, mut pieces: &[Scan], kernels: &ScanKernels) -> Result<Vec<Verdict>> {
        let states = self.cpu.problem.distinct_states().len();
        let room = self.gpu.part_words / (kernels.slot_words + 1).max(TALLY_WORDS);
        let capacity = room.min(MAX_EPISODES / states).min(MAX_DISPATCH_LANES);
        let (mut verdicts, mut in_flight) = (Vec::with_capacity(pieces.len()), VecDeque::new());
        loop {
            while in_flight.len() < 2 && !pieces.is_empty() {
                let own;
                (own, pieces) = pieces.split_at(part_length(pieces, capacity));
                let buffers = self
                    .spare_buffers
                    .pop()
                    .unwrap_or_else(|| ScanBuffers::new(&self.gpu, self.is_timing));
                let neighbours = own.iter().map(|piece| piece.neighbours.len()).sum();
                let mut part = Part { pieces: own, neighbours, buffers };
                let first = self.upload(&mut part, kernels);
                in_flight.push_back((self.submit(&mut part, kernels, first), part));
            }
            let Some((mut submitted, mut part)) = in_flight.pop_front() else {
                return Ok(verdicts);
            };
            let words = loop {
                match part.buffers.batch.wait(&self.gpu, submitted, &mut self.watch)? {
                    Some(words) => break words,
                    None => submitted = self.submit(&mut part, kernels, Vec::new()),
                }
            };
            let (shortfalls, answers) = (self.shortfalls(), words.as_chunks().0);
            let read = |(piece, &answer)| Verdict::read(piece, answer, shortfalls);
            verdicts.par_extend(part.pieces.par_iter().zip(answers).with_min_len(512).map(read));
            self.spare_buffers.push(part.buffers);
            self.watch.lap(Stage::Selection);
        }
    }

    fn shortfalls(&self) -> &Shortfalls {
        self.cpu
            .problem
            .weights
            .shortfalls
            .as_ref()
            .expect("other problems are scanned on the host")
    }

    /// Returns the dispatches that make the part's programs.
    fn upload(&mut self, part: &mut Part, kernels: &ScanKernels) -> Vec<Dispatch> {
        request::pack(part.pieces, self.shortfalls(), &mut part.buffers.packed);
        let episodes = part.neighbours * self.shortfalls().states.len();
        let (gpu, work) = (&self.gpu, &mut self.watch.work);
        let ScanBuffers { batch, packed, request, sites, verdicts } = &mut part.buffers;
        request.write(gpu, packed, work);
        sites.reserve(
            gpu,
            SITE_WORDS * part.pieces.iter().map(|piece| piece.parent.nodes.len()).sum::<usize>(),
        );
        verdicts.reserve(gpu, 2 * part.pieces.len());
        batch.code.reserve(gpu, part.neighbours * (1 + kernels.slot_words));
        batch.reset(gpu, 0, episodes, part.neighbours * TALLY_WORDS, work);

        let ([prepare, mutate, compile, enlist, _], lanes) = (&kernels.kernels, part.neighbours);
        let Batch { code, outputs, queue, .. } = batch;
        vec![
            prepare.dispatch(gpu, Stage::Mutation, part.pieces.len(), &[request, sites]),
            mutate.dispatch(gpu, Stage::Mutation, lanes, &[request, sites, code, outputs]),
            compile.dispatch(gpu, Stage::Compilation, lanes, &[request, code, outputs]),
            enlist.dispatch(gpu, Stage::Selection, lanes, &[request, code, outputs, queue]),
        ]
    }

    /// Submits `dispatches`, followed by those that run the part's episodes and select.
    fn submit(
        &mut self,
        part: &mut Part,
        kernels: &ScanKernels,
        mut dispatches: Vec<Dispatch>,
    ) -> Submitted {
        let episodes = part.neighbours * self.shortfalls().states.len();
        let ScanBuffers { batch, request, verdicts, .. } = &mut part.buffers;
        let (gpu, slots, [.., select]) =
            (&self.gpu, (part.neighbours, kernels.slot_words), &kernels.kernels);
        dispatches.extend(self.interpreter.dispatches(
            gpu,
            batch,
            episodes,
            Some(slots),
            &mut self.watch.work,
        ));
        dispatches.push(select.dispatch(
            gpu,
            Stage::Selection,
            part.pieces.len(),
            &[request, &batch.outputs, verdicts],
        ));
        batch.submit(gpu, &dispatches, Some(verdicts), 2 * part.pieces.len(), &mut self.watch)
    }
}

/// How many of the pieces to run together: at least one.
fn part_length(pieces: &[Scan], capacity: usize) -> usize {
    let (mut neighbours, mut nodes) = (0, 0);
    let fits = |piece: &&Scan| {
        neighbours += piece.neighbours.len();
        nodes += piece.parent.nodes.len();
        neighbours <= capacity && nodes <= MAX_NODES
    };
    pieces.iter().take_while(fits).count().max(1)
}

enum Verdict {
    NoneBetter,
    Better(Neighbour),
    /// The neighbours before this one are no better, and the device could not finish this one.
    UnknownFrom(u32),
}

impl Verdict {
    /// From the two words of kernels/select.wgsl. A better neighbour is drawn again on the host.
    fn read(piece: &Scan, [no_better, shortfall]: [u32; 2], shortfalls: &Shortfalls) -> Self {
        let index = piece.neighbours.start + no_better;
        match shortfall.checked_sub(1) {
            _ if index == piece.neighbours.end => Self::NoneBetter,
            None => Self::UnknownFrom(index),
            Some(shortfall) => {
                let program =
                    piece.sampler.neighbourhood(piece.parent).draw(&mut piece.key.rng(index));
                Self::Better(Neighbour { index, program, score: shortfalls.score(shortfall) })
            }
        }
    }
}
