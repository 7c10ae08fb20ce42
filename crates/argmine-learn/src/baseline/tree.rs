//! A decision tree over sparse features.

use serde::{Deserialize, Serialize};

use super::Sparse;

#[derive(Serialize, Deserialize)]
pub(super) struct Tree(pub Vec<Node>);

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Node {
    /// The posts above the threshold go to the node after `below`.
    Split {
        column: u32,
        threshold: f32,
        below: usize,
    },
    Leaf(Vec<f32>),
}

impl Tree {
    pub fn leaf(&self, features: &Sparse) -> &[f32] {
        let mut at = 0;
        loop {
            match &self.0[at] {
                Node::Split { column, threshold, below } => {
                    at = below + usize::from(value(features, *column) > *threshold)
                }
                Node::Leaf(values) => return values,
            }
        }
    }

    /// Whether a tree that was read from a file always leads to a leaf of `width` numbers.
    pub fn is_sound(&self, width: usize) -> bool {
        let fits = |(at, node): (usize, &Node)| match node {
            Node::Split { below, .. } => (at + 1..self.0.len() - 1).contains(below),
            Node::Leaf(values) => values.len() == width,
        };
        !self.0.is_empty() && self.0.iter().enumerate().all(fits)
    }
}

pub(super) fn value(features: &Sparse, column: u32) -> f32 {
    features.binary_search_by_key(&column, |&(column, _)| column).map_or(0.0, |at| features[at].1)
}
