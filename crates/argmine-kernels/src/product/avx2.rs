//! The same tile on AVX2, in f32 and int8: a few rows by 16 columns at a time.

use std::arch::x86_64::*;

use super::tiles::{SIDE, Sums, Tile, prefetch};

#[target_feature(enable = "avx2,fma")]
pub(super) fn f32(tile: Tile, sums: &mut Sums) {
    let multiply_add = |sum, [left]: [__m256i; 1], [right]: [__m256i; 1]| {
        let [sum, left, right] =
            [_mm256_castsi256_ps(sum), _mm256_castsi256_ps(left), _mm256_castsi256_ps(right)];
        _mm256_castps_si256(_mm256_fmadd_ps(left, right, sum))
    };
    // SAFETY: this function has the instructions, and the rows end at 32.
    unsafe {
        [0, 6, 12, 18].into_iter().for_each(|top| rows::<6, 1>(tile, top, sums, multiply_add));
        [24, 28].into_iter().for_each(|top| rows::<4, 1>(tile, top, sums, multiply_add));
    }
}

/// Products are first added in 16 bits. Two cannot overflow that, since the weights have 7 bits. Where the
/// operands are `rotated`, and so near to normal, four are added: those would saturate only past about
/// six standard deviations.
#[target_feature(enable = "avx2")]
pub(super) fn int8(tile: Tile, rotated: bool, sums: &mut Sums) {
    let widen_onto = |sum, shorts| _mm256_add_epi32(sum, _mm256_madd_epi16(shorts, _mm256_set1_epi16(1)));
    let twos =
        |sum, [left]: [__m256i; 1], [right]: [__m256i; 1]| widen_onto(sum, _mm256_maddubs_epi16(left, right));
    let fours = |sum, left: [__m256i; 2], right: [__m256i; 2]| {
        widen_onto(
            sum,
            _mm256_adds_epi16(
                _mm256_maddubs_epi16(left[0], right[0]),
                _mm256_maddubs_epi16(left[1], right[1]),
            ),
        )
    };
    // SAFETY: as above.
    unsafe {
        if rotated {
            (0..30).step_by(3).for_each(|top| rows::<3, 2>(tile, top, sums, fours));
            rows::<2, 2>(tile, 30, sums, fours);
        } else {
            (0..SIDE).step_by(4).for_each(|top| rows::<4, 1>(tile, top, sums, twos));
        }
    }
}

/// Computes `ROWS` rows of the sums, from `top`, taking `WORDS` words of the depth at a time.
///
/// # Safety
/// The CPU must have AVX2, the rows must lie within the tile, and `WORDS` must divide 16.
#[inline(always)]
unsafe fn rows<const ROWS: usize, const WORDS: usize>(
    tile: Tile,
    top: usize,
    sums: &mut Sums,
    multiply_add: impl Fn(__m256i, [__m256i; WORDS], [__m256i; WORDS]) -> __m256i,
) {
    let (depth, share) = (tile.depth(), |row: usize| tile.ahead.len() * row / SIDE);
    tile.ahead[share(top)..share(top + ROWS)].chunks(16).for_each(prefetch);
    // SAFETY: the caller's promise, and `depth` checked the operands. `Sums` is aligned for vectors.
    unsafe {
        let left = tile.left.as_ptr().add(top * tile.left_step);
        for column in [0, 16] {
            let mut totals = [[_mm256_setzero_si256(); 2]; ROWS];
            for first in (0..depth / WORDS).map(|step| step * WORDS) {
                let mut right = [[_mm256_setzero_si256(); WORDS]; 2];
                for (half, right) in right.iter_mut().enumerate() {
                    for (word, right) in right.iter_mut().enumerate() {
                        *right = _mm256_loadu_si256(
                            tile.panel.as_ptr().add((first + word) * SIDE + column + 8 * half).cast(),
                        );
                    }
                }
                for (row, totals) in totals.iter_mut().enumerate() {
                    let mut factors = [_mm256_setzero_si256(); WORDS];
                    for (word, factor) in factors.iter_mut().enumerate() {
                        *factor = _mm256_set1_epi32(*left.add(row * tile.left_step + first + word) as i32);
                    }
                    *totals = [
                        multiply_add(totals[0], factors, right[0]),
                        multiply_add(totals[1], factors, right[1]),
                    ];
                }
            }
            for (sums, totals) in sums.0[top..].iter_mut().zip(totals) {
                *sums[column..].as_mut_ptr().cast() = totals;
            }
        }
    }
}
