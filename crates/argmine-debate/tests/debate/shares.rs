//! Corrected shares against ppi_py, and against the truth.

use argmine_debate::Share;
use argmine_learn::seeded;
use rand::Rng;
use rand::seq::SliceRandom;
use serde::Deserialize;

#[test]
fn intervals_are_ppi_py_s() {
    #[derive(Deserialize)]
    struct Case {
        truths: Vec<f64>,
        scores: Vec<f64>,
        interval: [f64; 2],
    }
    for Case { truths, scores, interval } in
        serde_json::from_str::<Vec<_>>(include_str!("../golden/ppi.json")).unwrap()
    {
        let audited: Vec<_> = truths.into_iter().zip(scores.iter().copied()).collect();
        let share = Share::new(&audited, &scores[audited.len()..], f64::INFINITY);
        let (centre, margin) = (interval[0].midpoint(interval[1]), (interval[1] - interval[0]) / 2.0);
        // ppi_py takes the normal distribution for 60 labels. Wilson's interval needs no such widening.
        let widening = if share.share < 0.1 { 1.0 } else { 2.001_717 / 1.959_964 * (60.0f64 / 58.0).sqrt() };
        assert!((share.low.midpoint(share.high) - centre).abs() < 1e-9, "{share:?} {interval:?}");
        assert!(
            ((share.high - share.low) / 2.0 / margin / widening - 1.0).abs() < 2e-3,
            "{share:?} {interval:?}"
        );
    }
}

#[test]
fn intervals_cover_the_truth_however_biased_the_model() {
    let mut random = seeded(0, 0);
    for (posts, labels, skill) in [(240, 80, 0.5), (3000, 200, 0.3), (3000, 40, 0.0)] {
        let post = |post: usize| {
            let is_for = f64::from(post.is_multiple_of(3));
            (is_for, 0.2 + skill * is_for + random.random_range(0.0..0.5))
        };
        let mut all: Vec<_> = (0..posts).map(post).collect();
        let covers = |_: &_| {
            let (audited, others) = all.partial_shuffle(&mut random, labels);
            let share =
                Share::new(audited, &others.iter().map(|post| post.1).collect::<Vec<_>>(), posts as f64);
            (share.low..=share.high).contains(&(1.0 / 3.0))
        };
        let covered = (0..2000).filter(covers).count();
        assert!((1860..=1940).contains(&covered), "{labels} of {posts}: {covered}");
    }
}
