//! Many explanations together: each label's most influential words, and a page of highlighted posts.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::Explanation;

const TOP_WORDS: usize = 20;
const POSTS_SHOWN: usize = 200;

/// A word's influence on one label, over all its uses.
#[derive(Clone, Debug, Serialize)]
pub struct TopWord {
    /// The label.
    pub label: String,
    /// The word, in lower case.
    pub word: String,
    /// The median of its values.
    pub median: f32,
    /// The times that it was seen.
    pub count: usize,
}

/// Explanations so far. Handles and links are hidden in all that comes out.
pub struct Explanations {
    labels: Vec<String>,
    /// For each word, its values at each use.
    uses: BTreeMap<String, Vec<Vec<f32>>>,
    shown: Vec<Value>,
    posts: usize,
}

impl Explanations {
    /// None yet, for a model with these labels.
    pub fn new(labels: &[String]) -> Self {
        Self { labels: labels.into(), uses: BTreeMap::new(), shown: Vec::new(), posts: 0 }
    }

    /// Adds a post, with the `label` to highlight and the one that it `truly` has, if known.
    pub fn add(&mut self, text: &str, explanation: &Explanation, label: usize, truly: Option<String>) {
        let stretches = explanation.highlights(text, label, true);
        for (word, attribution) in
            stretches.iter().filter(|stretch| stretch.value.is_some()).zip(&explanation.words)
        {
            self.uses.entry(word.text.to_lowercase()).or_default().push(attribution.values.clone());
        }
        self.posts += 1;
        if self.shown.len() < POSTS_SHOWN {
            let (score, predicted) =
                (explanation.prediction.scores[label], &self.labels[explanation.prediction.label()]);
            self.shown.push(json!({ "stretches": stretches, "label": self.labels[label], "score": score, "predicted": predicted, "truly": truly }));
        }
    }

    /// For each label in turn, the twenty words with the greatest median, up or down, among those seen `fewest` times.
    pub fn top_words(&self, fewest: usize) -> Vec<TopWord> {
        let of_label = |(label, name): (usize, &String)| {
            let top_word = |(word, uses): (&String, &Vec<Vec<f32>>)| {
                let mut values: Vec<_> = uses.iter().map(|values| values[label]).collect();
                values.sort_by(f32::total_cmp);
                let median = values[(values.len() - 1) / 2].midpoint(values[values.len() / 2]);
                TopWord { label: name.clone(), word: word.clone(), median, count: values.len() }
            };
            let mut words: Vec<_> =
                self.uses.iter().filter(|(_, uses)| uses.len() >= fewest).map(top_word).collect();
            words.sort_by(|one, other| other.median.abs().total_cmp(&one.median.abs()));
            words.into_iter().take(TOP_WORDS)
        };
        self.labels.iter().enumerate().flat_map(of_label).collect()
    }

    /// One page of HTML: the top words, and the first posts highlighted.
    pub fn page(&self, fewest: usize) -> String {
        let content = json!({ "labels": self.labels, "top": self.top_words(fewest), "fewest": fewest, "posts": self.posts, "shown": self.shown });
        crate::page::render("explanations.html", &content)
    }
}
