//! Predictions that come in a file: beside the true labels, or joined to them by id.

use std::collections::{HashMap, VecDeque};

use argmine_posts::Post;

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
    /// Adds the predictions in `rows`. Rows that share an id go to the posts of that id in order.
    pub fn add_predictions(&mut self, name: &str, rows: &[Post], columns: PredictionColumns) -> Result<()> {
        let usual: Vec<_> = USUAL.into_iter().chain(columns.apart.then_some("label")).collect();
        let mut by_id: HashMap<&str, VecDeque<&Post>> = HashMap::new();
        let is_blank = |row: &Post| !columns.apart && self.data.blanks.contains(&row.place);
        rows.iter()
            .filter(|row| !is_blank(row))
            .for_each(|row| by_id.entry(&row.id).or_default().push_back(row));
        let mut found = Vec::new();
        for example in self.tested().into_iter().map(|post| &self.data.examples[post]) {
            let row = by_id.get_mut(&*example.id).and_then(VecDeque::pop_front);
            let row = row.ok_or_else(|| {
                example.place.error(format!("{name} has no prediction for the id `{}`", example.id))
            })?;
            match column(row, columns.column, &usual, "prediction")? {
                label if label.is_empty() => return Err(row.place.error("the prediction is blank").into()),
                label => found.push((label, row)),
            }
        }
        let known = self.data.labels.len();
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
        self.entries.push(Entry { name: name.into(), runs: vec![(0, answers)] });
        Ok(())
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

/// The probabilities, where the row has them as `classify` writes them.
fn scores(row: &Post, labels: &[String]) -> Option<Vec<f32>> {
    let mut scores = vec![0.0; labels.len()];
    for (label, score) in row.columns.get("scores")?.as_object()? {
        scores[labels::position(labels, label)?] =
            score.as_f64().filter(|score| (0.0..=1.0).contains(score))? as f32;
    }
    Some(scores)
}
