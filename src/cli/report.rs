//! `karel-gpu report`.

use super::output;
use super::values::count;
use anyhow::Result;
use karel_gpu::report::{Report, ReportOptions};
use karel_gpu::search::MAX_BUDGET;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// Run folders, training folders, folders of TASK/seed_N.csv logs, or folders of those; several are compared
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// What to call a folder; give it once for each, in their order
    #[arg(long, value_name = "NAME")]
    label: Vec<String>,
    /// The budget of logs that have no manifest [default: 1e6]
    #[arg(long, value_name = "N", value_parser = count::<u64>(MAX_BUDGET))]
    budget: Option<u64>,
    /// Where to write [default: DIR/report for one folder, ./report for several]
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    out: Option<PathBuf>,
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let mut options = ReportOptions::default();
    (options.labels, options.budget) = (args.label.clone(), args.budget);
    let report = Report::of_folders(&args.folders, &options, output::note)?;
    let out = args.out.clone().unwrap_or_else(|| Report::default_folder(&args.folders));
    write(&report, &out)?;
    report.tables().iter().try_for_each(|table| output::table(table, json))
}

pub fn write(report: &Report, folder: &Path) -> Result<()> {
    report.write(folder)?;
    output::note(format_args!("wrote {}", folder.join("index.html").display()));
    Ok(())
}
