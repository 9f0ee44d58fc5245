//! Runs an experiment task by task, with a progress bar and perhaps a run folder.

use super::options::Hardware;
use super::output;
use super::progress::{Bar, rate};
use anyhow::Result;
use indicatif::HumanCount;
use karel_gpu::Error;
use karel_gpu::experiment::{Experiment, Progress, Results, RunFolder, SeedRun};
use karel_gpu::report::records;
use karel_gpu::world::{Problem, Task};
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Instant;

/// `header`, if any, is printed once nothing more can be refused, and `print` gets each task's results.
pub fn run(
    experiment: &Experiment,
    hardware: &Hardware,
    out: Option<&Path>,
    header: Option<String>,
    print: impl Fn(&Problem, &Results) -> Result<()>,
) -> Result<()> {
    let problems = experiment.problems()?;
    let device = hardware.open(&problems, experiment.expected_evaluations())?;
    let folder = match out {
        Some(path) => Some(RunFolder::open(path, experiment, &device)?),
        None => experiment.check_start().map(|()| None)?,
    };
    // A folder is completed even if no one reads the table.
    let printed = |result| if folder.is_some() { output::unless_closed(result) } else { result };
    printed(header.map_or(Ok(()), |header| {
        output::rules(experiment.setup().rules).and(output::line(header))
    }))?;

    experiment.prepare(&device, &problems);
    let bar = Bar::new();
    let run_task = |(index, problem): (usize, &Problem)| {
        bar.set_task(problem.task());
        let (start, mut last) = (Instant::now(), Progress::default());
        let results = experiment.run_task(&device, problem, folder.as_ref(), |progress| {
            let done = (index as f64 + progress.done) / problems.len() as f64;
            bar.update(done, progress.best_return, progress.evaluations, start);
            last = progress;
            ControlFlow::Continue(())
        })?;
        printed(bar.suspend(|| print(problem, &results)))?;
        if results != Results::default() {
            bar.note(format!("{}: {}", problem.task(), speed(last, start, device.is_gpu())));
        }
        Ok(())
    };
    let result: Result<()> = problems.iter().enumerate().try_for_each(run_task);
    drop(bar);
    let is_a_fault = |error: &anyhow::Error| {
        matches!(
            error.downcast_ref(),
            Some(Error::Gpu(_) | Error::WrongAnswer(_) | Error::File { .. })
        )
    };
    if let Some(path) = out.filter(|_| result.as_ref().is_err_and(is_a_fault)) {
        let name = path.display();
        output::note(format_args!(
            "{name} keeps the finished work; mend the fault and run the same command again"
        ));
    }
    result
}

/// Runs an experiment that the user has asked for, and prints its records or a table with this `header`.
pub fn run_and_print(
    experiment: &Experiment,
    hardware: &Hardware,
    out: Option<&Path>,
    header: Option<String>,
    print_rows: impl Fn(&Results) -> Result<()>,
) -> Result<()> {
    super::model::note_in(experiment.space());
    let is_table = header.is_some();
    run(experiment, hardware, out, header, |problem, results| {
        note_call_limit(problem.task(), &results.searches);
        match is_table {
            true => print_rows(results),
            false => records(experiment, problem, results).iter().try_for_each(output::json_line),
        }
    })
}

fn note_call_limit(task: Task, runs: &[SeedRun]) {
    let searched: usize = runs.iter().map(|run| run.at_call_limit).sum();
    let held_out: usize = runs.iter().map(|run| run.held_out_at_call_limit).sum();
    let seeds =
        runs.iter().filter(|run| run.at_call_limit + run.held_out_at_call_limit > 0).count();
    if seeds > 0 {
        let all = runs.len();
        output::note_call_limit(
            task,
            format_args!(
                "episodes of {seeds} of the {all} best programs: {searched} on searched states and {held_out} on held-out ones"
            ),
        );
    }
}

fn speed(Progress { evaluations, work, .. }: Progress, start: Instant, on_gpu: bool) -> String {
    if evaluations == 0 {
        return "already in the folder".into();
    }
    let speed = format!("{:.2} s, {}", start.elapsed().as_secs_f64(), rate(evaluations, start));
    if !on_gpu {
        return speed;
    }
    format!(
        "{speed}; of {} episodes, {} rerun on the GPU and {} finished on the CPU",
        HumanCount(work.episodes),
        HumanCount(work.rerun_on_gpu),
        HumanCount(work.finished_on_cpu)
    )
}
