//! Products on AVX2, AVX-512 and AMX: packing the operands, and the loops around a tile.
//!
//! Each task packs a band of rows, which then stays in its core's second-level cache while the panels
//! of `w` stream past.

use std::ops::Range;

use rayon::prelude::*;

use super::quantise::{OFFSET, ROTATED, Scales, quantise};
use super::tiles::{self, Amx, SIDE, STEP, Sums, Tile, prefetch};
use super::{Left, Onto, avx2, bf16};
use crate::buffer::Buffer;
use crate::isa::{Isa, Level, vectorised};
use crate::matrix::View;
use crate::transpose::transpose;

/// The most words in a band. CPUs without AVX-512 have smaller second-level caches.
const BAND_WORDS: usize = 200_000;
const AVX2_BAND_WORDS: usize = 75_000;
/// In f32 the depth is taken in slices of this many words, so that a deep band can still be tall.
const F32_SLICE: usize = 384;
const BAND_ROWS: usize = 512;

/// `w` as panels of 32 outputs, each `[depth, 32]` words.
pub(super) struct Panels {
    words: Buffer<u32>,
    depth: usize,
    outputs: usize,
    /// Present for int8.
    scales: Option<Scales>,
    /// Without scales, the words are f32 on AVX2, and otherwise bf16, which it has.
    isa: Isa,
}

impl Panels {
    pub fn int8(w: View, isa: Isa) -> Self {
        assert!(isa.level() >= Level::Avx2);
        let limit = if isa.level() == Level::Avx2 { 63.0 } else { 127.0 };
        let depth = w.cols.div_ceil(4).next_multiple_of(STEP);
        let mut words = Buffer::stale(w.rows.next_multiple_of(SIDE) * depth);
        let panels = words.par_chunks_mut(SIDE * depth).enumerate().map(|(index, panel)| {
            let mut rows = Buffer::<u32>::zeros(SIDE * depth);
            let (bytes, top) = (bytemuck::cast_slice_mut(&mut rows), index * SIDE);
            let scales = quantise(Left::plain(w), top..w.rows.min(top + SIDE), limit, 0, bytes, 4 * depth);
            let scales = Scales::new(scales, bytes, 4 * depth);
            transpose(&rows, depth, [SIDE, depth], panel, SIDE);
            scales
        });
        let scales = panels.reduce_with(Scales::followed_by);
        Self { words, depth, outputs: w.rows, scales, isa }
    }

    pub fn f32(w: View, isa: Isa) -> Self {
        assert!(isa.level() == Level::Avx2);
        let (depth, values) = (w.cols.next_multiple_of(STEP), bytemuck::cast_slice::<f32, u32>(w.data));
        let mut words = Buffer::stale(w.rows.next_multiple_of(SIDE) * depth);
        words.par_chunks_mut(SIDE * depth).enumerate().for_each(|(index, panel)| {
            let (top, count) = (index * SIDE, SIDE.min(w.rows - index * SIDE));
            panel[if count < SIDE { 0 } else { SIDE * w.cols }..].fill(0);
            if w.transposed {
                let rows = panel.chunks_mut(SIDE).zip(values.chunks(w.rows));
                rows.for_each(|(to, from)| to[..count].copy_from_slice(&from[top..top + count]));
            } else {
                transpose(&values[top * w.cols..], w.cols, [count, w.cols], panel, SIDE);
            }
        });
        Self { words, depth, outputs: w.rows, scales: None, isa }
    }

    pub fn bf16(w: View, isa: Isa) -> Self {
        const PANELS_A_TASK: usize = 8;
        assert!(isa.has_bf16());
        let depth = w.cols.div_ceil(2).next_multiple_of(STEP);
        let words = Buffer::stale(w.rows.next_multiple_of(SIDE) * depth);
        let mut packed = Self { words, depth, outputs: w.rows, scales: None, isa };
        let task = PANELS_A_TASK * SIDE;
        packed.words.par_chunks_mut(task * depth).enumerate().for_each(|(index, panels)| {
            let rows = index * task..w.rows.min((index + 1) * task);
            // SAFETY: `isa` has bf16.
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
        packed
    }

    /// The words of depth that one pass over a band takes.
    fn slice(&self) -> usize {
        if self.scales.is_none() && self.isa.level() == Level::Avx2 {
            self.depth.min(F32_SLICE)
        } else {
            self.depth
        }
    }

    pub fn multiply(&self, x: Left, onto: Onto, output: &mut [f32]) {
        let rows = x.view.rows;
        let words = if self.isa.level() == Level::Avx2 { AVX2_BAND_WORDS } else { BAND_WORDS };
        let most = (words / self.slice()).clamp(SIDE, BAND_ROWS);
        let bands = rows.div_ceil(most).next_multiple_of(rayon::current_num_threads());
        let band = rows.div_ceil(bands).next_multiple_of(SIDE);
        output.par_chunks_mut(band * self.outputs).enumerate().for_each(|(index, output)| {
            self.band(x, index * band..rows.min((index + 1) * band), onto, output);
        });
    }

    /// Rows of `x` as words `step` apart, and their scales. Rows past the last hold leftovers, whose
    /// sums are never written out.
    fn pack(&self, x: Left, rows: Range<usize>, step: usize) -> (Buffer<u32>, Vec<f32>) {
        let padded = rows.len().next_multiple_of(SIDE);
        let mut words = Buffer::stale(padded * step);
        let mut scales = Vec::new();
        if self.scales.is_some() {
            scales = quantise(x, rows, 127.0, OFFSET, bytemuck::cast_slice_mut(&mut words), 4 * step);
        } else if self.isa.level() == Level::Avx2 {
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

    fn band(&self, x: Left, rows: Range<usize>, onto: Onto, output: &mut [f32]) {
        // An odd number of cache lines, so that the rows of a tile fall in different cache sets.
        let left_step = self.depth | STEP;
        let (left, row_scales) = self.pack(x, rows, left_step);
        let (panel_words, tiles) = (SIDE * self.depth, left.len() / (SIDE * left_step));
        let share = (SIDE * self.slice() / tiles).next_multiple_of(STEP);
        let rotated = x.view.cols.is_multiple_of(ROTATED);
        // SAFETY: the level is detected, and nothing below yields this thread to other work.
        let amx = (self.isa.level() == Level::Amx).then(|| unsafe { Amx::configure() });
        let mut sums = Sums([[0; SIDE]; SIDE]);
        let panels = 0..self.words.len() / panel_words;
        for (start, index) in (0..self.depth)
            .step_by(self.slice())
            .flat_map(|start| panels.clone().map(move |index| (start, index)))
        {
            let part = |index: usize| {
                self.words.get(
                    index * panel_words + SIDE * start
                        ..index * panel_words + SIDE * self.depth.min(start + self.slice()),
                )
            };
            let (panel, mut ahead) =
                (part(index).unwrap_or_default(), part(index + 1).unwrap_or_default().chunks(share));
            let onto = if start == 0 { onto } else { Onto::Output };
            let columns = index * SIDE..self.outputs.min((index + 1) * SIDE);
            let blocks = left.chunks(SIDE * left_step).zip(output.chunks_mut(SIDE * self.outputs));
            for (block, (left, output)) in blocks.enumerate() {
                for row in output.chunks_exact(self.outputs) {
                    row[columns.clone()].chunks(16).for_each(prefetch);
                }
                let tile =
                    Tile { left: &left[start..], left_step, panel, ahead: ahead.next().unwrap_or_default() };
                match (&amx, &self.scales) {
                    (Some(amx), Some(_)) => amx.run::<true>(tile, &mut sums),
                    (Some(amx), None) => amx.run::<false>(tile, &mut sums),
                    // SAFETY: the constructors checked for these instructions.
                    (None, Some(_)) if self.isa.level() == Level::Avx2 => unsafe {
                        avx2::int8(tile, rotated, &mut sums)
                    },
                    (None, None) if self.isa.level() == Level::Avx2 => unsafe { avx2::f32(tile, &mut sums) },
                    (None, Some(_)) => unsafe { tiles::avx512_int8(tile, &mut sums) },
                    (None, None) => unsafe { tiles::avx512_bf16(tile, &mut sums) },
                }
                let row_scales = row_scales.get(block * SIDE..).unwrap_or_default();
                vectorised! {
                    // A width known to the compiler makes each row two plain vector operations.
                    match columns.len() {
                        SIDE => self.write(&sums, row_scales, columns.start, SIDE, onto, output),
                        width => self.write(&sums, row_scales, columns.start, width, onto, output),
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn write(
        &self,
        sums: &Sums,
        row_scales: &[f32],
        column: usize,
        width: usize,
        onto: Onto,
        output: &mut [f32],
    ) {
        for (row, (output, sums)) in output.chunks_exact_mut(self.outputs).zip(&sums.0).enumerate() {
            let output = &mut output[column..][..width];
            match &self.scales {
                Some(scales) => {
                    scales.restore(bytemuck::cast_slice(sums), row_scales[row], column, onto, output)
                }
                None => onto.write(sums.iter().map(|&bits| f32::from_bits(bits)), column, output),
            }
        }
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
        bf16::pair_along(x.row(row, &mut scratch), words);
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
