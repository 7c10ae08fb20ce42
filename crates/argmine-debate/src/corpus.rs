//! The posts of a run, sorted into distinct texts and those that are set apart.

use std::collections::HashMap;

use argmine_posts::filters::{self, Filter};
use argmine_posts::{Form, Post, copies, language};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Settings;
use crate::cache::key;
use crate::mine::Question;

/// Longer posts are compared as they were written.
const MAX_NORMALISED_BYTES: usize = 100_000;

/// Whether the models read a post.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Analysed,
    Empty,
    NotEnglish,
}

#[derive(Clone)]
pub(crate) struct Corpus {
    pub normalised: bool,
    pub posts: Vec<Post>,
    /// For each post, its distinct text.
    pub text_of: Vec<usize>,
    /// For each distinct text, the first post that has it.
    pub firsts: Vec<usize>,
    /// For each distinct text.
    pub statuses: Vec<Status>,
    /// For each distinct text, the first of its near-copies.
    pub families: Vec<usize>,
    /// For each post, the first of the claim-hashtag paper's filters that catches it. It stays in every count.
    pub flags: Vec<Option<Filter>>,
    /// Five or more posts each, reposts aside, in nearly the same words; the largest first.
    pub campaigns: Vec<Vec<usize>>,
}

impl Corpus {
    /// Posts have the same text if a model would see the same, beside any of the claims.
    pub fn new(posts: Vec<Post>, questions: &[Question], settings: &Settings, normalised: bool) -> Self {
        let claims =
            &questions.iter().filter_map(|question| question.claim.as_deref()).collect::<Vec<_>>().join(" ");
        let (form, all_languages) =
            (if normalised { Form::Social } else { Form::Raw }, settings.all_languages);
        let key = |post: &Post| match post.text.len() {
            ..MAX_NORMALISED_BYTES => (key(form.apply(&post.text, Some(claims)).text), !post.has_text()),
            _ => (key(&post.text), false),
        };
        let (mut numbers, mut firsts) = (HashMap::new(), Vec::new());
        let number = |(post, key)| {
            *numbers.entry(key).or_insert_with(|| {
                firsts.push(post);
                firsts.len() - 1
            })
        };
        let text_of =
            posts.par_iter().map(key).collect::<Vec<_>>().into_iter().enumerate().map(number).collect();
        let status = |&first: &usize| match &posts[first] {
            post if !post.has_text() => Status::Empty,
            post if !all_languages && language::is_foreign(&post.text, post.language.as_deref()) => {
                Status::NotEnglish
            }
            _ => Status::Analysed,
        };
        let statuses = firsts.par_iter().map(status).collect();
        let families = copies::families(&firsts.iter().map(|&first| &posts[first].text).collect::<Vec<_>>());
        let flags = filters::of_posts(&posts);
        let corpus =
            Self { normalised, posts, text_of, firsts, statuses, families, flags, campaigns: Vec::new() };
        Self { campaigns: corpus.find_campaigns(), ..corpus }
    }

    pub fn text(&self, text: usize) -> &str {
        &self.posts[self.firsts[text]].text
    }

    pub fn texts(&self, texts: &[usize]) -> Vec<&str> {
        texts.iter().map(|&text| self.text(text)).collect()
    }

    /// The distinct texts that the models read.
    pub fn analysed(&self) -> Vec<usize> {
        (0..self.firsts.len()).filter(|&text| self.statuses[text] == Status::Analysed).collect()
    }

    /// The posts of those texts.
    pub fn analysed_posts(&self) -> Vec<usize> {
        (0..self.posts.len()).filter(|&post| self.statuses[self.text_of[post]] == Status::Analysed).collect()
    }

    fn find_campaigns(&self) -> Vec<Vec<usize>> {
        const FEWEST_POSTS: usize = 5;
        let mut written: Vec<_> = (0..self.posts.len()).filter(|&post| !self.posts[post].repost).collect();
        let family = |&post: &usize| self.families[self.text_of[post]];
        written.sort_by_key(family);
        let is_campaign = |posts: &&[usize]| {
            posts.len() >= FEWEST_POSTS
                && copies::words(&self.posts[posts[0]].text).len() >= copies::MIN_WORDS
        };
        let mut campaigns: Vec<_> = written
            .chunk_by(|one, other| family(one) == family(other))
            .filter(is_campaign)
            .map(Vec::from)
            .collect();
        campaigns.sort_by_key(|posts| std::cmp::Reverse(posts.len()));
        campaigns
    }
}
