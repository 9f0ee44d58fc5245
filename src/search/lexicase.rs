//! Lexicase selection (Spector, 2012): a parent is among the best on one state after another, so a program that
//! alone solves a hard state is chosen even if its mean is low.

use crate::random::below;
use rand::Rng;
use std::ops::RangeInclusive;

/// A choice looks at up to so many states, drawn with replacement.
const STATES_PER_CHOICE: usize = 16;

/// Candidates by some value, highest first. Each value has a bit for every candidate, up to its last.
#[derive(Clone, Default)]
struct Levels(Vec<(i32, Vec<u64>)>);

impl Levels {
    /// Adds a candidate, or takes it out again.
    fn toggle(&mut self, candidate: usize, value: i32) {
        let place = self.0.partition_point(|&(level, _)| level > value);
        if self.0.get(place).is_none_or(|&(level, _)| level != value) {
            self.0.insert(place, (value, Vec::new()));
        }
        let words = &mut self.0[place].1;
        words.resize(words.len().max(candidate / 64 + 1), 0);
        words[candidate / 64] ^= 1 << (candidate % 64);
        while words.pop_if(|word| *word == 0).is_some() {}
        if words.is_empty() {
            self.0.remove(place);
        }
    }
}

/// Numbered candidates, each with its length and its points on every state.
#[derive(Default)]
pub(super) struct Lexicase {
    by_length: Levels,
    by_points: Vec<Levels>,
}

impl Lexicase {
    /// Adds a candidate, or takes out one that was added with the same values.
    pub fn toggle(&mut self, candidate: usize, length: usize, points: &[i32]) {
        self.by_length.toggle(candidate, length as i32);
        self.by_points.resize(points.len(), Levels::default());
        self.by_points
            .iter_mut()
            .zip(points)
            .for_each(|(levels, &points)| levels.toggle(candidate, points));
    }

    pub fn change_length(&mut self, candidate: usize, old: usize, new: usize) {
        self.by_length.toggle(candidate, old as i32);
        self.by_length.toggle(candidate, new as i32);
    }

    /// From the shortest candidate's to the longest's. There must be one.
    pub fn lengths(&self) -> RangeInclusive<usize> {
        let levels = &self.by_length.0;
        levels[levels.len() - 1].0 as usize..=levels[0].0 as usize
    }

    /// Chooses among the candidates of at most this `length`, of which there must be one.
    pub fn choose(&self, length: usize, rng: &mut impl Rng) -> usize {
        let mut words = Vec::new();
        for (_, level) in self.by_length.0.iter().filter(|&&(level, _)| level as usize <= length) {
            words.resize(words.len().max(level.len()), 0);
            words.iter_mut().zip(level).for_each(|(word, more)| *word |= more);
        }
        // Soon few words have a bit left, so only those are kept, each with its index.
        let mut left: Vec<(usize, u64)> = words.into_iter().enumerate().collect();
        for _ in 0..STATES_PER_CHOICE {
            let state = &self.by_points[below(rng, self.by_points.len() as u32) as usize];
            let shared =
                |level: &[u64], (index, word): (usize, u64)| level.get(index).unwrap_or(&0) & word;
            let has_one =
                |(_, level): &&(i32, Vec<u64>)| left.iter().any(|&entry| shared(level, entry) != 0);
            let (_, best) = state.0.iter().find(has_one).expect("every candidate has a level");
            left.retain_mut(|entry| {
                entry.1 = shared(best, *entry);
                entry.1 != 0
            });
            if matches!(left[..], [(_, word)] if word.is_power_of_two()) {
                break;
            }
        }
        let mut nth = below(rng, left.iter().map(|(_, word)| word.count_ones()).sum());
        for (index, word) in left {
            if nth < word.count_ones() {
                return 64 * index
                    + (0..nth).fold(word, |word, _| word & (word - 1)).trailing_zeros() as usize;
            }
            nth -= word.count_ones();
        }
        unreachable!("the words have more than `nth` bits")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::StepKey;
    use itertools::Itertools;

    #[test]
    fn specialists_are_chosen_as_often_as_their_states_and_all_rounders_never() {
        let mut candidates = vec![[4, 4, 4, 4]; 100];
        // The last two are alike, and the one before them loses to them wherever it differs.
        [candidates[3], candidates[70], candidates[97]] =
            [[5, 0, 0, 0], [0, 5, 5, 0], [-9, -9, -9, 5]];
        candidates[98..].fill([0, 0, 0, 5]);
        let mut lexicase = Lexicase::default();
        candidates
            .iter()
            .enumerate()
            .for_each(|(number, points)| lexicase.toggle(number, 10, points));
        // One that is best everywhere is too long, and another has left again.
        lexicase.toggle(100, 11, &[9; 4]);
        (0..2).for_each(|_| lexicase.toggle(200, 5, &[9; 4]));
        assert_eq!(lexicase.lengths(), 10..=11);

        let rng = &mut StepKey { seed: 1, stream: 0, climb: 0, step: 0 }.rng(0);
        let counts = (0..8000).map(|_| lexicase.choose(10, rng)).counts();
        assert_eq!((counts.len(), lexicase.choose(11, rng)), (4, 100), "{counts:?}");
        for (candidate, expected) in [(3, 2000), (70, 4000), (98, 1000), (99, 1000)] {
            assert!(counts[&candidate].abs_diff(expected) < 150, "{counts:?}");
        }
    }
}
