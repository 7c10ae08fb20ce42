//! From a tile's sums to the output: scaling, and the bias.

use std::ops::Range;

use super::Onto;
use super::quantise::Scales;
use super::tiles::{SIDE, prefetch};
use crate::isa::vectorised;

/// What one panel's columns need, filled out to whole vectors.
pub(super) struct Finish {
    columns: Range<usize>,
    /// For integers, each column's scale and excess.
    scales: Option<([f32; SIDE], [i32; SIDE])>,
    /// None where the product is added to the output.
    bias: Option<[f32; SIDE]>,
}

fn filled_out<T: Copy + Default>(values: &[T]) -> [T; SIDE] {
    let mut whole = [T::default(); SIDE];
    whole[..values.len()].copy_from_slice(values);
    whole
}

impl Finish {
    pub fn new(columns: Range<usize>, scales: Option<&Scales>, onto: Onto) -> Self {
        let own = || columns.clone();
        let scales = scales.map(|all| (filled_out(&all.scales[own()]), filled_out(&all.excess[own()])));
        let bias = match onto {
            Onto::Zero => Some([0.0; SIDE]),
            Onto::Bias(bias) => Some(filled_out(&bias[own()])),
            Onto::Output => None,
        };
        Self { columns, scales, bias }
    }

    /// Asks for the panel's part of rows that are `width` wide.
    #[inline(always)]
    pub fn prefetch(&self, output: &[f32], width: usize) {
        let mut rest = output;
        while let Some(row) = rest.split_off(..width) {
            prefetch(&row[self.columns.start..]);
            prefetch(&row[self.columns.end - 1..]);
        }
    }

    /// Writes each row of `sums` to the panel's part of a row that is `width` wide.
    pub fn write(&self, sums: &[[u32; SIDE]], row_scales: &[f32], output: &mut [f32], width: usize) {
        vectorised! {
            for (row, sums) in sums.iter().enumerate() {
                let (output, scale) = (&mut output[row * width..][self.columns.clone()], row_scales.get(row).copied());
                match output.as_mut_array() {
                    Some(output) => *output = self.values(*sums, scale, *output),
                    None => output.copy_from_slice(&self.values(*sums, scale, filled_out(output))[..self.columns.len()]),
                }
            }
        }
    }

    /// Whole arrays, by value, become a few vector operations.
    #[inline(always)]
    fn values(&self, sums: [u32; SIDE], scale: Option<f32>, before: [f32; SIDE]) -> [f32; SIDE] {
        let mut values = self.bias.unwrap_or(before);
        if let (Some((scales, excess)), Some(scale)) = (&self.scales, scale) {
            for at in 0..SIDE {
                values[at] += (sums[at] as i32 - excess[at]) as f32 * (scale * scales[at]);
            }
        } else {
            for at in 0..SIDE {
                values[at] += f32::from_bits(sums[at]);
            }
        }
        values
    }
}
