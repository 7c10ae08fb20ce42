//! Gradient-boosted trees by XGBoost's exact method (Chen and Guestrin, 2016), with its default settings.
//!
//! Each column's values are sorted once, from the greatest down. A post without a value counts as lowest.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::tree::{Node, Tree, value};
use super::{Samples, Sparse};
use crate::calibrate::softmax;

const ROUNDS: usize = 100;
const DEPTH: usize = 6;
const LEARNING_RATE: f64 = 0.3;
const PENALTY: f64 = 1.0;
const LEAST_CURVATURE: f64 = 1.0;
const LEAST_GAIN: f64 = 1e-6;

#[derive(Serialize, Deserialize)]
pub(super) struct Booster {
    /// The logits before any tree.
    start: Vec<f32>,
    /// Each tree, after the label whose logit it adds to.
    trees: Vec<(usize, Tree)>,
}

/// The loss's slope and curvature, for a post or summed over several.
type Sums = [f64; 2];

fn worth([slope, curvature]: Sums) -> f64 {
    slope * slope / (curvature + PENALTY)
}

#[derive(Clone, Copy)]
struct Split {
    gain: f64,
    column: u32,
    threshold: f32,
}

impl Booster {
    pub fn fit(samples: &Samples) -> Self {
        let labels = samples.weights.len();
        let mut columns = vec![Vec::new(); samples.columns];
        for (post, row) in samples.rows.iter().enumerate() {
            row.iter().for_each(|&(column, value)| columns[column as usize].push((value, post as u32)));
        }
        columns.par_iter_mut().for_each(|entries| entries.sort_by(|one, other| other.0.total_cmp(&one.0)));
        let mut totals = vec![1e-6; labels];
        samples.truths.iter().for_each(|&truth| totals[truth] += samples.weights[truth] as f32);
        let mut booster = Self { start: totals.into_iter().map(f32::ln).collect(), trees: Vec::new() };
        let mut logits = vec![booster.start.clone(); samples.rows.len()];
        // Two labels need one tree a round. With more, XGBoost doubles the curvature.
        let (first, factor) = if labels == 2 { (1, 1.0) } else { (0, 2.0) };
        for _ in 0..ROUNDS {
            let scores: Vec<_> = logits.iter().map(|logits| softmax(logits)).collect();
            for label in first..labels {
                let derivatives = |(scores, &truth): (&Vec<f32>, &usize)| {
                    let (score, weight) = (f64::from(scores[label]), samples.weights[truth]);
                    [weight * (score - f64::from(truth == label)), weight * factor * score * (1.0 - score)]
                };
                let tree = grow(
                    samples,
                    &columns,
                    &scores.iter().zip(&samples.truths).map(derivatives).collect::<Vec<_>>(),
                );
                logits
                    .iter_mut()
                    .zip(&samples.rows)
                    .for_each(|(logits, row)| logits[label] += tree.leaf(row)[0]);
                booster.trees.push((label, tree));
            }
        }
        booster
    }

    pub fn logits(&self, features: &Sparse) -> Vec<f32> {
        let mut logits = self.start.clone();
        self.trees.iter().for_each(|(label, tree)| logits[*label] += tree.leaf(features)[0]);
        logits
    }

    pub fn is_sound(&self, labels: usize) -> bool {
        self.start.len() == labels
            && self.trees.iter().all(|(label, tree)| *label < labels && tree.is_sound(1))
    }
}

/// Grows a tree a level at a time.
fn grow(samples: &Samples, columns: &[Vec<(f32, u32)>], derivatives: &[Sums]) -> Tree {
    // The nodes from `first` on are the newest level.
    let (mut nodes, mut first, mut node_of) = (vec![Node::Leaf(Vec::new())], 0, vec![0; derivatives.len()]);
    for depth in 0..=DEPTH {
        let open: Vec<_> = node_of
            .iter()
            .zip(derivatives)
            .map(|(node, &own): (&usize, _)| Some((node.checked_sub(first)?, own)))
            .collect();
        let mut totals = vec![[0.0; 2]; nodes.len() - first];
        open.iter()
            .flatten()
            .for_each(|&(node, own)| totals[node] = [0, 1].map(|part| totals[node][part] + own[part]));
        let splits = best_splits(if depth < DEPTH { columns } else { &[] }, &open, &totals);
        let level = std::mem::replace(&mut first, nodes.len())..;
        for ((node, split), [slope, curvature]) in level.zip(splits).zip(totals) {
            nodes[node] = match split {
                Some(Split { column, threshold, .. }) => {
                    nodes.extend([(); 2].map(|()| Node::Leaf(Vec::new())));
                    Node::Split { column, threshold, below: nodes.len() - 2 }
                }
                None => Node::Leaf(vec![(-LEARNING_RATE * slope / (curvature + PENALTY)) as f32]),
            };
        }
        for (node, row) in node_of.iter_mut().zip(&samples.rows) {
            if let Node::Split { column, threshold, below } = nodes[*node] {
                *node = below + usize::from(value(row, column) > threshold);
            }
        }
    }
    Tree(nodes)
}

/// The best split of each open node. `posts` has the node and the derivatives of each post that is in one.
fn best_splits(
    columns: &[Vec<(f32, u32)>],
    posts: &[Option<(usize, Sums)>],
    totals: &[Sums],
) -> Vec<Option<Split>> {
    const COLUMNS_A_TASK: usize = 64;
    let offer = |best: &mut Option<Split>, split: Split| {
        if split.gain > best.map_or(LEAST_GAIN, |best| best.gain) {
            *best = Some(split);
        }
    };
    let search = |(task, columns): (usize, &[Vec<(f32, u32)>])| {
        let mut best = vec![None; totals.len()];
        let mut above = Vec::new();
        for (column, entries) in ((task * COLUMNS_A_TASK) as u32..).zip(columns) {
            // For each node, the sums of its posts so far, and the last value among them.
            above.clear();
            above.resize(totals.len(), ([0.0; 2], f32::INFINITY));
            let mut consider = |node: usize, (high, last): (Sums, f32), next: f32| {
                let low = [0, 1].map(|part| totals[node][part] - high[part]);
                if next < last && high[1].min(low[1]) >= LEAST_CURVATURE {
                    let threshold = Some(next.midpoint(last)).filter(|&middle| middle < last).unwrap_or(next);
                    offer(
                        &mut best[node],
                        Split { gain: worth(high) + worth(low) - worth(totals[node]), column, threshold },
                    );
                }
            };
            for &(value, post) in entries {
                let Some((node, own)) = posts[post as usize] else { continue };
                consider(node, above[node], value);
                above[node] = ([0, 1].map(|part| above[node].0[part] + own[part]), value);
            }
            above.iter().enumerate().for_each(|(node, &above)| consider(node, above, 0.0));
        }
        best
    };
    let merge = |mut best: Vec<Option<Split>>, later: Vec<Option<Split>>| {
        best.iter_mut()
            .zip(later)
            .for_each(|(best, later)| later.into_iter().for_each(|later| offer(best, later)));
        best
    };
    columns.par_chunks(COLUMNS_A_TASK).enumerate().map(search).reduce(|| vec![None; totals.len()], merge)
}
