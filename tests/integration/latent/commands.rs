//! The latent commands as users run them.

use super::checkpoints::uniform_model;
use crate::binary::{Scratch, co_process, fails, json_lines, karel, runs, succeeds, with_input};
use crate::settings::{differences, parameters};
use crate::support::{cpu, fixture, gpu};
use karel_gpu::experiment::Run;
use karel_gpu::latent::Model;
use serde_json::Value;

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn decode_answers_each_line_before_the_next_is_sent() {
    use std::io::Write;
    let (child, mut input, mut answers) = co_process(karel("vae decode - --json"));
    let mut ask = |vector: &[f32]| {
        writeln!(input, "{vector:?}").unwrap();
        serde_json::from_str::<Value>(&answers.next().unwrap().unwrap()).unwrap()
    };
    let expected = Model::built_in().decoder(&cpu()).unwrap().decode(&[0.5; 64]).unwrap().remove(0);
    assert_eq!(ask(&[0.5; 64])["program"], expected.text);
    assert_eq!(ask(&[0.5])["line"], 2);
    assert_eq!(ask(&[0.5; 64])["program"], expected.text);
    drop(input);
    let end = child.wait_with_output().unwrap();
    assert!(
        end.status.code() == Some(1)
            && String::from_utf8_lossy(&end.stderr).contains("1 of 3 vectors")
    );
}

#[test]
fn a_built_in_models_name_yields_only_to_a_file() {
    let folder = Scratch::new();
    let named = |name| {
        succeeds(folder.karel(&format!(
            "search --task maze --space latent --seeds 1 --budget 9 --model {name}"
        )))
        .1
    };
    std::fs::create_dir(folder.path("wide")).unwrap();
    assert!(
        named("wide").contains("model: built-in wide (")
            && named("Default").contains("model: built-in (")
    );
    Model::wide().write(&folder.path("default")).unwrap();
    assert!(named("default").contains("model: default ("));
}

#[test]
fn a_model_for_hprl_is_refused_where_hprl_does_not_run() {
    let reproduce = "reproduce --quick --hprl-model wide";
    for unused in ["figure-4.6", "--space programmatic"] {
        fails(karel(&format!("{reproduce} {unused}")), 2, "--hprl-model has no effect");
    }
}

#[test]
fn bad_vectors_programs_and_options_get_a_message() {
    let with_first = |first: &str| format!("[{first}{}]", ", 0".repeat(63));
    for (text, message) in [
        ("[1, 2]".into(), "line 1: the vector has 2 numbers, and the model takes 64"),
        (with_first("NaN"), "holds NaN"),
        (with_first("-Infinity"), "holds NaN or infinity"),
        (with_first("1e39"), "too large"),
        ("0.1 0.2".into(), "expected a JSON array"),
        (String::new(), "holds no vector"),
    ] {
        fails(with_input(karel("vae decode"), text), 1, message);
    }
    for (options, message) in [
        ("--space latent --method cebs --k 8 --elites 9", "elites must be from 1 to 8"),
        ("--space latent --method cem --k 1e6", "from 1 to 65536"),
        ("--space latent --elites 3", "no effect"),
        ("--space latent --sigma nan", "--sigma"),
        ("--space latent --mutation shallow", "no effect"),
        ("--space latent --method hprl --start-from programmatic", "takes no --start-from"),
    ] {
        fails(karel(&format!("search --task maze {options}")), 2, message);
    }
}

#[test]
fn a_model_that_decodes_nothing_valid_ends_with_an_error() {
    let folder = Scratch::new();
    folder.write("model", uniform_model(4, 4, 4000));
    let searches = [
        "hc",
        "cem",
        "cebs",
        "cebs --variant algorithm",
        "hprl",
        "hprl --budget 9",
        "cem --budget 9",
    ];
    let searches = searches.into_iter().filter(|method| runs(method));
    let searches = searches.map(|method| format!("search --task maze --method {method}"));
    for command in searches.chain(["sweep", "similarity"].map(String::from)) {
        fails(
            folder.karel(&format!("{command} --space latent --model model --json")),
            1,
            "decoded no valid program",
        );
    }
}

#[test]
fn a_command_repeats_whatever_the_threads_and_the_batch() {
    for command in [
        "search --task topoff --seeds 1..3 --budget 900 --space latent --method cebs --start-from programmatic",
        "search --task topoff --seeds 1..3 --budget 900 --space latent --method hprl",
        "search --task topoff --seeds 1..3 --budget 900 --start-from latent",
        "sweep --task topoff --restarts 9 --k 5,30 --space latent",
        "search --task topoff --seeds 1..3 --budget 900 --space latent --method cebs --model wide",
    ].into_iter().filter(|command| runs(command)) {
        let run = |options| succeeds(karel(&format!("{command} --json {options}"))).0;
        let expected = run("--threads 1");
        assert_eq!(run("--threads 3 --batch 50"), expected, "{command}");
        if gpu().is_some() {
            assert_eq!(run("--device gpu"), expected, "{command}");
        }
    }
}

#[test]
fn latent_chains_drift_faster_with_more_noise() {
    let first_step = |sigma| {
        json_lines(karel(&format!("similarity --space latent --chains 60 --sigma {sigma} --json")))
            .remove(0)
    };
    let [none, little, much] = [0.0, 0.1, 1.0].map(first_step);
    assert_eq!((&none["space"], number(&none["identity_rate"])), (&"latent".into(), 1.0));
    assert!(number(&little["similarity"]) > number(&much["similarity"]) + 0.2);
}

#[test]
fn cebs_solves_harvester_out_of_the_box() {
    let seeds = json_lines(karel(
        "search --space latent --method cebs --task harvester --budget 20000 --seeds 1..9 --json",
    ));
    assert!(seeds.iter().filter(|seed| seed["best_return"] == 1.0).count() > 4);
}

#[test]
fn a_stored_latent_run_equals_a_fresh_one_and_knows_its_model_by_content() {
    let folder = Scratch::new();
    std::fs::copy(fixture("training-v1/model.safetensors"), folder.path("renamed")).unwrap();
    let search = "search --space latent --method cebs --task onestroke --seeds 1..4 --budget 200 --shard 1/2 --out run";
    succeeds(folder.karel(&format!("{search} --model renamed")));
    let stored = Run::read(&fixture("run-v1/latent-shard")).unwrap();
    assert_eq!(Run::read(&folder.path("run")).unwrap().results, stored.results);
    std::fs::rename(folder.path("renamed"), folder.path("again")).unwrap();
    succeeds(folder.karel(&format!("{search} --model again")));
    fails(folder.karel(search), 1, "differs in `latent`, in `model`");
}

#[test]
fn profile_shows_decoding_and_the_policy() {
    for method in ["hc", "hprl"].into_iter().filter(|method| runs(method)) {
        let profile = format!(
            "profile --space latent --method {method} --task snake --restarts 4 --batch 99 --device cpu --json"
        );
        let line = &json_lines(karel(&profile))[0];
        assert!(
            number(&line["decodes"]) >= number(&line["evaluations"])
                && number(&line["decoding_seconds"]) > 0.0
        );
        assert_eq!(number(&line["policy_seconds"]) > 0.0, method == "hprl");
    }
}

#[test]
fn cem_and_cebs_are_stored_and_compared_with_the_k_that_they_had() {
    let folder = Scratch::new();
    let options = ["--k 9", "--method cebs", "--method cem --k 16 --sigma 0.1"];
    let options = options.map(|option| format!("--space latent --seeds 1 {option}"));
    let rows = differences(&folder, &options.each_ref().map(String::as_str));
    let expected = serde_json::json!([
        ["k", "9", "64", "16"],
        ["method", "hc", "cebs", "cem"],
        ["sigma", "default", "default", "0.1"]
    ]);
    assert_eq!(rows, expected);
    assert_eq!(["run1", "run2"].map(|run| parameters(&folder, run)["k"].take()), [64, 16]);

    let by_task =
        "search --task maze,topoff --space latent --method cem --seeds 1 --budget 9 --out run";
    assert_eq!(succeeds(folder.karel(by_task)).0, succeeds(folder.karel(by_task)).0);
    assert_eq!(parameters(&folder, "run")["k"], serde_json::json!({ "Maze": 16, "TopOff": 64 }));
}

#[test]
fn a_folder_tells_which_model_it_needs_and_whether_it_is_finished() {
    let (folder, search) =
        (Scratch::new(), "search --task maze --space latent --seeds 1 --budget 9 --out run");
    succeeds(folder.karel(&format!("{search} --model wide")));
    fails(folder.karel(search), 1, "Its model is built-in wide (");
    let stored = Run::read(&folder.path("run")).unwrap().experiment;
    assert!(stored.finished_in(&folder.path("run")).is_some());
    let shard = fixture("run-v1/latent-shard");
    assert!(
        stored.finished_in(&shard).is_none() && stored.finished_in(&folder.path("none")).is_none()
    );
}
