//! Running a recipe: holding posts out, training, calibrating and describing, the same for every method.

use std::path::Path;

use argmine_posts::filters::{self, Filter};
use argmine_posts::{Form, claim};

use crate::baseline::Baseline;
use crate::calibrate::{self, softmax};
use crate::classifier::Model;
use crate::evaluate::{Calibration, Confusion};
use crate::neural::{self, Cnn, Contrast};
use crate::work::Work;
use crate::{
    Classifier, Dataset, Description, Embedder, Error, HeldOut, Method, Recipe, Result, Runtime, digest,
    split,
};

/// With fewer posts than this, none are held out.
const FEWEST_TO_HOLD_OUT: usize = 50;

impl Recipe {
    /// Trains a classifier on `data` alone. `validation`, or else a part of `data`, chooses the checkpoint
    /// and calibrates. Checkpoints go to `work`, where the same call finds them after an interruption.
    pub fn fit(
        &self,
        data: &Dataset,
        validation: Option<&Dataset>,
        work: &Path,
        runtime: &Runtime,
    ) -> Result<Classifier> {
        self.fit_among(data, data, validation, Work(work), runtime)
    }

    /// The same for one fold. Only a first stage that runs once sees `all` the posts.
    pub(crate) fn fit_among(
        &self,
        all: &Dataset,
        data: &Dataset,
        validation: Option<&Dataset>,
        work: Work,
        runtime: &Runtime,
    ) -> Result<Classifier> {
        self.check()?;
        if self.method == Method::Embedding {
            return Err(Error::Invalid("the `embedding` recipe gives no classifier".into()));
        }
        let data_hash = Some(digest(data));
        let data = &if self.filters { data.passing_filters(runtime) } else { data.clone() };
        check_labels(data)?;
        let (recipe, search) = self.searched(data, work, runtime)?;
        let recipe = recipe.resolved();
        let (train, held_out) = recipe.divide(data, validation)?;
        let mut description = Description {
            labels: data.labels.clone(),
            takes_claim: Some(data.has_claims()),
            normalising: if runtime.normalise { Form::Social } else { Form::Raw },
            recipe: recipe.to_json(),
            search,
            training_posts: train.examples.len(),
            data_hash,
            ..Description::default()
        };
        let asked = [&train, &held_out].map(|data| affirmed(data, &description));
        let (model, first_stage) = recipe.learn(all, asked.each_ref(), &mut description, work, runtime)?;
        let mut classifier = Classifier { first_stage, ..Classifier::new(String::new(), description, model) };
        let temperature = classifier.measure(&held_out);
        let Classifier { model, description, .. } = &mut classifier;
        match model {
            Model::Network(network) => network.finish(temperature, runtime),
            Model::Cnn(cnn) => cnn.head.divide_logits(temperature),
            Model::Baseline(baseline) => {
                // A baseline is cheap enough to learn from the held-out posts too, once they have measured it.
                if validation.is_none() && !held_out.examples.is_empty() {
                    description.training_posts = data.examples.len();
                    **baseline = Baseline::fit(&recipe, &affirmed(data, description), description, runtime)?;
                }
                baseline.temperature = temperature;
            }
            Model::Ensemble(_) => unreachable!("no recipe makes an ensemble"),
        }
        classifier.fingerprint = digest(&classifier.description);
        Ok(classifier)
    }

    /// The model, and the encoder as any first stage left it.
    fn learn(
        &self,
        all: &Dataset,
        posts: [&Dataset; 2],
        description: &mut Description,
        work: Work,
        runtime: &Runtime,
    ) -> Result<(Model, Option<Embedder>)> {
        let model = match (self.method, &self.first_stage) {
            (_, Some(stage)) => {
                let folder = stage.run(self, if stage.once { all } else { posts[0] }, work, runtime)?;
                let second = Self { base: Some(folder.to_string_lossy().into()), ..self.clone() };
                let network = neural::fine_tune(&second, posts, description, work, runtime)?;
                let embedder = Embedder::load(&folder.to_string_lossy(), None, runtime)?;
                let Description { base, revision, .. } = embedder.description.clone();
                description.recipe["base"] = base.clone().into();
                (description.base, description.revision) = (base, revision);
                return Ok((Model::Network(network.into()), Some(embedder)));
            }
            (Method::FineTune, _) => {
                Model::Network(neural::fine_tune(self, posts, description, work, runtime)?.into())
            }
            (Method::Cnn, _) => Model::Cnn(Cnn::fit(self, posts, description, work, runtime)?.into()),
            _ => Model::Baseline(Baseline::fit(self, posts[0], description, runtime)?.into()),
        };
        Ok((model, None))
    }

    /// Trains an embedding model: the first stage alone if the recipe has one; otherwise, within each topic,
    /// posts of one label are drawn together.
    pub fn fit_embedder(&self, data: &Dataset, work: &Path, runtime: &Runtime) -> Result<Embedder> {
        self.check()?;
        let recipe = self.resolved();
        match &recipe.first_stage {
            Some(stage) => {
                check_labels(data)?;
                Embedder::load(
                    &stage.run(&recipe, data, Work(work), runtime)?.to_string_lossy(),
                    None,
                    runtime,
                )
            }
            None => neural::contrast(&recipe, Contrast::WithinTopics, data, Work(work), runtime),
        }
    }

    /// The encoder that this recipe's classifier would start from, pooled as that would pool it.
    pub fn encoder_of_classifier(&self, data: &Dataset, work: &Path, runtime: &Runtime) -> Result<Embedder> {
        let recipe = self.resolved();
        let encoder = match recipe.first_stage.is_some() || recipe.method == Method::Embedding {
            true => self.fit_embedder(data, work, runtime)?,
            false => neural::Opened::base_of(&recipe, runtime.inference(), runtime)?.embedder,
        };
        let pooling = recipe.pooling.unwrap_or(encoder.pooling.clone());
        encoder.pooled(pooling)
    }

    pub(crate) fn divide(&self, data: &Dataset, validation: Option<&Dataset>) -> Result<(Dataset, Dataset)> {
        let (train, held_out) = match validation {
            Some(validation) if validation.has_claims() != data.has_claims() => {
                return Err(Error::Invalid(
                    "of the training and the validation posts, only one set has claims".into(),
                ));
            }
            Some(validation) => (
                data.select(&split::apart_from(data, validation)),
                validation.clone().relabelled(&data.labels, "the training posts")?,
            ),
            None if self.hold_out == 0.0 || data.examples.len() < FEWEST_TO_HOLD_OUT => {
                (data.clone(), data.select(&[]))
            }
            None => {
                // The last fold is the last to be given a large family, or the only post of a label.
                let folds = split::stratified(data, self.hold_out.recip().round() as usize, self.seed);
                let fold = folds.last().expect("there are folds");
                (data.select(&fold.train), data.select(&fold.test))
            }
        };
        match train.examples.is_empty() {
            true => Err(Error::Invalid(
                "every training post is a near-copy of a validation post; validate on other posts".into(),
            )),
            false => Ok((train, held_out)),
        }
    }
}

fn check_labels(data: &Dataset) -> Result<()> {
    let (labels, posts) = (data.labels.len(), data.examples.len());
    if data.counts().iter().filter(|&&count| count > 0).count() < 2 {
        return Err(Error::Invalid("training needs posts of at least two labels".into()));
    }
    if labels > 50 && 2 * labels > posts {
        return Err(Error::Invalid(format!(
            "there are {labels} labels for {posts} posts; is --label-column right?"
        )));
    }
    Ok(())
}

impl Dataset {
    /// The posts that pass the claim-hashtag paper's filters. Says how many each filter caught.
    pub fn passing_filters(&self, runtime: &Runtime) -> Self {
        let mut claims: Vec<_> = self.examples.iter().map(|example| &example.claim).collect();
        claims.sort_unstable();
        claims.dedup();
        // One text beside two claims is no copy.
        let mut caught = vec![None; self.examples.len()];
        for claim in claims {
            let own: Vec<_> = (0..caught.len()).filter(|&post| self.examples[post].claim == *claim).collect();
            let posts: Vec<_> = own
                .iter()
                .map(|&post| (&*self.examples[post].text, self.examples[post].author.as_deref()))
                .collect();
            own.into_iter().zip(filters::catch(&posts)).for_each(|(post, filter)| caught[post] = filter);
        }
        let count = |filter: Filter| {
            format!("{}: {}", filter.meaning(), caught.iter().filter(|&&own| own == Some(filter)).count())
        };
        let passed: Vec<_> = (0..caught.len()).filter(|&post| caught[post].is_none()).collect();
        runtime.say(format!(
            "{} of {} posts pass the filters. Left out: {}.",
            passed.len(),
            caught.len(),
            Filter::ALL.map(count).join("; ")
        ));
        self.select(&passed)
    }
}

/// The data as the model will be asked about it: negated claims affirmed, and their labels mirrored.
fn affirmed(data: &Dataset, description: &Description) -> Dataset {
    let mut data = data.clone();
    let Some(sides) = description.mirrored_sides() else { return data };
    for example in &mut data.examples {
        let Some((claim, negated)) = example.claim.as_deref().map(claim::affirm) else { continue };
        example.claim = Some(claim);
        if let Some(target) = example.target.as_mut().filter(|_| negated) {
            target.swap(sides[0], sides[1]);
        }
        if let Some(side) = sides.iter().position(|&side| negated && side == example.label) {
            example.label = sides[1 - side];
        }
    }
    data
}

impl Classifier {
    /// Notes the scores on `held_out`, and returns the temperature that calibrates them.
    fn measure(&mut self, held_out: &Dataset) -> f32 {
        if held_out.examples.is_empty() {
            return 1.0;
        }
        let logits: Vec<_> = self.logits(&held_out.queries()).into_iter().map(|(logits, _)| logits).collect();
        let truths = held_out.truths();
        let temperature = calibrate::temperature(&logits, &truths);
        let cooled =
            |logits: &Vec<f32>| softmax(&logits.iter().map(|logit| logit / temperature).collect::<Vec<_>>());
        let scores: Vec<_> = logits.iter().map(cooled).collect();
        let confusion = Confusion::of_scores(&scores, &truths, self.labels().len());
        self.description.temperature = temperature;
        self.description.scores = Some(HeldOut {
            posts: truths.len(),
            macro_f1: confusion.macro_f1(),
            accuracy: confusion.accuracy(),
            calibration_error: Calibration::new(scores.iter().zip(truths)).error,
        });
        temperature
    }
}
