//! Many climbs of one method, advanced together a batch at a time.

use super::description::{Description, Opening};
use super::method::{Answer, Context, Method};
use super::record::{Climb, Ledger};
use super::requests::{Batch, MAX_OUTCOMES, Request};
use super::snapshot;
use super::space::{Point, SearchSpace};
use crate::engine::{BatchSizes, Engine};
use crate::lang::Program;
use crate::random::StepKey;
use crate::world::Problem;
use crate::{Error, Result};
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

/// The most programs that an engine may be given at once.
pub const MAX_BATCH: u32 = 1 << 23;
/// The most climbs that run at once, which bounds memory.
pub(super) const MAX_RUNNING: usize = 1 << 16;

/// A climb takes up to some twenty batches, and an interrupted search loses those that it has run
/// ahead. So batches are kept about this short.
const BATCH_TIME: Duration = Duration::from_millis(200);
/// A batch of so many programs for each thread is worth handing to the threads.
const PROGRAMS_PER_THREAD: usize = 256;

/// A climb to be started.
pub(super) struct Start {
    pub seed: u64,
    pub number: u64,
    pub k: u32,
    pub most_evaluations: u64,
    /// An `init` program. Without one, the method's opening decides.
    pub point: Option<Point>,
}

/// What all climbs of a pool share.
pub(super) struct Shared {
    pub space: SearchSpace,
    pub description: Description,
    pub init: Vec<Program>,
    /// `None` in a sweep.
    pub budget: Option<u64>,
    pub fixed_batch: Option<u32>,
}

/// A pool of any method.
pub(super) trait Pool: Send + Sync {
    fn shared(&self) -> &Shared;

    /// The sizes of batch that suit its requests.
    fn batch_sizes(&self, engine: &dyn Engine) -> BatchSizes;

    /// How many climbs like those under way it takes to keep the engine busy.
    fn climbs_to_fill(&self, engine: &dyn Engine) -> usize;

    /// Does a batch of work, takes as many `starts` as the next batch has room for, and returns
    /// the climbs that have finished.
    fn advance(&mut self, engine: &mut dyn Engine, starts: Starts) -> Result<Vec<Climb>>;

    /// The climbs under way, oldest first.
    fn running(&self) -> Box<dyn Iterator<Item = &Climb> + '_>;

    fn retain(&mut self, keeps: &dyn Fn(&Climb) -> bool);

    /// Adds the `chosen` climbs to a snapshot.
    fn save(&self, chosen: &dyn Fn(&Climb) -> bool, snapshot: &mut Vec<u8>) -> Result<()>;

    /// Takes up the climbs that come next in a snapshot, if they can be read.
    fn restore(&mut self, snapshot: &mut &[u8]);
}

pub(super) type Starts<'a> = &'a mut (dyn Iterator<Item = Start> + Send);

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct Running<M: Method> {
    ledger: Ledger,
    state: M::State,
    /// `None` once the climb is over.
    request: Option<M::Request>,
}

pub(super) struct PoolOf<M: Method> {
    method: M,
    shared: Shared,
    /// The size that lately took about [`BATCH_TIME`], or 0 before the first batch.
    paced_batch: u32,
    /// Oldest first, and each with a request. They are boxed because finished ones leave from the middle.
    running: Vec<Box<Running<M>>>,
}

impl Shared {
    fn context<'a, M: Method>(&'a self, problem: &'a Problem, ledger: &Ledger) -> Context<'a> {
        let Climb { seed, number, k, evaluations, .. } = ledger.climb;
        // In a sweep, hill climbing looks at the neighbours of a perfect program as at any other's.
        let stops_when_solved = self.budget.is_some() || !M::Request::IS_SCAN;
        Context {
            problem,
            sampler: &self.space.sampler,
            init: &self.init,
            budget: self.budget,
            k,
            evaluations,
            is_over: ledger.allowed(1) == 0 || (stops_when_solved && ledger.is_solved()),
            first_key: StepKey { seed, stream: problem.task().stream(), climb: number, step: 0 },
            space: &self.space,
        }
    }

    /// Does the method's own `work` for each item, on all threads unless it is as little as a scan's.
    fn for_each<M: Method, T: Send, U: Send>(
        &self,
        items: Vec<T>,
        work: impl Fn(T) -> Result<U> + Send + Sync,
    ) -> Result<Vec<U>> {
        if M::Request::IS_SCAN {
            return items.into_iter().map(work).collect();
        }
        let run = || items.into_par_iter().map(work).collect();
        match self.description.has_rounds {
            true => self.space.mapper().timed(|work| &mut work.policy, run),
            false => run(),
        }
    }
}

fn ask<M: Method>(
    method: &M,
    state: &mut M::State,
    context: &Context,
) -> Result<Option<M::Request>> {
    let request = if context.is_over { None } else { method.ask(state, context)? };
    Ok(request.filter(|request| request.size() > 0))
}

impl<M: Method> PoolOf<M> {
    pub fn new(method: M, shared: Shared) -> Self {
        Self { method, shared, paced_batch: 0, running: Vec::new() }
    }

    fn run_batch(&mut self, engine: &mut dyn Engine, starts: Starts) -> Result<Vec<Climb>> {
        let (sizes, begun) = (self.batch_sizes(engine), Instant::now());
        let paced = if self.paced_batch == 0 { 4 * sizes.least_batch } else { self.paced_batch };
        self.paced_batch = paced.max(sizes.least_batch).max(16 * sizes.climbs).min(sizes.batch);
        // A lazy engine keeps to a fixed batch by itself, whatever it is asked for.
        let fixed_size = self.shared.fixed_batch;
        let size = fixed_size.filter(|_| !sizes.draws_lazily).unwrap_or(self.paced_batch);
        let (space, climbs) = (&self.shared.space, self.running.len().max(1) as u32);
        let mut batch = Batch { engine, space, sizes, size, room: size, fixed_size, climbs };
        let requests = self.running.iter_mut().map(|running| {
            (running.request.as_mut().expect("a finished climb has left"), &mut running.ledger)
        });
        let answers = M::Request::serve(requests, &mut batch)?;

        let first_cost =
            if M::Request::IS_SCAN { sizes.first_scan.min(batch.longest_scan()) } else { u32::MAX };
        // The climbs of a random search end at their start, and are never under way.
        let most =
            if self.shared.description.draws_neighbours { sizes.most_climbs } else { u32::MAX };
        let vacant = MAX_RUNNING.min(most as usize).saturating_sub(self.running.len());
        let (mut room, mut starts) = (batch.room, starts.take(vacant));
        let admit = || {
            let start = if room > 0 { starts.next()? } else { return None };
            room = room.saturating_sub(start.k.clamp(1, first_cost));
            Some(start)
        };
        self.tell(engine.problem(), answers)?;
        self.start(engine, std::iter::from_fn(admit).collect())?;

        if begun.elapsed() > BATCH_TIME {
            self.paced_batch -= self.paced_batch / 4;
        } else if room == 0 && begun.elapsed() < BATCH_TIME / 2 {
            self.paced_batch += self.paced_batch / 2;
        }
        let is_finished = |running: &mut Box<Running<M>>| {
            running.request.is_none() || running.ledger.allowed(1) == 0
        };
        let finished = self.running.extract_if(.., is_finished).map(|running| running.ledger.climb);
        let finished = finished.collect_vec();
        if finished.iter().any(|climb| climb.evaluations == 0) {
            return Err(Error::Invalid(format!("a climb of {} scored no program", M::NAME)));
        }
        Ok(finished)
    }

    /// Gives each answer to its climb, and asks that for more.
    fn tell(&mut self, problem: &Problem, answers: Vec<(usize, Answer<M>)>) -> Result<()> {
        let mut running = self.running.iter_mut().enumerate();
        let with_climb = |(index, answer)| {
            (running.find(|(place, _)| *place == index).expect("answers are in order").1, answer)
        };
        let answered = answers.into_iter().map(with_climb).collect_vec();
        self.shared.for_each::<M, _, _>(answered, |(running, answer)| {
            let context = &self.shared.context::<M>(problem, &running.ledger);
            self.method.tell(&mut running.state, answer, context)?;
            running.request = ask(&self.method, &mut running.state, context)?;
            Ok(())
        })?;
        Ok(())
    }

    fn start(&mut self, engine: &mut dyn Engine, mut starts: Vec<Start>) -> Result<()> {
        if self.shared.description.opening == Opening::Point {
            let stream = engine.problem().task().stream();
            let key = |start: &&mut Start| StepKey {
                seed: start.seed,
                stream,
                climb: start.number,
                step: 0,
            };
            let bare = starts.iter_mut().filter(|start| start.point.is_none()).collect_vec();
            let points = self.shared.space.start(engine, &bare.iter().map(key).collect_vec())?;
            bare.into_iter().zip(points).for_each(|(start, point)| start.point = Some(point));
        }
        let problem = engine.problem();
        let started = self.shared.for_each::<M, _, _>(starts, |start| {
            let mut ledger = Ledger::new(start.seed, start.number, start.k, start.most_evaluations);
            if let Some(point) = &start.point {
                ledger.add(std::slice::from_ref(&point.program), &point.score);
            }
            let context = &self.shared.context::<M>(problem, &ledger);
            let mut state = self.method.start(start.point, context)?;
            let request = ask(&self.method, &mut state, context)?;
            Ok(Box::new(Running { ledger, state, request }))
        })?;
        self.running.extend(started);
        Ok(())
    }
}

impl<M: Method> Pool for PoolOf<M> {
    fn shared(&self) -> &Shared {
        &self.shared
    }

    fn batch_sizes(&self, engine: &dyn Engine) -> BatchSizes {
        if M::Request::IS_SCAN {
            return self.shared.space.decoder_sizes().unwrap_or_else(|| engine.scan_sizes());
        }
        let sizes = self.shared.space.decoder_sizes().unwrap_or_else(|| engine.list_sizes());
        let most = (MAX_OUTCOMES / engine.problem().states().len()) as u32;
        BatchSizes { batch: sizes.batch.min(most), ..sizes }
    }

    fn climbs_to_fill(&self, engine: &dyn Engine) -> usize {
        let sizes = self.running.iter().flat_map(|running| &running.request).map(Request::size);
        // The first climb shows how large the requests are.
        let Some(size) = sizes.max() else { return 1 };
        let threads = engine.device().map_or(1, |device| device.threads());
        let programs =
            (self.batch_sizes(engine).least_batch as usize).max(PROGRAMS_PER_THREAD * threads);
        let wanted = (programs / size).max(2 * threads - 1);
        let most = MAX_OUTCOMES / engine.problem().states().len() / size;
        if M::Request::IS_SCAN { wanted } else { wanted.min(most.max(1)) }
    }

    fn advance(&mut self, engine: &mut dyn Engine, starts: Starts) -> Result<Vec<Climb>> {
        match engine.device().cloned() {
            Some(device) => device.on_workers(|| self.run_batch(engine, starts)),
            None => self.run_batch(engine, starts),
        }
    }

    fn running(&self) -> Box<dyn Iterator<Item = &Climb> + '_> {
        Box::new(self.running.iter().map(|running| &running.ledger.climb))
    }

    fn retain(&mut self, keeps: &dyn Fn(&Climb) -> bool) {
        self.running.retain(|running| keeps(&running.ledger.climb));
    }

    fn save(&self, chosen: &dyn Fn(&Climb) -> bool, snapshot: &mut Vec<u8>) -> Result<()> {
        let chosen = self.running.iter().filter(|running| chosen(&running.ledger.climb));
        snapshot::write(&chosen.collect_vec(), snapshot)
    }

    fn restore(&mut self, snapshot: &mut &[u8]) {
        self.running = snapshot::read(snapshot);
    }
}
