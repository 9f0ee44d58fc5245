//! The command line: a file per command, and what they share.

mod devices;
mod eval;
mod eval_json;
mod eval_scorer;
mod input;
mod merge;
mod model;
mod options;
mod output;
mod player;
mod profile;
mod progress;
mod report;
mod reproduce;
mod runner;
mod search;
mod selftest;
mod serving;
mod show;
mod similarity;
mod simplify;
mod solve;
mod space;
mod sweep;
mod tasks;
mod vae;
mod values;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use std::ffi::OsString;
use std::io::ErrorKind;

const NAME: &str = "karel-gpu";

/// Exact, batched search for programmatic policies in Karel the Robot
#[derive(Parser)]
#[command(name = NAME, version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print JSON Lines in place of a table
    #[arg(long, global = true, help_heading = "Output")]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Measure how often hill climbing reaches each return
    Sweep(sweep::Args),
    /// Search for programs within a budget of evaluations, for many seeds
    Search(search::Args),
    /// Find a short program that works on a task, and test it on states that it never saw
    Solve(solve::Args),
    /// Shorten programs without lowering their returns
    Simplify(simplify::Args),
    /// Measure how mutation changes a program's behaviour
    Similarity(similarity::Args),
    /// Score programs on a task
    Eval(eval::Args),
    /// Replay a program on one state
    Show(show::Args),
    /// Make tables and plots from run folders
    Report(report::Args),
    /// Join the folders of a run's shards
    Merge(merge::Args),
    /// Run the thesis's experiments and compare them with its results
    Reproduce(reproduce::Args),
    /// Time a sweep on each engine, and show where the time goes
    Profile(profile::Args),
    /// Encode and decode with a VAE, make data sets, and train
    #[command(subcommand)]
    Vae(vae::Command),
    /// List the built-in tasks, or print one's file
    Tasks(tasks::Args),
    /// List the devices that can run programs
    Devices,
    /// Check every device against the reference, and time the main job on it
    Selftest(selftest::Args),
    /// Print the script that completes commands in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs the command in `arguments`, of which the first is the program's name, and gives its exit code.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    quiet_mesa();
    let matches = Cli::command().get_matches_from(arguments);
    let Cli { command, json } =
        Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let result = match command {
        Command::Sweep(args) => sweep::run(&args, json),
        Command::Search(args) => search::run(&args, json),
        Command::Solve(args) => solve::run(&args, json),
        Command::Simplify(args) => simplify::run(&args, json),
        Command::Similarity(args) => similarity::run(&args, json),
        Command::Eval(args) => eval::run(&args, json),
        Command::Show(args) => show::run(&args, json),
        Command::Report(args) => report::run(&args, json),
        Command::Reproduce(args) => reproduce::run(&args, json),
        Command::Profile(args) => profile::run(&args, json),
        Command::Vae(command) => vae::run(&command, json),
        Command::Merge(args) => merge::run(&args, json),
        Command::Tasks(args) => tasks::run(&args, json),
        Command::Devices => devices::run(json),
        Command::Selftest(args) => selftest::run(&args, json),
        Command::Completions { shell } => completions(shell),
    };
    let Err(error) = result else { return 0 };
    if is_closed_pipe(&error) {
        return 0;
    }
    let is_usage = matches!(error.downcast_ref(), Some(karel_gpu::Error::Invalid(_)));
    let mut message = format!("error: {error:#}");
    if is_usage || error.is::<karel_gpu::lang::SyntaxError>() {
        message = with_flags(message, matches.subcommand_name().unwrap_or_default());
    }
    output::note(message);
    if is_usage { 2 } else { 1 }
}

/// The library names its parameters in backticks. Those that `command` has as options get their spelling.
fn with_flags(message: String, command: &str) -> String {
    let cli = Cli::command();
    let options = cli.find_subcommand(command).into_iter().flat_map(clap::Command::get_arguments);
    options.filter_map(clap::Arg::get_long).fold(message, |message, flag| {
        message.replace(&format!("`{}`", flag.replace('-', "_")), &format!("--{flag}"))
    })
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), NAME, &mut script);
    output::line(String::from_utf8(script)?.trim_end())
}

/// Whether the reader, such as `head`, has left with all that it wants.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}

fn usage_error(message: impl Into<String>) -> anyhow::Error {
    karel_gpu::Error::Invalid(message.into()).into()
}

/// On a machine with no desktop session, such as a cluster's node, Mesa's layer for choosing the
/// display's GPU prints four false lines of `error: XDG_RUNTIME_DIR is invalid`. This turns it off.
#[expect(unsafe_code)]
fn quiet_mesa() {
    let is_unset = |name| std::env::var_os(name).is_none();
    if ["XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT", "DRI_PRIME"].into_iter().all(is_unset) {
        // SAFETY: no other thread exists yet that could read the environment.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}
