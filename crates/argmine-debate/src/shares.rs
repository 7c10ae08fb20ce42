//! Corrected shares, by prediction-powered inference with power tuning (Angelopoulos, Duchi and Zrnic, 2023).
//!
//! The model's mean probability over all posts is corrected by its mean error on a random, labelled few. The
//! worse the model, the less weight it gets, down to the labels alone.

use serde::Serialize;

/// Standard errors in half of a 95% interval.
const Z: f64 = 1.959_963_984_540_054;
/// With fewer audited posts than this, nothing is corrected.
pub const FEWEST_AUDITED: usize = 30;
/// With fewer audited posts than this on a side, or off it, the interval is Wilson's, from the labels alone.
const FEWEST_EITHER_WAY: f64 = 5.0;
const MARGINS: [f64; 5] = [0.1, 0.05, 0.04, 0.03, 0.02];

/// A share, with its 95% interval.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Share {
    /// The estimate.
    pub share: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
    /// The variance of one label's correction, and the part of the estimate's that more labels leave.
    #[serde(skip)]
    variances: [f64; 2],
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    if count > 0.0 { sum / count } else { 0.0 }
}

fn variance(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let centre = mean(values.clone());
    mean(values.map(|value| (value - centre).powi(2)))
}

impl Share {
    /// From each `audited` post's truth and the model's probability, and its probabilities for the `others`.
    pub fn new(audited: &[(f64, f64)], others: &[f64]) -> Self {
        let (labelled, unlabelled) = (audited.len() as f64, others.len() as f64);
        let (truths, guesses) = (audited.iter().map(|pair| pair.0), audited.iter().map(|pair| pair.1));
        let (plain, guessed) = (mean(truths), mean(guesses.clone()));
        if plain.min(1.0 - plain) * labelled < FEWEST_EITHER_WAY {
            let (centre, size) = (plain * labelled + Z * Z / 2.0, labelled + Z * Z);
            let margin = Z * (labelled * plain * (1.0 - plain) + Z * Z / 4.0).sqrt();
            let [low, high] = [centre - margin, centre + margin].map(|end| (end / size).clamp(0.0, 1.0));
            return Self { share: plain, low, high, variances: [centre / size * (1.0 - centre / size), 0.0] };
        }
        let covariance = mean(audited.iter().map(|(truth, guess)| (truth - plain) * (guess - guessed)));
        let spread = variance(guesses.chain(others.iter().copied())) * (labelled + unlabelled)
            / (labelled + unlabelled - 1.0);
        let weight = if spread > 1e-12 {
            (covariance / ((1.0 + labelled / unlabelled) * spread)).clamp(0.0, 1.0)
        } else {
            0.0
        };
        let share = plain + weight * (mean(others.iter().copied()) - guessed);
        let variances = [
            variance(audited.iter().map(|(truth, guess)| truth - weight * guess)),
            weight * weight * variance(others.iter().copied()) / unlabelled.max(1.0),
        ];
        let margin = Z * (variances[0] / labelled + variances[1]).sqrt();
        let [share, low, high] = [share, share - margin, share + margin].map(|value| value.clamp(0.0, 1.0));
        Self { share, low, high, variances }
    }

    /// The audited posts that would give this `margin` either way, if any number would.
    fn labels_for(&self, margin: f64) -> Option<usize> {
        let room = (margin / Z).powi(2) - self.variances[1];
        (room > 0.0).then(|| (self.variances[0] / room).ceil() as usize)
    }
}

/// The three shares of one claim. Each is estimated alone, so they may miss 100% by a little.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Corrected {
    /// The audited posts.
    pub labels: usize,
    pub r#for: Share,
    pub against: Share,
    pub neither: Share,
    /// What narrower intervals would cost.
    more_labels: Vec<Cost>,
}

#[derive(Clone, Debug, Serialize)]
struct Cost {
    margin: f64,
    labels: usize,
}

impl Corrected {
    /// From the truths and probabilities of the three stances. At `most` so many posts can be audited.
    pub fn new(audited: &[([f64; 3], [f32; 3])], others: &[[f32; 3]], most: usize) -> Option<Self> {
        let share = |stance: usize| {
            let pairs: Vec<_> =
                audited.iter().map(|(truth, scores)| (truth[stance], f64::from(scores[stance]))).collect();
            Share::new(&pairs, &others.iter().map(|scores| f64::from(scores[stance])).collect::<Vec<_>>())
        };
        let [r#for, against, neither] = (audited.len() >= FEWEST_AUDITED).then(|| [0, 1, 2].map(share))?;
        let cost = |margin| {
            let needed = r#for.labels_for(margin)?.max(against.labels_for(margin)?);
            (audited.len() < needed && needed <= most)
                .then(|| Cost { margin, labels: needed - audited.len() })
        };
        Some(Self {
            labels: audited.len(),
            r#for,
            against,
            neither,
            more_labels: MARGINS.into_iter().filter_map(cost).collect(),
        })
    }
}
