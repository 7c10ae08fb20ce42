//! Distilling: a small model learns a teacher's probabilities, on labelled and unlabelled posts.

use std::path::Path;

use argmine_posts::{Post, copies};

use crate::calibrate::best;
use crate::work::Work;
use crate::{
    ClaimSource, Classifier, Dataset, Error, Example, Method, Progress, Query, Recipe, Result, Runtime,
};

/// Where a post has a label of its own, that makes this share of its target.
const OWN_LABEL: f32 = 0.5;
const POSTS_AT_ONCE: usize = 1024;

/// What a student learns from.
pub struct Lesson<'a> {
    /// Posts with labels of their own.
    pub labelled: Dataset,
    /// Posts that choose the checkpoint and calibrate. By default a part of the labelled ones.
    pub validation: Option<Dataset>,
    /// Posts that the teacher alone labels. A near-copy of another post is left out.
    pub unlabelled: &'a [Post],
    /// Where the unlabelled posts' claims come from.
    pub claims: ClaimSource,
}

impl Recipe {
    /// Trains a student on the `teacher`'s probabilities. Its answers are kept in `work`, beside the checkpoints.
    pub fn distil(
        &self,
        teacher: Classifier,
        lesson: Lesson,
        work: &Path,
        runtime: &Runtime,
    ) -> Result<Classifier> {
        if !matches!(self.method, Method::FineTune | Method::Cnn) {
            return Err(Error::Invalid("only an encoder or a CNN can learn from a teacher".into()));
        }
        self.check()?;
        let (labelled, held_out) = self.divide(&lesson.labelled, lesson.validation.as_ref())?;
        let data = teacher.teach(labelled, lesson.unlabelled, &lesson.claims, work, runtime)?;
        let teacher_s_recipe = teacher.description.recipe.clone();
        drop(teacher);
        let validation = Some(&held_out).filter(|posts| !posts.examples.is_empty());
        let mut student = Self { hold_out: 0.0, ..self.clone() }.fit(&data, validation, work, runtime)?;
        student.description.recipe["teacher"] = teacher_s_recipe;
        Ok(student)
    }
}

impl Classifier {
    /// The `labelled` posts and the `unlabelled` ones, each with this model's probabilities as its target.
    fn teach(
        &self,
        labelled: Dataset,
        unlabelled: &[Post],
        claims: &ClaimSource,
        work: &Path,
        runtime: &Runtime,
    ) -> Result<Dataset> {
        let mut data = labelled.relabelled(self.labels(), "the teacher")?;
        let known = data.examples.len();
        for post in unlabelled.iter().filter(|post| post.has_text()) {
            let Post { id, text, author, place, .. } = post.clone();
            data.examples.push(Example {
                id,
                text,
                author,
                place,
                claim: claims.of(post)?,
                ..Example::default()
            });
        }
        data.examples.iter().try_for_each(|example| self.check_claim(example.claim.is_some()))?;
        let families = copies::families(&data.texts());
        let is_new = |post: usize| {
            families[post] == post || data.examples[families[post]].claim != data.examples[post].claim
        };
        let mut data = data
            .select(&(0..families.len()).filter(|&post| post < known || is_new(post)).collect::<Vec<_>>());
        let mut progress = Progress::new("Asking the teacher", 0, data.examples.len(), runtime);
        let mut targets = Vec::new();
        for (chunk, examples) in data.examples.chunks(POSTS_AT_ONCE).enumerate() {
            let questions: Vec<_> =
                examples.iter().map(|example| (&*example.text, example.claim.as_deref())).collect();
            targets.extend(Work(work).remembered(&(&self.fingerprint, chunk), &questions, |questions| {
                let queries: Vec<_> = questions.iter().map(|&&(text, claim)| Query { text, claim }).collect();
                Ok(self.predict(&queries).into_iter().map(|prediction| prediction.scores).collect())
            })?);
            progress.advance(examples.len(), String::new());
        }
        for (post, (example, mut target)) in data.examples.iter_mut().zip(targets).enumerate() {
            if post < known {
                target.iter_mut().for_each(|score| *score *= 1.0 - OWN_LABEL);
                target[example.label] += OWN_LABEL;
            } else {
                example.label = best(&target);
            }
            example.target = Some(target);
        }
        Ok(data)
    }
}
