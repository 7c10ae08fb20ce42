//! Running a recipe: holding posts out, training, calibrating and describing, the same for every method.

use std::path::Path;

use argmine_posts::{Form, claim};

use crate::baseline::Baseline;
use crate::calibrate::{self, softmax};
use crate::classifier::Model;
use crate::evaluate::{Calibration, Confusion};
use crate::{
    Classifier, Dataset, Description, Embedder, Error, HeldOut, Method, Recipe, Result, Runtime, digest,
    neural, split,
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
        self.check()?;
        if self.method == Method::Embedding {
            return Err(Error::Invalid("the `embedding` recipe gives no classifier".into()));
        }
        if data.counts().iter().filter(|&&count| count > 0).count() < 2 {
            return Err(Error::Invalid("training needs posts of at least two labels".into()));
        }
        if data.labels.len() > 50 && 2 * data.labels.len() > data.examples.len() {
            let (labels, posts) = (data.labels.len(), data.examples.len());
            return Err(Error::Invalid(format!(
                "there are {labels} labels for {posts} posts; is --label-column right?"
            )));
        }
        let (train, held_out) = self.divide(data, validation)?;
        let description = Description {
            labels: data.labels.clone(),
            takes_claim: Some(data.has_claims()),
            normalising: if runtime.normalise { Form::Social } else { Form::Raw },
            recipe: serde_json::to_value(self).expect("a recipe is plain data"),
            training_posts: train.examples.len(),
            data_hash: Some(digest(data)),
            ..Description::default()
        };
        let baseline = |data: &Dataset| {
            Model::Baseline(Baseline::fit(self, &affirmed(data, &description), description.normalising))
        };
        let mut classifier = match self.is_neural() {
            true => {
                let [train, held_out] = [&train, &held_out].map(|data| affirmed(data, &description));
                neural::fine_tune(self, &train, &held_out, description.clone(), work, runtime)?
            }
            false => Classifier {
                description: description.clone(),
                fingerprint: String::new(),
                model: baseline(&train),
            },
        };
        let temperature = classifier.measure(&held_out);
        // A baseline is cheap enough to learn from the held-out posts too, once they have measured it.
        if !self.is_neural() && validation.is_none() {
            (classifier.model, classifier.description.training_posts) = (baseline(data), data.examples.len());
        }
        match &mut classifier.model {
            Model::Network(network) => network.finish(temperature, runtime),
            Model::Baseline(baseline) => baseline.temperature = temperature,
        }
        classifier.fingerprint = digest(&classifier.description);
        Ok(classifier)
    }

    /// Trains an embedding model: within each topic, posts of one label are drawn together.
    pub fn fit_embedder(&self, data: &Dataset, work: &Path, runtime: &Runtime) -> Result<Embedder> {
        self.check()?;
        neural::contrast(self, data, work, runtime)
    }

    fn divide(&self, data: &Dataset, validation: Option<&Dataset>) -> Result<(Dataset, Dataset)> {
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

/// The data as the model will be asked about it: negated claims affirmed, and their labels mirrored.
fn affirmed(data: &Dataset, description: &Description) -> Dataset {
    let mut data = data.clone();
    let Some(sides) = description.mirrored_sides() else { return data };
    for example in &mut data.examples {
        let Some((claim, negated)) = example.claim.as_deref().map(claim::affirm) else { continue };
        example.claim = Some(claim);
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
