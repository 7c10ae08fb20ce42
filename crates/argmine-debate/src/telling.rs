//! The words that set each side's posts apart, by their log-odds (Monroe, Colaresi and Quinn, 2008).
//!
//! This reads the model's answers and asks it nothing more, so it costs next to nothing. It shows what goes
//! with a side; `argmine explain` shows what moves the model on one post.

use std::collections::{BTreeSet, HashMap, HashSet};

use argmine_posts::words::{self, Kind};
use argmine_posts::{language, mask_people};
use rayon::prelude::*;
use serde::Serialize;

use crate::corpus::Corpus;
use crate::mine::Verdict;

const SHOWN: usize = 12;
const ENOUGH_TEXTS: usize = 50_000;
const FEWEST_TEXTS: f64 = 3.0;
/// With fewer texts than this, the other side says nothing of what is common to both.
const FEWEST_TO_COMPARE: f64 = 30.0;
/// In standard errors.
const LEAST_SCORE: f64 = 2.0;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct TellingWord {
    word: String,
    /// The share of the side's texts that have it, and of the other texts.
    share: f64,
    elsewhere: f64,
}

/// Those of the side for and of the side against. Near-copies count once.
pub(crate) fn words(corpus: &Corpus, verdicts: &[Verdict]) -> [Vec<TellingWord>; 2] {
    let mut families = HashSet::new();
    let mut texts: Vec<_> = (0..verdicts.len())
        .filter(|&text| families.insert(corpus.families[text]))
        .filter_map(|text| Some((text, verdicts[text].stance? as usize)))
        .collect();
    texts = texts.iter().copied().step_by(texts.len().div_ceil(ENOUGH_TEXTS).max(1)).collect();
    let words_of = |&(text, _): &(usize, usize)| {
        let text = mask_people(corpus.text(text))
            .replace("[link]", "")
            .replace("[e-mail]", "")
            .to_lowercase()
            .replace('’', "'");
        let words = words::of(&text).filter(|word| matches!(word.kind, Kind::Plain | Kind::Hashtag));
        words
            .filter(|word| word.text.len() > 2 && !language::is_common(word.text))
            .map(|word| word.text.to_owned())
            .collect()
    };
    let (mut counts, mut sizes): (HashMap<String, [f64; 3]>, _) = (HashMap::new(), [0.0; 3]);
    for (words, &(_, stance)) in
        texts.par_iter().map(words_of).collect::<Vec<BTreeSet<_>>>().into_iter().zip(&texts)
    {
        sizes[stance] += 1.0;
        words.into_iter().for_each(|word| counts.entry(word).or_default()[stance] += 1.0);
    }
    [0, 1].map(|side| {
        let scored =
            counts.iter().filter(|(_, counts)| counts[side] >= FEWEST_TEXTS).map(|(word, counts)| {
                let (others, rest) =
                    (counts.iter().sum::<f64>() - counts[side], texts.len() as f64 - sizes[side]);
                let against = |uses: f64, texts: f64| {
                    let cells =
                        [counts[side], sizes[side] - counts[side], uses, texts - uses].map(|cell| cell + 0.5);
                    (cells[0] * cells[3] / (cells[1] * cells[2])).ln()
                        / cells.iter().map(|cell| cell.recip()).sum::<f64>().sqrt()
                };
                // A word of the debate itself is common on both sides, and tells of neither.
                let opposed = if sizes[1 - side] < FEWEST_TO_COMPARE {
                    f64::INFINITY
                } else {
                    against(counts[1 - side], sizes[1 - side])
                };
                let score = against(others, rest).min(2.0 * opposed);
                (
                    score,
                    TellingWord {
                        word: word.clone(),
                        share: counts[side] / sizes[side],
                        elsewhere: others / rest.max(1.0),
                    },
                )
            });
        let mut scored: Vec<_> = scored.filter(|(score, _)| *score >= LEAST_SCORE).collect();
        scored.sort_by(|one, other| other.0.total_cmp(&one.0).then_with(|| one.1.word.cmp(&other.1.word)));
        scored.into_iter().take(SHOWN).map(|(_, word)| word).collect()
    })
}
