//! Labels from a file, or from another wording of a claim.

use std::collections::HashMap;
use std::fmt::{self, Display};

use argmine_learn::{Error, LABEL_COLUMNS, Result, Stance};
use argmine_posts::{Place, Post, mask_people};

use super::{Label, Project, Queue, Source, annotator_name, now, same_claim};
use crate::cache::{Key, key};

/// What an import did.
#[derive(Clone, Debug, Default)]
pub struct Imported {
    /// The labels that were not there already.
    pub new: usize,
    /// Those of them that replace their annotator's earlier label.
    pub replacing: usize,
    /// The rows whose text is no post's of the folder. They are kept, and can teach.
    pub strangers: Vec<Place>,
}

impl Display for Imported {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "New labels: {}.", self.new)?;
        if self.replacing > 0 {
            write!(formatter, " Those that replace the same annotator's earlier label: {}.", self.replacing)?;
        }
        let count = self.strangers.len();
        self.strangers.first().map_or(Ok(()), |first| {
            write!(formatter, " Rows that match no post of the folder: {count}. The first: {first}.")
        })
    }
}

/// What is left of a text when it has been masked, and a spreadsheet has had its way with it.
fn gist(text: &str) -> Option<Key> {
    let letters: Vec<_> = mask_people(text).bytes().filter(u8::is_ascii_alphanumeric).collect();
    (!letters.is_empty()).then(|| key(letters))
}

/// A cell without the apostrophe that keeps a spreadsheet from running it as a formula.
fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'')
        .filter(|rest| rest.starts_with(['\t', '\r']) || rest.trim_start().starts_with(['=', '+', '-', '@']))
        .unwrap_or(cell)
}

fn cell(row: &Post, name: &str) -> Option<String> {
    row.column(name).filter(|cell| !cell.is_empty()).map(|cell| unguarded(&cell).into())
}

impl Project {
    /// Adds the labels in `rows`, all or none. Rows that name no claim are about `claim`, and those with no
    /// annotator are by `annotator`.
    pub fn import(&mut self, rows: &[Post], claim: Option<&str>, annotator: &str) -> Result<Imported> {
        if let Some(row) = rows
            .first()
            .filter(|_| rows.iter().all(|row| LABEL_COLUMNS.iter().all(|name| row.column(name).is_none())))
        {
            return Err(row
                .place
                .error(format!("there is no column `label`; the other columns are {}", row.column_names()))
                .into());
        }
        let wordings =
            (0..self.claims().len()).map(|claim| self.stored_wording(claim)).collect::<Result<Vec<_>>>()?;
        let (mut labels, mut strangers) = (Vec::new(), Vec::new());
        for (row, post) in rows.iter().zip(self.find_posts(rows)) {
            let Some(written) =
                LABEL_COLUMNS.iter().find_map(|name| row.column(name)).filter(|label| !label.is_empty())
            else {
                continue;
            };
            let unfit = |cause: String| Error::from(row.place.error(cause));
            let label = Stance::of(&written)
                .ok_or_else(|| unfit(format!("the label `{written}` is not for, against or neither")))?;
            let (id, text) = match post {
                Some(post) => (self.post(post)?.id.clone(), self.post(post)?.text.clone()),
                None if !row.has_text() => {
                    return Err(unfit(format!(
                        "no single post of the folder has the id `{}`; add a column `text`",
                        row.id
                    )));
                }
                None => (row.id.clone(), unguarded(&row.text).into()),
            };
            strangers.extend(post.is_none().then(|| row.place.clone()));
            let is_model = cell(row, "source")
                .is_some_and(|source| ["model", "llm", "model-labelled"].contains(&&*source.to_lowercase()));
            let queue = match (cell(row, "queue").map(|queue| queue.to_lowercase()).as_deref(), is_model) {
                (Some("audit"), true) => return Err(unfit("a model's label cannot audit".into())),
                (Some("audit"), _) => Queue::Audit,
                (Some("teach"), _) | (None, true) => Queue::Teach,
                (None, _) => post.map_or(Queue::Teach, |post| self.queue_of(post)),
                (Some(other), _) => return Err(unfit(format!("the queue `{other}` is not teach or audit"))),
            };
            let claim = match cell(row, "claim") {
                Some(own) => wordings.iter().find(|claim| same_claim(claim, &own)).cloned().unwrap_or(own),
                None => wordings[self.find_claim(claim)?].clone(),
            };
            let annotator = annotator_name(cell(row, "annotator").as_deref().unwrap_or(annotator))?;
            let (source, time) = (
                if is_model { Source::Model } else { Source::Person },
                row.time.map_or_else(now, |time| time.to_string()),
            );
            labels
                .push((Label { id, text, claim, label, annotator, queue, source, time }, row.place.clone()));
        }
        Ok(Imported { strangers, ..self.add_new(labels)? })
    }

    /// Copies to a claim the labels of an `earlier` wording of it.
    pub fn carry_over(&mut self, earlier: &str, claim: usize) -> Result<Imported> {
        let (claim, mut labels) = (self.stored_wording(claim)?, self.store.labels()?);
        labels.retain(|label| same_claim(&label.claim, earlier));
        if labels.is_empty() {
            return Err(Error::Invalid(format!("this folder has no labels on \"{earlier}\"")));
        }
        self.add_new(
            labels
                .into_iter()
                .map(|label| (Label { claim: claim.clone(), ..label }, Place::default()))
                .collect(),
        )
    }

    fn add_new(&self, labels: Vec<(Label, Place)>) -> Result<Imported> {
        let name = |label: &Label| {
            (label.claim.clone(), key(&label.text), label.annotator.clone(), label.queue, label.source)
        };
        let standing: HashMap<_, _> =
            self.store.labels()?.iter().map(|label| (name(label), label.label)).collect();
        let (mut seen, mut new, mut replacing) = (HashMap::new(), Vec::new(), 0);
        for (label, place) in labels {
            match seen.insert(name(&label), (label.label, place.clone())) {
                Some((other, earlier)) if other != label.label => {
                    return Err(place
                        .error(format!(
                            "`{}` gave the same text another label at {earlier}; keep one",
                            label.annotator
                        ))
                        .into());
                }
                None if standing.get(&name(&label)) != Some(&label.label) => {
                    replacing += usize::from(standing.contains_key(&name(&label)));
                    new.push(label);
                }
                _ => {}
            }
        }
        self.store.add(&new).map(|()| Imported { new: new.len(), replacing, strangers: Vec::new() })
    }

    /// Each row's post: by its exact text; or by its id, if any text agrees; or by the gist of its text.
    fn find_posts(&self, rows: &[Post]) -> Vec<Option<usize>> {
        let (corpus, mut by_id) = (&self.debate.corpus, HashMap::new());
        for (post, own) in corpus.posts.iter().enumerate() {
            by_id.entry(&*own.id).and_modify(|only| *only = None).or_insert(Some(post));
        }
        let by_gist = std::cell::LazyCell::new(|| -> HashMap<_, _> {
            corpus
                .analysed_posts()
                .into_iter()
                .rev()
                .filter_map(|post| Some((gist(&corpus.posts[post].text)?, post)))
                .collect()
        });
        let find = |row: &Post| {
            let exact = [&*row.text, unguarded(&row.text)]
                .into_iter()
                .find_map(|text| self.by_text.get(&key(text)).copied());
            let numbered = || {
                by_id
                    .get(unguarded(&row.id))
                    .copied()?
                    .filter(|&post| !row.has_text() || gist(&corpus.posts[post].text) == gist(&row.text))
            };
            exact.or_else(numbered).or_else(|| by_gist.get(&gist(&row.text)?).copied())
        };
        rows.iter().map(find).collect()
    }
}
