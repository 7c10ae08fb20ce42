//! The audit sample: posts in a fixed random order, which people label and the model is never taught.
//!
//! Only an unbroken run of labelled posts from the start of that order counts. So no choice of which posts to
//! label, and no mining again with more posts, can bend the sample.

use std::collections::{HashMap, HashSet};

use argmine_learn::Result;

use super::{Label, Project, Queue, Source, consensus};
use crate::cache::key;
use crate::corpus::Corpus;
use crate::shares::{Corrected, FEWEST_AUDITED};

/// A third of the posts are kept for the audit, and at most this many.
const MOST_POSTS: usize = 2500;
/// Past this share of taught posts, the model's answers for those would flatter the estimate.
const MOST_TAUGHT: f64 = 0.02;

pub(super) struct Audit {
    /// In the order in which they are labelled.
    pub posts: Vec<usize>,
    /// Their families of near-copies, none of which is taught.
    families: HashSet<usize>,
}

impl Audit {
    pub fn new(corpus: &Corpus) -> Self {
        let mut posts = corpus.analysed_posts();
        // Each copy of a text draws a lot of its own. Ids and the order of the posts make no difference.
        let mut copies = HashMap::new();
        posts.sort_by_cached_key(|&post| {
            let text = key(&corpus.posts[post].text);
            let copy = copies.entry(text).and_modify(|copies| *copies += 1).or_insert(0u64);
            key([&b"audit"[..], &text, &copy.to_le_bytes()].concat())
        });
        posts.truncate((posts.len() / 3).clamp(FEWEST_AUDITED.min(posts.len() / 2), MOST_POSTS));
        Self { families: posts.iter().map(|&post| corpus.families[corpus.text_of[post]]).collect(), posts }
    }
}

impl Project {
    pub(super) fn is_audited(&self, text: usize) -> bool {
        self.audit.families.contains(&self.debate.corpus.families[text])
    }

    pub(super) fn queue_of(&self, post: usize) -> Queue {
        if self.is_audited(self.debate.corpus.text_of[post]) { Queue::Audit } else { Queue::Teach }
    }

    /// The posts of the sample that count, each with its annotators' consensus.
    pub(super) fn audited(&self, labels: &[(Option<usize>, Label)]) -> Vec<(usize, [f64; 3])> {
        let mut by_text: HashMap<_, Vec<_>> = HashMap::new();
        for (text, label) in
            labels.iter().filter(|(_, label)| label.queue == Queue::Audit && label.source == Source::Person)
        {
            by_text.entry(*text).or_default().push(label);
        }
        let truth = |&post: &usize| {
            Some((post, consensus(by_text.get(&Some(self.debate.corpus.text_of[post]))?.iter().copied())))
        };
        self.audit.posts.iter().map_while(truth).collect()
    }

    /// Brings the corrected shares up to date with the labels.
    pub fn correct(&mut self) -> Result<()> {
        for claim in 0..self.claims().len() {
            let (labels, corpus) = (self.labels_on(claim)?, &self.debate.corpus);
            let scores = |post: usize| self.debate.questions[claim].verdicts[corpus.text_of[post]].scores;
            let audited = self.audited(&labels);
            let taught: HashSet<_> = labels
                .iter()
                .filter(|(_, label)| label.queue == Queue::Teach)
                .filter_map(|(text, _)| Some(corpus.families[(*text)?]))
                .collect();
            let is_taught = |post: &&usize| {
                self.debate.models["stance"]["built_in"] != true
                    && taught.contains(&corpus.families[corpus.text_of[**post]])
            };
            let all = corpus.analysed_posts();
            // The model's answers count only for posts that it knows no better than the audited ones.
            let others = match all.iter().filter(is_taught).count() as f64 / all.len() as f64 {
                _ if self.audit.posts.iter().any(|post| is_taught(&post)) => &[][..],
                ..=MOST_TAUGHT => &all,
                _ => &self.audit.posts,
            };
            let counted: HashSet<_> = audited.iter().map(|pair| pair.0).collect();
            let others: Vec<_> =
                others.iter().copied().filter(|post| !counted.contains(post)).map(scores).collect();
            let audited: Vec<_> = audited.into_iter().map(|(post, truth)| (truth, scores(post))).collect();
            self.debate.questions[claim].corrected =
                Corrected::new(&audited, &others, all.len(), self.audit.posts.len());
        }
        Ok(())
    }
}
