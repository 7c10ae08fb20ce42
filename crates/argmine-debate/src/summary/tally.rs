//! Counting a set of posts, and choosing its examples.

use std::collections::HashSet;

use argmine_posts::mask_people;
use serde::Serialize;

use crate::Debate;
use crate::cache::{Key, key};

/// An example is cut to this many bytes.
const LONGEST_EXAMPLE: usize = 1200;
/// A ranked tally opens with this many of its most typical texts.
const TYPICAL: usize = 3;

/// A set of posts, counted three ways.
#[derive(Debug, Serialize)]
pub(super) struct Tally {
    pub posts: usize,
    distinct_texts: usize,
    /// None where the input names no authors.
    authors: Option<usize>,
    share: f64,
    examples: Vec<Example>,
}

/// A distinct text.
#[derive(Debug, Serialize)]
struct Example {
    text: String,
    /// How many of the tally's posts have it.
    posts: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    author: Option<String>,
}

#[derive(Clone)]
pub(super) struct Counter<'a> {
    debate: &'a Debate,
    /// The most examples in a tally.
    pub examples: usize,
    has_authors: bool,
    /// For each distinct text, its place in an order that is as good as random.
    lots: std::rc::Rc<[Key]>,
}

impl<'a> Counter<'a> {
    pub fn new(debate: &'a Debate, examples: usize) -> Self {
        let corpus = &debate.corpus;
        // Salted, so that the examples are not the sample in which the reasons were found.
        let lots = (0..corpus.firsts.len()).map(|text| key(key(corpus.text(text)))).collect();
        Self { debate, examples, has_authors: corpus.posts.iter().any(|post| post.author.is_some()), lots }
    }

    /// Counts `posts`, as a share of `whole`. The examples are a random sample.
    pub fn tally(&self, posts: &[usize], whole: usize) -> Tally {
        self.count(posts, whole, None)
    }

    /// The same, with the most typical texts before the sample.
    pub fn ranked(&self, posts: &[usize], whole: usize, typicality: impl Fn(usize) -> f32) -> Tally {
        self.count(posts, whole, Some(&typicality))
    }

    fn count(&self, posts: &[usize], whole: usize, typicality: Option<&dyn Fn(usize) -> f32>) -> Tally {
        let corpus = &self.debate.corpus;
        let mut drawn: Vec<_> = posts.iter().map(|&post| (self.lots[corpus.text_of[post]], post)).collect();
        drawn.sort_unstable();
        let mut texts: Vec<_> =
            drawn.chunk_by(|one, other| one.0 == other.0).map(|copies| (copies[0].1, copies.len())).collect();
        if let Some(typicality) = typicality {
            let mut families = HashSet::new();
            for place in 0..TYPICAL.min(texts.len()) {
                let text = |at: usize| corpus.text_of[texts[at].0];
                let unlike =
                    (place..texts.len()).filter(|&at| !families.contains(&corpus.families[text(at)]));
                let best = unlike
                    .max_by(|&one, &other| typicality(text(one)).total_cmp(&typicality(text(other))))
                    .unwrap_or(place);
                families.insert(corpus.families[text(best)]);
                texts[place..=best].rotate_right(1);
            }
        }
        let example = |&(post, posts): &(usize, usize)| {
            let post = &corpus.posts[post];
            Example {
                text: self.display(&post.text),
                posts,
                author: post.author.clone().filter(|_| self.debate.settings.show_people),
            }
        };
        let authors = || {
            posts
                .iter()
                .filter_map(|&post| corpus.posts[post].author.as_deref())
                .collect::<HashSet<_>>()
                .len()
        };
        Tally {
            posts: posts.len(),
            distinct_texts: texts.len(),
            authors: self.has_authors.then(authors),
            share: posts.len() as f64 / whole.max(1) as f64,
            examples: texts.iter().take(self.examples).map(example).collect(),
        }
    }

    /// A text as others may see it.
    pub fn display(&self, text: &str) -> String {
        let shown = if self.debate.settings.show_people { text.into() } else { mask_people(text) };
        if shown.len() > LONGEST_EXAMPLE {
            format!("{} […]", &shown[..shown.floor_char_boundary(LONGEST_EXAMPLE)])
        } else {
            shown
        }
    }
}
