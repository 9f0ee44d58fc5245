//! Decoding in one fused pass for each vector, on the CPU's vector units or in a WGSL kernel.
//!
//! burn launches some forty operations for each token, and rounds differently for each size of
//! batch. Here a vector's program is the same whatever is decoded beside it.

mod cpu;
mod gpu;
mod tables;

use super::Model;
use crate::engine::Device;
use crate::lang::Program;
use crate::lang::vocabulary::Token;
use crate::{Error, Result};
use gpu::GpuDecoder;
use rayon::prelude::*;
use tables::Tables;

/// A vector takes the CPU about as long as so many episodes, in which [`Device::open`] is told a job's size.
pub const EPISODES_PER_VECTOR: u64 = 300;

/// A decoded vector.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decoded {
    /// The tokens, joined by spaces.
    pub text: String,
    /// `None` if the text stops short or has an empty block.
    pub program: Option<Program>,
}

/// A model's greedy decoder on a device, from [`Model::decoder`].
pub struct Decoder {
    device: Device,
    tables: Tables,
    gpu: Option<GpuDecoder>,
}

impl Decoder {
    pub(super) fn new(model: &Model, device: &Device) -> Result<Self> {
        let tables = Tables::new(model);
        let gpu = device.gpu_context().filter(|gpu| GpuDecoder::suits(gpu, &tables));
        let open = |gpu| {
            let decoder = GpuDecoder::new(gpu, &tables).map(Some);
            decoder.or_else(|error| device.dismiss(gpu, error, false).map(|()| None))
        };
        let gpu = gpu.map(open).transpose()?.flatten();
        Ok(Self { device: device.clone(), tables, gpu })
    }

    fn working_gpu(&self) -> Option<&GpuDecoder> {
        self.gpu.as_ref().filter(|decoder| self.device.uses(&decoder.gpu))
    }

    fn texts(&self, vectors: &[f32]) -> Result<Vec<Vec<Token>>> {
        if let Some(decoder) = self.working_gpu() {
            match decoder.decode(&self.tables, vectors) {
                Ok(texts) => return Ok(texts),
                Err(error) => self.device.dismiss(&decoder.gpu, error, decoder.has_answered())?,
            }
        }
        Ok(cpu::decode(&self.tables, vectors, None))
    }

    /// Whether it runs on the device's GPU. A model that is too large for the kernel does not.
    pub fn is_on_gpu(&self) -> bool {
        self.working_gpu().is_some()
    }

    pub(super) fn is_accelerated(&self) -> bool {
        self.working_gpu().is_some_and(|decoder| decoder.gpu.adapter.hardware)
    }

    /// Decodes `vectors`, which lie end to end.
    ///
    /// # Errors
    /// If the numbers do not make whole vectors, or the GPU fails.
    pub fn decode(&self, vectors: &[f32]) -> Result<Vec<Decoded>> {
        let vocabulary = &self.tables.architecture.vocabulary;
        self.read(vectors, |tokens| Decoded {
            text: vocabulary.text(tokens),
            program: vocabulary.program(tokens),
        })
    }

    /// Like [`Self::decode`], without the texts.
    ///
    /// # Errors
    /// As for [`Self::decode`].
    pub fn programs(&self, vectors: &[f32]) -> Result<Vec<Option<Program>>> {
        self.read(vectors, |tokens| self.tables.architecture.vocabulary.program(tokens))
    }

    /// Draws each token from the masked softmax. `chances` has a number from 0 to 1 for each step
    /// of each vector.
    pub(super) fn sample(&self, vectors: &[f32], chances: &[f32]) -> Vec<Vec<Token>> {
        self.device.on_workers(|| cpu::decode(&self.tables, vectors, Some(chances)))
    }

    pub(super) fn read<T: Send>(
        &self,
        vectors: &[f32],
        finish: impl Fn(&[Token]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let (numbers, dimensions) = (vectors.len(), self.tables.architecture.dimensions);
        if numbers % dimensions != 0 {
            let message = format!("{numbers} numbers do not make vectors of {dimensions}");
            return Err(Error::Invalid(message));
        }
        self.device.on_workers(|| {
            let texts = self.texts(vectors)?;
            Ok(texts.into_par_iter().with_min_len(64).map(|tokens| finish(&tokens)).collect())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::gpu::faults::{Mishap, open_gpu};
    use crate::random::{StepKey, normals};

    #[test]
    fn a_bad_gpu_gives_an_error_or_with_auto_the_cpus_texts() {
        let (model, cpu) = (Model::built_in(), Device::cpu(None).unwrap());
        let rng = &mut StepKey { seed: 0, stream: 0, climb: 0, step: 0 }.rng(0);
        let vectors: Vec<f32> = normals(rng).take(32 * model.architecture().dimensions).collect();
        let (first, second) = vectors.split_at(vectors.len() / 2);
        let expected = model.decoder(&cpu).unwrap().decode(second).unwrap();
        for mishap in [Some(Mishap::Dropped), Some(Mishap::LostInPoll), None] {
            for is_auto in [false, true] {
                let Some(gpu) = open_gpu() else { return };
                let faults = &gpu.gpu_context().unwrap().faults;
                if mishap.is_none() {
                    faults.plan_miscompilation("logit > highest", "logit < highest");
                }
                let device = if is_auto { cpu.sharing_with(&[&gpu]) } else { gpu.clone() };
                let decoder = model.decoder(&device).unwrap();
                if let Some(mishap) = mishap {
                    // A stale readback would hold these texts.
                    decoder.decode(first).unwrap();
                    faults.plan(0, mishap);
                }
                let decoded = decoder.decode(second).ok();
                assert_eq!(decoded.as_ref(), is_auto.then_some(&expected), "{mishap:?}");
                assert_eq!(decoder.is_on_gpu(), !is_auto);
            }
        }
    }
}
