//! Agreement beyond chance, on labels that have no order. Each is None where it is not defined.

use std::collections::BTreeMap;

/// How many of a post's decisions gave each label.
pub(super) type Counts = BTreeMap<usize, f64>;

fn beyond_chance(observed: f64, chance: f64) -> Option<f64> {
    Some((observed - chance) / (1.0 - chance)).filter(|coefficient| coefficient.is_finite())
}

/// The posts with two or more decisions: each one's number of them and its share of agreeing pairs, and the
/// decisions for each label.
fn pairable(posts: &[Counts]) -> (Vec<(f64, f64)>, Vec<f64>) {
    let (mut agreements, mut totals) = (Vec::new(), Counts::new());
    for counts in posts {
        let size: f64 = counts.values().sum();
        if size >= 2.0 {
            agreements.push((
                size,
                counts.values().map(|count| count * (count - 1.0)).sum::<f64>() / (size * (size - 1.0)),
            ));
            counts.iter().for_each(|(&label, count)| *totals.entry(label).or_default() += count);
        }
    }
    (agreements, totals.into_values().collect())
}

pub(super) fn krippendorff(posts: &[Counts]) -> Option<f64> {
    let (agreements, totals) = pairable(posts);
    let all: f64 = totals.iter().sum();
    let observed = agreements.iter().map(|(size, agreement)| size * agreement).sum::<f64>() / all;
    beyond_chance(
        observed,
        totals.iter().map(|total| total * (total - 1.0)).sum::<f64>() / (all * (all - 1.0)),
    )
}

/// Where posts have different numbers of decisions, each post counts equally, in the labels' shares too.
pub(super) fn fleiss(posts: &[Counts]) -> Option<f64> {
    let (agreements, mut shares) = (pairable(posts).0, Counts::new());
    for counts in posts {
        let size: f64 = counts.values().sum();
        counts
            .iter()
            .filter(|_| size >= 2.0)
            .for_each(|(&label, count)| *shares.entry(label).or_default() += count / size);
    }
    let count = agreements.len() as f64;
    beyond_chance(
        agreements.iter().map(|post| post.1).sum::<f64>() / count,
        shares.values().map(|share| (share / count).powi(2)).sum(),
    )
}

/// From two annotators' labels for the same posts: the share on which they agree, and Cohen's kappa.
pub(super) fn cohen(pairs: &[[usize; 2]]) -> (f64, Option<f64>) {
    let mut counts: BTreeMap<usize, [f64; 2]> = BTreeMap::new();
    pairs.iter().for_each(|pair| (0..2).for_each(|who| counts.entry(pair[who]).or_default()[who] += 1.0));
    let all = pairs.len() as f64;
    let observed = pairs.iter().filter(|[one, other]| one == other).count() as f64 / all;
    (
        observed,
        beyond_chance(observed, counts.values().map(|[one, other]| one * other).sum::<f64>() / (all * all)),
    )
}
