//! Settings that have no effect are refused, and manifests and reports state those that had one.

use crate::binary::{Scratch, json_lines, succeeds};
use crate::support::{cpu, fixture};
use karel_gpu::experiment::{Experiment, Run, RunFolder, SearchRuns, Setup, Similarity, Sweep};
use karel_gpu::lang::{Mutation, Sampler};
use karel_gpu::report::Report;
use karel_gpu::search::{AnyMethod, Cem, HillClimbing, Latent, Space};
use karel_gpu::world::{Problem, Size, Task};
use serde_json::{Value, json};

const SEARCH: &str = "search --task seeder,snake --budget 300";

/// The rows of the table of settings, for searches with these `options`.
pub fn differences(folder: &Scratch, options: &[&str]) -> Value {
    let mut report = "report --json".to_owned();
    for (number, options) in options.iter().enumerate() {
        let _ = std::fs::remove_dir_all(folder.path(&format!("run{number}")));
        succeeds(folder.karel(&format!("{SEARCH} {options} --out run{number}")));
        report += &format!(" run{number}");
    }
    let lines = json_lines(folder.karel(&report)).into_iter();
    lines.filter(|line| line["columns"][0] == "Parameter").map(|line| line["row"].clone()).collect()
}

pub fn parameters(folder: &Scratch, run: &str) -> Value {
    let manifest = folder.read(&format!("{run}/manifest.json"));
    serde_json::from_str::<Value>(&manifest).unwrap()["parameters"].take()
}

#[test]
fn a_comparison_gives_the_values_that_differ() {
    let folder = Scratch::new();
    folder.write("grammar.toml", "[actions]\nmove = 60");
    folder.write("a.txt", "DEF run m( move m) DEF run m( turnLeft m)");
    folder.write("b.txt", "DEF run m( move m) DEF run m( turnRight m) DEF run m( move m)");
    let programs = ["DEF run m( turnLeft m)", "DEF run m( turnRight m)"];
    for (options, expected) in [
        (
            ["--size 8x8", "--crashable --size 6x6"],
            json!([
                ["crashable", "false", "true"],
                ["size of Seeder", "8x8", "6x6"],
                ["size of Snake", "8x8", "6x6"]
            ]),
        ),
        (["--seeds 1..20", "--seeds 2..19,40"], json!([["seeds", "1..20", "2..19,40"]])),
        (["", "--grammar grammar.toml"], json!([["grammar: actions.move", "10", "12"]])),
        (["--k 9", "--method random"], json!([["method", "hc", "random"]])),
        (
            ["--init a.txt", "--init b.txt"],
            json!([["init, number 2", programs[0], programs[1]], ["init, how many", "2", "3"]]),
        ),
    ] {
        assert_eq!(differences(&folder, &options), expected);
    }
}

#[test]
fn a_manifest_has_no_k_for_a_method_that_has_none() {
    let folder = Scratch::new();
    differences(&folder, &["--k 9", "--method random", "--method scheduled-hc"]);
    let ks = ["run0", "run1", "run2"].map(|run| parameters(&folder, run)["k"].take());
    assert_eq!(ks, [json!(9), Value::Null, Value::Null]);
}

#[test]
fn a_stored_run_of_cebs_is_reported_with_the_k_that_it_had() {
    let (folder, mut report) = (Scratch::new(), Report::default());
    report.add_run("cebs", Run::read(&fixture("run-v1/latent-shard")).unwrap());
    report.write(&folder.path("report")).unwrap();
    assert!(folder.read("report/index.html").contains("<b>k</b>: 64<"));
}

#[test]
fn the_library_refuses_settings_that_have_no_effect() {
    let stored = Run::read(&fixture("run-v1/latent-shard")).unwrap().experiment;
    let with_model = |method, change: fn(&mut Sampler, &mut Latent)| {
        let (mut runs, mut latent) =
            (SearchRuns::new(Setup::new(&[Task::Maze], 2)), stored.latent().unwrap().clone());
        change(&mut runs.search.space.sampler, &mut latent);
        runs.search.method = AnyMethod::built_in(method, Default::default()).unwrap();
        runs.search.space.latent = Some(latent);
        Experiment::Search(runs)
    };
    let swept = |method: AnyMethod| {
        let mut sweep = Sweep::new(Setup::new(&[Task::Maze], 2));
        (sweep.method, sweep.space.latent) = (method, stored.latent().cloned());
        Experiment::Sweep(sweep)
    };
    let mut similarity = Similarity::default();
    let latent = similarity.space.latent.insert(stored.latent().unwrap().clone());
    (latent.space, latent.sigma) = (Space::Programmatic, Some(0.1));
    let mut resized = Setup::new(&[Task::Maze], 2);
    resized.maps = Some("####\n#>1#\n####".parse().unwrap());
    resized.sizes.insert(Task::Maze, Size::new(9, 9));

    for (name, experiment) in [
        ("mutation", with_model("hc", |sampler, _| *sampler = Sampler::new(Mutation::Shallow))),
        (
            "model",
            with_model("hc", |_, latent| {
                [latent.space, latent.start_from] = [Space::Programmatic; 2]
            }),
        ),
        (
            "mutation",
            with_model("random", |sampler, latent| {
                (*sampler, latent.space) = (Sampler::new(Mutation::Shallow), Space::Programmatic);
            }),
        ),
        ("sigma", with_model("hprl", |_, latent| latent.sigma = Some(0.1))),
        ("k", swept(Cem { k: Some(8), ..Cem::default() }.into())),
        ("k", swept(HillClimbing { k: 8, ..HillClimbing::default() }.into())),
        ("sigma", Experiment::Similarity(similarity)),
        ("sizes", Experiment::Sweep(Sweep::new(resized))),
    ] {
        let error = experiment.problems().unwrap_err().to_string();
        assert!(error.starts_with(&format!("`{name}`")) && error.contains("no effect"), "{error}");
    }
    assert!(with_model("cebs", |_, latent| latent.sigma = Some(0.1)).problems().is_ok());
    assert!(Setup::new(&[Task::Maze, Task::Maze], 2).problems().is_err());
}

#[test]
fn a_method_takes_only_its_own_settings() {
    for (method, settings, complaint) in [
        ("random", json!({ "k": 16 }), "`k` has no effect unless the method is hc, library, cem"),
        ("cebs", json!({ "accept": "best" }), "unless the method is hc or scheduled-hc"),
        ("hc", json!({ "elites": 2 }), "unless the method is cem or cebs"),
        ("hc", json!({ "variant": "algorithm" }), "unless the method is cem or cebs"),
        ("cem", json!({ "ppo": "published" }), "unless the method is hprl"),
        ("cem", json!({ "learning_rate": 0.1 }), "unless the method is hprl"),
        ("hc", json!({ "kay": 2 }), "hc has no setting \"kay\"; it has k, accept"),
        ("hc", json!({ "k": -1 }), "`k`: invalid value"),
        ("climb", json!({}), "`method` must be hc, scheduled-hc"),
    ] {
        let error = AnyMethod::built_in(method, settings.as_object().unwrap().clone()).unwrap_err();
        assert!(error.to_string().contains(complaint), "{error}");
    }
}

#[test]
fn an_error_of_a_file_keeps_the_systems() {
    let Err(karel_gpu::Error::File { io, .. }) = Run::read(&Scratch::new().path("none")) else {
        panic!()
    };
    assert_eq!(io.unwrap().kind(), std::io::ErrorKind::NotFound);
}

#[test]
fn an_experiment_refuses_the_folder_and_the_problem_of_another() {
    let sweep = |seed| {
        let mut sweep = Sweep::new(Setup::new(&[Task::Maze], 2));
        (sweep.restarts, sweep.seed) = (3, seed);
        Experiment::Sweep(sweep)
    };
    let scratch = Scratch::new();
    let folder = RunFolder::open(&scratch.path("run"), &sweep(0), &cpu()).unwrap();
    let error = sweep(1).run(&cpu(), Some(&folder)).unwrap_err().to_string();
    assert!(error.contains("differs in `seed`"), "{error}");
    let other = Problem::builder(Task::Maze).states(2).first_state(1).build().unwrap();
    let error = sweep(0)
        .run_task(&cpu(), &other, Some(&folder), |_| std::ops::ControlFlow::Continue(()))
        .unwrap_err()
        .to_string();
    assert!(error.contains("none of the experiment's"), "{error}");
    assert_eq!(Run::read(folder.path()).unwrap().done, 0.0);
}
