//! How well a model reconstructs programs, and how often its prior decodes to one.

use crate::Result;
use crate::engine::Device;
use crate::lang::node::Node;
use crate::lang::{Grammar, Program};
use crate::latent::{Dataset, Gaussian, Model, Rule};
use crate::random::{Purpose, normals};
use itertools::Itertools;

const PRIOR_DRAWS: usize = 5000;

/// The share of some programs that come back exactly. One that the model cannot spell does not.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Share {
    /// The number of programs.
    pub programs: usize,
    /// When their means are decoded.
    pub from_mean: f64,
    /// When sampled vectors are.
    pub from_sample: f64,
}

/// A model's figures, on programs and vectors that are the same for every model.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Quality {
    /// For each kind of program, its name and how it is reconstructed.
    pub reconstruction: Vec<(&'static str, Share)>,
    /// How many of the data set's test programs were left out because the model was trained on them.
    /// `None` with no data set, or if the model's training data are not known.
    pub left_out: Option<usize>,
    /// The number of draws from N(0, I).
    pub prior_draws: usize,
    /// The share of them that decode to a program.
    pub valid_prior: f64,
}

impl Model {
    /// Measures the model, also on the programs that `dataset` has for testing, or for validation if
    /// there are none. If the model's training data are known, their programs are left out.
    ///
    /// # Errors
    /// If the GPU fails.
    pub fn quality(&self, dataset: Option<&Dataset>, device: &Device) -> Result<Quality> {
        let draws = |rule: Rule| {
            let grammar = Grammar::default();
            let rng = move |number| Purpose::Quality.key(0, number, rule as u32).rng(0);
            (0..).filter_map(move |number| rule.draw(&grammar, &mut rng(number)))
        };
        let actions = |p: &Program| p.nodes.iter().filter(|n| matches!(n, Node::Action(_))).count();
        let thesis = draws(Rule::Thesis).unique().take(2000).collect_vec();
        let long = |all: &[Program]| {
            all.iter().filter(|program| actions(program) > 8).cloned().collect_vec()
        };
        let (long_thesis, mut tested, mut left_out) = (long(&thesis), Vec::new(), None);
        if let Some(dataset) = dataset {
            let [_, validation, test] = dataset.splits();
            let examples = if test.is_empty() { validation } else { test };
            let mut programs = examples.iter().map(|example| example.program.clone()).collect_vec();
            let known = self.training_programs(dataset, device)?;
            left_out = known
                .map(|known| programs.extract_if(.., |program| known.contains(program)).count());
            let name = match left_out {
                Some(_) => "held out from the model's training",
                None => "the data set's test programs",
            };
            let long_tested = Some(long(&programs)).filter(|long| !long.is_empty());
            tested.push((name, programs));
            tested
                .extend(long_tested.map(|long| ("those test programs with over 8 actions", long)));
        }
        let kinds: [(_, Vec<Program>); 4] = [
            ("leaps rule, distinct", draws(Rule::Leaps).unique().take(1000).collect()),
            ("thesis rule, distinct", thesis),
            ("those with over 8 actions", long_thesis),
            ("thesis rule, with repeats", draws(Rule::Thesis).take(2000).collect()),
        ];
        let measure =
            |(name, programs): (_, Vec<_>)| Ok((name, reconstructed(self, device, &programs)?));
        let reconstruction = tested.into_iter().chain(kinds).map(measure).collect::<Result<_>>()?;
        Ok(Quality {
            reconstruction,
            left_out,
            prior_draws: PRIOR_DRAWS,
            valid_prior: valid_prior(self, device)?,
        })
    }
}

pub(super) fn reconstructed(model: &Model, device: &Device, programs: &[Program]) -> Result<Share> {
    let (encoder, decoder) = (model.encoder(device)?, model.decoder(device)?);
    let spelled =
        programs.iter().filter(|program| encoder.check(program).is_ok()).cloned().collect_vec();
    let gaussians = encoder.encode(&spelled)?;
    let share = |vectors: Vec<f32>| {
        let decoded = decoder.programs(&vectors)?;
        let exact =
            decoded.iter().zip(&spelled).filter(|(copy, program)| copy.as_ref() == Some(program));
        Result::<f64>::Ok(exact.count() as f64 / programs.len() as f64)
    };
    let rng = &mut Purpose::Quality.key(1, 0, 0).rng(0);
    let sample = |gaussian: &Gaussian| gaussian.widened(model.architecture.noise).sample(rng);
    Ok(Share {
        programs: programs.len(),
        from_mean: share(gaussians.iter().flat_map(|gaussian| &gaussian.mu).copied().collect())?,
        from_sample: share(gaussians.iter().flat_map(sample).collect())?,
    })
}

pub(super) fn valid_prior(model: &Model, device: &Device) -> Result<f64> {
    let rng = &mut Purpose::Quality.key(2, 0, 0).rng(0);
    let vectors = normals(rng).take(PRIOR_DRAWS * model.architecture.dimensions).collect_vec();
    let valid = model.decoder(device)?.programs(&vectors)?.iter().flatten().count();
    Ok(valid as f64 / PRIOR_DRAWS as f64)
}
