//! Run folders whose files were saved again or cut. They give the clean result, or name the cause and
//! stay as they are.

use crate::binary::{Scratch, fails, succeeds};
use crate::support::cpu;
use itertools::Itertools;
use karel_gpu::experiment::{Run, RunFolder};

const SWEEP: &str = "sweep --task maze,topoff --k 3,9 --restarts 6 --json --out run";
const SIMILARITY: &str = "similarity --chains 7 --mutations 3 --json --out run";
const SEARCH: &str = "search --task seeder,onestroke --seeds 1..3 --budget 400 --json --out run";

/// A file as pandas and spreadsheets save it.
fn forms(text: &str) -> Vec<Vec<u8>> {
    let each_row = |change: &dyn Fn(usize, &str) -> String| {
        text.lines().enumerate().map(|(number, row)| change(number, row) + "\n").join("")
    };
    let index = |number: usize| number.checked_sub(1).map_or(String::new(), |row| row.to_string());
    let utf16 = format!("\u{feff}{text}").replace(',', "\t").encode_utf16().collect_vec();
    let texts = [
        each_row(&|number, row| format!("{},{row}", index(number))),
        each_row(&|_, row| row.split(',').rev().join(",")),
        each_row(&|_, row| format!("\"{}\"", row.replace(',', "\",\""))),
        text.replace('\n', "\r"),
        format!("\u{feff}{},,\n", text).replace('\n', "\r\n"),
        text.replace(',', ";").replace('.', ","),
    ];
    let utf16 = utf16.into_iter().flat_map(u16::to_le_bytes).collect();
    texts.into_iter().map(String::into_bytes).chain([utf16]).collect()
}

fn first_rows(text: &str, count: usize) -> String {
    text.split_inclusive('\n').take(count).collect()
}

#[track_caller]
fn is_refused(folder: &Scratch, command: &str, message: &str) {
    let before = folder.files("run");
    fails(folder.karel(command), 1, message);
    assert!(folder.files("run") == before, "{command}");
}

#[test]
fn an_unfinished_log_in_any_form_is_completed_without_losing_a_row() {
    for (command, log) in [(SWEEP, "run/climbs.csv"), (SIMILARITY, "run/chains.csv")] {
        let folder = Scratch::new();
        let (printed, whole) = (succeeds(folder.karel(command)).0, folder.read(log));
        let (part, rows) = (first_rows(&whole, 1 + 15), whole.lines().count() - 1);
        for form in forms(&part) {
            folder.write(log, &form);
            assert_eq!(Run::read(&folder.path("run")).unwrap().done, 15.0 / rows as f64);
            assert_eq!(succeeds(folder.karel(command)).0, printed);
            assert_eq!(folder.read(log), whole);
        }
    }
}

#[test]
fn a_log_that_holds_more_than_the_run_is_left_alone() {
    let folder = Scratch::new();
    succeeds(folder.karel(SWEEP));
    let part = first_rows(&folder.read("run/climbs.csv"), 5);
    for (text, message) in [
        (part.replace('\n', ",notes\n"), r#"while it has the column "notes""#),
        (format!("{}\n", &part[..part.len() - 4]), "is damaged or out of order"),
        ("mine".into(), r#"while it has the column "mine""#),
        (part.replacen("Maze", "Snake", 1), "of Snake with K = 3 is from another run"),
        (part.replacen("Maze,3", "Maze,three", 1), "line 2, `k`: invalid digit"),
        (part.replacen(",DEF", ",\"DEF", 1), r#"line 2: a " is not closed"#),
    ] {
        folder.write("run/climbs.csv", text);
        is_refused(&folder, SWEEP, message);
    }
}

#[test]
fn a_searchs_summaries_are_only_derived() {
    let folder = Scratch::new();
    let (printed, whole) = (succeeds(folder.karel(SEARCH)).0, folder.files("run"));
    let report = || succeeds(folder.karel("report run --out report")).0;
    let (tables, results) = (report(), folder.read("run/results.csv"));
    let doubled = format!("{results}{}\n", results.lines().nth(1).unwrap());
    let others = [doubled, first_rows(&results, 2), "junk".into()].map(String::into_bytes);
    for form in forms(&results).into_iter().chain(others) {
        folder.write("run/results.csv", form);
        assert_eq!(report(), tables);
        assert_eq!(succeeds(folder.karel(SEARCH)).0, printed);
        assert!(folder.files("run") == whole);
    }
    for name in ["run/results.csv", "run/improvements.csv"] {
        std::fs::remove_file(folder.path(name)).unwrap();
    }
    assert_eq!(report(), tables);
}

#[test]
fn a_seeds_log_in_any_form_gives_the_clean_result() {
    let folder = Scratch::new();
    let (printed, log) = (succeeds(folder.karel(SEARCH)).0, folder.read("run/Seeder/seed_2.csv"));
    let round = |field: &str| match field.contains('.') {
        true => format!("{:.2}", field.parse::<f64>().unwrap()),
        false => field.into(),
    };
    let rounded = log.split(',').map(round).join(",");
    assert_ne!(rounded, log);
    for form in forms(&log).into_iter().chain([rounded.into(), log.trim_end().into()]) {
        folder.write("run/Seeder/seed_2.csv", form);
        assert_eq!(succeeds(folder.karel(SEARCH)).0, printed);
    }
}

#[test]
fn a_seeds_log_that_is_cut_or_foreign_is_named() {
    let (folder, name) = (Scratch::new(), "run/OneStroke/seed_2.csv");
    succeeds(folder.karel(SEARCH));
    let (whole, log) = (folder.files("run"), folder.read(name));
    for (text, message) in [
        (first_rows(&log, log.lines().count() - 1), "seed_2.csv: it is cut short"),
        (log.replacen(log.split_inclusive('\n').nth(1).unwrap(), "", 1), "cut short or changed"),
        (folder.read("run/OneStroke/seed_1.csv"), "cut short or changed"),
        (first_rows(&log, 1), "seed_2.csv: its rows are not"),
        (folder.read("run/Seeder/seed_2.csv"), "for a program that scores"),
    ] {
        folder.write(name, text);
        is_refused(&folder, SEARCH, message);
        is_refused(&folder, "report run", message);
    }
    for summary in ["run/results.csv", "run/improvements.csv"] {
        std::fs::remove_file(folder.path(summary)).unwrap();
    }
    folder.write(name, first_rows(&log, 2));
    is_refused(&folder, SEARCH, "seed_2.csv: it is cut short");
    std::fs::remove_file(folder.path(name)).unwrap();
    succeeds(folder.karel(SEARCH));
    assert!(folder.files("run") == whole);
}

#[test]
fn a_cut_log_is_found_before_its_task_has_any_summary() {
    let folder = Scratch::new();
    succeeds(folder.karel(&SEARCH.replace("run", "whole")));
    let experiment = Run::read(&folder.path("whole")).unwrap().experiment;
    let opened = RunFolder::open(&folder.path("run"), &experiment, &cpu()).unwrap();
    // The summaries cannot be written where a folder has their name.
    std::fs::create_dir_all(folder.path("run/improvements.csv/full")).unwrap();
    assert!(experiment.run(&cpu(), Some(&opened)).is_err());
    drop(opened);
    std::fs::remove_dir_all(folder.path("run/improvements.csv")).unwrap();
    folder.write("run/Seeder/seed_1.csv", first_rows(&folder.read("run/Seeder/seed_1.csv"), 2));
    is_refused(&folder, SEARCH, "seed_1.csv: it is cut short");
}
