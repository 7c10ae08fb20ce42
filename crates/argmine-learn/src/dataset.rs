//! Labelled posts.

use std::collections::BTreeMap;

use argmine_posts::{Place, Post};
use serde::Serialize;

use crate::{Error, Query, Result, labels};

/// One labelled post.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Example {
    /// The post's id.
    #[serde(skip)]
    pub id: String,
    /// Its text.
    pub text: String,
    /// The claim that the label is about.
    pub claim: Option<String>,
    /// Its label's position in [`Dataset::labels`].
    pub label: usize,
    /// Its topic, or whatever else the posts are grouped by.
    pub topic: Option<String>,
    /// The share of its annotators who gave it its label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agreement: Option<f32>,
    /// A teacher's probability of each label, which training then aims at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<Vec<f32>>,
    /// Who posted it.
    #[serde(skip)]
    pub author: Option<String>,
    /// Where it was read.
    #[serde(skip)]
    pub place: Place,
}

impl Example {
    /// What a classifier is asked.
    pub fn query(&self) -> Query<'_> {
        Query { text: &self.text, claim: self.claim.as_deref() }
    }
}

/// Where each post's claim comes from.
#[derive(Clone, Debug, Default)]
pub enum ClaimSource {
    /// A column called `claim` or `target`, if there is one.
    #[default]
    Found,
    /// This column.
    Column(String),
    /// This sentence, for every post.
    Given(String),
    /// Nowhere: posts are read alone.
    None,
}

impl ClaimSource {
    /// The claim for one post.
    pub fn of(&self, post: &Post) -> Result<Option<String>> {
        let claim = match self {
            Self::Found => ["claim", "target"]
                .iter()
                .find_map(|name| post.column(name).filter(|claim| claim.parse::<f64>().is_err())),
            Self::Column(name) => Some(column(post, Some(name), &[], "claim")?),
            Self::Given(claim) if claim.trim().is_empty() => {
                return Err(Error::Invalid("--claim is blank".into()));
            }
            Self::Given(claim) => Some(claim.clone()),
            Self::None => None,
        };
        match claim {
            Some(claim) if claim.trim().is_empty() && post.has_text() => {
                Err(post.place.error("the claim is blank").into())
            }
            claim => Ok(claim),
        }
    }
}

/// Which columns hold what. Those left out are found by their usual names.
#[derive(Clone, Debug, Default)]
pub struct Columns {
    /// The label.
    pub label: Option<String>,
    /// The claim.
    pub claim: ClaimSource,
    /// The topic.
    pub topic: Option<String>,
    /// The annotators' agreement.
    pub agreement: Option<String>,
    /// Labels, such as `undecided`, that count as none.
    pub skipped_labels: Vec<String>,
}

impl Columns {
    fn agreement_of(&self, post: &Post) -> Result<Option<f32>> {
        let share = |cell: &str| {
            let (number, whole) = cell.strip_suffix('%').map_or((cell, 1.0), |number| (number, 100.0));
            let share = number.trim().replace(',', ".").parse::<f32>().ok()? / whole;
            (0.0..=1.0).contains(&share).then_some(share)
        };
        let Some(name) = &self.agreement else {
            // What such a column holds matters only if golden posts are asked for.
            let cell = ["agreement", "confidence"]
                .iter()
                .find_map(|name| post.column(name))
                .filter(|cell| !cell.is_empty());
            return Ok(cell.map(|cell| share(&cell).unwrap_or(f32::NAN)));
        };
        let cell = column(post, Some(name), &[], "agreement")?;
        let unfit = || post.place.error(format!("the agreement `{cell}` is not a share from 0 to 1"));
        Ok((!cell.is_empty()).then(|| share(&cell).ok_or_else(unfit)).transpose()?)
    }
}

/// The cell of the column that the user `named`, or else of the first of the `usual` ones.
pub fn column(post: &Post, named: Option<&str>, usual: &[&str], field: &str) -> Result<String> {
    let found =
        named.map_or_else(|| usual.iter().find_map(|name| post.column(name)), |name| post.column(name));
    found.ok_or_else(|| {
        let others = post.column_names();
        let name = named.unwrap_or(field);
        let cause = format!(
            "there is no column `{name}`; the other columns are {others}; choose one with --{field}-column"
        );
        post.place.error(cause).into()
    })
}

/// The usual names of a column of labels.
pub const LABEL_COLUMNS: [&str; 7] = ["label", "labels", "class", "gold", "stance", "role", "category"];

/// Labelled posts, and their labels.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Dataset {
    /// The labels, each in its commonest spelling.
    pub labels: Vec<String>,
    /// The posts.
    pub examples: Vec<Example>,
    /// Posts left out for a blank label or text, each with the number of examples before it.
    #[serde(skip)]
    pub blanks: Vec<(usize, Post)>,
}

impl Dataset {
    /// Reads the labels of `posts`. Those that differ only in case or spaces are one label.
    pub fn new(posts: &[Post], columns: &Columns) -> Result<Self> {
        let (mut rows, mut blanks) = (Vec::new(), Vec::new());
        let label = |post| column(post, columns.label.as_deref(), &LABEL_COLUMNS, "label");
        for file in posts.chunk_by(|one, other| one.place.file == other.place.file) {
            // In JSON, a post without a label may lack the key; a file may not.
            if file.iter().all(|post| label(post).is_err()) {
                label(&file[0])?;
            }
        }
        for post in posts {
            let label = label(post).unwrap_or_default();
            let is_skipped =
                columns.skipped_labels.iter().any(|skipped| labels::key(skipped) == labels::key(&label));
            if label.is_empty() || is_skipped || !post.has_text() {
                blanks.push((rows.len(), post.clone()));
                continue;
            }
            let topic = match &columns.topic {
                Some(name) => Some(column(post, Some(name), &[], "topic")?),
                None => post.column("topic"),
            };
            let (id, text, place) = (post.id.clone(), post.text.clone(), post.place.clone());
            let (claim, agreement, author) =
                (columns.claim.of(post)?, columns.agreement_of(post)?, post.author.clone());
            rows.push((
                label,
                Example { id, text, claim, topic, agreement, author, place, ..Example::default() },
            ));
        }
        let Some((_, first)) = rows.first() else {
            return Err(Error::Invalid("no post has both a text and a label".into()));
        };
        if let Some((_, odd)) =
            rows.iter().find(|(_, example)| example.claim.is_some() != first.claim.is_some())
        {
            return Err(odd
                .place
                .error("some posts have a claim and some have none; give --claim or --no-claim")
                .into());
        }
        Ok(Self { blanks, ..Self::from_labelled(rows) })
    }

    /// Numbers the labels of these examples.
    pub fn from_labelled(rows: Vec<(String, Example)>) -> Self {
        let mut spellings: BTreeMap<String, BTreeMap<String, usize>> = BTreeMap::new();
        for (label, _) in &rows {
            *spellings.entry(labels::key(label)).or_default().entry(label.clone()).or_default() += 1;
        }
        let keys: Vec<_> = spellings.keys().cloned().collect();
        let number = |(label, example): (String, Example)| Example {
            label: keys.partition_point(|key| *key < labels::key(&label)),
            ..example
        };
        let commonest = |counts: BTreeMap<String, usize>| {
            counts.into_iter().max_by_key(|&(_, count)| count).map(|(label, _)| label)
        };
        let labels = spellings.into_values().filter_map(commonest).collect();
        Self { labels, examples: rows.into_iter().map(number).collect(), blanks: Vec::new() }
    }

    /// The same posts, numbered by someone else's `labels`; `owner` says whose, for the error.
    pub fn relabelled(mut self, labels: &[String], owner: &str) -> Result<Self> {
        let positions: Vec<_> = self.labels.iter().map(|label| labels::position(labels, label)).collect();
        for example in &mut self.examples {
            let unknown = || {
                format!(
                    "the label `{}` is not among those of {owner}: {}",
                    self.labels[example.label],
                    labels.join(", ")
                )
            };
            example.label = positions[example.label].ok_or_else(|| example.place.error(unknown()))?;
        }
        Ok(Self { labels: labels.to_vec(), ..self })
    }

    /// The posts at these positions.
    pub fn select(&self, positions: &[usize]) -> Self {
        let examples = positions.iter().map(|&position| self.examples[position].clone()).collect();
        Self { labels: self.labels.clone(), examples, blanks: Vec::new() }
    }

    /// The posts that are `wanted`.
    pub fn filtered(&self, wanted: impl Fn(&Example) -> bool) -> Self {
        let examples = self.examples.iter().filter(|example| wanted(example)).cloned().collect();
        Self { labels: self.labels.clone(), examples, blanks: Vec::new() }
    }

    /// Each post's text.
    pub fn texts(&self) -> Vec<&str> {
        self.examples.iter().map(|example| &*example.text).collect()
    }

    /// Whether the labels are about claims.
    pub fn has_claims(&self) -> bool {
        self.examples.first().is_some_and(|example| example.claim.is_some())
    }

    /// The number of posts with each label.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.labels.len()];
        self.examples.iter().for_each(|example| counts[example.label] += 1);
        counts
    }

    /// What a classifier is asked about each post.
    pub fn queries(&self) -> Vec<Query<'_>> {
        self.examples.iter().map(Example::query).collect()
    }

    /// Each post's label.
    pub fn truths(&self) -> Vec<usize> {
        self.examples.iter().map(|example| example.label).collect()
    }
}
