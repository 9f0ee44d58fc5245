//! `karel-gpu vae check`.

use crate::cli::output;
use crate::cli::vae::CheckArgs;
use anyhow::Result;
use karel_gpu::latent::Dataset;
use karel_gpu::report::{Cell, Table};

pub fn run(args: &CheckArgs, json: bool) -> Result<()> {
    let (model, dataset) =
        (args.model.load()?, args.data.as_deref().map(Dataset::read).transpose()?);
    let quality = model.quality(dataset.as_ref(), &args.hardware.open_for(0)?)?;
    let header = ["Measure", "Count", "Share", "From a sampled vector"];
    let mut table = Table::new("Exact reconstructions from the mean, and valid decodes", header);
    // A share of no programs is NaN.
    let share = |value: f64| if value.is_nan() { Cell::Empty } else { Cell::number(value, 3) };
    for (name, reconstructed) in quality.reconstruction {
        let (name, count) =
            (Cell::Text(format!("Exact: {name}")), Cell::Count(reconstructed.programs as u64));
        table.rows.push(vec![
            name,
            count,
            share(reconstructed.from_mean),
            share(reconstructed.from_sample),
        ]);
    }
    let (name, count) =
        (Cell::Text("Valid: from N(0, I)".into()), Cell::Count(quality.prior_draws as u64));
    table.rows.push(vec![name, count, share(quality.valid_prior), Cell::Empty]);
    table.notes.extend(match quality.left_out {
        Some(0) => None,
        Some(count) => Some(format!("The model was trained on {count} more of the test programs.")),
        None => dataset.map(|_| {
            "The model's training data are not known, and may hold the test programs.".into()
        }),
    });
    output::table(&table, json)
}
