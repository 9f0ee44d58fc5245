//! Tests of interruptions that need the crate's insides: snapshots, and a GPU that is lost.

use super::{Experiment, Run, RunFolder, SearchRuns, Setup, Sweep};
use crate::Error;
use crate::engine::Device;
use crate::search::{Accept, Method, Search};
use crate::world::{Problem, Task};

fn searches() -> Vec<Search> {
    let search = |method, accept| {
        let mut search = Search { method, k: 40, budget: 2600, ..Search::default() };
        (search.climbing.accept, search.climbing.batch) = (accept, Some(100));
        search
    };
    let mut all =
        vec![search(Method::ScheduledHc, Accept::First), search(Method::Hc, Accept::Best)];
    all[1].init = vec!["DEF run m( move m)".parse().unwrap(); 3];
    #[cfg(feature = "latent")]
    for method in [Method::Hc, Method::Cem, Method::Cebs, Method::Hprl] {
        let model = crate::latent::Model::built_in().reference();
        all.push(search(method, Accept::First));
        all.last_mut().unwrap().climbing.latent = Some(crate::search::Latent::new(model));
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
    for Search { method, climbing, .. } in searches() {
        let Ok(mut unbroken) = climbing.runs(method, 40, 1, 3..15) else { continue };
        let mut expected: Vec<_> =
            std::iter::from_fn(|| unbroken.advance(engine).unwrap()).flatten().collect();
        let (mut snapshot, mut finished) = (Vec::new(), Vec::new());
        while finished.len() < expected.len() {
            let mut climbs = climbing.runs(method, 40, 1, 3..15).unwrap();
            finished = climbs.resume(&snapshot);
            finished.extend(climbs.advance(engine).unwrap().unwrap());
            snapshot = climbs.snapshot(finished.iter());
        }
        expected.sort_by_key(|climb| climb.number);
        finished.sort_by_key(|climb| climb.number);
        assert_eq!(finished, expected);
    }
}

#[test]
fn a_run_whose_gpu_is_lost_finishes_on_the_cpu() {
    let mut sweep =
        Sweep { k: vec![20], restarts: 100, ..Sweep::new(Setup::new(&[Task::Seeder], 4)) };
    let mut runs = SearchRuns { seeds: (1..=20).collect(), ..SearchRuns::new(sweep.setup.clone()) };
    sweep.climbing.batch = Some(300);
    runs.search = Search { k: 20, budget: 200, climbing: sweep.climbing.clone(), ..runs.search };
    for experiment in [Experiment::Sweep(sweep), Experiment::Search(runs)] {
        let gpu = match Device::gpu(None) {
            Err(Error::NoAdapter) if std::env::var_os("CI").is_none() => {
                return eprintln!("SKIPPED: no adapter");
            }
            opened => opened.unwrap(),
        };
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
