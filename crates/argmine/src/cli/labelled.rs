//! The flags that `train` and `evaluate` share: where the labels are, and changes to a recipe.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use argmine_encoder::TokenPooling;
use argmine_learn::{ClaimSource, Columns, Dataset, Method, Recipe, Tuning};
use argmine_posts::{Options, Post};
use clap::Args;

use super::input::{Input, check_join, gather, plain_id};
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
    /// The column of the annotators' agreement, from 0 to 1 [default: `agreement` or `confidence`]
    #[arg(long, value_name = "COLUMN")]
    agreement_column: Option<String>,
    /// Leave out the posts with this label, such as `undecided`; may be repeated
    #[arg(long, value_name = "LABEL")]
    skip_label: Vec<String>,
    /// Take each post's text from these files, by its id
    #[arg(long, value_name = "INPUT")]
    texts: Vec<PathBuf>,
}

impl Labelling {
    pub fn columns(&self) -> Columns {
        let claim = match (&self.claim, &self.claim_column) {
            (Some(claim), _) => ClaimSource::Given(claim.clone()),
            (_, Some(column)) => ClaimSource::Column(column.clone()),
            _ if self.no_claim => ClaimSource::None,
            _ => ClaimSource::Found,
        };
        Columns {
            label: self.label_column.clone(),
            claim,
            topic: self.topic_column.clone(),
            agreement: self.agreement_column.clone(),
            skipped_labels: self.skip_label.clone(),
        }
    }

    /// The posts. Unless they are `textless`, they must have texts, or get them from `--texts`.
    pub fn posts(&self, paths: &[PathBuf], input: &Input, textless: bool) -> Result<Vec<Post>> {
        // A platform's own records keep only the fields that are asked for.
        let usual = ["label", "stance", "claim", "topic"].map(String::from);
        let named = [&self.label_column, &self.claim_column, &self.topic_column, &self.agreement_column];
        let options = input.options(named.into_iter().flatten().chain(&usual));
        let joining = !self.texts.is_empty();
        let own = Options {
            textless: textless || joining,
            text_column: options.text_column.clone().filter(|_| !joining),
            ..options
        };
        let (mut posts, totals) = gather(paths, &own)?;
        if joining {
            let (texts, other_totals) = gather(
                &self.texts,
                &Options { text_column: input.options([]).text_column, ..input.joined() },
            )?;
            check_join("--texts", [(&posts, &totals), (&texts, &other_totals)])?;
            let texts: HashMap<_, _> =
                texts.iter().filter(|post| post.has_text()).map(|post| (plain_id(&post.id), post)).collect();
            for post in &mut posts {
                let Some(found) = texts.get(plain_id(&post.id)) else { continue };
                (post.text, post.author) = (found.text.clone(), post.author.take().or(found.author.clone()));
            }
        }
        // Without texts, no two rows are copies.
        if textless && !posts.iter().any(Post::has_text) {
            posts.iter_mut().enumerate().for_each(|(index, post)| post.text = index.to_string());
        }
        Ok(posts)
    }

    pub fn read(&self, paths: &[PathBuf], input: &Input) -> Result<Dataset> {
        Ok(Dataset::new(&self.posts(paths, input, false)?, &self.columns())?)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Changing the recipe")]
pub struct Changes {
    /// The encoder to start from [default: a paper's own; the built-in stance model for stances on claims; else all-MiniLM-L6-v2]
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
    pub pooling: Option<Pooling>,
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
    /// For the CNN, a file of GloVe or word2vec vectors [default: the token embeddings of --base]
    #[arg(long, value_name = "FILE")]
    vectors: Option<PathBuf>,
    /// Any other setting of a recipe, such as `first_stage.margin=0.3`; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Values for five folds of the training posts to choose among, such as `learning_rate=2e-5,1e-4`; may be repeated
    #[arg(long, value_name = "KEY=VALUES")]
    search: Vec<String>,
}

/// The recipes in the values of a repeated flag, which commas divide too, except those of a list in brackets.
pub fn recipe_names(values: &[String]) -> Vec<String> {
    let mut depth = 0;
    let mut divides = |mark: char| {
        depth += i32::from(mark == '[') - i32::from(mark == ']');
        mark == ',' && depth == 0
    };
    values.iter().flat_map(|value| value.split(&mut divides).map(String::from).collect::<Vec<_>>()).collect()
}

/// In a comparison, the settings of a first stage or of a paper are for the recipes that have one.
fn has_table(recipe: &Recipe, setting: &str) -> bool {
    let tables = [("first_stage.", recipe.first_stage.is_some()), ("defaults.", recipe.defaults.is_some())];
    tables.iter().all(|&(table, is_there)| is_there || !setting.replace('-', "_").starts_with(table))
}

impl Changes {
    /// The named recipes, with the changes. A change that none of them can use is an error.
    pub fn apply(&self, names: &[String]) -> Result<Vec<Recipe>> {
        let recipes = names.iter().map(|name| self.changed(name)).collect::<Result<Vec<_>>>()?;
        for setting in &self.set {
            ensure!(setting.contains('='), "--set takes KEY=VALUE, not `{setting}`");
            ensure!(
                recipes.iter().any(|recipe| has_table(recipe, setting)),
                "no recipe here has the setting `{setting}`"
            );
        }
        ensure!(
            self.vectors.is_none() || recipes.iter().any(|recipe| recipe.method == Method::Cnn),
            "--vectors is for the `cnn` recipe"
        );
        Ok(recipes)
    }

    fn changed(&self, name: &str) -> Result<Recipe> {
        let (recipe, parts) = (Recipe::named(name)?, Recipe::parts(name));
        ensure!(
            !(self.frozen && parts.contains(&"lora") || self.lora && parts.contains(&"frozen")),
            "the recipe `{name}` contradicts --frozen or --lora"
        );
        let mut recipe = Recipe {
            vectors: self.vectors.clone().filter(|_| recipe.method == Method::Cnn).or(recipe.vectors),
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
        if let Some(stage) = &mut recipe.first_stage {
            stage.pooling = self.pooling.map_or(stage.pooling, Into::into);
            stage.epochs = self.epochs.unwrap_or(stage.epochs);
            stage.learning_rate = self.learning_rate.or(stage.learning_rate);
        }
        // What a recipe's name says of it stays true, whatever the flags.
        let named = parts.into_iter().filter(|part| part.contains('=') && !Path::new(part).is_file());
        for setting in
            self.set.iter().map(String::as_str).filter(|setting| setting.contains('=')).chain(named)
        {
            if has_table(&recipe, setting) {
                recipe = recipe.with(setting)?;
            }
        }
        for search in &self.search {
            let (key, values) =
                search.split_once('=').context("--search takes KEY=VALUES, such as epochs=2,4")?;
            let value = |value: &str| serde_json::from_str(value).unwrap_or_else(|_| value.trim().into());
            let values = serde_json::from_str(&format!("[{values}]"))
                .unwrap_or_else(|_| values.split(',').map(value).collect());
            recipe.search.insert(key.trim().replace('-', "_"), values);
        }
        recipe.check()?;
        Ok(recipe)
    }
}
