//! The binary, as users run it.

use crate::support::gpu;
use serde_json::{Value, json};
use std::io::{Seek, Write};
use std::process::{Command, Stdio};

/// A command from arguments that hold no spaces.
pub fn karel(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_karel-gpu"));
    command.args(arguments.split_whitespace()).stdin(Stdio::null());
    command
}

fn with_input(mut command: Command, input: impl AsRef<[u8]>) -> Command {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_ref()).unwrap();
    file.rewind().unwrap();
    command.stdin(file);
    command
}

/// This build has no such backend, so wgpu finds no adapter.
fn without_adapter(mut command: Command) -> Command {
    command.env("WGPU_BACKEND", "noop");
    command
}

/// Standard output and standard error of a command that must succeed.
#[track_caller]
pub fn succeeds(mut command: Command) -> (String, String) {
    let output = command.output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{command:?}: {stderr}");
    (String::from_utf8(output.stdout).unwrap(), stderr)
}

#[track_caller]
pub fn json_lines(command: Command) -> Vec<Value> {
    succeeds(command).0.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Checks that a command prints no result, one error with `message` in it, and exits with `code`.
#[track_caller]
pub fn fails(mut command: Command, code: i32, message: &str) {
    let output = command.output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(code), "{command:?}: {stderr}");
    assert!(stderr.contains(message), "{command:?}: {stderr}");
    assert_eq!(stderr.matches("error:").count(), 1, "{command:?}: {stderr}");
    assert!(output.stdout.is_empty(), "{command:?}");
}

#[test]
fn eval_prints_a_line_per_program_in_input_order() {
    let input = "\u{feff}DEF run m(pickMarker m)\r\n\r\ndef run m(\r\n  putMarker\r\nm)";
    let lines = json_lines(with_input(karel("eval --task harvester --states 2 --json -"), input));
    assert_eq!(lines.len(), 2);
    assert_eq!(lines[0]["program"], "DEF run m( pickMarker m)");
    assert_eq!(lines[0]["mean_return"].as_f64().unwrap() as f32, 1.0 / 36.0);
    assert_eq!(lines[1]["returns"], json!([-1.0, -1.0]));
}

#[test]
fn eval_prints_a_table_for_several_tasks() {
    let mut command = karel("eval --task Seeder,four_CORNERS,seeder --size 4x6 --program");
    command.arg("DEF run m( putMarker m)");
    let expected = "\
task         mean return     lowest    highest  program
Seeder          0.125000   0.125000   0.125000  DEF run m( putMarker m)
FourCorners    -1.000000  -1.000000  -1.000000  DEF run m( putMarker m)
";
    let (stdout, stderr) = succeeds(command);
    assert_eq!(stdout, expected);
    assert!(stderr.starts_with("device: CPU"), "{stderr}");
}

#[test]
fn a_sweeps_output_is_the_same_on_any_device_threads_and_batch() {
    let run = |options| succeeds(karel(&format!("sweep --k 30 --restarts 15 --json {options}"))).0;
    let expected = run("--device cpu --threads 1");
    assert_eq!(run("--device cpu --threads 3 --batch 11"), expected);
    assert_ne!(run("--device cpu --seed 1").replace("\"seed\":1", "\"seed\":0"), expected);
    if gpu().is_some() {
        assert_eq!(run("--device gpu --batch 500"), expected);
    }
    let lines: Vec<Value> = expected.lines().map(|l| serde_json::from_str(l).unwrap()).collect();
    assert_eq!(lines.len(), 10);
    assert_eq!((&lines[9]["task"], &lines[9]["restarts"]), (&json!("Snake"), &json!(15)));
    assert_eq!(lines[9]["rate"].as_array().unwrap().len(), 101);
    assert!(
        lines[9]["evaluations"].as_u64().unwrap() > 15 * 30 && lines[9]["mean_return"].is_f64()
    );
}

#[test]
fn with_no_adapter_a_large_sweep_takes_the_cpu() {
    let large = "sweep --task harvester --states 10000 --restarts 2 --threads 1";
    let (stdout, stderr) = succeeds(without_adapter(karel(large)));
    assert!(
        stdout.contains("Harvester") && stderr.starts_with("device: CPU, 1 thread"),
        "{stderr}"
    );
    let devices = json_lines(without_adapter(karel("devices --json")));
    assert_eq!(devices.len(), 1);
    assert_eq!((&devices[0]["device"], &devices[0]["auto"]), (&json!("cpu"), &json!(true)));
}

#[test]
fn usage_errors_exit_with_2() {
    let cases = [
        ("sweep --task mase", "StairClimber, Maze, TopOff"),
        ("sweep --k 0", "'--k <K>': expected a whole number from 1"),
        ("sweep --states 0", "'--states <N>': expected a whole number from 1"),
        ("sweep --restarts 0", "--restarts"),
        ("sweep --threads 0", "--threads"),
        ("sweep --max-calls 0", "--max-calls"),
        ("sweep --size 8", "such as 12x12"),
        ("sweep --size 8x8", "CleanHouse needs a grid of exactly 14x22, not 8x8"),
        ("sweep --task stair-climber --size 8x9", "square"),
        ("eval --task doorkey --size 4x4", "DoorKey needs a grid from 5x6 to 128x128"),
        ("eval --task maze --size 129x8", "to 128x128"),
        ("eval --task maze --size 128x128 --states 5000", "from 1 to 4096"),
    ];
    for (arguments, message) in cases {
        fails(karel(arguments), 2, message);
    }
}

#[test]
fn other_failures_exit_with_1() {
    let folder = tempfile::tempdir().unwrap();
    let eval_file = |name: &str| {
        let mut command = karel("eval --task maze");
        command.arg(folder.path().join(name));
        command
    };
    std::fs::write(folder.path().join("empty.txt"), " \n").unwrap();
    std::fs::write(folder.path().join("bad.txt"), "DEF run m( move m)\nDEF run m( jump m)")
        .unwrap();
    fails(eval_file("missing.txt"), 1, "missing.txt");
    fails(eval_file("empty.txt"), 1, "empty.txt is empty");
    fails(eval_file("bad.txt"), 1, "bad.txt: line 2, column 12: expected a statement");
    fails(with_input(karel("eval --task maze -"), [0xff, 0xfe, b'D', 0]), 1, "UTF-8");
    fails(without_adapter(karel("sweep --device gpu")), 1, "no GPU adapter");
}

#[test]
fn closed_pipes_end_a_command_quietly() {
    let closed = || std::io::pipe().unwrap().1;
    for arguments in ["eval --task maze -", "sweep --k 1 --restarts 1 --json", "devices"] {
        let mut command = with_input(karel(arguments), "DEF run m( move m)");
        command.stdout(closed());
        assert!(!succeeds(command).1.contains("error"));
        let mut command = with_input(karel(arguments), "DEF run m( move m)");
        command.stderr(closed());
        assert!(!succeeds(command).0.is_empty());
    }
}
