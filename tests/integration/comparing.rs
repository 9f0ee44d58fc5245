//! Reports that compare runs, other people's among them.

use crate::binary::{Scratch, fails, json_lines, succeeds};
use crate::support::fixture;
use serde_json::{Value, json};

/// The rows of the table whose title starts like this.
fn rows(lines: &[Value], title: &str) -> Vec<Value> {
    let own = lines.iter().filter(|line| line["table"].as_str().unwrap().starts_with(title));
    own.map(|line| line["row"].clone()).collect()
}

fn with_logs(logs: &[(&str, &str)]) -> Scratch {
    let folder = Scratch::new();
    for (name, text) in logs {
        std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
        folder.write(name, text);
    }
    folder
}

#[test]
fn logs_without_a_manifest_give_what_their_run_folder_gives() {
    let folder = Scratch::new();
    succeeds(folder.karel("search --task maze,seeder --seeds 1..5 --budget 900 --out run"));
    folder.copy(&folder.path("run"), "logs");
    std::fs::remove_file(folder.path("logs/manifest.json")).unwrap();
    let [own, bare] = ["run", "logs --budget 900"]
        .map(|what| json_lines(folder.karel(&format!("report --json {what}"))));
    for title in ["Best return:", "Best return after", "How soon"] {
        assert!(rows(&own, title).len() == 2 && rows(&own, title) == rows(&bare, title), "{title}");
    }
    fails(folder.karel("report run --budget 900"), 2, "--budget has no effect");
    folder.copy(&fixture("wild/peer-logs-a"), "peer");
    assert_eq!(
        rows(&json_lines(folder.karel("report peer --json")), "Best return:")[0][1]["mean"],
        0.5
    );
}

#[test]
fn the_peers_logs_are_read_with_their_quirks() {
    let header = "num_evaluations,best_reward,best_program\n";
    let twice = format!("{header}0,0.25,\n51,0.99999999999,x\n{header}0,0.25,\n11,0.5,x\n");
    let folder = with_logs(&[
        ("all/a/MazeSparse_12x12_LeapsBehaviour/seed_1.csv", &twice),
        ("all/a/MazeSparse_12x12_LeapsBehaviour/seed_2.csv", "1,0.5,x\n71,1.0,x\n71,1.0,x"),
        (
            "all/a/MazeSparse_12x12_LeapsBehaviour/seed_3.csv",
            "\u{feff}best_return;evaluations\r\n0,5;1\r\n1;101\r\n",
        ),
        ("all/a/MazeSparse_12x12_LeapsBehaviour/notes.csv", "no log"),
        ("all/a/Maze_12x12_LeapsBehaviour/seed_1.csv", "1,0.5"),
        ("all/b/CleanHouse_22x14_Crashable/seed_1.csv", "1,0.5"),
        ("all/b/=mine/seed_1.csv", "1,0.5"),
        ("bad/Maze/seed_1.csv", "1,0.5\n2,high"),
    ]);
    let lines = json_lines(folder.karel("report all --budget 100 --json"));
    let (learning, speeds) = (rows(&lines, "Best return after"), rows(&lines, "How soon"));
    let names: Vec<_> = learning.iter().map(|row| json!(row.as_array().unwrap()[..4])).collect();
    let expected = json!([
        ["Maze", "a", 3, 2],
        ["Maze (not sparse)", "a", 1, 0],
        ["CleanHouse", "b (crashable)", 1, 0],
        ["=mine", "b", 1, 0]
    ]);
    assert_eq!(json!(names), expected);
    // The three areas are 0.725, 0.65 and 0.5.
    assert!(
        speeds[0][2]["mean"] == 71.0
            && (speeds[0][3]["mean"].as_f64().unwrap() - 0.625).abs() < 1e-12
    );
    assert!(folder.read("all/report/learning-curves.csv").contains("b,'=mine,"));
    fails(folder.karel("report bad"), 1, "seed_1.csv: line 2 lacks");
}

#[test]
fn each_pair_of_runs_is_tested_on_each_task() {
    let folder = with_logs(&[]);
    for (run, task, seed) in itertools::iproduct!(0..2, ["Maze", "Snake"], 0..4) {
        std::fs::create_dir_all(folder.path(&format!("{run}/{task}"))).unwrap();
        let best = f64::from(if task == "Maze" { 4 * run + seed } else { seed }) / 10.0;
        folder.write(&format!("{run}/{task}/seed_{seed}.csv"), format!("1,{best}"));
    }
    let lines = json_lines(folder.karel("report 0 1 --label old --label new --json"));
    let [maze, snake] = &rows(&lines, "Whether runs differ in the best")[..] else { panic!() };
    // Of the 70 orders of two samples of four, two keep them apart.
    let is_near = |value: &Value, expected: f64| (value.as_f64().unwrap() - expected).abs() < 1e-12;
    assert!(
        maze[1] == "new"
            && maze[4]["mean"] == 1.0
            && is_near(&maze[5], 2.0 / 70.0)
            && is_near(&maze[6], 4.0 / 70.0)
    );
    assert!(snake[4]["mean"] == 0.5 && snake[6] == 1.0);
    fails(folder.karel("report 0 1 --label old"), 2, "a label for each");
}

#[test]
fn runs_that_differ_in_one_number_are_plotted_against_it() {
    let folder = Scratch::new();
    let search = "search --task seeder --seeds 1 --budget 300 --json";
    let found = json_lines(folder.karel(&format!("{search} --k 100,4,30 --out k")));
    succeeds(folder.karel("report k --out report"));
    let points = folder.read("report/by-setting.csv");
    for (row, found) in points.lines().skip(1).zip(&found) {
        assert_eq!(
            row,
            format!("Searched states,Seeder,{},{},,", found["k"], found["best_return"])
        );
    }
    assert!(
        points.lines().count() == 7
            && folder.files("report")["by-setting.pdf"].starts_with(b"%PDF-")
    );
    succeeds(folder.karel(&format!("{search} --k 9 --crashable --out other")));
    succeeds(folder.karel("report k other"));
    assert!(folder.files("report").keys().all(|name| !name.starts_with("by-setting")));
}

#[test]
fn a_preset_draws_the_published_points_up_to_its_budget() {
    let (folder, mut report) = (Scratch::new(), karel_gpu::report::Report::default());
    succeeds(folder.karel("search --task doorkey --seeds 1 --budget 1e4 --out run"));
    report.add_run("hc", karel_gpu::experiment::Run::read(&folder.path("run")).unwrap());
    karel_gpu::reproduce::Preset::Table41.add_published(&mut report);
    report.write(&folder.path("report")).unwrap();
    let points = folder.read("report/learning-curves.csv");
    let published = points
        .lines()
        .filter_map(|row| Some(&row.strip_prefix("\"hc, published\",DoorKey,")?[..10]));
    assert_eq!(published.collect::<Vec<_>>(), ["1000,0.407", "10000,0.50"]);
}

#[test]
fn a_log_that_begins_late_says_nothing_of_the_time_before() {
    let folder = with_logs(&[(
        "logs/Maze/seed_1.csv",
        "evaluations,reward,best_reward\n51,0,0.5\n76,0,0.75",
    )]);
    let lines = json_lines(folder.karel("report logs --budget 100 --json"));
    let learning = &rows(&lines, "Best return after")[0];
    assert!(
        learning[4].is_null()
            && learning[5]["mean"] == 0.75
            && rows(&lines, "How soon")[0][2]["mean"] == 0.625
    );
}
