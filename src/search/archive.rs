//! The members of an evolving population: one program for each behaviour, which is its points on every state.

use super::lexicase::Lexicase;
use super::requests::Scored;
use crate::lang::Program;
use crate::random::below;
use crate::world::Score;
use rand::Rng;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// A choice that leaves out long members still allows so many tokens, since less is seldom of use.
const LEAST_LENGTH_LIMIT: usize = 20;

#[derive(Serialize, Deserialize)]
struct Member {
    program: Program,
    score: Score,
    points: Vec<i32>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(from = "StoredArchive")]
pub(super) struct Archive {
    /// A member keeps its place until another takes it.
    members: Vec<Member>,
    /// Their places, best first, and oldest first among equals.
    ranking: Vec<usize>,
    #[serde(skip)]
    by_behaviour: HashMap<Vec<i32>, usize>,
    #[serde(skip)]
    lexicase: Lexicase,
}

#[derive(Deserialize)]
struct StoredArchive {
    members: Vec<Member>,
    ranking: Vec<usize>,
}

impl From<StoredArchive> for Archive {
    fn from(StoredArchive { members, ranking }: StoredArchive) -> Self {
        let mut archive = Self { members, ranking, ..Self::default() };
        (0..archive.members.len()).for_each(|place| archive.toggle(place));
        archive
    }
}

impl Archive {
    /// Puts the member in this `place` into the indices, or takes it out of them.
    fn toggle(&mut self, place: usize) {
        let Member { program, points, .. } = &self.members[place];
        self.lexicase.toggle(place, program.token_count(), points);
        if self.by_behaviour.remove(points).is_none() {
            self.by_behaviour.insert(points.clone(), place);
        }
    }

    pub fn best(&self) -> Option<(&Program, &Score)> {
        let Member { program, score, .. } = &self.members[*self.ranking.first()?];
        Some((program, score))
    }

    /// The score that a newcomer has to beat, once there are as many members as the `capacity`.
    pub fn cut_off(&self, capacity: usize) -> Option<&Score> {
        self.ranking.get(capacity - 1).map(|&worst| &self.members[worst].score)
    }

    /// Of two programs that behave alike, the shorter is kept, and else the newer. That lets a member drift.
    pub fn add(&mut self, Scored { program, score, points, .. }: Scored, capacity: usize) {
        if let Some(&place) = self.by_behaviour.get(&points) {
            let (old, new) = (self.members[place].program.token_count(), program.token_count());
            if new <= old {
                self.lexicase.change_length(place, old, new);
                self.members[place].program = program;
            }
            return;
        }
        if Some(&score) <= self.cut_off(capacity) {
            return;
        }
        let rank = self.ranking.partition_point(|&place| self.members[place].score >= score);
        let (member, is_full) = (Member { program, score, points }, self.members.len() == capacity);
        let place = self.ranking.pop_if(|_| is_full).unwrap_or(self.members.len());
        if is_full {
            self.toggle(place);
            self.members[place] = member;
        } else {
            self.members.push(member);
        }
        self.toggle(place);
        self.ranking.insert(rank, place);
    }

    /// Empties it, and gives its programs best first.
    pub fn take_programs(&mut self) -> Vec<Program> {
        let Self { members, ranking, .. } = std::mem::take(self);
        ranking.into_iter().map(|place| members[place].program.clone()).collect()
    }

    pub fn choose_uniformly(&self, rng: &mut impl Rng) -> &Program {
        &self.members[below(rng, self.members.len() as u32) as usize].program
    }

    /// Chooses among the best half, quarter, eighth and so on, each as often as among all.
    pub fn choose_by_rank(&self, rng: &mut impl Rng) -> &Program {
        let members = self.members.len() as u32;
        let among = members >> below(rng, members.ilog2() + 1);
        &self.members[self.ranking[below(rng, among) as usize]].program
    }

    /// With `limits_length` it first draws a length, and leaves out the longer members. The best members have often
    /// used up their tokens on a few states, and the shorter ones have room to grow in another way.
    pub fn choose_by_lexicase(&self, limits_length: bool, rng: &mut impl Rng) -> &Program {
        let (shortest, longest) = self.lexicase.lengths().into_inner();
        let least =
            if limits_length { LEAST_LENGTH_LIMIT.clamp(shortest, longest) } else { longest };
        let limit = least + below(rng, (longest - least + 1) as u32) as usize;
        &self.members[self.lexicase.choose(limit, rng)].program
    }
}
