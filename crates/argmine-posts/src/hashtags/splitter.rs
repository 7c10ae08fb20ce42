//! Splitting a hashtag whose capitals do not show its words: the likeliest row of words, each given the one before.
//!
//! `models/words.py`, at the project's root, makes `words.txt`. The settings were chosen on the `dev` half of
//! `data/hashtags.csv`.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::split;
use crate::copies::prose;

/// The chance that a word is one never seen, and that it is a known one with one of the endings.
const UNSEEN: f64 = 0.05;
const ENDINGS: [(&str, f64); 9] = [
    ("s", 0.02),
    ("ed", 0.004),
    ("d", 0.004),
    ("ing", 0.004),
    ("er", 0.004),
    ("r", 0.004),
    ("ers", 0.004),
    ("ly", 0.004),
    ("y", 0.004),
];
/// How far the word before is trusted, and the user's own posts.
const PAIRS_WEIGHT: f64 = 0.7;
const OWN_WEIGHT: f64 = 0.2;
/// What each word costs, in nats.
const WORD_COST: f64 = 1.0;
const LONGEST_WORD: usize = 24;
/// A longer run of letters is left whole.
const LONGEST_RUN: usize = 140;
const ENOUGH_TEXTS: usize = 20_000;

struct Known {
    /// With capitals, if it is a name.
    spelling: &'static str,
    uses: f64,
    followers: HashMap<&'static str, f64>,
    followed: f64,
}

struct English {
    words: HashMap<String, Known>,
    uses: f64,
    /// For each two letters, the chance of each next one. 26 stands for the edge of a word.
    spelling: Vec<[f64; 27]>,
}

fn triples(word: &str) -> impl Iterator<Item = (usize, usize)> {
    let letters = word.bytes().map(|letter| usize::from(letter - b'a')).chain([26]);
    letters
        .scan(27 * 27 - 1, |before, next| Some((std::mem::replace(before, *before % 27 * 27 + next), next)))
}

static ENGLISH: LazyLock<English> = LazyLock::new(|| {
    let known = |line: &'static str| {
        let cells: Vec<_> = line.split(' ').collect();
        let mut counted =
            cells.chunks(2).map(|pair| (pair[0], pair[1].parse::<f64>().expect("a count follows each word")));
        let ((spelling, uses), followers): (_, HashMap<_, _>) =
            (counted.next().expect("no line is blank"), counted.collect());
        (spelling.to_lowercase(), Known { spelling, uses, followed: followers.values().sum(), followers })
    };
    let words: Vec<_> = include_str!("words.txt").lines().map(known).collect();
    let mut spelling = vec![[0.1; 27]; 27 * 27];
    words.iter().flat_map(|(word, _)| triples(word)).for_each(|(before, next)| spelling[before][next] += 1.0);
    let spelling =
        spelling.into_iter().map(|counts| counts.map(|count| count / counts.iter().sum::<f64>())).collect();
    English {
        uses: words.iter().map(|(_, known)| known.uses).sum(),
        words: words.into_iter().collect(),
        spelling,
    }
});

/// English word statistics, with those of the user's own posts.
#[derive(Default)]
pub struct Splitter {
    /// For each word, its uses, and by how many of those in the middle of a sentence capitals are ahead.
    own: HashMap<String, (f64, i32)>,
    own_uses: f64,
}

impl Splitter {
    /// Learns the names and terms in the prose of `texts`.
    pub fn new<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut splitter = Self::default();
        for text in texts.into_iter().take(ENOUGH_TEXTS) {
            let mut in_sentence = false;
            for written in prose(text, false).split_whitespace() {
                let word = written.trim_matches(|letter: char| !letter.is_alphabetic());
                let (uses, capitals) = splitter.own.entry(word.to_lowercase()).or_default();
                *uses += 1.0;
                *capitals +=
                    i32::from(in_sentence) * if word.starts_with(char::is_uppercase) { 1 } else { -1 };
                splitter.own_uses += 1.0;
                in_sentence = written.chars().all(char::is_lowercase);
            }
        }
        splitter
    }

    /// The words of a hashtag, by its capitals where they show any, and otherwise by statistics.
    pub fn split<'a>(&self, hashtag: &'a str) -> Vec<&'a str> {
        let parts = split(hashtag);
        let is_camel =
            hashtag.contains(char::is_lowercase) && hashtag.chars().skip(1).any(char::is_uppercase);
        let is_word = |part: &str| {
            let is_acronym = part.len() <= 4 && !part.contains(char::is_lowercase);
            is_acronym
                || is_camel && part.len() <= 12
                || part.len() > LONGEST_RUN
                || !part.bytes().all(|letter| letter.is_ascii_alphabetic())
        };
        parts
            .into_iter()
            .flat_map(|part| if is_word(part) { vec![part] } else { self.likeliest(part) })
            .collect()
    }

    /// How a name is written, if this word in lower case is one.
    pub fn name(&self, word: &str) -> Option<String> {
        let mut letters = word.chars();
        match (ENGLISH.words.get(word), self.own.get(word).map_or(0, |own| own.1)) {
            (Some(known), -1..) if known.spelling != word => Some(known.spelling.into()),
            (None, 1..) | (_, 3..) => Some(letters.next()?.to_uppercase().chain(letters).collect()),
            _ => None,
        }
    }

    /// Whether this word in lower case is too rare to be in ordinary English.
    pub fn is_rare(&self, word: &str) -> bool {
        !ENGLISH.words.contains_key(word)
    }

    fn chance(&self, word: &str) -> f64 {
        let known = |word: &str| ENGLISH.words.get(word).map_or(0.0, |known| known.uses / ENGLISH.uses);
        let inflected = ENDINGS.iter().filter_map(|(ending, chance)| {
            Some(chance * known(word.strip_suffix(ending).filter(|stem| stem.len() > 2)?))
        });
        let spelled: f64 = triples(word).map(|(before, next)| ENGLISH.spelling[before][next]).product();
        // A few posts say little, and a word that they have once may be a slip.
        let own = self.own.get(word).map_or(0.0, |own| (own.0 - 1.0) / (self.own_uses + 1e4));
        known(word) + inflected.sum::<f64>() + UNSEEN * spelled + OWN_WEIGHT * own
    }

    fn likeliest<'a>(&self, letters: &'a str) -> Vec<&'a str> {
        /// The best split of the letters so far, among those that end in one word.
        struct Path {
            start: usize,
            known: Option<&'static Known>,
            score: f64,
            /// Its place among the paths that end at `start`.
            before: usize,
        }
        let lower = letters.to_ascii_lowercase();
        let mut ending_at = vec![vec![Path { start: 0, known: None, score: 0.0, before: 0 }]];
        for end in 1..=lower.len() {
            let extend = |start: usize| {
                let word = &lower[start..end];
                let alone = self.chance(word);
                let after = |path: &Path| {
                    let Some(known) = path.known else { return path.score + alone.ln() };
                    let excess = known.followers.get(word).unwrap_or(&0.0) - known.followed * alone;
                    path.score + (alone + PAIRS_WEIGHT * excess / (known.uses + 5.0)).max(0.1 * alone).ln()
                };
                let (before, score) = ending_at[start]
                    .iter()
                    .map(after)
                    .enumerate()
                    .max_by(|one, other| one.1.total_cmp(&other.1))
                    .expect("a path ends everywhere");
                Path { start, known: ENGLISH.words.get(word), score: score - WORD_COST, before }
            };
            ending_at.push((end.saturating_sub(LONGEST_WORD)..end).map(extend).collect());
        }
        let (mut words, mut end) = (Vec::new(), lower.len());
        let mut path = ending_at[end]
            .iter()
            .max_by(|one, other| one.score.total_cmp(&other.score))
            .expect("a path ends everywhere");
        while end > 0 {
            words.insert(0, &letters[path.start..end]);
            (end, path) = (path.start, &ending_at[path.start][path.before]);
        }
        words
    }
}
