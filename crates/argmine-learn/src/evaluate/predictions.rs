//! Predictions that come in a file: beside the true labels, or joined to them by id.

use std::collections::{BTreeSet, HashMap, VecDeque};

use argmine_posts::{Post, cell_text};
use serde_json::Value;

use super::{Answer, Entry, Study};
use crate::dataset::column;
use crate::{Error, Result, labels};

const USUAL: [&str; 6] = ["prediction", "predicted", "pred", "class_pred", "label_pred", "predicted_label"];

/// Where a file keeps its predictions.
#[derive(Clone, Copy, Debug, Default)]
pub struct PredictionColumns<'a> {
    /// The column, if the user names it.
    pub column: Option<&'a str>,
    /// Whether the file has predictions alone, so that a column called `label` holds them.
    pub apart: bool,
}

impl Study {
    /// Adds the predictions in `rows`, and returns how many are for no tested post. Rows that share an id go
    /// to the posts of that id in order.
    pub fn add_predictions(
        &mut self,
        name: &str,
        rows: &[Post],
        columns: PredictionColumns,
    ) -> Result<usize> {
        let usual: Vec<_> = USUAL.into_iter().chain(columns.apart.then_some("label")).collect();
        let mut by_id: HashMap<&str, VecDeque<&Post>> = HashMap::new();
        rows.iter().for_each(|row| by_id.entry(&row.id).or_default().push_back(row));
        let mut next = |id: &str| by_id.get_mut(id).and_then(VecDeque::pop_front);
        let (tested, mut paired) = (self.tested(), HashMap::new());
        let mut blanks = self.data.blanks.iter().peekable();
        for post in tested.iter().copied().collect::<BTreeSet<_>>() {
            while let Some((_, blank)) = blanks.next_if(|&&(before, _)| before <= post) {
                next(&blank.id);
            }
            let example = &self.data.examples[post];
            let missing =
                || example.place.error(format!("{name} has no prediction for the id `{}`", example.id));
            paired.insert(post, next(&example.id).ok_or_else(missing)?);
        }
        let mut found = Vec::new();
        for row in tested.iter().map(|post| paired[post]) {
            match column(row, columns.column, &usual, "prediction")? {
                label if label.is_empty() => return Err(row.place.error("the prediction is blank").into()),
                label => found.push((label, row)),
            }
        }
        let known = self.true_labels;
        let mut number = |label: &String| {
            labels::position(&self.data.labels, label).unwrap_or_else(|| {
                self.data.labels.push(label.clone());
                self.data.labels.len() - 1
            })
        };
        let numbers: Vec<_> = found.iter().map(|(label, _)| number(label)).collect();
        if numbers.iter().all(|&label| label >= known) {
            let [truths, given] = [&self.data.labels[..known], &self.data.labels[known..]]
                .map(|labels| labels[..labels.len().min(10)].join(", "));
            return Err(Error::Invalid(format!(
                "no label in {name} ({given}) is one of the true labels ({truths})"
            )));
        }
        let answer = |(label, (_, row)): (usize, (String, &Post))| Answer {
            label,
            scores: scores(row, &self.data.labels),
        };
        let answers = numbers.into_iter().zip(found).map(answer).collect();
        self.entries.push(Entry { name: name.into(), part: None, runs: vec![(0, answers)] });
        Ok(rows.len() - tested.len())
    }

    /// Gives names to labels that are the numbers from 0.
    pub fn name_labels(&mut self, names: &[String]) -> Result<()> {
        for label in self.data.labels.iter_mut().filter(|_| !names.is_empty()) {
            let name = labels::key(label).parse().ok().and_then(|number: usize| names.get(number));
            *label = name
                .ok_or_else(|| {
                    Error::Invalid(format!(
                        "--labels names the numbers 0 to {}, and a label is `{label}`",
                        names.len() - 1
                    ))
                })?
                .clone();
        }
        Ok(())
    }
}

/// The probabilities, where the row has them as `classify` writes them in JSON or in CSV.
fn scores(row: &Post, labels: &[String]) -> Option<Vec<f32>> {
    let nested = row
        .columns
        .get("scores")
        .and_then(Value::as_object)
        .into_iter()
        .flatten()
        .map(|(label, score)| (&**label, score));
    let flat = row.columns.iter().filter_map(|(name, score)| Some((name.strip_prefix("scores.")?, score)));
    let mut scores = None;
    for (label, score) in nested.chain(flat) {
        let score = cell_text(score).parse().ok().filter(|score| (0.0..=1.0).contains(score))?;
        scores.get_or_insert(vec![0.0; labels.len()])[labels::position(labels, label)?] = score;
    }
    scores
}
