//! The engines against the reference on random task files, so that a wrongly derived shortcut shows.
//! `KAREL_TASKS` sets how many.

use crate::agreement::assert_agreement;
use crate::corpus::corpus;
use crate::scans::assert_scans_agree_on;
use crate::support::{cpu, gpu, rng, say, setting};
use itertools::Itertools;
use karel_gpu::lang::Sampler;
use karel_gpu::world::{Problem, Rules, Task};
use rand::{Rng, RngExt};

/// One task in so many also runs on the GPU, which has to compile three kernels for it.
const GPU_EVERY: usize = 4;

fn one_of<'a>(rng: &mut impl Rng, options: &[&'a str]) -> &'a str {
    options[rng.random_range(0..options.len())]
}

fn layout(rng: &mut impl Rng) -> String {
    let base = one_of(
        rng,
        &[
            "size = '6x6'\n[layout]",
            "size = '7x9'\n[layout]",
            "size = '13x14'\n[layout]",
            "size = '7x7'\n[layout]\nbuilt_in = 'wall-avoider'",
            "size = '9x9'\n[layout]\nbuilt_in = 'maze'",
            "[layout]\nsymbols = { G = { cell = 'b', wall = true } }\n\
             maps = '''\n#########\n#>..#..1#\n#...G...#\n#...#...#\n#########'''",
        ],
    );
    let places = [
        one_of(rng, &["cell = 'a'\ncount = [1, 3]", "cell = 'a'\nmarkers = 1\nshare = 0.4"]),
        one_of(rng, &["cell = 'b'\nwall = true", "cell = 'b'\nmarkers = 2\ncount = 2"]),
        one_of(rng, &["markers = 1\ncount = [0, 4]", "markers = 9", "robot = 'any'"]),
    ];
    format!(
        "{base}\n{}",
        places.iter().map(|place| format!("[[layout.place]]\n{place}\n")).join("")
    )
}

fn rule(rng: &mut impl Rng, events: &[&str]) -> String {
    let event = one_of(rng, events);
    let conditions = [
        one_of(rng, &["", "cell = 'a'", "cell = 'a'", "cell = 'b'", "cell = ['floor', 'b']"]),
        one_of(rng, &["", "", "", "", "markers = 0", "markers = 1", "markers = [1, 2, 10]"]),
        one_of(rng, &["", "", "", "", "", "stage = 1", "stage = 2"]),
    ];
    let walling = if event == "move" { "wall_behind = true" } else { "" };
    let effects = match rng.random_range(0..10) {
        0..2 => vec!["fail = true"],
        2 => vec!["solve = true"],
        _ => vec![
            one_of(rng, &["", "points = 1", "points = 1", "points = 2", "points = -1"]),
            one_of(rng, &["", "", "becomes = 'floor'", "becomes = 'b'", walling]),
            one_of(rng, &["", "", "", "open = 'b'", "to_stage = 2", walling]),
        ],
    };
    format!(
        "[[rule]]\non = '{event}'\n{}\n",
        conditions.into_iter().chain(effects).unique().join("\n")
    )
}

/// A task that pays only after a deed on another cell. Rules drawn one by one seldom chain like that.
fn locked_task(rng: &mut impl Rng) -> String {
    let (gate, unlock, stage) =
        [("G", "open = 'b'", ""), (".", "to_stage = 2", "stage = 2")][rng.random_range(0..2)];
    let [deed, paid] = [(); 2].map(|()| one_of(rng, &["move", "pick", "put"]));
    format!(
        "full_points = 'c'\n[layout]\nmaps = '''\n######\n#>A{gate}C#\n####C#\n######'''\n\
         [layout.symbols]\nG = {{ cell = 'b', wall = true }}\n\
         A = {{ cell = 'a', markers = 1 }}\nC = {{ cell = 'c', markers = 1 }}\n\
         [[rule]]\non = '{deed}'\ncell = 'a'\n{unlock}\n\
         [[rule]]\non = '{paid}'\ncell = 'c'\n{stage}\npoints = 1\nbecomes = 'floor'"
    )
}

/// A task whose states differ only in markers to pick, so that the CPU runs them together.
fn picking_task(rng: &mut impl Rng) -> String {
    let [for_a, for_others] =
        [(); 2].map(|()| one_of(rng, &["points = 1", "points = 2", "points = 0", "solve = true"]));
    let full_points = one_of(rng, &["3", "'markers'"]);
    format!(
        "full_points = {full_points}\n[layout]\nsymbols = {{ A = {{ cell = 'a' }} }}\n\
         maps = '''\n#######\n#>.A..#\n#.#.A.#\n#.....#\n#######'''\n\
         [[layout.place]]\nmarkers = 1\ncount = [2, 8]\n\
         [[rule]]\non = 'pick'\ncell = 'a'\n{for_a}\n[[rule]]\non = 'pick'\n{for_others}\n\
         [[rule]]\non = 'put'\nfail = true"
    )
}

fn task_file(rng: &mut impl Rng) -> String {
    if rng.random_range(0..15) == 0 {
        return picking_task(rng);
    }
    if rng.random_range(0..20) == 0 {
        return locked_task(rng);
    }
    if rng.random_range(0..30) == 0 {
        let (meals, length, is_real) =
            (rng.random_range(1..=24), rng.random_range(2..=4), rng.random_bool(0.5));
        let layout = "[[layout.place]]\nwall = true\ncount = 3\n[[layout.place]]\nmarkers = 10";
        return format!(
            "{layout}\n[snake]\nmeals = {meals}\nlength = {length}\nreal_markers = {is_real}"
        );
    }
    // Tasks with rules for only some events, or that forbid one, are those that get the most shortcuts.
    let (events, ban) = match rng.random_range(0..6) {
        0 | 1 => (&["move"][..], ""),
        2 => (&["move", "pick"][..], "[[rule]]\non = 'put'\nfail = true"),
        3 => (&["move", "put"][..], "[[rule]]\non = 'pick'\nfail = true"),
        _ => (&["move", "pick", "put"][..], ""),
    };
    let full_points = one_of(rng, &["3", "12", "'a + 2'", "'open'", "'markers + b + 1'"]);
    let (layout, rules) =
        (layout(rng), (0..rng.random_range(1..=4)).map(|_| rule(rng, events)).join(""));
    format!("full_points = {full_points}\n{layout}{rules}{ban}")
}

#[test]
fn engines_agree_on_random_tasks_in_episodes_and_in_scans() {
    let (rng, count) = (&mut rng(14), setting("KAREL_TASKS", 200));
    let (mut tasks, mut refused, mut accepted) = (0, 0, 0);
    while tasks < count {
        let text = task_file(rng);
        // The CPU's lanes take many states, and the GPU's tasks have few.
        let states = if tasks % 2 == 0 { 5 } else { 35 };
        let placed = |task| Problem::builder(task).states(states).build().map(|_| task);
        let Ok(task) = Task::from_toml("random", &text).and_then(placed) else {
            refused += 1;
            assert!(refused < 10 * count, "{text}");
            continue;
        };
        let rules = if rng.random_bool(0.5) { Rules::LlmGs } else { Rules::Thesis };
        let builder =
            Problem::builder(task).rules(rules).states(states).crashable(rng.random_bool(0.2));
        let builder = builder.max_calls([37, 300, 2000][rng.random_range(0..3)]);
        // The harness shows this if the task fails.
        println!("{text}\n");
        let problem = builder.build().unwrap();
        let devices =
            [cpu()].into_iter().chain(gpu().filter(|_| tasks % GPU_EVERY == 0)).collect_vec();
        let programs = corpus(&problem, 200, tasks as u64);
        assert_agreement(&devices, builder, &programs);
        accepted +=
            assert_scans_agree_on(&devices, &problem, &programs[..80], &[Sampler::default()], 12);
        tasks += 1;
    }
    say(&format!(
        "{tasks} tasks agree, with {accepted} better neighbours; {refused} files were refused"
    ));
    assert!(accepted > 10 * count);
}
