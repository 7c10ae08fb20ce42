//! Dividing labelled posts so that near-copies are never on both sides.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use argmine_posts::copies;
use rand::seq::SliceRandom;

use crate::{Dataset, Error, Example, Result, labels, seeded};

/// Positions of the posts to train on and to test on.
#[derive(Clone, Debug)]
pub struct Fold {
    /// What the tables call it.
    pub name: String,
    /// To train on.
    pub train: Vec<usize>,
    /// To test on.
    pub test: Vec<usize>,
}

/// For each post, the first of its near-copies.
pub fn families(data: &Dataset) -> Vec<usize> {
    copies::families(&data.texts())
}

/// The fold that tests on `test`, and trains on every post that is no near-copy of those.
pub fn testing_on(name: String, test: Vec<usize>, families: &[usize]) -> Fold {
    let tested: HashSet<_> = test.iter().map(|&post| families[post]).collect();
    Fold {
        name,
        train: (0..families.len()).filter(|&post| !tested.contains(&families[post])).collect(),
        test,
    }
}

/// The posts of `train` that are no near-copy of one in `other`.
pub(crate) fn apart_from(train: &Dataset, other: &Dataset) -> Vec<usize> {
    let texts: Vec<_> = train.examples.iter().chain(&other.examples).map(|example| &example.text).collect();
    testing_on(String::new(), (train.examples.len()..texts.len()).collect(), &copies::families(&texts)).train
}

/// `count` folds, each with about its share of every label.
pub fn stratified(data: &Dataset, count: usize, seed: u64) -> Vec<Fold> {
    let families = families(data);
    let mut members: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    families.iter().enumerate().for_each(|(post, &family)| members.entry(family).or_default().push(post));
    let mut groups: Vec<_> = members.into_values().collect();
    groups.shuffle(&mut seeded(seed, 0));
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    let (mut tests, mut held) = (vec![Vec::new(); count], vec![vec![0; data.labels.len()]; count]);
    for group in groups {
        let label = |&post: &usize| data.examples[post].label;
        let crowding = |&fold: &usize| {
            (group.iter().map(|post| held[fold][label(post)]).sum::<usize>(), tests[fold].len())
        };
        let fold = (0..count).min_by_key(crowding).expect("there are folds");
        group.iter().for_each(|post| held[fold][label(post)] += 1);
        tests[fold].extend(group);
    }
    let fold = |(index, mut test): (usize, Vec<usize>)| {
        test.sort_unstable();
        testing_on(format!("fold {}", index + 1), test, &families)
    };
    tests.into_iter().enumerate().map(fold).collect()
}

/// Each topic, in its first spelling, with its posts. Those without one are under a blank name.
pub fn topics(data: &Dataset) -> Vec<(String, Vec<usize>)> {
    let mut topics: BTreeMap<String, (String, Vec<usize>)> = BTreeMap::new();
    for (post, example) in data.examples.iter().enumerate() {
        let topic = example.topic.clone().unwrap_or_default();
        topics.entry(labels::key(&topic)).or_insert((topic, Vec::new())).1.push(post);
    }
    topics.into_values().collect()
}

/// The same, where every post must have a topic, and there must be several.
pub fn several_topics(data: &Dataset) -> Result<Vec<(String, Vec<usize>)>> {
    let topics = topics(data);
    match &topics[..] {
        [(blank, posts), ..] if blank.is_empty() => {
            Err(data.examples[posts[0]].place.error("the column to divide the posts by is blank").into())
        }
        [_, _, ..] => Ok(topics),
        _ => Err(Error::Invalid("the column to divide the posts by has one value only".into())),
    }
}

/// A fold for each topic, which is tested on and never trained on.
pub fn leave_one_out(data: &Dataset) -> Result<Vec<Fold>> {
    let families = families(data);
    Ok(several_topics(data)?.into_iter().map(|(name, test)| testing_on(name, test, &families)).collect())
}

/// The posts of `topic`, and the others.
pub fn by_topic(data: &Dataset, topic: &str) -> Result<(Dataset, Dataset)> {
    let key = |topic: &str| labels::key(topic.trim_start_matches('#'));
    let is_own = |example: &Example| example.topic.as_deref().map(key) == Some(key(topic));
    match (data.filtered(is_own), data.filtered(|example| !is_own(example))) {
        (own, others) if !own.examples.is_empty() && !others.examples.is_empty() => Ok((own, others)),
        _ => {
            let topics =
                BTreeSet::from_iter(data.examples.iter().filter_map(|example| example.topic.as_deref()));
            let topics = Vec::from_iter(topics.into_iter().take(20)).join(", ");
            Err(Error::Invalid(format!(
                "`{topic}` must be one of several topics; those of --topic-column are: {topics}"
            )))
        }
    }
}

/// A random `share` of the posts, as exactly as can be of each label too, and the rest. The larger of two
/// shares includes the smaller but for rounding, and at most one family of near-copies a label is on both sides.
pub fn share(data: &Dataset, share: f32, seed: u64) -> (Vec<usize>, Vec<usize>) {
    let (families, counts) = (families(data), data.counts());
    let exact = |label: usize| f64::from(share) * counts[label] as f64;
    let mut quotas: Vec<_> = (0..counts.len()).map(|label| exact(label) as usize).collect();
    let mut by_remainder: Vec<_> = (0..counts.len()).collect();
    by_remainder.sort_by(|&one, &other| exact(other).fract().total_cmp(&exact(one).fract()));
    let missing = (f64::from(share) * families.len() as f64).round() as usize - quotas.iter().sum::<usize>();
    by_remainder.into_iter().take(missing).for_each(|label| quotas[label] += 1);
    let mut lots: Vec<_> = (0..families.len()).collect();
    let mut order = lots.clone();
    lots.shuffle(&mut seeded(seed, 0));
    order.sort_by_key(|&post| lots[families[post]]);
    let has_room = |&post: &usize| {
        let quota = &mut quotas[data.examples[post].label];
        std::mem::replace(quota, quota.saturating_sub(1)) > 0
    };
    let (mut taken, mut rest): (Vec<_>, Vec<_>) = order.into_iter().partition(has_room);
    taken.sort_unstable();
    rest.sort_unstable();
    (taken, rest)
}
