//! Where training keeps what a later step, or the same command after an interruption, can use.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use argmine_encoder::files::{read_json, write_json};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Result, digest};

/// A folder of unfinished work. Everything in it is named by a hash of all that it depends on.
#[derive(Clone, Copy)]
pub(crate) struct Work<'a>(pub &'a Path);

impl Work<'_> {
    /// The checkpoints of runs.
    pub fn runs(self) -> PathBuf {
        self.0.join("runs")
    }

    /// Encoders after a first stage, which the recipes of one fold share.
    pub fn stages(self) -> PathBuf {
        self.0.join("stages")
    }

    /// The answer to each of `questions`, on a `subject` that stays the same from fold to fold. `answer` is
    /// given only those that were never asked before.
    pub fn remembered<Q: Serialize, A: Clone + Serialize + DeserializeOwned>(
        self,
        subject: &impl Serialize,
        questions: &[Q],
        answer: impl FnOnce(&[&Q]) -> Result<Vec<A>>,
    ) -> Result<Vec<A>> {
        let path = self.0.join("answers").join(&digest(&(env!("CARGO_PKG_VERSION"), subject))[..16]);
        let mut known: HashMap<String, A> = if path.exists() { read_json(&path)? } else { HashMap::new() };
        let keys: Vec<_> = questions.iter().map(digest).collect();
        let (new_keys, new): (Vec<_>, Vec<_>) =
            keys.iter().zip(questions).filter(|(key, _)| !known.contains_key(*key)).unzip();
        if !new.is_empty() {
            known.extend(new_keys.into_iter().cloned().zip(answer(&new)?));
            write_json(&path, &known)?;
        }
        Ok(keys.iter().map(|key| known[key].clone()).collect())
    }
}
