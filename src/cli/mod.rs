//! The command line: a file per command, and what they share.

mod devices;
mod eval;
mod output;
mod progress;
mod simulation;
mod sweep;

use clap::{Parser, Subcommand};
use std::io::ErrorKind;
use std::process::ExitCode;

/// Exact, batched search for programmatic policies in Karel the Robot
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print JSON Lines in place of a table
    #[arg(long, global = true, help_heading = "Output")]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Measure how often hill climbing reaches each return (the thesis's Figure 4.4)
    Sweep(sweep::Args),
    /// Score programs on a task
    Eval(eval::Args),
    /// List the devices that can run programs
    Devices,
}

pub fn main() -> ExitCode {
    let Cli { command, json } = Cli::parse();
    let result = match command {
        Command::Sweep(args) => sweep::run(&args, json),
        Command::Eval(args) => eval::run(&args, json),
        Command::Devices => devices::run(json),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    // The reader, such as `head`, has all that it wants.
    if error.downcast_ref::<std::io::Error>().is_some_and(|e| e.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    output::note(format_args!("error: {error:#}"));
    let is_usage = matches!(error.downcast_ref(), Some(karel_gpu::Error::Invalid(_)));
    ExitCode::from(if is_usage { 2 } else { 1 })
}
