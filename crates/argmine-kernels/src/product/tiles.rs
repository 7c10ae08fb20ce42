//! The innermost loops: 32 rows by 32 columns of a product, on AVX-512 or AMX.
//!
//! Operands are 32-bit words, each holding four int8, two 16-bit numbers or one f32: neighbours along the summed
//! dimension. Sums come back as the bits of i32 or f32.

use std::arch::asm;
use std::arch::x86_64::*;

/// The side of a tile.
pub(super) const SIDE: usize = 32;
/// Words that one AMX step sums over. Depths are multiples of it.
pub(super) const STEP: usize = 16;

#[repr(align(64))]
pub(super) struct Sums(pub [[u32; SIDE]; SIDE]);

/// The operands of one tile.
#[derive(Clone, Copy)]
pub(super) struct Tile<'a> {
    /// 32 rows that lie `left_step` words apart, each at least as deep as the panel.
    pub left: &'a [u32],
    pub left_step: usize,
    /// `[depth, 32]` words.
    pub panel: &'a [u32],
    /// Memory to bring into the cache meanwhile: this tile's share of the next panel. AVX2 is faster without.
    pub ahead: &'a [u32],
}

impl Tile<'_> {
    /// The depth, once the operands are known to hold it.
    pub fn depth(&self) -> usize {
        let depth = self.panel.len() / SIDE;
        assert!(depth.is_multiple_of(STEP) && (SIDE - 1) * self.left_step + depth <= self.left.len());
        depth
    }
}

#[inline(always)]
pub(super) fn prefetch<T>(line: &[T]) {
    // SAFETY: a prefetch is a hint, and every x86-64 CPU has it.
    unsafe { _mm_prefetch::<_MM_HINT_T1>(line.as_ptr().cast()) }
}

/// Eight rows at a time, in sixteen registers.
#[target_feature(enable = "avx512f,avx512vnni,avx512bw")]
pub(super) fn avx512_int8(tile: Tile, sums: &mut Sums) {
    // SAFETY: this function has the instructions.
    unsafe { avx512(tile, sums, |sum, left, right| _mm512_dpbusd_epi32(sum, left, right)) }
}

#[target_feature(enable = "avx512f,avx512bf16")]
pub(super) fn avx512_bf16(tile: Tile, sums: &mut Sums) {
    use std::mem::transmute;
    // SAFETY: this function has the instructions, and all the vector types are 64 plain bytes.
    unsafe {
        avx512(tile, sums, |sum, left, right| {
            let (left, right) = (transmute::<__m512i, __m512bh>(left), transmute::<__m512i, __m512bh>(right));
            _mm512_castps_si512(_mm512_dpbf16_ps(_mm512_castsi512_ps(sum), left, right))
        })
    }
}

/// # Safety
/// The CPU must have AVX-512.
#[inline(always)]
unsafe fn avx512(tile: Tile, sums: &mut Sums, multiply_add: impl Fn(__m512i, __m512i, __m512i) -> __m512i) {
    let depth = tile.depth();
    let mut ahead = tile.ahead.chunks(16);
    // SAFETY: `depth` checked that every read lies within the operands.
    unsafe {
        for (group, sums) in sums.0.as_chunks_mut::<8>().0.iter_mut().enumerate() {
            let left = tile.left.as_ptr().add(8 * group * tile.left_step);
            let mut totals = [[_mm512_setzero_si512(); 2]; 8];
            for word in 0..depth {
                if let Some(line) = ahead.next() {
                    prefetch(line);
                }
                let right = tile.panel.as_ptr().add(word * SIDE).cast::<__m512i>();
                let right = [right.read_unaligned(), right.add(1).read_unaligned()];
                for (row, totals) in totals.iter_mut().enumerate() {
                    let left = _mm512_set1_epi32(*left.add(row * tile.left_step + word) as i32);
                    *totals =
                        [multiply_add(totals[0], left, right[0]), multiply_add(totals[1], left, right[1])];
                }
            }
            *sums = std::mem::transmute::<[[__m512i; 2]; 8], [[u32; SIDE]; 8]>(totals);
        }
    }
}

/// The AMX tile registers of this thread, set to 16 rows of 64 bytes each until dropped.
pub(super) struct Amx(());

impl Amx {
    /// # Safety
    /// The CPU must have AMX, and this thread no other `Amx`.
    pub unsafe fn configure() -> Self {
        let mut config = [0u8; 64];
        config[0] = 1;
        for register in 0..8 {
            config[16 + 2 * register] = 64;
            config[48 + register] = 16;
        }
        // SAFETY: the caller's promise, and a valid configuration.
        unsafe { asm!("ldtilecfg [{}]", in(reg) config.as_ptr(), options(nostack, readonly)) };
        Self(())
    }

    /// Registers 0 to 3 hold the sums, 4 and 5 the left operand, 6 and 7 the right.
    pub fn run<const INT8: bool>(&self, tile: Tile, sums: &mut Sums) {
        let steps = tile.depth() / STEP;
        let mut ahead = tile.ahead.chunks(16);
        let lines_a_step = ahead.len().div_ceil(steps);
        // SAFETY: `self` shows that the registers are configured, and `depth` checked the operands.
        unsafe {
            asm!("tilezero tmm0", "tilezero tmm1", "tilezero tmm2", "tilezero tmm3", options(nostack, nomem));
            for step in 0..steps {
                macro_rules! step {
                    ($multiply:literal) => {
                        asm!(
                            "tileloadd tmm6, [{right} + {right_step}]",
                            "tileloaddt1 tmm4, [{upper} + {left_step}]",
                            concat!($multiply, " tmm0, tmm4, tmm6"),
                            "tileloadd tmm7, [{right} + {right_step} + 64]",
                            concat!($multiply, " tmm1, tmm4, tmm7"),
                            "tileloaddt1 tmm5, [{lower} + {left_step}]",
                            concat!($multiply, " tmm2, tmm5, tmm6"),
                            concat!($multiply, " tmm3, tmm5, tmm7"),
                            upper = in(reg) tile.left.as_ptr().add(step * STEP),
                            lower = in(reg) tile.left.as_ptr().add(step * STEP + 16 * tile.left_step),
                            left_step = in(reg) 4 * tile.left_step,
                            right = in(reg) tile.panel.as_ptr().add(step * STEP * SIDE),
                            right_step = in(reg) 4 * SIDE,
                            options(nostack, readonly),
                        )
                    };
                }
                if INT8 {
                    step!("tdpbusd")
                } else {
                    step!("tdpbf16ps")
                }
                ahead.by_ref().take(lines_a_step).for_each(prefetch);
            }
            asm!(
                "tilestored [{sums} + {step}], tmm0",
                "tilestored [{sums} + {step} + 64], tmm1",
                "tilestored [{sums} + {step} + 2048], tmm2",
                "tilestored [{sums} + {step} + 2112], tmm3",
                sums = in(reg) sums.0.as_mut_ptr(),
                step = in(reg) 4 * SIDE,
                options(nostack),
            );
        }
    }
}

impl Drop for Amx {
    fn drop(&mut self) {
        // SAFETY: `self` shows that the CPU has AMX.
        unsafe { asm!("tilerelease", options(nostack, nomem)) };
    }
}
