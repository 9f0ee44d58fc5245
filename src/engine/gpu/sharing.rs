//! What `auto` adds: the CPU takes a share of a list, and a card that fails or lags is dropped.

use super::GpuEngine;
use super::card::{Card, Summary};
use super::layout::Mode;
use crate::engine::cpu::CpuEngine;
use crate::engine::{Engine, Policy};
use crate::{Error, Result};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// About what one thread of a server makes. Only the first guess at a GPU's worth rests on it.
pub const CPU_CALLS_PER_SECOND: f64 = 2e8;
/// A GPU that does less than this share of the CPU's work does not repay being looked after.
pub const LEAST_SHARE: f64 = 0.25;
/// How long a card is watched before it can be found too slow.
const TRIAL: Duration = Duration::from_millis(500);
/// The episodes that a thread takes from a list at a time: some milliseconds of work.
const EPISODES_PER_TAKE: usize = 1 << 13;

impl GpuEngine {
    pub(super) fn is_shared(&self) -> bool {
        self.cpu.device.is_shared()
    }

    /// Does `work` with a card. Gives `None` if that card has been dropped, or is now.
    pub(super) fn on_card<T>(
        &mut self,
        index: usize,
        work: impl FnOnce(&mut Card, &CpuEngine) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(card) = &mut self.cards[index] else { return Ok(None) };
        match card.gpu.check().and_then(|()| work(card, &self.cpu)) {
            Ok(result) => Ok(Some(result)),
            Err(error) => self.drop_failed(index, error).map(|()| None),
        }
    }

    /// Passes on the `error` if the job cannot go on without the card, or may hold wrong answers of it.
    fn drop_failed(&mut self, index: usize, error: Error) -> Result<()> {
        let Some(card) = &self.cards[index] else { return Ok(()) };
        let outcome = self.cpu.device.dismiss(&card.gpu, error, card.has_answered);
        if self.is_shared() {
            self.drop_card(index);
        }
        outcome
    }

    fn drop_card(&mut self, index: usize) {
        self.watch.work += self.cards[index].take().map(|card| card.work()).unwrap_or_default();
    }

    /// A GPU may be busy with another process, or the job too narrow for it. The next problem tries
    /// it again.
    pub(super) fn drop_slow_cards(&mut self) {
        let cpu_calls = self.cpu.work().calls;
        for index in 0..self.cards.len() {
            let Some(card) = self.cards[index].as_mut().filter(|card| card.watch.work.calls > 0)
            else {
                continue;
            };
            let (start, earlier_calls) = *card.trial.get_or_insert((Instant::now(), cpu_calls));
            let least = LEAST_SHARE * (cpu_calls - earlier_calls) as f64;
            if start.elapsed() > TRIAL && (card.watch.work.calls as f64) < least {
                let (name, task) = (&card.gpu.adapter.name, self.cpu.problem.task());
                self.cpu.device.notify(format!(
                    "{name} is slower than the CPU here, so {task} goes on without it"
                ));
                self.drop_card(index);
            }
        }
    }

    /// Runs every policy, and returns what `summarise` makes of its results.
    pub(super) fn run<P: Policy, T: Send>(
        &mut self,
        policies: &[P],
        mode: Mode,
        summarise: Summary<T>,
    ) -> Result<Vec<T>> {
        if !self.is_shared() {
            let run = |card: &mut Card, cpu: &_| card.run(cpu, policies, mode, summarise);
            return Ok(self.on_card(0, run)?.expect("only a device that shares drops a card"));
        }
        let (cpu, states) = (&self.cpu, self.cpu.problem.distinct_states().len());
        let threads = cpu.device.threads();
        let speed = |card: &Card| card.gpu.pace.calls_per_second();
        let total_speed = CPU_CALLS_PER_SECOND * threads as f64
            + self.cards.iter().flatten().map(speed).sum::<f64>();
        let left = Mutex::new(0..policies.len());
        let take = |length: &dyn Fn(usize) -> usize| {
            let mut left = left.lock().unwrap_or_else(PoisonError::into_inner);
            let part = left.start..left.start + length(left.len()).min(left.len());
            left.start = part.end;
            Some(part).filter(|part| !part.is_empty())
        };

        // A card takes its share of what is left, as long as that gives each lane an episode.
        let on_card = |card: &mut Option<Card>| {
            let mut parts: Vec<(Range<usize>, Result<Vec<T>>)> = Vec::new();
            let Some(card) = card else { return parts };
            let (share, lanes) = (speed(card) / total_speed, card.lanes);
            let length =
                |left| Some((left as f64 * share) as usize).filter(|n| n * states >= lanes);
            while parts.last().is_none_or(|(_, result)| result.is_ok())
                && let Some(part) = take(&|left| length(left).unwrap_or(0))
            {
                parts.push((part.clone(), card.run(cpu, &policies[part], mode, summarise)));
            }
            parts
        };
        let run_on_cpu =
            |part: Range<usize>| (part.start, cpu.summarise_all(&policies[part], summarise));
        let on_cpu = || {
            let length = threads * EPISODES_PER_TAKE.div_ceil(states);
            std::iter::from_fn(|| take(&|_| length)).map(run_on_cpu).collect::<Vec<_>>()
        };
        let (of_cards, mut parts): (Vec<_>, _) =
            rayon::join(|| self.cards.par_iter_mut().map(on_card).collect(), on_cpu);

        let mut failures = Vec::new();
        for (index, of_card) in of_cards.into_iter().enumerate() {
            for (part, result) in of_card {
                match result {
                    Ok(summaries) => parts.push((part.start, summaries)),
                    Err(error) => {
                        failures.push((index, error));
                        parts.push(run_on_cpu(part));
                    }
                }
            }
        }
        failures.into_iter().try_for_each(|(index, error)| self.drop_failed(index, error))?;
        parts.sort_unstable_by_key(|(start, _)| *start);
        Ok(parts.into_iter().flat_map(|(_, summaries)| summaries).collect())
    }
}
