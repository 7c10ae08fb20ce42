//! Three ways to learn a weight for each feature and label.

use serde::{Deserialize, Serialize};

use super::lbfgs::minimise;
use super::{Samples, Sparse};

#[derive(Serialize, Deserialize)]
pub(super) struct Linear {
    labels: usize,
    /// A row for each feature, and a last one for the intercept.
    weights: Vec<f32>,
}

impl Linear {
    /// Multinomial logistic regression with C = 1.
    pub fn logistic(samples: &Samples) -> Self {
        // With two labels scikit-learn fits one vector, the difference of ours, at the full penalty.
        let penalty = if samples.weights.len() == 2 { 2.0 } else { 1.0 };
        Self::minimising(samples, [penalty, 0.0], |scores, truth| {
            let most = scores.iter().copied().fold(f64::MIN, f64::max);
            let normaliser = most + scores.iter().map(|score| (score - most).exp()).sum::<f64>().ln();
            let loss = normaliser - scores[truth];
            scores.iter_mut().for_each(|score| *score = (*score - normaliser).exp());
            scores[truth] -= 1.0;
            loss
        })
    }

    /// Each label against the rest, under the squared hinge with C = 1.
    pub fn svm(samples: &Samples) -> Self {
        Self::minimising(samples, [1.0, 1.0], |scores, truth| {
            let hinge = |(label, score): (usize, &mut f64)| {
                let sign = if label == truth { 1.0 } else { -1.0 };
                let shortfall = (1.0 - sign * *score).max(0.0);
                *score = -2.0 * sign * shortfall;
                shortfall * shortfall
            };
            scores.iter_mut().enumerate().map(hinge).sum()
        })
    }

    /// `loss` turns a post's scores into their gradient. The penalties are on features and on the intercept.
    fn minimising(
        samples: &Samples,
        [penalty, on_intercept]: [f64; 2],
        loss: impl Fn(&mut [f64], usize) -> f64,
    ) -> Self {
        let (labels, intercept) = (samples.weights.len(), samples.columns);
        let best = minimise((intercept + 1) * labels, |weights| {
            let penalties = (0..).map(|at| if at < intercept * labels { penalty } else { on_intercept });
            let mut gradient: Vec<f64> =
                weights.iter().zip(penalties).map(|(weight, penalty)| penalty * weight).collect();
            let mut cost =
                0.5 * weights.iter().zip(&gradient).map(|(weight, slope)| weight * slope).sum::<f64>();
            let mut scores = vec![0.0; labels];
            for (row, &truth) in samples.rows.iter().zip(&samples.truths) {
                let features = || {
                    row.iter()
                        .map(|&(column, value)| (column as usize * labels, f64::from(value)))
                        .chain([(intercept * labels, 1.0)])
                };
                scores.fill(0.0);
                for (at, value) in features() {
                    scores
                        .iter_mut()
                        .zip(&weights[at..])
                        .for_each(|(score, weight)| *score += value * weight);
                }
                let weight = samples.weights[truth];
                cost += weight * loss(&mut scores, truth);
                for (at, value) in features() {
                    gradient[at..]
                        .iter_mut()
                        .zip(&scores)
                        .for_each(|(slope, score)| *slope += weight * value * score);
                }
            }
            (cost, gradient)
        });
        Self { labels, weights: best.into_iter().map(|weight| weight as f32).collect() }
    }

    /// Multinomial naive Bayes with add-one smoothing.
    pub fn naive_bayes(samples: &Samples) -> Self {
        let labels = samples.weights.len();
        let (mut counts, mut totals, mut priors) =
            (vec![1.0; samples.columns * labels], vec![samples.columns as f64; labels], vec![1e-9; labels]);
        for (row, &truth) in samples.rows.iter().zip(&samples.truths) {
            priors[truth] += samples.weights[truth];
            for &(column, value) in row {
                let value = samples.weights[truth] * f64::from(value);
                counts[column as usize * labels + truth] += value;
                totals[truth] += value;
            }
        }
        let shares = counts.iter().zip(totals.iter().cycle()).map(|(count, total)| count / total);
        Self { labels, weights: shares.chain(priors).map(|share| share.ln() as f32).collect() }
    }

    pub fn logits(&self, features: &Sparse) -> Vec<f32> {
        let mut logits = self.weights[self.weights.len() - self.labels..].to_vec();
        for &(column, value) in features {
            logits
                .iter_mut()
                .zip(&self.weights[column as usize * self.labels..])
                .for_each(|(logit, weight)| *logit += value * weight);
        }
        logits
    }

    pub fn is_sound(&self, columns: usize, labels: usize) -> bool {
        self.labels == labels && self.weights.len() == (columns + 1) * labels
    }
}
