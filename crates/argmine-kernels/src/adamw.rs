//! The AdamW update, as `torch.optim.AdamW` defines it.

use rayon::prelude::*;

use crate::isa::vectorised;
use crate::lanes::{dot, max_abs};
use crate::matrix::CHUNK;

const BETA_1: f64 = 0.9;
const BETA_2: f64 = 0.999;
const EPSILON: f32 = 1e-8;
/// A stretch this long is passed over if it has never had a gradient, like most of a vocabulary.
const STRETCH: usize = 256;

/// The settings of one update.
#[derive(Clone, Copy, Debug)]
pub struct AdamW {
    /// The number of this update, from 1.
    pub step: u32,
    /// The learning rate at this update.
    pub learning_rate: f32,
    /// The decoupled weight decay.
    pub weight_decay: f32,
    /// What the gradient is multiplied by first, for clipping.
    pub gradient_scale: f32,
}

impl AdamW {
    /// Updates `values` and the running `mean` and `square` of their gradient, and zeroes `gradient`.
    pub fn update(self, values: &mut [f32], gradient: &mut [f32], mean: &mut [f32], square: &mut [f32]) {
        let step_size = self.learning_rate / (1.0 - BETA_1.powi(self.step as i32)) as f32;
        let unbias = (1.0 - BETA_2.powi(self.step as i32)).sqrt().recip() as f32;
        let keep = 1.0 - self.learning_rate * self.weight_decay;
        let stretches = (
            values.par_chunks_mut(STRETCH),
            gradient.par_chunks_mut(STRETCH),
            mean.par_chunks_mut(STRETCH),
            square.par_chunks_mut(STRETCH),
        );
        stretches.into_par_iter().with_min_len(CHUNK / STRETCH).for_each(|(values, gradient, mean, square)| {
            vectorised! {
                if keep == 1.0 && max_abs(gradient) == 0.0 && max_abs(square) == 0.0 {
                    return;
                }
                for (((value, gradient), mean), square) in values.iter_mut().zip(gradient).zip(mean).zip(square) {
                    let slope = std::mem::take(gradient) * self.gradient_scale;
                    let moved = *mean + (slope - *mean) * (1.0 - BETA_1) as f32;
                    // A mean left to decay would become subnormal, and slow.
                    *mean = if moved.abs() < 1e-30 { 0.0 } else { moved };
                    *square = *square * BETA_2 as f32 + slope * slope * (1.0 - BETA_2) as f32;
                    *value = *value * keep - step_size * *mean / (square.sqrt() * unbias + EPSILON);
                }
            }
        });
    }
}

/// The squared length of `values`.
pub fn sum_of_squares(values: &[f32]) -> f64 {
    let parts: Vec<f32> = values.par_chunks(CHUNK).map(|chunk| vectorised!(dot(chunk, chunk))).collect();
    parts.into_iter().map(f64::from).sum()
}
