//! One part of a batch of scans: its buffers, and the kernels that run on it.

use super::batch::{Batch, Submitted, TALLY_WORDS};
use super::buffer::Buffer;
use super::context::Gpu;
use super::interpreter::Interpreter;
use super::kernel::{Bound, Dispatch, Kernel};
use super::request::{self, SITE_WORDS};
use crate::Result;
use crate::engine::{Scan, Stage, Stopwatch, Work};
use crate::world::shortfall::Shortfalls;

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

pub struct Part {
    pub batch: Batch,
    pub kernels: ScanKernels,
    bound: [Bound; 5],
    /// The request, on the host.
    packed: Vec<u32>,
    request: Buffer,
    sites: Buffer,
    verdicts: Buffer,
    scans: usize,
    neighbours: usize,
    episodes: usize,
    /// The dispatches that make the programs, until they are submitted.
    making: Vec<Dispatch>,
}

impl Part {
    pub fn new(gpu: &Gpu, kernels: ScanKernels, is_timing: bool) -> Self {
        let [request, sites, verdicts] = std::array::from_fn(|_| Buffer::storage(gpu));
        let (bound, packed, making, [scans, neighbours, episodes]) = Default::default();
        let batch = Batch::new(gpu, is_timing);
        Self {
            batch,
            kernels,
            bound,
            packed,
            request,
            sites,
            verdicts,
            scans,
            neighbours,
            episodes,
            making,
        }
    }

    pub fn load(&mut self, gpu: &Gpu, scans: &[Scan], shortfalls: &Shortfalls, work: &mut Work) {
        let lanes = scans.iter().map(|scan| scan.neighbours.len()).sum();
        let nodes: usize = scans.iter().map(|scan| scan.parent.nodes.len()).sum();
        (self.scans, self.neighbours, self.episodes) =
            (scans.len(), lanes, lanes * shortfalls.states.len());
        let Self { batch, packed, request, sites, .. } = self;
        request::pack(scans, shortfalls, packed);
        request.write(gpu, packed, work);
        sites.reserve(gpu, SITE_WORDS * nodes);
        self.verdicts.reserve(gpu, 2 * scans.len());
        batch.code.reserve(gpu, lanes * (1 + self.kernels.slot_words));
        batch.reset(gpu, 0, self.episodes, lanes * TALLY_WORDS, work);

        let Batch { code, outputs, queue, .. } = batch;
        let steps: [(_, _, &[&Buffer]); 4] = [
            (Stage::Mutation, scans.len(), &[request, sites]),
            (Stage::Mutation, lanes, &[request, sites, code, outputs]),
            (Stage::Compilation, lanes, &[request, code, outputs]),
            (Stage::Selection, lanes, &[request, code, outputs, queue]),
        ];
        let kernels = self.kernels.kernels.iter().zip(&mut self.bound);
        for ((kernel, bound), (stage, lanes, buffers)) in kernels.zip(steps) {
            self.making.push(kernel.dispatch(gpu, bound, stage, lanes, buffers));
        }
    }

    /// Runs the part, or the episodes that its last submission left, and selects.
    pub fn submit(
        &mut self,
        gpu: &Gpu,
        interpreter: &mut Interpreter,
        watch: &mut Stopwatch,
    ) -> Submitted {
        let Self { batch, request, verdicts, .. } = self;
        let mut dispatches = std::mem::take(&mut self.making);
        let slots = Some((self.neighbours, self.kernels.slot_words));
        dispatches.extend(interpreter.dispatches(
            gpu,
            batch,
            self.episodes,
            slots,
            &mut watch.work,
        ));
        let ([.., select], [.., bound]) = (&self.kernels.kernels, &mut self.bound);
        let buffers = [&*request, &batch.outputs, verdicts];
        dispatches.push(select.dispatch(gpu, bound, Stage::Selection, self.scans, &buffers));
        batch.submit(gpu, &dispatches, Some(verdicts), 2 * self.scans, watch)
    }
}
