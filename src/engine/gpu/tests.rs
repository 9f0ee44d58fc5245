//! The kernels' sources, which need no adapter, and engines whose GPU misbehaves.

use super::faults::{Mishap, open_gpu};
use super::layout::{LaneLayout, Mode};
use super::{list, scanner};
use crate::engine::{Device, Evaluation, Neighbour, Scan};
use crate::lang::{Program, Sampler};
use crate::random::StepKey;
use crate::world::{Problem, Rules, Score, Size, Task};
use crate::{Error, Result};
use itertools::{Itertools, iproduct};
use std::sync::{Arc, Mutex};

#[test]
fn every_variant_of_the_kernels_is_valid_and_reads_states_as_they_are_packed() {
    let sizes = [None, Some(Size::new(20, 20)), Some(Size::new(128, 128))];
    let modes = [Mode::Scans, Mode::Points, Mode::Outcomes];
    let tasks = Task::ALL.iter().map(|&task| (task, Rules::Thesis));
    let tasks = tasks.chain([Task::Snake, Task::CleanHouse].map(|task| (task, Rules::LlmGs)));
    for ((task, rules), size, mode) in iproduct!(tasks, sizes, modes) {
        let size = size.filter(|_| task != Task::CleanHouse).unwrap_or(task.default_size());
        let problem = Problem::builder(task).rules(rules).size(size).states(3).build().unwrap();
        let layout = LaneLayout::of(&problem, mode);
        let reflection =
            layout.source().reflect().unwrap_or_else(|error| panic!("{task}: {error}"));
        let words = reflection.words_of("State") * problem.distinct_states().len();
        assert_eq!(layout.pack_states().len(), words, "{task} at {size}");
    }
    let largest = "[limits]\ntokens = 128\nnesting = 16".parse().unwrap();
    let samplers = [Sampler::default(), Sampler::default().with_grammar(largest)];
    let around = iproduct!(&samplers, [1, 1000])
        .flat_map(|(sampler, states)| scanner::sources(sampler, states));
    for source in around.chain(list::sources()) {
        source.reflect().unwrap_or_else(|error| panic!("{error}"));
    }
}

type Answers = (Vec<Option<Neighbour>>, Vec<Evaluation>);

/// Scans and then evaluates, on Harvester.
fn work_on(device: &Device) -> Result<Answers> {
    let (sampler, zero) = (&Sampler::default(), &Score::default());
    let key = |climb| StepKey { seed: 0, stream: 0, climb, step: 0 };
    let programs: Vec<Program> =
        (0..600).map(|climb| sampler.sample(&mut key(climb).rng(0))).collect();
    let scan = |(climb, parent)| Scan {
        sampler,
        parent,
        key: key(climb),
        neighbours: 1..60,
        to_beat: zero,
    };
    let scans = (0..).zip(&programs).map(scan).collect_vec();
    let mut engine = device.engine(Problem::builder(Task::Harvester).states(32).build()?)?;
    // A slow GPU gets its share only of a long list.
    let list = programs.iter().cycle().take(20_000).cloned().collect_vec();
    Ok((engine.scan(&scans)?, engine.evaluate(&list)?))
}

fn right_answers() -> Answers {
    work_on(&Device::cpu(None).unwrap()).unwrap()
}

/// The CPU sharing with these `gpus`, and the notices that it gives.
fn auto_with(gpus: &[&Device]) -> (Device, Arc<Mutex<Vec<String>>>) {
    let (auto, notices) =
        (Device::cpu(Some(2)).unwrap().sharing_with(gpus), Arc::<Mutex<Vec<_>>>::default());
    let heard = Arc::clone(&notices);
    auto.on_notice(move |notice| heard.lock().unwrap().push(notice.to_owned()));
    (auto, notices)
}

/// Repeats `work` until the GPUs, which race the CPU, have done what `is_done` looks for.
fn repeat_until(is_done: impl Fn() -> bool, mut work: impl FnMut()) {
    let is_reached = (0..2000).any(|_| {
        work();
        is_done()
    });
    assert!(is_reached, "the GPUs got no work");
}

const MISHAPS: [Mishap; 3] = [Mishap::Dropped, Mishap::Destroyed, Mishap::LostInPoll];

#[test]
fn a_submission_that_goes_wrong_never_gives_a_wrong_answer() {
    let right = right_answers();
    for (mishap, nth) in iproduct!(MISHAPS, [0, 1, 4, 9, 14, 19, 24]) {
        let Some(gpu) = open_gpu() else { return };
        let faults = &gpu.gpu_context().unwrap().faults;
        faults.plan(nth, mishap);
        // No answer is wrong if no one has waited for that submission.
        let mut outcome = Ok(right.clone());
        while outcome.is_ok() && !faults.has_struck() {
            outcome = work_on(&gpu);
        }
        let is_safe =
            outcome.map_or_else(|error| matches!(error, Error::Gpu(_)), |answers| answers == right);
        assert!(is_safe, "{mishap:?} at {nth}");
        assert!(nth > 4 || gpu.gpu_context().unwrap().check().is_err(), "{mishap:?} at {nth}");
    }
}

#[test]
fn auto_says_that_a_gpu_has_failed_and_gives_the_right_answers() {
    let right = right_answers();
    for (mishap, nth) in iproduct!(MISHAPS, [0, 1, 5]) {
        let Some(gpu) = open_gpu() else { return };
        gpu.gpu_context().unwrap().faults.plan(nth, mishap);
        let (auto, notices) = auto_with(&[&gpu]);
        let work = || assert!(work_on(&auto).unwrap() == right, "{mishap:?} at {nth}");
        repeat_until(|| !auto.is_gpu(), work);
        let notices = notices.lock().unwrap();
        assert_eq!(notices.iter().filter(|notice| notice.contains("the GPU failed")).count(), 1);
    }
}

#[test]
fn a_gpu_whose_compiler_is_wrong_is_found_out() {
    let right = right_answers();
    let mistakes = [
        ("i32(entry) >> POINTS_SHIFT", "2 * (i32(entry) >> POINTS_SHIFT)"),
        ("request.first_index + index", "request.first_index + index + 1u"),
        ("lane.tracked += u32(COUNTS_ACTIONS)", "lane.tracked += u32(COUNTS_ACTIONS & !moves)"),
    ];
    for ((right_text, wrong_text), is_auto) in iproduct!(mistakes, [false, true]) {
        let Some(gpu) = open_gpu() else { return };
        gpu.gpu_context().unwrap().faults.plan_miscompilation(right_text, wrong_text);
        if !is_auto {
            assert!(matches!(work_on(&gpu), Err(Error::WrongAnswer(_))), "{wrong_text}");
            continue;
        }
        let (auto, notices) = auto_with(&[&gpu]);
        // An engine that has handed on answers of that GPU must own up to them.
        let work = || match work_on(&auto) {
            Ok(answers) => assert!(answers == right, "{wrong_text}"),
            Err(error) => assert!(matches!(error, Error::WrongAnswer(_))),
        };
        repeat_until(|| !auto.is_gpu(), work);
        assert!(notices.lock().unwrap().iter().any(|notice| notice.contains("wrong answer")));
    }
}

#[test]
fn auto_shares_its_work_among_the_cpu_and_several_gpus() {
    let (Some(first), Some(second)) = (open_gpu(), open_gpu()) else { return };
    let (right, (auto, _)) = (right_answers(), auto_with(&[&first, &second]));
    let submissions = |gpu: &Device| gpu.gpu_context().unwrap().faults.submissions();
    let before = [&first, &second].map(submissions);
    let have_worked =
        || submissions(&first) >= before[0] + 20 && submissions(&second) >= before[1] + 20;
    repeat_until(have_worked, || assert!(work_on(&auto).unwrap() == right));
}
