//! The scans that one device has under way, each in a slot. The host sends a parent once and reads
//! three words for each slot, while the kernels of shaders/scans.wgsl do the rest in rounds.

use super::buffer::Buffer;
use super::channel::Channel;
use super::context::Gpu;
use super::interface::{
    JOBS_PER_LANE, MAX_RANKED_STATES, Request, Settings, Verdict, WORKGROUP_LANES, words_of,
};
use super::kernel::{Dispatch, Kernel};
use super::lanes::{Lanes, MAX_ROUNDS};
use super::layout::{LaneLayout, Mode};
use super::pace::MAX_LANES;
use super::request::{self, max_code_words, max_payload_words};
use super::source::{Source, wgsl};
use crate::Result;
use crate::engine::{Scan, Stage, Stopwatch};
use crate::lang::Sampler;
use crate::world::Problem;
use crate::world::shortfall::Shortfalls;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use wgpu::BufferUsages;

/// The more scans share the lanes, the less each has to guess ahead.
const LANES_PER_SLOT: usize = 2;
/// More would cost the host more time than they save the device.
pub const MAX_SLOTS: usize = 1 << 14;
/// The least that lets a scan draw a chunk.
const LEAST_JOBS: usize = 8;
/// What WebGPU allows in a dispatch.
const MAX_WORKGROUPS: usize = 65_535;
/// One runs while the host reads and refills after the other.
const MAX_IN_FLIGHT: usize = 2;

// A job's number fits the bits of a stop, and the jobs fit one dispatch.
const _: () = assert!(MAX_LANES * (JOBS_PER_LANE + 1) <= MAX_WORKGROUPS * WORKGROUP_LANES);

/// A piece's claim to a slot. Serial numbers count over the whole process, so no other scanner
/// takes a lease for its own.
#[derive(Clone, Copy, Debug)]
pub struct SlotTicket {
    slot: usize,
    serial: u32,
}

pub enum Status {
    /// The slot has gone to another piece.
    Evicted,
    Running,
    Decided(Verdict),
}

#[derive(Clone, Copy, Default)]
struct Slot {
    /// 0 for a free one.
    serial: u32,
    /// The last poll that asked for it.
    renewed: u64,
    /// Whether the device may still be working on it, even if it is free.
    is_busy: bool,
}

pub struct Scanner {
    gpu: Gpu,
    pub sampler: Sampler,
    shortfalls: Arc<Shortfalls>,
    channel: Channel,
    lanes: Lanes,
    admit: Kernel,
    /// The other kernels, in the order of a round.
    round: [Dispatch; 6],
    /// The buffers that only the kernels touch.
    buffers: Vec<(&'static str, Buffer)>,
    requests: Buffer,
    payloads: Buffer,
    verdicts_buffer: Buffer,
    slots: Vec<Slot>,
    free: Vec<usize>,
    /// Slots that were freed while busy.
    cancelled: Vec<usize>,
    /// The latest that have arrived, up to the last slot that has been used.
    verdicts: Vec<Verdict>,
    used_slots: usize,
    /// The jobs that the device has room for, besides the parents.
    job_capacity: usize,
    rounds: usize,
}

pub fn slots_for(lanes: usize) -> usize {
    (lanes / LANES_PER_SLOT).min(MAX_SLOTS)
}

/// Each control node that is being grown leaves at most its `ELSE` block and the rest of the block
/// around it, and each that is being compiled takes two words.
fn stack_words(sampler: &Sampler) -> usize {
    2 * sampler.grammar.limits.nesting as usize + 4
}

/// As many as fit the workgroup memory that WebGPU promises.
fn drawing_lanes(sampler: &Sampler) -> usize {
    let fitting = (16 << 10) / 4 / (max_code_words(sampler) + stack_words(sampler));
    WORKGROUP_LANES.min(1 << fitting.ilog2())
}

/// The kernels around `run`: `admit`, and then those of a round. All tasks share them.
pub fn sources(sampler: &Sampler, states: usize) -> [Source; 6] {
    let shared = wgsl!(
        "shaders/bytecode",
        "shaders/control",
        "shaders/hash",
        "shaders/jobs",
        "shaders/scans"
    );
    let shared = Source::new(shared).with_numbers(&[
        ("PAYLOAD_WORDS", max_payload_words(sampler)),
        ("RANKING_CAPACITY", if states <= 32 { 32 } else { MAX_RANKED_STATES }),
        ("MAX_CODE_WORDS", max_code_words(sampler)),
        ("STACK_WORDS", stack_words(sampler)),
        ("DRAWING_LANES", drawing_lanes(sampler)),
    ]);
    [
        wgsl!("kernels/admit"),
        wgsl!("kernels/next_scan_round"),
        wgsl!("kernels/retire"),
        wgsl!("kernels/plan"),
        wgsl!(
            "shaders/random",
            "shaders/nodes",
            "shaders/workspace",
            "shaders/mutate",
            "shaders/compile",
            "kernels/draw"
        ),
        wgsl!("kernels/enlist"),
    ]
    .map(|entry| shared.clone().with(entry))
}

impl Scanner {
    pub fn new(
        gpu: &Gpu,
        (problem, shortfalls): (&Problem, &Arc<Shortfalls>),
        sampler: &Sampler,
        is_timing: bool,
    ) -> Result<Self> {
        let (layout, states) = (LaneLayout::of(problem, Mode::Scans), shortfalls.states.len());
        let [admit, next_round, retire, plan, draw, enlist] =
            sources(sampler, states).map(|source| Kernel::new(gpu, source));
        let admit = admit?;
        let (lane_count, ranked) =
            (Lanes::count(gpu, &layout, usize::MAX), states.min(MAX_RANKED_STATES));
        let (scan_words, job_words) =
            (admit.words_of("Scan"), ranked.div_ceil(4) + max_code_words(sampler));
        let slots = slots_for(lane_count).min(gpu.max_buffer_words / scan_words);
        let drawn = (lane_count * JOBS_PER_LANE).min(MAX_WORKGROUPS * drawing_lanes(sampler));
        let jobs = (slots + drawn).min(gpu.max_buffer_words / job_words);

        let mut channel = Channel::new(gpu, is_timing)?;
        // A slot's parent may be queued twice in a round: as the old one, and as the new one.
        let queue_words = lane_count + jobs + 2 * slots * ranked.div_ceil(4);
        let mut lanes = Lanes::new(gpu, &mut channel, &layout, lane_count, queue_words)?;
        lanes.settings = Settings {
            scans: slots as u32,
            job_words: job_words as u32,
            states: states as u32,
            ranked_states: ranked as u32,
            ..lanes.settings
        };
        let sizes = [
            ("code", jobs * job_words),
            ("reports", 2 * slots * ranked),
            ("jobs", jobs * admit.words_of("Job")),
            ("scans", slots * scan_words),
            ("free_jobs", jobs),
            ("chunks", jobs),
        ];
        let mut buffers = Vec::from(sizes.map(|(name, words)| (name, Buffer::storage(gpu, words))));
        buffers.push(("grammar", channel.buffer_of(&[request::pack_grammar(sampler, shortfalls)])));
        let verdicts_buffer = Buffer::storage(gpu, slots * words_of::<Verdict>());

        let mut drawing = Buffer::new(gpu, 3, BufferUsages::STORAGE | BufferUsages::INDIRECT);
        channel.upload(&mut drawing, &[0u32, 1, 1]);

        let all = named(&lanes, &buffers, &[("verdicts", &verdicts_buffer), ("drawing", &drawing)]);
        let round = [
            lanes.kernel.bind(gpu, Stage::Episodes, &all).with_lanes(lane_count),
            next_round?.bind(gpu, Stage::Selection, &all),
            retire?.bind(gpu, Stage::Selection, &all),
            plan?.bind(gpu, Stage::Selection, &all).with_lanes(slots),
            draw?.bind(gpu, Stage::Mutation, &all).with_workgroups_from(&drawing),
            enlist?.bind(gpu, Stage::Selection, &all).with_workgroups_from(&drawing),
        ];
        gpu.check()?;
        Ok(Self {
            gpu: gpu.clone(),
            sampler: sampler.clone(),
            shortfalls: Arc::clone(shortfalls),
            channel,
            lanes,
            admit,
            round,
            buffers,
            requests: Buffer::storage(gpu, words_of::<Request>()),
            payloads: Buffer::storage(gpu, 0),
            verdicts_buffer,
            slots: vec![Slot::default(); slots],
            free: (0..slots).rev().collect(),
            cancelled: Vec::new(),
            verdicts: Vec::new(),
            used_slots: 0,
            job_capacity: jobs - slots,
            rounds: 1,
        })
    }

    pub fn free_slots(&self) -> usize {
        self.free.len()
    }

    pub fn can_submit(&self) -> bool {
        self.channel.in_flight() < MAX_IN_FLIGHT
    }

    /// Gives each of the `pieces` a free slot, and starts more rounds unless no slot is in use. The
    /// device holds at most `most_drawn` neighbours at once.
    pub fn submit(
        &mut self,
        pieces: &[Scan],
        most_drawn: usize,
        poll: u64,
        watch: &mut Stopwatch,
    ) -> Result<Vec<SlotTicket>> {
        if pieces.is_empty() && self.free.len() == self.slots.len() {
            return Ok(Vec::new());
        }
        let (mut requests, payloads) = request::pack_pieces(pieces, &self.shortfalls);
        let leases = requests.iter_mut().map(|request| self.lease(request, poll)).collect();
        for slot in self.cancelled.drain(..) {
            if self.slots[slot].serial == 0 && std::mem::take(&mut self.slots[slot].is_busy) {
                requests.push(Request { slot: slot as u32, ..Request::default() });
            }
        }

        let Self { gpu, channel, lanes, .. } = self;
        let drawn = most_drawn.max(LEAST_JOBS).min(self.job_capacity);
        lanes.settings.usable_jobs = lanes.settings.scans + drawn as u32;
        lanes.settings.jobs = lanes.settings.jobs.max(lanes.settings.usable_jobs);
        lanes.upload_settings(channel);
        let mut dispatches = Vec::new();
        if !requests.is_empty() {
            channel.upload(&mut self.requests, &requests);
            channel.upload(&mut self.payloads, &payloads);
            let uploads = [("requests", &self.requests), ("payloads", &self.payloads)];
            let admit =
                self.admit.bind(gpu, Stage::Selection, &named(lanes, &self.buffers, &uploads));
            dispatches.push(admit.with_workgroups(requests.len()));
        }
        let [_, _, retire, ..] = &mut self.round;
        *retire = retire.with_lanes(lanes.settings.jobs as usize);

        // Verdicts come soonest if a submission is no longer than the host needs to send the next.
        let is_starving = channel.in_flight() == 0 || channel.has_arrived()?;
        self.rounds = match is_starving {
            true => (self.rounds + 1 + self.rounds / 4).min(MAX_ROUNDS),
            false => (self.rounds - 1).max(1),
        };
        dispatches.extend(std::iter::repeat_n(&self.round, self.rounds).flatten().cloned());
        let verdicts = (&self.verdicts_buffer, self.used_slots * words_of::<Verdict>());
        channel.submit(&dispatches, &[lanes.counts(), verdicts], watch)?;
        Ok(leases)
    }

    fn lease(&mut self, request: &mut Request, poll: u64) -> SlotTicket {
        static SERIALS: AtomicU32 = AtomicU32::new(0);
        let serial = SERIALS.fetch_add(2, Ordering::Relaxed) | 1;
        let slot = self.free.pop().expect("no more pieces are submitted than there are free slots");
        self.slots[slot] = Slot { serial, renewed: poll, is_busy: true };
        self.used_slots = self.used_slots.max(slot + 1);
        (request.slot, request.serial) = (slot as u32, serial);
        SlotTicket { slot, serial }
    }

    /// Takes in the submissions that have arrived. If there is none and it `may_wait`, it waits for
    /// one. Returns whether there was any.
    pub fn receive(&mut self, may_wait: bool, watch: &mut Stopwatch) -> Result<bool> {
        let mut has_news = false;
        while self.channel.has_arrived()? || (may_wait && !has_news && self.channel.in_flight() > 0)
        {
            let words = self.channel.receive(watch)?;
            let (_, verdicts) = self.lanes.record(&words, &mut watch.work);
            self.lanes.check_progress(&self.gpu)?;
            self.verdicts.clear();
            self.verdicts.extend_from_slice(bytemuck::cast_slice(verdicts));
            has_news = true;
        }
        Ok(has_news)
    }

    fn holds(&self, lease: SlotTicket) -> bool {
        self.slots.get(lease.slot).is_some_and(|slot| slot.serial == lease.serial)
    }

    /// Keeps the slot for this `poll`.
    pub fn renew(&mut self, lease: SlotTicket, poll: u64) -> Status {
        if !self.holds(lease) {
            return Status::Evicted;
        }
        self.slots[lease.slot].renewed = poll;
        match self.verdicts.get(lease.slot).filter(|verdict| verdict.serial == lease.serial) {
            None => Status::Running,
            Some(&verdict) => {
                self.slots[lease.slot].is_busy = false;
                Status::Decided(verdict)
            }
        }
    }

    pub fn release(&mut self, lease: SlotTicket) {
        if self.holds(lease) {
            self.slots[lease.slot].serial = 0;
            self.free.push(lease.slot);
            self.cancelled.extend(self.slots[lease.slot].is_busy.then_some(lease.slot));
        }
    }

    /// Frees the slots that were last renewed before this `poll`.
    pub fn evict(&mut self, poll: u64) {
        for slot in 0..self.used_slots {
            let Slot { serial, renewed, .. } = self.slots[slot];
            if serial != 0 && renewed < poll {
                self.release(SlotTicket { slot, serial });
            }
        }
    }
}

fn named<'a>(
    lanes: &'a Lanes,
    owned: &'a [(&'static str, Buffer)],
    others: &[(&'static str, &'a Buffer)],
) -> Vec<(&'static str, &'a Buffer)> {
    let owned = owned.iter().map(|(name, buffer)| (*name, buffer));
    lanes.buffers().into_iter().chain(owned).chain(others.iter().copied()).collect()
}
