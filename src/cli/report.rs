//! `karel-gpu report`.

use super::output;
use anyhow::Result;
use karel_gpu::experiment::Run;
use karel_gpu::latent::TrainingLog;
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
    let mut report = Report::default();
    for folder in &args.folders {
        // The last part of the path, unless that would name two runs.
        let short = |path: &Path| std::path::absolute(path).ok()?.file_name().map(PathBuf::from);
        let is_unique =
            args.folders.iter().filter(|other| short(other) == short(folder)).count() == 1;
        let name = short(folder).filter(|_| is_unique).unwrap_or_else(|| folder.clone());
        if let Some(log) = TrainingLog::read(folder)? {
            report.add_training(&name.to_string_lossy(), log);
            continue;
        }
        let run = Run::read(folder)?;
        if !run.is_complete {
            output::note(format_args!(
                "{} is unfinished: run its command again to complete it",
                folder.display()
            ));
        }
        report.add_run(&name.to_string_lossy(), run);
    }
    let out = args.out.clone().unwrap_or_else(|| match &args.folders[..] {
        [only] => only.join("report"),
        _ => "report".into(),
    });
    write(&report, &out)?;
    report.tables().iter().try_for_each(|table| output::table(table, json))
}

pub fn write(report: &Report, folder: &Path) -> Result<()> {
    report.write(folder)?;
    output::note(format_args!("wrote {}", folder.join("index.html").display()));
    Ok(())
}
