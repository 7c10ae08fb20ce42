//! Labels from a file.

use std::collections::HashMap;

use argmine_learn::{LABEL_COLUMNS, Result, Stance, column};
use argmine_posts::Post;

use super::{Label, Project, Queue, Source, now, same_claim};
use crate::cache::key;

impl Project {
    /// Adds the labels in `rows`, all or none, and returns how many are new. A row finds its post by its text, or
    /// else by its id. Rows that name no claim are about `claim`, and those with no annotator are by `annotator`.
    pub fn import(&mut self, rows: &[Post], claim: Option<&str>, annotator: &str) -> Result<usize> {
        let posts = &self.debate.corpus.posts;
        let mut by_id: HashMap<&str, Vec<usize>> = HashMap::new();
        posts.iter().enumerate().for_each(|(post, own)| by_id.entry(&own.id).or_default().push(post));
        let standing = self.store.labels()?;
        let name = |label: &Label| {
            (label.claim.clone(), label.text.clone(), label.annotator.clone(), label.source == Source::Model)
        };
        let mut standing: HashMap<_, _> = standing.iter().map(|label| (name(label), label.label)).collect();
        let mut labels = Vec::new();
        for row in rows {
            let written = column(row, None, &LABEL_COLUMNS, "label").map_err(|_| {
                row.place.error(format!(
                    "there is no column `label`; the other columns are {}",
                    row.column_names()
                ))
            })?;
            if written.is_empty() {
                continue;
            }
            let label = Stance::of(&written).ok_or_else(|| {
                row.place.error(format!("the label `{written}` is not for, against or neither"))
            })?;
            // A spreadsheet's export has an apostrophe before what could run as a formula.
            let cell = |name| {
                row.column(name).filter(|cell| !cell.is_empty()).map(|cell| unguarded(&cell).to_owned())
            };
            let by_text = [&*row.text, unguarded(&row.text)]
                .into_iter()
                .find_map(|text| self.by_text.get(&key(text)).copied());
            let is_same = |post: &usize| {
                !row.has_text()
                    || argmine_posts::copies::words(&posts[*post].text)
                        == argmine_posts::copies::words(&row.text)
            };
            let post = by_text.or(by_id
                .get(unguarded(&row.id))
                .filter(|found| found.len() == 1)
                .map(|found| found[0])
                .filter(is_same));
            if post.is_none() && !row.has_text() {
                return Err(row
                    .place
                    .error(format!(
                        "no single post of the folder has the id `{}`; add a column `text`",
                        row.id
                    ))
                    .into());
            }
            let source = match cell("source").map(|source| source.to_lowercase()).as_deref() {
                Some("model" | "llm" | "model-labelled") => Source::Model,
                _ => Source::Person,
            };
            let queue = match (cell("queue").map(|queue| queue.to_lowercase()).as_deref(), source) {
                (Some("audit"), Source::Model) => {
                    return Err(row.place.error("a model's label cannot audit").into());
                }
                (Some("audit"), _) => Queue::Audit,
                (Some("teach"), _) | (None, Source::Model) => Queue::Teach,
                (None, _) => post.map_or(Queue::Teach, |post| self.queue_of(post)),
                (Some(other), _) => {
                    return Err(row.place.error(format!("the queue `{other}` is not teach or audit")).into());
                }
            };
            let claim = match cell("claim") {
                Some(own) => self
                    .claims()
                    .into_iter()
                    .find(|claim| same_claim(claim, &own))
                    .map_or(own.clone(), String::from),
                None => self.claims()[self.find_claim(claim)?].into(),
            };
            let (id, text) = post.map_or((row.id.clone(), unguarded(&row.text).into()), |post| {
                (posts[post].id.clone(), posts[post].text.clone())
            });
            let time = row.time.map_or_else(now, |time| time.to_string());
            let label = Label {
                id,
                text,
                claim,
                label,
                annotator: cell("annotator").unwrap_or(annotator.into()),
                queue,
                source,
                time,
            };
            if standing.insert(name(&label), label.label) != Some(label.label) {
                labels.push(label);
            }
        }
        self.store.add(&labels).map(|()| labels.len())
    }
}

fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'')
        .filter(|rest| rest.starts_with(['\t', '\r']) || rest.trim_start().starts_with(['=', '+', '-', '@']))
        .unwrap_or(cell)
}
