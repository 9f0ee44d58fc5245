//! Many climbs advanced together, a batch at a time.

use super::climber::Climber;
use super::{Climb, HillClimbing};
use crate::Result;
use crate::engine::Engine;
use crate::lang::Program;
use crate::random::StepKey;
use crate::world::Score;

/// The most climbs that run at once, which bounds memory.
pub(super) const MAX_RUNNING: usize = 1 << 16;

/// A climb to be started.
pub(super) struct Start {
    pub seed: u64,
    pub number: u64,
    pub k: u32,
    pub most_evaluations: u64,
    /// Sampled if there is none.
    pub initial: Option<(Program, Score)>,
}

#[derive(Debug)]
pub(super) struct Pool {
    settings: HillClimbing,
    /// Oldest first. None is finished.
    running: Vec<Climber>,
}

impl Pool {
    pub fn new(settings: HillClimbing) -> Self {
        Self { settings, running: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.running.is_empty()
    }

    /// The number of the oldest running climb.
    pub fn oldest(&self) -> Option<u64> {
        self.running.first().map(|climber| climber.climb.number)
    }

    /// The evaluations so far of the running climbs.
    pub fn evaluations(&self) -> u64 {
        self.running.iter().map(|climber| climber.climb.evaluations).sum()
    }

    /// Gives up the climbs that are not `wanted`.
    pub fn retain(&mut self, wanted: impl Fn(&Climb) -> bool) {
        self.running.retain(|climber| wanted(&climber.climb));
    }

    /// Does a batch of work, takes as many `starts` as the next batch has room for, and returns
    /// the climbs that have finished.
    pub fn advance(
        &mut self,
        engine: &mut dyn Engine,
        starts: impl Iterator<Item = Start>,
    ) -> Result<Vec<Climb>> {
        let appetite = engine.appetite();
        let mut room = self.settings.batch.unwrap_or(appetite.batch);
        let share = appetite.least_batch / self.running.len().max(1) as u32;
        self.scan(engine, appetite.first_scan.max(share), &mut room)?;
        let mut starts = starts.take(MAX_RUNNING - self.running.len());
        let admit = || {
            let start = if room > 0 { starts.next()? } else { return None };
            room = room.saturating_sub(start.k.clamp(1, appetite.first_scan));
            Some(start)
        };
        self.start(engine, std::iter::from_fn(admit).collect())?;
        let finished = self.running.extract_if(.., |climber| climber.is_finished());
        Ok(finished.map(|climber| climber.climb).collect())
    }

    /// Scores the next neighbours of the oldest climbs, as far as there is `room`.
    fn scan(&mut self, engine: &mut dyn Engine, first_scan: u32, room: &mut u32) -> Result<()> {
        let mut scans = Vec::new();
        for climber in &self.running {
            let scan = climber.scan(&self.settings.sampler, first_scan, *room);
            *room -= scan.neighbours.len() as u32;
            scans.push(scan);
            if *room == 0 {
                break;
            }
        }
        let found = engine.scan(&scans)?;
        let ends: Vec<u32> = scans.iter().map(|scan| scan.neighbours.end).collect();
        for ((climber, end), better) in self.running.iter_mut().zip(ends).zip(found) {
            climber.record(self.settings.accept, end, better);
        }
        Ok(())
    }

    fn start(&mut self, engine: &mut dyn Engine, starts: Vec<Start>) -> Result<()> {
        let stream = engine.problem().task() as u32;
        let key =
            |start: &Start| StepKey { seed: start.seed, stream, climb: start.number, step: 0 };
        let to_sample: Vec<_> =
            starts.iter().filter(|start| start.initial.is_none()).map(key).collect();
        let mut sampled = engine.sample(&self.settings.sampler, &to_sample)?.into_iter();
        for start in starts {
            let key = key(&start);
            let initial = start.initial.or_else(|| sampled.next()).expect("each key has a sample");
            self.running.push(Climber::new(key, start.k, start.most_evaluations, initial));
        }
        Ok(())
    }
}
