//! Dividing labelled posts so that near-copies are never on both sides.

use std::collections::{BTreeMap, HashSet};

use argmine_posts::copies;
use rand::seq::SliceRandom;

use crate::{Dataset, Error, Result, labels, seeded};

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
    copies::families(&data.examples.iter().map(|example| &example.text).collect::<Vec<_>>())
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

/// A fold for each topic, which is tested on and never trained on.
pub fn leave_one_out(data: &Dataset) -> Result<Vec<Fold>> {
    let mut topics: BTreeMap<String, (String, Vec<usize>)> = BTreeMap::new();
    for (post, example) in data.examples.iter().enumerate() {
        let topic = example.topic.as_ref().filter(|topic| !topic.is_empty());
        let topic = topic.ok_or_else(|| example.place.error("the column to leave out by is blank"))?;
        topics.entry(labels::key(topic)).or_insert_with(|| (topic.clone(), Vec::new())).1.push(post);
    }
    if topics.len() < 2 {
        return Err(Error::Invalid("the column to leave out by has one value only".into()));
    }
    let families = families(data);
    Ok(topics.into_values().map(|(name, test)| testing_on(name, test, &families)).collect())
}
