//! Whether one sample tends to be larger than another, with no assumption about their distributions.

use itertools::Itertools;
use statrs::function::erf::erfc;

/// Up to so many values on one side, and with no ties, p is exact. SciPy has the same rule.
const MOST_FOR_EXACT: usize = 8;

pub struct RankTest {
    /// Vargha and Delaney's A: the chance that a value of the first sample is above one of the second, with half for a tie.
    pub effect: f64,
    pub p: f64,
}

/// Mann and Whitney's two-sided test, for samples of at least one value.
pub fn mann_whitney(first: &[f64], second: &[f64]) -> RankTest {
    // Other programs' logs give the same return with other last digits.
    let marked = |is_first| move |value: &f64| ((value * 1e9).round() as i64, is_first);
    let all = first
        .iter()
        .map(marked(true))
        .chain(second.iter().map(marked(false)))
        .sorted()
        .collect_vec();
    let (mut wins, mut below, mut ties) = (0.0, 0.0, 0.0);
    for equal in all.chunk_by(|a, b| a.0 == b.0) {
        let (count, of_first) =
            (equal.len() as f64, equal.iter().filter(|value| value.1).count() as f64);
        wins += of_first * (below + (count - of_first) / 2.0);
        below += count - of_first;
        ties += count.powi(3) - count;
    }
    let (pairs, count) = (first.len() as f64 * second.len() as f64, all.len() as f64);
    let (fewer, more) = (first.len().min(second.len()), first.len().max(second.len()));
    let least_wins = wins.min(pairs - wins);
    let p = if ties == 0.0 && fewer <= MOST_FOR_EXACT {
        2.0 * chance_of_at_most(least_wins as usize, fewer, more)
    } else {
        let variance = pairs / 12.0 * (count + 1.0 - ties / (count * (count - 1.0)));
        let excess = pairs / 2.0 - least_wins - 0.5;
        if excess > 0.0 { erfc(excess / (2.0 * variance).sqrt()) } else { 1.0 }
    };
    RankTest { effect: wins / pairs, p: p.min(1.0) }
}

/// The orders with each number of `wins` are counted by the coefficients of a Gaussian binomial.
fn chance_of_at_most(wins: usize, fewer: usize, more: usize) -> f64 {
    let (mut orders, mut all) = (vec![0.0; wins + 1], 1.0);
    orders[0] = 1.0;
    for taken in 1..=fewer {
        (more + taken..=wins).rev().for_each(|index| orders[index] -= orders[index - more - taken]);
        (taken..=wins).for_each(|index| orders[index] += orders[index - taken]);
        all *= (more + taken) as f64 / taken as f64;
    }
    orders.iter().sum::<f64>() / all
}

/// Holm's correction of p values that are read together.
pub fn holm(p: &[f64]) -> Vec<f64> {
    let (mut corrected, mut highest) = (p.to_vec(), 0.0);
    for (rank, index) in (0..p.len()).sorted_by(|&a, &b| p[a].total_cmp(&p[b])).enumerate() {
        highest = f64::max(highest, p[index] * (p.len() - rank) as f64);
        corrected[index] = highest.min(1.0);
    }
    corrected
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected values are those of `scipy.stats.mannwhitneyu`.
    #[test]
    fn gives_what_scipy_gives() {
        let sample = |count: u32, step: u32, modulus: u32, shift: f64| {
            (0..count).map(|index| f64::from(index * step % modulus) + shift).collect_vec()
        };
        for (first, second, wins, p) in [
            (sample(5, 3, 17, 0.0), sample(4, 5, 13, 6.5), 5.0, 2.85714285714e-01),
            (sample(8, 7, 101, 0.5), sample(40, 9, 103, 0.0), 94.0, 6.94415790598e-02),
            (sample(1, 1, 9, 0.0), sample(1, 1, 9, 1.0), 0.0, 1.00000000000e+00),
            (sample(9, 7, 101, 0.5), sample(9, 9, 103, 20.0), 16.0, 3.40691951441e-02),
            (sample(6, 1, 3, 0.0), sample(7, 1, 4, 1.0), 8.0, 6.54379406851e-02),
            (sample(32, 5, 7, 4.0), sample(32, 3, 5, 0.0), 1009.0, 2.02169963345e-11),
            (sample(30, 17, 101, 0.5), sample(7, 29, 103, 0.0), 110.0, 8.64552883054e-01),
        ] {
            let test = mann_whitney(&first, &second);
            assert_eq!(test.effect, wins / (first.len() * second.len()) as f64);
            assert!((test.p / p - 1.0).abs() < 1e-8, "{} for {p}", test.p);
        }
        assert_eq!(mann_whitney(&[1.0; 9], &[1.0; 4]).p, 1.0);
    }

    #[test]
    fn holms_correction_keeps_the_order() {
        assert_eq!(holm(&[0.25, 0.0625, 0.75, 0.3125, 0.5]), [1.0, 0.3125, 1.0, 1.0, 1.0]);
        assert_eq!(holm(&[0.1875, 0.03125, 0.125]), [0.25, 0.09375, 0.25]);
    }
}
