//! Classifiers, the recipes that train them, and their evaluation.
//!
//! A [`Recipe`] takes a [`Dataset`] and gives a [`Classifier`], whether that is an encoder or a baseline, so
//! calibrating, saving and evaluating are each written once.

pub mod agree;
mod audit;
pub mod augment;
mod baseline;
mod calibrate;
mod classifier;
mod dataset;
mod description;
mod distil;
mod ensemble;
mod error;
pub mod evaluate;
pub mod explain;
mod first_stage;
mod fit;
mod labels;
mod neural;
mod output;
mod page;
pub mod pairs;
mod progress;
mod recipe;
mod runtime;
mod search;
pub mod split;
mod work;

pub use audit::audit;
pub use classifier::{Classifier, Prediction, Query};
pub use dataset::{ClaimSource, Columns, Dataset, Example, LABEL_COLUMNS, column};
pub use description::{Description, HeldOut, check_format};
pub use distil::Lesson;
pub use ensemble::Rule;
pub use error::{Error, Result};
pub use first_stage::{FirstStage, Loss};
pub use labels::{Role, Stance};
pub use neural::Embedder;
pub use output::Output;
pub use progress::{Progress, printable};
pub use recipe::{Defaults, Features, Method, Recipe, Tuning};
pub use runtime::{BuiltIn, Runtime, Watcher};

/// The SHA-256 of a value's JSON, in hexadecimal.
pub fn digest(value: &impl serde::Serialize) -> String {
    use sha2::Digest;
    let mut hasher = sha2::Sha256::new();
    serde_json::to_writer(&mut hasher, value).expect("the value is plain data");
    format!("{:x}", hasher.finalize())
}

/// The generator for one purpose, `stream`, of a run with this `seed`.
pub fn seeded(seed: u64, stream: u64) -> argmine_encoder::Random {
    let mut random = <argmine_encoder::Random as rand::SeedableRng>::seed_from_u64(seed);
    random.set_stream(stream);
    random
}

/// A number for JSON, with no more digits than it has.
pub fn number(value: f32) -> serde_json::Value {
    value.to_string().parse::<f64>().map_or(serde_json::Value::Null, Into::into)
}

/// Each label with its score, for JSON.
pub fn named_scores(labels: &[String], scores: &[f32]) -> serde_json::Value {
    labels.iter().cloned().zip(scores.iter().copied().map(number)).collect()
}

/// The vector of length 1 that points the same way.
pub fn unit(mut vector: Vec<f32>) -> Vec<f32> {
    let length = argmine_encoder::dot(&vector, &vector).sqrt().max(1e-9);
    vector.iter_mut().for_each(|value| *value /= length);
    vector
}
