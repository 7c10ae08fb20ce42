//! The models' part of mining, done elsewhere: on a cluster, say. Each post then carries its answers in a column,
//! and `mine` puts them where it would have put its own.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use argmine_learn::{
    Classifier, Description, Embedder, Error, Prediction, Query, Result, Role, Runtime, Stance, check_format,
    digest, number,
};
use argmine_posts::{Post, without_links};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::cache::{Answer, Cache};
use crate::judge::{Judge, has_grounds};
use crate::{Settings, claims};

/// The column that holds a post's answers, as JSON.
pub const COLUMN: &str = "argmine_answers";
const FORMAT: u32 = 1;

#[derive(Deserialize)]
struct Answers {
    models: String,
    role: Answer,
    /// The role of the text without its links.
    grounds: Option<Answer>,
    stances: HashMap<String, Answer>,
    vector: Option<Answer>,
}

/// The three models of a debate.
pub struct Answerer {
    roles: Classifier,
    meanings: Vec<Role>,
    stance: Option<Classifier>,
    reasons: Embedder,
    claims: Vec<String>,
    /// The same for the same models on any machine.
    identity: String,
}

impl Answerer {
    /// Loads the models that the `settings` name.
    pub fn new(settings: &Settings, runtime: &Runtime) -> Result<Self> {
        let nowhere = Path::new("");
        let Judge { model: roles, meanings, .. } = Judge::of_roles(&settings.role_model, nowhere, runtime)?;
        let stance = (!settings.claims.is_empty())
            .then(|| Judge::of_stance(&settings.stance_model, nowhere, runtime))
            .transpose()?
            .map(|judge| judge.model);
        let reasons = Embedder::load(&settings.reason_model, None, runtime)?;
        let descriptions: [Option<&Description>; 3] = [
            Some(&roles.description),
            stance.as_ref().map(|model| &model.description),
            Some(&reasons.description),
        ];
        let identity = digest(&(descriptions, reasons.width()))[..16].into();
        let worded = |claim: &String| {
            claims::named(claim.trim()).and_then(|tag| tag.claim).unwrap_or(claim.trim().into())
        };
        Ok(Self {
            roles,
            meanings,
            stance,
            reasons,
            claims: settings.claims.iter().map(worded).collect(),
            identity,
        })
    }

    /// What [`COLUMN`] holds for each text: its role and stances, and its vector if it may give a reason.
    pub fn answer(&self, texts: &[&str]) -> Vec<String> {
        let ask = |model: &Classifier, texts: &[&str], claim: Option<&str>| {
            model.predict(&texts.iter().map(|&text| Query { text, claim }).collect::<Vec<_>>())
        };
        let written =
            |scores: &[f32], cut: bool| json!([scores.iter().copied().map(number).collect::<Value>(), cut]);
        let roles = ask(&self.roles, texts, None);
        let mut rows: Vec<_> = roles.iter().map(|role| json!({ "format": FORMAT, "models": self.identity, "role": written(&role.scores, role.cut), "stances": {} })).collect();
        let mut has_view: Vec<_> = roles
            .iter()
            .map(|role| self.stance.is_none() && self.meanings[role.label()] == Role::Reason)
            .collect();
        for (model, claim) in
            self.stance.iter().flat_map(|model| self.claims.iter().map(move |claim| (model, claim)))
        {
            for (post, stance) in ask(model, texts, Some(claim)).into_iter().enumerate() {
                has_view[post] |= Stance::of(&model.labels()[stance.label()]) != Some(Stance::Neither);
                rows[post]["stances"][claim] = written(&stance.scores, stance.cut);
            }
        }
        let viewing = (0..texts.len()).filter(|&post| has_view[post]);
        let (linked, bare): (Vec<_>, Vec<_>) = viewing
            .map(|post| (post, without_links(texts[post])))
            .filter(|(post, bare)| bare != texts[*post])
            .unzip();
        let mut grounds: Vec<Prediction> = roles;
        for (post, answer) in linked.into_iter().zip(ask(
            &self.roles,
            &bare.iter().map(|text| &**text).collect::<Vec<_>>(),
            None,
        )) {
            rows[post]["grounds"] = written(&answer.scores, answer.cut);
            grounds[post] = answer;
        }
        let reasoned: Vec<_> = (0..texts.len())
            .filter(|&post| has_view[post] && has_grounds(&self.meanings, &grounds[post]))
            .collect();
        for (&post, (vector, cut)) in reasoned
            .iter()
            .zip(self.reasons.embed(&reasoned.iter().map(|&post| texts[post]).collect::<Vec<_>>()))
        {
            rows[post]["vector"] = written(&vector, cut);
        }
        rows.iter().map(Value::to_string).collect()
    }
}

/// Takes the answers out of posts as they are read.
pub struct Intake<'a> {
    settings: &'a Settings,
    work: PathBuf,
    runtime: &'a Runtime,
    /// Opened when the first post with answers comes.
    caches: Option<Caches>,
}

struct Caches {
    identity: String,
    roles: Cache,
    vectors: Cache,
    stances: Vec<(String, Cache)>,
}

impl<'a> Intake<'a> {
    pub(crate) fn new(settings: &'a Settings, work: PathBuf, runtime: &'a Runtime) -> Self {
        Self { settings, work, runtime, caches: None }
    }

    fn open(&self) -> Result<Caches> {
        let Answerer { roles, stance, reasons, claims, identity, .. } =
            Answerer::new(self.settings, self.runtime)?;
        let of_claim = |(model, claim): (&Classifier, String)| {
            Ok((claim.clone(), Cache::of_classifier(&self.work, model, Some(&claim))?))
        };
        let stances = stance
            .iter()
            .flat_map(|model| claims.iter().map(move |claim| (model, claim.clone())))
            .map(of_claim)
            .collect::<Result<_>>()?;
        Ok(Caches {
            identity,
            roles: Cache::of_classifier(&self.work, &roles, None)?,
            vectors: Cache::of_embedder(&self.work, &reasons)?,
            stances,
        })
    }

    /// Keeps the answers that `posts` carry, and removes their column.
    pub fn take(&mut self, posts: &mut [Post]) -> Result<()> {
        for post in posts {
            let Some(Value::String(cell)) = post.columns.shift_remove(COLUMN).filter(|cell| cell != "")
            else {
                continue;
            };
            let unfit = |cause: &dyn std::fmt::Display| {
                Error::from(post.place.error(format!("the column `{COLUMN}` {cause}")))
            };
            let damaged = |cause| unfit(&format!("is damaged: {cause}"));
            let json: Value = serde_json::from_str(&cell).map_err(damaged)?;
            check_format(Path::new(&*post.place.file), &json, FORMAT)?;
            let mut answers: Answers = serde_json::from_value(json).map_err(damaged)?;
            if self.caches.is_none() {
                self.caches = Some(self.open()?);
            }
            let Caches { identity, roles, vectors, stances } =
                self.caches.as_mut().expect("they were just opened");
            if answers.models != *identity {
                return Err(unfit(
                    &"is from other models, or only one of the two runs has a claim; give the same settings, or drop the column",
                ));
            }
            roles.put(&post.text, answers.role)?;
            answers.grounds.map(|grounds| roles.put(&without_links(&post.text), grounds)).transpose()?;
            answers.vector.map(|vector| vectors.put(&post.text, vector)).transpose()?;
            for (claim, cache) in stances {
                answers.stances.remove(claim).map(|stance| cache.put(&post.text, stance)).transpose()?;
            }
        }
        Ok(())
    }
}
