//! The filters of the claim-hashtag paper (Bhatti, Ahmad and Park, 2021, section 3.1), for posts that are
//! plainly no argument.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use serde::Serialize;

use crate::Post;
use crate::words::{self, Kind};

/// The paper drops its seven busiest accounts. Here they must also stand out from the rest.
const MOST_PROLIFIC: usize = 7;
const FEWEST_POSTS: usize = 10;
const TIMES_THE_MEDIAN: usize = 5;
const FEWEST_TOKENS: usize = 4;
const MOST_TAGS: f32 = 0.35;
/// Marks that prose has. Any other is a special character.
const PUNCTUATION: &str = ".,;:!?'\"’‘“”()-–—…/%$£€&";

/// Why a post is caught.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    /// An earlier post has the same words, apart from links, handles and case.
    Copy,
    /// Its author is among the most prolific.
    ProlificAuthor,
    /// It has a link and two or more special characters.
    DecoratedLink,
    /// It has fewer than four tokens.
    Short,
    /// Over 35% of its tokens are mentions, links and hashtags.
    MostlyTags,
}

impl Filter {
    /// All, in the order in which they are tried.
    pub const ALL: [Self; 5] =
        [Self::Copy, Self::ProlificAuthor, Self::DecoratedLink, Self::Short, Self::MostlyTags];

    /// What it catches, in a few words.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Copy => "copies",
            Self::ProlificAuthor => "by the most prolific authors",
            Self::DecoratedLink => "a link with special characters",
            Self::Short => "under 4 tokens",
            Self::MostlyTags => "over 35% mentions, links and hashtags",
        }
    }
}

/// For each post, a text with its author, the first filter that catches it.
pub fn catch(posts: &[(&str, Option<&str>)]) -> Vec<Option<Filter>> {
    let prolific = prolific(posts.iter().filter_map(|post| post.1));
    let read: Vec<_> = posts.par_iter().map(|&(text, _)| (wording(text), by_text(text))).collect();
    let mut seen = HashSet::new();
    let filter = |(&(_, author), (wording, by_text)): (&(&str, Option<&str>), _)| match author {
        _ if !seen.insert(wording) => Some(Filter::Copy),
        Some(author) if prolific.contains(&author) => Some(Filter::ProlificAuthor),
        _ => by_text,
    };
    posts.iter().zip(read).map(filter).collect()
}

/// The same for whole posts. One without text is not caught.
pub fn of_posts(posts: &[Post]) -> Vec<Option<Filter>> {
    let written: Vec<_> = posts
        .iter()
        .filter(|post| post.has_text())
        .map(|post| (&*post.text, post.author.as_deref()))
        .collect();
    let mut caught = catch(&written).into_iter();
    posts.iter().map(|post| post.has_text().then(|| caught.next()?).flatten()).collect()
}

fn wording(text: &str) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    let words = Some(crate::copies::words(text)).filter(|words| !words.is_empty());
    BuildHasherDefault::<DefaultHasher>::new().hash_one(words.ok_or(text))
}

fn prolific<'a>(authors: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    authors.for_each(|author| *counts.entry(author).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(author, posts)| (std::cmp::Reverse(posts), author));
    let least =
        counts.get(counts.len() / 2).map_or(0, |median| TIMES_THE_MEDIAN * median.1).max(FEWEST_POSTS);
    counts
        .into_iter()
        .take(MOST_PROLIFIC)
        .filter(|&(_, posts)| posts >= least)
        .map(|(author, _)| author)
        .collect()
}

fn by_text(text: &str) -> Option<Filter> {
    let text = html_escape::decode_html_entities(text);
    let (marks, tokens): (Vec<_>, Vec<_>) = words::of(&text).partition(|word| word.kind == Kind::Mark);
    let is_special = |mark: &char| !PUNCTUATION.contains(*mark) && !"\u{fe0f}\u{200d}".contains(*mark);
    let special = |mark: &words::Word| match mark.text.len() > 2 && mark.text.starts_with(':') {
        true => 1,
        false => mark.text.chars().filter(is_special).count(),
    };
    let tags = tokens.iter().filter(|token| token.kind != Kind::Plain).count();
    if tokens.iter().any(|token| token.kind == Kind::Link) && marks.iter().map(special).sum::<usize>() >= 2 {
        Some(Filter::DecoratedLink)
    } else if tokens.len() < FEWEST_TOKENS {
        Some(Filter::Short)
    } else {
        (tags as f32 > MOST_TAGS * tokens.len() as f32).then_some(Filter::MostlyTags)
    }
}
