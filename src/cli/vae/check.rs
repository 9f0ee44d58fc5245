//! `karel-gpu vae check`.

use super::CheckArgs;
use crate::cli::output;
use anyhow::Result;
use karel_gpu::latent::Dataset;
use karel_gpu::report::{Cell, Table};

pub fn run(args: &CheckArgs, json: bool) -> Result<()> {
    let (model, dataset) =
        (args.model.load()?, args.data.as_deref().map(Dataset::read).transpose()?);
    let quality = model.quality(dataset.as_ref(), &args.hardware.open_for(0)?)?;
    let header = ["Measure", "Count", "Share", "From a sampled vector"];
    let mut table = Table::new("Exact reconstructions from the mean, and valid decodes", header);
    let share = |value| Cell::number(value, 3);
    for (name, own) in quality.reconstruction {
        let (name, count) =
            (Cell::Text(format!("Exact: {name}")), Cell::Count(own.programs as u64));
        table.rows.push(vec![name, count, share(own.from_mean), share(own.from_sample)]);
    }
    let (name, count) =
        (Cell::Text("Valid: from N(0, I)".into()), Cell::Count(quality.prior_draws as u64));
    table.rows.push(vec![name, count, share(quality.valid_prior), Cell::Empty]);
    output::table(&table, json)
}
