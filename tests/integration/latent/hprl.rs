//! HPRL.

use super::commands::number;
use crate::binary::{Scratch, json_lines, karel, succeeds, with_input};

#[test]
fn hprl_learns_and_its_list_scores_what_it_reports() {
    let folder = Scratch::new();
    let search = "search --space latent --method hprl --json --seeds 1..2";
    for (world, options, least_gain) in [
        ("--task harvester --max-calls 20", "--budget 2e4 --out run", 0.3),
        (
            "--task doorkey --crashable --max-calls 500",
            // At its own rate, one round would teach it too little to show.
            "--budget 14000 --ppo published --learning-rate 3e-3",
            0.05,
        ),
    ] {
        for seed in json_lines(folder.karel(&format!("{search} {world} {options}"))) {
            let list = seed["best_program"].as_str().unwrap();
            let scored =
                json_lines(with_input(karel(&format!("eval --compose --json {world}")), list));
            assert!(list.lines().count() <= 5 && scored[0]["mean_return"] == seed["best_return"]);
            let gain = number(&seed["last_policy_return"]) - number(&seed["first_policy_return"]);
            assert!(gain > least_gain, "{seed}");
        }
    }
    let report = succeeds(folder.karel("report run")).0;
    assert!(report.contains("HPRL's policy") && report.contains("built-in ("), "{report}");
}
