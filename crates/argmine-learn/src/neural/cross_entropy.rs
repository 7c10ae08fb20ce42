//! What a head is trained to lower, and how its epochs are compared.

use argmine_encoder::{Dropout, Head, Matrix};

use crate::calibrate::softmax;
use crate::evaluate::Confusion;
use crate::{Dataset, Recipe};

/// Fewer held-out posts than this would choose an epoch by chance, so the last is kept.
const FEWEST_TO_CHOOSE: usize = 100;

/// The weighted mean of each post's surprise at its label, as PyTorch defines it, or at a teacher's probabilities.
pub(super) struct CrossEntropy<'a> {
    data: &'a Dataset,
    /// For each label.
    weights: Vec<f32>,
}

impl<'a> CrossEntropy<'a> {
    pub fn new(data: &'a Dataset, recipe: &Recipe) -> Self {
        let weight = |count: usize| {
            if recipe.class_weights == Some(true) { (count.max(1) as f32).recip() } else { 1.0 }
        };
        Self { data, weights: data.counts().into_iter().map(weight).collect() }
    }

    pub fn total_weight(&self, posts: &[usize]) -> f32 {
        posts.iter().map(|&post| self.weights[self.data.examples[post].label]).sum()
    }

    /// Adds to the head's gradient. Returns these posts' part of the loss, and the gradient of their vectors.
    pub fn through(
        &self,
        head: &mut Head,
        vectors: Matrix,
        posts: &[usize],
        total_weight: f32,
        dropout: Dropout,
    ) -> (f32, Matrix) {
        let (mut logits, tape) = head.logits_for_training(vectors, dropout);
        let mut loss = 0.0;
        for (row, example) in posts.iter().map(|&post| &self.data.examples[post]).enumerate() {
            let (weight, scores) = (self.weights[example.label] / total_weight, softmax(logits.row(row)));
            for (label, (gradient, score)) in logits.row_mut(row).iter_mut().zip(scores).enumerate() {
                let target =
                    example.target.as_ref().map_or(f32::from(label == example.label), |target| target[label]);
                loss -= weight * target * (score + f32::MIN_POSITIVE).ln();
                *gradient = weight * (score - target);
            }
        }
        (loss, head.backward(tape, logits))
    }
}

/// The macro-F1 of `logits` for the held-out posts, if they are enough to choose an epoch by.
pub(super) fn score(held_out: &Dataset, logits: impl FnOnce() -> Vec<Vec<f32>>) -> Option<f64> {
    (held_out.examples.len() >= FEWEST_TO_CHOOSE)
        .then(|| Confusion::of_scores(&logits(), &held_out.truths(), held_out.labels.len()).macro_f1())
}
