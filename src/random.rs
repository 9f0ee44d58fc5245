//! Random numbers keyed by position, so that any neighbour can be made anywhere, in any order.
//!
//! Threefry-4x32-20 (Salmon et al., 2011) turns a position into the state of a xoshiro128++
//! generator. Both use only 32-bit additions, shifts and XORs, which WGSL has too.

use fearless_simd::prelude::*;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro128PlusPlus;

/// Names one step of one climb.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct StepKey {
    /// The experiment's seed.
    pub seed: u64,
    /// Keeps apart experiments that share a seed. Hill climbing puts its task's number here.
    pub stream: u32,
    /// The climb's number.
    pub climb: u64,
    /// 0 for the initial program, n for the climb's nth neighbourhood.
    pub step: u32,
}

impl StepKey {
    /// The generator that makes neighbour number `neighbour` of this step.
    pub fn rng(self, neighbour: u32) -> impl Rng + use<> {
        Xoshiro128PlusPlus::from_seed(bytemuck::cast(self.state(neighbour).map(u32::to_le_bytes)))
    }

    #[inline(always)]
    fn state(self, neighbour: u32) -> [u32; 4] {
        let key = [self.seed as u32, (self.seed >> 32) as u32, self.stream, 0];
        threefry(key, [self.climb as u32, (self.climb >> 32) as u32, self.step, neighbour])
    }
}

/// The generators of as many neighbours in a row as a vector has lanes.
#[derive(Clone, Copy)]
pub(crate) struct Generators<S: Simd>([S::u32s; 4]);

impl<S: Simd> Generators<S> {
    #[inline(always)]
    pub fn new(simd: S, key: StepKey, first: u32) -> Self {
        let [mut a, mut b, mut c, mut d] = [S::u32s::splat(simd, 0); 4];
        // The compiler turns this loop into vector instructions.
        for lane in 0..S::u32s::LEN {
            [a[lane], b[lane], c[lane], d[lane]] = key.state(first.wrapping_add(lane as u32));
        }
        Self([a, b, c, d])
    }

    /// A step of xoshiro128++.
    #[inline(always)]
    pub fn next(&mut self) -> S::u32s {
        let [a, b, c, d] = self.0;
        let (sum, c, d) = (a + d, c ^ a, d ^ b);
        self.0 = [a ^ d, b ^ c, c ^ (b << 9), d << 11 | d >> 21];
        (sum << 7 | sum >> 25) + a
    }
}

/// The streams of all but searches, whose stream is their task's number.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "latent"), expect(dead_code))]
pub(crate) enum Purpose {
    Dataset = 1000,
    Weights,
    Supervised,
    Behaviour,
    Validation,
    Quality,
}

impl Purpose {
    pub fn key(self, seed: u64, number: u64, step: u32) -> StepKey {
        StepKey { seed, stream: self as u32, climb: number, step }
    }
}

/// Fisher and Yates's shuffle on [`below`].
pub(crate) fn shuffle<T>(items: &mut [T], rng: &mut impl Rng) {
    for last in (1..items.len()).rev() {
        items.swap(last, below(rng, last as u32 + 1) as usize);
    }
}

/// Endless draws from N(0, 1).
pub(crate) fn normals(rng: &mut impl Rng) -> impl Iterator<Item = f32> {
    rand_distr::Distribution::sample_iter(rand_distr::StandardNormal, rng)
}

/// A number in `0..bound`, from exactly one draw. Results depend on this mapping, so it is not
/// left to `rand`, which may change its own. No probability is off by more than 2^-32.
pub(crate) fn below(rng: &mut impl Rng, bound: u32) -> u32 {
    scaled(rng.next_u32(), bound)
}

/// True with this `probability`, from exactly one draw.
pub(crate) fn chance(rng: &mut impl Rng, probability: f64) -> bool {
    f64::from(rng.next_u32()) < probability * (1u64 << 32) as f64
}

/// What [`below`] makes of a random `number`.
#[inline(always)]
pub(crate) fn scaled(number: u32, bound: u32) -> u32 {
    ((u64::from(number) * u64::from(bound)) >> 32) as u32
}

#[inline(always)]
fn threefry(key: [u32; 4], counter: [u32; 4]) -> [u32; 4] {
    const ROTATIONS: [[[u32; 2]; 4]; 2] =
        [[[10, 26], [11, 21], [13, 27], [23, 5]], [[6, 20], [17, 11], [25, 10], [18, 20]]];
    let parity = 0x1BD1_1BDA ^ key[0] ^ key[1] ^ key[2] ^ key[3];
    let schedule = [key[0], key[1], key[2], key[3], parity];
    let add_key = |words: [u32; 4], turn: usize| {
        let mut sum: [u32; 4] =
            std::array::from_fn(|i| words[i].wrapping_add(schedule[(turn + i) % 5]));
        sum[3] = sum[3].wrapping_add(turn as u32);
        sum
    };
    let mut words = add_key(counter, 0);
    for turn in 0..5 {
        for [first, second] in ROTATIONS[turn % 2] {
            let [a, b, c, d] = words;
            let (a, c) = (a.wrapping_add(b), c.wrapping_add(d));
            words = [a, d.rotate_left(second) ^ c, c, b.rotate_left(first) ^ a];
        }
        words = add_key(words, turn + 1);
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn threefry_gives_the_known_answers_of_random123() {
        assert_eq!(threefry([0; 4], [0; 4]), [0x9c6ca96a, 0xe17eae66, 0xfc10ecd4, 0x5256a7d8]);
        assert_eq!(threefry([!0; 4], [!0; 4]), [0x2a881696, 0x57012287, 0xf6c7446e, 0xa16a6732]);
    }

    #[test]
    fn every_part_of_a_position_changes_the_numbers() {
        let zero = StepKey { seed: 0, stream: 0, climb: 0, step: 0 };
        let positions = [
            (zero, 0),
            (zero, 1),
            (StepKey { seed: 1, ..zero }, 0),
            (StepKey { seed: 1 << 32, ..zero }, 0),
            (StepKey { stream: 1, ..zero }, 0),
            (StepKey { climb: 1, ..zero }, 0),
            (StepKey { climb: 1 << 32, ..zero }, 0),
            (StepKey { step: 1, ..zero }, 0),
        ];
        let draws = positions.map(|(key, neighbour)| key.rng(neighbour).next_u64());
        assert_eq!(HashSet::from(draws).len(), positions.len());
    }
}
