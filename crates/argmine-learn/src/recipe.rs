//! How to train: a few named recipes, or a TOML file with the same fields.

use std::path::Path;

use argmine_encoder::Pooling;
use argmine_encoder::files::read_text;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The kind of model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// An encoder with a head, under cross-entropy.
    #[default]
    FineTune,
    /// An encoder alone, which learns to put a topic's posts close together if they share a label.
    Embedding,
    /// Always the commonest label.
    Majority,
    /// The label whose posts are nearest in mean length.
    Length,
    /// Logistic regression on TF-IDF.
    Logistic,
    /// A linear support vector machine on TF-IDF.
    Svm,
    /// Multinomial naive Bayes on TF-IDF.
    NaiveBayes,
    /// A random forest on TF-IDF.
    Forest,
}

/// Which of an encoder's weights are trained.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tuning {
    /// All.
    Full,
    /// A low-rank correction to each linear layer.
    Lora,
    /// None: only the head learns.
    Frozen,
}

/// Labelled posts in, a classifier out. What is left as `None` is chosen to suit the data and the base.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    /// The kind of model.
    pub method: Method,
    /// The encoder to start from.
    pub base: Option<String>,
    /// Which of its weights are trained.
    pub tuning: Option<Tuning>,
    /// The rank of LoRA's corrections.
    pub rank: usize,
    /// How its states become a vector.
    pub pooling: Option<Pooling>,
    /// The widths of the head's hidden layers. By default one, as wide as the encoder.
    pub hidden: Option<Vec<usize>>,
    /// Passes over the data.
    pub epochs: Option<usize>,
    /// The peak learning rate.
    pub learning_rate: Option<f32>,
    /// Posts for each update. A large batch is accumulated in parts, so memory does not grow with it.
    pub batch_size: Option<usize>,
    /// The share of updates over which the learning rate rises. It then falls in a line to zero.
    pub warm_up: f32,
    /// AdamW's weight decay.
    pub weight_decay: f32,
    /// The greatest length of a gradient.
    pub clip: f32,
    /// Dropout. By default the base's own.
    pub dropout: Option<f32>,
    /// Whether each label counts equally in the loss, however rare. By default only when adapting a
    /// built-in model, where a few labels would otherwise pull every post to the commonest.
    pub class_weights: Option<bool>,
    /// Without a validation set, the share of posts held out to choose a checkpoint and to calibrate.
    pub hold_out: f32,
    /// Whether TF-IDF is joined by the counts of emoji, links and hashtags.
    pub tweet_features: bool,
    /// The seed of everything random.
    pub seed: u64,
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            method: Method::FineTune,
            base: None,
            tuning: None,
            rank: 16,
            pooling: None,
            hidden: None,
            epochs: None,
            learning_rate: None,
            batch_size: None,
            warm_up: 0.1,
            weight_decay: 0.01,
            clip: 1.0,
            dropout: None,
            class_weights: None,
            hold_out: 0.1,
            tweet_features: true,
            seed: 0,
        }
    }
}

impl Recipe {
    /// The names that [`named`](Self::named) knows.
    pub const NAMES: &str =
        "fine-tune, lora, frozen, embedding, majority, length, logistic, svm, naive-bayes, forest";

    /// The recipe of this name, or in this TOML file.
    pub fn named(name: &str) -> Result<Self> {
        if let Ok(method) = serde_json::from_value(name.into()) {
            return Ok(Self { method, ..Self::default() });
        }
        if let Ok(tuning) = serde_json::from_value(name.into()) {
            return Ok(Self { tuning: Some(tuning), ..Self::default() });
        }
        let path = Path::new(name);
        if !path.is_file() {
            return Err(Error::Invalid(format!(
                "the recipe `{name}` is neither a TOML file nor one of {}",
                Self::NAMES
            )));
        }
        toml::from_str(&read_text(path)?).map_err(|cause| Error::file(path, cause))
    }

    /// Whether it trains an encoder.
    pub fn is_neural(&self) -> bool {
        matches!(self.method, Method::FineTune | Method::Embedding)
    }

    /// Fails on a setting that is out of its range.
    pub fn check(&self) -> Result<()> {
        let positive = |value: f32| value.is_finite() && value > 0.0;
        let sizes = self.hidden.iter().flatten();
        let rules = [
            (
                self.epochs.is_none_or(|epochs| (1..=10_000).contains(&epochs)),
                "epochs must be from 1 to 10000",
            ),
            (self.batch_size != Some(0), "batch_size must be at least 1"),
            (self.learning_rate.is_none_or(positive), "learning_rate must be above 0"),
            ((1..=1024).contains(&self.rank), "rank must be from 1 to 1024"),
            (
                sizes.clone().count() <= 8 && sizes.clone().all(|size| (1..=8192).contains(size)),
                "hidden takes up to 8 widths from 1 to 8192",
            ),
            ((0.0..=1.0).contains(&self.warm_up), "warm_up must be from 0 to 1"),
            ((0.0..=1.0).contains(&self.weight_decay), "weight_decay must be from 0 to 1"),
            (self.clip > 0.0, "clip must be above 0"),
            (self.dropout.is_none_or(|rate| (0.0..1.0).contains(&rate)), "dropout must be from 0 to below 1"),
            (
                self.hold_out == 0.0 || (0.01..=0.5).contains(&self.hold_out),
                "hold_out must be 0, or from 0.01 to 0.5",
            ),
            (
                self.method != Method::Embedding || self.tuning != Some(Tuning::Frozen),
                "a frozen embedding model has nothing to train",
            ),
        ];
        rules
            .iter()
            .find(|(kept, _)| !kept)
            .map_or(Ok(()), |(_, rule)| Err(Error::Invalid(format!("in the recipe, {rule}"))))
    }
}
