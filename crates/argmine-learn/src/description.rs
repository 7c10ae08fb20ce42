//! `argmine.json`, in which a model describes itself, and the card that is made from it.

use std::path::Path;

use argmine_encoder::files::{write_json, write_text};
use argmine_encoder::{Pooling, hub};
use argmine_posts::Form;
use minijinja::value::Serde;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, Result};

const FORMAT: u32 = 2;

/// What a model is, and how it came to be.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Description {
    /// The version of the folder's format.
    pub format: u32,
    /// The labels, in the order of the scores. An embedding model has none.
    pub labels: Vec<String>,
    /// Whether it reads a post beside a claim. Not known of a model from elsewhere.
    pub takes_claim: Option<bool>,
    /// The form in which it reads a post.
    pub normalising: Form,
    /// How an encoder's states become a vector. A baseline has none.
    pub pooling: Option<Pooling>,
    /// The widths of the head's hidden layers.
    pub hidden: Vec<usize>,
    /// The most tokens that it reads, if that is fewer than its encoder could.
    #[serde(default)]
    pub max_tokens: Option<usize>,
    /// Whether two more encoders read the halves of a post.
    #[serde(default)]
    pub global_local: bool,
    /// The model that training started from.
    pub base: Option<String>,
    /// That model's commit on the hub.
    pub revision: Option<String>,
    /// The recipe, with every default filled in.
    pub recipe: Value,
    /// The settings that a search tried, each with its score.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub search: Vec<Value>,
    /// The number of posts trained on.
    pub training_posts: usize,
    /// The SHA-256 of their texts, claims, labels and topics.
    pub data_hash: Option<String>,
    /// What calibration divided the logits by. The weights already include it.
    pub temperature: f32,
    /// Scores on the posts that chose the checkpoint and the temperature.
    pub scores: Option<HeldOut>,
}

/// Scores on posts that were not trained on, from 0 to 1.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HeldOut {
    /// The number of posts.
    pub posts: usize,
    /// The mean of the labels' F1.
    pub macro_f1: f64,
    /// The share of posts given their label.
    pub accuracy: f64,
    /// The expected calibration error.
    pub calibration_error: f64,
}

impl Default for Description {
    fn default() -> Self {
        Self {
            format: FORMAT,
            labels: Vec::new(),
            takes_claim: None,
            normalising: Form::Social,
            pooling: None,
            hidden: Vec::new(),
            max_tokens: None,
            global_local: false,
            base: None,
            revision: None,
            recipe: Value::Null,
            search: Vec::new(),
            training_posts: 0,
            data_hash: None,
            temperature: 1.0,
            scores: None,
        }
    }
}

impl Description {
    pub(crate) fn parse(path: &Path, json: &str) -> Result<Self> {
        let json: Value = serde_json::from_str(json).map_err(|cause| Error::file(path, cause))?;
        check_format(path, &json, FORMAT)?;
        serde_json::from_value(json).map_err(|cause| Error::file(path, cause))
    }

    pub(crate) fn save(&self, folder: &Path) -> Result<()> {
        write_json(&folder.join(hub::DESCRIPTION), &Self { format: FORMAT, ..self.clone() })?;
        let card =
            minijinja::Environment::new().render_str(include_str!("../templates/card.md"), Serde(self));
        Ok(write_text(&folder.join("README.md"), &(card.expect("the template is valid") + "\n"))?)
    }
}

/// Fails unless `json`, which is from `path`, has a format version up to `newest`.
pub fn check_format(path: &Path, json: &Value, newest: u32) -> Result<()> {
    match json["format"].as_u64() {
        Some(format) if format <= newest.into() => Ok(()),
        Some(format) => Err(Error::file(
            path,
            format!("has format version {format}, and this argmine reads up to {newest}; upgrade argmine"),
        )),
        None => Err(Error::file(path, "has no format version")),
    }
}
