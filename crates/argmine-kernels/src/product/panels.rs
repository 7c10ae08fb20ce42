//! Packing both operands of a product into the words that the x86 tiles read.

use std::ops::Range;

use rayon::prelude::*;

use super::quantise::{self, Bytes, Scales};
use super::tiles::{SIDE, STEP, prefetch};
use super::{Left, Precision, avx2, bf16};
use crate::buffer::Buffer;
use crate::isa::{Isa, Level};
use crate::transpose::transpose;
use crate::{Activation, View};

/// `w` as panels of 32 outputs, each `[depth, 32]` words.
pub(super) struct Panels {
    pub words: Buffer<u32>,
    pub depth: usize,
    pub outputs: usize,
    pub precision: Precision,
    pub isa: Isa,
    /// Present for integers.
    pub scales: Option<Scales>,
    /// For int8 on AVX2, each panel's [`avx2::starts`].
    pub starts: Buffer<u32>,
}

impl Panels {
    /// Above AVX2 there are no tiles for f32, and those for 16 bits need bf16.
    pub fn new(w: View, precision: Precision, isa: Isa) -> Self {
        let in_a_word = match precision {
            Precision::F32 => 1,
            Precision::Bf16 => 2,
            Precision::Int8 => 4,
        };
        let depth = w.cols.div_ceil(in_a_word).next_multiple_of(STEP);
        let words = Buffer::stale(w.rows.next_multiple_of(SIDE) * depth);
        let has_starts = precision == Precision::Int8 && isa.level() == Level::Avx2;
        let starts = Buffer::stale(if has_starts { words.len() / STEP } else { 0 });
        let mut panels = Self { words, depth, outputs: w.rows, precision, isa, scales: None, starts };
        match (precision, isa.level()) {
            (Precision::F32, Level::Avx2) => panels.fill_f32(w),
            (Precision::Bf16, Level::Avx512Bf16 | Level::Amx) => panels.fill_bf16(w),
            (Precision::Bf16, Level::Avx2)
            | (Precision::Int8, Level::Avx2 | Level::Avx512 | Level::Avx512Bf16 | Level::Amx) => {
                panels.fill_integers(w)
            }
            other => unreachable!("there are no tiles for {other:?}"),
        }
        panels
    }

    pub fn on_avx2(&self) -> bool {
        self.isa.level() == Level::Avx2
    }

    fn fill_integers(&mut self, w: View) {
        let (depth, precision, on_avx2) = (self.depth, self.precision, self.on_avx2());
        let mut starts = self.starts.chunks_mut(SIDE * depth / STEP);
        let panels: Vec<_> =
            self.words.chunks_mut(SIDE * depth).map(|panel| (panel, starts.next())).collect();
        let scales = panels.into_par_iter().enumerate().map(|(index, (panel, starts))| {
            let (mut words, rows) =
                (Buffer::<u32>::zeros(SIDE * depth), index * SIDE..w.rows.min((index + 1) * SIDE));
            let (w, bytes) = (Left::plain(w), bytemuck::cast_slice_mut(&mut words));
            let scales = match precision {
                Precision::Int8 if on_avx2 => {
                    Scales::without_offset(Bytes::IN_RUNS[1].quantise(w, rows, bytes, 4 * depth))
                }
                Precision::Int8 => {
                    Scales::new(Bytes::WEIGHTS.quantise(w, rows, bytes, 4 * depth), bytes, 4 * depth)
                }
                _ => Scales::without_offset(quantise::shorts(
                    w,
                    rows,
                    bytemuck::cast_slice_mut(bytes),
                    2 * depth,
                )),
            };
            transpose(&words, depth, [SIDE, depth], panel, SIDE);
            if let Some(starts) = starts {
                // SAFETY: there are starts only on AVX2.
                unsafe { avx2::starts(panel, starts) };
            }
            scales
        });
        self.scales = scales.reduce_with(Scales::followed_by);
    }

    fn fill_f32(&mut self, w: View) {
        let (depth, values) = (self.depth, bytemuck::cast_slice::<f32, u32>(w.data));
        self.words.par_chunks_mut(SIDE * depth).enumerate().for_each(|(index, panel)| {
            let (top, count) = (index * SIDE, SIDE.min(w.rows - index * SIDE));
            panel[if count < SIDE { 0 } else { SIDE * w.cols }..].fill(0);
            if w.transposed {
                let rows = panel.chunks_mut(SIDE).zip(values.chunks(w.rows));
                rows.for_each(|(to, from)| to[..count].copy_from_slice(&from[top..top + count]));
            } else {
                transpose(&values[top * w.cols..], w.cols, [count, w.cols], panel, SIDE);
            }
        });
    }

    fn fill_bf16(&mut self, w: View) {
        const PANELS_A_TASK: usize = 8;
        let (depth, task) = (self.depth, PANELS_A_TASK * SIDE);
        self.words.par_chunks_mut(task * depth).enumerate().for_each(|(index, panels)| {
            let rows = index * task..w.rows.min((index + 1) * task);
            // SAFETY: `new` saw that the CPU has bf16.
            unsafe {
                if w.transposed {
                    return columns_to_panels(w, rows, depth, panels);
                }
                let mut strip = Buffer::zeros(SIDE * depth);
                for (top, panel) in rows.step_by(SIDE).zip(panels.chunks_mut(SIDE * depth)) {
                    rows_to_words(Left::plain(w), top..w.rows.min(top + SIDE), &mut strip, depth);
                    transpose(&strip, depth, [SIDE, depth], panel, SIDE);
                }
            }
        });
    }

    /// Rows of `x` as words `step` apart, and their scales. Rows past the last hold leftovers, whose
    /// sums are never written out.
    pub fn pack(&self, x: Left, rows: Range<usize>, step: usize) -> (Buffer<u32>, Vec<f32>) {
        let padded = rows.len().next_multiple_of(SIDE);
        let mut words = Buffer::stale(padded * step);
        let mut scales = Vec::new();
        if self.precision == Precision::Int8 {
            let format = if self.on_avx2() { Bytes::IN_RUNS[0] } else { Bytes::ACTIVATIONS };
            scales = format.quantise(x, rows, bytemuck::cast_slice_mut(&mut words), 4 * step);
        } else if self.scales.is_some() {
            scales = quantise::shorts(x, rows, bytemuck::cast_slice_mut(&mut words), 2 * step);
        } else if self.on_avx2() {
            copy_rows(x, rows, &mut words, step);
        } else if x.view.transposed {
            let mut panels = Buffer::stale(padded * self.depth);
            // SAFETY: without scales and above AVX2, `isa` has bf16.
            unsafe { columns_to_panels(x.view, rows, self.depth, &mut panels) };
            for (panel, words) in panels.chunks(SIDE * self.depth).zip(words.chunks_mut(SIDE * step)) {
                transpose(panel, SIDE, [self.depth, SIDE], words, step);
            }
        } else {
            // SAFETY: as above.
            unsafe { rows_to_words(x, rows, &mut words, step) };
        }
        (words, scales)
    }
}

/// Copies rows of `x` to rows of `step` words, and fills those out with zeros.
fn copy_rows(x: Left, rows: Range<usize>, words: &mut [u32], step: usize) {
    let cols = x.view.cols;
    words.chunks_mut(step).for_each(|row| row[cols..].fill(0));
    words[rows.len() * step..].fill(0);
    if x.view.transposed {
        let from = bytemuck::cast_slice(&x.view.data[rows.start..]);
        return transpose(from, x.view.rows, [cols, rows.len()], words, step);
    }
    for (row, to) in rows.zip(bytemuck::cast_slice_mut::<u32, f32>(words).chunks_mut(step)) {
        match x.activation {
            Some(activation) => activation.map(x.view.row(row), &mut to[..cols]),
            None => to[..cols].copy_from_slice(x.view.row(row)),
        }
    }
}

/// Rounds rows of `x` to rows of `step` words.
#[target_feature(enable = "avx512f,avx512bf16")]
fn rows_to_words(x: Left, rows: Range<usize>, words: &mut [u32], step: usize) {
    let mut scratch = Buffer::stale(x.view.cols);
    for (row, words) in rows.zip(words.chunks_mut(step)) {
        bf16::pair_along(x.row(row, Activation::map, &mut scratch), words);
    }
}

/// Rounds rows of a transposed view, which are columns in memory, to panels.
#[target_feature(enable = "avx512f,avx512bw,avx512bf16")]
fn columns_to_panels(view: View, rows: Range<usize>, depth: usize, panels: &mut [u32]) {
    let stored = view.t();
    let part = |row: usize| if row < stored.rows { &stored.row(row)[rows.clone()] } else { &[][..] };
    for word in 0..depth {
        [8, 9].into_iter().for_each(|ahead| part(2 * word + ahead).chunks(16).for_each(prefetch));
        bf16::pair_across(part(2 * word), part(2 * word + 1), &mut panels[word * SIDE..], SIDE * depth);
    }
}
