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
    /// The variance of one label's correction, and what the estimate's has beside that over the number of labels.
    #[serde(skip)]
    variances: [f64; 2],
}

impl std::fmt::Display for Share {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{:.0}% ({:.0} to {:.0})", 100.0 * self.share, 100.0 * self.low, 100.0 * self.high)
    }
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
    /// From each `audited` post's truth and the model's probability, and its probabilities for some `others`.
    /// The share is that among `posts` posts in all, which may be infinite.
    pub fn new(audited: &[(f64, f64)], others: &[f64], posts: f64) -> Self {
        let (labelled, unlabelled) = (audited.len() as f64, others.len() as f64);
        let (truths, guesses) = (audited.iter().map(|pair| pair.0), audited.iter().map(|pair| pair.1));
        let (plain, guessed) = (mean(truths.clone()), mean(guesses.clone()));
        if plain.min(1.0 - plain) * labelled < FEWEST_EITHER_WAY {
            let (centre, size) = (plain * labelled + Z * Z / 2.0, labelled + Z * Z);
            let reach = Z * (labelled * plain * (1.0 - plain) + Z * Z / 4.0).sqrt();
            let [low, high] = [centre - reach, centre + reach].map(|end| (end / size).clamp(0.0, 1.0));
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
        let correction = |weight: f64| variance(audited.iter().map(|(truth, guess)| truth - weight * guess));
        // The share among these very posts is less uncertain than that of the source that they came from.
        let rest = weight * weight * variance(others.iter().copied()) / unlabelled.max(1.0)
            - variance(truths) / posts;
        let unseen = unlabelled / (labelled + unlabelled);
        let least = if weight > 0.0 { correction(weight / unseen) * unseen / labelled } else { 0.0 };
        let variances = [correction(weight), rest.max(least - correction(weight) / labelled)];
        let margin = margin(variances, labelled);
        let [share, low, high] = [share, share - margin, share + margin].map(|value| value.clamp(0.0, 1.0));
        Self { share, low, high, variances }
    }
}

/// Half the width of an interval. Student's t widens it, since a mean and a weight came from the same labels.
fn margin([correction, rest]: [f64; 2], labels: f64) -> f64 {
    Z * (1.0 + (Z * Z + 1.0) / (4.0 * labels))
        * ((correction / labels + rest).max(0.0) * labels / (labels - 2.0)).sqrt()
}

/// The three shares of one claim. Each is estimated alone, so they may miss 100% by a little.
#[derive(Clone, Debug, Serialize)]
pub struct Corrected {
    /// The audited posts.
    pub labels: usize,
    /// The share for the claim.
    pub r#for: Share,
    /// The share against it.
    pub against: Share,
    /// The rest.
    pub neither: Share,
    /// What narrower intervals would cost. The last may be all that the audit has room for.
    more_labels: Vec<Cost>,
}

#[derive(Clone, Debug, Serialize)]
struct Cost {
    margin: f64,
    labels: usize,
}

impl Corrected {
    /// From the truths and probabilities of the three stances. Of all the `posts`, the audit has `room` for so many.
    pub(crate) fn new(
        audited: &[([f64; 3], [f32; 3])],
        others: &[[f32; 3]],
        posts: usize,
        room: usize,
    ) -> Option<Self> {
        let share = |stance: usize| {
            let pairs: Vec<_> =
                audited.iter().map(|(truth, scores)| (truth[stance], f64::from(scores[stance]))).collect();
            Share::new(
                &pairs,
                &others.iter().map(|scores| f64::from(scores[stance])).collect::<Vec<_>>(),
                posts as f64,
            )
        };
        let (labels, [r#for, against, neither]) =
            (audited.len(), (audited.len() >= FEWEST_AUDITED).then(|| [0, 1, 2].map(share))?);
        let margin_at = |labels: usize| {
            margin(r#for.variances, labels as f64).max(margin(against.variances, labels as f64))
        };
        let cost = |margin| {
            Some(Cost {
                margin,
                labels: (labels..=room)
                    .position(|labels| margin_at(labels) <= margin)
                    .filter(|&more| more > 0)?,
            })
        };
        let mut more_labels: Vec<_> = MARGINS.into_iter().filter_map(cost).collect();
        if more_labels.is_empty() && room > labels {
            more_labels.push(Cost { margin: margin_at(room), labels: room - labels });
        }
        Some(Self { labels, r#for, against, neither, more_labels })
    }
}
