//! A post while it is being augmented: words, and gaps for a model to fill.

use std::collections::HashSet;
use std::ops::Range;

use argmine_posts::words::{self, Kind};
use rand::Rng;
use rand::seq::IndexedRandom;

use super::TopicWords;
use crate::calibrate::softmax;

/// A gap's word is drawn from this many of the likeliest that may stand there.
const CHOICES: usize = 5;

struct Slot<'a> {
    /// The white space before it.
    space: &'a str,
    /// None for a gap.
    text: Option<&'a str>,
    /// Whether it may be moved or deleted. A link may not, since it is what makes some posts informative.
    is_loose: bool,
}

pub(super) struct Draft<'a> {
    slots: Vec<Slot<'a>>,
    /// The words taken out, in lower case.
    masked: HashSet<String>,
}

impl<'a> Draft<'a> {
    /// Makes one gap of each run of words that are topic words or touch one of the `entities`.
    pub fn masked(text: &'a str, entities: &[Range<usize>], topic_words: &TopicWords) -> Self {
        let (mut draft, mut end) = (Self { slots: Vec::new(), masked: HashSet::new() }, 0);
        for word in words::of(text) {
            let space = &text[std::mem::replace(&mut end, word.span.end)..word.span.start];
            let is_loose = matches!(word.kind, Kind::Plain | Kind::Hashtag);
            let is_entity =
                entities.iter().any(|entity| entity.start < word.span.end && word.span.start < entity.end);
            let is_masked = is_loose && (is_entity || topic_words.has(&word));
            if is_masked {
                draft.masked.insert(word.text.trim_start_matches('#').to_lowercase());
            }
            if !is_masked || draft.slots.last().is_none_or(|slot| slot.text.is_some()) {
                draft.slots.push(Slot { space, text: Some(word.text).filter(|_| !is_masked), is_loose });
            }
        }
        draft
    }

    /// Inserts a gap, swaps two words or deletes one, as often as `rate` times the number of words.
    pub fn vary(&mut self, rate: f32, random: &mut impl Rng) {
        let loose =
            |slots: &[Slot]| (0..slots.len()).filter(|&slot| slots[slot].is_loose).collect::<Vec<_>>();
        for _ in 0..(rate * loose(&self.slots).len() as f32 + random.random::<f32>()) as usize {
            let loose = loose(&self.slots);
            let (Some(&one), Some(&other)) = (loose.choose(random), loose.choose(random)) else { return };
            match random.random_range(0..3) {
                0 => {
                    let space = std::mem::replace(&mut self.slots[one].space, " ");
                    self.slots.insert(one, Slot { space, text: None, is_loose: true });
                }
                1 => {
                    (self.slots[one].text, self.slots[other].text) =
                        (self.slots[other].text, self.slots[one].text)
                }
                _ if loose.len() > 1 => drop(self.slots.remove(one)),
                _ => {}
            }
        }
    }

    /// The text around the gaps.
    pub fn stretches(&self) -> Vec<String> {
        let stretch = |slots: &[Slot]| {
            slots.iter().flat_map(|slot| [slot.space, slot.text.unwrap_or_default()]).collect()
        };
        self.slots.split(|slot| slot.text.is_none()).map(stretch).collect()
    }

    /// Fills each gap from its `candidates`, never with a topic word or a word that was taken out. A gap that
    /// has no other is closed.
    pub fn filled(
        &self,
        candidates: &[Vec<(String, f32)>],
        topic_words: &TopicWords,
        random: &mut impl Rng,
    ) -> String {
        let mut fills = candidates.iter().map(|candidates| {
            let fits = |(word, _): &&(String, f32)| {
                !self.masked.contains(&word.to_lowercase()) && topic_words.count(word) == 0
            };
            let (words, logits): (Vec<_>, Vec<_>) =
                candidates.iter().filter(fits).take(CHOICES).map(|(word, logit)| (&**word, *logit)).unzip();
            let chances: Vec<_> = words.into_iter().zip(softmax(&logits)).collect();
            chances.choose_weighted(random, |chance| chance.1).ok().map(|chance| chance.0)
        });
        let mut text = String::new();
        for slot in &self.slots {
            let Some(word) = slot.text.or_else(|| fills.next().flatten()) else { continue };
            let would_join = text.ends_with(char::is_alphanumeric) && word.starts_with(char::is_alphanumeric);
            text.extend([if slot.space.is_empty() && would_join { " " } else { slot.space }, word]);
        }
        if text.trim().is_empty() && !self.slots.is_empty() { "…".into() } else { text.trim().into() }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::seeded;

    #[test]
    fn names_and_topic_words_give_way_to_other_words() {
        let (text, topic) = (
            "Ann Lee's plan: a Brexit deal, says @ann_lee #NoBrexit https://a.example/Brexit",
            TopicWords::given(&["#Brexit".into()]),
        );
        let draft = Draft::masked(text, &[0..3, 4..7, 37..40], &topic);
        assert_eq!(draft.stretches(), ["", " plan: a", " deal, says @ann_lee", " https://a.example/Brexit"]);
        let gap = |words: &[&str]| words.iter().map(|&word| (word.into(), 0.0)).collect();
        let filled = draft.filled(
            &[gap(&["Ann", "Their"]), gap(&["brexit", "trade"]), gap(&["Brexit"])],
            &topic,
            &mut seeded(0, 0),
        );
        assert_eq!(filled, "Their plan: a trade deal, says @ann_lee https://a.example/Brexit");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_copy_keeps_its_link_and_loses_its_topic(text in "(tax|Tax|#TaxCuts|the|é|😢|[,.']| |\n){0,30}", rate in 0.0..1.0f32, seed in 0..99u64) {
            let (text, topic) = (text + " HTTPURL", TopicWords::given(&["tax".into()]));
            prop_assert_eq!(Draft::masked(&text, &[], &TopicWords::default()).filled(&[], &topic, &mut seeded(0, 0)), text.trim());
            let mut draft = Draft::masked(&text, &[], &topic);
            draft.vary(rate, &mut seeded(seed, 0));
            let copy = draft.filled(&vec![vec![("tax".into(), 9.0), ("fee".into(), 0.0)]; draft.stretches().len() - 1], &topic, &mut seeded(seed, 1));
            prop_assert!(copy.ends_with("HTTPURL") && topic.count(&copy) == 0, "{}", copy);
        }
    }
}
