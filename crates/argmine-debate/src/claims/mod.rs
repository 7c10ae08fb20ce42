//! Discovering claim-hashtags, as section 6 of Bhatti, Ahmad and Park (2021) proposes: those that are policy
//! propositions, such as #ScrapTheFee.

mod lexicon;
mod proposition;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use argmine_posts::hashtags::{self, Splitter};
use argmine_posts::{Post, copies};
use rayon::prelude::*;
use serde::Serialize;

use self::proposition::Proposition;

/// Opposites are looked for among this many of the commonest claims.
const MOST_PAIRED: usize = 1000;

/// A hashtag of the posts, with all its spellings.
#[derive(Clone, Debug, Serialize)]
pub struct Hashtag {
    /// Its commonest spelling among those that show its words.
    pub hashtag: String,
    /// Its words, in lower case.
    pub words: String,
    /// Whether it calls for something.
    pub is_claim: bool,
    /// The posts that carry it.
    pub posts: usize,
    /// The distinct texts among those.
    pub distinct_texts: usize,
    /// Their distinct authors, where the posts name any.
    pub authors: Option<usize>,
    /// By how many standard errors it is commoner in the latest third of the posts, where they have times.
    pub trend: Option<f64>,
    /// What it calls for, as a sentence.
    pub claim: Option<String>,
    /// The commonest hashtag that calls for the opposite.
    pub opposite: Option<String>,
    #[serde(skip)]
    proposition: Option<Proposition>,
}

impl Hashtag {
    /// Whether both take a side, the same or not, on one thing.
    pub(crate) fn shares_question(&self, other: &Self) -> bool {
        self.proposition
            .as_ref()
            .zip(other.proposition.as_ref())
            .is_some_and(|(own, other)| own.shares_object(other))
    }

    fn opposes(&self, other: &Self) -> bool {
        let side = |tag: &Self| tag.proposition.as_ref()?.in_favour;
        side(self).zip(side(other)).is_some_and(|(own, other)| own != other) && self.shares_question(other)
    }
}

#[derive(Default)]
struct Uses<'a> {
    spellings: BTreeMap<&'a str, usize>,
    posts: usize,
    distinct_texts: usize,
    authors: HashSet<&'a str>,
    /// Among the earlier posts and among the latest, the voices that use it: authors, or else texts.
    voices: [HashSet<crate::cache::Key>; 2],
}

/// The hashtags of bare `texts`, those in the most distinct texts first.
pub fn hashtags(texts: &[&str]) -> Vec<Hashtag> {
    discover(&texts.iter().map(|&text| Post { text: text.into(), ..Post::default() }).collect::<Vec<_>>())
}

/// The claim-hashtag that the user gave in place of a sentence, if `claim` is one.
pub(crate) fn named(claim: &str) -> Option<Hashtag> {
    (claim.starts_with('#') && !claim.contains(' '))
        .then(|| hashtags(&[claim]).into_iter().find(|tag| tag.is_claim))?
}

/// The hashtags of `posts`, those of the most authors first. Spellings that differ in case or underscores are one.
pub fn discover(posts: &[Post]) -> Vec<Hashtag> {
    let mut times: Vec<_> = posts.iter().filter_map(|post| post.time).collect();
    times.sort_unstable();
    let earlier_until = times.get((2 * times.len() / 3).saturating_sub(1)).copied();
    let latest_share = (times.len() - times.partition_point(|&time| Some(time) <= earlier_until)) as f64
        / times.len() as f64;
    let (mut uses, mut seen) = (BTreeMap::<String, Uses>::new(), HashSet::new());
    for post in posts.iter().filter(|post| post.text.contains('#')) {
        let wording = crate::cache::key(copies::words(&post.text).join(" "));
        let is_new = seen.insert(wording);
        for (folded, spelling) in BTreeMap::from_iter(
            hashtags::find(&post.text).map(|tag| (tag.to_lowercase().replace('_', ""), tag)),
        ) {
            let uses = uses.entry(folded).or_default();
            *uses.spellings.entry(spelling).or_default() += 1;
            uses.posts += 1;
            uses.distinct_texts += usize::from(is_new);
            uses.authors.extend(post.author.as_deref());
            if post.time.is_some() {
                uses.voices[usize::from(post.time > earlier_until)]
                    .insert(post.author.as_ref().map_or(wording, crate::cache::key));
            }
        }
    }
    let (splitter, has_authors) =
        (Splitter::new(posts.iter().map(|post| &*post.text)), posts.iter().any(|post| post.author.is_some()));
    let describe = |(_, Uses { spellings, posts, distinct_texts, authors, voices }): (_, Uses)| {
        let shows_words = |spelling: &str| {
            hashtags::split(spelling).iter().filter(|part| part.starts_with(char::is_alphabetic)).count() > 1
        };
        let spelling = spellings
            .into_iter()
            .max_by_key(|&(spelling, count)| (shows_words(spelling), count))
            .expect("a hashtag was spelled somehow")
            .0;
        let words = splitter.split(spelling);
        let proposition = Proposition::read(&words, &splitter);
        let [earlier, latest] = voices.map(|voices| voices.len() as f64);
        let excess = (latest - latest_share * (earlier + latest))
            / (latest_share * (1.0 - latest_share) * (earlier + latest).max(1.0)).sqrt();
        Hashtag {
            hashtag: format!("#{spelling}"),
            words: words.join(" ").to_lowercase(),
            is_claim: proposition.is_some(),
            posts,
            distinct_texts,
            authors: has_authors.then_some(authors.len()),
            trend: (latest_share > 0.0).then_some((100.0 * excess).round() / 100.0),
            claim: proposition.as_ref().map(|proposition| proposition.sentence.clone()),
            opposite: None,
            proposition,
        }
    };
    let mut found: Vec<_> = uses.into_par_iter().map(describe).collect();
    found.sort_by_key(|tag| Reverse((tag.authors, tag.distinct_texts, tag.posts)));
    let claims: Vec<_> = found.iter().filter(|tag| tag.is_claim).take(MOST_PAIRED).cloned().collect();
    for tag in found.iter_mut().filter(|tag| tag.is_claim) {
        tag.opposite = claims.iter().find(|other| tag.opposes(other)).map(|other| other.hashtag.clone());
    }
    found
}
