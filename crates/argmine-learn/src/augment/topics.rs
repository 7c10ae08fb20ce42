//! The words that give a post's topic away.

use std::collections::{BTreeMap, BTreeSet};

use argmine_posts::hashtags;
use argmine_posts::words::{self, Kind, Word};

/// A topic word is in this share of its topic's posts, and in three or more...
const LEAST_SHARE: f32 = 0.02;
const FEWEST_POSTS: usize = 3;
/// ...and is this many times as common there as in the other topics together.
const TIMES_AS_COMMON: f32 = 5.0;

/// Words in lower case.
#[derive(Clone, Debug, Default)]
pub struct TopicWords(pub BTreeSet<String>);

/// The forms under which a word may be listed: without `#` or a possessive ending, and a hashtag's own words.
fn forms(word: &Word) -> Vec<String> {
    let forms = match word.kind {
        Kind::Hashtag => [&word.text[1..]].into_iter().chain(hashtags::split(&word.text[1..])).collect(),
        Kind::Plain => vec![word.text.trim_end_matches("'s").trim_end_matches("’s")],
        _ => Vec::new(),
    };
    forms.into_iter().map(str::to_lowercase).collect()
}

impl TopicWords {
    /// Each word of these phrases.
    pub fn given(phrases: &[String]) -> Self {
        Self(
            phrases
                .iter()
                .flat_map(|phrase| words::of(phrase))
                .filter_map(|word| forms(&word).into_iter().next())
                .collect(),
        )
    }

    /// Those that set each topic's posts apart, and those of its name that are not as common elsewhere.
    pub fn found(posts: &[(&str, Option<&str>)]) -> Self {
        let mut topics: BTreeMap<String, (usize, BTreeMap<String, usize>)> = BTreeMap::new();
        let mut everywhere: BTreeMap<String, usize> = BTreeMap::new();
        for (text, topic) in
            posts.iter().filter_map(|&(text, topic)| Some((text, topic.filter(|topic| !topic.is_empty())?)))
        {
            let (size, counts) = topics.entry(topic.to_lowercase()).or_default();
            *size += 1;
            for form in words::of(text).flat_map(|word| forms(&word)).collect::<BTreeSet<_>>() {
                *everywhere.entry(form.clone()).or_default() += 1;
                *counts.entry(form).or_default() += 1;
            }
        }
        let (all, mut found) = (topics.values().map(|topic| topic.0).sum::<usize>(), BTreeSet::new());
        for (name, (size, counts)) in &topics {
            let name = Self::given(std::slice::from_ref(name)).0;
            let is_topical = |&(word, &count): &(&String, &usize)| {
                let share = count as f32 / *size as f32;
                let times = share * (all - size) as f32 / (everywhere[word] - count + 1) as f32;
                let is_named = name.contains(word) && (times >= 2.0 || topics.len() == 1);
                let stands_out = count >= FEWEST_POSTS && share >= LEAST_SHARE && times >= TIMES_AS_COMMON;
                (is_named || stands_out)
                    && word.chars().count() > 2
                    && !argmine_posts::language::is_common(word)
            };
            found.extend(counts.iter().filter(is_topical).map(|(word, _)| word.clone()));
        }
        Self(found)
    }

    pub(super) fn has(&self, word: &Word) -> bool {
        forms(word).iter().any(|form| self.0.contains(form))
    }

    /// How many of the words of `text` are topic words.
    pub fn count(&self, text: &str) -> usize {
        words::of(text).filter(|word| self.has(word)).count()
    }
}
