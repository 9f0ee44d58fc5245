//! `karel-gpu report`.

use super::output;
use anyhow::Result;
use karel_gpu::report::Report;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// Run folders or training folders; several are compared
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Where to write [default: DIR/report for one folder, ./report for several]
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    out: Option<PathBuf>,
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let report = Report::of_folders(&args.folders, output::note)?;
    let out = args.out.clone().unwrap_or_else(|| Report::default_folder(&args.folders));
    write(&report, &out)?;
    report.tables().iter().try_for_each(|table| output::table(table, json))
}

pub fn write(report: &Report, folder: &Path) -> Result<()> {
    report.write(folder)?;
    output::note(format_args!("wrote {}", folder.join("index.html").display()));
    Ok(())
}
