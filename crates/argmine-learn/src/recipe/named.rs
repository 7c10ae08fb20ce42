//! Making a recipe from names, TOML files and single settings, each laid over the ones before.

use std::path::Path;

use argmine_encoder::files::read_text;
use serde_json::{Value, json};

use super::{Method, Recipe, Tuning};
use crate::{Error, Result};

const NAMED: [(&str, &str); 9] = [
    ("wrap", include_str!("../../recipes/wrap.toml")),
    ("augmented", include_str!("../../recipes/augmented.toml")),
    ("vanilla", include_str!("../../recipes/vanilla.toml")),
    ("paper-protocol", include_str!("../../recipes/paper-protocol.toml")),
    ("premise", include_str!("../../recipes/premise.toml")),
    ("informative", include_str!("../../recipes/informative.toml")),
    ("global-local", "global_local = true"),
    ("boosted-bigrams", "method = 'boosted'\nfeatures = 'bigrams'"),
    ("boosted-embeddings", "method = 'boosted'\nfeatures = 'embeddings'"),
];

impl Recipe {
    /// The names that [`named`](Self::named) knows.
    pub const NAMES: &str = "fine-tune, lora, frozen, embedding, wrap, augmented, vanilla, paper-protocol, premise, \
        informative, global-local, cnn, boosted, boosted-bigrams, boosted-embeddings, majority, length, logistic, \
        svm, naive-bayes, forest";

    /// The recipe of this name or in this TOML file, or several joined by `+`, such as `wrap+frozen+seed=3`.
    pub fn named(name: &str) -> Result<Self> {
        let parts = Self::parts(name);
        let count = |is_kind: fn(&str) -> bool| parts.iter().filter(|part| is_kind(part)).count();
        if count(|part| serde_json::from_value::<Method>(part.into()).is_ok()) > 1
            || count(|part| serde_json::from_value::<Tuning>(part.into()).is_ok()) > 1
        {
            return Err(Error::Invalid(format!(
                "the parts of `{name}` contradict each other; `argmine ensemble` joins models"
            )));
        }
        parts.into_iter().try_fold(Self::default(), |recipe, part| recipe.with(part))
    }

    /// The parts of a recipe's name. The `+` of a number such as `1e+3` divides nothing.
    pub fn parts(name: &str) -> Vec<&str> {
        let ends = name.match_indices('+').map(|(at, _)| at).filter(|at| {
            !Path::new(name).is_file() && !name[at + 1..].starts_with(|next: char| next.is_ascii_digit())
        });
        ends.chain([name.len()])
            .scan(0, |start, end| Some(&name[std::mem::replace(start, end + 1)..end]))
            .collect()
    }

    /// This recipe, changed by a name, a TOML file, or a setting such as `first_stage.epochs=3`.
    pub fn with(&self, part: &str) -> Result<Self> {
        let (path, table) = (Path::new(part), |toml: &str| toml::from_str::<Value>(toml));
        let changes = if let Some((_, toml)) = NAMED.iter().find(|(name, _)| *name == part) {
            table(toml).expect("the named recipes are valid")
        } else if serde_json::from_value::<Method>(part.into()).is_ok() {
            json!({ "method": part })
        } else if serde_json::from_value::<Tuning>(part.into()).is_ok() {
            json!({ "tuning": part })
        } else if path.is_file() {
            let text = read_text(path)?;
            toml::from_str::<Self>(&text).and(table(&text)).map_err(|cause| Error::file(path, cause))?
        } else if let Some((key, value)) = part.split_once('=') {
            // A shell takes the quotes off a word.
            let value =
                table(&format!("value = {value}")).map_or(value.into(), |mut table| table["value"].take());
            return self.set(key.trim(), value);
        } else {
            return Err(Error::Invalid(format!(
                "the recipe `{part}` is neither a TOML file nor one of {}",
                Self::NAMES
            )));
        };
        self.overlaid(changes, part)
    }

    /// This recipe with one setting changed. Dots in `key` lead into a table.
    pub fn set(&self, key: &str, value: Value) -> Result<Self> {
        self.overlaid(
            key.rsplit('.').fold(value, |value, name| json!({ name.replace('-', "_"): value })),
            key,
        )
    }

    fn overlaid(&self, changes: Value, name: &str) -> Result<Self> {
        fn overlay(old: &mut Value, new: Value) {
            match new {
                Value::Object(new) if old.is_object() => {
                    new.into_iter().for_each(|(key, new)| overlay(&mut old[key], new))
                }
                new => *old = new,
            }
        }
        let mut settings = self.to_json();
        overlay(&mut settings, changes);
        serde_json::from_value(settings)
            .map_err(|cause| Error::Invalid(format!("in the recipe, `{name}`: {cause}")))
    }

    /// Every setting, each number with no more digits than it has.
    pub(crate) fn to_json(&self) -> Value {
        serde_json::from_str(&serde_json::to_string(self).expect("a recipe is plain data"))
            .expect("it is JSON")
    }
}
