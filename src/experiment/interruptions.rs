//! Tests of interruptions that need the crate's insides: snapshots, and a GPU that is lost or wrong.

use super::{Experiment, Run, RunFolder, SearchRuns, Setup, Sweep};
use crate::Error;
use crate::engine::Device;
use crate::engine::gpu::faults::open_gpu;
use crate::search::{
    Accept, AnyMethod, Climbing, Evolve, HillClimbing, LibrarySearch, ScheduledHillClimbing, Search,
};
use crate::world::{Problem, Task};
use std::ops::ControlFlow;

fn search(method: impl Into<AnyMethod>) -> Search {
    Search { budget: 2600, batch: Some(100), ..Search::new(method) }
}

fn searches() -> Vec<Search> {
    let mut all = vec![
        search(ScheduledHillClimbing::default()),
        search(HillClimbing { k: 40, accept: Accept::Best }),
        search(HillClimbing { accept: Accept::Best, ..HillClimbing::default() }),
        search(Evolve { population: 40, children: 60, patience: 400, ..Evolve::default() }),
        search(LibrarySearch { k: 50, random_programs: 50, library: Vec::new() }),
    ];
    all[1].init = vec!["DEF run m( move m)".parse().unwrap(); 3];
    for name in ["hc", "cem", "cebs"].into_iter().chain(cfg!(feature = "latent").then_some("hprl"))
    {
        let mut search = search(AnyMethod::built_in(name, Default::default()).unwrap());
        search.space.latent =
            Some(crate::search::Latent::new(crate::latent::load_model(None).unwrap()));
        all.push(search);
    }
    all
}

#[test]
fn a_search_that_is_resumed_again_and_again_ends_as_an_unbroken_one() {
    let problem = Problem::builder(Task::Snake).states(2).build().unwrap();
    let engine = &mut *Device::cpu(Some(2)).unwrap().engine(problem).unwrap();
    for search in searches() {
        let mut run = |batches_at_a_time| {
            let (mut seeds, mut snapshot, mut results, mut resumes) =
                (vec![1, 2, 3], None, Vec::new(), 0);
            while !seeds.is_empty() {
                let mut searches = search.resume(&seeds, snapshot.as_deref(), engine).unwrap();
                let batches =
                    (0..batches_at_a_time).map_while(|_| searches.advance(engine).unwrap());
                results.extend(batches.flatten());
                seeds.retain(|&seed| results.iter().all(|result| result.seed != seed));
                (snapshot, resumes) = (Some(searches.snapshot().unwrap()), resumes + 1);
            }
            results.sort_by_key(|result| result.seed);
            (results, resumes)
        };
        let ((unbroken, _), (broken, resumes)) = (run(usize::MAX), run(2));
        assert!(broken == unbroken && resumes > 3, "{search:?}");
    }
}

#[test]
fn climbs_that_are_resumed_after_every_batch_end_as_unbroken_ones() {
    let problem = Problem::builder(Task::Seeder).states(2).build().unwrap();
    let engine = &mut *Device::cpu(Some(2)).unwrap().engine(problem).unwrap();
    for Search { method, space, batch, .. } in searches() {
        let climbing = Climbing { method, space, batch, k: 40, seed: 1 };
        let Ok(mut unbroken) = climbing.start(3..15, engine) else { continue };
        let mut expected: Vec<_> =
            std::iter::from_fn(|| unbroken.advance(engine).unwrap()).flatten().collect();
        let (mut snapshot, mut finished) = (Vec::new(), Vec::new());
        while finished.len() < expected.len() {
            let mut climbs = climbing.start(3..15, engine).unwrap();
            finished = climbs.resume(&snapshot);
            finished.extend(climbs.advance(engine).unwrap().unwrap());
            snapshot = climbs.snapshot(finished.iter()).unwrap();
        }
        expected.sort_by_key(|climb| climb.number);
        finished.sort_by_key(|climb| climb.number);
        assert_eq!(finished, expected);
    }
}

fn small_experiments() -> [Experiment; 2] {
    let mut sweep =
        Sweep { k: vec![20], restarts: 100, ..Sweep::new(Setup::new(&[Task::Seeder], 4)) };
    let mut runs = SearchRuns { seeds: (1..=20).collect(), ..SearchRuns::new(sweep.setup.clone()) };
    sweep.batch = Some(300);
    runs.search = Search {
        budget: 200,
        batch: sweep.batch,
        ..Search::new(HillClimbing { k: 20, accept: Accept::First })
    };
    [Experiment::Sweep(sweep), Experiment::Search(runs)]
}

#[test]
fn a_run_whose_gpu_is_lost_finishes_on_the_cpu() {
    for experiment in small_experiments() {
        let Some(gpu) = open_gpu() else { return };
        let (scratch, cpu) = (tempfile::tempdir().unwrap(), gpu.without_gpu());
        let folder = RunFolder::open(scratch.path(), &experiment, &gpu).unwrap();
        let lost = experiment.run_task(
            &gpu,
            &experiment.problems().unwrap()[0],
            Some(&folder),
            |progress| {
                if progress.done > 0.6 {
                    gpu.gpu_context().unwrap().device.destroy();
                }
                ControlFlow::Continue(())
            },
        );
        assert!(matches!(lost, Err(Error::Gpu(_))), "{lost:?}");
        let done = Run::read(scratch.path()).unwrap().done;
        assert!(0.0 < done && done < 1.0, "{done}");
        assert_eq!(
            experiment.run(&cpu, Some(&folder)).unwrap(),
            experiment.run(&cpu, None).unwrap()
        );
    }
}

#[test]
fn a_gpu_that_turns_out_wrong_leaves_nothing_in_the_folder() {
    for experiment in small_experiments() {
        let Some(gpu) = open_gpu() else { return };
        let (scratch, problem) = (tempfile::tempdir().unwrap(), &experiment.problems().unwrap()[0]);
        let folder = RunFolder::open(scratch.path(), &experiment, &gpu).unwrap();
        let stored = || Run::read(scratch.path()).unwrap().done;
        let wrong = experiment.run_task(&gpu, problem, Some(&folder), |_| {
            if stored() > 0.0 {
                gpu.gpu_context().unwrap().wrong_answer();
            }
            ControlFlow::Continue(())
        });
        assert!(matches!(wrong, Err(Error::WrongAnswer(_))), "{wrong:?}");
        assert_eq!(stored(), 0.0);
    }
}

#[test]
fn auto_does_a_task_again_without_a_gpu_that_turns_out_wrong() {
    let Some(gpu) = open_gpu() else { return };
    let sweep =
        Sweep { k: vec![100], restarts: 3000, ..Sweep::new(Setup::new(&[Task::Seeder], 4)) };
    let (experiment, cpu) = (Experiment::Sweep(sweep), Device::cpu(Some(1)).unwrap());
    let (scratch, problem) = (tempfile::tempdir().unwrap(), &experiment.problems().unwrap()[0]);
    let auto = cpu.sharing_with(&[&gpu]);
    let folder = RunFolder::open(scratch.path(), &experiment, &auto).unwrap();
    let (mut last, mut went_back) = (0.0, false);
    let results = experiment.run_task(&auto, problem, Some(&folder), |progress| {
        went_back |= progress.done < std::mem::replace(&mut last, progress.done);
        if progress.done > 0.0 && progress.work.checked_on_cpu > 0 {
            gpu.gpu_context().unwrap().wrong_answer();
        } else if auto.is_gpu() {
            // A software GPU needs a start on the CPU.
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        ControlFlow::Continue(())
    });
    assert!(went_back && !auto.is_gpu());
    assert_eq!(results.unwrap(), experiment.run(&cpu, None).unwrap());
    assert_eq!(Run::read(scratch.path()).unwrap().results, experiment.run(&cpu, None).unwrap());
}

#[test]
fn a_run_that_its_caller_cancels_can_be_completed() {
    let cpu = Device::cpu(Some(1)).unwrap();
    for experiment in small_experiments() {
        let (scratch, problem) = (tempfile::tempdir().unwrap(), &experiment.problems().unwrap()[0]);
        let folder = RunFolder::open(scratch.path(), &experiment, &cpu).unwrap();
        let cancelled = experiment.run_task(&cpu, problem, Some(&folder), |progress| {
            if progress.done > 0.5 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        assert!(
            matches!(cancelled, Err(Error::Cancelled))
                && !Run::read(scratch.path()).unwrap().is_complete
        );
        assert_eq!(
            experiment.run(&cpu, Some(&folder)).unwrap(),
            experiment.run(&cpu, None).unwrap()
        );
    }
}
