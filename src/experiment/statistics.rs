//! Means and shares, with their uncertainty.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The mean of a sample. Collect one from the sample's values.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    count: u64,
    mean: f64,
    /// The sum of squared deviations from the mean.
    squares: f64,
}

impl Estimate {
    /// The share of `hits` among `count` trials.
    pub(super) fn share(hits: u64, count: u64) -> Self {
        let mean = hits as f64 / count as f64;
        Self { count, mean, squares: hits as f64 * (1.0 - mean) }
    }

    /// Adds a value, by Welford's method.
    pub fn add(&mut self, value: f64) {
        self.count += 1;
        let deviation = value - self.mean;
        self.mean += deviation / self.count as f64;
        self.squares += deviation * (value - self.mean);
    }

    /// The size of the sample.
    pub fn count(self) -> u64 {
        self.count
    }

    /// The mean.
    pub fn mean(self) -> f64 {
        self.mean
    }

    /// The standard error of the mean, which takes two values.
    pub fn standard_error(self) -> Option<f64> {
        let count = self.count as f64;
        (self.count > 1).then(|| (self.squares / (count - 1.0) / count).sqrt())
    }

    /// Student's 95% confidence interval for the mean, which takes two values.
    pub fn interval(self) -> Option<(f64, f64)> {
        let error = self.standard_error()?;
        // Past this the quantile is the normal one to four digits, and slow to compute.
        let freedom = (self.count - 1).min(10_000) as f64;
        let margin = error * StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(0.975);
        Some((self.mean - margin, self.mean + margin))
    }

    /// Wilson's 95% interval for a sample of zeros and ones. It stays informative at 0 and 1.
    pub fn share_interval(self) -> (f64, f64) {
        const Z: f64 = 1.959_963_984_540_054;
        let (share, weight) = (self.mean, Z * Z / self.count as f64);
        let centre = (share + weight / 2.0) / (1.0 + weight);
        let margin = (weight * (share * (1.0 - share) + weight / 4.0)).sqrt() / (1.0 + weight);
        // Rounding must not put the share itself, or an impossible one, on the wrong side.
        let low = if share == 0.0 { 0.0 } else { centre - margin };
        (low, if share == 1.0 { 1.0 } else { centre + margin })
    }
}

impl FromIterator<f64> for Estimate {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut estimate = Self::default();
        values.into_iter().for_each(|value| estimate.add(value));
        estimate
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_near((low, high): (f64, f64), expected: (f64, f64)) {
        assert!(
            (low - expected.0).abs() < 1e-4 && (high - expected.1).abs() < 1e-4,
            "{low} {high}"
        );
    }

    #[test]
    fn a_means_interval_uses_students_t() {
        // The standard error is the root of 1/2, and t for 4 degrees of freedom is 2.7764.
        let estimate: Estimate = [1.0, 2.0, 3.0, 4.0, 5.0].into_iter().collect();
        assert_near(estimate.interval().unwrap(), (1.0368, 4.9632));
        assert_eq!([7.0].into_iter().collect::<Estimate>().interval(), None);
    }

    #[test]
    fn a_shares_interval_is_wilsons() {
        assert_near(Estimate::share(81, 263).share_interval(), (0.2553, 0.3662));
        assert_near(Estimate::share(0, 20).share_interval(), (0.0, 0.1611));
    }
}
