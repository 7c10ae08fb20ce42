//! Which posts to label next.

use std::collections::{BTreeMap, HashSet};

use argmine_learn::Result;
use serde::Deserialize;

use super::{Label, Project, Queue, Source};
use crate::cache::key;

/// One post in this many goes to every annotator, so that their agreement can be measured.
const SHARED: u8 = 5;

/// How the teaching queue is ordered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// The posts that the model is least sure of, taken in turn from each of its stances and roles.
    #[default]
    Active,
    /// At random.
    Random,
}

impl Project {
    /// The next `count` posts of a queue. A person also gets a fifth of those that other people labelled; with
    /// no `annotator`, only posts that have no label at all are given.
    pub fn next(
        &self,
        claim: usize,
        queue: Queue,
        annotator: Option<&str>,
        strategy: Strategy,
        count: usize,
    ) -> Result<Vec<usize>> {
        let (labels, corpus) = (self.labels_on(claim)?, &self.debate.corpus);
        let texts = |wanted: &dyn Fn(&Label) -> bool| -> HashSet<_> {
            labels
                .iter()
                .filter(|(_, label)| label.queue == queue && wanted(label))
                .filter_map(|pair| pair.0)
                .collect()
        };
        let (labelled, by_people) = (texts(&|_| true), texts(&|label| label.source == Source::Person));
        let own = texts(&|label| {
            label.source == Source::Person && Some(&*label.annotator) == annotator.map(str::trim)
        });
        let is_shared = |text: usize| {
            annotator.is_some()
                && by_people.contains(&text)
                && !own.contains(&text)
                && key(corpus.text(text))[0].is_multiple_of(SHARED)
        };
        if queue == Queue::Audit {
            let mut seen = HashSet::new();
            let is_due = |text: usize| !labelled.contains(&text) || is_shared(text);
            let due = self
                .audit
                .posts
                .iter()
                .copied()
                .filter(|&post| is_due(corpus.text_of[post]) && seen.insert(corpus.text_of[post]));
            return Ok(due.take(count).collect());
        }
        let mut shared: Vec<_> =
            by_people.iter().copied().filter(|&text| is_shared(text) && !self.is_audited(text)).collect();
        shared.sort_unstable();
        let mut families: HashSet<_> = labelled.iter().map(|&text| corpus.families[text]).collect();
        let mut fresh = corpus.analysed();
        fresh.retain(|&text| !self.is_audited(text) && families.insert(corpus.families[text]));
        match strategy {
            Strategy::Random => fresh.sort_by_cached_key(|&text| key(["teach", corpus.text(text)].concat())),
            Strategy::Active => self.by_doubt(claim, &mut fresh, &labelled),
        }
        Ok(shared.into_iter().chain(fresh).take(count).map(|text| corpus.firsts[text]).collect())
    }

    /// Orders `texts` so that each kind of post gets its share of the labels, and within a kind the doubtful
    /// come first. A kind is a predicted stance and role; small kinds get more than their size would give.
    fn by_doubt(&self, claim: usize, texts: &mut Vec<usize>, labelled: &HashSet<usize>) {
        let verdicts = &self.debate.questions[claim].verdicts;
        let kind = |text: usize| {
            (
                verdicts[text].stance.map(|stance| stance as u8),
                self.debate.roles[text].map(|(role, _)| role as u8),
            )
        };
        let lead = |text: usize| {
            let mut scores = verdicts[text].scores;
            scores.sort_by(f32::total_cmp);
            scores[2] - scores[1]
        };
        let mut kinds: BTreeMap<_, (Vec<_>, usize)> = BTreeMap::new();
        texts.iter().for_each(|&text| kinds.entry(kind(text)).or_default().0.push(text));
        labelled.iter().for_each(|&text| kinds.entry(kind(text)).or_default().1 += 1);
        let mut turns = Vec::new();
        for (mut own, done) in kinds.into_values() {
            own.sort_by(|&one, &other| lead(one).total_cmp(&lead(other)));
            let weight = ((own.len() + done) as f32).sqrt();
            turns.extend(
                own.into_iter().zip(done..).map(|(text, place)| ((place as f32 + 0.5) / weight, text)),
            );
        }
        turns.sort_by(|one, other| one.0.total_cmp(&other.0));
        *texts = turns.into_iter().map(|(_, text)| text).collect();
    }
}
