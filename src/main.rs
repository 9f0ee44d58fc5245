//! The `karel-gpu` command, built on the library's public API alone.

mod cli;

fn main() -> std::process::ExitCode {
    cli::main(std::env::args_os()).into()
}
