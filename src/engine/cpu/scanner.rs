//! A scan on one thread: it draws neighbours, drops those that cannot be better, and runs the others.

use super::candidates::{Accepted, Candidates, Target};
use super::drawing::Drawing;
use super::parent::Parent;
use super::repeats::Repeats;
use crate::engine::scan::Verdict;
use crate::engine::{Neighbour, Scan, Stage, Stopwatch};
use crate::lang::grower::Grower;
use crate::lang::outline::Outline;
use crate::world::Problem;
use crate::world::shortfall::Shortfalls;
use fearless_simd::Level;
use std::time::Instant;

/// The clock is read once for so many neighbours.
const CLOCK_INTERVAL: u32 = 8;
/// The parent is run after so many neighbours, since many scans are over before its episodes would pay.
const BEFORE_PARENT: u32 = 3;

pub struct Scanner {
    drawing: Drawing,
    outline: Outline,
    repeats: Repeats,
    parent: Parent,
}

impl Scanner {
    pub fn new(level: Level) -> Self {
        let (outline, repeats, parent) = Default::default();
        Self { drawing: Drawing::new(level), outline, repeats, parent }
    }

    /// Stops soon after the `deadline`, if there is one.
    pub fn scan(
        &mut self,
        (problem, shortfalls): (&Problem, &Shortfalls),
        scan: &Scan,
        candidates: &mut Candidates,
        watch: &mut Stopwatch,
        deadline: Option<Instant>,
    ) -> Verdict {
        let target = Target { problem, shortfalls, limit: shortfalls.to_beat(scan.to_beat) };
        let neighbourhood = scan.sampler.neighbourhood(scan.parent);
        watch.lap(Stage::Mutation);
        self.outline.set_parent(scan.parent);
        watch.lap(Stage::Compilation);
        candidates.clear();
        self.parent.forget(target);
        self.repeats.clear(scan.neighbours.len());

        let (mut verdict, mut added) = (Verdict::NoneBetter, 0);
        for index in scan.neighbours.clone() {
            if let Some(deadline) = deadline
                && (index - scan.neighbours.start) % CLOCK_INTERVAL == 1
                && Instant::now() >= deadline
            {
                verdict = Verdict::UnknownFrom(index);
                break;
            }
            let site = self.drawing.draw(scan, &neighbourhood, index);
            watch.lap(Stage::Mutation);
            // A repeat cannot be the first better neighbour.
            let key = self.drawing.grower.key;
            if key != 0 && !self.repeats.is_new_edit((site.start as u64) << Grower::KEY_BITS | key)
            {
                continue;
            }
            let entry = self.outline.entry(site.start);
            let code = self.outline.neighbour(site, self.drawing.grower.subtree());
            watch.lap(Stage::Compilation);
            let (total, open) = self.parent.compare(target, entry, code.needs.actions);
            let has_a_chance = total < target.limit && self.repeats.is_new(code.words);
            watch.lap(Stage::Selection);
            if !has_a_chance {
                continue;
            }

            candidates.add(target, index, code, total, open);
            if !candidates.accepted.is_empty() {
                break;
            }
            added += 1;
            if added == BEFORE_PARENT
                && self.parent.run(target, self.outline.parent(), &mut candidates.machine)
                    >= target.limit
            {
                self.repeats.is_new(self.outline.parent().words);
            }
            watch.lap(Stage::Episodes);
        }
        candidates.finish(target, true);
        watch.lap(Stage::Episodes);
        let first = candidates.accepted.iter().min_by_key(|accepted| accepted.number);
        first.map_or(verdict, |&Accepted { number: index, shortfall, .. }| {
            let program = neighbourhood.draw(&mut scan.key.rng(index));
            Verdict::Better(Neighbour { index, program, score: shortfalls.score(shortfall) })
        })
    }
}
