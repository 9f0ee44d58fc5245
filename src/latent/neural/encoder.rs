//! The encoder as users get it: in batches, and checked against the CPU if it runs on a GPU.

use super::layers::{Backend, Parameters, to_host};
use super::network::{Network, Posterior};
use crate::Result;
use crate::engine::Device;
use crate::engine::gpu::Gpu;
use crate::lang::Program;
use crate::lang::vocabulary::Token;
use crate::latent::{Architecture, Gaussian, Model};
use itertools::Itertools;

const ENCODED_AT_ONCE: usize = 1024;
/// Rounding makes devices differ by about a hundredth of this.
const TOLERANCE: f32 = 1e-3;

/// A model's encoder on a device, from [`Model::encoder`].
///
/// ```
/// use karel_gpu::engine::Device;
/// use karel_gpu::latent::Model;
///
/// let (model, device) = (Model::built_in(), Device::cpu(None)?);
/// let program = "DEF run m( WHILE c( frontIsClear c) w( move w) turnLeft m)".parse()?;
/// let encoded = model.encoder(&device)?.encode(&[program])?;
/// let decoded = model.decoder(&device)?.decode(&encoded[0].mu)?;
/// assert!(decoded[0].program.is_some());
/// # Ok::<(), karel_gpu::Error>(())
/// ```
pub struct Encoder {
    architecture: Architecture,
    on_cpu: Parameters,
    on_gpu: Option<(Gpu, Parameters)>,
    device: Device,
}

impl Model {
    /// Prepares to encode on `device`.
    ///
    /// # Errors
    /// If the GPU fails.
    pub fn encoder(&self, device: &Device) -> Result<Encoder> {
        Encoder::new(self, device)
    }
}

impl Encoder {
    pub(in crate::latent) fn new(model: &Model, device: &Device) -> Result<Self> {
        let place = |gpu: &Gpu| {
            let placed = gpu.guard(|| Ok(Parameters::new(&Backend::of(device)?, &model.weights)));
            let placed = placed.map(|parameters| Some((gpu.clone(), parameters)));
            placed.or_else(|error| device.dismiss(gpu, error, false).map(|()| None))
        };
        Ok(Self {
            architecture: model.architecture.clone(),
            on_cpu: Parameters::new(&Backend::cpu(), &model.weights),
            on_gpu: device.gpu_context().map(place).transpose()?.flatten(),
            device: device.clone(),
        })
    }

    /// Refuses a program with a count that the model has no token for.
    ///
    /// # Errors
    /// With that token.
    pub fn check(&self, program: &Program) -> Result<()> {
        self.architecture.vocabulary.spell(program).map(drop)
    }

    /// Where each of the `programs` lies.
    ///
    /// # Errors
    /// If one fails [`Self::check`], or the GPU fails.
    pub fn encode(&self, programs: &[Program]) -> Result<Vec<Gaussian>> {
        let mut gaussians = Vec::new();
        for part in programs.chunks(ENCODED_AT_ONCE) {
            let texts: Vec<_> =
                part.iter().map(|p| self.architecture.vocabulary.spell(p)).try_collect()?;
            gaussians.extend(self.encode_texts(&texts.iter().map(Vec::as_slice).collect_vec())?);
        }
        Ok(gaussians)
    }

    fn encode_texts(&self, texts: &[&[Token]]) -> Result<Vec<Gaussian>> {
        if let Some((gpu, parameters)) =
            self.on_gpu.as_ref().filter(|(gpu, _)| self.device.uses(gpu))
        {
            match gpu.guard(|| self.checked(gpu, texts, self.encode_with(parameters, texts)?)) {
                Ok(gaussians) => return Ok(gaussians),
                // Every earlier batch has passed its own check.
                Err(error) => self.device.dismiss(gpu, error, false)?,
            }
        }
        self.encode_with(&self.on_cpu, texts)
    }

    /// The longest text goes through every operation of its batch, so it shows if any did not run.
    fn checked(
        &self,
        gpu: &Gpu,
        texts: &[&[Token]],
        given: Vec<Gaussian>,
    ) -> Result<Vec<Gaussian>> {
        let longest = texts.iter().position_max_by_key(|text| text.len()).unwrap_or(0);
        let (right, found) =
            (&self.encode_with(&self.on_cpu, &texts[longest..=longest])?[0], &given[longest]);
        let mut pairs =
            right.mu.iter().zip(&found.mu).chain(right.log_sigma.iter().zip(&found.log_sigma));
        match pairs.all(|(right, given)| (right - given).abs() <= TOLERANCE * right.abs().max(1.0))
        {
            true => Ok(given),
            false => Err(gpu.wrong_answer()),
        }
    }

    fn encode_with(&self, parameters: &Parameters, texts: &[&[Token]]) -> Result<Vec<Gaussian>> {
        let architecture = &self.architecture;
        let Posterior { mu, log_sigma } = Network { architecture, parameters }.encode(texts);
        let (mu, log_sigma) = (to_host(&mu)?, to_host(&log_sigma)?);
        let rows =
            mu.chunks(architecture.dimensions).zip(log_sigma.chunks(architecture.dimensions));
        Ok(rows.map(|(mu, log)| Gaussian { mu: mu.into(), log_sigma: log.into() }).collect())
    }
}
