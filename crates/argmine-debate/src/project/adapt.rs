//! Teaching the model of stance a folder's own labels. Every model so taught is kept, in `models/1` and so on.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use argmine_learn::evaluate::Confusion;
use argmine_learn::{Classifier, Dataset, Error, Example, Recipe, Result, Runtime, Stance, digest, split};
use argmine_posts::Totals;
use serde::{Deserialize, Serialize};

use super::{Label, Project, Source, Store, consensus, now, same_claim};
use crate::corpus::Corpus;
use crate::mine::Question;
use crate::shares::FEWEST_AUDITED;
use crate::{Debate, Settings};

const MODELS: &str = "models";
const CHOSEN: &str = "chosen model";
const FEWEST_LABELS: usize = 20;
/// A new model that scores this much below the one in use is kept, and not used. Less may be chance.
const CLEARLY_WORSE: f64 = 0.1;

/// A model that was taught in a folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Adapted {
    /// Its number, from 1.
    pub number: usize,
    /// When it was made.
    pub time: String,
    /// The claims that it was taught.
    pub claims: Vec<String>,
    /// The model that it was taught from.
    pub(super) first: String,
    /// The hash of all that it was taught.
    lesson: String,
    /// How it did.
    pub tested: Tested,
}

/// The scores of a new model and of the one in use before it, on posts that the new one was not taught.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tested {
    /// The posts that it was taught.
    pub taught: usize,
    /// Those of them that only a language model had labelled.
    pub model_labelled: usize,
    /// The posts tested on.
    pub posts: usize,
    /// What those are.
    pub on: String,
    /// The new model's macro-F1.
    pub macro_f1: f64,
    /// That of the one before.
    pub previous_macro_f1: f64,
}

/// All that it takes to mine a project's posts again, so that the project stays free meanwhile.
pub struct Job {
    pub(super) corpus: Corpus,
    pub(super) questions: Vec<Question>,
    pub(super) totals: Totals,
    pub(super) settings: Settings,
    pub(super) folder: PathBuf,
    pub(super) work: PathBuf,
    /// How the job's models run, and who hears of its progress.
    pub runtime: Runtime,
}

/// What a [`Job`] gives, for [`Project::adopt`].
pub struct Mined {
    pub(super) debate: Debate,
    /// The taught model that was used, if any.
    pub model: Option<Adapted>,
    /// The model that was taught just now, if one was.
    pub new: Option<Adapted>,
}

/// The labels that a new model is taught and tested on.
pub struct Lesson {
    train: Dataset,
    test: Dataset,
    model: Adapted,
    previous: Option<Adapted>,
    is_repeat: bool,
}

fn folder_of(number: usize, project: &Path) -> PathBuf {
    project.join(format!("models/{number}"))
}

/// The taught model that is in use, if it knows all the claims.
pub(super) fn chosen(store: &Store, questions: &[Question], folder: &Path) -> Result<Option<Adapted>> {
    let (number, models): (usize, Vec<Adapted>) = (store.note(CHOSEN)?, store.note(MODELS)?);
    let knows = |model: &Adapted, question: &Question| {
        question.claim.as_ref().is_some_and(|claim| model.claims.iter().any(|own| same_claim(own, claim)))
    };
    Ok(models.into_iter().find(|model| {
        model.number == number
            && folder_of(number, folder).is_dir()
            && questions.iter().all(|question| knows(model, question))
    }))
}

/// Where a taught model is, or else the folder's first one.
fn path_of(model: Option<&Adapted>, folder: &Path, settings: &Settings) -> String {
    model.map_or(settings.stance_model.clone(), |model| {
        folder_of(model.number, folder).to_string_lossy().into()
    })
}

impl Job {
    fn path_of(&self, model: Option<&Adapted>) -> String {
        path_of(model, &self.folder, &self.settings)
    }

    /// Mines with a taught model, or with the folder's first.
    pub fn mine(self, model: Option<Adapted>) -> Result<Mined> {
        let settings = Settings { stance_model: self.path_of(model.as_ref()), ..self.settings.clone() };
        let debate =
            Debate::answer(self.corpus, self.questions, self.totals, settings, &self.work, &self.runtime)?;
        Ok(Mined { debate: Debate { settings: self.settings, ..debate }, model, new: None })
    }

    /// Teaches the folder's first model a `lesson`, scores it, and mines with it unless it is clearly worse.
    /// A lesson that was taught before is not taught again.
    pub fn retrain(self, lesson: Lesson) -> Result<Mined> {
        let Lesson { train, test, mut model, previous, is_repeat } = lesson;
        if is_repeat {
            return self.mine(previous);
        }
        let score = |classifier: &Classifier| {
            let given = classifier
                .predict(&test.queries())
                .into_iter()
                .map(|prediction| Stance::of(&classifier.labels()[prediction.label()]));
            let truths = test.truths().into_iter().map(|label| Stance::of(&test.labels[label]));
            let pairs = truths
                .zip(given)
                .map(|pair| <[_; 2]>::from(pair).map(|stance| stance.unwrap_or(Stance::Neither) as usize));
            Confusion::new(3, pairs.map(Into::into)).macro_f1()
        };
        model.tested.previous_macro_f1 =
            score(&Classifier::load(&self.path_of(previous.as_ref()), &self.runtime)?);
        let first = Classifier::load(&self.settings.stance_model, &self.runtime)?.description;
        let method = serde_json::from_value(first.recipe["method"].clone()).unwrap_or_default();
        let base = Some(self.settings.stance_model.clone());
        let recipe = Recipe { method, base, hold_out: 0.0, class_weights: Some(true), ..Recipe::default() };
        let work = self.work.join("teaching");
        let classifier = recipe.fit(&train, None, &work, &self.runtime)?;
        model.tested.macro_f1 = score(&classifier);
        classifier.save(self.path_of(Some(&model)).as_ref())?;
        drop(classifier);
        std::fs::remove_dir_all(work).ok();
        let is_worse = model.tested.macro_f1 < model.tested.previous_macro_f1 - CLEARLY_WORSE;
        Ok(Mined { new: Some(model.clone()), ..self.mine(if is_worse { previous } else { Some(model) })? })
    }
}

impl Project {
    /// The models taught here, the oldest first.
    pub fn models(&self) -> Result<Vec<Adapted>> {
        self.store.note(MODELS)
    }

    /// The taught model that gave the present stances, if one did.
    pub fn model(&self) -> Result<Option<Adapted>> {
        Ok(self
            .models()?
            .into_iter()
            .find(|model| self.debate.models["stance"]["taught_here"] == model.number))
    }

    /// The taught model of this number; for 0, none.
    pub fn numbered(&self, number: usize) -> Result<Option<Adapted>> {
        match self.models()?.into_iter().find(|model| model.number == number) {
            None if number > 0 => Err(Error::Invalid(format!("no model {number} was taught in this folder"))),
            Some(_) if !folder_of(number, &self.folder).is_dir() => {
                Err(Error::file(&folder_of(number, &self.folder), "is missing; retrain"))
            }
            model => Ok(model),
        }
    }

    /// The name or folder of the model that gave the present stances.
    pub fn stance_model(&self) -> Result<String> {
        Ok(path_of(self.model()?.as_ref(), &self.folder, &self.debate.settings))
    }

    /// A copy of what mining again needs.
    pub fn job(&self) -> Job {
        let Debate { corpus, totals, settings, questions, .. } = &self.debate;
        let asked = |Question { claim, hashtag, opposed_by, .. }: &Question| Question {
            claim: claim.clone(),
            hashtag: hashtag.clone(),
            opposed_by: opposed_by.clone(),
            ..Question::default()
        };
        Job {
            corpus: corpus.clone(),
            questions: questions.iter().map(asked).collect(),
            totals: totals.clone(),
            settings: settings.clone(),
            folder: self.folder.clone(),
            work: self.output.work(),
            runtime: self.runtime.clone(),
        }
    }

    /// The teaching labels of every claim, tested by the audit sample or, where that is too small, by a fifth of
    /// themselves. People overrule a language model, and a tie teaches nothing.
    pub fn lesson(&self) -> Result<Lesson> {
        self.find_claim(Some("1"))?;
        let (mut taught, mut audited) = (Vec::new(), Vec::new());
        let mut model_labelled = HashSet::new();
        let row = |text: &str, claim: &str, shares: [f64; 3]| {
            let stance = Stance::ALL[shares.iter().position(|&share| share == 1.0)?];
            Some((
                stance.name().to_owned(),
                Example { text: text.into(), claim: Some(claim.into()), ..Example::default() },
            ))
        };
        for (claim, wording) in self.claims().into_iter().enumerate() {
            let labels = self.labels_on(claim)?;
            let mut by_text: BTreeMap<&str, Vec<&Label>> = BTreeMap::new();
            for (_, label) in labels.iter().filter(|(text, label)| self.teaches(*text, label)) {
                by_text.entry(&label.text).or_default().push(label);
            }
            taught.extend(by_text.into_iter().filter_map(|(text, labels)| {
                let source = if labels.iter().any(|label| label.source == Source::Person) {
                    Source::Person
                } else {
                    Source::Model
                };
                model_labelled
                    .extend((source == Source::Model).then(|| (text.to_owned(), Some(wording.to_owned()))));
                row(text, wording, consensus(labels.into_iter().filter(|label| label.source == source)))
            }));
            audited.extend(
                self.audited(&labels)
                    .into_iter()
                    .filter_map(|(post, shares)| row(&self.debate.corpus.posts[post].text, wording, shares)),
            );
        }
        if taught.len() < FEWEST_LABELS {
            return Err(Error::Invalid(format!(
                "teaching needs {FEWEST_LABELS} labelled posts from the teaching queue, and there are {}",
                taught.len()
            )));
        }
        let all = Dataset::from_labelled(taught);
        if let Some(missing) =
            Stance::ALL.iter().find(|stance| !all.labels.iter().any(|label| label == stance.name()))
        {
            return Err(Error::Invalid(format!("teaching needs a post labelled `{}` too", missing.name())));
        }
        let by_model = |data: &Dataset| {
            data.examples
                .iter()
                .filter(|example| model_labelled.contains(&(example.text.clone(), example.claim.clone())))
                .count()
        };
        let (train, test, on) = if audited.len() >= FEWEST_AUDITED {
            (all, Dataset::from_labelled(audited), "audit posts")
        } else {
            let fold = split::stratified(&all, 5, 0).pop().expect("there are folds");
            let test = all.select(&fold.test);
            let on = if by_model(&test) > 0 {
                "held-back teaching posts, model-labelled"
            } else {
                "held-back teaching posts"
            };
            (all.select(&fold.train), test, on)
        };
        let (model_labelled, first) =
            (by_model(&train), Settings::portable(&self.debate.settings.stance_model));
        let lesson = digest(&(&train, &first));
        let is_repeat = self
            .models()?
            .last()
            .is_some_and(|last| last.lesson == lesson && self.numbered(last.number).is_ok());
        let tested = Tested {
            taught: train.examples.len(),
            model_labelled,
            posts: test.examples.len(),
            on: on.into(),
            macro_f1: 0.0,
            previous_macro_f1: 0.0,
        };
        // A folder of the user's own, or of a run that was interrupted, is never written over.
        let number = (self.models()?.last().map_or(1, |last| last.number + 1)..)
            .find(|&number| !folder_of(number, &self.folder).exists());
        let claims = self.claims().into_iter().map(String::from).collect();
        Ok(Lesson {
            train,
            test,
            model: Adapted {
                number: number.expect("the range is endless"),
                time: now(),
                claims,
                first,
                lesson,
                tested,
            },
            is_repeat,
            previous: self.model()?,
        })
    }

    /// Takes up a job's debate and model, and writes the folder.
    pub fn adopt(&mut self, Mined { debate, model, new }: Mined) -> Result<crate::Summary> {
        let mut models = self.models()?;
        models.extend(new);
        self.store.set_note(MODELS, &models)?;
        self.store.set_note(CHOSEN, &model.as_ref().map_or(0, |model| model.number))?;
        self.debate = debate;
        self.take_up(model.as_ref())?;
        self.publish()
    }
}
