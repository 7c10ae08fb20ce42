//! Scores, as scikit-learn defines them.

use serde::Serialize;

use crate::calibrate::best;

/// How many posts of each true label (the rows) were given each label (the columns).
#[derive(Clone, Debug, Serialize)]
pub struct Confusion(pub Vec<Vec<f64>>);

fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

impl Confusion {
    /// Counts pairs of a true and a given label.
    pub fn new(labels: usize, pairs: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut counts = vec![vec![0.0; labels]; labels];
        pairs.into_iter().for_each(|(truth, given)| counts[truth][given] += 1.0);
        Self(counts)
    }

    pub(crate) fn of_scores(scores: &[Vec<f32>], truths: &[usize], labels: usize) -> Self {
        Self::new(labels, truths.iter().copied().zip(scores.iter().map(|scores| best(scores))))
    }

    /// The two-label confusion of a yes-or-no question about each label.
    pub fn merged(&self, is_yes: impl Fn(usize) -> bool) -> Self {
        let mut counts = vec![vec![0.0; 2]; 2];
        for (truth, row) in self.0.iter().enumerate() {
            row.iter().enumerate().for_each(|(given, count)| {
                counts[usize::from(is_yes(truth))][usize::from(is_yes(given))] += count
            });
        }
        Self(counts)
    }

    /// The number of posts that truly have `label`.
    pub fn support(&self, label: usize) -> f64 {
        self.0[label].iter().sum()
    }

    fn given(&self, label: usize) -> f64 {
        self.0.iter().map(|row| row[label]).sum()
    }

    /// The share of the posts given `label` that have it.
    pub fn precision(&self, label: usize) -> f64 {
        ratio(self.0[label][label], self.given(label))
    }

    /// The share of the posts that have `label` that were given it.
    pub fn recall(&self, label: usize) -> f64 {
        ratio(self.0[label][label], self.support(label))
    }

    /// The harmonic mean of precision and recall.
    pub fn f1(&self, label: usize) -> f64 {
        ratio(2.0 * self.0[label][label], self.support(label) + self.given(label))
    }

    fn mean(&self, weight: impl Fn(usize) -> f64, score: impl Fn(usize) -> f64) -> f64 {
        ratio(
            (0..self.0.len()).map(|label| weight(label) * score(label)).sum(),
            (0..self.0.len()).map(&weight).sum(),
        )
    }

    /// The mean F1 of the labels that some post has or was given.
    pub fn macro_f1(&self) -> f64 {
        self.mean(|label| f64::from(self.support(label) + self.given(label) > 0.0), |label| self.f1(label))
    }

    /// The mean F1, each label weighted by its posts.
    pub fn weighted_f1(&self) -> f64 {
        self.mean(|label| self.support(label), |label| self.f1(label))
    }

    /// The mean precision, each label weighted by its posts.
    pub fn weighted_precision(&self) -> f64 {
        self.mean(|label| self.support(label), |label| self.precision(label))
    }

    /// The share of posts given their label.
    pub fn accuracy(&self) -> f64 {
        self.mean(|label| self.support(label), |label| self.recall(label))
    }
}

/// How well the probability of the likeliest label matches how often it is right.
#[derive(Clone, Debug, Serialize)]
pub struct Calibration {
    /// The expected calibration error, over ten bins of equal width.
    pub error: f64,
    /// The bins that have posts.
    pub bins: Vec<Bin>,
}

/// Posts of about the same confidence.
#[derive(Clone, Debug, Serialize)]
pub struct Bin {
    posts: f64,
    confidence: f64,
    accuracy: f64,
}

impl Calibration {
    /// From each post's probabilities and true label.
    pub fn new<'a>(posts: impl IntoIterator<Item = (&'a Vec<f32>, usize)>) -> Self {
        let mut sums = [[0.0; 3]; 10];
        for (scores, truth) in posts {
            let confidence = f64::from(scores[best(scores)]);
            let [posts, confidences, right] = &mut sums[((confidence * 10.0) as usize).min(9)];
            *posts += 1.0;
            *confidences += confidence;
            *right += f64::from(best(scores) == truth);
        }
        let error = ratio(
            sums.iter().map(|[_, confidences, right]| (confidences - right).abs()).sum(),
            sums.iter().map(|sums| sums[0]).sum(),
        );
        let bin = |[posts, confidences, right]: [f64; 3]| Bin {
            posts,
            confidence: confidences / posts,
            accuracy: right / posts,
        };
        Self { error, bins: sums.into_iter().filter(|sums| sums[0] > 0.0).map(bin).collect() }
    }
}
