//! How to train: the settings, and their ranges.

mod named;

use std::collections::BTreeMap;
use std::path::PathBuf;

use argmine_encoder::Pooling;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, FirstStage, Result};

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
    /// Gradient-boosted trees, with XGBoost's default settings.
    Boosted,
    /// Kim's convolutional network over word vectors.
    Cnn,
}

/// What boosted trees read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Features {
    /// The count of each word.
    #[default]
    Unigrams,
    /// The counts of words and of pairs of neighbouring words.
    Bigrams,
    /// An encoder's vector.
    Embeddings,
}

/// A paper's settings. Each gives way to the recipe's own, and holds only where it suits.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Defaults {
    /// The encoder.
    pub base: String,
    /// The passes, unless the encoder is frozen.
    pub epochs: usize,
    /// The rate, where all the weights of that very encoder are trained.
    pub learning_rate: f32,
    /// The posts for each update, unless the encoder is frozen.
    pub batch_size: usize,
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
    /// The most tokens of a post that are read. The model's own limit caps it.
    pub max_tokens: Option<usize>,
    /// Passes that train the head alone, on vectors computed once, before the encoder is trained too.
    pub head_epochs: usize,
    /// The peak learning rate of those passes.
    pub head_learning_rate: f32,
    /// Whether two more encoders read the first half of the post and the rest.
    pub global_local: bool,
    /// Training of the encoder on augmented posts, before the classifier's.
    pub first_stage: Option<FirstStage>,
    /// Whether posts that the claim-hashtag paper's filters catch are left out of training.
    pub filters: bool,
    /// What boosted trees read.
    pub features: Features,
    /// For the CNN, a file of GloVe or word2vec vectors. By default the base's token embeddings.
    pub vectors: Option<PathBuf>,
    /// Values to try for some of these settings. Five folds of the training posts choose among them.
    pub search: BTreeMap<String, Vec<Value>>,
    /// The settings of the paper that the recipe follows.
    pub defaults: Option<Defaults>,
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
            max_tokens: None,
            head_epochs: 0,
            head_learning_rate: 5e-4,
            global_local: false,
            first_stage: None,
            filters: false,
            features: Features::Unigrams,
            vectors: None,
            search: BTreeMap::new(),
            defaults: None,
        }
    }
}

impl Recipe {
    /// The recipe with its [`Defaults`] taken up.
    pub(crate) fn resolved(&self) -> Self {
        let mut recipe = self.clone();
        let Some(defaults) = recipe.defaults.take().filter(|_| self.is_neural()) else { return recipe };
        let suits = *recipe.base.get_or_insert(defaults.base.clone()) == defaults.base;
        let rate = Some(defaults.learning_rate).filter(|_| suits && self.tuning != Some(Tuning::Lora));
        if let Some(stage) = &mut recipe.first_stage {
            stage.learning_rate = stage.learning_rate.or(rate);
        }
        if self.tuning != Some(Tuning::Frozen) {
            recipe.learning_rate = self.learning_rate.or(rate);
            recipe.epochs.get_or_insert(defaults.epochs);
            recipe.batch_size.get_or_insert(defaults.batch_size);
        }
        recipe
    }

    /// Whether it trains an encoder.
    pub fn is_neural(&self) -> bool {
        matches!(self.method, Method::FineTune | Method::Embedding)
    }

    /// Fails on a setting that is out of its range.
    pub fn check(&self) -> Result<()> {
        let positive = |value: f32| value.is_finite() && value > 0.0;
        let sizes = self.hidden.iter().flatten();
        self.first_stage.as_ref().map(FirstStage::check).transpose()?;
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
            (self.max_tokens.is_none_or(|tokens| tokens >= 8), "max_tokens must be at least 8"),
            (self.head_epochs <= 10_000, "head_epochs must be at most 10000"),
            (positive(self.head_learning_rate), "head_learning_rate must be above 0"),
            (self.first_stage.is_none() || self.is_neural(), "only an encoder can have a first stage"),
            (
                !self.global_local || self.method == Method::FineTune,
                "only a fine-tuned encoder can be global-local",
            ),
            (self.vectors.is_none() || self.method == Method::Cnn, "only the `cnn` method reads vectors"),
            (
                self.search
                    .values()
                    .try_fold(1usize, |count, values| count.checked_mul(values.len()))
                    .is_some_and(|count| (1..=100).contains(&count)),
                "a search must have from 1 to 100 combinations",
            ),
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
