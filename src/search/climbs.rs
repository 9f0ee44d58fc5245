//! Many climbs advanced together, a batch at a time.

use super::climber::{Climber, FIRST_SCAN};
use super::{Climb, HillClimbing};
use crate::Result;
use crate::engine::Engine;
use crate::random::StepKey;
use std::ops::Range;

/// Climbs in progress, from [`HillClimbing::climbs`]. Memory is bounded by the batch size, however
/// many climbs there are.
#[derive(Debug)]
pub struct Climbs {
    settings: HillClimbing,
    unstarted: Range<u64>,
    /// Oldest first.
    running: Vec<Climber>,
    finished_evaluations: u64,
}

impl Climbs {
    pub(super) fn new(settings: HillClimbing, numbers: Range<u64>) -> Self {
        Self { settings, unstarted: numbers, running: Vec::new(), finished_evaluations: 0 }
    }

    /// Does a batch of work and returns the climbs that it finished, which may be none. Returns
    /// `None` once all have been returned. Every call must get an engine for the same problem.
    ///
    /// # Errors
    /// If the engine fails. No climb is lost, so you can go on with another engine.
    pub fn advance(&mut self, engine: &mut dyn Engine) -> Result<Option<Vec<Climb>>> {
        if self.running.is_empty() && self.unstarted.is_empty() {
            return Ok(None);
        }
        let room = self.scan(engine)?;
        self.start(engine, room.div_ceil(FIRST_SCAN))?;
        let finished = self.running.extract_if(.., |climber| climber.finished);
        let finished: Vec<Climb> = finished.map(|climber| climber.climb).collect();
        self.finished_evaluations += finished.iter().map(|climb| climb.evaluations).sum::<u64>();
        Ok(Some(finished))
    }

    /// The evaluations so far of all climbs, counted as if each ran alone.
    pub fn evaluations(&self) -> u64 {
        let so_far = |climber: &Climber| climber.climb.evaluations + u64::from(climber.scanned);
        self.finished_evaluations + self.running.iter().map(so_far).sum::<u64>()
    }

    /// Fills a batch with the next neighbours of the oldest climbs. Returns the room left over.
    fn scan(&mut self, engine: &mut dyn Engine) -> Result<u32> {
        let mut room = self.settings.batch;
        let mut scans = Vec::new();
        for climber in self.running.iter().filter(|climber| !climber.finished) {
            let scan = climber.scan(&self.settings, room);
            room -= scan.neighbours.len() as u32;
            scans.push(scan);
            if room == 0 {
                break;
            }
        }
        let accepted = engine.scan(&scans)?;
        let ends: Vec<u32> = scans.iter().map(|scan| scan.neighbours.end).collect();
        let scanned = self.running.iter_mut().filter(|climber| !climber.finished);
        for ((climber, end), accepted) in scanned.zip(ends).zip(accepted) {
            climber.record(&self.settings, end, accepted);
        }
        Ok(room)
    }

    /// Starts up to `most` more climbs by scoring their initial programs.
    fn start(&mut self, engine: &mut dyn Engine, most: u32) -> Result<()> {
        let settings = &self.settings;
        let stream = engine.problem().task() as u32;
        let key = |climb| StepKey { seed: settings.seed, stream, climb, step: 0 };
        let keys: Vec<_> = self.unstarted.clone().take(most as usize).map(key).collect();
        let sample = |key: &StepKey| settings.sampler.sample(&mut key.rng(0));
        let programs: Vec<_> = keys.iter().map(sample).collect();
        let scores = engine.score(&programs)?;
        self.unstarted.start += keys.len() as u64;
        for ((key, program), score) in keys.into_iter().zip(programs).zip(scores) {
            self.running.push(Climber::new(settings, key, program, score));
        }
        Ok(())
    }
}
