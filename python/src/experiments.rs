//! The commands as functions. Each returns the records that the command prints with `--json`.

use crate::convert::{Count, counts, one_or_more, to_python};
use crate::errors::{Result, interruptible, warn};
use crate::options::{Hardware, Keywords, built_in, grammar, maps, one_problem, tasks};
use crate::program::{programs, programs_or_file};
use karel_gpu::experiment::plan_for_k;
use karel_gpu::experiment::{Experiment, MAX_SEEDS, RunFolder, SearchOptions, Solve, SweepOptions};
use karel_gpu::report::{Report, ReportOptions, SimplifiedRecord, records};
use karel_gpu::search::SIMPLIFY_STATES;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::path::PathBuf;

type Records<'py> = Result<Bound<'py, PyAny>>;

fn run<'py>(
    python: Python<'py>,
    planned: &[(Experiment, Option<PathBuf>)],
    hardware: Hardware,
) -> Records<'py> {
    let all = interruptible(python, |goes_on| {
        let mut all = Vec::new();
        for (experiment, out) in planned {
            let problems = experiment.problems()?;
            let states: usize = problems.iter().map(|problem| problem.states().len()).sum();
            let device =
                &hardware.open(experiment.expected_evaluations().saturating_mul(states as u64))?;
            device.on_notice(warn);
            let folder =
                out.as_ref().map(|path| RunFolder::open(path, experiment, device)).transpose()?;
            experiment.prepare(device, &problems);
            for problem in &problems {
                let results =
                    experiment.run_task(device, problem, folder.as_ref(), |_| goes_on())?;
                all.extend(records(experiment, problem, &results));
            }
        }
        Ok(all)
    })?;
    to_python(python, &all)
}

/// Measures how often independent climbs reach each return, as `karel-gpu sweep` does. Returns a dictionary for each
/// task and K, so `pandas.DataFrame(sweep(...))` is a table.
///
/// The options are the command's, with `_` for `-`: `k` (one or several), `restarts`, `seed`, `accept`, `out`, `shard`,
/// `mutation`, `grammar`, those of the latent space, and those of `Problem`.
#[pyfunction]
#[pyo3(signature = (task = None, *, method = "hc", **options))]
pub fn sweep<'py>(
    python: Python<'py>,
    task: Option<&Bound<'py, PyAny>>,
    method: &str,
    options: Option<&Bound<'py, PyDict>>,
) -> Records<'py> {
    let (keywords, mut sweep) = (Keywords::new(options)?, SweepOptions::default());
    (sweep.world, sweep.space) = (keywords.world()?, keywords.space()?);
    sweep.k = keywords.with("k", |k| counts(k, 10_000))?.unwrap_or_default();
    (sweep.restarts, sweep.seed) =
        (keywords.count("restarts")?, keywords.count("seed")?.unwrap_or_default());
    (sweep.batch, sweep.shard) = (keywords.count("batch")?, keywords.parsed("shard")?);
    let (hardware, out) = (keywords.hardware()?, keywords.take("out")?);
    sweep.method = Some(built_in(method, keywords.into_settings()?)?);
    let tasks = task.map_or_else(|| Ok("all".parse()?), tasks)?;
    run(python, &[(Experiment::Sweep(sweep.build(&tasks)?), out)], hardware)
}

/// Searches for programs within a budget of evaluations, as `karel-gpu search` does. Returns a dictionary for each
/// task and seed, so `pandas.DataFrame(search(...))` is a table.
///
/// The options are the command's, with `_` for `-`: `seeds` (one or several), `budget`, `init` (programs), `out`,
/// `shard`, `held_out_maps`, `mutation`, `grammar`, those of the latent space, and those of `Problem`. Any other is a
/// setting of the `method`, such as `k` (one or several) for "hc", `population` for "evolve" or `library` (programs) for "library".
#[pyfunction]
#[pyo3(signature = (task, *, method = "hc", **options))]
pub fn search<'py>(
    task: &Bound<'py, PyAny>,
    method: &str,
    options: Option<&Bound<'py, PyDict>>,
) -> Records<'py> {
    let (keywords, mut search) = (Keywords::new(options)?, SearchOptions::default());
    (search.world, search.space, search.budget) =
        (keywords.world()?, keywords.space()?, keywords.count("budget")?);
    search.seeds = keywords.with("seeds", |seeds| counts(seeds, MAX_SEEDS as usize))?;
    search.init = keywords.with("init", programs_or_file)?.unwrap_or_default();
    search.held_out_maps = keywords.with("held_out_maps", maps)?;
    (search.batch, search.shard) = (keywords.count("batch")?, keywords.parsed("shard")?);
    let (hardware, out) = (keywords.hardware()?, keywords.take::<PathBuf>("out")?);
    let k = keywords.with("k", |k| counts::<u32>(k, 10_000))?.unwrap_or_default();
    let (settings, tasks) = (keywords.into_settings()?, tasks(task)?);
    let plan = |(own, out): (Option<u32>, _)| {
        let mut settings = settings.clone();
        settings.extend(own.map(|k| ("k".into(), k.into())));
        search.method = Some(built_in(method, settings)?);
        Ok((Experiment::Search(search.clone().build(&tasks)?), out))
    };
    run(
        task.py(),
        &plan_for_k(&k, out.as_deref())?.into_iter().map(plan).collect::<Result<Vec<_>>>()?,
        hardware,
    )
}

/// Finds a short program that works, as `karel-gpu solve` does. Returns a dictionary for each task, with its `program`
/// and its `held_out_return`.
///
/// The options are `seed`, `budget`, `grammar`, `held_out_maps`, and those of `Problem`.
#[pyfunction]
#[pyo3(signature = (task, **options))]
pub fn solve<'py>(task: &Bound<'py, PyAny>, options: Option<&Bound<'py, PyDict>>) -> Records<'py> {
    let keywords = Keywords::new(options)?;
    let (mut solve, hardware) =
        (Solve::new(&tasks(task)?, &keywords.world()?)?, keywords.hardware()?);
    solve.seed = keywords.count("seed")?.unwrap_or(solve.seed);
    solve.budget = keywords.count("budget")?.unwrap_or(solve.budget);
    solve.grammar = keywords.with("grammar", grammar)?.unwrap_or_default();
    solve.held_out_maps = keywords.with("held_out_maps", maps)?;
    keywords.finish()?;
    let solutions: Vec<_> = interruptible(task.py(), |goes_on| {
        let device = solve.check().and_then(|()| hardware.open(0))?;
        solve.setup.tasks.iter().map(|&task| solve.run(&device, task, |_, _| goes_on())).collect()
    })?;
    to_python(task.py(), &solutions)
}

/// Shortens one or several `programs` without lowering their return on any state, as `karel-gpu simplify` does. Returns
/// a dictionary for each, with the shorter `program`.
///
/// The options are those of `Problem`, but the default is 1,000 states.
#[pyfunction]
#[pyo3(signature = (task, programs, **options))]
pub fn simplify<'py>(
    task: &Bound<'py, PyAny>,
    programs: &Bound<'py, PyAny>,
    options: Option<&Bound<'py, PyDict>>,
) -> Records<'py> {
    let (keywords, programs) = (Keywords::new(options)?, self::programs(programs)?);
    let (problem, hardware) = (
        one_problem(&keywords.world()?.setup(&tasks(task)?, Some(SIMPLIFY_STATES))?)?,
        keywords.hardware()?,
    );
    keywords.finish()?;
    let all: Vec<_> = interruptible(task.py(), |goes_on| {
        let engine = &mut *hardware.open(0)?.engine(problem)?;
        let shorten = |original| {
            let short = karel_gpu::search::simplify_while(engine, original, &mut *goes_on)?;
            Ok(SimplifiedRecord::new(engine.problem(), original, &short))
        };
        programs.iter().map(shorten).collect()
    })?;
    to_python(task.py(), &all)
}

/// Writes tables, plots and an HTML page that compare one or several run `folders`, as `karel-gpu report` does.
/// Returns the folder that they are in, which is `out` if that is given. `labels` has a name for each folder, and
/// `budget` is that of logs with no manifest.
#[pyfunction]
#[pyo3(signature = (folders, out = None, *, labels = None, budget = None))]
pub fn report(
    folders: &Bound<PyAny>,
    out: Option<PathBuf>,
    labels: Option<&Bound<PyAny>>,
    budget: Option<Count<u64>>,
) -> Result<PathBuf> {
    let mut options = ReportOptions::default();
    let labels = labels.map(|labels| one_or_more(labels, 10_000, |label| Ok(label.extract()?)));
    (options.labels, options.budget) =
        (labels.transpose()?.unwrap_or_default(), budget.map(|budget| budget.0));
    let paths = one_or_more(folders, 10_000, |path| Ok(path.extract::<PathBuf>()?))?;
    let out = out.unwrap_or_else(|| Report::default_folder(&paths));
    // The report itself marks a run that is unfinished.
    folders.py().detach(|| Report::of_folders(&paths, &options, drop)?.write(&out))?;
    Ok(out)
}
