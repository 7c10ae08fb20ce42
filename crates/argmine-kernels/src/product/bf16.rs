//! Rounding f32 to words that hold two bf16, neighbours along the summed dimension.

use std::arch::x86_64::*;

/// The first sixteen of `values`, with zeros past their end.
#[inline]
#[target_feature(enable = "avx512f")]
fn load(values: &[f32], from: usize) -> __m512 {
    let values = values.get(from..).unwrap_or_default();
    let mask = ((1u32 << values.len().min(16)) - 1) as u16;
    // SAFETY: the mask keeps the read within the slice.
    unsafe { _mm512_maskz_loadu_ps(mask, values.as_ptr()) }
}

#[inline]
#[target_feature(enable = "avx512f,avx512bf16")]
fn round(first: __m512, second: __m512) -> __m512i {
    // SAFETY: both types are 64 plain bytes.
    unsafe { std::mem::transmute::<__m512bh, __m512i>(_mm512_cvtne2ps_pbh(second, first)) }
}

#[inline]
#[target_feature(enable = "avx512f")]
fn store(words: &mut [u32; 16], vector: __m512i) {
    // SAFETY: the array is one vector long.
    unsafe { _mm512_storeu_si512(words.as_mut_ptr().cast(), vector) }
}

/// Pairs neighbours in one row. `words` is whole vectors long, and is filled out with zeros.
#[target_feature(enable = "avx512f,avx512bf16")]
pub(super) fn pair_along(row: &[f32], words: &mut [u32]) {
    for (index, words) in words.as_chunks_mut().0.iter_mut().enumerate() {
        store(words, round(load(row, 32 * index), load(row, 32 * index + 16)));
    }
}

/// Pairs each value of `upper` with the one below it, 32 words at a time. Those lie `step` apart in
/// `words`, which is filled out with zeros.
#[target_feature(enable = "avx512f,avx512bw,avx512bf16")]
pub(super) fn pair_across(upper: &[f32], lower: &[f32], words: &mut [u32], step: usize) {
    let order: [u16; 32] = std::array::from_fn(|index| (index / 2 + index % 2 * 16) as u16);
    // SAFETY: the array is one vector long.
    let order = unsafe { _mm512_loadu_si512(order.as_ptr().cast()) };
    for (panel, words) in words.chunks_mut(step).enumerate() {
        for (half, words) in words[..32].as_chunks_mut().0.iter_mut().enumerate() {
            let from = 32 * panel + 16 * half;
            store(words, _mm512_permutexvar_epi16(order, round(load(upper, from), load(lower, from))));
        }
    }
}
