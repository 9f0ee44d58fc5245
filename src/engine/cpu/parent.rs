//! What a scan's parent does on each state, and what follows from that for its neighbours.

use super::candidates::Target;
use super::machine::Machine;
use super::tracker::Reached;
use crate::lang::compiler::{Actions, Bytecode};

#[derive(Default)]
pub struct Parent {
    /// None until it has been run.
    episodes: Vec<ParentEpisode>,
    /// The distinct states, in the order of `episodes` if there are any.
    order: Vec<usize>,
    /// A bit for each address, modulo 64, that all episodes reached.
    always_reached: u64,
    open: Vec<usize>,
}

#[derive(Clone, Copy)]
struct ParentEpisode {
    kind: usize,
    shortfall: u32,
    reached: u64,
}

impl Parent {
    pub fn forget(&mut self, target: Target) {
        self.episodes.clear();
        self.order.clear();
        self.order.extend(0..target.shortfalls.states.len());
        self.always_reached = u64::MAX;
    }

    /// Returns its shortfall.
    pub fn run(
        &mut self,
        Target { problem, shortfalls, .. }: Target,
        code: Bytecode,
        machine: &mut Machine,
    ) -> u32 {
        machine.run_each(code, problem, &self.order, |kind, (points, _), Reached(reached)| {
            self.always_reached &= reached;
            self.episodes.push(ParentEpisode {
                kind,
                shortfall: shortfalls.of(kind, points),
                reached,
            });
            true
        });
        // The states that the parent finds hardest are likeliest to end a neighbour's chances.
        self.episodes.sort_unstable_by_key(|episode| std::cmp::Reverse(episode.shortfall));
        self.order.clear();
        self.order.extend(self.episodes.iter().map(|episode| episode.kind));
        self.episodes.iter().map(|episode| episode.shortfall).sum()
    }

    /// The least shortfall of a neighbour with these `actions`, and the states on which it has to be run.
    /// Where the parent never reached the `entry` of the changed code, the neighbour does as it did.
    #[inline]
    pub fn compare(
        &mut self,
        target: Target,
        entry: Option<usize>,
        actions: Actions,
    ) -> (u32, &[usize]) {
        let mut total = target.shortfalls.least[actions.0 as usize];
        let Some(changed) =
            entry.map(|address| 1 << (address % 64)).filter(|bit| self.always_reached & bit == 0)
        else {
            return (total, &self.order);
        };
        self.open.clear();
        for &ParentEpisode { kind, shortfall, reached } in &self.episodes {
            if reached & changed == 0 {
                total += shortfall - target.shortfalls.least_on(kind, actions);
            } else {
                self.open.push(kind);
            }
        }
        (total, &self.open)
    }
}
