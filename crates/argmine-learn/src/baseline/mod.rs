//! Models that train no encoder. Their settings are scikit-learn's and XGBoost's defaults.

mod boosted;
mod features;
mod forest;
mod lbfgs;
mod linear;
mod tree;

use std::path::Path;

use argmine_encoder::TokenPooling;
use argmine_encoder::files::{read_json, write_json};
use argmine_posts::Form;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::boosted::Booster;
use self::features::{Counts, Vocabulary};
use self::forest::Forest;
use self::linear::Linear;
use crate::neural::Opened;
use crate::{Dataset, Description, Embedder, Error, Features, Method, Query, Recipe, Result, Runtime};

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
    /// Where trees read vectors, the encoder of those.
    #[serde(skip)]
    embedder: Option<Embedder>,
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
    Boosted(Counts, Booster),
    BoostedOnVectors(Booster),
}

impl Samples {
    fn new(rows: Vec<Sparse>, columns: usize, data: &Dataset, recipe: &Recipe) -> Self {
        let weight = |count: usize| match recipe.class_weights {
            Some(true) => rows.len() as f64 / (data.labels.len() * count.max(1)) as f64,
            _ => 1.0,
        };
        Self {
            weights: data.counts().into_iter().map(weight).collect(),
            rows,
            columns,
            truths: data.truths(),
        }
    }
}

/// Each post's vector, and whether the post was cut.
fn vectors(embedder: &Embedder, queries: &[Query]) -> (Vec<Sparse>, Vec<bool>) {
    let tokens = embedder.tokenize(queries);
    let rows = embedder.vectors(&tokens).into_iter().map(|vector| (0..).zip(vector).collect());
    rows.zip(tokens.iter().map(|tokens| tokens.cut)).unzip()
}

impl Baseline {
    pub const FILE: &str = "baseline.json";

    pub fn fit(
        recipe: &Recipe,
        data: &Dataset,
        description: &mut Description,
        runtime: &Runtime,
    ) -> Result<Self> {
        let (counts, queries, form) = (data.counts(), data.queries(), description.normalising);
        let weighted = || {
            let vocabulary = Vocabulary::fit(&queries, form, recipe.tweet_features);
            let rows = queries.par_iter().map(|&query| vocabulary.features(query, form)).collect();
            (Samples::new(rows, vocabulary.columns(), data, recipe), vocabulary)
        };
        let linear = |fit: fn(&Samples) -> Linear| {
            let (samples, vocabulary) = weighted();
            Model::Linear(vocabulary, fit(&samples))
        };
        let mut embedder = None;
        let model = match recipe.method {
            Method::Majority => Model::Majority(
                counts.iter().map(|&count| (count as f32 / queries.len() as f32).max(1e-9).ln()).collect(),
            ),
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
                let (samples, vocabulary) = weighted();
                Model::Forest(vocabulary, Forest::fit(&samples, recipe.seed))
            }
            Method::Boosted if recipe.features == Features::Embeddings => {
                let base = Opened::base_of(recipe, runtime.inference(), runtime)?;
                let pooling = recipe.pooling.clone().unwrap_or(TokenPooling::Mean.into());
                (description.base, description.revision) = (Some(base.name), base.revision);
                let embedder = embedder.insert(base.embedder.pooled(pooling)?);
                Model::BoostedOnVectors(Booster::fit(&Samples::new(
                    vectors(embedder, &queries).0,
                    embedder.width(),
                    data,
                    recipe,
                )))
            }
            Method::Boosted => {
                let counts = Counts::fit(&queries, form, recipe.features == Features::Bigrams);
                let rows = queries.par_iter().map(|&query| counts.features(query, form)).collect();
                let booster = Booster::fit(&Samples::new(rows, counts.terms.len(), data, recipe));
                Model::Boosted(counts, booster)
            }
            Method::FineTune | Method::Embedding | Method::Cnn => unreachable!("a network is no baseline"),
        };
        description.recipe["base"] = description.base.clone().into();
        Ok(Self { temperature: 1.0, model, embedder })
    }

    pub fn read(folder: &Path, labels: usize, runtime: &Runtime) -> Result<Self> {
        let mut baseline: Self = read_json(&folder.join(Self::FILE))?;
        let fits = match &baseline.model {
            Model::Majority(logits) => logits.len() == labels,
            Model::Length(means) => means.len() == labels,
            Model::Linear(vocabulary, linear) => linear.is_sound(vocabulary.columns(), labels),
            Model::Forest(_, forest) => forest.is_sound(labels),
            Model::Boosted(_, booster) => booster.is_sound(labels),
            Model::BoostedOnVectors(booster) => {
                baseline.embedder =
                    Some(Embedder::load(&folder.join("embedding").to_string_lossy(), None, runtime)?);
                booster.is_sound(labels)
            }
        };
        match fits && labels > 0 && baseline.temperature > 0.0 {
            true => Ok(baseline),
            false => Err(Error::file(&folder.join(Self::FILE), "is damaged, or does not match argmine.json")),
        }
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        self.embedder.as_ref().map(|embedder| embedder.save(&folder.join("embedding"))).transpose()?;
        Ok(write_json(&folder.join(Self::FILE), self)?)
    }

    pub fn logits(&self, queries: &[Query], form: Form) -> Vec<(Vec<f32>, bool)> {
        let (vectors, cut) =
            self.embedder.as_ref().map(|embedder| vectors(embedder, queries)).unwrap_or_default();
        let answer = |(post, &query): (usize, &Query)| {
            let logits = match &self.model {
                Model::Majority(logits) => logits.clone(),
                Model::Length(means) => {
                    let length = query.text.chars().count() as f32;
                    means
                        .iter()
                        .map(|mean| mean.map_or(-1e9, |mean| -(mean - length).abs() / 100.0))
                        .collect()
                }
                Model::Linear(vocabulary, linear) => linear.logits(&vocabulary.features(query, form)),
                Model::Forest(vocabulary, forest) => forest.logits(&vocabulary.features(query, form)),
                Model::Boosted(counts, booster) => booster.logits(&counts.features(query, form)),
                Model::BoostedOnVectors(booster) => booster.logits(&vectors[post]),
            };
            (logits.iter().map(|logit| logit / self.temperature).collect(), cut.get(post) == Some(&true))
        };
        queries.par_iter().enumerate().map(answer).collect()
    }
}
