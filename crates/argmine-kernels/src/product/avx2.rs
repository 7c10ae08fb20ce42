//! The same tile on AVX2, a few rows by 16 columns at a time.
//!
//! AVX2 has no instruction that multiplies bytes and adds them in 32 bits, and widening every product would
//! halve the speed. So a run of 32 products is added in 16 bits, and widened once. That is exact: the sum
//! starts at minus what the activations' offset will add, and may wrap on the way, but it ends as the dot
//! product of two runs whose lengths were bounded when they were quantised.

use std::arch::asm;
use std::arch::x86_64::*;
use std::ops::Range;

use super::quantise::OFFSET;
use super::tiles::{SIDE, STEP, Sums, Tile};

/// Up to six rows by 16 columns.
type Block = [[__m256i; 2]; 6];

/// Adds `$words` words of the depth to the `$totals` of a block, whose operands start at `$left` and `$right`.
/// `$multiply_add!` gives the instructions for one row. The loop needs all sixteen registers, and is written
/// out because the compiler spills some.
macro_rules! block {
    ($multiply_add:ident, $rows:expr, $totals:ident, $left:expr, $step:expr, $right:expr, $words:expr) => {
        asm!(
            "2:",
            ".irp word, 0, 1, 2, 3",
            "vmovdqu ymm12, [{right} + 128 * \\word]",
            "vmovdqu ymm13, [{right} + 128 * \\word + 32]",
            block!(@row $multiply_add, 0, "{upper}", 0, 1),
            block!(@row $multiply_add, 1, "{upper} + {step}", 2, 3),
            block!(@row $multiply_add, 2, "{upper} + 2 * {step}", 4, 5),
            block!(@row $multiply_add, 3, "{lower}", 6, 7),
            block!(@row $multiply_add, 4, "{lower} + {step}", 8, 9),
            block!(@row $multiply_add, 5, "{lower} + 2 * {step}", 10, 11),
            ".endr",
            "add {right}, 512", "add {upper}, 16", "add {lower}, 16", "sub {words}, 4", "jnz 2b",
            rows = const $rows,
            upper = inout(reg) $left => _,
            lower = inout(reg) $left.add(3 * $step) => _,
            step = in(reg) 4 * $step,
            right = inout(reg) $right => _,
            words = inout(reg) $words => _,
            inout("ymm0") $totals[0][0], inout("ymm1") $totals[0][1],
            inout("ymm2") $totals[1][0], inout("ymm3") $totals[1][1],
            inout("ymm4") $totals[2][0], inout("ymm5") $totals[2][1],
            inout("ymm6") $totals[3][0], inout("ymm7") $totals[3][1],
            inout("ymm8") $totals[4][0], inout("ymm9") $totals[4][1],
            inout("ymm10") $totals[5][0], inout("ymm11") $totals[5][1],
            out("ymm12") _, out("ymm13") _, out("ymm14") _, out("ymm15") _,
            options(nostack, readonly),
        )
    };
    (@row $multiply_add:ident, $row:literal, $address:literal, $first:literal, $second:literal) => {
        concat!(
            ".if ", $row, " < {rows}\n",
            "vbroadcastss ymm14, dword ptr [", $address, " + 4 * \\word]\n",
            $multiply_add!($first, $second),
            ".endif",
        )
    };
}

macro_rules! floats {
    ($first:literal, $second:literal) => {
        concat!("vfmadd231ps ymm", $first, ", ymm14, ymm12\nvfmadd231ps ymm", $second, ", ymm14, ymm13\n")
    };
}

/// Both multiplications come first: on Zen, fewer additions then take a multiplier's turn.
macro_rules! integers {
    ($multiply:literal, $add:literal, $first:literal, $second:literal) => {
        concat!(
            concat!($multiply, " ymm15, ymm14, ymm12\n", $multiply, " ymm14, ymm14, ymm13\n"),
            concat!($add, " ymm", $first, ", ymm", $first, ", ymm15\n"),
            concat!($add, " ymm", $second, ", ymm", $second, ", ymm14\n"),
        )
    };
}

macro_rules! shorts {
    ($first:literal, $second:literal) => {
        integers!("vpmaddwd", "vpaddd", $first, $second)
    };
}

macro_rules! bytes {
    ($first:literal, $second:literal) => {
        integers!("vpmaddubsw", "vpaddw", $first, $second)
    };
}

/// What the words of a tile hold.
#[derive(Clone, Copy)]
pub(super) enum Words<'a> {
    Floats,
    Shorts,
    /// With the panel's [`starts`].
    Bytes(&'a [u32]),
}

/// The rows of a tile that are computed together. Each block is written out before the next is begun, so that its
/// stores can wait for the cache meanwhile.
pub(super) const BLOCKS: [Range<usize>; 6] = [0..6, 6..12, 12..18, 18..24, 24..28, 28..32];

/// Computes one of the [`BLOCKS`] of a tile.
#[target_feature(enable = "avx2,fma")]
pub(super) fn rows(tile: Tile, words: Words, rows: &Range<usize>, sums: &mut Sums) {
    assert!(tile.depth() > 0 && rows.end <= SIDE);
    // SAFETY: the operands and the rows are checked.
    unsafe {
        match rows.len() {
            6 => compute::<6>(tile, words, rows.start, sums),
            4 => compute::<4>(tile, words, rows.start, sums),
            _ => unreachable!("blocks have six or four rows"),
        }
    }
}

/// Computes `ROWS` rows of the sums, from `top`.
///
/// # Safety
/// The rows, at least three, must lie within a tile whose operands hold its depth, which is not zero.
#[inline]
#[target_feature(enable = "avx2,fma")]
unsafe fn compute<const ROWS: usize>(tile: Tile, words: Words, top: usize, sums: &mut Sums) {
    let (depth, step) = (tile.panel.len() / SIDE, tile.left_step);
    for column in [0, 16] {
        let mut totals: Block = [[_mm256_setzero_si256(); 2]; 6];
        // SAFETY: the caller's promise. `Sums` is aligned for vectors.
        unsafe {
            let (left, right) = (tile.left.as_ptr().add(top * step), tile.panel.as_ptr().add(column));
            match words {
                Words::Floats => block!(floats, ROWS, totals, left, step, right, depth),
                Words::Shorts => block!(shorts, ROWS, totals, left, step, right, depth),
                Words::Bytes(starts) => {
                    for (run, starts) in starts.as_chunks::<SIDE>().0[..depth / STEP].iter().enumerate() {
                        let mut short: Block =
                            [starts[column..].as_ptr().cast::<[__m256i; 2]>().read_unaligned(); 6];
                        let (left, right) = (left.add(run * STEP), right.add(run * STEP * SIDE));
                        block!(bytes, ROWS, short, left, step, right, STEP);
                        for (total, short) in
                            totals[..ROWS].as_flattened_mut().iter_mut().zip(short.as_flattened())
                        {
                            *total =
                                _mm256_add_epi32(*total, _mm256_madd_epi16(*short, _mm256_set1_epi16(1)));
                        }
                    }
                }
            }
            for (sums, totals) in sums.0[top..top + ROWS].iter_mut().zip(totals) {
                *sums[column..].as_mut_ptr().cast() = totals;
            }
        }
    }
}

/// Writes where the 16-bit sums start, for each run of a panel of bytes: 32 words a run.
#[target_feature(enable = "avx2")]
pub(super) fn starts(panel: &[u32], starts: &mut [u32]) {
    let (panel, starts) = (bytemuck::cast_slice::<u32, __m256i>(panel), bytemuck::cast_slice_mut(starts));
    for (run, starts) in panel.chunks(STEP * SIDE / 8).zip(starts.as_chunks_mut::<{ SIDE / 8 }>().0) {
        *starts = [_mm256_setzero_si256(); _];
        for words in run.as_chunks::<{ SIDE / 8 }>().0 {
            for (start, &words) in starts.iter_mut().zip(words) {
                *start =
                    _mm256_sub_epi16(*start, _mm256_maddubs_epi16(_mm256_set1_epi8(OFFSET as i8), words));
            }
        }
    }
}
