//! A study's results: scores with intervals, a paired test, and the files that show them.

use std::path::Path;

use argmine_encoder::files::{write_json, write_text, write_whole};
use argmine_posts::Spreadsheet;
use minijinja::value::Serde;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::bootstrap::{self, RESAMPLES, Resampler};
use super::{Answer, Calibration, Confusion, Entry, Study};
use crate::{Result, Role};

/// A score from 0 to 1, with its 95% bootstrap interval.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Estimate {
    /// The mean over the seeds.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

/// The results of one entry, over all the tested posts together.
#[derive(Clone, Debug, Serialize)]
pub struct Scores {
    /// The entry's name.
    pub name: String,
    /// The number of posts tested on.
    pub posts: usize,
    /// The mean of the labels' F1.
    pub macro_f1: Estimate,
    /// That mean, weighted by the labels' posts.
    pub weighted_f1: Estimate,
    /// The share of posts given their label.
    pub accuracy: Estimate,
    /// For the four roles: the macro-F1 of inference, yes or no.
    pub inference: Option<Estimate>,
    /// For the four roles: the macro-F1 of information, yes or no.
    pub information: Option<Estimate>,
    /// The macro-F1 less that of the best entry, on the same resamples. The best entry has none.
    pub difference: Option<Estimate>,
    /// The two-sided p-value of that difference, not corrected for the number of entries.
    pub p_value: Option<f64>,
    /// The macro-F1 of each seed.
    pub seeds: Vec<f64>,
    /// The name, posts and macro-F1 of each fold.
    pub folds: Vec<Value>,
    /// The posts, precision, recall and F1 of each label.
    pub labels: Vec<Value>,
    /// The confusion, as a mean over the seeds.
    pub confusion: Confusion,
    /// How well the probabilities match, where there are any.
    pub calibration: Option<Calibration>,
}

/// The results of a study.
#[derive(Clone, Debug, Serialize)]
pub struct Evaluation {
    format: u32,
    /// How the posts were divided.
    pub protocol: String,
    /// One for each entry.
    pub results: Vec<Scores>,
}

type Metric<'a> = &'a (dyn Fn(&Confusion) -> f64 + Sync);

fn mean(confusions: &[Confusion], metric: impl Fn(&Confusion) -> f64) -> f64 {
    confusions.iter().map(metric).sum::<f64>() / confusions.len() as f64
}

fn estimate(value: f64, resampled: Vec<f64>) -> Estimate {
    let [low, high] = bootstrap::interval(resampled);
    Estimate { value, low, high }
}

impl Study {
    /// The files that [`write`](Self::write) writes.
    pub const FILES: [&str; 4] = ["scores.json", "predictions.jsonl", "predictions.csv", "report.html"];

    /// Scores every entry.
    pub fn evaluate(&self) -> Evaluation {
        let tested = self.tested();
        let truths: Vec<_> = tested.iter().map(|&post| self.data.examples[post].label).collect();
        let resampler = Resampler::new(tested.iter().map(|&post| self.families[post]));
        let (mut results, resampled): (Vec<_>, Vec<_>) =
            self.entries.iter().map(|entry| self.score(entry, &truths, &resampler)).unzip();
        let best = (0..results.len())
            .rev()
            .max_by(|&one, &other| results[one].macro_f1.value.total_cmp(&results[other].macro_f1.value));
        for (entry, best) in
            (0..results.len()).filter_map(|entry| Some((entry, best.filter(|&best| best != entry)?)))
        {
            let differences: Vec<_> =
                resampled[entry].iter().zip(&resampled[best]).map(|(own, best)| own - best).collect();
            results[entry].p_value = Some(bootstrap::p_value(&differences));
            results[entry].difference =
                Some(estimate(results[entry].macro_f1.value - results[best].macro_f1.value, differences));
        }
        Evaluation { format: 1, protocol: self.protocol.clone(), results }
    }

    /// An entry's scores, and its macro-F1 on each resample.
    fn score(&self, entry: &Entry, truths: &[usize], resampler: &Resampler) -> (Scores, Vec<f64>) {
        let (labels, roles) = (&self.data.labels, Role::of_all(&self.data.labels));
        let confusions = |posts: &[usize]| -> Vec<_> {
            let of_run = |(_, answers): &(_, Vec<Answer>)| {
                Confusion::new(labels.len(), posts.iter().map(|&post| (truths[post], answers[post].label)))
            };
            entry.runs.iter().map(of_run).collect()
        };
        let positions: Vec<_> = (0..truths.len()).collect();
        let all = confusions(&positions);
        let question = |confusion: &Confusion, is_yes: fn(Role) -> bool| {
            roles.as_ref().map_or(0.0, |roles| confusion.merged(|label| is_yes(roles[label])).macro_f1())
        };
        let metrics: [Metric; 5] = [
            &Confusion::macro_f1,
            &Confusion::weighted_f1,
            &Confusion::accuracy,
            &|confusion| question(confusion, Role::has_inference),
            &|confusion| question(confusion, Role::has_information),
        ];
        let measure = |confusions: Vec<Confusion>| metrics.map(|metric| mean(&confusions, metric));
        let resampled: Vec<_> = (0..RESAMPLES)
            .into_par_iter()
            .map(|resample| measure(confusions(&resampler.draw(resample))))
            .collect();
        let column = |metric: usize| resampled.iter().map(|values| values[metric]).collect::<Vec<_>>();
        let [macro_f1, weighted_f1, accuracy, inference, information] =
            std::array::from_fn(|metric| estimate(mean(&all, metrics[metric]), column(metric)));
        let mut rest = &positions[..];
        let folds = self.folds.iter().map(|fold| {
            let posts = rest.split_off(..fold.test.len()).expect("the folds hold the tested posts");
            json!({ "name": fold.name, "posts": posts.len(), "macro_f1": mean(&confusions(posts), Confusion::macro_f1) })
        });
        let per_label = labels.iter().enumerate().map(|(label, name)| {
            let [precision, recall, f1] = [Confusion::precision, Confusion::recall, Confusion::f1].map(|score| mean(&all, |all| score(all, label)));
            json!({ "label": name, "posts": all[0].support(label) as u64, "precision": precision, "recall": recall, "f1": f1 })
        });
        let row =
            |truth: usize| (0..labels.len()).map(|given| mean(&all, |all| all.0[truth][given])).collect();
        let scored = entry.runs.iter().flat_map(|(_, answers)| answers.iter().zip(truths));
        let scored: Option<Vec<_>> =
            scored.map(|(answer, &truth)| Some((answer.scores.as_ref()?, truth))).collect();
        let scores = Scores {
            name: entry.name.clone(),
            posts: truths.len(),
            macro_f1,
            weighted_f1,
            accuracy,
            inference: roles.is_some().then_some(inference),
            information: roles.is_some().then_some(information),
            difference: None,
            p_value: None,
            seeds: all.iter().map(Confusion::macro_f1).collect(),
            folds: folds.collect(),
            labels: per_label.collect(),
            confusion: Confusion((0..labels.len()).map(row).collect()),
            calibration: scored.map(Calibration::new),
        };
        (scores, column(0))
    }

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
        let template = include_str!("../../templates/evaluation.html");
        let html =
            minijinja::Environment::new().render_named_str("evaluation.html", template, Serde(evaluation));
        Ok(write_text(&page, &html.expect("the template is valid"))?)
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
