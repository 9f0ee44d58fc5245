//! Methods that make their own programs: evolution, the library's hill climbing, and the example's annealing.

#[path = "../../examples/annealing.rs"]
#[expect(dead_code)]
mod annealing;

use crate::binary::{Scratch, fails, json_lines, succeeds};
use crate::corpus::corpus;
use crate::naive::Record;
use crate::support::{cpu, devices, engines, program, rng};
use annealing::Annealing;
use itertools::Itertools;
use karel_gpu::engine::{Device, Engine, Evaluation, ReferenceEngine, Selection, Work};
use karel_gpu::experiment::{Estimate, Experiment, Run, RunFolder, SearchRuns, Setup};
use karel_gpu::lang::{Grammar, Mutation, Program, Sampler, Statement};
use karel_gpu::search::{Evolve, LibrarySearch, Search};
use karel_gpu::world::{Problem, Size, Task};

fn run(search: &Search, seeds: &[u64], engine: &mut dyn Engine) -> Vec<Record> {
    let mut searches = search.start(seeds, engine).unwrap();
    let all = std::iter::from_fn(|| searches.advance(engine).unwrap()).flatten();
    let in_order = all.sorted_by_key(|result| result.seed);
    in_order.map(|result| Record::new(result.evaluations, result.improvements)).collect()
}

fn with_budget(mut search: Search, budget: u64) -> Search {
    search.budget = budget;
    search
}

fn random_library() -> LibrarySearch {
    LibrarySearch { random_programs: 200, ..LibrarySearch::default() }
}

#[test]
fn engines_select_as_the_reference_does() {
    let wide = Problem::builder(Task::TopOff).size(Size::new(5, 90)).states(60);
    let builders = Task::BENCHMARK.iter().map(|&task| Problem::builder(task).states(40));
    for problem in builders.chain([wide]).map(|builder| builder.build().unwrap()) {
        let (programs, mut engines) = (corpus(&problem, 400, 3), engines(&devices(), &problem));
        let evaluations = engines[0].1.evaluate(&programs).unwrap();
        let scores = evaluations.iter().map(|result| &result.score).sorted().collect_vec();
        let cases = [None, Some(scores[200]), Some(scores[380]), Some(scores[399])];
        let selections = cases.into_iter().cartesian_product([false, true]);
        let selections = selections.map(|(to_beat, first_only)| Selection {
            programs: &programs,
            to_beat,
            first_only,
        });
        let selections = selections.collect_vec();
        for (name, engine) in &mut engines {
            for (selection, selected) in
                selections.iter().zip_eq(engine.select(&selections).unwrap())
            {
                let better = evaluations
                    .iter()
                    .enumerate()
                    .filter(|(_, all)| Some(&all.score) > selection.to_beat);
                let expected = better.take(if selection.first_only { 1 } else { usize::MAX }).map(
                    |(index, all)| {
                        (
                            index,
                            all.score.clone(),
                            all.outcomes.iter().map(|outcome| outcome.points).collect_vec(),
                        )
                    },
                );
                let found =
                    selected.into_iter().map(|found| (found.index, found.score, found.points));
                assert!(found.eq(expected), "{name}, {}, {:?}", problem.task(), selection.to_beat);
            }
        }
    }
}

#[test]
fn they_give_one_answer_on_every_engine_and_in_any_company() {
    // A small population fills up, so that its cut-off counts, and a short patience makes it restart.
    let evolve = Evolve { population: 30, children: 60, patience: 500, ..Evolve::default() };
    let annealing = Annealing { temperature: 0.05, steps: 70 };
    for (search, budget) in [
        (Search::new(evolve), 3001),
        (Search::new(random_library()), 1501),
        (Search::new(annealing), 151),
    ] {
        let mut search = with_budget(search, budget);
        search.init = vec![program("move"), program("turnLeft move"), program("move")];
        let problem = Problem::builder(Task::DoorKey).states(6).build().unwrap();
        let reference = &mut ReferenceEngine::new(problem.clone());
        let alone =
            [1, 2, 3].into_iter().flat_map(|seed| run(&search, &[seed], reference)).collect_vec();
        assert!(alone[0] != alone[1] && alone.iter().all(|record| record.evaluations == budget));
        for (device, batch) in devices()
            .into_iter()
            .zip([Some(7), None])
            .chain([(Device::cpu(Some(5)).unwrap(), None)])
        {
            search.batch = batch;
            let together =
                run(&search, &[1, 2, 3], device.engine(problem.clone()).unwrap().as_mut());
            assert_eq!(together, alone, "{device}, {search:?}");
        }
    }
}

/// An engine that keeps every list of programs that it is given.
struct Spy(Box<dyn Engine>, Vec<Vec<Program>>);

impl Engine for Spy {
    fn problem(&self) -> &Problem {
        self.0.problem()
    }

    fn evaluate(&mut self, programs: &[Program]) -> karel_gpu::Result<Vec<Evaluation>> {
        self.1.push(programs.into());
        self.0.evaluate(programs)
    }

    fn work(&self) -> Work {
        self.0.work()
    }
}

/// The record of seed 1, and the lists that it has had scored.
fn spied(search: &Search, task: Task) -> (Record, Vec<Vec<Program>>, Box<dyn Engine>) {
    let mut spy = Spy(cpu().engine(Problem::builder(task).build().unwrap()).unwrap(), Vec::new());
    let record = run(search, &[1], &mut spy).remove(0);
    (record, spy.1.into_iter().filter(|list| !list.is_empty()).collect(), spy.0)
}

/// The deepest nesting and the longest block.
fn extent(block: &[Statement]) -> (usize, usize) {
    let inner = block.iter().flat_map(|statement| match statement {
        Statement::Action(_) => vec![],
        Statement::While(_, body) | Statement::Repeat(_, body) | Statement::If(_, body) => {
            vec![body]
        }
        Statement::IfElse(_, then, otherwise) => vec![then, otherwise],
    });
    inner
        .map(|body| extent(body))
        .fold((0, block.len()), |all, one| (all.0.max(one.0 + 1), all.1.max(one.1)))
}

#[test]
fn evolution_counts_all_that_it_scores_repeats_nothing_and_keeps_to_its_grammar() {
    let grammar = "[statements]\nIF = 0\n[actions]\npickMarker = 0\n[counts]\nmin = 3\nmax = 4\n\
        [limits]\ntokens = 30\nnesting = 2\nblock = 4";
    for task in [Task::OneStroke, Task::Seeder] {
        let mut search =
            with_budget(Search::new(Evolve { population: 50, ..Evolve::default() }), 20_011);
        search.space.sampler =
            Sampler::new(Mutation::Shallow).with_grammar(grammar.parse().unwrap());
        let (record, lists, mut engine) = spied(&search, task);
        let (programs, mut expected) = (lists.concat(), Record::default());
        for (program, score) in programs.iter().zip(engine.score(&programs).unwrap()) {
            if !expected.is_solved() {
                expected.add(program, &score);
            }
        }
        assert_eq!(record, expected);
        assert_eq!(record.is_solved(), task == Task::Seeder);
        assert!(programs.iter().all_unique());
        let extents =
            programs.iter().map(|program| (program.token_count(), extent(&program.statements())));
        let most = extents.fold((0, 0, 0), |all, (tokens, one)| {
            (all.0.max(tokens), all.1.max(one.0), all.2.max(one.1))
        });
        assert_eq!(most, (30, 2, 4));
        let text = programs.iter().join(" ");
        let counts =
            text.split(' ').filter(|token| token.starts_with("R=")).unique().sorted().join(" ");
        assert!(counts == "R=3 R=4" && !text.contains("pickMarker") && !text.contains("IF "));
        assert!(!text.contains("IFELSE c( not") && !text.contains("not c( not"));
    }
}

#[test]
fn evolution_starts_from_the_given_programs_even_if_they_are_too_long() {
    let almost = "turnLeft WHILE c( rightIsClear c) w( turnRight WHILE c( noMarkersPresent c) w( putMarker move move w) move w)";
    let mut search = with_budget(Search::new(Evolve::default()), 400);
    search.init = vec![program(almost), program(&"move ".repeat(100)), program(almost)];
    let (_, lists, _) = spied(&search, Task::Seeder);
    assert_eq!(lists[0], search.init[..2]);
    assert!(lists[1].iter().all(|child| child.token_count() <= 45));
    let kin = lists[1]
        .iter()
        .filter(|child| child.to_string().contains("WHILE c( rightIsClear c) w( turnRight"));
    assert!(kin.count() > 20);
}

#[test]
fn evolution_spends_its_budget_in_a_space_of_five_programs() {
    let mut search = with_budget(Search::new(Evolve::default()), 103);
    let grammar: Grammar = "[limits]\ntokens = 5".parse().unwrap();
    search.space.sampler = Sampler::new(Mutation::Shallow).with_grammar(grammar);
    let (record, lists, _) = spied(&search, Task::Harvester);
    assert_eq!((record.evaluations, record.best().to_f64(), lists.len()), (103, 1.0 / 36.0, 21));
}

fn mean_best(search: Search, task: Task, crashable: bool) -> Estimate {
    let mut runs = SearchRuns::new(Setup::new(&[task], 16));
    (runs.search, runs.setup.crashable, runs.seeds) = (search, crashable, (1..=8).collect());
    let results = Experiment::Search(runs).run(&cpu(), None).unwrap();
    results.searches.iter().map(|run| run.best().best_reward).collect()
}

#[test]
fn evolution_passes_in_a_twentieth_of_the_budget_what_the_thesis_reaches() {
    for (task, published) in [(Task::DoorKey, 0.84), (Task::OneStroke, 0.95), (Task::Snake, 0.65)] {
        let ours =
            mean_best(with_budget(Search::new(Evolve::default()), 50_000), task, false).mean();
        assert!(ours > published, "{task}: {ours}");
    }
}

#[test]
fn a_random_library_follows_innatecoders_logs() {
    let method = LibrarySearch { random_programs: 1000, ..LibrarySearch::default() };
    // The mean and standard error of LISS-r after 10^4 evaluations.
    for (task, theirs, their_error) in
        [(Task::Harvester, 0.68, 0.03), (Task::OneStroke, 0.88, 0.01), (Task::DoorKey, 0.34, 0.05)]
    {
        let ours = mean_best(with_budget(Search::new(method.clone()), 10_000), task, true);
        assert!(
            (ours.mean() - theirs).abs() < 3.0 * ours.standard_error().unwrap().hypot(their_error),
            "{task}: {ours:?}"
        );
    }
}

#[test]
fn a_librarys_climb_moves_to_the_first_better_of_distinct_neighbours_and_keeps_what_it_finds() {
    // Only the library has this count, and only its first program: the second acts alike and is thinned out.
    let library = vec![
        program("REPEAT R=77 r( move r)"),
        program("REPEAT R=77 r( REPEAT R=1 r( move r) REPEAT R=88 r( REPEAT R=0 r( move r) r) r)"),
    ];
    let mut search =
        with_budget(Search::new(LibrarySearch { library, k: 60, random_programs: 0 }), 6000);
    search.init = vec![program("turnLeft"), program("REPEAT R=55 r( move move turnLeft r)")];
    let (record, lists, mut engine) = spied(&search, Task::OneStroke);
    let (mut expected, mut current, mut starts, mut restarts) =
        (Record::default(), None, Vec::new(), 0);
    for list in &lists {
        let mut scored = list.iter().zip(engine.score(list).unwrap());
        let mut counted = scored.by_ref().inspect(|(program, score)| expected.add(program, score));
        current = match current {
            None => {
                (starts, restarts) =
                    (counted.map(|(_, score)| score).sorted().collect(), restarts + 1);
                None
            }
            Some(score) => counted.find(|(_, better)| *better > score).map(|(_, better)| better),
        };
        current = current.or_else(|| starts.pop());
        assert!(list.len() <= 60 && list.iter().all_unique());
        assert!(list.len() == 1 || list.iter().all(|program| program.token_count() <= 45));
    }
    assert!(record == expected && restarts > 10);
    let text = |lists: &[Vec<Program>]| lists.concat().iter().join(" ");
    assert!(text(&lists).contains("R=77") && !text(&lists).contains("R=88"));
    // This count can only have come into later climbs through a neighbour of the given program.
    assert!(text(&lists[lists.len() / 2..]).contains("R=55"));
}

#[test]
fn edits_reach_every_kind_of_small_change() {
    let (sampler, rng) = (Sampler::default(), &mut rng(5));
    let (parent, donor) = (
        program("move WHILE c( frontIsClear c) w( turnLeft w) putMarker"),
        program("REPEAT R=99 r( move r)"),
    );
    let mut editor = sampler.editor();
    let children = (0..30_000).map(|_| editor.edit(&parent, Some(&donor), rng)).counts();
    for child in [
        "move WHILE c( frontIsClear c) w( turnLeft pickMarker w) putMarker",
        "move putMarker",
        "move WHILE c( leftIsClear c) w( turnLeft w) putMarker",
        "IF c( frontIsClear c) i( move WHILE c( frontIsClear c) w( turnLeft w) i) putMarker",
        "move turnLeft putMarker",
        "move putMarker WHILE c( frontIsClear c) w( turnLeft w)",
        "WHILE c( frontIsClear c) w( turnLeft move w) putMarker",
        "move WHILE c( frontIsClear c) w( turnLeft w) putMarker WHILE c( frontIsClear c) w( turnLeft w) putMarker",
        "move WHILE c( frontIsClear c) w( REPEAT R=99 r( move r) w) putMarker",
    ] {
        assert!(children.get(&program(child)).is_some_and(|&count| count > 10), "{child}");
    }
    let crossed = (0..300).map(|_| editor.cross(&parent, &donor, rng)).unique().collect_vec();
    // The parent has seven runs of statements, and the donor two.
    assert!(crossed.len() == 14 && crossed.contains(&donor), "{crossed:?}");
    assert!(children.keys().all(|child| child.to_string().parse::<Program>().unwrap() == *child));
}

#[test]
fn a_method_from_outside_gets_a_run_folder_that_the_binary_reports_and_merges() {
    let experiment = |temperature, shard: Option<&str>| {
        let mut runs = SearchRuns::new(Setup::new(&[Task::Seeder], 4));
        runs.search = with_budget(Search::new(Annealing { temperature, steps: 100 }), 300);
        (runs.seeds, runs.shard) = (vec![1, 2, 3], shard.map(|shard| shard.parse().unwrap()));
        Experiment::Search(runs)
    };
    let folder = Scratch::new();
    for (name, temperature, shard) in
        [("cold", 0.0, None), ("warm", 0.5, None), ("a", 0.5, Some("1/2")), ("b", 0.5, Some("2/2"))]
    {
        let experiment = experiment(temperature, shard);
        let opened = RunFolder::open(&folder.path(name), &experiment, &cpu()).unwrap();
        assert_eq!(
            experiment.run(&cpu(), Some(&opened)).unwrap(),
            Run::read(&folder.path(name)).unwrap().results
        );
    }
    succeeds(folder.karel("merge a b --out merged"));
    assert_eq!(folder.files("merged"), folder.files("warm"));
    let rows = json_lines(folder.karel("report --json cold warm"));
    assert_eq!(rows.last().unwrap()["row"], serde_json::json!(["temperature", "0", "0.5"]));

    let error = RunFolder::open(&folder.path("cold"), &experiment(0.5, None), &cpu()).unwrap_err();
    assert!(error.to_string().contains("temperature"), "{error}");
    let error = Run::read(&folder.path("cold")).unwrap().experiment.run(&cpu(), None).unwrap_err();
    assert!(
        error.to_string().contains("only the program that has the method annealing"),
        "{error}"
    );
}

#[test]
fn their_options_are_checked_and_stored() {
    let folder = Scratch::new();
    folder.write("library.txt", "DEF run m( move m)");
    let search = "search --task maze --seeds 1 --budget 50 --method";
    for (options, message) in [
        ("library", "needs a --library"),
        ("evolve --library library.txt", "--library has no effect unless the method is library"),
        ("evolve --k 5", "--k has no effect"),
        ("evolve --set populace=5", "evolve has no setting \"populace\"; it has population, "),
        ("evolve --set population=0", "must be from 1"),
        ("evolve --set edits=1.5", "from 0 to 1"),
        ("evolve --set crossover=maybe", "expected a boolean"),
        ("evolve --set children", "NAME=VALUE"),
        ("hc --k 5 --set k=6", "given twice"),
        ("evolve --space latent", "evolve needs --space programmatic"),
        ("evolve --start-from latent", "takes no --start-from"),
    ] {
        fails(folder.karel(&format!("{search} {options}")), 2, message);
    }
    succeeds(folder.karel(&format!(
        "{search} evolve --set Length-Limits=False --set patience=1e3 --out evolve"
    )));
    let settings = crate::settings::parameters(&folder, "evolve")["settings"].take();
    assert!(settings["length_limits"] == false && settings["patience"] == 1000);
    succeeds(folder.karel(&format!("{search} library --library library.txt --k 9 --out library")));
    let stored = crate::settings::parameters(&folder, "library");
    assert!(
        stored["k"] == 9
            && stored["mutation"] == "shallow"
            && stored["settings"]["library"][0] == "DEF run m( move m)"
    );
}
