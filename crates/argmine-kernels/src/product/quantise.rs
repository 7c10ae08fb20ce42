//! Rows of f32 as integers with one scale each.
//!
//! A few columns of a transformer's activations are tens of times larger than the rest, and would leave
//! those only two or three of 8 bits. So both operands are first turned by the same Hadamard rotation: that
//! leaves every dot product as it was, spreads each outlier over sixteen columns, and needs no
//! calibration data.

use std::ops::Range;

use super::{Left, Onto};
use crate::Activation;
use crate::buffer::Buffer;
use crate::isa::vectorised;
#[cfg(target_arch = "x86_64")]
use crate::lanes::scaled_length;
use crate::lanes::{LANES, ROUNDER, larger, max_abs};

/// Added to activations, because the instructions multiply unsigned by signed bytes.
pub(super) const OFFSET: u8 = 128;

/// A row is rotated whole if its length is a multiple of this.
pub(super) const ROTATED: usize = 8 * LANES;

/// The values that [`longest_run`] divides into two runs.
const TWO_RUNS: usize = 64;

/// The bytes that a row may become.
#[derive(Clone, Copy)]
pub(super) struct Bytes {
    /// The largest size of a value.
    pub limit: f32,
    /// The largest Euclidean length of a run of 32 values.
    pub run_length: Option<f32>,
    /// What is then added to each.
    pub offset: u8,
}

impl Bytes {
    pub const ACTIVATIONS: Self = Self { limit: 127.0, run_length: None, offset: OFFSET };
    pub const WEIGHTS: Self = Self { offset: 0, ..Self::ACTIVATIONS };
    /// Without VNNI, x86 adds pairs of products in 16 bits: weights of 7 bits cannot overflow those.
    pub const NARROW_WEIGHTS: Self = Self { limit: 63.0, ..Self::WEIGHTS };
    /// Activations and weights whose runs have a dot product that fits 16 bits. Rounding lengthens a run by
    /// 2.83 at most, and 226.83 * 143.83 is under 2^15.
    #[cfg(target_arch = "x86_64")]
    pub const IN_RUNS: [Self; 2] = [
        Self { run_length: Some(224.0), ..Self::ACTIVATIONS },
        Self { run_length: Some(141.0), ..Self::NARROW_WEIGHTS },
    ];

    /// Quantises `rows`, writing them `step` bytes apart. Returns their scales.
    pub fn quantise(self, x: Left, rows: Range<usize>, to: &mut [u8], step: usize) -> Vec<f32> {
        let cols = x.view.cols;
        let (mut activated, mut rotated) =
            (Buffer::stale(cols), Buffer::zeros(cols.next_multiple_of(TWO_RUNS)));
        let scales = rows.zip(to.chunks_mut(step)).map(|(row, to)| {
            let row = x.row(row, Activation::map_roughly, &mut activated);
            vectorised! {
                rotate(row, &mut rotated[..cols]);
                let mut scale = scale_for(&rotated, self.limit);
                if let Some(length) = self.run_length {
                    scale *= larger(1.0, longest_run(&rotated, scale.recip()) / length);
                }
                let (inverse, rounder) = (scale.recip(), ROUNDER + f32::from(self.offset));
                for (byte, value) in to.iter_mut().zip(rotated.iter()) {
                    *byte = value.mul_add(inverse, rounder).to_bits() as u8;
                }
                scale
            }
        });
        scales.collect()
    }
}

/// Quantises `rows` to 16 bits, writing them `step` apart. Returns their scales. Each is made short enough
/// for the dot product of any two to fit 32 bits, which still leaves finer steps than bf16 has.
#[cfg(target_arch = "x86_64")]
pub(super) fn shorts(x: Left, rows: Range<usize>, to: &mut [u16], step: usize) -> Vec<f32> {
    let length = (i32::MAX as f32).sqrt() - (x.view.cols as f32).sqrt();
    let mut activated = Buffer::stale(x.view.cols);
    let scales = rows.zip(to.chunks_mut(step)).map(|(row, to)| {
        let row = x.row(row, Activation::map, &mut activated);
        vectorised! {
            let scale = scale_for(row, f32::from(i16::MAX));
            let scale = scale * larger(1.0, scaled_length(row, scale.recip()) / length);
            let inverse = scale.recip();
            for (short, value) in to.iter_mut().zip(row) {
                *short = value.mul_add(inverse, ROUNDER).to_bits() as u16;
            }
            scale
        }
    });
    scales.collect()
}

/// The step at which the largest value is `limit` steps. It is NaN if a value is.
#[inline(always)]
fn scale_for(row: &[f32], limit: f32) -> f32 {
    (max_abs(row) / limit).clamp(f32::MIN_POSITIVE, f32::INFINITY)
}

/// The Euclidean length of the longest run of a row, times `factor`. A run is the first two, or the last two,
/// of each four values in a stretch of 64.
#[inline(always)]
fn longest_run(row: &[f32], factor: f32) -> f32 {
    let mut longest = 0.0;
    for stretch in row.as_chunks::<TWO_RUNS>().0 {
        let mut squares = [0.0; 8];
        for values in stretch.as_chunks::<8>().0 {
            for lane in 0..8 {
                squares[lane] = (values[lane] * factor).mul_add(values[lane] * factor, squares[lane]);
            }
        }
        let [a, b, c, d, e, f, g, h] = std::hint::black_box(squares);
        longest = larger(longest, larger((a + e) + (b + f), (c + g) + (d + h)));
    }
    longest.sqrt()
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
    pub scales: Vec<f32>,
    /// What [`OFFSET`] adds to a sum with each row.
    pub excess: Vec<i32>,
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

    /// For sums that have no offset in them.
    #[cfg(target_arch = "x86_64")]
    pub fn without_offset(scales: Vec<f32>) -> Self {
        Self { excess: vec![0; scales.len()], scales }
    }

    #[cfg(target_arch = "x86_64")]
    pub fn followed_by(mut self, next: Self) -> Self {
        self.scales.extend(next.scales);
        self.excess.extend(next.excess);
        self
    }

    /// Writes the sums of one row, whose scale is `scale`.
    #[inline(always)]
    pub fn restore(&self, sums: &[i32], scale: f32, onto: Onto, output: &mut [f32]) {
        let terms = sums.iter().zip(&self.excess).zip(&self.scales);
        let pairs = output
            .iter_mut()
            .zip(terms.map(|((sum, excess), weight)| (sum - excess) as f32 * (scale * weight)));
        match onto {
            Onto::Zero => pairs.for_each(|(output, value)| *output = value),
            Onto::Output => pairs.for_each(|(output, value)| *output += value),
            Onto::Bias(bias) => pairs.zip(bias).for_each(|((output, value), bias)| *output = value + bias),
        }
    }
}
