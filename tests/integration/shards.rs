//! Splitting a run into shards, and merging them.

use crate::binary::{Scratch, fails, succeeds};

#[test]
fn merged_shards_equal_the_unsplit_run() {
    let commands = [
        "sweep --task maze,topoff --k 3,9 --restarts 7",
        "sweep --task maze,topoff --k 3,9 --restarts 7 --accept best",
        "search --task seeder,maze --seeds 1..3,9 --budget 300",
        "sweep --space latent --method cem --task maze --k 4,8 --restarts 7",
        "search --space latent --method hprl --task seeder,maze --seeds 1..2 --budget 400",
    ];
    for command in commands.into_iter().filter(|command| crate::binary::runs(command)) {
        let folder = Scratch::new();
        succeeds(folder.karel(&format!("{command} --out whole")));
        for count in [1, 3, 11] {
            let mut merge = format!("merge --out merged-{count}");
            for number in (1..=count).rev() {
                succeeds(
                    folder.karel(&format!(
                        "{command} --shard {number}/{count} --out {number}-{count}"
                    )),
                );
                merge += &format!(" {number}-{count}");
            }
            succeeds(folder.karel(&merge));
            assert!(
                folder.files(&format!("merged-{count}")) == folder.files("whole"),
                "{command}, {count}"
            );
        }
        assert!(succeeds(folder.karel("report 2-3")).0.contains("2-3 (shard 2/3)"));
    }
}

#[test]
fn merge_names_missing_repeated_foreign_and_unfinished_shards() {
    let folder = Scratch::new();
    let sweep =
        |options: &str| folder.karel(&format!("sweep --task maze --k 3 --restarts 8 {options}"));
    for options in
        ["1/4 --out a", "1/4 --out a2", "2/4 --out b", "3/4 --seed 1 --out c", "4/5 --out d"]
    {
        succeeds(sweep(&format!("--shard {options}")));
    }
    succeeds(sweep("--out whole"));
    std::fs::remove_file(folder.path("b/climbs.csv")).unwrap();
    for message in [
        "missing shards: 3/4, 4/4",
        "shard 1/4 is repeated: in a and a2",
        "shard 2/4 in b is unfinished",
        "c is foreign: it differs from the others in `seed` (1 there, 0 here)",
        "d is foreign: it differs from the others in `shards` (5 there, 4 here)",
        "whole is foreign",
        "nowhere: ",
    ] {
        fails(folder.karel("merge c a a2 b d whole nowhere --out merged"), 1, message);
    }
    assert!(!folder.path("merged").exists());
    fails(sweep("--shard 2/4 --out a"), 1, "differs in `shard`");
    fails(sweep("--out a"), 1, "differs in `shard`");
    fails(sweep("--shard 1/4 --out whole"), 1, "differs in `shard`");
    fails(sweep("--shard 0/4"), 2, "I from 1 to N");
}
