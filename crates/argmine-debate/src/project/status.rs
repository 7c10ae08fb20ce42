//! How far the labelling has come, and what a user should know about it.

use std::collections::{BTreeMap, HashSet};

use argmine_learn::Result;
use serde::Serialize;

use super::{Label, Project, Queue, Source, same_claim};
use crate::shares::Corrected;

/// One claim's labels, in distinct texts, and its shares.
#[derive(Clone, Debug, Serialize)]
pub struct Status {
    /// The claim.
    pub claim: String,
    /// The texts that can teach.
    pub taught: usize,
    /// Those of them that a language model labelled.
    pub model_labelled: usize,
    /// The posts of the audit sample that count.
    pub audited: usize,
    /// The posts that it has room for.
    pub audit_size: usize,
    /// The texts with an audit label that come after a post without one, or are outside the sample.
    pub not_counted: usize,
    /// The share of the posts that the model puts on each side.
    pub uncorrected: BTreeMap<&'static str, f64>,
    /// The corrected shares, given enough audit labels.
    pub corrected: Option<Corrected>,
}

impl Project {
    /// Where the labelling of a claim stands.
    pub fn status(&self, claim: usize) -> Result<Status> {
        let (labels, question, corpus) =
            (self.labels_on(claim)?, &self.debate.questions[claim], &self.debate.corpus);
        let texts = |wanted: &dyn Fn(Option<usize>, &Label) -> bool| {
            labels
                .iter()
                .filter(|(text, label)| wanted(*text, label))
                .map(|(_, label)| &label.text)
                .collect::<HashSet<_>>()
                .len()
        };
        let audited = self.audited(&labels);
        let counted: HashSet<_> = audited.iter().map(|&(post, _)| corpus.text_of[post]).collect();
        let stances: Vec<_> =
            corpus.text_of.iter().filter_map(|&text| question.verdicts[text].stance).collect();
        let share = |stance: argmine_learn::Stance| {
            (
                stance.name(),
                stances.iter().filter(|&&own| own == stance).count() as f64 / stances.len() as f64,
            )
        };
        Ok(Status {
            claim: self.claim(claim)?.into(),
            taught: texts(&|text, label| self.teaches(text, label)),
            model_labelled: texts(&|text, label| self.teaches(text, label) && label.source == Source::Model),
            audited: audited.len(),
            audit_size: self.audit.posts.len(),
            not_counted: texts(&|text, label| {
                label.queue == Queue::Audit && text.is_some_and(|text| !counted.contains(&text))
            }),
            uncorrected: argmine_learn::Stance::ALL.map(share).into(),
            corrected: question.corrected.clone(),
        })
    }

    /// The same for each claim.
    pub fn statuses(&self) -> Result<Vec<Status>> {
        (0..self.claims().len()).map(|claim| self.status(claim)).collect()
    }

    /// Sentences about labels and edits that are kept and have no effect.
    pub fn warnings(&self) -> Result<Vec<String>> {
        let (mut warnings, mut elsewhere) = (Vec::new(), BTreeMap::new());
        self.store.labels()?.into_iter().for_each(|label| *elsewhere.entry(label.claim).or_insert(0) += 1);
        for (claim, count) in
            elsewhere.into_iter().filter(|(claim, _)| !self.claims().iter().any(|own| same_claim(own, claim)))
        {
            warnings.push(format!(
                "Labels on \"{claim}\", which is not among the claims now: {count}. If a claim only rewords it, give that wording to `argmine label --carry-over`."
            ));
        }
        for (claim, Status { claim: wording, not_counted, .. }) in self.statuses()?.into_iter().enumerate() {
            let labels = self.labels_on(claim)?;
            let labelled: HashSet<_> =
                labels.iter().filter(|(_, label)| label.queue == Queue::Audit).map(|pair| pair.0).collect();
            let is_labelled = |post: &usize| labelled.contains(&Some(self.debate.corpus.text_of[*post]));
            let reached = &self.audit.posts[..self.audit.posts.iter().rposition(is_labelled).unwrap_or(0)];
            let gaps = reached.iter().filter(|post| !is_labelled(post)).count();
            if not_counted > 0 && gaps > 0 {
                warnings.push(format!(
                    "Audit labels on \"{wording}\" that do not count yet: {not_counted}. The sample is taken in order; posts missing before them: {gaps}. Those are next in the audit queue."
                ));
            }
            let barred = labels
                .iter()
                .filter(|(text, label)| label.queue == Queue::Teach && !self.teaches(*text, label))
                .count();
            if barred > 0 {
                warnings.push(format!("Teaching labels on \"{wording}\" that cannot teach, because their posts are kept for the audit: {barred}."));
            }
        }
        if self.idle_edits > 0 {
            warnings.push(format!(
                "Edits whose reasons were not found among the new groups: {}.",
                self.idle_edits
            ));
        }
        Ok(warnings)
    }
}
