//! `eval`, `sweep` and `devices` as users run them, and errors of the command line.

use crate::binary::{Scratch, fails, json_lines, karel, succeeds, with_input, without_adapter};
use crate::support::gpu;
use serde_json::{Value, json};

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
task         mean return     lowest    highest  worst states  program
Seeder          0.125000   0.125000   0.125000         0,1,2  DEF run m( putMarker m)
FourCorners    -1.000000  -1.000000  -1.000000         0,1,2  DEF run m( putMarker m)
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
fn the_first_state_moves_the_window() {
    let returns = |options| {
        let command = karel(&format!("eval --task topoff --json {options} -"));
        let lines = json_lines(with_input(command, "DEF run m( move move putMarker m)"));
        lines[0]["returns"].as_array().unwrap().clone()
    };
    assert_eq!(returns("--first-state 5 --states 20"), returns("--states 25")[5..]);
}

#[test]
fn budgets_may_be_written_with_exponents_or_underscores() {
    // Snake is not solved so soon, so its search spends the whole budget.
    for (budget, expected) in [("1.5e2", 150), ("2E3", 2000), ("1_200", 1200)] {
        let search = karel(&format!("search --task snake --seeds 3 --json --budget {budget}"));
        assert_eq!(json_lines(search)[0]["evaluations"], expected);
    }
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
fn selftest_checks_and_times_each_device() {
    let lines = json_lines(karel("selftest --task doorkey --restarts 20 --json"));
    let of_kind = |kind: &str, device: &str| {
        lines
            .iter()
            .filter(|line| line["kind"] == kind && line["device"] == device)
            .collect::<Vec<_>>()
    };
    let sweep =
        json_lines(karel("sweep --task doorkey --k 1000 --restarts 20 --device cpu --json"));
    for device in ["cpu"].into_iter().chain(gpu().map(|_| "gpu 0")) {
        let checks = of_kind("check", device);
        assert_eq!(
            checks.len(),
            if device == "cpu" { 4 } else { 5 + usize::from(cfg!(feature = "latent")) }
        );
        assert!(
            checks.iter().all(|check| check["passed"] == true && check["cases"].as_u64() > Some(0))
        );
        assert_eq!(of_kind("timing", device)[0]["evaluations"], sweep[0]["evaluations"]);
    }
    assert_eq!(lines[lines.len() - 1], json!({ "kind": "result", "passed": true }));
}

#[test]
fn a_job_whose_gpu_has_no_driver_is_told_what_to_install() {
    let in_job = |arguments| {
        let mut command = without_adapter(karel(arguments));
        command.envs([("SLURM_JOB_ID", "7"), ("CUDA_VISIBLE_DEVICES", "0")]);
        command
    };
    fails(in_job("sweep --device gpu"), 1, "libvulkan1");
    assert!(succeeds(in_job("devices")).1.contains("libvulkan1"));
    // The budget makes `auto` look for a GPU.
    let (results, messages) = succeeds(in_job("search --task maze --seeds 1 --budget 1e12"));
    assert!(results.contains("Maze") && messages.contains("libvulkan1"), "{messages}");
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
        ("sweep --k 10,0", "--k"),
        ("sweep --method random", "only --method is hc"),
        ("search --task maze --method cebs", "needs --space latent"),
        ("search --task maze --sigma 0.1", "no effect"),
        ("reproduce training-rules --model vae.safetensors", "no effect"),
        ("selftest --gpu 99", "there is no GPU 99"),
        ("sweep --gpu 99", "there is no GPU 99"),
        ("search --task maze --budget 1.5", "--budget"),
        ("search --task maze --seeds 5..1", "a range such as 1..32"),
        ("search --task maze --seeds 0..1e18", "at most 100000 seeds"),
        ("search --task maze --method random --k 5", "no effect"),
        ("search --task maze --first-state 999_990", "held out"),
        ("eval --task maze --first-state 4294967295", "state numbers end at"),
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
    let folder = Scratch::new();
    let eval_file = |name: &str| folder.karel(&format!("eval --task maze {name}"));
    folder.write("empty.txt", " \n");
    folder.write("bad.txt", "DEF run m( move m)\nDEF run m( jump m)");
    fails(eval_file("missing.txt"), 1, "missing.txt");
    fails(eval_file("empty.txt"), 1, "empty.txt is empty");
    fails(eval_file("bad.txt"), 1, "bad.txt: line 2, column 12: expected a statement");
    fails(with_input(karel("eval --task maze -"), [0x89, b'P', b'N', 0]), 1, "binary data");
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

#[test]
fn completions_name_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(succeeds(karel(&format!("completions {shell}"))).0.contains("similarity"));
    }
}

#[cfg(not(feature = "latent"))]
#[test]
fn without_the_feature_latent_commands_say_how_to_get_them() {
    for command in [
        "vae encode",
        "vae check",
        "reproduce training-rules --quick",
        "vae train --data a --out b",
        "search --task maze --space latent --method hprl --out run",
        "search --task maze --space latent --init programs --out run",
        "sweep --task maze --space latent --start-from programmatic --out run",
    ] {
        let folder = crate::binary::Scratch::new();
        folder.write("programs", "DEF run m( move m)");
        fails(folder.karel(command), 1, "--features latent");
        assert!(!folder.path("run").exists());
    }
}
