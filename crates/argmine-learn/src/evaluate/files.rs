//! The files that show a study's results.

use std::path::Path;

use argmine_encoder::files::{write_json, write_text, write_whole};
use argmine_posts::Spreadsheet;
use serde_json::{Map, Value};

use super::{Evaluation, Study};
use crate::Result;

impl Study {
    /// The files that [`write`](Self::write) writes.
    pub const FILES: [&str; 4] = ["scores.json", "predictions.jsonl", "predictions.csv", "report.html"];

    /// Writes the scores, every prediction, and a page with plots.
    pub fn write(&self, evaluation: &Evaluation, folder: &Path) -> Result<()> {
        let [scores, lines, table, page] = Self::FILES.map(|file| folder.join(file));
        write_json(&scores, evaluation)?;
        write_whole(&lines, |file| self.rows().try_for_each(|row| writeln!(file, "{}", Value::Object(row))))?;
        write_whole(&table, |file| {
            let mut sheet = Spreadsheet::new()?;
            self.rows().try_for_each(|row| sheet.push(&row))?;
            sheet.write(file)
        })?;
        Ok(write_text(&page, &crate::page::render("evaluation.html", evaluation))?)
    }

    fn rows(&self) -> impl Iterator<Item = Map<String, Value>> {
        let labels = &self.data.labels;
        let runs = self.entries.iter().flat_map(|entry| entry.runs.iter().map(move |run| (&entry.name, run)));
        runs.flat_map(move |(name, (seed, answers))| {
            let posts = self
                .folds
                .iter()
                .flat_map(move |fold| fold.test.iter().map(move |&post| (fold, &self.data.examples[post])));
            posts.zip(answers).map(move |((fold, example), answer)| {
                let mut row = Map::new();
                let named = [
                    ("name", name),
                    ("fold", &fold.name),
                    ("id", &example.id),
                    ("label", &labels[example.label]),
                    ("prediction", &labels[answer.label]),
                ];
                row.extend(named.map(|(key, value)| (key.into(), value.as_str().into())));
                row.insert("seed".into(), (*seed).into());
                row.extend(
                    answer
                        .scores
                        .as_ref()
                        .map(|scores| ("scores".into(), crate::named_scores(labels, scores))),
                );
                row
            })
        })
    }
}
