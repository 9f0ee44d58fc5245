//! Trying a run's programs on other states and sizes, and finding out where they go wrong.

use crate::binary::{Scratch, fails, json_lines, karel, succeeds, with_input};
use serde_json::{Value, json};

fn searched(options: &str) -> (Scratch, Vec<Value>) {
    let folder = Scratch::new();
    folder.write("lava.toml", include_str!("../../examples/lava.toml"));
    let found = json_lines(
        folder.karel(&format!("search --seeds 1..3 --budget 400 --json --out run {options}")),
    );
    (folder, found)
}

#[test]
fn a_runs_programs_are_scored_on_their_own_tasks_in_its_world() {
    let (folder, found) = searched(
        "--task seeder,lava.toml,snake --rules llm-gs --crashable --size 9x9 --states 5 --max-calls 60",
    );
    std::fs::remove_file(folder.path("lava.toml")).unwrap();
    let rows = json_lines(folder.karel("eval run --json"));
    assert_eq!(rows.len(), 9 + 3);
    for (row, found) in rows.iter().zip(&found) {
        assert!(
            ["task", "seed", "height", "states", "rules", "crashable", "max_calls"]
                .iter()
                .all(|name| row[name] == found[name])
        );
        assert_eq!(
            (&row["program"], &row["mean_return"]),
            (&found["best_program"], &found["best_return"])
        );
    }
    for (mean, found) in rows[9..].iter().zip(found.chunks(3)) {
        let sum: f64 = found.iter().map(|run| run["best_return"].as_f64().unwrap()).sum();
        assert!(
            (mean["mean_return"].as_f64().unwrap() - sum / 3.0).abs() < 1e-12
                && mean["programs"] == 3
        );
    }
}

#[test]
fn each_size_is_scored_as_it_would_be_alone_unless_a_task_lacks_it() {
    let (folder, _) = searched("--task maze,cleanhouse");
    let (printed, notes) = succeeds(folder.karel("eval run --size 8x8,30x30 --json"));
    assert_eq!(notes.matches("passed over: CleanHouse needs").count(), 2, "{notes}");
    let rows: Vec<Value> =
        printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let alone = json_lines(folder.karel("eval run/results.csv --task maze --size 30x30 --json"));
    assert_eq!(
        (rows.len(), [&rows[1], &rows[3], &rows[5]]),
        (6 + 2, [&alone[0], &alone[1], &alone[2]])
    );
    // Its own output is a table with tasks too.
    assert_eq!(
        succeeds(with_input(karel("eval --size 8x8 --json"), &printed)).0.lines().count(),
        6 + 1
    );
    assert!(
        succeeds(folder.karel("eval run/results.csv")).0.contains("CleanHouse     14x22  mean")
    );
    fails(folder.karel("eval run/Maze/seed_1.csv"), 2, "give --task");
    fails(folder.karel("eval run --task cleanhouse --size 8x8"), 2, "CleanHouse needs");
    fails(folder.karel("sweep --size 8x8,9x9"), 2, "only eval");
}

#[test]
fn the_worst_states_are_named_and_shown() {
    let program = "DEF run m( WHILE c( frontIsClear c) w( move pickMarker w) m)";
    let run = |command| {
        json_lines(with_input(
            karel(&format!("{command} --task harvester --first-state 9 --json")),
            program,
        ))
        .remove(0)
    };
    let row = run("eval");
    let returns: Vec<f64> = serde_json::from_value(row["returns"].clone()).unwrap();
    let lowest = returns.iter().copied().fold(1.0, f64::min);
    let worst: Vec<usize> =
        (0..16).filter(|&index| returns[index] == lowest).map(|index| index + 9).take(3).collect();
    assert!(returns[0] > lowest && row["worst_states"] == json!(worst));
    let shown = run("show --worst");
    assert_eq!((&shown["state"], &shown["return"]), (&json!(worst[0]), &json!(lowest)));
}

#[test]
fn show_picks_a_program_of_a_log_or_a_run() {
    let (folder, found) = searched("--task seeder,maze");
    let shown = |options| {
        json_lines(folder.karel(&format!("show --task seeder --json {options}")))[0]["program"]
            .take()
    };
    let best = found[..3].iter().rev().max_by(|a, b| {
        a["best_return"].as_f64().unwrap().total_cmp(&b["best_return"].as_f64().unwrap())
    });
    assert_eq!(shown("run"), best.unwrap()["best_program"]);
    for options in [
        "run --seed 2",
        "run --seed 2 --pick last",
        "run/Seeder/seed_2.csv --pick best",
        "run/results.csv --pick 2",
    ] {
        assert_eq!(shown(options), found[1]["best_program"], "{options}");
    }
    fails(folder.karel("show run"), 2, "give --task: it has programs of Seeder, Maze");
    fails(folder.karel("show run --task maze --seed 9"), 1, "no program with seed 9");
    fails(folder.karel("show --task seeder run/results.csv --pick 4"), 2, "from 1 to 3");
    fails(folder.karel("show --task seeder run/results.csv"), 1, "choose with --pick");
}

#[test]
fn show_says_which_rule_was_broken() {
    let circle = "REPEAT R=4 r( move turnLeft r)";
    let line = 1 + include_str!("../../tasks/door-key.toml")
        .lines()
        .collect::<Vec<_>>()
        .iter()
        .rposition(|line| *line == "[[rule]]")
        .unwrap();
    for (options, body, rule) in [
        (
            "doorkey",
            "putMarker",
            &*format!(
                "The rule in line {line} of DoorKey's file forbids a put on `floor` with 0 markers."
            ),
        ),
        ("seeder", "putMarker putMarker", "forbids a put on `floor` with 1 marker."),
        ("stairclimber", &format!("REPEAT R=9 r( {circle} turnLeft move r)"), "forbids a move on"),
        ("snake", "move turnLeft turnLeft move", "its own body"),
        ("seeder --crashable", "pickMarker", "no marker to pick"),
        ("seeder --crashable", "REPEAT R=9 r( move r)", "way ahead was blocked"),
    ] {
        let show =
            with_input(karel(&format!("show --task {options}")), format!("DEF run m( {body} m)"));
        let printed = succeeds(show).0;
        assert!(printed.lines().last().unwrap().contains(rule), "{printed}");
    }
}

#[test]
fn our_own_json_gives_its_world_and_a_named_task_keeps_to_its_own_programs() {
    let (folder, found) = searched("--task seeder,maze --size 6x6 --states 4 --crashable");
    let lines: String = found.iter().map(|row| format!("{row}\n")).collect();
    let of_run = json_lines(folder.karel("eval run --json"));
    assert_eq!(json_lines(with_input(karel("eval --json"), lines)), of_run);
    let named = json_lines(folder.karel("eval run --task maze,snake --json"));
    assert_eq!(
        (&named[named.len() - 2], &named[named.len() - 1]["programs"]),
        (&of_run[7], &json!(6))
    );
}
