//! `karel-gpu eval`.

use super::eval_json::JsonLines;
use super::input::{Programs, Read};
use super::options::{Hardware, Worlds};
use super::output;
use super::progress::Bar;
use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use karel_gpu::engine::{Engine, Evaluation};
use karel_gpu::lang::{Composition, Program, Spool, SyntaxError};
use karel_gpu::world::{Problem, TaskList};
use serde_json::json;
use std::io::Write;
use std::time::Instant;

// Programs are scored and printed in parts of about this size, to bound memory.
const PART_EPISODES: usize = 1 << 20;
const PART_TOKENS: usize = 1 << 20;
/// On a CPU, so many for each thread still lie in its cache when they are printed.
const THREAD_EPISODES: usize = 1 << 15;
/// With fewer for each thread, the threads would wait for the slowest program.
const THREAD_PROGRAMS: usize = 64;
/// The programs that may be read ahead of the scoring.
const READ_AHEAD: usize = 512;
/// Answers are written in pieces of this size, which stay in the cache.
const WRITTEN_BYTES: usize = 1 << 16;

#[derive(clap::Args)]
pub struct Args {
    /// A task's name or file, a comma list of them, or `all`
    #[arg(long)]
    task: TaskList,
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
    let problems = args.worlds.options(&args.task)?.setup(&args.task, None)?.problems()?;
    let (policies, name) = (args.programs.policies(args.compose)?, args.programs.name());
    let open = |count| {
        let device = args.hardware.open(&problems, count)?;
        let engines = problems.iter().map(|problem| device.engine(problem.clone()));
        let limited = vec![Limited::default(); problems.len()];
        let states: usize = problems.iter().map(|problem| problem.states().len()).sum();
        let for_threads = device.threads() * THREAD_EPISODES.max(THREAD_PROGRAMS * states);
        let part_episodes =
            if device.is_gpu() { PART_EPISODES } else { PART_EPISODES.min(for_threads) };
        anyhow::Ok(Scorer {
            part_episodes,
            engines: engines.collect::<Result<_, _>>()?,
            limited,
            json: json.then(|| problems.iter().map(JsonLines::new).collect()).transpose()?,
        })
    };
    if json && args.programs.is_stdin() && !args.compose {
        return serve(policies, open(0)?, &name);
    }

    let (count, checked) = checked(policies, &name)?;
    let mut scorer = open(count)?;
    if !json {
        output::rules(args.worlds.rules())?;
        output::line(table_row(
            "task",
            ["mean return", "lowest", "highest"].map(String::from),
            "program",
        ))?;
    }
    let (bar, start, mut done) = (Bar::new(), Instant::now(), 0);
    itertools::process_results(checked, |policies| {
        let mut policies = policies.map(Ok);
        while let part = scorer.part(&mut policies)
            && !part.is_empty()
        {
            done += part.len() as u64;
            scorer.answer(part, &bar)?;
            bar.update(done as f64 / count as f64, done * problems.len() as u64, start);
        }
        bar.suspend(|| scorer.note_call_limits());
        Ok(())
    })?
}

/// Reads all `policies`, so that a fault shows before anything is scored, and gives them again.
fn checked(
    policies: impl Iterator<Item = Read<Composition>>,
    name: &str,
) -> Result<(u64, impl Iterator<Item = Result<Composition>>)> {
    const NO_ROOM: &str = "cannot keep the programs in a temporary file";
    let (mut spool, mut count) = (Spool::default(), 0);
    for policy in policies {
        spool.push(&policy.with_context(|| name.to_owned())?).context(NO_ROOM)?;
        count += 1;
    }
    ensure!(count > 0, "{name} is empty: it holds no program");
    Ok((count, spool.policies().context(NO_ROOM)?.map(|policy| Ok(policy?))))
}

/// Answers each program as soon as it has arrived, with all that have arrived by then in one batch.
fn serve(
    policies: impl Iterator<Item = Read<Composition>> + Send + 'static,
    mut scorer: Scorer,
    name: &str,
) -> Result<()> {
    let (sender, arrivals) = std::sync::mpsc::sync_channel(READ_AHEAD);
    std::thread::spawn(move || {
        policies.into_iter().try_for_each(|policy| sender.send(policy)).is_ok()
    });
    let (mut count, mut faults, mut last_fault) = (0, 0, None);
    while let Ok(first) = arrivals.recv() {
        let part = scorer.part(&mut [first].into_iter().chain(arrivals.try_iter()));
        count += part.len();
        for fault in part.iter().filter_map(|policy| policy.as_ref().err()) {
            (faults, last_fault) = (faults + 1, Some(fault.clone()));
        }
        scorer.answer(part, &Bar::hidden())?;
    }
    ensure!(count > 0, "{name} is empty: it holds no program");
    scorer.note_call_limits();
    let summary = || format!("{name}: {faults} of {count} programs could not be read; the last");
    last_fault.map_or(Ok(()), |fault| Err(fault).with_context(summary))
}

struct Scorer {
    part_episodes: usize,
    engines: Vec<Box<dyn Engine>>,
    /// One for each engine.
    limited: Vec<Limited>,
    /// The same, unless the answers are a table.
    json: Option<Vec<JsonLines>>,
}

/// What the call limit has ended on one task.
#[derive(Clone, Default)]
struct Limited {
    episodes: usize,
    programs: usize,
    first: Option<Composition>,
}

impl Scorer {
    fn note_call_limits(&self) {
        for (engine, Limited { episodes, programs, first }) in
            self.engines.iter().zip(&self.limited)
        {
            let Some(first) = first else { continue };
            let (all, first) = (programs * engine.problem().states().len(), first.iter().join(" "));
            let whose = match programs {
                1 => format!("`{first}`"),
                _ => format!("{programs} programs, the first of them `{first}`"),
            };
            output::note_call_limit(
                engine.problem().task(),
                format_args!("{episodes} of the {all} episodes of {whose}"),
            );
        }
    }

    /// As many as are scored together.
    fn part(
        &self,
        policies: &mut impl Iterator<Item = Read<Composition>>,
    ) -> Vec<Read<Composition>> {
        let episodes: usize =
            self.engines.iter().map(|engine| engine.problem().states().len()).sum();
        let (mut part, mut tokens) = (Vec::new(), 0);
        while (part.len() * episodes.max(16) < self.part_episodes && tokens < PART_TOKENS)
            && let Some(policy) = policies.next()
        {
            tokens +=
                policy.iter().flat_map(|list| list.iter()).map(Program::token_count).sum::<usize>();
            part.push(policy);
        }
        part
    }

    /// Prints a line for each policy and task.
    fn answer(&mut self, part: Vec<Read<Composition>>, bar: &Bar) -> Result<()> {
        let mut sound = Vec::with_capacity(part.len());
        let part = part.into_iter().map(|policy| policy.map(|list| sound.push(list))).collect_vec();
        let mut by_task = Vec::new();
        for (engine, limited) in self.engines.iter_mut().zip(&mut self.limited) {
            bar.set_task(engine.problem().task());
            let results = engine.evaluate_composed(&sound)?;
            for (policy, episodes) in
                sound.iter().zip(results.iter().map(Evaluation::at_call_limit))
            {
                if episodes > 0 {
                    limited.episodes += episodes;
                    limited.programs += 1;
                    limited.first.get_or_insert_with(|| policy.clone());
                }
            }
            by_task.push(results.into_iter());
        }
        let (mut text, mut sound) = (Vec::with_capacity(2 * WRITTEN_BYTES), sound.into_iter());
        for (index, read) in part.iter().enumerate() {
            let policy = read.as_ref().map(|()| sound.next().expect("each sound policy was kept"));
            for (task, (engine, results)) in self.engines.iter().zip(&mut by_task).enumerate() {
                let problem = engine.problem();
                match &policy {
                    Ok(policy) => {
                        let result = results.next().context("an engine left out a result")?;
                        match &mut self.json {
                            Some(lines) => lines[task].write(&mut text, policy, &result)?,
                            None => writeln!(text, "{}", result_row(problem, policy, &result))?,
                        }
                    }
                    Err(SyntaxError { line, column, message, .. }) => {
                        let task = problem.task();
                        writeln!(
                            text,
                            "{}",
                            json!({ "task": task, "error": message, "line": line, "column": column })
                        )?;
                    }
                }
            }
            if text.len() >= WRITTEN_BYTES || index + 1 == part.len() {
                bar.suspend(|| output::lines(&text))?;
                text.clear();
            }
        }
        Ok(())
    }
}

fn result_row(problem: &Problem, policy: &Composition, result: &Evaluation) -> String {
    let returns = result.outcomes.iter().map(|outcome| outcome.to_f64());
    let (lowest, highest) =
        (returns.clone().fold(f64::INFINITY, f64::min), returns.fold(f64::NEG_INFINITY, f64::max));
    let numbers = [result.score.to_f64(), lowest, highest].map(|number| format!("{number:.6}"));
    table_row(problem.task().name(), numbers, &policy.to_string())
}

fn table_row(task: &str, [mean, lowest, highest]: [String; 3], program: &str) -> String {
    output::hanging(&format!("{task:12} {mean:>11} {lowest:>10} {highest:>10}  "), program)
}
