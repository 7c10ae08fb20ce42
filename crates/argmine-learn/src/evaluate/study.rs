//! Gathering the answers of models and recipes on the same posts.

use serde::{Deserialize, Serialize};

use super::{Confusion, Part};
use crate::split::{self, Fold};
use crate::{Classifier, Dataset, Error, Progress, Result, Runtime, labels};

/// Which posts are tested on.
pub enum Protocol {
    /// All. For models that are already trained.
    All,
    /// These, after training on the others.
    Test(Dataset),
    /// Each of this many stratified folds in turn.
    Folds(usize),
    /// This share of each topic's posts, stratified, after training on the rest.
    Split(f32),
    /// Each topic in turn.
    LeaveOneOut,
}

/// What was predicted for one post.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    /// The label.
    pub label: usize,
    /// Each label's probability, if known.
    pub scores: Option<Vec<f32>>,
}

/// One row of the results: a model, a recipe or a file of predictions.
pub struct Entry {
    /// What the tables call it.
    pub name: String,
    /// For a recipe that was trained on part of each fold: its own name, and the part.
    pub part: Option<(String, Part)>,
    /// For each seed, an answer for each tested post, fold after fold.
    pub runs: Vec<(u64, Vec<Answer>)>,
}

/// Labelled posts, their folds, and what has been predicted for them.
pub struct Study {
    pub(super) data: Dataset,
    /// How many of the labels are the posts' own. The rest are ones that only some entry gives.
    pub(super) true_labels: usize,
    pub(super) folds: Vec<Fold>,
    pub(super) families: Vec<usize>,
    pub(super) protocol: String,
    pub(super) entries: Vec<Entry>,
}

impl Study {
    /// Divides the posts. The folds are the same for every entry and every seed.
    pub fn new(mut data: Dataset, protocol: Protocol) -> Result<Self> {
        let posts = data.examples.len();
        if let Protocol::Test(test) = &protocol {
            if test.has_claims() != data.has_claims() {
                return Err(Error::Invalid(
                    "of the training and the test posts, only one set has claims".into(),
                ));
            }
            data.examples.extend(test.clone().relabelled(&data.labels, "the training posts")?.examples);
        }
        let families = split::families(&data);
        let from =
            |first| vec![split::testing_on("test".into(), (first..families.len()).collect(), &families)];
        let (folds, protocol) = match protocol {
            Protocol::All => (from(0), "all the posts".into()),
            Protocol::Test(_) => {
                let folds = from(posts);
                let overlap = posts - folds[0].train.len();
                (
                    folds,
                    format!(
                        "a fixed test set; training posts left out as near-copies of its posts: {overlap}"
                    ),
                )
            }
            Protocol::Folds(count) if (2..=posts).contains(&count) => {
                (split::stratified(&data, count, 0), format!("{count} stratified folds"))
            }
            Protocol::Folds(count) => {
                return Err(Error::Invalid(format!("{count} folds cannot be made of {posts} posts")));
            }
            Protocol::Split(share) if share > 0.0 && share < 1.0 => {
                let mut test = Vec::new();
                for posts in split::topics(&data).into_iter().map(|(_, posts)| posts) {
                    test.extend(
                        split::share(&data.select(&posts), share, 0).0.into_iter().map(|post| posts[post]),
                    );
                }
                test.sort_unstable();
                (
                    vec![split::testing_on("test".into(), test, &families)],
                    format!("a stratified {:.0}% of the posts", 100.0 * share),
                )
            }
            Protocol::Split(share) => {
                return Err(Error::Invalid(format!(
                    "the share to test on must be between 0 and 1, not {share}"
                )));
            }
            Protocol::LeaveOneOut => (split::leave_one_out(&data)?, "each group left out in turn".into()),
        };
        if folds.iter().any(|fold| fold.test.is_empty()) {
            return Err(Error::Invalid(
                "a fold has nothing to test on: there are too few posts that are not near-copies".into(),
            ));
        }
        Ok(Self { true_labels: data.labels.len(), data, folds, families, protocol, entries: Vec::new() })
    }

    /// How the posts are divided, in words.
    pub fn protocol(&self) -> &str {
        &self.protocol
    }

    /// The tested posts, fold after fold.
    pub(super) fn tested(&self) -> Vec<usize> {
        self.folds.iter().flat_map(|fold| &fold.test).copied().collect()
    }

    /// Adds a trained model.
    pub fn add_model(&mut self, name: &str, model: &Classifier, runtime: &Runtime) -> Result<()> {
        let mut tested = self.data.select(&self.tested());
        if model.description.takes_claim == Some(false) {
            tested.examples.iter_mut().for_each(|example| example.claim = None);
        }
        model.check_claim(tested.has_claims())?;
        tested.clone().relabelled(model.labels(), &format!("`{name}`"))?;
        let own = |label: &String| labels::position(model.labels(), label);
        let mut positions: Vec<_> = self.data.labels.iter().map(own).collect();
        if let Some(twin) = (1..self.true_labels)
            .find(|&label| positions[label].is_some() && positions[..label].contains(&positions[label]))
        {
            return Err(Error::Invalid(format!(
                "`{}` and another of the labels are one label to `{name}`; spell them alike",
                self.data.labels[twin]
            )));
        }
        // A label that the model may give and no post has becomes a column of the confusion.
        for (position, label) in model.labels().iter().enumerate() {
            if !positions.contains(&Some(position)) {
                positions.push(Some(position));
                self.data.labels.push(label.clone());
            }
        }
        let (mut answers, mut progress) =
            (Vec::new(), Progress::new(name, 0, tested.examples.len(), runtime));
        let mut all = self.data.clone();
        all.labels.truncate(self.true_labels);
        all.examples
            .iter_mut()
            .for_each(|example| example.claim = example.claim.take().filter(|_| tested.has_claims()));
        if [&all, &tested].iter().any(|posts| model.was_trained_on(posts)) {
            progress.say(&format!(
                "`{name}` was trained or chosen on these very posts, so its scores here flatter it."
            ));
        }
        for queries in tested.queries().chunks(256) {
            answers.extend(model.predict(queries).into_iter().map(|prediction| {
                Answer::from(
                    positions
                        .iter()
                        .map(|position| position.map_or(0.0, |at| prediction.scores[at]))
                        .collect::<Vec<_>>(),
                )
            }));
            progress.advance(queries.len(), String::new());
        }
        self.entries.push(Entry { name: name.into(), part: None, runs: vec![(0, answers)] });
        Ok(())
    }

    /// The confusion of each entry's first run.
    pub(crate) fn confusions(&self) -> Vec<Confusion> {
        let truths = self.data.select(&self.tested()).truths();
        let given = |entry: &Entry| entry.runs[0].1.iter().map(|answer| answer.label).collect::<Vec<_>>();
        self.entries
            .iter()
            .map(|entry| Confusion::new(self.data.labels.len(), truths.iter().copied().zip(given(entry))))
            .collect()
    }
}

impl From<Vec<f32>> for Answer {
    fn from(scores: Vec<f32>) -> Self {
        Self { label: crate::calibrate::best(&scores), scores: Some(scores) }
    }
}
