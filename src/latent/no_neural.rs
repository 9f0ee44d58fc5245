//! A build without burn has no encoder.

use super::{Gaussian, Model};
use crate::engine::Device;
use crate::lang::Program;
use crate::{Error, Result};

pub struct Encoder;

impl Encoder {
    pub fn new(_: &Model, _: &Device) -> Result<Self> {
        Ok(Self)
    }

    pub fn encode(&self, _: &[Program]) -> Result<Vec<Gaussian>> {
        Err(Error::MissingFeature("encoding programs as vectors"))
    }
}
