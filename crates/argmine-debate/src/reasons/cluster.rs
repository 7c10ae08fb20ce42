//! Finding groups among vectors, without being told how many there are.
//!
//! What all the posts share, their topic and side, is first taken away: the vectors are centred. Then two
//! groups merge for as long as their posts are, on average, more alike than chance.

use argmine_encoder::dot;
use argmine_learn::unit;
use rayon::prelude::*;

use super::Match;

/// Two groups merge while the mean similarity between their posts is above this.
const MERGE_ABOVE: f32 = 0.07;
/// Two groups whose centres are this similar before centring say the same.
const SAME_ABOVE: f32 = 0.97;
/// No merge may make a group of more than this share of the posts.
const MOST_SHARE: f32 = 0.5;
const MOST_GROUPS: usize = 12;
const REFINEMENTS: usize = 5;

/// The first of the greatest scores, if it reaches `least`.
pub(super) fn best(scores: impl Iterator<Item = f32>, least: f32) -> Match {
    let best = scores.enumerate().min_by(|one, other| other.1.total_cmp(&one.1));
    best.map_or((None, 0.0), |(index, score)| ((score >= least).then_some(index), score))
}

fn mean(vectors: &[Vec<f32>], members: &[usize]) -> Vec<f32> {
    let mut mean = vec![0.0; vectors.first().map_or(0, Vec::len)];
    for &member in members {
        mean.iter_mut().zip(&vectors[member]).for_each(|(mean, value)| *mean += value / members.len() as f32);
    }
    mean
}

pub(super) struct Groups {
    common: Vec<f32>,
    centres: Vec<Vec<f32>>,
    join_above: f32,
}

impl Groups {
    fn none(vectors: &[Vec<f32>], join_above: f32) -> Self {
        // A few posts say little about what is common, so their mean is shrunk.
        let shrink = vectors.len() as f32 / (vectors.len() + 5) as f32;
        let common = mean(vectors, &Vec::from_iter(0..vectors.len()))
            .into_iter()
            .map(|value| shrink * value)
            .collect();
        Self { common, centres: Vec::new(), join_above }
    }

    /// One group, with the given `centre`, among `vectors`.
    pub fn around(vectors: &[Vec<f32>], centre: &[f32]) -> Self {
        let groups = Self::none(vectors, 0.0);
        Self { centres: vec![groups.centred(centre)], ..groups }
    }

    /// For vectors of length 1. One less similar than `join_above` to every centre is left ungrouped.
    pub fn find(vectors: &[Vec<f32>], join_above: f32) -> Self {
        let (mut groups, all) = (Self::none(vectors, join_above), Vec::from_iter(0..vectors.len()));
        let centred: Vec<_> = vectors.iter().map(|vector| groups.centred(vector)).collect();
        let fewest = (vectors.len() / 50).clamp(2, 20);
        let mut members = link(&centred);
        for _ in 0..REFINEMENTS {
            merge_same(&mut members, vectors);
            members.retain(|members| members.len() >= fewest);
            members.sort_by_key(|members| std::cmp::Reverse(members.len()));
            groups.centres =
                members.iter().take(MOST_GROUPS).map(|members| unit(mean(&centred, members))).collect();
            let nearest: Vec<_> = vectors.par_iter().map(|vector| groups.nearest(vector).0).collect();
            members = (0..groups.len())
                .map(|group| all.iter().copied().filter(|&post| nearest[post] == Some(group)).collect())
                .collect();
        }
        groups
    }

    pub fn len(&self) -> usize {
        self.centres.len()
    }

    fn centred(&self, vector: &[f32]) -> Vec<f32> {
        unit(vector.iter().zip(&self.common).map(|(value, common)| value - common).collect())
    }

    pub fn similarity(&self, vector: &[f32], group: usize) -> f32 {
        dot(&self.centred(vector), &self.centres[group])
    }

    pub fn nearest(&self, vector: &[f32]) -> Match {
        let centred = self.centred(vector);
        best(self.centres.iter().map(|centre| dot(&centred, centre)), self.join_above)
    }
}

/// Average linkage, by chains of nearest neighbours.
fn link(vectors: &[Vec<f32>]) -> Vec<Vec<usize>> {
    let mut similarity: Vec<Vec<f32>> =
        vectors.par_iter().map(|one| vectors.iter().map(|other| dot(one, other)).collect()).collect();
    let most = ((MOST_SHARE * vectors.len() as f32) as usize).max(5);
    let mut members: Vec<_> = (0..vectors.len()).map(|post| vec![post]).collect();
    let (mut open, mut chain): (Vec<_>, Vec<usize>) = ((0..vectors.len()).collect(), Vec::new());
    while let Some(&last) = chain.last().or(open.first()) {
        let last = if chain.is_empty() { *chain.push_mut(last) } else { last };
        let previous = chain.len().checked_sub(2).map(|at| chain[at]);
        let fits = |&other: &usize| other != last && members[last].len() + members[other].len() <= most;
        // The previous link wins a tie, so that the chain ends.
        let others: Vec<_> = previous
            .into_iter()
            .chain(open.iter().copied().filter(|other| !chain.contains(other)))
            .filter(fits)
            .collect();
        match best(others.iter().map(|&other| similarity[last][other]), MERGE_ABOVE).0.map(|at| others[at]) {
            Some(other) if Some(other) != previous => chain.push(other),
            Some(other) => {
                let share = members[last].len() as f32 / (members[last].len() + members[other].len()) as f32;
                for &third in &open {
                    let merged = share * similarity[last][third] + (1.0 - share) * similarity[other][third];
                    (similarity[other][third], similarity[third][other]) = (merged, merged);
                }
                let moved = std::mem::take(&mut members[last]);
                members[other].extend(moved);
                chain.truncate(chain.len() - 2);
                open.retain(|&group| group != last);
            }
            None => {
                chain.pop();
                open.retain(|&group| group != last);
            }
        }
    }
    members.retain(|members| !members.is_empty());
    members
}

fn merge_same(members: &mut [Vec<usize>], vectors: &[Vec<f32>]) {
    let centres: Vec<_> = members.iter().map(|members| unit(mean(vectors, members))).collect();
    for later in 0..members.len() {
        let is_same = |&earlier: &usize| {
            !members[earlier].is_empty() && dot(&centres[earlier], &centres[later]) > SAME_ABOVE
        };
        if let Some(earlier) = (0..later).find(is_same) {
            let moved = std::mem::take(&mut members[later]);
            members[earlier].extend(moved);
        }
    }
}
