//! `karel-gpu vae encode` and `vae decode`.

use super::{DecodeArgs, EncodeArgs};
use crate::cli::{input, output};
use anyhow::{Context, Result, anyhow, bail, ensure};
use itertools::Itertools;
use karel_gpu::lang::Program;
use karel_gpu::latent::Gaussian;
use karel_gpu::text::{is_space, lines};
use serde_json::{Value, json};

const AT_ONCE: usize = 1 << 13;
/// A vector takes the CPU about as long as so many episodes.
const EPISODES_PER_VECTOR: u64 = 300;

#[derive(serde::Serialize)]
struct Encoded<'a> {
    program: &'a Program,
    #[serde(flatten)]
    gaussian: Gaussian,
}

pub fn encode(args: &EncodeArgs, json: bool) -> Result<()> {
    let (model, programs) = (args.model.load()?, args.programs.read()?);
    // burn's kernels take a GPU seconds to compile.
    let encoder = model.encoder(&args.hardware.open_for(programs.len() as u64)?)?;
    for (number, program) in (1..).zip(&programs) {
        encoder.check(program).with_context(|| format!("cannot encode program {number}"))?;
    }
    for part in programs.chunks(AT_ONCE) {
        for (program, gaussian) in part.iter().zip(encoder.encode(part)?) {
            if json {
                output::json_line(&Encoded { program, gaussian })?;
                continue;
            }
            let [mu, log_sigma] =
                [&gaussian.mu, &gaussian.log_sigma].map(|numbers| numbers.iter().format(" "));
            output::line(format_args!(
                "{program}\n  mu        {mu:.4}\n  log_sigma {log_sigma:.4}"
            ))?;
        }
    }
    Ok(())
}

pub fn decode(args: &DecodeArgs, json: bool) -> Result<()> {
    let model = args.model.load()?;
    let path = input::path_or_stdin(args.file.as_deref(), "vectors")?;
    let (name, dimensions) = (input::name_of(path), model.architecture().dimensions);
    let bytes = std::fs::metadata(path).map_or(0, |file| file.len());
    let expected_vectors = bytes / (10 * dimensions as u64);
    let decoder =
        model.decoder(&args.hardware.open_for(expected_vectors * EPISODES_PER_VECTOR)?)?;

    let filled = lines(input::open(path)?).filter_ok(|(_, text)| !text.chars().all(is_space));
    let mut is_empty = true;
    for part in &filled.chunks(AT_ONCE) {
        let mut vectors = Vec::new();
        for line in part {
            let (number, text) = line.with_context(|| name.clone())?;
            vectors.extend(
                vector(&text, dimensions).with_context(|| format!("{name}: line {number}"))?,
            );
        }
        is_empty = false;
        for decoded in decoder.decode(&vectors)? {
            let valid = decoded.program.is_some();
            match json {
                true => output::json_line(&json!({ "program": decoded.text, "valid": valid }))?,
                false if valid => output::line(decoded.text)?,
                false => output::line(format_args!("# invalid: {}", decoded.text))?,
            }
        }
    }
    ensure!(!is_empty, "{name} is empty: it holds no vector");
    Ok(())
}

/// A JSON array, or an object that has one under `z` or else `mu`.
fn vector(text: &str, dimensions: usize) -> Result<Vec<f32>> {
    let text = text.replace(is_space, " ");
    let value: Value = serde_json::from_str(&text).map_err(|error| {
        let mut words = text.split(|c: char| !c.is_alphabetic()).map(str::parse::<f32>);
        match words.any(|number| number.is_ok()) {
            true => anyhow!("the vector holds NaN or infinity"),
            false => anyhow!("expected a JSON array of {dimensions} numbers: {error}"),
        }
    })?;
    let Some(items) = [&value, &value["z"], &value["mu"]].into_iter().find_map(Value::as_array)
    else {
        bail!("expected a JSON array of {dimensions} numbers")
    };
    let length = items.len();
    ensure!(
        length == dimensions,
        "the vector has {length} numbers, and the model takes {dimensions}"
    );
    let number = |item: &Value| {
        item.as_f64().map(|number| number as f32).filter(|number| number.is_finite())
    };
    let numbers: Option<_> = items.iter().map(number).collect();
    numbers.context("the vector holds NaN, null, text, or a number too large for an f32")
}
