//! `karel-gpu eval`.

use super::eval_scorer::{Label, Layout, Scorer};
use super::input::{self, Policy, Programs, Read};
use super::options::{Hardware, Worlds};
use super::progress::Bar;
use super::serving::{Tally, arrived, read_ahead};
use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use karel_gpu::experiment::{Experiment, Found, Setup};
use karel_gpu::lang::{Origin, Spool};
use karel_gpu::world::TaskList;
use std::time::Instant;

/// The programs that may be read ahead of the scoring.
const READ_AHEAD: usize = 512;

#[derive(clap::Args)]
pub struct Args {
    /// A task's name or file, a comma list of them, or `all` [default: each program's own, in a run
    /// folder or a table with a column `task`]
    #[arg(long)]
    task: Option<TaskList>,
    #[command(flatten)]
    programs: Programs,
    /// Run the programs one after another in one world, as one policy
    #[arg(long)]
    compose: bool,
    #[command(flatten)]
    worlds: Worlds,
    #[command(flatten)]
    hardware: Hardware,
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let (experiment, name) = (args.programs.experiment()?, args.programs.name());
    let run = experiment.as_ref().map(Experiment::setup);
    let problems = |tasks: &TaskList, run: Option<&Setup>| -> Result<Vec<_>> {
        let build = |setup: Setup| Ok((setup.problems()?.remove(0), setup.first_state));
        args.worlds.setups(tasks, run)?.into_iter().map(build).collect()
    };
    let mut given = args.task.as_ref().map(|tasks| problems(tasks, run)).transpose()?;
    let policies = args.programs.policies(args.compose, Found::Best)?;
    let has_means = given.is_none() || run.is_some() || args.worlds.has_sizes();
    let layout = Layout { json, has_means };
    if let Some(problems) = given.take_if(|_| json && args.programs.is_stdin() && !args.compose) {
        return serve(policies, Scorer::new(problems, &[], &args.hardware, 0, layout)?, &name);
    }

    let mut stated = None;
    let label = |origin: &Origin| {
        let task =
            (given.is_none() || run.is_some()).then(|| input::own_task(origin, run)).transpose()?;
        task.into_iter().for_each(|task| input::add_stated(&mut stated, task, origin));
        Ok(Label { task, seed: origin.seed })
    };
    let (spool, labels) = checked(policies, label).with_context(|| name.clone())?;
    let count: usize = labels.iter().map(|(_, count)| count).sum();
    ensure!(count > 0, "{name} is empty: it holds no program");
    let own = labels.iter().filter_map(|(label, _)| label.task).unique().collect_vec();
    let on_own_tasks = || problems(&own.iter().copied().collect(), run.or(stated.as_ref()));
    let mut scorer = Scorer::new(
        given.map_or_else(on_own_tasks, Ok)?,
        &own,
        &args.hardware,
        count as u64,
        layout,
    )?;
    scorer.print_header()?;
    let labels = labels.into_iter().flat_map(|(label, count)| std::iter::repeat_n(label, count));
    let (bar, start, mut done) = (Bar::new(), Instant::now(), 0);
    itertools::process_results(spool.policies().context(NO_ROOM)?, |policies| {
        let mut entries = policies.zip(labels).map(Ok);
        while let part = scorer.part(&mut entries)
            && !part.is_empty()
        {
            done += part.len();
            scorer.answer(part, &bar)?;
            bar.update(done as f64 / count as f64, None, scorer.evaluations(), start);
        }
        bar.suspend(|| scorer.finish())
    })?
}

const NO_ROOM: &str = "cannot keep the programs in a temporary file";

/// Reads all `policies`, so that a fault shows before anything is scored. Each label comes with the number of
/// policies in a row that have it.
fn checked(
    policies: impl Iterator<Item = Read<Policy>>,
    mut label: impl FnMut(&Origin) -> Result<Label>,
) -> Result<(Spool, Vec<(Label, usize)>)> {
    let (mut spool, mut labels) = (Spool::default(), Vec::<(Label, usize)>::new());
    for read in policies {
        let (policy, origin) = read?;
        spool.push(&policy).context(NO_ROOM)?;
        match (labels.last_mut(), label(&origin)?) {
            (Some((last, count)), label) if *last == label => *count += 1,
            (_, label) => labels.push((label, 1)),
        }
    }
    Ok((spool, labels))
}

/// Answers each program as soon as it has arrived, with all that have arrived by then in one batch.
fn serve(
    policies: impl Iterator<Item = Read<Policy>> + Send + 'static,
    mut scorer: Scorer,
    name: &str,
) -> Result<()> {
    let label = |(policy, origin): Policy| (policy, Label { task: None, seed: origin.seed });
    let arrivals = read_ahead(policies.map(move |read| read.map(label)), READ_AHEAD);
    let mut tally = Tally::default();
    while let Some(mut entries) = arrived(&arrivals) {
        let part = scorer.part(&mut entries);
        tally.items += part.len();
        for fault in part.iter().filter_map(|policy| policy.as_ref().err()) {
            tally.add_fault(fault.clone());
        }
        scorer.answer(part, &Bar::hidden())?;
    }
    if tally.items > 0 {
        scorer.finish()?;
    }
    tally.verdict(name, "program")
}
