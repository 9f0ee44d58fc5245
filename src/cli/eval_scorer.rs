//! Scores the programs of `eval` in parts, and prints the answers.

use super::eval_json::JsonLines;
use super::input::Read;
use super::options::Hardware;
use super::output;
use super::progress::Bar;
use anyhow::{Context, Result};
use itertools::Itertools;
use karel_gpu::engine::{Engine, Evaluation};
use karel_gpu::experiment::Estimate;
use karel_gpu::lang::{Composition, Program, SyntaxError};
use karel_gpu::report::{Cell, ProblemRecord};
use karel_gpu::world::{Problem, Task};
use serde_json::json;
use std::borrow::Cow;
use std::io::Write;

// Programs are scored and printed in parts of about this size, to bound memory.
const PART_EPISODES: usize = 1 << 20;
const PART_TOKENS: usize = 1 << 20;
/// On a CPU, so many for each thread still lie in its cache when they are printed.
const THREAD_EPISODES: usize = 1 << 15;
/// With fewer for each thread, the threads would wait for the slowest program.
const THREAD_PROGRAMS: usize = 64;
/// Answers are written in pieces of this size, which stay in the cache.
const WRITTEN_BYTES: usize = 1 << 16;
/// So many of the states with the lowest return are named.
const WORST_STATES: usize = 3;

/// What a policy's row says about it.
#[derive(Clone, Copy, PartialEq)]
pub struct Label {
    /// The task that it was found on, if that matters.
    pub task: Option<Task>,
    pub seed: Option<u64>,
}

pub type Entry = Read<(Composition, Label)>;

#[derive(Clone, Copy)]
pub struct Layout {
    pub json: bool,
    /// Whether a table has sizes and seeds, and a mean for each task and size follows.
    pub has_means: bool,
}

pub struct Scorer {
    part_episodes: usize,
    layout: Layout,
    targets: Vec<Target>,
}

/// One task at one size, and what has been scored on it.
struct Target {
    engine: Box<dyn Engine>,
    first_state: u32,
    /// Whether it takes just the policies of its own task.
    has_own: bool,
    lines: JsonLines,
    scores: Estimate,
    limited: Limited,
}

/// What the call limit has ended.
#[derive(Default)]
struct Limited {
    episodes: usize,
    programs: usize,
    first: Option<Composition>,
}

impl Scorer {
    /// For about so many `policies`, on `problems` that each come with the number of their first state. The tasks
    /// that have their `own` policies are given no others.
    pub fn new(
        problems: Vec<(Problem, u32)>,
        own: &[Task],
        hardware: &Hardware,
        policies: u64,
        layout: Layout,
    ) -> Result<Self> {
        let (problems, first_states): (Vec<_>, Vec<_>) = problems.into_iter().unzip();
        let device = hardware.open(&problems, policies)?;
        let states: usize = problems.iter().map(|problem| problem.states().len()).sum();
        let for_threads = device.threads() * THREAD_EPISODES.max(THREAD_PROGRAMS * states);
        let part_episodes =
            if device.is_gpu() { PART_EPISODES } else { PART_EPISODES.min(for_threads) };
        let target = |(problem, first_state)| {
            let (lines, (scores, limited)) = (JsonLines::new(&problem)?, Default::default());
            let has_own = own.contains(&problem.task());
            Ok(Target {
                has_own,
                engine: device.engine(problem)?,
                first_state,
                lines,
                scores,
                limited,
            })
        };
        let targets = problems.into_iter().zip(first_states).map(target).collect::<Result<_>>()?;
        Ok(Self { part_episodes, layout, targets })
    }

    pub fn print_header(&self) -> Result<()> {
        if self.layout.json {
            return Ok(());
        }
        output::rules(self.targets[0].engine.problem().rules())?;
        let names =
            ["task", "size", "seed", "mean return", "lowest", "highest", "worst states", "program"];
        output::line(self.layout.row(names.map(String::from)))
    }

    pub fn evaluations(&self) -> u64 {
        self.targets.iter().map(|target| target.scores.count()).sum()
    }

    /// As many as are scored together.
    pub fn part(&self, entries: &mut impl Iterator<Item = Entry>) -> Vec<Entry> {
        let episodes: usize =
            self.targets.iter().map(|target| target.engine.problem().states().len()).sum();
        let (mut part, mut tokens) = (Vec::new(), 0);
        while (part.len() * episodes.max(16) < self.part_episodes && tokens < PART_TOKENS)
            && let Some(entry) = entries.next()
        {
            tokens += entry
                .iter()
                .flat_map(|(list, _)| list.iter())
                .map(Program::token_count)
                .sum::<usize>();
            part.push(entry);
        }
        part
    }

    /// Prints a line for each policy and each of its targets.
    pub fn answer(&mut self, part: Vec<Entry>, bar: &Bar) -> Result<()> {
        let mut sound = Vec::with_capacity(part.len());
        let mut keep = |(policy, label)| {
            sound.push(policy);
            label
        };
        let part = part.into_iter().map(|entry| entry.map(&mut keep)).collect_vec();
        let mut by_target = Vec::new();
        for target in &mut self.targets {
            bar.set_task(target.engine.problem().task());
            let is_due = part.iter().flatten().map(|&label| target.takes(label));
            let due = match is_due.clone().all(|is_due| is_due) {
                true => Cow::Borrowed(&sound[..]),
                false => sound
                    .iter()
                    .zip(is_due)
                    .filter(|(_, is_due)| *is_due)
                    .map(|(policy, _)| policy.clone())
                    .collect(),
            };
            by_target.push(target.evaluate(&due)?.into_iter());
        }
        let (mut text, mut sound) = (Vec::with_capacity(2 * WRITTEN_BYTES), sound.into_iter());
        for (index, read) in part.iter().enumerate() {
            let entry = read
                .as_ref()
                .map(|&label| (sound.next().expect("each sound policy was kept"), label));
            for (target, results) in self.targets.iter_mut().zip(&mut by_target) {
                match &entry {
                    Ok((policy, label)) if target.takes(*label) => {
                        let result = results.next().context("an engine left out a result")?;
                        target.write(&mut text, self.layout, policy, label.seed, &result)?;
                    }
                    Ok(_) => {}
                    Err(SyntaxError { line, column, message, .. }) => {
                        let task = target.engine.problem().task();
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

    /// Prints the means, and says what the call limit has ended.
    pub fn finish(&self) -> Result<()> {
        for target in self.targets.iter().filter(|_| self.layout.has_means) {
            target.print_mean(self.layout)?;
        }
        self.targets.iter().for_each(Target::note_call_limit);
        Ok(())
    }
}

impl Target {
    fn takes(&self, label: Label) -> bool {
        !self.has_own || label.task == Some(self.engine.problem().task())
    }

    fn evaluate(&mut self, policies: &[Composition]) -> Result<Vec<Evaluation>> {
        let results = self.engine.evaluate_composed(policies)?;
        for (policy, episodes) in policies.iter().zip(results.iter().map(Evaluation::at_call_limit))
        {
            if episodes > 0 {
                self.limited.episodes += episodes;
                self.limited.programs += 1;
                self.limited.first.get_or_insert_with(|| policy.clone());
            }
        }
        Ok(results)
    }

    fn write(
        &mut self,
        out: &mut Vec<u8>,
        layout: Layout,
        policy: &Composition,
        seed: Option<u64>,
        result: &Evaluation,
    ) -> Result<()> {
        let (mean, problem) = (result.score.to_f64(), self.engine.problem());
        self.scores.add(mean);
        let mut worst =
            result.worst_states().take(WORST_STATES).map(|index| self.first_state + index as u32);
        if layout.json {
            return self.lines.write(out, (policy, seed), mean, worst, result);
        }
        let returns = result.outcomes.iter().map(|outcome| outcome.to_f64());
        let (lowest, highest) = (
            returns.clone().fold(f64::INFINITY, f64::min),
            returns.fold(f64::NEG_INFINITY, f64::max),
        );
        let [mean, lowest, highest] = [mean, lowest, highest].map(|number| format!("{number:.6}"));
        let seed = seed.map_or(Cell::Empty, Cell::Count).to_string();
        let worst = Some(worst.join(",")).filter(|states| !states.is_empty()).unwrap_or("-".into());
        let cells = [
            problem.task().to_string(),
            problem.size().to_string(),
            seed,
            mean,
            lowest,
            highest,
            worst,
            policy.to_string(),
        ];
        Ok(writeln!(out, "{}", layout.row(cells))?)
    }

    fn print_mean(&self, layout: Layout) -> Result<()> {
        let (problem, scores) = (self.engine.problem(), self.scores);
        if layout.json {
            let mut record = json!(ProblemRecord::from(problem));
            record["programs"] = scores.count().into();
            (record["mean_return"], record["standard_error"]) =
                (scores.mean().into(), scores.standard_error().into());
            return output::json_line(&record);
        }
        let error =
            scores.standard_error().map(|error| format!(" ± {error:.6}")).unwrap_or_default();
        let mean = format!("{:11.6}{error}", scores.mean());
        output::line(format_args!(
            "{:12} {:>7} {:>5} {mean}",
            problem.task(),
            problem.size().to_string(),
            "mean"
        ))
    }

    fn note_call_limit(&self) {
        let Limited { episodes, programs, first: Some(first) } = &self.limited else { return };
        let problem = self.engine.problem();
        let (all, first) = (programs * problem.states().len(), first.iter().join(" "));
        let whose = match programs {
            1 => format!("`{first}`"),
            _ => format!("{programs} programs, the first of them `{first}`"),
        };
        output::note_call_limit(
            problem.task(),
            format_args!("{episodes} of the {all} episodes of {whose}"),
        );
    }
}

impl Layout {
    fn row(self, [task, size, seed, mean, lowest, highest, worst, program]: [String; 8]) -> String {
        let middle = if self.has_means { format!(" {size:>7} {seed:>5}") } else { String::new() };
        output::hanging(
            &format!("{task:12}{middle} {mean:>11} {lowest:>10} {highest:>10} {worst:>13}  "),
            &program,
        )
    }
}
