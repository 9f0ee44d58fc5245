//! Training.

use super::datasets::dataset;
use super::published;
use crate::binary::{Scratch, fails, json_lines, succeeds};
use crate::support::{cpu, fixture};
use karel_gpu::engine::Device;
use karel_gpu::latent::{Architecture, Dataset, Model, Rule, Trainer, Training, TrainingLog};

#[test]
fn stored_files_of_version_1_open_whole_and_newer_ones_are_refused() {
    assert!(TrainingLog::read(&fixture("training-v1")).unwrap().unwrap().is_complete);

    let folder = Scratch::new();
    std::fs::create_dir(folder.path("out")).unwrap();
    for name in ["training.json", "checkpoint.safetensors", "model.safetensors"] {
        std::fs::copy(fixture("training-v1").join(name), folder.path("out").join(name)).unwrap();
    }
    let text = std::fs::read_to_string(fixture("dataset-v1.jsonl")).unwrap();
    folder.write("data", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    let train = "vae train --data data --out out --dim 4 --width 6 --losses program --learning-rate 0.02 --json";
    assert_eq!(json_lines(folder.karel(&format!("{train} --epochs 21")))[0]["epoch"], 21);
    assert_eq!(folder.read("out/training.csv").lines().count(), 1 + 21);
    fails(folder.karel(&format!("{train} --seed 1")), 1, "differs in `seed`");

    std::fs::remove_file(folder.path("out/checkpoint.safetensors")).unwrap();
    fails(folder.karel(train), 1, "a model and no checkpoint");

    for (damaged, message) in [
        (
            text.replacen("\"format_version\":1", "\"format_version\":2", 1),
            "data set in format version 2",
        ),
        (text[..text.len() - 9].into(), "line 11 is damaged"),
        (text[..=text.trim_end().rfind('\n').unwrap()].into(), "holds 9 programs of 10"),
        (text.replacen("\"actions\":\"", "\"actions\":\"--", 1), "cannot be replayed"),
        ("DEF run m( move m)".into(), "not a data set"),
    ] {
        folder.write("data", damaged);
        fails(folder.karel(train), 1, message);
    }
    fails(folder.karel("vae dataset --out data"), 1, "is no data set; choose another name");
}

#[test]
fn the_built_in_models_training_programs_are_not_called_held_out() {
    let quality = Model::built_in().quality(Some(&dataset(Rule::Leaps, 50_000)), &cpu()).unwrap();
    assert_eq!((quality.left_out, quality.reconstruction[0].1.programs), (Some(5218), 7500 - 5218));
}

#[test]
fn a_model_knows_the_data_of_each_stage_of_its_training_or_says_that_it_does_not() {
    let folder = Scratch::new();
    let train = |data, out, options| {
        let options = format!("--data {data} --out {out} --losses program --max-time 0 {options}");
        succeeds(folder.karel(&format!("vae train {options}")));
    };
    for (seed, name) in ["a", "b", "c"].into_iter().enumerate() {
        succeeds(folder.karel(&format!("vae dataset --programs 400 --seed {seed} --out {name}")));
    }
    train("a", "first", "--dim 2");
    train("b", "second", "--from first/model.safetensors");
    let [a, b, c] = ["a", "b", "c"].map(|name| Dataset::read(&folder.path(name)).unwrap());
    let unseen = |learned: &[&Dataset]| {
        let learned =
            learned.iter().flat_map(|example| example.splits()[0]).map(|example| &example.program);
        c.splits()[2]
            .iter()
            .filter(|example| !learned.clone().any(|other| *other == example.program))
            .count()
    };
    assert!(unseen(&[&a, &b]) < unseen(&[&b]) && unseen(&[&a]) < 60);

    std::fs::copy(fixture("training-v1/model.safetensors"), folder.path("unknown")).unwrap();
    for (model, name, count) in [
        ("first/model.safetensors", "held out from the model's training", unseen(&[&a])),
        ("second/model.safetensors", "held out from the model's training", unseen(&[&a, &b])),
        ("unknown", "the data set's test programs", 60),
    ] {
        let line =
            &json_lines(folder.karel(&format!("vae check --data c --model {model} --json")))[0];
        assert_eq!(
            (&line["row"][0], &line["row"][1]),
            (&format!("Exact: {name}").into(), &count.into())
        );
    }
}

#[test]
fn a_training_that_stops_after_every_step_ends_with_the_same_bytes() {
    let (dataset, folder) = (dataset(Rule::Leaps, 600), Scratch::new());
    let mut settings = Training::new(Architecture::leaps(8));
    (settings.epochs, settings.batch, settings.demonstrations, settings.behaviour_from) =
        (2, 140, 0.2, Some(0.0));
    let open = |name, threads| {
        Trainer::open(
            &folder.path(name),
            &settings,
            &dataset,
            None,
            &Device::cpu(Some(threads)).unwrap(),
        )
        .unwrap()
    };
    let (mut unbroken, mut steps) = (open("unbroken", 2), 0);
    while !unbroken.is_finished() {
        unbroken.step().unwrap();
        let mut broken = open("broken", 1 + steps % 3);
        broken.step().unwrap();
        broken.save().unwrap();
        steps += 1;
    }
    assert_eq!(steps, 2 * (3 + 2));
    assert!(unbroken.epochs()[1].behaviour_reward.is_some());
    drop(unbroken);
    assert!(folder.files("broken") == folder.files("unbroken"));
    assert!(succeeds(folder.karel("report unbroken")).0.contains("Validation loss"));
    assert!(folder.read("unbroken/report/training-losses.csv").contains("unbroken,Action,2,"));
}

/// Its executor is right only if states and actions are laid out as they were when it was trained.
#[test]
#[ignore = "needs the published checkpoints"]
fn outside_data_a_published_model_has_low_losses_on_our_data() {
    let path = published("leaps_64.ptp");
    let (dataset, folder, model) =
        (dataset(Rule::Leaps, 1000), Scratch::new(), Model::read(&path).unwrap());
    let mut settings = Training::new(model.architecture().clone());
    (settings.learning_rate, settings.demonstrations, settings.behaviour_from) = (0.0, 1.0, None);
    let mut trainer =
        Trainer::open(&folder.path("out"), &settings, &dataset, Some(&model), &cpu()).unwrap();
    let epoch = std::iter::repeat_with(|| trainer.step().unwrap()).flatten().next().unwrap();
    assert!(epoch.program_loss < 0.06 && epoch.action_accuracy > Some(0.85), "{epoch:?}");
}

#[test]
fn what_cannot_be_learned_or_drawn_gets_a_clear_error() {
    let folder = Scratch::new();
    folder.write("few.toml", "[limits]\nnesting = 1");
    fails(
        folder.karel("vae dataset --out data --grammar few.toml"),
        1,
        "cannot give 50000 distinct programs",
    );
    folder.write("counts.toml", "[counts]\nmin = 20\nmax = 22");
    succeeds(folder.karel("vae dataset --out data --programs 300 --grammar counts.toml"));
    fails(
        folder.karel("vae train --data data --out out"),
        1,
        "does not fit the model: the vocabulary has no `R=2",
    );
    assert!(!folder.path("out").exists());
    // What a grammar leaves out is the rule's own, here its counts.
    folder.write("hprl.toml", "[statements]\nREPEAT = 50");
    std::fs::remove_file(folder.path("data")).unwrap();
    succeeds(folder.karel("vae dataset --out data --programs 300 --rule hprl --grammar hprl.toml"));
    let train = "vae train --data data --out out --dim 2 --width 4 --max-time 0";
    for unused in ["--behaviour-from 0.5", "--losses program --demonstrations 1"] {
        fails(folder.karel(&format!("{train} {unused}")), 2, "has no effect unless --losses has");
    }
    succeeds(folder.karel(train));
}

#[cfg(unix)]
#[test]
fn no_nan_full_disk_or_signal_costs_the_last_good_checkpoint() {
    use crate::faults::{signal, with_full_disk};
    use std::io::BufRead;
    let folder = Scratch::new();
    succeeds(folder.karel("vae dataset --out data --programs 40"));
    let train = "vae train --data data --dim 4 --losses program --json";
    let resumes = |options: &str| {
        Model::read(&folder.path(&format!("{}/model.safetensors", &options[6..9]))).unwrap();
        succeeds(folder.karel(&format!("{train} {options} --max-time 0")))
            .1
            .contains("the same command goes on")
    };

    succeeds(folder.karel(&format!("{train} --out nan --learning-rate 1e30 --max-time 0")));
    let before = folder.files("nan");
    fails(
        folder.karel(&format!("{train} --out nan --learning-rate 1e30")),
        1,
        "NaN or infinite in epoch 1",
    );
    assert!(folder.files("nan") == before && resumes("--out nan --learning-rate 1e30"));

    succeeds(folder.karel(&format!("{train} --out out --epochs 2")));
    let before = folder.files("out");
    with_full_disk(&folder, 20, &format!("{train} --out out --epochs 9"));
    let changed =
        folder.files("out").into_iter().filter(|(name, bytes)| before.get(name) != Some(bytes));
    assert_eq!(changed.map(|file| file.0).collect::<Vec<_>>(), ["training.json"]);

    for (name, code) in [("INT", Some(0)), ("TERM", Some(0)), ("KILL", None)] {
        let mut command = folder.karel(&format!("{train} --out out --epochs 1e5"));
        let mut child = command
            .stdout(std::process::Stdio::piped())
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap();
        std::io::BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        signal(&child, name);
        assert!(child.wait().unwrap().code() == code && resumes("--out out"), "{name}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn many_threads_train_in_little_more_memory_than_two() {
    use std::io::BufRead;
    let folder = Scratch::new();
    succeeds(folder.karel("vae dataset --out data --programs 4000"));
    let peak_after_an_epoch = |threads| {
        let train = format!(
            "vae train --data data --out {threads} --threads {threads} --device cpu --json"
        );
        let mut child = folder.karel(&train).stdout(std::process::Stdio::piped()).spawn().unwrap();
        std::io::BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        child.kill().unwrap();
        child.wait().unwrap();
        let mut words = status.split_whitespace().skip_while(|word| *word != "VmHWM:");
        words.nth(1).unwrap().parse::<f64>().unwrap()
    };
    let [two, many] = [2, 32].map(peak_after_an_epoch);
    assert!(many <= 1.5 * two, "{many} kB for {two}");
}

#[test]
fn a_training_has_the_losses_of_version_0_2_0_up_to_rounding() {
    let folder = Scratch::new();
    succeeds(folder.karel("vae dataset --out data --programs 2000"));
    let train = "vae train --data data --out out --epochs 2 --dim 8 --behaviour-from 0 --demonstrations 1.5 --json";
    let last = json_lines(folder.karel(train)).remove(1);
    for (name, released) in [
        ("training_loss", 3.142_562_86),
        ("program_loss", 1.243_943_54),
        ("kl", 0.156_195_76),
        ("action_loss", 2.027_990_49),
        ("behaviour_reward", 0.033_030_92),
    ] {
        assert!((last[name].as_f64().unwrap() - released).abs() < 1e-4, "{name}: {last}");
    }
}
