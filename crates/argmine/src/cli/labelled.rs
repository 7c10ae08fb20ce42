//! The flags that `train` and `evaluate` share: where the labels are, and changes to a recipe.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use argmine_encoder::TokenPooling;
use argmine_learn::{ClaimSource, Columns, Dataset, Recipe, Tuning};
use argmine_posts::Options;
use clap::Args;

use super::input::{Input, gather};
use super::runtime::Pooling;

#[derive(Args)]
#[command(next_help_heading = "Labels")]
pub struct Labelling {
    /// The column of the labels
    #[arg(long, value_name = "COLUMN")]
    label_column: Option<String>,
    /// The claim that every label is about
    #[arg(long, group = "claims")]
    claim: Option<String>,
    /// The column of the claim that each label is about [default: `claim`, if there is one]
    #[arg(long, value_name = "COLUMN", group = "claims")]
    claim_column: Option<String>,
    /// Read each post alone, even if there is a column of claims
    #[arg(long, group = "claims")]
    no_claim: bool,
    /// The column of the topics
    #[arg(long, value_name = "COLUMN")]
    pub topic_column: Option<String>,
}

impl Labelling {
    pub fn columns(&self) -> Columns {
        let claim = match (&self.claim, &self.claim_column) {
            (Some(claim), _) => ClaimSource::Given(claim.clone()),
            (_, Some(column)) => ClaimSource::Column(column.clone()),
            _ if self.no_claim => ClaimSource::None,
            _ => ClaimSource::Found,
        };
        Columns { label: self.label_column.clone(), claim, topic: self.topic_column.clone() }
    }

    pub fn options(&self, input: &Input) -> Options {
        // A platform's own records keep only the fields that are asked for.
        let usual = ["label", "stance", "claim", "topic"].map(String::from);
        input.options(
            [&self.label_column, &self.claim_column, &self.topic_column].into_iter().flatten().chain(&usual),
        )
    }

    pub fn read(&self, paths: &[PathBuf], input: &Input) -> Result<Dataset> {
        Ok(Dataset::new(&gather(paths, &self.options(input))?.0, &self.columns())?)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Changing the recipe")]
pub struct Changes {
    /// The encoder to start from [default: the built-in stance model for stances on claims, else all-MiniLM-L6-v2]
    #[arg(long, value_name = "MODEL")]
    base: Option<String>,
    /// Train the head alone
    #[arg(long, group = "tuning")]
    frozen: bool,
    /// Train a low-rank correction in place of the encoder's weights
    #[arg(long, group = "tuning")]
    lora: bool,
    /// Which tokens make a post's vector
    #[arg(long)]
    pooling: Option<Pooling>,
    /// Passes over the posts [default: chosen by their number]
    #[arg(long)]
    epochs: Option<usize>,
    /// The peak learning rate [default: chosen by the encoder's size]
    #[arg(long, value_name = "RATE")]
    learning_rate: Option<f32>,
    /// Posts for each update [default: 32, or 16 for under 1,000 posts]
    #[arg(long, value_name = "POSTS")]
    batch_size: Option<usize>,
    /// Make each label count equally, however rare
    #[arg(long)]
    class_weights: bool,
    /// Give the TF-IDF baselines no counts of emoji, links and hashtags
    #[arg(long)]
    words_only: bool,
    /// The seed of everything random [default: 0]
    #[arg(long)]
    seed: Option<u64>,
}

impl Changes {
    pub fn apply(&self, name: &str) -> Result<Recipe> {
        let recipe = Recipe::named(name)?;
        ensure!(
            !(self.frozen && name == "lora" || self.lora && name == "frozen"),
            "the recipe `{name}` contradicts --frozen or --lora"
        );
        let recipe = Recipe {
            base: self.base.clone().or(recipe.base),
            tuning: self
                .frozen
                .then_some(Tuning::Frozen)
                .or(self.lora.then_some(Tuning::Lora))
                .or(recipe.tuning),
            pooling: self.pooling.map(|pooling| TokenPooling::from(pooling).into()).or(recipe.pooling),
            epochs: self.epochs.or(recipe.epochs),
            learning_rate: self.learning_rate.or(recipe.learning_rate),
            batch_size: self.batch_size.or(recipe.batch_size),
            class_weights: self.class_weights.then_some(true).or(recipe.class_weights),
            tweet_features: !self.words_only && recipe.tweet_features,
            seed: self.seed.unwrap_or(recipe.seed),
            ..recipe
        };
        recipe.check()?;
        Ok(recipe)
    }
}
