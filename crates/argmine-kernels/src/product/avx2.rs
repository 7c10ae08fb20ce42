//! The same tile on AVX2, in f32 and int8: a few rows by 16 columns at a time.

use std::arch::x86_64::*;

use super::tiles::{SIDE, Sums, Tile, prefetch};

/// Words of depth taken at once, so that this much of the panel stays in the nearest caches.
const BLOCK: usize = 256;

#[target_feature(enable = "avx2,fma")]
pub(super) fn f32(tile: Tile, sums: &mut Sums) {
    let multiply_add = |sum, left, right| {
        let [sum, left, right] =
            [_mm256_castsi256_ps(sum), _mm256_castsi256_ps(left), _mm256_castsi256_ps(right)];
        _mm256_castps_si256(_mm256_fmadd_ps(left, right, sum))
    };
    for_each_block(tile, sums, |tile, block, sums| {
        // SAFETY: this function has the instructions, the rows end at 32, and the block is within the depth.
        unsafe {
            [0, 6, 12, 18].into_iter().for_each(|top| rows::<6>(tile, top, block, sums, multiply_add));
            [24, 28].into_iter().for_each(|top| rows::<4>(tile, top, block, sums, multiply_add));
        }
    });
}

/// Pairs of products are added in 16 bits, which weights of 7 bits cannot overflow.
#[target_feature(enable = "avx2")]
pub(super) fn int8(tile: Tile, sums: &mut Sums) {
    let ones = _mm256_set1_epi16(1);
    let multiply_add =
        |sum, left, right| _mm256_add_epi32(sum, _mm256_madd_epi16(_mm256_maddubs_epi16(left, right), ones));
    for_each_block(tile, sums, |tile, block, sums| {
        // SAFETY: as above.
        (0..SIDE).step_by(4).for_each(|top| unsafe { rows::<4>(tile, top, block, sums, multiply_add) });
    });
}

#[inline(always)]
fn for_each_block(tile: Tile, sums: &mut Sums, work: impl Fn(Tile, [usize; 2], &mut Sums)) {
    let depth = tile.depth();
    sums.0 = [[0; SIDE]; SIDE];
    let mut ahead = tile.ahead.chunks(tile.ahead.len().div_ceil(depth.div_ceil(BLOCK)).max(1));
    for start in (0..depth).step_by(BLOCK) {
        work(
            Tile { ahead: ahead.next().unwrap_or_default(), ..tile },
            [start, depth.min(start + BLOCK)],
            sums,
        );
    }
}

/// Adds to `ROWS` rows of the sums, from `top`, the products of one block of the depth.
///
/// # Safety
/// The CPU must have AVX2, and the rows and the block must lie within the tile.
#[inline(always)]
unsafe fn rows<const ROWS: usize>(
    tile: Tile,
    top: usize,
    [start, end]: [usize; 2],
    sums: &mut Sums,
    multiply_add: impl Fn(__m256i, __m256i, __m256i) -> __m256i,
) {
    let share = |row: usize| tile.ahead.len() * row / SIDE;
    tile.ahead[share(top)..share(top + ROWS)].chunks(16).for_each(prefetch);
    // SAFETY: the caller's promise. `Sums` is aligned for vectors.
    unsafe {
        let left = tile.left.as_ptr().add(top * tile.left_step);
        for column in [0, 16] {
            let stored =
                |row: usize, sums: &mut Sums| sums.0[top + row][column..].as_mut_ptr().cast::<[__m256i; 2]>();
            let mut totals: [_; ROWS] = std::array::from_fn(|row| *stored(row, sums));
            for word in start..end {
                let right =
                    tile.panel.as_ptr().add(word * SIDE + column).cast::<[__m256i; 2]>().read_unaligned();
                for (row, totals) in totals.iter_mut().enumerate() {
                    let left =
                        _mm256_castps_si256(_mm256_set1_ps(*left.add(row * tile.left_step + word).cast()));
                    *totals =
                        [multiply_add(totals[0], left, right[0]), multiply_add(totals[1], left, right[1])];
                }
            }
            totals.into_iter().enumerate().for_each(|(row, totals)| *stored(row, sums) = totals);
        }
    }
}
