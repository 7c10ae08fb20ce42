//! Layer normalisation, with the residual connection that comes before it.

use rayon::prelude::*;

use crate::isa::vectorised;
use crate::lanes::{dot, sum};
use crate::matrix::Matrix;

const ROWS_A_TASK: usize = 64;

/// The weights of one normalisation.
#[derive(Clone, Copy)]
pub struct LayerNorm<'a> {
    /// The scale of each column.
    pub gain: &'a [f32],
    /// The shift of each column.
    pub bias: &'a [f32],
    /// Added to the variance.
    pub epsilon: f32,
}

impl LayerNorm<'_> {
    /// Adds `residual` to `input` in place, and returns that sum normalised.
    pub fn forward(self, input: &mut Matrix, residual: Option<&Matrix>) -> Matrix {
        let width = input.cols();
        let task = ROWS_A_TASK * width;
        let mut output = Matrix::stale(input.rows(), width);
        let tasks = output.par_chunks_mut(task).zip(input.par_chunks_mut(task)).enumerate();
        tasks.for_each(|(index, (output, input))| {
            vectorised! {
                if let Some(residual) = residual {
                    input.iter_mut().zip(&residual[index * task..]).for_each(|(sum, value)| *sum += value);
                }
                for (output, input) in output.chunks_exact_mut(width).zip(input.chunks_exact(width)) {
                    let scale = self.centre(input, output);
                    for ((value, gain), bias) in output.iter_mut().zip(self.gain).zip(self.bias) {
                        *value = (*value * scale).mul_add(*gain, *bias);
                    }
                }
            }
        });
        output
    }

    /// Turns the gradient of the output into that of `input` (the sum that `forward` left), in place.
    /// Returns the gradients of the gain and the bias, as two rows.
    pub fn backward(self, input: &Matrix, gradient: &mut Matrix) -> Matrix {
        let width = input.cols();
        let task = ROWS_A_TASK * width;
        let mut partial = Matrix::zeros(input.len().div_ceil(task), 2 * width);
        let tasks = gradient.par_chunks_mut(task).zip(input.par_chunks(task));
        tasks.zip(partial.par_chunks_mut(2 * width)).for_each(|((gradient, input), partial)| {
            let (d_gain, d_bias) = partial.split_at_mut(width);
            let mut standard = vec![0.0; width];
            vectorised! {
                for (gradient, input) in gradient.chunks_exact_mut(width).zip(input.chunks_exact(width)) {
                    let scale = self.centre(input, &mut standard);
                    for ((value, d_gain), gradient) in standard.iter_mut().zip(&mut *d_gain).zip(&*gradient) {
                        *value *= scale;
                        *d_gain += *value * gradient;
                    }
                    for ((gradient, d_bias), gain) in gradient.iter_mut().zip(&mut *d_bias).zip(self.gain) {
                        *d_bias += *gradient;
                        *gradient *= gain;
                    }
                    let (mean, along) = (sum(gradient) / width as f32, dot(gradient, &standard) / width as f32);
                    for (gradient, value) in gradient.iter_mut().zip(&standard) {
                        *gradient = (*gradient - mean - value * along) * scale;
                    }
                }
            }
        });
        let mut totals = Matrix::zeros(2, width);
        partial.add_column_sums(&mut totals);
        totals
    }

    /// Writes `row` less its mean, and returns one over its standard deviation.
    #[inline(always)]
    fn centre(self, row: &[f32], centred: &mut [f32]) -> f32 {
        let mean = sum(row) / row.len() as f32;
        centred.iter_mut().zip(row).for_each(|(centred, value)| *centred = value - mean);
        (dot(centred, centred) / row.len() as f32 + self.epsilon).sqrt().recip()
    }
}
