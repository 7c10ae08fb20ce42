//! Corrected shares against ppi_py, and against the truth.

use argmine_debate::Share;
use argmine_learn::seeded;
use rand::Rng;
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
        let share = Share::new(&audited, &scores[audited.len()..]);
        assert!(
            (share.low - interval[0]).abs() < 1e-9 && (share.high - interval[1]).abs() < 1e-9,
            "{share:?} {interval:?}"
        );
    }
}

#[test]
fn intervals_cover_the_truth_however_biased_the_model() {
    let mut random = seeded(0, 0);
    for (truth, skill) in [(0.3, 0.5), (0.6, 0.0)] {
        let mut post = || {
            let is_for = f64::from(random.random_bool(truth));
            (is_for, 0.3 + skill * is_for + random.random_range(0.0..0.2))
        };
        let covers = |_: &_| {
            let share = Share::new(&[(); 200].map(|()| post()), &[(); 1000].map(|()| post().1));
            (share.low..=share.high).contains(&truth)
        };
        let covered = (0..1000).filter(covers).count();
        assert!((930..=970).contains(&covered), "{covered}");
    }
}
