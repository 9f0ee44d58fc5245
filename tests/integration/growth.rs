//! Run folders that take more work, and runs that are joined.

use crate::binary::{Scratch, fails, json_lines, succeeds};
use crate::support::{cpu, fixture};
use karel_gpu::experiment::{Experiment, Run, RunFolder};
use std::ops::ControlFlow;

/// A smaller command and a larger one.
const GROWTHS: [(&str, &str, &str); 9] = [
    ("sweep --k 3,9", "--task maze,topoff --restarts 6", "--task maze,topoff --restarts 40"),
    (
        "sweep --k 3,9 --accept best",
        "--task topoff --restarts 6",
        "--task maze,topoff,snake --restarts 9",
    ),
    ("sweep --k 5 --restarts 9", "--task maze,topoff", "--task topoff,maze"),
    ("search --budget 400 --task maze,seeder", "--seeds 2,5", "--seeds 1..6"),
    ("search --budget 400 --seeds 1..3", "--task seeder", "--task maze,seeder,snake"),
    ("search --task maze,seeder --seeds 1..6", "--budget 300", "--budget 2000"),
    (
        "search --method evolve --set population=30",
        "--task maze --seeds 1..5 --budget 333",
        "--task snake,maze --seeds 1..6 --budget 2000",
    ),
    (
        "search --method library --library programs --task maze,topoff --seeds 1..4",
        "--budget 333",
        "--budget 1500",
    ),
    (
        "search --method random --task maze,seeder --seeds 1..6 --shard 1/2",
        "--budget 100",
        "--budget 900",
    ),
];

#[test]
fn a_grown_folder_equals_a_fresh_one_however_often_it_is_interrupted() {
    for (common, small, large) in GROWTHS {
        let folder = Scratch::new();
        folder.write("programs", include_str!("../../examples/programs.txt"));
        let run = |size, out| {
            succeeds(folder.karel(&format!("{common} {size} --batch 40 --json --out {out}"))).0
        };
        let printed = run(large, "fresh");
        ["grown", "broken"].into_iter().for_each(|out| drop(run(small, out)));
        assert_eq!(
            (run(large, "grown"), folder.files("grown")),
            (printed, folder.files("fresh")),
            "{common} {large}"
        );

        let (mut larger, path) =
            (Experiment::read(&folder.path("fresh")).unwrap(), folder.path("broken"));
        match &mut larger {
            Experiment::Sweep(sweep) => sweep.batch = Some(40),
            Experiment::Search(runs) => runs.search.batch = Some(40),
            _ => unreachable!(),
        }
        for mut batches in (0..).map(|round| 1 << round) {
            let (device, problems) = (cpu(), larger.problems().unwrap());
            let opened = RunFolder::open(&path, &larger, &device).unwrap();
            let mut goes_on = |_| {
                batches -= 1;
                if batches > 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            };
            if problems.iter().all(|problem| {
                larger.run_task(&device, problem, Some(&opened), &mut goes_on).is_ok()
            }) {
                break;
            }
            Run::read(&path).unwrap();
        }
        assert_eq!(folder.files("broken"), folder.files("fresh"), "{common} {large}");
    }
}

#[test]
fn what_is_done_is_not_done_again() {
    let folder = Scratch::new();
    let notes =
        |options| succeeds(folder.karel(&format!("search --seeds 1,2 --out run {options}"))).1;
    notes("--task maze,snake --budget 5000");
    let grown = notes("--task maze,snake --budget 6000");
    assert!(
        grown.contains("Maze: already in the folder") && !grown.contains("Snake: already"),
        "{grown}"
    );
    assert!(notes("--task seeder,snake,maze --budget 6000").contains("Snake: already"));
}

#[test]
fn a_folder_of_version_1_grows() {
    for kind in ["search", "sweep"] {
        let (folder, stored) = (Scratch::new(), fixture("run-v1").join(kind));
        let mut larger = Experiment::read(&stored).unwrap();
        match &mut larger {
            Experiment::Sweep(sweep) => sweep.restarts += 5,
            Experiment::Search(runs) => {
                runs.seeds.push(99);
                runs.search.budget *= 3;
            }
            _ => unreachable!(),
        }
        folder.copy(&stored, "grown");
        for out in ["grown", "fresh"] {
            let opened = RunFolder::open(&folder.path(out), &larger, &cpu()).unwrap();
            larger.run(&cpu(), Some(&opened)).unwrap();
        }
        // The manifests name the devices on which the runs were begun.
        let [grown, fresh] = ["grown", "fresh"].map(|out| {
            let mut files = folder.files(out);
            files.retain(|name, _| !name.ends_with("manifest.json"));
            (files, Experiment::read(&folder.path(out)).unwrap().parameters())
        });
        assert_eq!(grown, fresh);
    }
}

#[test]
fn a_run_does_not_shrink_or_grow_into_another_search() {
    for (common, first, second, message) in [
        (
            "search --task maze --budget 50",
            "--seeds 1..3",
            "--seeds 2..9",
            "`seeds` ([1,2,3] there, [2,3,4,5,6,7,8,9] here)",
        ),
        ("search --task maze --seeds 1", "--budget 50", "--budget 40", "`budget`"),
        ("search --seeds 1 --budget 50", "--task maze,snake", "--task maze,seeder", "`tasks`"),
        ("search --task snake --seeds 1", "--budget 50", "--budget 60 --crashable", "`crashable`"),
        (
            "search --task snake --seeds 1 --method scheduled-hc",
            "--budget 50",
            "--budget 60",
            "may depend on its budget",
        ),
        ("search --task snake --budget 50 --shard 1/2", "--seeds 2..4", "--seeds 1..4", "`seeds`"),
        ("sweep --task maze --k 3 --shard 1/2", "--restarts 6", "--restarts 9", "`restarts`"),
        ("sweep --task maze --k 3", "--restarts 6", "--restarts 5", "`restarts`"),
        ("search --task maze --seeds 1 --budget 50", "--k 5", "--k 5,9", "holds a single run"),
    ] {
        let folder = Scratch::new();
        succeeds(folder.karel(&format!("{common} {first} --out run")));
        let before = folder.files("run");
        fails(folder.karel(&format!("{common} {second} --out run")), 1, message);
        assert_eq!(folder.files("run"), before);
    }
}

#[test]
fn runs_on_other_seeds_or_tasks_merge_into_the_run_on_all() {
    let folder = Scratch::new();
    for (out, options) in [
        ("a", "search --budget 200 --task maze --seeds 1,3"),
        ("b", "search --budget 200 --task maze --seeds 2"),
        ("c", "search --budget 200 --task seeder --seeds 1..3"),
        ("searches", "search --budget 200 --task maze,seeder --seeds 1..3"),
        ("other", "search --budget 300 --task seeder --seeds 1..3"),
        ("d", "sweep --k 3,9 --restarts 9 --task snake"),
        ("e", "sweep --k 3,9 --restarts 9 --task maze,seeder"),
        ("sweeps", "sweep --k 3,9 --restarts 9 --task snake,maze,seeder"),
    ] {
        succeeds(folder.karel(&format!("{options} --out {out}")));
    }
    for (parts, whole) in [("a b c", "searches"), ("d e", "sweeps")] {
        succeeds(folder.karel(&format!("merge {parts} --out merged-{whole}")));
        assert_eq!(folder.files(&format!("merged-{whole}")), folder.files(whole));
    }
    fails(folder.karel("merge a c --out no"), 1, "no folder has seed 2 of Maze");
    fails(
        folder.karel("merge a b other --out no"),
        1,
        "other is foreign: it differs from a in `budget`",
    );
    fails(
        folder.karel("merge b searches --out no"),
        1,
        "seed 2 of Maze is repeated: in b and searches",
    );
    fails(folder.karel("merge a b --out a"), 1, "differs in `seeds`");
}

#[test]
fn a_search_with_several_k_makes_a_run_for_each() {
    let folder = Scratch::new();
    let search = |options| {
        json_lines(
            folder
                .karel(&format!("search --task seeder --seeds 1,2 --budget 300 --json {options}")),
        )
    };
    let both = search("--k 30,4 --out both");
    assert_eq!(both, [search("--k 4 --out four"), search("--k 30")].concat());
    assert_eq!((&both[0]["k"], folder.files("both/k_4")), (&4.into(), folder.files("four")));
}
