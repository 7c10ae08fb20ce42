//! The user's changes to the reasons. They are kept, and made again whenever the folder is mined.

use argmine_learn::{Embedder, Error, Result, Stance};
use serde::{Deserialize, Serialize};

use super::{Project, same_claim};
use crate::cache::key;
use crate::mine::MIN_SCORE;
use crate::reasons::Grouper;

const NOTE: &str = "edits";
const MAX_NAME_CHARACTERS: usize = 300;

/// What is done. Reasons are given by their numbers.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum Change<R = usize> {
    /// A reason gets the user's words.
    Rename {
        /// Which.
        reason: R,
        /// The words.
        name: String,
    },
    /// A reason's posts go to another on its side.
    Merge {
        /// Which.
        reason: R,
        /// The other.
        into: R,
    },
    /// A reason's posts are left ungrouped.
    Remove {
        /// Which.
        reason: R,
    },
    /// The posts of a side that are more like these words than like their own group form a new reason.
    Add {
        /// The words.
        name: String,
    },
}

/// A change to one side of one claim.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edit<C = usize, R = usize> {
    /// The claim, by its position.
    pub claim: C,
    /// The side; none where there is no claim.
    pub side: Option<Stance>,
    /// The change.
    #[serde(flatten)]
    pub change: Change<R>,
}

/// Mining again makes new groups. A reason is found again by its name, or else, unless it is to be removed,
/// by its most typical post.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Anchor {
    name: String,
    text: String,
}

type Kept = Edit<Option<String>, Anchor>;

impl<R> Change<R> {
    fn map<T>(&self, find: impl Fn(&R) -> Option<T>) -> Option<Change<T>> {
        Some(match self {
            Self::Rename { reason, name } => {
                Change::Rename { reason: find(reason)?, name: name.trim().into() }
            }
            Self::Merge { reason, into } => Change::Merge { reason: find(reason)?, into: find(into)? },
            Self::Remove { reason } => Change::Remove { reason: find(reason)? },
            Self::Add { name } => Change::Add { name: name.trim().into() },
        })
    }

    fn name(&self) -> Option<&str> {
        match self {
            Self::Rename { name, .. } | Self::Add { name } => Some(name.trim()),
            _ => None,
        }
    }
}

impl Project {
    /// Makes an edit, and keeps it.
    pub fn edit(&mut self, edit: &Edit) -> Result<()> {
        let invalid = |cause: &str| Error::Invalid(cause.into());
        let question =
            self.debate.questions.get(edit.claim).ok_or_else(|| invalid("this folder has no such claim"))?;
        let anchor = |&reason: &usize| {
            let members = question
                .verdicts
                .iter()
                .enumerate()
                .filter(|(_, verdict)| verdict.stance == edit.side && verdict.reason.0 == Some(reason));
            let (text, _) = members.max_by(|one, other| one.1.reason.1.total_cmp(&other.1.reason.1))?;
            Some(Anchor {
                name: question.reasons[reason].clone(),
                text: self.debate.corpus.text(text).into(),
            })
        };
        let change = edit
            .change
            .map(anchor)
            .ok_or_else(|| invalid("that side has no such reason; reload the page"))?;
        if change.name().is_some_and(|name| name.is_empty() || name.chars().count() > MAX_NAME_CHARACTERS) {
            return Err(Error::Invalid(format!("a reason needs from 1 to {MAX_NAME_CHARACTERS} characters")));
        }
        let kept = Kept { claim: question.claim.clone(), side: edit.side, change };
        if !self.apply(&kept)? {
            return Err(invalid(
                "no post on that side is more like those words than like its own group; try a post's own wording",
            ));
        }
        let mut edits: Vec<Kept> = self.store.note(NOTE)?;
        edits.push(kept);
        self.store.set_note(NOTE, &edits)
    }

    /// Forgets the latest edit, which takes effect when the folder is next mined. Says whether there was one.
    pub fn forget_edit(&self) -> Result<bool> {
        let mut edits: Vec<Kept> = self.store.note(NOTE)?;
        let forgotten = edits.pop().is_some();
        self.store.set_note(NOTE, &edits).map(|()| forgotten)
    }

    pub(super) fn apply_edits(&mut self) -> Result<()> {
        self.idle_edits = 0;
        for edit in self.store.note::<Vec<Kept>>(NOTE)? {
            self.idle_edits += usize::from(!self.apply(&edit)? && self.question_of(&edit).is_some());
        }
        Ok(())
    }

    pub(super) fn mark_own_words(&mut self) -> Result<()> {
        for edit in self.store.note::<Vec<Kept>>(NOTE)? {
            let question = self.question_of(&edit).map(|question| &mut self.debate.questions[question]);
            question
                .into_iter()
                .for_each(|question| question.own_reasons.extend(edit.change.name().map(String::from)));
        }
        Ok(())
    }

    fn question_of(&self, edit: &Kept) -> Option<usize> {
        self.debate.questions.iter().position(|question| match (&question.claim, &edit.claim) {
            (Some(own), Some(edited)) => same_claim(own, edited),
            (own, edited) => own == edited,
        })
    }

    /// Says whether the edit found anything to change.
    fn apply(&mut self, edit: &Kept) -> Result<bool> {
        let Some(position) = self.question_of(edit) else { return Ok(false) };
        let (corpus, question) = (&self.debate.corpus, &mut self.debate.questions[position]);
        let side: Vec<_> = (0..question.verdicts.len())
            .filter(|&text| {
                question.verdicts[text].stance == edit.side && question.verdicts[text].gives_reason
            })
            .collect();
        let reason_of = |text: usize| question.verdicts[text].reason.0;
        let named = |name: &str| {
            side.iter().filter_map(|&text| reason_of(text)).find(|&reason| question.reasons[reason] == name)
        };
        let holding = |text: &str| {
            self.by_text
                .get(&key(text))
                .map(|&post| corpus.text_of[post])
                .filter(|text| side.contains(text))
                .and_then(reason_of)
        };
        let Some(change) = edit.change.map(|anchor| {
            named(&anchor.name)
                .or_else(|| holding(&anchor.text).filter(|_| !matches!(edit.change, Change::Remove { .. })))
        }) else {
            return Ok(false);
        };
        // Two reasons of one name on one side are one reason.
        let namesake = change.name().and_then(named);
        let mut regroup = |from: usize, to: Option<usize>| {
            question
                .verdicts
                .iter_mut()
                .filter(|verdict| verdict.reason.0 == Some(from))
                .for_each(|verdict| verdict.reason.0 = to);
        };
        match &change {
            Change::Merge { reason, into } => regroup(*reason, Some(*into)),
            Change::Remove { reason } => regroup(*reason, None),
            Change::Rename { reason, .. } if namesake.is_some() => regroup(*reason, namesake),
            Change::Rename { reason, name } => question.reasons[*reason].clone_from(name),
            Change::Add { .. } if side.is_empty() => return Ok(false),
            Change::Add { name } => {
                let model = Embedder::load(&self.debate.settings.reason_model, None, &self.runtime)?;
                let similarities = Grouper::new(&model, MIN_SCORE, &self.output.work(), &self.runtime)?
                    .similarities(&corpus.texts(&side), name)?;
                let is_nearer = |&(text, similarity): &(usize, f32)| match question.verdicts[text].reason {
                    (Some(_), own) => similarity > own.max(MIN_SCORE),
                    (None, _) => similarity >= MIN_SCORE,
                };
                let joining: Vec<_> = side.into_iter().zip(similarities).filter(is_nearer).collect();
                if joining.is_empty() {
                    return Ok(false);
                }
                joining.into_iter().for_each(|(text, similarity)| {
                    question.verdicts[text].reason = (namesake.or(Some(question.reasons.len())), similarity)
                });
                question.reasons.push(name.clone());
            }
        }
        question.own_reasons.extend(change.name().map(String::from));
        Ok(true)
    }
}
