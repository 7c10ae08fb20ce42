//! Products on AVX2, AVX-512 and AMX: the loops around a tile.
//!
//! Each task packs a band of rows, which then stays in its core's second-level cache while the panels
//! of `w` stream past.

use std::ops::Range;

use rayon::prelude::*;

use super::avx2::{self, Words};
use super::finish::Finish;
use super::panels::Panels;
use super::tiles::{self, Amx, SIDE, STEP, Sums, Tile};
use super::{Left, Onto, Precision};
use crate::isa::Level;

/// The most words in a band. CPUs without AVX-512 have smaller second-level caches.
const BAND_WORDS: usize = 200_000;
const AVX2_BAND_WORDS: usize = 75_000;
/// There, but for int8, the depth is taken in slices of this many words, so that a deep band can still be tall.
const AVX2_SLICE: usize = 384;
const BAND_ROWS: usize = 512;

impl Panels {
    /// The words of depth that one pass over a band takes.
    fn slice(&self) -> usize {
        if self.on_avx2() && self.precision != Precision::Int8 {
            self.depth.min(AVX2_SLICE)
        } else {
            self.depth
        }
    }

    pub fn multiply(&self, x: Left, onto: Onto, output: &mut [f32]) {
        let rows = x.view.rows;
        let words = if self.on_avx2() { AVX2_BAND_WORDS } else { BAND_WORDS };
        let most = (words / self.slice()).clamp(SIDE, BAND_ROWS);
        let bands = rows.div_ceil(most).next_multiple_of(rayon::current_num_threads());
        let band = rows.div_ceil(bands).next_multiple_of(SIDE);
        output.par_chunks_mut(band * self.outputs).enumerate().for_each(|(index, output)| {
            self.band(x, index * band..rows.min((index + 1) * band), onto, output);
        });
    }

    fn band(&self, x: Left, rows: Range<usize>, onto: Onto, output: &mut [f32]) {
        // An odd number of cache lines, so that the rows of a tile fall in different cache sets.
        let left_step = self.depth | STEP;
        let (height, (left, row_scales)) = (rows.len(), self.pack(x, rows, left_step));
        let share = (SIDE * self.slice() / height.div_ceil(SIDE)).next_multiple_of(STEP);
        // SAFETY: the level is detected, and nothing below yields this thread to other work.
        let amx = (self.isa.level() == Level::Amx).then(|| unsafe { Amx::configure() });
        let blocks = if self.on_avx2() { &avx2::BLOCKS[..] } else { std::slice::from_ref(&(0..SIDE)) };
        let mut sums = Sums([[0; SIDE]; SIDE]);
        for start in (0..self.depth).step_by(self.slice()) {
            let part = |index: usize| {
                let depths =
                    index * self.depth + start..index * self.depth + self.depth.min(start + self.slice());
                self.words.get(SIDE * depths.start..SIDE * depths.end).unwrap_or_default()
            };
            for index in 0..self.outputs.div_ceil(SIDE) {
                let (panel, mut ahead) = (part(index), part(index + 1).chunks(share));
                let words = match self.precision {
                    Precision::F32 => Words::Floats,
                    Precision::Bf16 => Words::Shorts,
                    Precision::Int8 => Words::Bytes(
                        self.starts.get(SIDE * (index * self.depth + start) / STEP..).unwrap_or_default(),
                    ),
                };
                let columns = index * SIDE..self.outputs.min((index + 1) * SIDE);
                let finish =
                    Finish::new(columns, self.scales.as_ref(), if start == 0 { onto } else { Onto::Output });
                let tiles = left.chunks(SIDE * left_step).zip(output.chunks_mut(SIDE * self.outputs));
                for (top, (left, output)) in (0..).step_by(SIDE).zip(tiles) {
                    let tile = Tile {
                        left: &left[start..],
                        left_step,
                        panel,
                        ahead: ahead.next().unwrap_or_default(),
                    };
                    for block in blocks.iter().take_while(|block| top + block.start < height) {
                        let rows = block.start..block.end.min(height - top);
                        let output = &mut output[rows.start * self.outputs..rows.end * self.outputs];
                        finish.prefetch(output, self.outputs);
                        match (&amx, &self.scales) {
                            (Some(amx), Some(_)) => amx.run::<true>(tile, &mut sums),
                            (Some(amx), None) => amx.run::<false>(tile, &mut sums),
                            // SAFETY: `Panels::new` checked for these instructions.
                            _ if self.on_avx2() => unsafe { avx2::rows(tile, words, block, &mut sums) },
                            (None, Some(_)) => unsafe { tiles::avx512_int8(tile, &mut sums) },
                            (None, None) => unsafe { tiles::avx512_bf16(tile, &mut sums) },
                        }
                        let row_scales = row_scales.get(top + rows.start..).unwrap_or_default();
                        finish.write(&sums.0[rows], row_scales, output, self.outputs);
                    }
                }
            }
        }
    }
}
