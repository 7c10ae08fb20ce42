//! WRAP's first stage: training the encoder on augmented golden posts, before any classifier.

use std::path::PathBuf;

use argmine_encoder::{TokenPooling, hub};
use serde::{Deserialize, Serialize};

use crate::augment::Augmentation;
use crate::neural::{self, Contrast, Opened};
use crate::work::Work;
use crate::{Dataset, Description, Embedder, Error, Recipe, Result, Runtime, Tuning, digest, split};

/// What a first stage lowers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Loss {
    /// The contrastive loss over pairs of posts.
    #[default]
    Contrastive,
    /// Cross-entropy, through a head that is then dropped.
    CrossEntropy,
}

/// The settings of a first stage.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FirstStage {
    /// What it lowers.
    pub loss: Loss,
    /// The cosine distance to which posts of different labels are pushed.
    pub margin: f32,
    /// Which tokens make a post's vector.
    pub pooling: TokenPooling,
    /// Passes over the posts.
    pub epochs: usize,
    /// The peak learning rate.
    pub learning_rate: Option<f32>,
    /// Posts for each update. The contrastive loss is over all their pairs.
    pub batch_size: usize,
    /// Whether it learns from augmented copies, not from the posts themselves.
    pub augment: bool,
    /// How the copies are made.
    pub augmentation: Augmentation,
    /// The share of the golden posts that it learns from.
    pub share: f32,
    /// Whether, in an evaluation, it learns once from the posts of every fold, tested ones included.
    pub once: bool,
    /// A topic that it then leaves out.
    pub without_topic: Option<String>,
}

impl Default for FirstStage {
    fn default() -> Self {
        Self {
            loss: Loss::Contrastive,
            margin: 0.5,
            pooling: TokenPooling::Mean,
            epochs: 5,
            learning_rate: None,
            batch_size: 32,
            augment: true,
            augmentation: Augmentation::default(),
            share: 1.0,
            without_topic: None,
            once: false,
        }
    }
}

impl FirstStage {
    pub(crate) fn check(&self) -> Result<()> {
        if !(self.margin > 0.0 && self.margin <= 2.0 && self.share > 0.0 && self.share <= 1.0) {
            return Err(Error::Invalid(
                "in the recipe, margin must be above 0 and at most 2, and share above 0 and at most 1".into(),
            ));
        }
        self.augmentation.check().and(self.training(&Recipe::default()).check())
    }

    /// How the encoder of the classifier's `recipe` is trained in this stage.
    fn training(&self, recipe: &Recipe) -> Recipe {
        Recipe {
            base: recipe.base.clone(),
            tuning: recipe.tuning.filter(|&tuning| tuning == Tuning::Lora),
            rank: recipe.rank,
            pooling: Some(self.pooling.into()),
            epochs: Some(self.epochs),
            learning_rate: self.learning_rate,
            batch_size: Some(self.batch_size),
            dropout: recipe.dropout,
            max_tokens: recipe.max_tokens,
            seed: recipe.seed,
            ..Recipe::default()
        }
    }

    /// Trains the encoder of `recipe` on `data`, unless `work` has it already, and returns its folder there.
    pub(crate) fn run(
        &self,
        recipe: &Recipe,
        data: &Dataset,
        work: Work,
        runtime: &Runtime,
    ) -> Result<PathBuf> {
        let training = self.training(recipe);
        let base = Opened::base_of(&training, runtime.training(), runtime)?.embedder.fingerprint;
        let name =
            digest(&(self, &training, data, base, format!("{:?}", runtime.precision)))[..16].to_owned();
        let folder = if self.once { work.0.join("once") } else { work.stages() }.join(name);
        if !folder.join(hub::DESCRIPTION).exists() {
            let posts = self.posts(recipe, data, work, runtime)?;
            let mut embedder = match self.loss {
                Loss::Contrastive => neural::contrast(
                    &training,
                    Contrast::Pairs { margin: self.margin },
                    &posts,
                    work,
                    runtime,
                )?,
                Loss::CrossEntropy => classify(&training, &posts, work, runtime)?,
            };
            embedder.description.recipe["first_stage"] = recipe.to_json()["first_stage"].take();
            embedder.save(&folder)?;
        }
        Ok(folder)
    }

    /// The posts that the stage learns from.
    fn posts(&self, recipe: &Recipe, data: &Dataset, work: Work, runtime: &Runtime) -> Result<Dataset> {
        let golden = data.golden()?;
        let (all, agreed) = (data.examples.len(), golden.examples.len());
        let golden = match self.without_topic.as_ref().filter(|_| self.once) {
            Some(topic) => split::by_topic(&golden, topic)?.1,
            None => golden,
        };
        let mut posts = golden.select(&split::share(&golden, self.share, recipe.seed).0);
        let leak = if self.once {
            " As in the paper, they include posts that are tested on, which may flatter the scores."
        } else {
            ""
        };
        runtime.say(format!(
            "First stage: learning from {} posts. Of all {all}, golden: {agreed}.{leak}",
            posts.examples.len()
        ));
        if self.augment {
            let augmentation = self.augmentation.for_base(recipe.base.as_deref(), runtime)?;
            let topical: Vec<_> =
                data.examples.iter().map(|example| (&*example.text, example.topic.as_deref())).collect();
            let copies = augmentation.apply(
                &posts.texts(),
                &augmentation.topic_words(&topical),
                recipe.seed,
                work.0,
                runtime,
            )?;
            posts.examples.iter_mut().zip(copies).for_each(|(example, copy)| example.text = copy);
        }
        posts.examples.iter_mut().for_each(|example| example.claim = None);
        Ok(posts)
    }
}

fn classify(recipe: &Recipe, posts: &Dataset, work: Work, runtime: &Runtime) -> Result<Embedder> {
    let network =
        neural::fine_tune(recipe, [posts, &posts.select(&[])], &mut Description::default(), work, runtime)?;
    Ok(network.embedder.finished(posts, runtime))
}

impl Dataset {
    /// The posts on which all annotators agreed; all the posts, where agreement is not recorded.
    pub fn golden(&self) -> Result<Self> {
        if let Some(odd) = self.examples.iter().find(|example| example.agreement.is_some_and(f32::is_nan)) {
            return Err(odd.place.error("the column `agreement` or `confidence` is not a share from 0 to 1; mend it, or rename it to use every post").into());
        }
        let is_recorded = self.examples.iter().any(|example| example.agreement.is_some());
        let golden = self.filtered(|example| !is_recorded || example.agreement == Some(1.0));
        match golden.examples.is_empty() {
            true => Err(Error::Invalid("no post is golden: none has 1 in the column `agreement` or `confidence`; rename it to use every post".into())),
            false => Ok(golden),
        }
    }
}
