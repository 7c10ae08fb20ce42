//! From logits to probabilities that mean what they say.

/// The softmax of `logits`.
pub(crate) fn softmax(logits: &[f32]) -> Vec<f32> {
    let most = logits.iter().copied().fold(f32::MIN, f32::max);
    let weights: Vec<_> = logits.iter().map(|logit| (logit - most).exp()).collect();
    let total: f32 = weights.iter().sum();
    weights.into_iter().map(|weight| weight / total).collect()
}

/// The position of the greatest score; of several, the first.
pub(crate) fn best(scores: &[f32]) -> usize {
    (0..scores.len()).rev().max_by(|&one, &other| scores[one].total_cmp(&scores[other])).unwrap_or(0)
}

/// The temperature that makes held-out `truths` likeliest. A weak prior holds it near 1 when they are few.
pub(crate) fn temperature(logits: &[Vec<f32>], truths: &[usize]) -> f32 {
    let cost = |log_temperature: f32| {
        let surprise = |(logits, &truth): (&Vec<f32>, &usize)| {
            let scaled: Vec<_> = logits.iter().map(|logit| logit / log_temperature.exp()).collect();
            -f64::from(softmax(&scaled)[truth]).max(1e-30).ln()
        };
        logits.iter().zip(truths).map(surprise).sum::<f64>() + 2.0 * f64::from(log_temperature).powi(2)
    };
    let candidates = (-120..=120)
        .map(|step| step as f32 / 40.0)
        .map(|log_temperature| (cost(log_temperature), log_temperature));
    candidates
        .min_by(|one, other| one.0.total_cmp(&other.0))
        .map_or(1.0, |(_, log_temperature)| log_temperature.exp())
}
