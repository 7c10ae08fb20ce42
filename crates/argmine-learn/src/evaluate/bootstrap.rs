//! The bootstrap. Near-copies are drawn together, since they are not separate evidence.

use std::collections::BTreeMap;

use rand::Rng;
use serde::Serialize;

use crate::seeded;

pub(super) const RESAMPLES: u64 = 2000;

/// Resamples of the tested posts. Every entry is scored on the same ones, which is what pairs the test.
pub(crate) struct Resampler(Vec<Vec<usize>>);

impl Resampler {
    /// For posts of these families of near-copies.
    pub fn new(families: impl Iterator<Item = usize>) -> Self {
        let mut members: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        families.enumerate().for_each(|(post, family)| members.entry(family).or_default().push(post));
        Self(members.into_values().collect())
    }

    /// The posts of one resample.
    pub fn draw(&self, resample: u64) -> Vec<usize> {
        let mut random = seeded(0, resample);
        (0..self.0.len()).flat_map(|_| &self.0[random.random_range(0..self.0.len())]).copied().collect()
    }
}

/// A score from 0 to 1, with its 95% bootstrap interval.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Estimate {
    /// The mean over the seeds.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

impl Estimate {
    /// The interval is the middle 95% of the `resampled` values.
    pub(crate) fn new(value: f64, mut resampled: Vec<f64>) -> Self {
        resampled.sort_by(f64::total_cmp);
        let [low, high] =
            [0.025, 0.975].map(|share| resampled[(share * (resampled.len() - 1) as f64).round() as usize]);
        Self { value, low, high }
    }
}

/// The two-sided p-value of no difference, from the resamples' differences.
pub(super) fn p_value(differences: &[f64]) -> f64 {
    let count = |sign: f64| differences.iter().filter(|&difference| sign * difference <= 0.0).count();
    (2.0 * (count(1.0).min(count(-1.0)) + 1) as f64 / (differences.len() + 1) as f64).min(1.0)
}
