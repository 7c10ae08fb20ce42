//! The one type behind every model that labels posts.

use std::path::Path;

use argmine_posts::{Form, claim};

use crate::baseline::Baseline;
use crate::calibrate::{best, softmax};
use crate::ensemble::Ensemble;
use crate::neural::{Cnn, Network, Opened};
use crate::{Dataset, Description, Embedder, Error, Result, Runtime, Stance, digest};

/// A post, and the claim to judge it by if the model takes one.
#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    /// The post's text.
    pub text: &'a str,
    /// The claim.
    pub claim: Option<&'a str>,
}

impl<'a> From<&'a str> for Query<'a> {
    fn from(text: &'a str) -> Self {
        Self { text, claim: None }
    }
}

/// A classifier's answer for one post.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// The probability of each label.
    pub scores: Vec<f32>,
    /// Whether the post was cut to the model's limit.
    pub cut: bool,
}

impl Prediction {
    /// The position of the likeliest label.
    pub fn label(&self) -> usize {
        best(&self.scores)
    }
}

pub(crate) enum Model {
    Network(Box<Network>),
    Cnn(Box<Cnn>),
    Baseline(Box<Baseline>),
    Ensemble(Ensemble),
}

/// A trained model that labels posts.
pub struct Classifier {
    /// What it is.
    pub description: Description,
    /// The same for two classifiers only if they give the same answers.
    pub fingerprint: String,
    pub(crate) model: Model,
    /// Of a model that was just trained, the encoder as its first stage left it.
    pub(crate) first_stage: Option<Embedder>,
}

impl Classifier {
    /// The main files that [`save`](Self::save) may write.
    pub const FILES: [&str; 6] = [
        "argmine.json",
        "README.md",
        "config.json",
        "model.safetensors",
        "adapter.safetensors",
        Baseline::FILE,
    ];

    pub(crate) fn new(fingerprint: String, description: Description, model: Model) -> Self {
        Self { description, fingerprint, model, first_stage: None }
    }

    /// Loads a built-in model, a folder, or a sequence classifier from the hub.
    pub fn load(model: &str, runtime: &Runtime) -> Result<Self> {
        let folder = Path::new(model);
        let Some(file) =
            [Baseline::FILE, Cnn::FILE, Ensemble::FILE].into_iter().find(|file| folder.join(file).is_file())
        else {
            let opened = Opened::new(model, runtime.inference(), runtime)?;
            let (description, fingerprint) =
                (opened.embedder.description.clone(), opened.embedder.fingerprint.clone());
            return Ok(Self::new(
                fingerprint,
                description,
                Model::Network(Network::read(opened, model)?.into()),
            ));
        };
        let mut description = Opened::description_in(folder)?;
        if !runtime.normalise {
            description.normalising = Form::Raw;
        }
        let stamp = folder.join(file).metadata().ok().map(|about| (about.len(), about.modified().ok()));
        let fingerprint =
            digest(&(env!("CARGO_PKG_VERSION"), &description, stamp, format!("{:?}", runtime.inference())));
        let model = match file {
            Ensemble::FILE => return Ensemble::read(folder, description, runtime),
            Cnn::FILE => Model::Cnn(Cnn::read(folder, description.labels.len())?.into()),
            _ => Model::Baseline(Baseline::read(folder, description.labels.len(), runtime)?.into()),
        };
        Ok(Self::new(fingerprint, description, model))
    }

    /// Writes the model to `folder`, and the encoder of a first stage to `embedding` in it.
    pub fn save(&self, folder: &Path) -> Result<()> {
        match &self.model {
            Model::Network(network) => network.save(folder, self.labels())?,
            Model::Cnn(cnn) => cnn.save(folder)?,
            Model::Baseline(baseline) => baseline.save(folder)?,
            Model::Ensemble(ensemble) => ensemble.save(folder)?,
        }
        self.first_stage.as_ref().map(|embedder| embedder.save(&folder.join("embedding"))).transpose()?;
        self.description.save(folder)
    }

    /// The labels, in the order of the scores.
    pub fn labels(&self) -> &[String] {
        &self.description.labels
    }

    /// Whether it is one of the [baselines](crate::Method), which train no network.
    pub fn is_baseline(&self) -> bool {
        matches!(self.model, Model::Baseline(_))
    }

    /// Whether it, or a member of it, learnt from exactly these posts.
    pub fn was_trained_on(&self, posts: &Dataset) -> bool {
        match &self.model {
            Model::Ensemble(ensemble) if ensemble.members().any(|member| member.was_trained_on(posts)) => {
                true
            }
            _ => self.description.data_hash == Some(digest(posts)),
        }
    }

    /// Fails if the model needs a claim and will get none, or the other way round.
    pub fn check_claim(&self, given: bool) -> Result<()> {
        match (self.description.takes_claim, given) {
            (Some(true), false) => Err(Error::Invalid(
                "this model judges a post by a claim; give --claim or --claim-column".into(),
            )),
            (Some(false), true) => {
                Err(Error::Invalid("this model reads posts alone, so it cannot judge them by a claim".into()))
            }
            _ => Ok(()),
        }
    }

    /// The probabilities for each query, on all cores. A negated claim gives its affirmation's, mirrored.
    pub fn predict(&self, queries: &[Query]) -> Vec<Prediction> {
        let independent = matches!(&self.model, Model::Network(network) if network.embedder.encoder.config.independent_labels);
        let probabilities = |logits: Vec<f32>| match independent {
            true => logits.into_iter().map(|logit| 1.0 / (1.0 + (-logit).exp())).collect(),
            false => softmax(&logits),
        };
        self.logits(queries)
            .into_iter()
            .map(|(logits, cut)| Prediction { scores: probabilities(logits), cut })
            .collect()
    }

    pub(crate) fn logits(&self, queries: &[Query]) -> Vec<(Vec<f32>, bool)> {
        let sides = self.description.mirrored_sides();
        let affirmed: Vec<_> =
            queries.iter().map(|query| sides.and(query.claim).map(claim::affirm)).collect();
        let asked = queries.iter().zip(&affirmed).map(|(query, affirmed)| match affirmed {
            Some((claim, _)) => Query { claim: Some(claim), ..*query },
            None => *query,
        });
        let asked: Vec<_> = asked.collect();
        let mut answers = match &self.model {
            Model::Network(network) => network.logits(&asked),
            Model::Cnn(cnn) => cnn.logits(&asked, self.description.normalising),
            Model::Baseline(baseline) => baseline.logits(&asked, self.description.normalising),
            Model::Ensemble(ensemble) => {
                let logits = |Prediction { scores, cut }| {
                    (scores.into_iter().map(|score| (score + f32::MIN_POSITIVE).ln()).collect(), cut)
                };
                ensemble.predict(&asked).into_iter().map(logits).collect()
            }
        };
        for ((logits, _), affirmed) in answers.iter_mut().zip(affirmed) {
            if let (Some([one, other]), Some((_, true))) = (sides, affirmed) {
                logits.swap(one, other);
            }
        }
        answers
    }
}

impl Description {
    /// The labels that a negated claim swaps. A model that reads raw text reads claims raw too.
    pub(crate) fn mirrored_sides(&self) -> Option<[usize; 2]> {
        Stance::sides(&self.labels).filter(|_| self.normalising != Form::Raw)
    }
}
