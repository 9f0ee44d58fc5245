//! `karel-gpu reproduce`.

use super::options::Hardware;
use super::{output, runner};
use anyhow::Result;
use clap::ValueEnum;
use karel_gpu::experiment::{Results, Run};
use karel_gpu::report::Report;
use karel_gpu::reproduce::{Preset, Scale};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// What to reproduce [default: everything]
    #[arg(value_enum, value_name = "PRESET", ignore_case = true, value_delimiter = ',')]
    presets: Vec<Preset>,
    /// Run at a small scale
    #[arg(long)]
    quick: bool,
    /// Where to keep the runs and reports [default: reproduction, or reproduction-quick]
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    out: Option<PathBuf>,
    #[command(flatten)]
    hardware: Hardware,
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let (scale, folder) = if args.quick {
        (Scale::Quick, "reproduction-quick")
    } else {
        (Scale::Full, "reproduction")
    };
    let out = args.out.clone().unwrap_or_else(|| folder.into());
    let presets = if args.presets.is_empty() { Preset::value_variants() } else { &args.presets };
    for preset in presets {
        output::note(format_args!("reproducing {}", preset.name()));
        let (mut report, mut results) = (Report::default(), Results::default());
        if let Some((name, experiment)) = preset.experiment(scale) {
            let folder = out.join("runs").join(name);
            runner::run(&experiment, &args.hardware, Some(&folder), None, |_, _| Ok(()))?;
            let run = Run::read(&folder)?;
            results = run.results.clone();
            report.add_run(name, run);
        }
        let comparison = preset.comparison(scale, &results);
        output::unless_closed(output::table(&comparison, json))?;
        report.add_table(comparison);
        super::report::write(&report, &out.join(preset.name()))?;
    }
    Ok(())
}
