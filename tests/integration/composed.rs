//! Lists of programs that run as one policy.

use crate::agreement::setups;
use crate::binary::{fails, json_lines, karel, with_input};
use crate::corpus::corpus;
use crate::support::{devices, engines, program};
use karel_gpu::lang::Composition;
use karel_gpu::world::reference::trace_composed;
use karel_gpu::world::{Ending, Problem, ProblemBuilder, Task};

#[test]
fn engines_agree_on_lists_and_a_list_of_one_is_its_program() {
    let devices = devices();
    for &task in Task::ALL {
        // The three at the task's own size: crashable, with few calls, and plain.
        for (seed, (setup, _)) in (0..3).zip(setups(task).into_iter().rev()) {
            let problem = setup.build().unwrap();
            let programs = corpus(&problem, 300, seed);
            let list = |at: usize| Composition::new(programs[at..=at + at % 6].to_vec()).unwrap();
            let lists: Vec<_> = (0..150).map(list).collect();
            let mut engines = engines(&devices, &problem);
            let expected = engines[0].1.evaluate_composed(&lists).unwrap();
            for (name, engine) in &mut engines {
                assert!(engine.evaluate_composed(&lists).unwrap() == expected, "{name}, {setup:?}");
                let alone: Vec<_> = programs.iter().step_by(6).take(25).cloned().collect();
                assert!(engine.evaluate(&alone).unwrap().iter().eq(expected.iter().step_by(6)));
            }
        }
    }
}

#[test]
fn the_world_carries_over_while_calls_and_revisits_start_afresh() {
    let run = |setup: ProblemBuilder, bodies: &[&str]| {
        let problem = setup.states(1).build().unwrap();
        let list = Composition::new(bodies.iter().copied().map(program).collect()).unwrap();
        let trace = trace_composed(&problem, &list, &problem.states()[0]);
        for (name, mut engine) in engines(&devices(), &problem) {
            let found = engine.evaluate_composed(std::slice::from_ref(&list)).unwrap();
            assert_eq!(found[0].outcomes, [trace.outcome], "{name}: {bodies:?}");
        }
        (trace.outcome.points, trace.outcome.actions, trace.ending)
    };
    let harvester = Problem::builder(Task::Harvester);
    let spin = "WHILE c( markersPresent c) w( turnLeft w)";
    assert_eq!(
        run(harvester, &["pickMarker", "pickMarker move", "pickMarker"]),
        (2, 4, Ending::ProgramEnded)
    );
    assert_eq!(run(harvester, &[spin, spin]), (0, 8, Ending::Revisit));
    assert_eq!(
        run(harvester.max_calls(5), &["REPEAT R=19 r( turnLeft r)"; 3]),
        (0, 18, Ending::CallLimit)
    );
    // The kernel gives this one up, which is not the end of the program.
    let deep = format!("{}turnLeft{}", "REPEAT R=2 r( ".repeat(9), " r)".repeat(9));
    assert_eq!(run(harvester, &[&deep, "pickMarker"]), (1, 513, Ending::ProgramEnded));
    // A move past the limit turns around, and is no crash.
    let short = harvester.crashable(true).max_calls(1);
    assert_eq!(run(short, &["turnLeft move", "pickMarker"]), (1, 3, Ending::ProgramEnded));
    assert_eq!(run(harvester, &["putMarker", "pickMarker"]), (-36, 1, Ending::Failed));
    assert_eq!(
        run(harvester.crashable(true), &["pickMarker pickMarker", "move"]),
        (1, 2, Ending::Crashed)
    );
}

#[test]
fn eval_and_show_compose_a_file_or_each_row_of_a_log() {
    let list = "DEF run m( pickMarker move m)\nDEF run m( pickMarker m)";
    let run = |command: &str, input: &str| {
        json_lines(with_input(karel(&format!("{command} --task harvester --json")), input))
    };
    let composed = run("eval --compose --states 1", list);
    assert_eq!((composed.len(), &composed[0]["program"]), (1, &list.into()));
    assert_eq!(composed[0]["mean_return"], 2.0 / 36.0);
    let shown = &run("show --compose", list)[0];
    assert_eq!(
        (&shown["return"], &shown["steps"][2]["line"]),
        (&composed[0]["mean_return"], &6.into())
    );

    let log = format!(
        "num_evaluations,best_reward,best_program\n1,0,DEF run m( move m)\n2,0.1,\"{list}\"\n"
    );
    assert_eq!(run("eval --compose --states 1", &log)[1..], composed);
    fails(with_input(karel("eval --task maze"), log), 1, "line 3, column 8: this is a list of 2");
    fails(with_input(karel("show --task maze"), list), 1, "--compose");
    fails(with_input(karel("eval --task maze --compose"), list.repeat(51)), 1, "at most 100");
}
