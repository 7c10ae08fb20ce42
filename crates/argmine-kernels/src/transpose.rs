//! Transposing 32-bit words.

/// Transposes `[rows, cols]` words. Rows of `from` lie `from_step` apart, and those of `to`, `to_step`.
pub(crate) fn transpose(
    from: &[u32],
    from_step: usize,
    [rows, cols]: [usize; 2],
    to: &mut [u32],
    to_step: usize,
) {
    assert!((rows - 1) * from_step + cols <= from.len() && (cols - 1) * to_step + rows <= to.len());
    #[cfg(target_arch = "x86_64")]
    if crate::Isa::best().level() >= crate::isa::Level::Avx512 {
        // SAFETY: the instructions are detected, and the shapes checked above.
        return unsafe { avx512(from, from_step, [rows, cols], to, to_step) };
    }
    // Of the first `done[0]` rows, `done[1]` columns are transposed already.
    let done = match crate::Isa::best().level() {
        // SAFETY: as above.
        #[cfg(target_arch = "x86_64")]
        crate::isa::Level::Avx2 => unsafe { avx2(from, from_step, [rows, cols], to, to_step) },
        _ => [0, 0],
    };
    for row in 0..rows {
        for col in if row < done[0] { done[1] } else { 0 }..cols {
            to[col * to_step + row] = from[row * from_step + col];
        }
    }
}

/// Transposes the whole blocks of eight by eight, and returns how many rows and columns those cover.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
unsafe fn avx2(
    from: &[u32],
    from_step: usize,
    shape: [usize; 2],
    to: &mut [u32],
    to_step: usize,
) -> [usize; 2] {
    use std::arch::x86_64::*;
    let [rows, cols] = shape.map(|size| size - size % 8);
    for top in (0..rows).step_by(8) {
        // Four columns at a time: the halves of a vector hold rows `i` and `i + 4`.
        for left in (0..cols).step_by(4) {
            // SAFETY: the block lies within the shapes that the caller checked.
            unsafe {
                let at = |row: usize| from.as_ptr().add((top + row) * from_step + left).cast();
                let mut block = [0, 1, 2, 3].map(|row| _mm256_loadu2_m128i(at(row + 4), at(row)));
                for _ in 0..2 {
                    let [a, b, c, d] = block;
                    block = [
                        _mm256_unpacklo_epi32(a, c),
                        _mm256_unpackhi_epi32(a, c),
                        _mm256_unpacklo_epi32(b, d),
                        _mm256_unpackhi_epi32(b, d),
                    ];
                }
                for (col, vector) in block.into_iter().enumerate() {
                    _mm256_storeu_si256(to.as_mut_ptr().add((left + col) * to_step + top).cast(), vector);
                }
            }
        }
    }
    [rows, cols]
}

/// Sixteen by sixteen at a time: four rounds of interleaving rows `i` and `i + 8` make a transpose.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f")]
unsafe fn avx512(from: &[u32], from_step: usize, [rows, cols]: [usize; 2], to: &mut [u32], to_step: usize) {
    use std::arch::x86_64::*;
    let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    let high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
    let first = |count: usize| ((1u32 << count.min(16)) - 1) as u16;
    for top in (0..rows).step_by(16) {
        for left in (0..cols).step_by(16) {
            let (row_mask, col_mask) = (first(rows - top), first(cols - left));
            let mut block = [_mm512_setzero_si512(); 16];
            for (row, vector) in block.iter_mut().enumerate() {
                let at = (top + row).min(rows - 1) * from_step + left;
                // SAFETY: the mask keeps the read within the row.
                *vector = unsafe { _mm512_maskz_loadu_epi32(col_mask, from.as_ptr().add(at).cast()) };
            }
            for _ in 0..4 {
                let before = block;
                for row in 0..8 {
                    block[2 * row] = _mm512_permutex2var_epi32(before[row], low, before[row + 8]);
                    block[2 * row + 1] = _mm512_permutex2var_epi32(before[row], high, before[row + 8]);
                }
            }
            for (col, vector) in block.into_iter().enumerate() {
                if left + col < cols {
                    let at = (left + col) * to_step + top;
                    // SAFETY: the mask keeps the write within the row.
                    unsafe { _mm512_mask_storeu_epi32(to.as_mut_ptr().add(at).cast(), row_mask, vector) };
                }
            }
        }
    }
}
