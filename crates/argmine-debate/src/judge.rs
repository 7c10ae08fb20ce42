//! What the models of roles and of stance say about texts, in the debate's own terms.

use std::borrow::Cow;
use std::path::Path;

use argmine_learn::{Classifier, Error, Prediction, Query, Result, Role, Runtime, Stance};
use argmine_posts::without_links;

use crate::cache::Cache;

const ROLE_LABELS: &str = "reason, statement, notification and none";

/// Whether each post, given that it takes a side, offers grounds: whether its words carry information.
///
/// To the `roles` model any link is information, but a link is no reason that a report could show.
pub fn gives_reason(roles: &Classifier, texts: &[&str]) -> Result<Vec<bool>> {
    let texts: Vec<_> = texts.iter().map(|text| without_links(text)).collect();
    let meanings = Role::of_all(roles.labels())
        .ok_or_else(|| Error::Invalid(format!("the labels of a model of roles must be {ROLE_LABELS}")))?;
    let predictions = roles.predict(&texts.iter().map(|text| Query::from(&**text)).collect::<Vec<_>>());
    Ok(predictions.iter().map(|prediction| has_grounds(&meanings, prediction)).collect())
}

pub(crate) fn has_grounds(meanings: &[Role], prediction: &Prediction) -> bool {
    let informative = meanings.iter().zip(&prediction.scores).filter(|(role, _)| role.has_information());
    informative.map(|(_, score)| score).sum::<f32>() > 0.5
}

/// A classifier whose labels mean a `T` each, and whose answers are kept in `work`.
pub(crate) struct Judge<'a, T> {
    pub model: Classifier,
    pub meanings: Vec<T>,
    work: &'a Path,
    runtime: &'a Runtime,
}

impl<'a, T> Judge<'a, T> {
    fn load(
        name: &str,
        with_claim: bool,
        meanings: fn(&[String]) -> Option<Vec<T>>,
        wanted: &str,
        work: &'a Path,
        runtime: &'a Runtime,
    ) -> Result<Self> {
        let model = Classifier::load(name, runtime)?;
        let unfit = || {
            Error::Invalid(format!(
                "the labels of `{name}` are {}; here they must be {wanted}",
                model.labels().join(", ")
            ))
        };
        let meanings = meanings(model.labels()).ok_or_else(unfit)?;
        model
            .check_claim(with_claim)
            .map_err(|cause| Error::Invalid(format!("`{name}` does not fit here: {cause}")))?;
        Ok(Self { model, meanings, work, runtime })
    }

    /// An empty `task` goes unannounced.
    pub fn predict(&self, task: &str, texts: &[&str], claim: Option<&str>) -> Result<Vec<Prediction>> {
        let mut cache = Cache::of_classifier(self.work, &self.model, claim)?;
        let work = |texts: &[&str]| {
            let predictions =
                self.model.predict(&texts.iter().map(|&text| Query { text, claim }).collect::<Vec<_>>());
            predictions.into_iter().map(|Prediction { scores, cut }| (scores, cut)).collect()
        };
        let mut predictions = Vec::with_capacity(texts.len());
        cache.answer(task, texts, self.runtime, work, |(scores, cut)| {
            predictions.push(Prediction { scores, cut })
        })?;
        Ok(predictions)
    }
}

impl<'a> Judge<'a, Role> {
    pub fn of_roles(name: &str, work: &'a Path, runtime: &'a Runtime) -> Result<Self> {
        Self::load(name, false, Role::of_all, ROLE_LABELS, work, runtime)
    }

    /// The same as [`gives_reason`], with the answers kept.
    pub fn gives_reason(&self, texts: &[&str]) -> Result<Vec<bool>> {
        let texts: Vec<Cow<str>> = texts.iter().map(|text| without_links(text)).collect();
        let predictions = self.predict("", &texts.iter().map(|text| &**text).collect::<Vec<_>>(), None)?;
        Ok(predictions.iter().map(|prediction| has_grounds(&self.meanings, prediction)).collect())
    }
}

impl<'a> Judge<'a, Stance> {
    pub fn of_stance(name: &str, work: &'a Path, runtime: &'a Runtime) -> Result<Self> {
        let meanings = |labels: &[String]| {
            let stances = Stance::sides(labels)
                .and(labels.iter().map(|label| Stance::of(label)).collect::<Option<Vec<_>>>());
            stances.filter(|stances| stances.contains(&Stance::Neither))
        };
        Self::load(name, true, meanings, "for, against and neither", work, runtime)
    }

    /// Whether an answer is kept for each text.
    pub fn knows(&self, texts: &[&str], claim: &str) -> Result<Vec<bool>> {
        let cache = Cache::of_classifier(self.work, &self.model, Some(claim))?;
        Ok(texts.iter().map(|text| cache.knows(text)).collect())
    }

    /// The probability of each of [`Stance::ALL`].
    pub fn scores(&self, prediction: &Prediction) -> [f32; 3] {
        let of = |stance| {
            self.meanings.iter().zip(&prediction.scores).filter(move |&(&meaning, _)| meaning == stance)
        };
        Stance::ALL.map(|stance| of(stance).map(|(_, score)| score).sum())
    }
}
