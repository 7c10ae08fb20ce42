//! Scoring an embedding model as WRAP does: by whether two posts are near exactly when they share a label
//! (its Table 3), and by a map (its Figure 2).
//!
//! The paper draws as many dissimilar pairs as there are similar ones. Here every pair counts, weighted to that
//! balance, which gives the mean over all such draws.

mod map;

use std::path::Path;

use argmine_encoder::dot;
use argmine_encoder::files::{write_json, write_text};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;

use self::map::Map;
use crate::evaluate::{Estimate, Resampler};
use crate::{Dataset, Embedder, Error, Result, page, split};

/// The share of the other topics' golden posts that is trained on.
const TRAINING_SHARE: f32 = 0.6;
/// A pair counts as similar below this cosine distance: the contrastive loss's margin.
const THRESHOLD: f32 = 0.5;
const MOST_MAPPED: usize = 3000;
const RESAMPLES: u64 = 1000;

/// The size of a set of posts, in pairs.
#[derive(Clone, Debug, Serialize)]
pub struct PairCount {
    /// `train`, `test` or `held-out`.
    pub set: &'static str,
    /// Its posts.
    pub posts: usize,
    /// Its ordered pairs.
    pub pairs: usize,
    /// The largest set of those that has as many similar pairs as dissimilar.
    pub balanced_pairs: usize,
}

/// One model's scores on one set's pairs.
#[derive(Clone, Debug, Serialize)]
pub struct PairScores {
    /// The model.
    pub name: String,
    /// `test` or `held-out`.
    pub set: &'static str,
    /// The share of the near pairs that are similar.
    pub precision: Estimate,
    /// The share of the similar pairs that are near.
    pub recall: Estimate,
    /// Their harmonic mean.
    pub f1: Estimate,
    /// The share of pairs that are near if similar and far if not. Calling every pair near gives a half.
    pub accuracy: Estimate,
}

/// Golden posts, divided as in the paper, and the scores of models on them.
pub struct PairStudy {
    all: Dataset,
    topic: String,
    /// To train on and to test on, from the other topics; and the held-out topic.
    sets: [Dataset; 3],
    scores: Vec<PairScores>,
    maps: Vec<(String, Map)>,
}

const SETS: [&str; 3] = ["train", "test", "held-out"];

impl PairStudy {
    /// The files that [`write`](Self::write) writes.
    pub const FILES: [&str; 3] = ["scores.json", "map.svg", "report.html"];

    /// Holds out `topic`, and divides the other golden posts 60 to 40.
    pub fn new(all: Dataset, topic: &str) -> Result<Self> {
        let (held_out, others) = split::by_topic(&all.golden()?, topic)?;
        let (train, test) = split::share(&others, TRAINING_SHARE, 0);
        let sets = [others.select(&train), others.select(&test), held_out];
        let study = Self { all, topic: topic.into(), sets, scores: Vec::new(), maps: Vec::new() };
        match study.counts().into_iter().find(|count| count.balanced_pairs == 0) {
            Some(count) => Err(Error::Invalid(format!(
                "the {} {} posts must make both similar and dissimilar pairs",
                count.posts, count.set
            ))),
            None => Ok(study),
        }
    }

    /// The posts that a first stage may learn from: the training set, less any near-copies of tested posts.
    pub fn training_posts(&self) -> Dataset {
        self.sets[1..]
            .iter()
            .fold(self.sets[0].clone(), |train, tested| train.select(&split::apart_from(&train, tested)))
    }

    /// The size of each set.
    pub fn counts(&self) -> Vec<PairCount> {
        let count = |(set, data): (_, &Dataset)| {
            let pairs = |posts: usize| posts * posts.saturating_sub(1);
            let (all, similar) =
                (pairs(data.examples.len()), data.counts().into_iter().map(pairs).sum::<usize>());
            PairCount {
                set,
                posts: data.examples.len(),
                pairs: all,
                balanced_pairs: 2 * similar.min(all - similar),
            }
        };
        SETS.into_iter().zip(&self.sets).map(count).collect()
    }

    /// The scores so far.
    pub fn scores(&self) -> &[PairScores] {
        &self.scores
    }

    /// Scores a model, and if asked maps all the posts by it.
    pub fn add(&mut self, name: &str, model: &Embedder, with_map: bool) {
        let vectors = |data: &Dataset| {
            model.embed(&data.texts()).into_iter().map(|(vector, _)| crate::unit(vector)).collect::<Vec<_>>()
        };
        for (set, data) in SETS.into_iter().zip(&self.sets).skip(1) {
            let [precision, recall, f1, accuracy] =
                score(&vectors(data), &data.truths(), &split::families(data));
            self.scores.push(PairScores { name: name.into(), set, precision, recall, f1, accuracy });
        }
        if with_map {
            let sample = self.all.select(
                &split::share(&self.all, (MOST_MAPPED as f32 / self.all.examples.len() as f32).min(1.0), 0).0,
            );
            let vectors = vectors(&sample);
            let map = Map::new(
                &vectors.iter().map(Vec::as_slice).collect::<Vec<_>>(),
                &sample.truths(),
                &sample.labels,
            );
            self.maps.extend(map.map(|map| (name.into(), map)));
        }
    }

    /// Writes the scores, the maps as a picture, and a page with both.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let results = json!({ "format": 1, "held_out": self.topic, "labels": self.all.labels, "sets": self.counts(), "results": self.scores, "maps": self.maps });
        let [scores, picture, report] = Self::FILES.map(|file| folder.join(file));
        write_json(&scores, &results)?;
        write_text(&picture, &page::render("map.html", &results))?;
        Ok(write_text(&report, &page::render("pairs.html", &results))?)
    }
}

/// Precision, recall, F1 and accuracy. The intervals resample posts, since pairs that share one are not
/// separate evidence. A pair takes one bit.
fn score(vectors: &[Vec<f32>], labels: &[usize], families: &[usize]) -> [Estimate; 4] {
    let is_near = |one: usize, other: usize| 1.0 - dot(&vectors[one], &vectors[other]) < THRESHOLD;
    let row = |one: usize| {
        (0..one.div_ceil(64))
            .map(|word| {
                (64 * word..one.min(64 * word + 64))
                    .map(|other| u64::from(is_near(one, other)) << (other % 64))
                    .sum()
            })
            .collect()
    };
    let near: Vec<Vec<u64>> = (0..vectors.len()).into_par_iter().map(row).collect();
    let measure = |posts: Vec<usize>| {
        let mut times = vec![0.0; labels.len()];
        posts.into_iter().for_each(|post| times[post] += 1.0);
        // By whether the pair is similar, and whether it is near.
        let mut counts = [[0.0f64; 2]; 2];
        for one in (0..labels.len()).filter(|&one| times[one] > 0.0) {
            for other in 0..one {
                counts[usize::from(labels[one] == labels[other])]
                    [(near[one][other / 64] >> (other % 64) & 1) as usize] += times[one] * times[other];
            }
        }
        let [false_alarms, recall] = counts.map(|[far, near]| near / (far + near).max(1.0));
        [
            recall / (recall + false_alarms).max(1e-12),
            recall,
            2.0 * recall / (1.0 + recall + false_alarms),
            (1.0 + recall - false_alarms) / 2.0,
        ]
    };
    let resampler = Resampler::new(families.iter().copied());
    let resampled: Vec<_> =
        (0..RESAMPLES).into_par_iter().map(|resample| measure(resampler.draw(resample))).collect();
    let values = measure((0..labels.len()).collect());
    std::array::from_fn(|score| {
        Estimate::new(values[score], resampled.iter().map(|scores| scores[score]).collect())
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn pair_scores_are_scikit_learn_s() {
        let golden: serde_json::Value =
            serde_json::from_str(include_str!("../../tests/golden/pairs.json")).unwrap();
        let numbers = |key: &str| serde_json::from_value::<Vec<f32>>(golden[key].clone()).unwrap();
        let vectors: Vec<_> = numbers("vectors").chunks(6).map(|vector| crate::unit(vector.into())).collect();
        let labels: Vec<_> = numbers("labels").into_iter().map(|label| label as usize).collect();
        let scores = super::score(&vectors, &labels, &Vec::from_iter(0..labels.len()));
        assert!(
            scores
                .iter()
                .zip(numbers("scores"))
                .all(|(ours, theirs)| (ours.value as f32 - theirs).abs() < 1e-6),
            "{scores:?}"
        );
    }
}
