//! `show`.

use crate::binary::{Scratch, fails, json_lines, succeeds, with_input};
use serde_json::json;

const PROGRAM: &str =
    "DEF run m( pickMarker WHILE c( noMarkersPresent c) w( turnLeft turnLeft w) m)";

fn show(folder: &Scratch, options: &str) -> std::process::Command {
    with_input(folder.karel(&format!("show --task harvester --size 3x5 {options}")), PROGRAM)
}

#[test]
fn frames_mark_the_running_statement_and_the_end_is_explained() {
    let printed = succeeds(show(&Scratch::new(), "")).0;
    let second_frame = "\
Action 2: turnLeft. Return 0.3333. Markers under the robot: 0
# # # # #      1 DEF run m(
# 1 ^ 1 #      2   pickMarker
# # # # #      3   WHILE c( noMarkersPresent c) w(
           =>  4     turnLeft
";
    assert!(printed.contains(second_frame), "{printed}");
    let end = "Return 0.3333 after 5 actions. The episode ended at line 3 because a WHILE met a state again.\n";
    assert!(printed.ends_with(end), "{printed}");
}

#[test]
fn the_json_trace_has_every_step() {
    let trace = &json_lines(show(&Scratch::new(), "--json"))[0];
    assert_eq!((&trace["rows"][1], &trace["robot"]), (&json!("#111#"), &json!([1, 2, "E"])));
    let first = json!({"action": "pickMarker", "line": 2, "robot": [1, 2, "E"], "markers": 0, "reward": 1.0 / 3.0});
    assert_eq!((&trace["steps"][0], &trace["ending"]), (&first, &json!("revisit")));
    assert_eq!(trace["steps"].as_array().unwrap().len(), 5);
}

#[test]
fn a_gif_has_a_frame_per_action_up_to_a_limit() {
    let folder = Scratch::new();
    let frames = || {
        let file = std::fs::File::open(folder.path("a.gif")).unwrap();
        gif::DecodeOptions::new().read_info(file).unwrap().into_iter().map(Result::unwrap).count()
    };
    succeeds(show(&folder, "--gif a.gif"));
    assert_eq!(frames(), 1 + 5);
    let endless = "DEF run m( REPEAT R=99999 r( turnLeft r) m)";
    succeeds(with_input(folder.karel("show --task snake --gif a.gif"), endless));
    assert!((500..=602).contains(&frames()));
}

#[test]
fn show_takes_one_program_and_one_state() {
    let folder = Scratch::new();
    fails(with_input(folder.karel("show --task maze"), PROGRAM.repeat(2)), 1, "one program");
    fails(show(&folder, "--gif programs.txt"), 2, "ending in .gif");
    folder.write("maps.txt", "####\n#>1#\n####");
    fails(
        with_input(folder.karel("show --task maze --maps maps.txt --state 1"), PROGRAM),
        2,
        "from 0 to 0",
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_long_trace_on_the_largest_grid_fits_in_little_memory() {
    let spiral = "DEF run m( WHILE c( markersPresent c) w( pickMarker IF c( not c( frontIsClear c) c) \
        i( turnLeft i) move IF c( noMarkersPresent c) i( turnLeft turnLeft move turnRight move i) w) m)";
    // The limit on the data segment is in KiB.
    let script =
        "ulimit -d 100000; exec \"$0\" show --task harvester --size 128x128 --max-calls 1e5 --json";
    let mut command = std::process::Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_karel-gpu")]);
    let trace = &json_lines(with_input(command, spiral))[0];
    assert!(trace["return"].as_f64().unwrap() > 0.3, "{}", trace["return"]);
}
