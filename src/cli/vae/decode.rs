//! `karel-gpu vae decode`.

use super::DecodeArgs;
use crate::cli::serving::{Tally, arrived, read_ahead};
use crate::cli::{input, output};
use anyhow::{Context, Result, anyhow, bail, ensure};
use itertools::Itertools;
use karel_gpu::latent::EPISODES_PER_VECTOR;
use karel_gpu::text::{is_space, lines};
use serde_json::{Value, json};
use std::io::Write;

const AT_ONCE: usize = 1 << 13;

/// Answers each vector as soon as it has arrived, with all that have arrived by then in one batch.
pub fn run(args: &DecodeArgs, json: bool) -> Result<()> {
    let model = args.model.load()?;
    let path = input::path_or_stdin(args.file.as_deref(), "vectors")?;
    let (name, dimensions) = (input::name_of(path), model.architecture().dimensions);
    let bytes = std::fs::metadata(path).map_or(0, |file| file.len());
    let expected_vectors = bytes / (10 * dimensions as u64);
    let decoder =
        model.decoder(&args.hardware.open_for(expected_vectors * EPISODES_PER_VECTOR)?)?;

    let filled = lines(input::open(path)?).filter_ok(|(_, text)| !text.chars().all(is_space));
    let arrivals =
        read_ahead(filled.map_ok(move |(line, text)| (line, vector(&text, dimensions))), AT_ONCE);
    // A program that waits for answers gets one for a faulty line too, and can go on.
    let is_serving = json && path == "-";
    let mut tally = Tally::default();
    while let Some(waiting) = arrived(&arrivals) {
        let part = waiting.take(AT_ONCE).collect_vec();
        let vectors =
            part.iter().flatten().flat_map(|(_, vector)| vector).flatten().copied().collect_vec();
        let (mut decoded, mut text) = (decoder.decode(&vectors)?.into_iter(), Vec::new());
        let answered = part.into_iter().try_for_each(|read| {
            tally.items += 1;
            match read? {
                (line, Err(fault)) if is_serving => {
                    writeln!(text, "{}", json!({ "error": fault.to_string(), "line": line }))?;
                    tally.add_fault(fault.context(format!("line {line}")));
                }
                (line, Err(fault)) => return Err(fault.context(format!("line {line}"))),
                (_, Ok(_)) => {
                    let decoded = decoded.next().expect("each vector is decoded");
                    match (json, decoded.program.is_some()) {
                        (true, valid) => writeln!(
                            text,
                            "{}",
                            json!({ "program": decoded.text, "valid": valid })
                        )?,
                        (false, true) => writeln!(text, "{}", decoded.text)?,
                        (false, false) => writeln!(text, "# invalid: {}", decoded.text)?,
                    }
                }
            }
            Ok(())
        });
        output::lines(&text)?;
        answered.with_context(|| name.clone())?;
    }
    tally.verdict(&name, "vector")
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
