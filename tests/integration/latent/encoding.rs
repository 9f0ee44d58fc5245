//! The encoder, and the searches that start from encoded programs.

use super::checkpoints::{numbers, rows};
use super::published;
use crate::binary::{Scratch, fails, json_lines, karel, succeeds, with_input};
use crate::support::{cpu, devices, fixture, program};
use karel_gpu::lang::Program;
use karel_gpu::latent::{Model, Recipe, Rule};
use karel_gpu::search::{Latent, Search};
use karel_gpu::world::{Problem, Task};
use serde_json::{Value, json};

#[test]
#[ignore = "needs the published checkpoints"]
fn outside_data_published_checkpoints_encode_every_line_on_every_device() {
    for file in ["leaps_vae_128", "leaps_64"] {
        let model = Model::read(&published(&format!("{file}.ptp"))).unwrap();
        let encodes = rows(&format!("{file}.encode.jsonl"));
        let programs: Vec<Program> =
            encodes.iter().map(|row| row["program"].as_str().unwrap().parse().unwrap()).collect();
        for device in devices() {
            let encoded = model.encoder(&device).unwrap().encode(&programs).unwrap();
            assert_eq!(encoded.len(), 200);
            for (row, ours) in encodes.iter().zip(encoded) {
                let expected = [numbers(&row["mu"]), numbers(&row["log_sigma"])].concat();
                let found = [ours.mu, ours.log_sigma].concat();
                assert!(
                    found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-5),
                    "{file}, {device}"
                );
            }
        }
    }
}

#[test]
fn what_encode_prints_decodes_to_the_program() {
    let programs = "DEF run m( turnLeft move move m)\nDEF run m( WHILE c( frontIsClear c) w( move w) putMarker m)\n";
    let encoded = succeeds(with_input(karel("vae encode --json"), programs)).0;
    assert_eq!(succeeds(with_input(karel("vae decode"), &encoded)).0, programs);
    let first: Value = serde_json::from_str(encoded.lines().next().unwrap()).unwrap();
    let decoded = json_lines(with_input(
        karel("vae decode --json -"),
        format!("\u{feff}\r\n{}", first["mu"]),
    ));
    assert_eq!(decoded, [json!({ "program": "DEF run m( turnLeft move move m)", "valid": true })]);
}

#[test]
fn the_built_in_model_has_the_quality_that_its_card_states() {
    // The data set that it was trained on, whose test split is measured first.
    let mut recipe = Recipe::new(Rule::Leaps);
    recipe.programs = 100_000;
    let dataset = recipe.make(&cpu(), |_| {}).unwrap();
    let quality = Model::built_in().quality(Some(&dataset), &cpu()).unwrap();
    assert!(
        quality.reconstruction[0].1.from_mean >= 0.9 && quality.valid_prior >= 0.98,
        "{quality:?}"
    );
    assert_eq!(quality.left_out, Some(0));
}

#[test]
fn the_wide_model_gives_back_long_programs() {
    // The data set that it was trained on.
    let mut recipe = Recipe::new(Rule::Thesis);
    (recipe.programs, recipe.keep_all) = (500_000, true);
    let quality =
        Model::wide().quality(Some(&recipe.make(&cpu(), |_| {}).unwrap()), &cpu()).unwrap();
    let [(_, unseen), (name, long), ..] = quality.reconstruction[..] else { panic!() };
    assert_eq!((quality.left_out, name), (Some(0), "those test programs with over 8 actions"));
    assert!(
        unseen.from_mean >= 0.9 && long.from_mean >= 0.6 && quality.valid_prior >= 0.95,
        "{quality:?}"
    );
}

#[test]
fn encode_says_whether_a_program_comes_back() {
    let long = format!("DEF run m( {}m)", "move turnLeft putMarker ".repeat(4));
    let programs = std::fs::read_to_string(fixture("wild/latent-init-a.txt")).unwrap() + &long;
    let lines = json_lines(with_input(karel("vae encode --json"), &programs));
    let verdicts: Vec<_> = lines.iter().map(|line| json!([line["valid"], line["exact"]])).collect();
    assert_eq!(verdicts, [json!([true, true]), json!([false, false]), json!([true, false])]);
    for line in lines {
        assert_eq!(
            json_lines(with_input(karel("vae decode --json"), line.to_string()))[0]["program"],
            line["decoded"]
        );
    }
    let text = succeeds(with_input(karel("vae encode"), programs)).0;
    assert!(
        ["the same program", "an invalid text: DEF", "another program: DEF"]
            .iter()
            .all(|said| text.contains(said))
    );
    let unspelled = "# a count too high\nDEF run m( REPEAT R=20 r( move r) m)";
    fails(with_input(karel("vae encode"), unspelled), 1, "line 2: the vocabulary has no `R=20`");
}

#[test]
fn a_count_that_hprls_model_lacks_is_named() {
    let hprl = Model::from_bytes("", &super::checkpoints::uniform_model(3, 5, 4000)).unwrap();
    let unknown =
        hprl.encoder(&cpu()).unwrap().encode(&[program("REPEAT R=7 r( move r)")]).unwrap_err();
    assert_eq!(unknown.to_string(), "the vocabulary has no `R=7`, only R=2 R=3 R=4 R=5");

    let (folder, model) = (Scratch::new(), fixture("training-v1/model.safetensors"));
    std::fs::copy(model, folder.path("model")).unwrap();
    let printed = succeeds(folder.karel("reproduce appendix-f --quick --model model")).0;
    assert!(printed.contains("from-encoded is left out, since the model can hold no"), "{printed}");
}

#[test]
fn a_search_skips_by_its_line_a_program_that_the_model_cannot_hold() {
    let wild = std::fs::read_to_string(fixture("wild/latent-init-a.txt")).unwrap();
    let (unspelled, short) = ("DEF run m( REPEAT R=20 r( move r) m)", wild.lines().next().unwrap());
    let search =
        "search --task harvester,maze --space latent --seeds 1..2 --budget 300 --init - --json";
    let (printed, notes) = succeeds(with_input(karel(search), format!("{wild}\n{unspelled}")));
    assert_eq!(printed, succeeds(with_input(karel(search), short)).0);
    let skipped: Vec<_> =
        notes.lines().filter_map(|line| line.strip_prefix("skipped: standard input: ")).collect();
    assert!(
        matches!(skipped[..], [long, count] if long.starts_with("line 2: it has 69 tokens")
        && count.starts_with("line 4: the vocabulary has no `R=20`")),
        "{notes}"
    );
    let folder = Scratch::new();
    let refused = with_input(folder.karel(&format!("{search} --out run")), unspelled);
    fails(refused, 1, "no program to start from: standard input: line 1");
    assert!(!folder.path("run").exists());

    let (mut search, device, (sender, notices)) = (
        Search::default(),
        karel_gpu::engine::Device::cpu(Some(1)).unwrap(),
        std::sync::mpsc::channel(),
    );
    search.space.latent = Some(Latent::new(Model::built_in().reference()));
    search.init = wild.lines().map(|line| line.parse().unwrap()).collect();
    device.on_notice(move |notice| sender.send(notice.to_owned()).unwrap());
    search
        .start(&[1], &mut *device.engine(Problem::builder(Task::Maze).build().unwrap()).unwrap())
        .unwrap();
    assert!(notices.try_recv().unwrap().starts_with("skipped: program 2 of init: "));
}
