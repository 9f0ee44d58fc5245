//! The engines against each other: every return, count of actions and ending.

use crate::corpus::corpus;
use crate::support::{devices, engines, gpu, program, repeated, say};
use karel_gpu::engine::Device;
use karel_gpu::lang::Program;
use karel_gpu::world::reference::trace;
use karel_gpu::world::{
    DEFAULT_MAX_CALLS, Ending, MAX_STATES, Problem, ProblemBuilder, Rules, Size, Task,
};

/// The set-ups of a task, each with its share of the programs in per cent.
pub fn setups(task: Task) -> Vec<(ProblemBuilder, usize)> {
    let usual = Problem::builder(task).states(32);
    let sized = |height, width| usual.size(Size::new(height, width)).max_calls(DEFAULT_MAX_CALLS);
    let mut setups = match task {
        Task::CleanHouse => vec![],
        Task::StairClimber | Task::PathFollow => {
            vec![(sized(4, 4), 8), (sized(128, 128).states(4), 2)]
        }
        Task::TopOff => {
            vec![(sized(24, 24), 8), (sized(4, 128), 8), (sized(128, 128).states(4), 2)]
        }
        _ => vec![(sized(5, 7), 8), (sized(128, 128).states(4), 2)],
    };
    // These differ most under LLM-GS's rules, whose revisit rule takes some cells of such grids for others.
    match task {
        Task::Snake => setups.extend([
            (usual.rules(Rules::LlmGs), 15),
            (sized(13, 14).rules(Rules::LlmGs).crashable(true), 5),
        ]),
        Task::CleanHouse => setups.push((usual.rules(Rules::LlmGs), 20)),
        _ => {}
    }
    setups.extend([
        (usual.crashable(true), 20),
        (usual.max_calls(37), 10),
        (usual.max_calls(150), 5),
        (usual.states(8).max_calls(200_000), 3),
    ]);
    setups.push((usual, 100 - setups.iter().map(|(_, share)| share).sum::<usize>()));
    setups
}

pub fn assert_agreement(devices: &[Device], problem: ProblemBuilder, programs: &[Program]) {
    let mut engines = engines(devices, &problem.build().unwrap()).into_iter();
    let expected = engines.next().unwrap().1.evaluate(programs).unwrap();
    for (name, mut engine) in engines {
        let evaluations = engine.evaluate(programs).unwrap();
        assert_eq!(evaluations.len(), programs.len());
        // A score needs no count of actions, so it may come from episodes that stop early.
        let scores = engine.score(programs).unwrap();
        assert_eq!(scores.len(), programs.len());
        for (program, got, score, want) in
            itertools::izip!(programs, evaluations, scores, &expected)
        {
            assert_eq!(&got, want, "{name}, {problem:?}: {program}");
            assert_eq!(score, want.score, "{name}, {problem:?}: {program}");
        }
    }
}

fn compare(programs_per_task: usize) {
    let devices = devices();
    for &task in Task::ALL {
        let (mut compared, mut at_limit) = (0, 0);
        for (seed, (setup, share)) in (0..).zip(setups(task)) {
            let problem = setup.build().unwrap();
            let programs = corpus(&problem, programs_per_task * share / 100, seed);
            let ending = |program| trace(&problem, program, &problem.states()[0]).ending;
            if problem.max_calls() == DEFAULT_MAX_CALLS {
                at_limit += programs.iter().filter(|p| ending(p) == Ending::CallLimit).count();
            }
            assert!(programs.iter().any(|program| program.token_count() >= 400));
            assert_agreement(&devices, setup, &programs);
            compared += programs.len();
        }
        assert!(at_limit > 0, "{task}");
        let engines = devices.len() + 1;
        say(&format!(
            "{task}: {engines} engines agree on {compared} programs, {at_limit} at the limit"
        ));
    }
}

#[test]
fn engines_agree_on_a_slice() {
    compare(2_000);
}

#[test]
#[ignore = "takes many minutes on a software adapter"]
fn engines_agree_on_100_000_programs_a_task() {
    compare(100_000);
}

#[test]
fn engines_agree_where_the_common_denominator_passes_128_bits() {
    let problem = Problem::builder(Task::TopOff).size(Size::new(3, 128)).states(1000);
    let top_off_some = "REPEAT R=90 r( move IF c( markersPresent c) i( putMarker i) r)";
    assert_agreement(&devices(), problem, &[program(top_off_some), program("move putMarker")]);
}

#[test]
fn the_first_cell_heading_and_instruction_make_a_place_like_any_other() {
    // State 9 starts in the top left corner, and some of these face north there at their first test.
    let problem = Problem::builder(Task::WallAvoider).first_state(9).states(1);
    let turns = ["", "turnLeft", "turnRight", "move"];
    let looping = |(before, after)| {
        program(&format!("WHILE c( not c( frontIsClear c) c) w( {before} putMarker {after} w)"))
    };
    let programs: Vec<Program> = itertools::iproduct!(turns, turns).map(looping).collect();
    assert_agreement(&devices(), problem, &programs);
    let problem = problem.build().unwrap();
    assert_eq!(trace(&problem, &programs[0], &problem.states()[0]).ending, Ending::Failed);
}

#[test]
fn a_snake_may_run_into_itself_only_as_it_begins_its_second_lap() {
    // It leaves its cell, goes round a square and comes back the way that it left.
    let lap =
        "move move turnLeft move turnLeft move turnLeft move turnRight move turnLeft turnLeft";
    let programs = [program(&format!("WHILE c( leftIsClear c) w( putMarker {lap} w)"))];
    for states in [3, 32] {
        assert_agreement(&devices(), Problem::builder(Task::Snake).states(states), &programs);
    }
    let problem = Problem::builder(Task::Snake).states(3).build().unwrap();
    let traces = problem.states().iter().map(|state| trace(&problem, &programs[0], state));
    assert!(
        traces
            .map(|episode| (episode.ending, episode.outcome.actions))
            .any(|episode| episode == (Ending::Failed, 15))
    );
}

#[test]
fn a_test_of_markers_sees_what_is_left_of_any_pile() {
    let piled = |(puts, picks)| {
        let (puts, picks) = (repeated("putMarker", puts, 1), repeated("pickMarker", picks, 1));
        program(&format!("{puts} {picks} IF c( markersPresent c) i( move i)"))
    };
    let programs: Vec<Program> = itertools::iproduct!(1..13, 1..13).map(piled).collect();
    for crashable in [false, true] {
        let problem = Problem::builder(Task::OneStroke).states(32).crashable(crashable);
        assert_agreement(&devices(), problem, &programs);
    }
}

#[test]
fn a_batch_may_be_empty_or_larger_than_a_dispatch() {
    let problem = Problem::builder(Task::RandomMap).states(MAX_STATES);
    let bodies =
        ["WHILE c( frontIsClear c) w( move w)", "IF c( markersPresent c) i( move i)", "move"];
    let programs: Vec<Program> = bodies.into_iter().cycle().take(44).map(program).collect();
    assert_agreement(&devices(), problem, &programs);
    assert_agreement(&devices(), problem.states(1), &[]);
}

#[test]
fn a_gpu_gives_the_same_with_any_number_of_lanes() {
    let Some(gpu) = gpu() else { return };
    let problem = Problem::builder(Task::Snake).states(32);
    let programs = corpus(&problem.build().unwrap(), 1000, 7);
    assert_agreement(&[1, 4096].map(|lanes| gpu.with_lanes(lanes)), problem, &programs);
}

#[test]
fn episodes_that_outgrow_a_lane_move_to_a_large_set_or_to_the_cpu() {
    let Some(gpu) = gpu() else { return };
    // A lap of the wall has some 500 rounds, which is more than a lane's own set holds.
    let lap = "WHILE c( noMarkersPresent c) w( IFELSE c( frontIsClear c) i( move i) ELSE e( turnLeft e) w)";
    let room = Problem::builder(Task::FourCorners).size(Size::new(128, 128)).states(40);
    for (body, problem, expected) in [
        (lap.into(), room, (true, false)),
        (repeated("move", 2, 5), room, (false, true)),
        (repeated("turnLeft", 300, 2), room.max_calls(1_000_000), (false, true)),
    ] {
        let programs = vec![program(&body); 3];
        assert_agreement(std::slice::from_ref(&gpu), problem, &programs);
        let mut engine = gpu.engine(problem.build().unwrap()).unwrap();
        engine.evaluate(&programs).unwrap();
        let work = engine.work();
        assert_eq!((work.rerun_on_gpu > 0, work.finished_on_cpu > 0), expected, "{body}");
    }
}
