//! TF-IDF and plain counts, as scikit-learn's vectorisers compute them, and counts of what marks a tweet.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use argmine_posts::{Form, hashtags};
use rayon::prelude::*;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::Sparse;
use crate::Query;

const TWEET_FEATURES: usize = 3;

#[derive(Serialize, Deserialize)]
pub(super) struct Vocabulary {
    /// In order, each with its inverse document frequency.
    words: Vec<(String, f32)>,
    tweet_features: bool,
}

fn words(query: Query, form: Form) -> Vec<String> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\p{L}\p{N}_]{2,}").unwrap());
    let text = form.apply(query.text, query.claim).text.to_lowercase();
    let claim = query.claim.map(|claim| format!("claim: {claim}"));
    WORD.find_iter(&text).map(|word| word.as_str().into()).chain(claim).collect()
}

impl Vocabulary {
    pub fn fit(queries: &[Query], form: Form, tweet_features: bool) -> Self {
        let posts: Vec<_> =
            queries.par_iter().map(|&query| BTreeSet::from_iter(words(query, form))).collect();
        let mut counts: BTreeMap<String, usize> = BTreeMap::new();
        posts.into_iter().flatten().for_each(|word| *counts.entry(word).or_default() += 1);
        let rarity = |count: usize| ((1 + queries.len()) as f32 / (1 + count) as f32).ln() + 1.0;
        Self {
            words: counts.into_iter().map(|(word, count)| (word, rarity(count))).collect(),
            tweet_features,
        }
    }

    pub fn columns(&self) -> usize {
        self.words.len() + if self.tweet_features { TWEET_FEATURES } else { 0 }
    }

    pub fn features(&self, query: Query, form: Form) -> Sparse {
        static EMOJI: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\p{Extended_Pictographic}|:[a-z]+(?:[_-][a-z]+)+:").unwrap());
        static LINK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"https?://|HTTPURL").unwrap());
        let mut weights: BTreeMap<u32, f32> = BTreeMap::new();
        for word in words(query, form) {
            if let Ok(column) = self.words.binary_search_by(|(known, _)| known.cmp(&word)) {
                *weights.entry(column as u32).or_default() += self.words[column].1;
            }
        }
        let length = weights.values().map(|weight| weight * weight).sum::<f32>().sqrt();
        let mut features: Sparse =
            weights.into_iter().map(|(column, weight)| (column, weight / length)).collect();
        if self.tweet_features {
            let text = query.text;
            let counts: [_; TWEET_FEATURES] =
                [EMOJI.find_iter(text).count(), LINK.find_iter(text).count(), hashtags::find(text).count()];
            // On a scale like a word's, so that a row of emoji does not drown the words.
            let scaled = (self.words.len() as u32..).zip(counts.map(|count| 0.25 * (count as f32).ln_1p()));
            features.extend(scaled.filter(|&(_, value)| value > 0.0));
        }
        features
    }
}

/// The counts of words, and perhaps of pairs of neighbouring words.
#[derive(Serialize, Deserialize)]
pub(super) struct Counts {
    /// In order. A term of one post alone could split no tree, and is left out.
    pub terms: Vec<String>,
    pairs: bool,
}

impl Counts {
    pub fn fit(queries: &[Query], form: Form, pairs: bool) -> Self {
        let mut counts: BTreeMap<String, usize> = BTreeMap::new();
        for term in queries.iter().flat_map(|&query| BTreeSet::from_iter(terms(query, form, pairs))) {
            *counts.entry(term).or_default() += 1;
        }
        Self {
            terms: counts.into_iter().filter(|&(_, posts)| posts > 1).map(|(term, _)| term).collect(),
            pairs,
        }
    }

    pub fn features(&self, query: Query, form: Form) -> Sparse {
        let mut counts: BTreeMap<u32, f32> = BTreeMap::new();
        for column in
            terms(query, form, self.pairs).iter().filter_map(|term| self.terms.binary_search(term).ok())
        {
            *counts.entry(column as u32).or_default() += 1.0;
        }
        counts.into_iter().collect()
    }
}

fn terms(query: Query, form: Form, pairs: bool) -> Vec<String> {
    let words = words(query, form);
    let pairs: Vec<_> = words.windows(2).filter(|_| pairs).map(|pair| pair.join(" ")).collect();
    [words, pairs].concat()
}
