//! A study's results: scores with intervals, and a paired test.

use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};

use super::bootstrap::{self, RESAMPLES, Resampler};
use super::{Answer, Calibration, Confusion, Entry, Estimate, Part, Study};
use crate::{Role, split};

/// With more topics than this, none is scored apart.
const MOST_TOPICS: usize = 30;

/// The results of one entry, over all the tested posts together.
#[derive(Clone, Debug, Serialize)]
pub struct Scores {
    /// The entry's name.
    pub name: String,
    /// On a learning curve, the recipe.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recipe: Option<String>,
    /// On a learning curve, the posts that it was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub training_posts: Option<usize>,
    /// The number of posts tested on.
    pub posts: usize,
    /// The mean of the labels' F1.
    pub macro_f1: Estimate,
    /// That mean, weighted by the labels' posts.
    pub weighted_f1: Estimate,
    /// The mean of the labels' precision, weighted likewise.
    pub weighted_precision: Estimate,
    /// The share of posts given their label, which is also the weighted recall.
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
    /// Where there are several topics: the name, posts and weighted scores of each.
    pub topics: Vec<Value>,
    /// The posts, precision, recall and F1 of each label, with the interval of that F1.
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

fn mean(confusions: &[Confusion], metric: impl Fn(&Confusion) -> f64) -> f64 {
    confusions.iter().map(metric).sum::<f64>() / confusions.len() as f64
}

impl Study {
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
            results[entry].difference = Some(Estimate::new(
                results[entry].macro_f1.value - results[best].macro_f1.value,
                differences,
            ));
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
        let resampled: Vec<_> =
            (0..RESAMPLES).into_par_iter().map(|resample| confusions(&resampler.draw(resample))).collect();
        let column = |metric: &dyn Fn(&Confusion) -> f64| {
            resampled.iter().map(|runs| mean(runs, metric)).collect::<Vec<_>>()
        };
        let estimate = |metric: &dyn Fn(&Confusion) -> f64| Estimate::new(mean(&all, metric), column(metric));
        let (tested, topics) = (self.tested(), split::topics(&self.data.select(&self.tested())));
        let topics =
            topics.iter().filter(|_| (2..=MOST_TOPICS).contains(&topics.len())).map(|(name, posts)| {
                let (own, resampler) = (
                    confusions(posts),
                    Resampler::new(posts.iter().map(|&post| self.families[tested[post]])),
                );
                let draw = |resample| {
                    confusions(&resampler.draw(resample).into_iter().map(|at| posts[at]).collect::<Vec<_>>())
                };
                let resampled = (0..RESAMPLES)
                    .into_par_iter()
                    .map(|resample| mean(&draw(resample), Confusion::weighted_f1))
                    .collect();
                json!({
                    "name": name,
                    "posts": posts.len(),
                    "weighted_f1": Estimate::new(mean(&own, Confusion::weighted_f1), resampled),
                    "weighted_precision": mean(&own, Confusion::weighted_precision),
                    "accuracy": mean(&own, Confusion::accuracy),
                })
            });
        let mut rest = &positions[..];
        let folds = self.folds.iter().map(|fold| {
            let posts = rest.split_off(..fold.test.len()).expect("the folds hold the tested posts");
            json!({ "name": fold.name, "posts": posts.len(), "macro_f1": mean(&confusions(posts), Confusion::macro_f1) })
        });
        let per_label = labels.iter().enumerate().map(|(label, name)| {
            let [precision, recall, f1] = [Confusion::precision, Confusion::recall, Confusion::f1].map(|score| mean(&all, |all| score(all, label)));
            let Estimate { low, high, .. } = estimate(&|confusion| confusion.f1(label));
            json!({ "label": name, "posts": all[0].support(label) as u64, "precision": precision, "recall": recall, "f1": f1, "f1_low": low, "f1_high": high })
        });
        let row =
            |truth: usize| (0..labels.len()).map(|given| mean(&all, |all| all.0[truth][given])).collect();
        let scored = entry.runs.iter().flat_map(|(_, answers)| answers.iter().zip(truths));
        let scored: Option<Vec<_>> =
            scored.map(|(answer, &truth)| Some((answer.scores.as_ref()?, truth))).collect();
        let (recipe, training_posts) = match &entry.part {
            Some((recipe, Part::Posts(posts))) => (Some(recipe.clone()), Some(*posts)),
            _ => (None, None),
        };
        let scores = Scores {
            name: entry.name.clone(),
            recipe,
            training_posts,
            posts: truths.len(),
            macro_f1: estimate(&Confusion::macro_f1),
            weighted_f1: estimate(&Confusion::weighted_f1),
            weighted_precision: estimate(&Confusion::weighted_precision),
            accuracy: estimate(&Confusion::accuracy),
            inference: roles
                .is_some()
                .then(|| estimate(&|confusion| question(confusion, Role::has_inference))),
            information: roles
                .is_some()
                .then(|| estimate(&|confusion| question(confusion, Role::has_information))),
            topics: topics.collect(),
            difference: None,
            p_value: None,
            seeds: all.iter().map(Confusion::macro_f1).collect(),
            folds: folds.collect(),
            labels: per_label.collect(),
            confusion: Confusion((0..labels.len()).map(row).collect()),
            calibration: scored.map(Calibration::new),
        };
        (scores, column(&Confusion::macro_f1))
    }
}
