//! `solve` and `simplify`.

use crate::binary::{Scratch, fails, json_lines, karel, succeeds, with_input};
use crate::corpus::corpus;
use crate::support::{cpu, devices, program};
use karel_gpu::engine::{Engine, ReferenceEngine};
use karel_gpu::experiment::{Solve, WorldOptions};
use karel_gpu::search::simplify;
use karel_gpu::world::{Problem, Task};
use std::ops::ControlFlow;

#[test]
fn simplifying_lowers_no_return_and_leaves_nothing_to_simplify() {
    let (mut before, mut after) = (0, 0);
    for &task in Task::BENCHMARK {
        let problem = Problem::builder(task).states(12).max_calls(1000).build().unwrap();
        let (mut engine, mut reference) =
            (cpu().engine(problem.clone()).unwrap(), ReferenceEngine::new(problem.clone()));
        for original in corpus(&problem, 60, 2) {
            let short = simplify(engine.as_mut(), &original).unwrap();
            let [old, new] =
                &reference.evaluate(&[original.clone(), short.program.clone()]).unwrap()[..]
            else {
                panic!()
            };
            assert!(
                old.outcomes.iter().zip(&new.outcomes).all(|(old, new)| old.points <= new.points),
                "{original}"
            );
            assert_eq!((&short.original_score, &short.score), (&old.score, &new.score));
            assert_eq!(simplify(engine.as_mut(), &short.program).unwrap().program, short.program);
            (before, after) =
                (before + original.token_count(), after + short.program.token_count());
        }
    }
    assert!(3 * after < before, "{before} tokens became {after}");
}

#[test]
fn simplifying_finds_the_core_of_a_padded_program() {
    let core = "WHILE c( noMarkersPresent c) w( turnLeft move w)";
    for padded in [
        "WHILE c( not c( markersPresent c) c) w( turnLeft turnRight turnLeft REPEAT R=1 r( move r) w) putMarker",
        "IFELSE c( markersPresent c) i( move i) ELSE e( WHILE c( noMarkersPresent c) w( turnLeft move w) e)",
        &format!("{core} {}", "move turnLeft ".repeat(3000)),
    ] {
        let text = program(padded).to_string();
        let row = &json_lines(with_input(karel("simplify --task maze --json -"), &text))[0];
        assert_eq!(row["program"], program(core).to_string());
        assert!(
            row["original"] == text
                && row["mean_return"] == 1.0
                && row["tokens"] == 12
                && row["states"] == 1000
        );
    }
    fails(with_input(karel("simplify --task maze -"), "DEF run m( mvoe m)"), 1, "mvoe");
}

#[test]
fn a_solution_works_on_states_that_it_never_saw_and_is_the_same_everywhere() {
    let mut solve =
        Solve::new(&"doorkey,seeder,harvester".parse().unwrap(), &WorldOptions::default()).unwrap();
    solve.seed = 1;
    for &task in &solve.setup.tasks {
        let solution = solve.run(&cpu(), task, |_, _| ControlFlow::Continue(())).unwrap();
        // Harvester has a single state.
        assert_eq!(solution.held_out_return.is_none(), task == Task::Harvester);
        assert!(
            solution.known_return == 1.0
                && solution.held_out_return.is_none_or(|held_out| held_out > 0.95)
        );
        let further = Problem::builder(task).first_state(5_000_000).states(1000).build().unwrap();
        assert!(
            ReferenceEngine::new(further).score(&[solution.program]).unwrap()[0].to_f64() > 0.98,
            "{task}"
        );
    }

    (solve.budget, solve.setup.states) = (20_001, 100);
    let solutions = devices().into_iter().chain([karel_gpu::engine::Device::cpu(Some(5)).unwrap()]);
    let solutions: Vec<_> = solutions
        .map(|device| {
            solve.run(&device, Task::OneStroke, |_, _| ControlFlow::Continue(())).unwrap()
        })
        .collect();
    assert!(
        solutions
            .iter()
            .all(|solution| *solution == solutions[0] && solution.evaluations == 20_001)
    );
}

#[test]
fn solve_takes_task_files_and_maps_and_prints_what_eval_reads() {
    let (folder, examples) =
        (Scratch::new(), std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("examples"));
    for name in ["lava.toml", "maps.txt"] {
        folder.write(name, std::fs::read(examples.join(name)).unwrap());
    }
    for world in ["--task lava.toml --states 50", "--task maze --maps maps.txt"] {
        let solve = format!("solve {world} --budget 2e4 --seed 3");
        let solution = &json_lines(folder.karel(&format!("{solve} --json")))[0];
        assert_eq!(solution["held_out_return"].is_null(), world.contains("--maps"));
        folder.write("solution.txt", succeeds(folder.karel(&solve)).0);
        let scored = &json_lines(folder.karel(&format!("eval {world} solution.txt --json")))[0];
        assert!(
            scored["program"] == solution["program"]
                && scored["mean_return"].as_f64().unwrap() > 0.9,
            "{scored}"
        );
    }
    assert_eq!(json_lines(karel("solve --task snake --budget 1 --json"))[0]["evaluations"], 1);
}
