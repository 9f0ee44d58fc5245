//! Drawing vectors and mapping them to programs and scores.

use crate::engine::{Device, Engine};
use crate::lang::{Program, Sampler};
use crate::latent::{Codec, Gaussian, ModelRef};
use crate::random::{StepKey, normals};
use crate::world::Score;
use crate::{Error, Result};
use itertools::Itertools;
use rand::Rng;
use rayon::prelude::*;
use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// How often a vector is drawn for an initial program, and for a neighbour, until one is valid.
const START_TRIES: usize = 1000;
pub(super) const NEIGHBOUR_TRIES: usize = 50;

/// What a search has spent on its model, by the clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LatentWork {
    /// The vectors decoded, with those that were invalid or went unused.
    pub decodes: u64,
    /// The time in the decoder.
    pub decoding: Duration,
    /// The time in the engine.
    pub scoring: Duration,
    /// The time in HPRL's meta-policy, to act and to learn.
    pub policy: Duration,
}

/// A vector, and its program if that is valid.
pub(super) type Drawn = (Vec<f32>, Option<Program>);

/// A vector with its valid program.
type Place = (Vec<f32>, Program);

/// `centre` with noise of standard deviation `sigma`.
pub(super) fn near(centre: &[f32], sigma: f32, rng: &mut impl Rng) -> Vec<f32> {
    centre.iter().zip(normals(rng)).map(|(mean, noise)| mean + sigma * noise).collect()
}

/// A model on a device, which keeps account of its work.
pub(super) struct Mapper {
    pub codec: Box<dyn Codec>,
    pub device: Device,
    work: Mutex<LatentWork>,
}

impl Mapper {
    pub fn new(model: &ModelRef, device: &Device) -> Result<Self> {
        Ok(Self { codec: model.codec(device)?, device: device.clone(), work: Mutex::default() })
    }

    pub fn work(&self) -> LatentWork {
        *self.work.lock().expect("no update panics")
    }

    /// Adds the time that `job` takes to the `account`.
    pub fn timed<T>(
        &self,
        account: fn(&mut LatentWork) -> &mut Duration,
        job: impl FnOnce() -> T,
    ) -> T {
        let (start, result) = (Instant::now(), job());
        *account(&mut self.work.lock().expect("no update panics")) += start.elapsed();
        result
    }

    pub fn decode(&self, vectors: &[f32]) -> Result<Vec<Option<Program>>> {
        let programs = self.timed(|work| &mut work.decoding, || self.codec.decode(vectors))?;
        self.work.lock().expect("no update panics").decodes += programs.len() as u64;
        Ok(programs)
    }

    /// Draws a vector for each of the `sources`, and again for those that are invalid, up to so
    /// many `tries` in all.
    pub fn draw<S: Send>(
        &self,
        sources: Vec<S>,
        tries: usize,
        vector: impl Fn(&mut S) -> Result<Vec<f32>> + Sync,
    ) -> Result<Vec<Drawn>> {
        let mut drawn = vec![Drawn::default(); sources.len()];
        let mut pending: Vec<(usize, S)> = sources.into_iter().enumerate().collect();
        for _ in 0..tries {
            if pending.is_empty() {
                break;
            }
            let vectors = pending.par_iter_mut().with_min_len(64).map(|(_, source)| vector(source));
            let vectors: Vec<Vec<f32>> =
                self.device.on_workers(|| vectors.collect::<Result<_>>())?;
            let programs = self.decode(&vectors.concat())?;
            for ((index, _), attempt) in pending.iter().zip(vectors.into_iter().zip(programs)) {
                drawn[*index] = attempt;
            }
            pending.retain(|(index, _)| drawn[*index].1.is_none());
        }
        Ok(drawn)
    }

    /// Like [`Self::draw`], for vectors that have to be valid.
    pub fn draw_valid<S: Send>(
        &self,
        mut sources: Vec<S>,
        vector: impl Fn(&mut S) -> Result<Vec<f32>> + Sync,
    ) -> Result<Vec<Place>> {
        // A model that decodes nothing shows on the first, and costs no more than that.
        let is_untried = self.work().decodes == 0;
        let rest = sources.split_off(usize::from(is_untried).min(sources.len()));
        let mut valid = Vec::new();
        for sources in [sources, rest] {
            for (vector, program) in self.draw(sources, START_TRIES, &vector)? {
                valid.push((vector, program.ok_or_else(|| nothing_valid(START_TRIES as u64))?));
            }
        }
        Ok(valid)
    }

    /// Where each of the `programs` lies: at its mean, or at a sampled vector if the mean is invalid. Those that
    /// the model cannot hold are left out, and the second list has their `names` and the reasons. One has to be left.
    pub fn places(
        &self,
        programs: &[Program],
        names: &[String],
    ) -> Result<(Vec<Place>, Vec<String>)> {
        let (mut sources, mut refusals) = (Vec::new(), Vec::new());
        for (climb, program) in (0..).zip(programs) {
            let rng = StepKey { seed: 0, stream: u32::MAX, climb, step: 0 }.rng(0);
            refusals.push(match self.codec.encode(program) {
                Err(Error::Content(reason)) => Some(reason),
                encoded => {
                    sources.push((encoded?, true, rng));
                    None
                }
            });
        }
        let vector = |(gaussian, is_first, rng): &mut (Gaussian, bool, _)| {
            Ok(if std::mem::take(is_first) { gaussian.mu.clone() } else { gaussian.sample(rng) })
        };
        let mut drawn = self.draw(sources, START_TRIES, vector)?.into_iter();
        let place = |(program, refusal): (&Program, Option<String>)| {
            refusal.map_or(Ok(()), Err)?;
            let (vector, decoded) = drawn.next().expect("each encoded program has a draw");
            let tokens = program.token_count();
            let reason = || {
                format!(
                    "it has {tokens} tokens, and none of its vectors decodes to a valid program"
                )
            };
            Ok((vector, decoded.ok_or_else(reason)?))
        };
        let named = |(index, place): (usize, Result<Place, String>)| {
            let name =
                || names.get(index).cloned().unwrap_or(format!("program {} of init", index + 1));
            place.map_err(|reason| format!("{}: {reason}", name()))
        };
        let (places, skipped): (Vec<_>, Vec<_>) =
            programs.iter().zip(refusals).map(place).enumerate().map(named).partition_result();
        match skipped.first().filter(|_| places.is_empty()) {
            Some(first) => {
                Err(Error::Content(format!("the model can hold no program to start from: {first}")))
            }
            None => Ok((places, skipped)),
        }
    }

    pub fn prior(&self, rng: &mut impl Rng) -> Vec<f32> {
        normals(rng).take(self.codec.dimensions()).collect()
    }

    /// A vector that is sampled for a random program, among those that the model can spell.
    pub fn encoded_sample(&self, sampler: &Sampler, rng: &mut impl Rng) -> Result<Vec<f32>> {
        for _ in 1..START_TRIES {
            match self.codec.encode(&sampler.sample(rng)) {
                Err(Error::Content(_)) => {}
                encoded => return Ok(encoded?.sample(rng)),
            }
        }
        Ok(self.codec.encode(&sampler.sample(rng))?.sample(rng))
    }

    /// Scores each distinct program once.
    pub(super) fn score(
        &self,
        engine: &mut dyn Engine,
        drawn: &[Drawn],
    ) -> Result<Vec<Option<Score>>> {
        self.timed(
            |work| &mut work.scoring,
            || {
                let distinct =
                    drawn.iter().flat_map(|(_, program)| program).unique().cloned().collect_vec();
                let scores: HashMap<_, _> = distinct.iter().zip(engine.score(&distinct)?).collect();
                Ok(drawn
                    .iter()
                    .map(|(_, program)| Some(scores[program.as_ref()?].clone()))
                    .collect())
            },
        )
    }
}

pub(super) fn nothing_valid(tries: u64) -> Error {
    Error::Content(format!("the model decoded no valid program in {tries} tries"))
}
