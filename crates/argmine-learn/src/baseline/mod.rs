//! Models without an encoder. Their settings are scikit-learn's defaults.

mod features;
mod forest;
mod lbfgs;
mod linear;

use argmine_posts::Form;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::features::Vocabulary;
use self::forest::Forest;
use self::linear::Linear;
use crate::{Dataset, Method, Query, Recipe};

/// A post's features: the column and value of each that is not zero, in order.
type Sparse = Vec<(u32, f32)>;

/// What the learners are given.
struct Samples {
    rows: Vec<Sparse>,
    columns: usize,
    truths: Vec<usize>,
    /// How much a post of each label counts.
    weights: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Baseline {
    pub temperature: f32,
    model: Model,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Model {
    /// The logarithm of each label's share.
    Majority(Vec<f32>),
    /// The mean number of characters in each label's posts, if it has any.
    Length(Vec<Option<f32>>),
    Linear(Vocabulary, Linear),
    Forest(Vocabulary, Forest),
}

impl Baseline {
    pub fn fit(recipe: &Recipe, data: &Dataset, form: Form) -> Self {
        let (counts, total) = (data.counts(), data.examples.len() as f32);
        let features = || {
            let vocabulary = Vocabulary::fit(&data.queries(), form, recipe.tweet_features);
            let rows =
                data.examples.par_iter().map(|example| vocabulary.features(example.query(), form)).collect();
            let weight = |&count: &usize| {
                if recipe.class_weights == Some(true) {
                    f64::from(total) / (counts.len() * count.max(1)) as f64
                } else {
                    1.0
                }
            };
            (
                Samples {
                    rows,
                    columns: vocabulary.columns(),
                    truths: data.truths(),
                    weights: counts.iter().map(weight).collect(),
                },
                vocabulary,
            )
        };
        let linear = |fit: fn(&Samples) -> Linear| {
            let (samples, vocabulary) = features();
            Model::Linear(vocabulary, fit(&samples))
        };
        let model = match recipe.method {
            Method::Length => {
                let mut sums = vec![0; counts.len()];
                data.examples.iter().for_each(|example| sums[example.label] += example.text.chars().count());
                Model::Length(
                    sums.iter()
                        .zip(&counts)
                        .map(|(&sum, &count)| (count > 0).then(|| sum as f32 / count as f32))
                        .collect(),
                )
            }
            Method::Logistic => linear(Linear::logistic),
            Method::Svm => linear(Linear::svm),
            Method::NaiveBayes => linear(Linear::naive_bayes),
            Method::Forest => {
                let (samples, vocabulary) = features();
                Model::Forest(vocabulary, Forest::fit(&samples, recipe.seed))
            }
            Method::Majority => {
                Model::Majority(counts.iter().map(|&count| (count as f32 / total).max(1e-9).ln()).collect())
            }
            Method::FineTune | Method::Embedding => unreachable!("an encoder is no baseline"),
        };
        Self { temperature: 1.0, model }
    }

    pub fn logits(&self, queries: &[Query], form: Form) -> Vec<(Vec<f32>, bool)> {
        let logits = |query: &Query| match &self.model {
            Model::Majority(logits) => logits.clone(),
            Model::Length(means) => {
                let length = query.text.chars().count() as f32;
                means.iter().map(|mean| mean.map_or(-1e9, |mean| -(mean - length).abs() / 100.0)).collect()
            }
            Model::Linear(vocabulary, linear) => linear.logits(&vocabulary.features(*query, form)),
            Model::Forest(vocabulary, forest) => forest.logits(&vocabulary.features(*query, form)),
        };
        queries
            .par_iter()
            .map(|query| (logits(query).iter().map(|logit| logit / self.temperature).collect(), false))
            .collect()
    }

    /// Whether a model that was read from a file can answer, with `labels` scores.
    pub fn is_sound(&self, labels: usize) -> bool {
        let fits = match &self.model {
            Model::Majority(logits) => logits.len() == labels,
            Model::Length(means) => means.len() == labels,
            Model::Linear(vocabulary, linear) => linear.is_sound(vocabulary.columns(), labels),
            Model::Forest(_, forest) => forest.is_sound(labels),
        };
        fits && labels > 0 && self.temperature > 0.0
    }
}
