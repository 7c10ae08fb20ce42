//! What a debate is mined for, and with which models.

use std::path::Path;

use argmine_encoder::files::{read_json, write_json};
use argmine_learn::{Error, Result, check_format};
use argmine_posts::Post;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{REASONS, ROLES, STANCE};

const MAX_CLAIM_CHARACTERS: usize = 300;
/// It is apart from the summary because it may name folders of the user's machine.
const FILE: &str = ".argmine/settings.json";
const FORMAT: u32 = 1;

/// What to mine for, and with which models.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    /// The claims, as sentences. With none, the posts' own claim-hashtags are used.
    pub claims: Vec<String>,
    /// The model of stance.
    pub stance_model: String,
    /// The model of roles.
    pub role_model: String,
    /// The embedding model that groups reasons.
    pub reason_model: String,
    /// A column whose groups the report compares.
    pub by: Option<String>,
    /// Whether posts in other languages than English go to the models too.
    pub all_languages: bool,
    /// Whether, among very many posts, a test of their words may count some as `neither` without the model.
    pub screen: bool,
    /// Whether the report and the summary show authors, handles and links.
    pub show_people: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let [stance_model, role_model, reason_model] = [STANCE, ROLES, REASONS].map(String::from);
        Self {
            claims: Vec::new(),
            stance_model,
            role_model,
            reason_model,
            by: None,
            all_languages: false,
            screen: true,
            show_people: false,
        }
    }
}

impl Settings {
    pub(crate) fn check(&self, posts: &[Post]) -> Result<()> {
        let is_sentence = |claim: &String| {
            claim.contains(char::is_alphanumeric) && claim.chars().count() <= MAX_CLAIM_CHARACTERS
        };
        if !self.claims.iter().all(is_sentence) {
            return Err(Error::Invalid(format!(
                "a claim must be a sentence of at most {MAX_CLAIM_CHARACTERS} characters"
            )));
        }
        let by_author = |by: &String| {
            posts.iter().any(|post| post.author.is_some())
                && posts.iter().all(|post| post.author.is_none() || post.column(by) == post.author)
        };
        match (&self.by, posts.first()) {
            (Some(by), _) if !self.show_people && by_author(by) => Err(Error::Invalid(format!(
                "--by {by} would name the authors in the report; allow that with --show-people"
            ))),
            (Some(by), Some(first)) if posts.iter().all(|post| post.column(by).is_none()) => {
                let others = first.column_names();
                Err(Error::Invalid(format!(
                    "{}: there is no column `{by}` for --by; the other columns are {others}",
                    first.place.file
                )))
            }
            _ => Ok(()),
        }
    }

    /// A model's name as it holds from any working folder.
    pub(crate) fn portable(model: &str) -> String {
        Path::new(model)
            .canonicalize()
            .ok()
            .filter(|path| path.is_dir())
            .map_or(model.into(), |path| path.to_string_lossy().into())
    }

    pub(crate) fn save(&self, folder: &Path) -> Result<()> {
        let mut settings = self.clone();
        for model in [&mut settings.stance_model, &mut settings.role_model, &mut settings.reason_model] {
            *model = Self::portable(model);
        }
        Ok(write_json(&folder.join(FILE), &json!({ "format": FORMAT, "settings": settings }))?)
    }

    /// The settings of a mined folder. Where the folder does not keep them, they are what its `summary` shows.
    pub(crate) fn of_folder(folder: &Path, summary: &Value) -> Result<Self> {
        let path = folder.join(FILE);
        if path.exists() {
            let mut saved: Value = read_json(&path)?;
            check_format(&path, &saved, FORMAT)?;
            return serde_json::from_value(saved["settings"].take())
                .map_err(|cause| Error::file(&path, cause));
        }
        let text = |value: &Value| value.as_str().map(String::from);
        let model = |task: &str, built_in: &str| {
            text(&summary["models"][task]["name"])
                .filter(|_| summary["models"][task]["built_in"] == false)
                .unwrap_or(built_in.into())
        };
        let claims = summary["claims"].as_array().into_iter().flatten();
        Ok(Self {
            claims: claims
                .filter(|claim| claim["hashtag"].is_null())
                .filter_map(|claim| text(&claim["claim"]))
                .collect(),
            stance_model: model("stance", STANCE),
            role_model: model("roles", ROLES),
            reason_model: model("reasons", REASONS),
            by: text(&summary["claims"][0]["by"]["of"]).or(text(&summary["by"]["of"])),
            all_languages: false,
            screen: false,
            show_people: summary["posts"]["analysed"]["examples"][0]["author"].is_string(),
        })
    }
}
