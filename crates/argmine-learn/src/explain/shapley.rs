//! Shapley values by weighted regression on coalitions (Lundberg and Lee, 2017).
//!
//! Each coalition is tried beside its complement, and every size gets an equal part of the budget (Musco and
//! Witter, 2025). A size that its part can cover is tried in full, so with enough budget the values are exact.

use std::collections::BTreeSet;

use rand::Rng;
use rand::seq::index::sample;

/// The most players.
pub(super) const MOST: usize = 128;
/// A bit for each player.
pub(super) type Coalition = u128;

/// The coalitions to try, and what each counts for.
pub(super) struct Design {
    players: usize,
    /// Nobody, everybody, and then the others.
    pub coalitions: Vec<Coalition>,
    weights: Vec<f64>,
}

impl Design {
    /// At most `budget` coalitions of one or more `players`, but never fewer than it takes to value each.
    pub fn new(players: usize, budget: usize, random: &mut impl Rng) -> Self {
        let everybody = Coalition::MAX >> (MOST - players);
        let mut design = Self { players, coalitions: vec![0, everybody], weights: vec![0.0; 2] };
        let (mut pairs_left, mut of_size) = ((budget / 2).saturating_sub(1), 1.0);
        let mut sizes: Vec<_> = (1..=players / 2)
            .map(|size| {
                of_size *= (players + 1 - size) as f64 / size as f64;
                (size, if 2 * size == players { of_size / 2.0 } else { of_size }.round())
            })
            .collect();
        sizes.sort_by(|one, other| one.1.total_cmp(&other.1));
        for (done, &(size, pairs)) in sizes.iter().enumerate() {
            let count = if size == 1 { usize::MAX } else { (pairs_left / (sizes.len() - done)).max(1) }
                .min(pairs as usize);
            let mut drawn = BTreeSet::new();
            while drawn.len() < count {
                let coalition: Coalition =
                    sample(random, players, size).iter().map(|player| 1 << player).sum();
                drawn.insert(coalition.min(everybody ^ coalition));
            }
            let mass = if 2 * size == players { 0.5 } else { 1.0 } / (size * (players - size)) as f64;
            design
                .coalitions
                .extend(drawn.into_iter().flat_map(|coalition| [coalition, everybody ^ coalition]));
            design.weights.resize(design.coalitions.len(), mass / count as f64);
            pairs_left = pairs_left.saturating_sub(count);
        }
        design
    }

    /// For each player and output, the value, given every coalition's outputs. Each output's values add up to
    /// everybody's less nobody's.
    pub fn values(&self, outputs: &[Vec<f32>]) -> Vec<Vec<f64>> {
        let (players, width) = (self.players, outputs[0].len());
        let gain =
            |coalition: usize, output: usize| f64::from(outputs[coalition][output] - outputs[0][output]);
        // The normal equations for what differs from an even split. The ones added make those differences sum to 0.
        let mut rows = vec![[vec![1.0; players], vec![0.0; width]].concat(); players];
        for (index, (&coalition, weight)) in self.coalitions.iter().zip(&self.weights).enumerate() {
            let share = f64::from(coalition.count_ones()) / players as f64;
            let members = (0..players).map(|player| (coalition >> player & 1) as f64 - share);
            let terms: Vec<_> = members
                .chain((0..width).map(|output| gain(index, output) - share * gain(1, output)))
                .collect();
            for (row, own) in rows.iter_mut().zip(&terms) {
                row.iter_mut().zip(&terms).for_each(|(sum, term)| *sum += weight * own * term);
            }
        }
        // The matrix is positive definite, so elimination needs no pivoting.
        for pivot in 0..players {
            let scaled: Vec<_> = rows[pivot].iter().map(|value| value / rows[pivot][pivot]).collect();
            for row in &mut rows {
                let factor = row[pivot];
                row.iter_mut().zip(&scaled).for_each(|(value, scaled)| *value -= factor * scaled);
            }
            rows[pivot] = scaled;
        }
        let values = |row: Vec<f64>| {
            (0..width).map(|output| row[players + output] + gain(1, output) / players as f64).collect()
        };
        rows.into_iter().map(values).collect()
    }
}
