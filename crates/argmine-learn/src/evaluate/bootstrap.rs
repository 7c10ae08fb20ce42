//! The bootstrap. Near-copies are drawn together, since they are not separate evidence.

use std::collections::BTreeMap;

use rand::Rng;

use crate::seeded;

pub(super) const RESAMPLES: u64 = 2000;

/// Resamples of the tested posts. Every entry is scored on the same ones, which is what pairs the test.
pub(super) struct Resampler(Vec<Vec<usize>>);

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

/// The middle 95% of `values`.
pub(super) fn interval(mut values: Vec<f64>) -> [f64; 2] {
    values.sort_by(f64::total_cmp);
    [0.025, 0.975].map(|share| values[(share * (values.len() - 1) as f64).round() as usize])
}

/// The two-sided p-value of no difference, from the resamples' differences.
pub(super) fn p_value(differences: &[f64]) -> f64 {
    let count = |sign: f64| differences.iter().filter(|&difference| sign * difference <= 0.0).count();
    (2.0 * (count(1.0).min(count(-1.0)) + 1) as f64 / (differences.len() + 1) as f64).min(1.0)
}
