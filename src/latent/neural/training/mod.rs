//! Training a VAE, a step at a time, so that the caller can stop after any.
//!
//! All random numbers are keyed by epoch and step. A training that is resumed therefore goes on
//! exactly as it would have.

mod behaviour;
mod executor;
mod folder;
mod scenes;
mod settings;
mod supervised;
#[cfg(test)]
mod tests;

pub use settings::Training;

use super::layers::{Backend, Parameters};
use super::network::Network;
use super::optimiser::{Gradients, Optimiser};
use super::quality::{reconstructed, valid_prior};
use crate::engine::Device;
use crate::engine::gpu::Gpu;
use crate::lang::vocabulary::Token;
use crate::latent::dataset::DEMONSTRATIONS;
use crate::latent::training_data::{DataRef, after_training};
use crate::latent::weights::Weights;
use crate::latent::{Dataset, Epoch, Example, Model};
use crate::random::{Purpose, StepKey, below, normals, shuffle};
use crate::{Error, Result};
use folder::{Folder, Position};
use itertools::Itertools;
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use supervised::{Item, Supervised};

/// As many as LEAPS has.
const MAX_VALIDATED: usize = 7500;
const SAVE_EVERY: Duration = Duration::from_secs(15);
const BEHAVIOUR_RATE: f64 = 5e-4;
/// The rounds over which that rate falls to 0.
const BEHAVIOUR_ROUNDS: f64 = 19_531.0;
const BEHAVIOUR_CLIP: f64 = 0.5;
/// The prefixes of the two optimisers' tensors in a checkpoint, and their epsilons.
const OPTIMISERS: [(&str, f32); 2] = [("supervised", 1e-8), ("behaviour", 1e-5)];

type Spelled<'a> = (Vec<Token>, &'a Example);

/// A training under way.
pub struct Trainer<'a> {
    settings: Training,
    device: Device,
    /// The one that holds the parameters.
    gpu: Option<Gpu>,
    folder: Folder,
    training: Vec<Spelled<'a>>,
    validation: Vec<Spelled<'a>>,
    /// The current pass's order of `training`; empty until it is needed.
    order: Vec<usize>,
    /// What the training starts from while there is no checkpoint.
    first_weights: Weights,
    training_data: Option<Vec<DataRef>>,
    parameters: Parameters,
    optimisers: [Optimiser; 2],
    position: Position,
    saved: Instant,
}

impl<'a> Trainer<'a> {
    /// Begins a training in the folder at `path`, or resumes the one there. It starts from random
    /// weights, or from those of `start`, whose architecture `settings` must have.
    ///
    /// # Errors
    /// If a setting is impossible, the data set does not fit the model, the folder holds something
    /// else or is in use, or the GPU fails.
    pub fn open(
        path: &Path,
        settings: &Training,
        dataset: &'a Dataset,
        start: Option<&Model>,
        device: &Device,
    ) -> Result<Self> {
        settings.check()?;
        if start.is_some_and(|model| model.architecture != settings.architecture) {
            return Err(Error::Invalid("the model to start from has another architecture".into()));
        }
        let spell = |examples: &'a [Example]| -> Result<Vec<Spelled>> {
            let spelled =
                examples.par_iter().map(|example| Ok((settings.spell(example)?, example)));
            // Collected whole, so that the fault that is named is the first.
            device.on_workers(|| spelled.collect::<Vec<_>>()).into_iter().collect()
        };
        let [training, validation, _] = dataset.splits();
        let training = spell(training)?;
        let validation = spell(&validation[..validation.len().min(MAX_VALIDATED)])?;
        let folder = Folder::open(path, settings, dataset, start, device)?;

        let mut layout = settings.architecture.vae_layout();
        if settings.demonstrations > 0.0 {
            layout.0.extend(settings.architecture.executor_layout().0);
        }
        let mut weights = layout.initialise(&mut Purpose::Weights.key(settings.seed, 0, 0).rng(0));
        for (name, array) in &mut weights {
            let given = start.and_then(|model| model.weights.get(name));
            given.into_iter().for_each(|given| array.clone_from(given));
        }
        let (position, parameters, optimisers) = restore(&folder, &weights, &Backend::cpu())?;
        let mut trainer = Self {
            settings: settings.clone(),
            device: device.clone(),
            gpu: device.gpu_context().cloned(),
            folder,
            training,
            validation,
            order: Vec::new(),
            first_weights: weights,
            training_data: after_training(start, dataset),
            parameters,
            optimisers,
            position,
            saved: Instant::now(),
        };
        if device.is_gpu() {
            trainer.recovering(Self::return_to_checkpoint)?;
        }
        Ok(trainer)
    }

    fn return_to_checkpoint(&mut self) -> Result<()> {
        self.order.clear();
        (self.position, self.parameters, self.optimisers) =
            restore(&self.folder, &self.first_weights, &Backend::of(&self.device)?)?;
        Ok(())
    }

    /// Does `work`. If a device that shares its work loses its GPU meanwhile, the training goes back to
    /// its checkpoint, and on from there on the CPU.
    fn recovering<T: Send>(&mut self, work: fn(&mut Self) -> Result<T>) -> Result<T> {
        let device = self.device.clone();
        if let Some(gpu) = self.gpu.clone() {
            match device.on_workers(|| gpu.guard(|| work(self))) {
                Err(error) if gpu.check().is_err() => device.dismiss(&gpu, error, false)?,
                result => return result,
            }
            (self.device, self.gpu) = (device.without_gpu(), None);
            self.return_to_checkpoint()?;
        }
        device.on_workers(|| work(self))
    }

    /// The finished epochs.
    pub fn epochs(&self) -> &[Epoch] {
        &self.position.epochs
    }

    /// Whether all epochs are finished.
    pub fn is_finished(&self) -> bool {
        self.epochs().len() >= self.settings.epochs as usize
    }

    /// The supervised steps so far.
    pub fn steps(&self) -> u64 {
        let Position { validated, steps_in_pass, .. } = self.position;
        let in_epoch = if validated.is_some() { self.steps_per_epoch() } else { steps_in_pass };
        (self.epochs().len() * self.steps_per_epoch() + in_epoch) as u64
    }

    /// The supervised steps of an epoch. Programs that do not fill a last batch are left out.
    pub fn steps_per_epoch(&self) -> usize {
        (self.training.len() / self.settings.batch).max(1)
    }

    /// The file that holds the model with the lowest validation loss so far.
    pub fn model_path(&self) -> PathBuf {
        self.folder.model_path()
    }

    /// Takes a step, and returns the epoch if that finishes it. The folder is brought up to date
    /// after each epoch, and every 15 seconds.
    ///
    /// # Errors
    /// If the loss is not finite, or the folder or the GPU fails. The folder then stays as it was.
    pub fn step(&mut self) -> Result<Option<Epoch>> {
        let finished = self.recovering(|trainer| match trainer.position.validated {
            None => trainer.supervised_step(),
            Some(epoch) => trainer.behaviour_round(epoch),
        })?;
        self.position.epochs.extend(finished);
        if finished.is_some() || self.saved.elapsed() > SAVE_EVERY {
            self.save()?;
        }
        Ok(finished)
    }

    /// Brings the folder up to date. Before the first validation, the model is the latest one.
    ///
    /// # Errors
    /// As for [`Self::step`].
    pub fn save(&mut self) -> Result<()> {
        self.recovering(Self::write_checkpoint)
    }

    fn write_checkpoint(&mut self) -> Result<()> {
        let model = self.model()?;
        if self.epochs().is_empty() && self.position.validated.is_none() {
            self.folder.save_model(&model)?;
        }
        let mut tensors = Weights::clone(&model.weights);
        for (optimiser, (name, _)) in self.optimisers.iter().zip(OPTIMISERS) {
            tensors.extend(optimiser.to_weights(name)?);
        }
        self.saved = Instant::now();
        self.folder.save(&self.position, &tensors)
    }

    fn model(&self) -> Result<Model> {
        let weights = self.parameters.to_weights()?;
        self.gpu.as_ref().map_or(Ok(()), Gpu::check)?;
        self.require(weights.values().flat_map(|array| &array.values).all(|v| v.is_finite()))?;
        let mut model = Model::new("", self.settings.architecture.clone(), weights);
        model.training_data.clone_from(&self.training_data);
        Ok(model)
    }

    fn require(&self, is_finite: bool) -> Result<()> {
        is_finite.then_some(()).ok_or_else(|| self.folder.diverged(self.epochs().len() + 1))
    }

    /// Step 0 of a pass is its order.
    fn key(&self, purpose: Purpose, step: usize) -> StepKey {
        purpose.key(self.settings.seed, self.epochs().len() as u64, step as u32)
    }

    /// The next so many programs of the pass, and the key of their step.
    fn next_batch(&mut self, purpose: Purpose, size: usize) -> (Vec<usize>, StepKey) {
        if self.order.is_empty() {
            self.order = (0..self.training.len()).collect();
            let key = self.key(purpose, 0);
            shuffle(&mut self.order, &mut key.rng(0));
        }
        let step = self.position.steps_in_pass;
        let batch = self.order.iter().copied().skip(step * size).take(size).collect();
        (batch, self.key(purpose, step + 1))
    }

    /// Counts a step. At the last of `steps`, ends the pass and gives the mean of their `value`s.
    fn count(&mut self, value: f64, steps: usize) -> Option<f64> {
        self.position.sum += value;
        self.position.steps_in_pass += 1;
        (self.position.steps_in_pass >= steps).then(|| {
            self.order.clear();
            self.position.steps_in_pass = 0;
            std::mem::take(&mut self.position.sum) / steps as f64
        })
    }

    fn objective(&self) -> Supervised<'_> {
        let Training { architecture, kl_weight, batch, .. } = &self.settings;
        Supervised::new(architecture, *kl_weight, *batch, self.device.is_gpu())
    }

    fn items<'b>(
        &self,
        batch: impl Iterator<Item = &'b Spelled<'b>>,
        key: StepKey,
    ) -> Vec<Item<'b>> {
        let rng = &mut key.rng(0);
        let shown_before =
            |index: usize| (index as f64 * self.settings.demonstrations).ceil() as usize;
        let item = |(index, (text, example)): (usize, &'b Spelled<'b>)| {
            let first = below(rng, DEMONSTRATIONS as u32) as usize;
            let all = &example.demonstrations;
            let demonstrations = all.iter().cycle().skip(first).take(all.len());
            Item {
                text,
                noise: normals(rng).take(self.settings.architecture.dimensions).collect(),
                demonstrations: demonstrations
                    .take(shown_before(index + 1) - shown_before(index))
                    .collect(),
            }
        };
        batch.enumerate().map(item).collect()
    }

    fn descend(
        &mut self,
        optimiser: usize,
        gradients: Gradients,
        rate: f64,
        clip: Option<f64>,
    ) -> Result<()> {
        let is_finite =
            self.optimisers[optimiser].step(&mut self.parameters, gradients, rate, clip)?;
        self.require(is_finite)
    }

    fn supervised_step(&mut self) -> Result<Option<Epoch>> {
        let (batch, key) = self.next_batch(Purpose::Supervised, self.settings.batch);
        let items = self.items(batch.iter().map(|&index| &self.training[index]), key);
        let (losses, gradients) = self.objective().gradients(&self.parameters, &items)?;
        let loss = self.objective().total(losses);
        self.require(loss.is_finite())?;
        self.descend(
            0,
            gradients,
            self.settings.rate(self.epochs().len() as u32),
            self.settings.clip,
        )?;
        let Some(training_loss) = self.count(loss, self.steps_per_epoch()) else { return Ok(None) };

        let epoch = self.validate(training_loss)?;
        if self.settings.behaviour_from.is_some_and(|least| epoch.exact_sampled >= least) {
            self.position.validated = Some(epoch);
            return Ok(None);
        }
        Ok(Some(epoch))
    }

    /// Keeps the model if it is the best so far. Every epoch is measured with the same noise.
    fn validate(&self, training_loss: f64) -> Result<Epoch> {
        let (model, seed) = (self.model()?, self.settings.seed);
        let items = self.items(self.validation.iter(), Purpose::Validation.key(seed, 0, 0));
        let losses = self.objective().measure(&self.parameters, &items)?;
        let validation_loss = self.objective().total(losses);
        self.require(validation_loss.is_finite())?;
        if self.epochs().iter().all(|earlier| validation_loss < earlier.validation_loss) {
            self.folder.save_model(&model)?;
        }
        let programs =
            self.validation.iter().map(|(_, example)| example.program.clone()).collect_vec();
        let exact = reconstructed(&model, &self.device, &programs)?;
        let number = self.epochs().len() + 1;
        Ok(Epoch {
            epoch: number as u32,
            steps: (number * self.steps_per_epoch()) as u64,
            training_loss,
            validation_loss,
            program_loss: losses.program,
            kl: losses.kl,
            action_loss: losses.action,
            exact: exact.from_mean,
            exact_sampled: exact.from_sample,
            action_accuracy: (self.settings.demonstrations > 0.0).then_some(losses.action_accuracy),
            valid_prior: valid_prior(&model, &self.device)?,
            behaviour_reward: None,
        })
    }

    /// Samples for two batches, and takes a step on each.
    fn behaviour_round(&mut self, epoch: Epoch) -> Result<Option<Epoch>> {
        let Training { batch: size, kl_weight, .. } = self.settings;
        let architecture = &self.settings.architecture.clone();
        let (batch, key) = self.next_batch(Purpose::Behaviour, 2 * size);
        let batch = batch.iter().map(|&index| self.training[index].clone()).collect_vec();
        let originals =
            batch.iter().map(|(text, example)| (&text[..], &example.program)).collect_vec();
        let network = Network { architecture, parameters: &self.parameters };
        let attempts = behaviour::attempts(network, &self.device, &originals, key)?;

        let left = 1.0 - f64::from(self.position.behaviour_rounds) / BEHAVIOUR_ROUNDS;
        let rng = &mut key.rng(0);
        for half in attempts.chunks(size) {
            let noise = normals(rng).take(half.len() * architecture.dimensions).collect_vec();
            let parameters = &self.parameters.tracked();
            let loss =
                behaviour::loss(Network { architecture, parameters }, half, &noise, kl_weight);
            let rate = BEHAVIOUR_RATE * left.max(0.0);
            self.descend(1, parameters.gradients(&loss), rate, Some(BEHAVIOUR_CLIP))?;
        }
        self.position.behaviour_rounds += 1;
        let reward = attempts.iter().map(|attempt| f64::from(attempt.reward)).sum::<f64>()
            / attempts.len() as f64;
        Ok(self.count(reward, self.steps_per_epoch().div_ceil(2)).map(|mean| {
            self.position.validated = None;
            Epoch { behaviour_reward: Some(mean), ..epoch }
        }))
    }
}

/// The state in the folder's checkpoint, or else that of a training that starts from `first_weights`.
fn restore(
    folder: &Folder,
    first_weights: &Weights,
    backend: &Backend,
) -> Result<(Position, Parameters, [Optimiser; 2])> {
    let (position, stored) = folder.load()?.unwrap_or_default();
    let mut weights = first_weights.clone();
    for (name, array) in weights.iter_mut().filter(|_| !stored.is_empty()) {
        let saved = stored.get(name).filter(|saved| saved.shape == array.shape);
        let damaged = || Error::file(&folder.checkpoint_path(), format!("`{name}` is damaged"));
        array.clone_from(saved.ok_or_else(damaged)?);
    }
    let optimisers =
        OPTIMISERS.map(|(name, epsilon)| Optimiser::new(epsilon, backend, &stored, name));
    Ok((position, Parameters::for_training(backend, &weights), optimisers))
}
