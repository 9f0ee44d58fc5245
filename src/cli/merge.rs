//! `karel-gpu merge`.

use super::output;
use anyhow::Result;
use karel_gpu::report::Report;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The folders of all shards of one run, or of runs that differ only in seeds or tasks
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// The run folder to write
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    out: PathBuf,
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let (run, name) = (karel_gpu::experiment::merge(&args.folders, &args.out)?, args.out.display());
    output::note(format_args!("wrote {name}"));
    let mut report = Report::default();
    report.add_run(&name.to_string(), run);
    output::table(&report.tables()[0], json)
}
