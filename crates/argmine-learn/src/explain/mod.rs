//! Why a classifier gave a post its scores: the SHAP value of each word, as the post has it.
//!
//! A word is taken out by deleting it from the post, which works for any classifier. The baseline is the score
//! of a post with no words.

mod shapley;
mod top;

use std::ops::Range;

use argmine_posts::private_spans;
use argmine_posts::words::{self, Kind};
use serde::Serialize;

use self::shapley::{Coalition, Design, MOST};
pub use self::top::{Explanations, TopWord};
use crate::{Classifier, Prediction, Query, seeded};

/// The versions of a post that are tried by default. Posts of up to eight words get exact values.
pub const SAMPLES: usize = 256;

/// A post's scores, shared out among its words.
#[derive(Clone, Debug)]
pub struct Explanation {
    /// The classifier's answer for the whole post.
    pub prediction: Prediction,
    /// Each label's probability for a post with no words.
    pub baseline: Vec<f32>,
    /// For each label, their values add up to its score less its baseline.
    pub words: Vec<Attribution>,
}

/// What one word adds.
#[derive(Clone, Debug)]
pub struct Attribution {
    /// Its bytes in the post.
    pub span: Range<usize>,
    /// To the probability of each label.
    pub values: Vec<f32>,
}

impl Classifier {
    /// Explains one post, from about `samples` versions of it. Past 128 words, neighbours share a value.
    pub fn explain(&self, query: Query, samples: usize) -> Explanation {
        let spans = spans(query.text);
        if spans.is_empty() {
            let prediction = self.predict(&[query]).remove(0);
            return Explanation { baseline: prediction.scores.clone(), prediction, words: Vec::new() };
        }
        let players: Vec<_> = spans.chunks(spans.len().div_ceil(MOST)).collect();
        let design = Design::new(players.len(), samples, &mut seeded(0, 0));
        let version = |&coalition: &Coalition| {
            let (mut text, mut end) = (String::new(), 0);
            for (player, spans) in players.iter().enumerate() {
                let from = std::mem::replace(&mut end, spans[spans.len() - 1].1);
                text += if coalition >> player & 1 == 1 { &query.text[from..end] } else { " " };
            }
            if coalition.count_ones() as usize == players.len() {
                text
            } else {
                text.split_whitespace().collect::<Vec<_>>().join(" ")
            }
        };
        let texts: Vec<_> = design.coalitions.iter().map(version).collect();
        let mut answers = self.predict(&texts.iter().map(|text| Query { text, ..query }).collect::<Vec<_>>());
        let values = design.values(&answers.iter().map(|answer| answer.scores.clone()).collect::<Vec<_>>());
        let words = players.iter().zip(values).flat_map(|(spans, values)| {
            let values: Vec<_> = values.iter().map(|value| (value / spans.len() as f64) as f32).collect();
            spans.iter().map(move |(span, _)| Attribution { span: span.clone(), values: values.clone() })
        });
        Explanation {
            words: words.collect(),
            prediction: answers.swap_remove(1),
            baseline: answers.swap_remove(0).scores,
        }
    }
}

/// Each word, and the end of all that goes with it. Punctuation goes with the word before it, or else with the
/// first; emoji are words.
fn spans(text: &str) -> Vec<(Range<usize>, usize)> {
    let is_punctuation =
        |mark: &str| mark.chars().all(|mark| mark.is_ascii_punctuation() || "’‘“”…–—".contains(mark));
    let (punctuation, mut words): (Vec<_>, Vec<_>) =
        words::of(text).partition(|word| word.kind == Kind::Mark && is_punctuation(word.text));
    if words.is_empty() {
        words = punctuation;
    }
    let ends = words.iter().skip(1).map(|next| next.span.start).chain([text.len()]);
    words.iter().map(|word| word.span.clone()).zip(ends).collect()
}

/// A stretch of a post, to be drawn.
#[derive(Clone, Debug, Serialize)]
pub struct Highlight {
    /// Its text.
    pub text: String,
    /// Its value, if it is a word.
    pub value: Option<f32>,
    /// How dark it is drawn, from -1 to 1. The greatest value is darkest, unless all are slight.
    pub shade: f32,
}

impl Explanation {
    /// All of `text`: each word with its value for `label`, and what lies between. Handles, addresses and links
    /// can be `masked`.
    pub fn highlights(&self, text: &str, label: usize, masked: bool) -> Vec<Highlight> {
        let darkest = self.words.iter().map(|word| word.values[label].abs()).fold(0.05, f32::max);
        let private = if masked { private_spans(text) } else { Vec::new() };
        let highlight = |span: Range<usize>, value: Option<f32>| {
            let text =
                match private.iter().find(|(hidden, _)| hidden.start < span.end && span.start < hidden.end) {
                    Some((hidden, mask)) if value.is_some() => {
                        if span.start <= hidden.start { mask } else { "…" }.into()
                    }
                    Some(_) => text[span].replace(|mark: char| !mark.is_whitespace(), ""),
                    None => html_escape::decode_html_entities(&text[span]).into(),
                };
            Highlight { text, value, shade: value.unwrap_or(0.0) / darkest }
        };
        let (mut highlights, mut end) = (Vec::new(), 0);
        for Attribution { span, values } in &self.words {
            highlights.extend([
                highlight(std::mem::replace(&mut end, span.end)..span.start, None),
                highlight(span.clone(), Some(values[label])),
            ]);
        }
        highlights.push(highlight(end..text.len(), None));
        highlights
    }

    /// The record of an explanation of `label` for `text`. Places are counted in characters.
    pub fn to_json(&self, text: &str, labels: &[String], label: usize) -> serde_json::Value {
        let mut place = (0, 0);
        let word = |Attribution { span, values }: &Attribution| {
            let start = place.1 + text[place.0..span.start].chars().count();
            place = (span.end, start + text[span.clone()].chars().count());
            serde_json::json!({ "word": &text[span.clone()], "start": start, "end": place.1, "value": crate::number(values[label]) })
        };
        serde_json::json!({
            "label": labels[label],
            "score": crate::number(self.prediction.scores[label]),
            "baseline": crate::number(self.baseline[label]),
            "words": self.words.iter().map(word).collect::<Vec<_>>(),
        })
    }
}
