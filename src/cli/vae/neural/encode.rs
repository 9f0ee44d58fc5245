//! `karel-gpu vae encode`.

use crate::cli::output;
use crate::cli::vae::EncodeArgs;
use anyhow::{Context, Result};
use itertools::{Itertools, izip};
use karel_gpu::lang::Program;
use karel_gpu::latent::Gaussian;

const AT_ONCE: usize = 1 << 13;

#[derive(serde::Serialize)]
struct Encoded<'a> {
    program: &'a Program,
    /// The text that the mean decodes to.
    decoded: &'a str,
    valid: bool,
    exact: bool,
    #[serde(flatten)]
    gaussian: &'a Gaussian,
}

impl std::fmt::Display for Encoded<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { program, decoded, gaussian, .. } = self;
        let [mu, log_sigma] =
            [&gaussian.mu, &gaussian.log_sigma].map(|numbers| numbers.iter().format(" "));
        write!(f, "{program}\n  mu        {mu:.4}\n  log_sigma {log_sigma:.4}\n  decodes   ")?;
        match (self.exact, self.valid) {
            (true, _) => write!(f, "to the same program"),
            (false, true) => write!(f, "to another program: {decoded}"),
            (false, false) => write!(f, "to an invalid text: {decoded}"),
        }
    }
}

pub fn run(args: &EncodeArgs, json: bool) -> Result<()> {
    let (model, (programs, lines)) = (args.model.load()?, args.programs.read()?);
    // burn's kernels take a GPU seconds to compile.
    let device = &args.hardware.open_for(programs.len() as u64)?;
    let (encoder, decoder) = (model.encoder(device)?, model.decoder(device)?);
    for (program, line) in programs.iter().zip(lines) {
        encoder.check(program).with_context(|| format!("{}: line {line}", args.programs.name()))?;
    }
    for part in programs.chunks(AT_ONCE) {
        let gaussians = encoder.encode(part)?;
        let means = gaussians.iter().flat_map(|gaussian| &gaussian.mu).copied().collect_vec();
        for (program, gaussian, copy) in izip!(part, &gaussians, decoder.decode(&means)?) {
            let (valid, exact) = (copy.program.is_some(), copy.program.as_ref() == Some(program));
            let encoded = Encoded { program, decoded: &copy.text, valid, exact, gaussian };
            if json { output::json_line(&encoded)? } else { output::line(encoded)? }
        }
    }
    Ok(())
}
