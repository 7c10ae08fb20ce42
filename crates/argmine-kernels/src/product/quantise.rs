//! Rows of f32 as 8-bit integers with one scale each.
//!
//! A few columns of a transformer's activations are tens of times larger than the rest, and would leave
//! those only two or three bits. So both operands are first turned by the same Hadamard rotation: that
//! leaves every dot product as it was, spreads each outlier over sixteen columns, and needs no
//! calibration data.

use std::ops::Range;

use super::{Left, Onto};
use crate::buffer::Buffer;
use crate::isa::vectorised;
use crate::lanes::{LANES, ROUNDER, max_abs};

/// Added to activations, because the instructions multiply unsigned by signed bytes.
pub(super) const OFFSET: u8 = 128;

/// A row is rotated whole if its length is a multiple of this.
pub(super) const ROTATED: usize = 8 * LANES;

/// Quantises `rows` to `-limit..=limit` plus `offset`, writing them `step` bytes apart. Returns their scales.
pub(super) fn quantise(
    x: Left,
    rows: Range<usize>,
    limit: f32,
    offset: u8,
    to: &mut [u8],
    step: usize,
) -> Vec<f32> {
    let cols = x.view.cols;
    let (mut activated, mut rotated) = (Buffer::stale(cols), Buffer::stale(cols));
    let scales = rows.zip(to.chunks_mut(step)).map(|(row, to)| {
        let row = x.row(row, &mut activated);
        vectorised! {
            rotate(row, &mut rotated);
            let scale = (max_abs(&rotated) / limit).clamp(f32::MIN_POSITIVE, f32::INFINITY);
            let (inverse, rounder) = (scale.recip(), ROUNDER + f32::from(offset));
            for (byte, value) in to.iter_mut().zip(rotated.iter()) {
                *byte = value.mul_add(inverse, rounder).to_bits() as u8;
            }
            scale
        }
    });
    scales.collect()
}

/// Mixes each value with those in the same lane of the next vectors: 16 vectors at a time, then 8.
#[inline(always)]
fn rotate(row: &[f32], rotated: &mut [f32]) {
    let done = hadamard::<16>(row, rotated);
    let done = done + hadamard::<8>(&row[done..], &mut rotated[done..]);
    rotated[done..].copy_from_slice(&row[done..]);
}

/// Rotates as many whole blocks of `N` vectors as there are, and returns the number of values in them.
#[inline(always)]
fn hadamard<const N: usize>(from: &[f32], to: &mut [f32]) -> usize {
    let blocks = from.as_chunks::<LANES>().0.as_chunks::<N>().0;
    for (from, to) in blocks.iter().zip(to.as_chunks_mut::<LANES>().0.as_chunks_mut::<N>().0) {
        for lane in 0..LANES {
            let mut values = [0.0; N];
            for index in 0..N {
                values[index] = from[index][lane] * (N as f32).sqrt().recip();
            }
            for _ in 0..N.ilog2() {
                let before = values;
                for index in 0..N / 2 {
                    values[2 * index] = before[index] + before[index + N / 2];
                    values[2 * index + 1] = before[index] - before[index + N / 2];
                }
            }
            for index in 0..N {
                to[index][lane] = values[index];
            }
        }
    }
    blocks.len() * N * LANES
}

/// What turns integer sums with each row of `w` back into floats.
pub(super) struct Scales {
    scales: Vec<f32>,
    /// What [`OFFSET`] adds to a sum with each row.
    excess: Vec<i32>,
}

impl Scales {
    /// For quantised weights whose rows are `step` bytes long, any padding being zero.
    pub fn new(scales: Vec<f32>, weights: &[u8], step: usize) -> Self {
        let excess =
            |row: &[u8]| i32::from(OFFSET) * row.iter().map(|&byte| i32::from(byte as i8)).sum::<i32>();
        let mut excesses = Vec::with_capacity(scales.len());
        vectorised! {
            for row in weights.chunks(step).take(scales.len()) {
                excesses.push(excess(row));
            }
        }
        Self { scales, excess: excesses }
    }

    #[cfg(target_arch = "x86_64")]
    pub fn followed_by(mut self, next: Self) -> Self {
        self.scales.extend(next.scales);
        self.excess.extend(next.excess);
        self
    }

    /// Writes the sums of one row, whose scale is `scale`, from `column` on.
    #[inline(always)]
    pub fn restore(&self, sums: &[i32], scale: f32, column: usize, onto: Onto, output: &mut [f32]) {
        let columns = column..column + output.len();
        let terms = sums.iter().zip(&self.excess[columns.clone()]).zip(&self.scales[columns]);
        onto.write(
            terms.map(|((sum, excess), weight)| (sum - excess) as f32 * (scale * weight)),
            column,
            output,
        );
    }
}

impl Onto<'_> {
    /// Writes part of a row of a product, from `column` on.
    #[inline(always)]
    pub(super) fn write(self, values: impl Iterator<Item = f32>, column: usize, output: &mut [f32]) {
        let columns = column..column + output.len();
        let pairs = output.iter_mut().zip(values);
        match self {
            Onto::Zero => pairs.for_each(|(output, value)| *output = value),
            Onto::Output => pairs.for_each(|(output, value)| *output += value),
            Onto::Bias(bias) => {
                pairs.zip(&bias[columns]).for_each(|((output, value), bias)| *output = value + bias)
            }
        }
    }
}
