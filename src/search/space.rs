//! A search space on a device: where climbs start, and what their neighbours score. Nothing else in hill
//! climbing knows which space it is in.

use super::description::Space;
use super::mapper::{Drawn, LatentWork, Mapper, NEIGHBOUR_TRIES, near};
use super::space_settings::{Latent, SpaceSettings};
use crate::Result;
use crate::engine::{BatchSizes, Device, Engine, Scan, ScanProgress};
use crate::lang::{Program, Sampler};
use crate::random::StepKey;
use crate::world::Score;
use rand::Rng;

/// A place in a search space, with what it scores.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Point {
    /// The program.
    pub program: Program,
    /// Its mean return.
    pub score: Score,
    /// In the programmatic space it is empty.
    pub(super) vector: Vec<f32>,
}

/// A better neighbour, with its index.
type Better = (u32, Point);

pub struct SearchSpace {
    pub sampler: Sampler,
    pub space: Space,
    pub start_from: Space,
    pub sigma: f32,
    mapper: Option<Mapper>,
}

impl SearchSpace {
    /// On the CPU, if there is no `device`.
    pub fn new(
        settings: &SpaceSettings,
        default_sigma: f32,
        device: Option<&Device>,
    ) -> Result<Self> {
        let latent = settings.latent.as_ref();
        let mapper = |latent: &Latent| match device {
            Some(device) => Mapper::new(&latent.model, device),
            None => Mapper::new(&latent.model, &Device::cpu(None)?),
        };
        Ok(Self {
            sampler: settings.sampler.clone(),
            space: settings.space(),
            start_from: settings.start_from(),
            sigma: settings.sigma().unwrap_or(default_sigma),
            mapper: latent.map(mapper).transpose()?,
        })
    }

    pub(super) fn mapper(&self) -> &Mapper {
        self.mapper.as_ref().expect("only a search with a model asks for it")
    }

    pub fn work(&self) -> LatentWork {
        self.mapper.as_ref().map(Mapper::work).unwrap_or_default()
    }

    /// In the latent space the decoder sets the pace, and every neighbour asked for is decoded.
    pub fn decoder_sizes(&self) -> Option<BatchSizes> {
        let mapper = self.mapper.as_ref().filter(|_| self.space == Space::Latent)?;
        let threads = mapper.device.threads().min(128) as u32;
        let (batch, least_batch, climbs) = match mapper.codec.is_accelerated() {
            true => (1 << 17, 1 << 14, 1024),
            // Wider scans would keep more threads busy only with neighbours that are wasted.
            false => (threads << 11, threads.min(2) << 7, 4 * threads),
        };
        Some(BatchSizes {
            batch,
            least_batch,
            first_scan: 16,
            climbs,
            most_climbs: u32::MAX,
            draws_lazily: false,
        })
    }

    /// A vector from the initial distribution.
    pub fn initial_vector(&self, rng: &mut impl Rng) -> Result<Vec<f32>> {
        match self.start_from {
            Space::Latent => Ok(self.mapper().prior(rng)),
            Space::Programmatic => self.mapper().encoded_sample(&self.sampler, rng),
        }
    }

    /// The initial point of each key's climb.
    pub(super) fn start(&self, engine: &mut dyn Engine, keys: &[StepKey]) -> Result<Vec<Point>> {
        if (self.space, self.start_from) == (Space::Programmatic, Space::Programmatic) {
            let point = |(program, score)| Point { program, score, vector: Vec::new() };
            return Ok(engine.sample(&self.sampler, keys)?.into_iter().map(point).collect());
        }
        self.points(engine, self.decoded_starts(keys)?)
    }

    fn decoded_starts(&self, keys: &[StepKey]) -> Result<Vec<(Vec<f32>, Program)>> {
        let sources = keys.iter().map(|key| key.rng(0)).collect();
        self.mapper().draw_valid(sources, |rng| self.initial_vector(rng))
    }

    /// For each key, an initial program and then so many `steps`, each a neighbour of the one before.
    /// A chain in the latent space stays where it is if it finds no valid neighbour.
    pub fn chains(&self, keys: &[StepKey], steps: u32) -> Result<Vec<Vec<Program>>> {
        let starts = match (self.space, self.start_from) {
            (Space::Programmatic, Space::Programmatic) => {
                keys.iter().map(|key| (Vec::new(), self.sampler.sample(&mut key.rng(0)))).collect()
            }
            _ => self.decoded_starts(keys)?,
        };
        let (mut vectors, mut chains): (Vec<_>, Vec<_>) =
            starts.into_iter().map(|(vector, program)| (vector, vec![program])).unzip();
        for step in 1..=steps {
            let rngs = keys.iter().map(|&key| StepKey { step, ..key }.rng(0));
            if self.space == Space::Programmatic {
                for (chain, mut rng) in chains.iter_mut().zip(rngs) {
                    chain.push(self.sampler.neighbourhood(&chain[chain.len() - 1]).draw(&mut rng));
                }
                continue;
            }
            let drawn = self.neighbours(vectors.iter().map(Vec::as_slice).zip(rngs).collect())?;
            for (chain, vector, (moved, program)) in
                itertools::izip!(&mut chains, &mut vectors, drawn)
            {
                if program.is_some() {
                    *vector = moved;
                }
                chain.push(program.unwrap_or_else(|| chain[chain.len() - 1].clone()));
            }
        }
        Ok(chains)
    }

    fn neighbours(&self, parents: Vec<(&[f32], impl Rng + Send)>) -> Result<Vec<Drawn>> {
        self.mapper()
            .draw(parents, NEIGHBOUR_TRIES, |(parent, rng)| Ok(near(parent, self.sigma, rng)))
    }

    /// The points at which a search's `init` programs lie. In the latent space a point's program need not be the
    /// given one, and one that the model cannot hold is skipped with a notice under its name.
    pub(super) fn locate(
        &self,
        engine: &mut dyn Engine,
        init: &[Program],
        names: &[String],
    ) -> Result<Vec<Point>> {
        if self.space == Space::Programmatic {
            return self.points(
                engine,
                init.iter().map(|program| (Vec::new(), program.clone())).collect(),
            );
        }
        let (places, skipped) = self.mapper().places(init, names)?;
        skipped
            .into_iter()
            .for_each(|reason| self.mapper().device.notify(format!("skipped: {reason}")));
        self.points(engine, places)
    }

    fn points(
        &self,
        engine: &mut dyn Engine,
        places: Vec<(Vec<f32>, Program)>,
    ) -> Result<Vec<Point>> {
        let (vectors, programs): (Vec<_>, Vec<_>) = places.into_iter().unzip();
        let scores = engine.score(&programs)?;
        let parts = itertools::izip!(programs, scores, vectors);
        Ok(parts.map(|(program, score, vector)| Point { program, score, vector }).collect())
    }

    /// As [`Engine::poll_scans`], with each parent's vector. An answer is the first better neighbour's
    /// index and point.
    pub(super) fn poll_scans(
        &self,
        engine: &mut dyn Engine,
        (scans, parents): (&[Scan], &[&[f32]]),
        progress: &mut [ScanProgress],
        most_drawn: Option<u32>,
    ) -> Result<Vec<(usize, Option<Better>)>> {
        if self.space == Space::Programmatic {
            let point = |crate::engine::Neighbour { index, program, score }| {
                (index, Point { program, score, vector: Vec::new() })
            };
            let finished = engine.poll_scans(scans, progress, most_drawn)?.into_iter();
            return Ok(finished.map(|(scan, found)| (scan, found.map(point))).collect());
        }
        let sources = scans.iter().zip(parents).flat_map(|(scan, &parent)| {
            scan.neighbours.clone().map(move |index| (parent, scan.key.rng(index)))
        });
        let drawn = self.neighbours(sources.collect())?;
        let scores = self.mapper().score(engine, &drawn)?;
        let mut all = drawn.into_iter().zip(scores);
        let select = |scan: &Scan| {
            let neighbours = scan.neighbours.clone().zip(all.by_ref());
            let better = neighbours.filter_map(|(index, ((vector, program), score))| {
                let score = score.filter(|score| score > scan.to_beat)?;
                Some((index, Point { program: program?, score, vector }))
            });
            // Takes all of the scan's neighbours, so that the next scan finds its own.
            better.min_by_key(|(index, _)| *index)
        };
        Ok(scans.iter().map(select).enumerate().collect())
    }
}
