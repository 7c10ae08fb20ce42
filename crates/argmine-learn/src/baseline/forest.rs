//! A random forest over sparse features that are never negative.
//!
//! A node looks only at the values that are not zero: the zeros are the rest of its posts.

use rand::Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::tree::{Node, Tree, value};
use super::{Samples, Sparse};
use crate::seeded;

const TREES: u64 = 100;

/// A leaf holds each label's share.
#[derive(Serialize, Deserialize)]
pub(super) struct Forest(Vec<Tree>);

/// A post in a tree's sample, and how much it counts there.
type Drawn = (usize, f64);

impl Forest {
    pub fn fit(samples: &Samples, seed: u64) -> Self {
        Self((0..TREES).into_par_iter().map(|tree| grow(samples, &mut seeded(seed, tree + 1))).collect())
    }

    pub fn logits(&self, features: &Sparse) -> Vec<f32> {
        let mut votes = Vec::new();
        for shares in self.0.iter().map(|tree| tree.leaf(features)) {
            // Half a vote for each label, so that none is impossible.
            votes.resize(shares.len(), 0.5);
            votes.iter_mut().zip(shares).for_each(|(votes, share): (&mut f32, _)| *votes += share);
        }
        votes.into_iter().map(f32::ln).collect()
    }

    pub fn is_sound(&self, labels: usize) -> bool {
        !self.0.is_empty() && self.0.iter().all(|tree| tree.is_sound(labels))
    }
}

fn grow(samples: &Samples, random: &mut impl Rng) -> Tree {
    let mut draws = vec![0.0; samples.rows.len()];
    (0..draws.len()).for_each(|_| draws[random.random_range(0..samples.rows.len())] += 1.0);
    let drawn = draws.iter().enumerate().filter(|&(_, &count)| count > 0.0);
    let drawn: Vec<Drawn> =
        drawn.map(|(post, count)| (post, count * samples.weights[samples.truths[post]])).collect();
    let (mut nodes, mut open) = (vec![Node::Leaf(Vec::new())], vec![(0, drawn)]);
    while let Some((at, posts)) = open.pop() {
        let mut totals = vec![0.0; samples.weights.len()];
        posts.iter().for_each(|&(post, weight)| totals[samples.truths[post]] += weight);
        let mixed = totals.iter().filter(|&&total| total > 0.0).count() > 1;
        // The square root of the number of features is tried, and more while none of them splits the posts.
        let first_share = (samples.columns.max(1) as f64).sqrt().recip();
        let mut shares = std::iter::successors(mixed.then_some(first_share), |share| {
            (*share < 1.0).then_some(2.0 * share)
        });
        let salt = random.random();
        nodes[at] = match shares.find_map(|share| best_split(samples, &posts, &totals, share, salt)) {
            Some((column, threshold)) => {
                let (low, high) =
                    posts.into_iter().partition(|&(post, _)| value(&samples.rows[post], column) <= threshold);
                let below = nodes.len();
                nodes.resize(below + 2, Node::Leaf(Vec::new()));
                open.extend([(below, low), (below + 1, high)]);
                Node::Split { column, threshold, below }
            }
            None => {
                Node::Leaf(totals.iter().map(|total| (total / totals.iter().sum::<f64>()) as f32).collect())
            }
        };
    }
    Tree(nodes)
}

/// The split with the least Gini impurity, among a random `share` of the features.
fn best_split(
    samples: &Samples,
    posts: &[Drawn],
    totals: &[f64],
    share: f64,
    salt: u32,
) -> Option<(u32, f32)> {
    let limit = (share * f64::from(u32::MAX)) as u32;
    let is_tried = |column: u32| {
        let hash = (column ^ salt).wrapping_mul(0x9e37_79b1);
        (hash ^ hash >> 15).wrapping_mul(0x85eb_ca6b) <= limit
    };
    let mut entries = Vec::new();
    for &(post, weight) in posts {
        let tried = samples.rows[post].iter().filter(|&&(column, _)| is_tried(column));
        entries.extend(tried.map(|&(column, value)| (column, value, samples.truths[post], weight)));
    }
    entries.sort_by(|one, other| one.0.cmp(&other.0).then(other.1.total_cmp(&one.1)));
    let purity =
        |counts: &[f64]| counts.iter().map(|count| count * count).sum::<f64>() / counts.iter().sum::<f64>();
    let mut best: Option<(f64, u32, f32)> = None;
    for entries in entries.chunk_by(|one, other| one.0 == other.0) {
        let (mut high, mut low) = (vec![0.0; totals.len()], totals.to_vec());
        for (index, &(column, value, label, weight)) in entries.iter().enumerate().take(posts.len() - 1) {
            high[label] += weight;
            low[label] -= weight;
            let threshold = entries.get(index + 1).map_or(0.0, |next| next.1).midpoint(value);
            let purity = purity(&high) + purity(&low);
            if threshold < value && best.is_none_or(|best| purity > best.0) {
                best = Some((purity, column, threshold));
            }
        }
    }
    best.map(|(_, column, threshold)| (column, threshold))
}
