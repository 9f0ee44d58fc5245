//! The commands that run on burn.

mod check;
mod encode;
mod train;

pub use {check::run as check, encode::run as encode, train::run as train};

use karel_gpu::engine::Device;
use karel_gpu::latent::{Model, ModelRef, Trainer, TrainingLog};
use karel_gpu::report::Report;
use karel_gpu::reproduce::{Scale, rule_trainings};
use std::path::Path;

/// Trains a model on each rule in a folder under `out`, or goes on with that, and adds the trainings to `report`.
pub fn train_on_rules(
    scale: Scale,
    out: &Path,
    device: &Device,
    report: &mut Report,
) -> anyhow::Result<Vec<(&'static str, ModelRef)>> {
    let mut models = Vec::new();
    for (rule, recipe, training) in rule_trainings(scale) {
        let (folder, dataset) = (out.join(rule), super::dataset::make(&recipe, device)?);
        let mut trainer = Trainer::open(&folder, &training, &dataset, None, device)?;
        train::train(&mut trainer, &training, || false, |_| Ok(()))?;
        models.push((rule, Model::read(&trainer.model_path())?.reference()));
        TrainingLog::read(&folder)?.into_iter().for_each(|log| report.add_training(rule, log));
    }
    Ok(models)
}
