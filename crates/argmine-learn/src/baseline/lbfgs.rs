//! Limited-memory BFGS, for smooth convex costs.

use std::collections::VecDeque;

const MEMORY: usize = 10;
const MAX_STEPS: usize = 500;
/// The search ends once the gradient is this share of its first length.
const TOLERANCE: f64 = 1e-5;

fn dot(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}

fn add(total: &mut [f64], values: &[f64], scale: f64) {
    total.iter_mut().zip(values).for_each(|(total, value)| *total += scale * value);
}

/// The point of `size` numbers where `cost`, which also gives its gradient, is least.
pub(super) fn minimise(size: usize, cost: impl Fn(&[f64]) -> (f64, Vec<f64>)) -> Vec<f64> {
    let mut point = vec![0.0; size];
    let (mut value, mut gradient) = cost(&point);
    let first_length = dot(&gradient, &gradient).sqrt();
    // Each recent move, with the change in the gradient that it brought.
    let mut history: VecDeque<(Vec<f64>, Vec<f64>)> = VecDeque::new();
    for _ in 0..MAX_STEPS {
        if dot(&gradient, &gradient).sqrt() <= TOLERANCE * first_length {
            break;
        }
        let (mut direction, mut shares) = (gradient.clone(), Vec::new());
        for (moved, change) in history.iter().rev() {
            shares.push(dot(moved, &direction) / dot(moved, change));
            add(&mut direction, change, -shares[shares.len() - 1]);
        }
        let scale = history
            .back()
            .map_or(first_length.recip(), |(moved, change)| dot(moved, change) / dot(change, change));
        direction.iter_mut().for_each(|value| *value *= scale);
        for ((moved, change), share) in history.iter().zip(shares.into_iter().rev()) {
            let correction = share - dot(change, &direction) / dot(moved, change);
            add(&mut direction, moved, correction);
        }
        let descent = dot(&gradient, &direction);
        let lower = (0..40).map(|halvings| 0.5f64.powi(halvings)).find_map(|step| {
            let mut next = point.clone();
            add(&mut next, &direction, -step);
            let (next_value, next_gradient) = cost(&next);
            (next_value < value - 1e-4 * step * descent).then_some((next, next_value, next_gradient))
        });
        let Some((next, next_value, next_gradient)) = lower else { break };
        let difference = |new: &[f64], old: &[f64]| new.iter().zip(old).map(|(new, old)| new - old).collect();
        history.push_back((difference(&next, &point), difference(&next_gradient, &gradient)));
        if history.len() > MEMORY {
            history.pop_front();
        }
        (point, value, gradient) = (next, next_value, next_gradient);
    }
    point
}
