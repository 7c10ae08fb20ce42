//! Sparing the model of stance the posts that are about something else.
//!
//! The model judges a random sample. Logistic regression on words learns from those answers which side posts take,
//! and its threshold is set by how many on a side it would miss in parts of the sample that it did not learn from.

use std::path::Path;

use argmine_learn::{Classifier, Dataset, Example, Method, Query, Recipe, Result, Runtime, Stance};
use argmine_posts::without_links;
use rayon::prelude::*;

use crate::cache::key;
use crate::corpus::Corpus;

/// With fewer texts, the sample would leave too little to save.
const FEWEST_TEXTS: usize = 10_000;
/// The sample is a tenth of the texts, within these bounds.
const SAMPLE: [usize; 2] = [4_000, 20_000];
const FOLDS: usize = 5;
/// The sample must have this many posts that take a side, and as many that take none.
const FEWEST_OF_A_KIND: usize = 50;
/// The posts that take a side and are missed may be this share of all: three standard errors under one point.
const MOST_MISSED: f32 = 0.006;
/// Those of a side may be no more than this share of it, so that a small side is not lost, and the shares within
/// a side hardly move.
const MOST_OF_A_SIDE: f32 = 0.06;
/// A screen that would dismiss less than this share is not worth its errors.
const LEAST_DISMISSED: f32 = 0.25;

/// A random sample of the texts that may be screened, and the rest of those; or none, if they are few.
///
/// A text that several posts share is never screened: one error there could move a share.
pub(crate) fn draw(corpus: &Corpus) -> Option<[Vec<usize>; 2]> {
    let mut posts = vec![0usize; corpus.firsts.len()];
    corpus.text_of.iter().for_each(|&text| posts[text] += 1);
    let mut texts = corpus.analysed();
    texts.retain(|&text| posts[text] == 1);
    (texts.len() >= FEWEST_TEXTS).then(|| {
        texts.sort_by_cached_key(|&text| key(["screen", corpus.text(text)].concat()));
        let rest = texts.split_off((texts.len() / 10).clamp(SAMPLE[0], SAMPLE[1]));
        [texts, rest]
    })
}

/// A test of whether a post can be counted as `neither` unread.
pub(crate) struct Screen {
    /// Each learnt from all but one fold of the sample.
    models: Vec<Classifier>,
    threshold: f32,
    /// The model's mean scores for the sample's posts that the screen dismisses.
    pub scores: [f32; 3],
}

impl Screen {
    /// Learns from the model's stance and scores for each of `texts`. Gives none where it would not be safe or useful.
    pub fn learn(texts: &[&str], answers: &[(Stance, [f32; 3])], runtime: &Runtime) -> Result<Option<Self>> {
        let takes_side = |post: usize| answers[post].0 != Stance::Neither;
        let sided: Vec<_> = (0..texts.len()).filter(|&post| takes_side(post)).collect();
        if sided.len().min(texts.len() - sided.len()) < FEWEST_OF_A_KIND {
            return Ok(None);
        }
        let recipe = Recipe {
            method: Method::Logistic,
            hold_out: 0.0,
            class_weights: Some(true),
            ..Recipe::default()
        };
        let learn = |fold: usize| {
            let example = |post: usize| {
                (
                    answers[post].0.name().into(),
                    Example { text: with_signs_as_words(texts[post]), ..Example::default() },
                )
            };
            let others = (0..texts.len()).filter(|post| post % FOLDS != fold);
            recipe.fit(&Dataset::from_labelled(others.map(example).collect()), None, Path::new(""), runtime)
        };
        let models = (0..FOLDS).into_par_iter().map(learn).collect::<Result<Vec<_>>>()?;
        let chances = chances_of_a_side(&models, texts);

        // The chance under which fewer than `allowed` of these posts lie.
        let sparing = |posts: Vec<usize>, allowed: f32| {
            let mut own: Vec<_> = posts.into_iter().map(|post| chances[post]).collect();
            own.sort_by(f32::total_cmp);
            own.get((allowed as usize).saturating_sub(1)).copied().unwrap_or(1.0)
        };
        let [pro, con] = [Stance::For, Stance::Against].map(|side| {
            let posts: Vec<_> = sided.iter().copied().filter(|&post| answers[post].0 == side).collect();
            let allowed = MOST_OF_A_SIDE * posts.len() as f32;
            sparing(posts, allowed)
        });
        let threshold = sparing(sided, MOST_MISSED * texts.len() as f32).min(pro).min(con);
        let dismissed: Vec<_> = (0..texts.len()).filter(|&post| chances[post] < threshold).collect();
        let mean = |stance: usize| {
            dismissed.iter().map(|&post| answers[post].1[stance]).sum::<f32>() / dismissed.len() as f32
        };
        let scores = [0, 1, 2].map(mean);
        let is_useful = dismissed.len() as f32 >= LEAST_DISMISSED * texts.len() as f32;
        Ok(is_useful.then_some(Self { models, threshold, scores }))
    }

    /// Whether each text can be counted as `neither`.
    pub fn dismisses(&self, texts: &[&str]) -> impl Iterator<Item = bool> {
        chances_of_a_side(&self.models, texts).into_iter().map(|chance| chance < self.threshold)
    }
}

/// The models take the texts in turn. So none of the sample is scored by a model that learnt from it, and other texts
/// are scored just as the sample was.
fn chances_of_a_side(models: &[Classifier], texts: &[&str]) -> Vec<f32> {
    let of_fold = |(fold, model): (usize, &Classifier)| -> Vec<f32> {
        let neither = model
            .labels()
            .iter()
            .position(|label| label == Stance::Neither.name())
            .expect("it learnt that label");
        let own: Vec<_> =
            texts.par_iter().skip(fold).step_by(FOLDS).map(|text| with_signs_as_words(text)).collect();
        let queries: Vec<Query> = own.iter().map(|text| text.as_str().into()).collect();
        model.predict(&queries).iter().map(|prediction| 1.0 - prediction.scores[neither]).collect()
    };
    let folds: Vec<_> = models.iter().enumerate().map(of_fold).collect();
    (0..texts.len()).map(|post| folds[post % FOLDS][post / FOLDS]).collect()
}

/// The text, and a word for each of its emoji and punctuation marks. Those sway the model of stance too.
fn with_signs_as_words(text: &str) -> String {
    let bare = without_links(text);
    let signs = bare.chars().filter(|sign| !sign.is_alphanumeric() && !sign.is_whitespace());
    signs.fold(text.into(), |text, sign| text + &format!(" sign{:x}", u32::from(sign)))
}
