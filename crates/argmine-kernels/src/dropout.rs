//! Dropout whose mask is a hash of a seed and a position, so the backward pass need not store it.

use rayon::prelude::*;

use crate::isa::vectorised;
use crate::matrix::CHUNK;

/// One dropout mask.
#[derive(Clone, Copy, Debug)]
pub struct Dropout {
    rate: f32,
    seed: u64,
}

impl Dropout {
    /// The mask that keeps everything.
    pub const NONE: Self = Self { rate: 0.0, seed: 0 };

    /// The mask that drops a share `rate`, below 1, of the elements.
    pub fn new(rate: f32, seed: u64) -> Self {
        Self { rate, seed }.fork(0)
    }

    /// An independent mask of the same rate for each `stream`.
    pub fn fork(self, stream: usize) -> Self {
        // SplitMix64's finaliser.
        let mut seed = self.seed.wrapping_add((stream as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
        seed = (seed ^ seed >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        seed = (seed ^ seed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        Self { seed: seed ^ seed >> 31, ..self }
    }

    /// Zeroes the dropped elements and scales up the rest. Applied to a gradient, it is its own backward pass.
    pub fn apply(self, values: &mut [f32]) {
        if self.rate == 0.0 {
            return;
        }
        let (threshold, scale) = ((f64::from(self.rate) * 2f64.powi(32)) as u32, 1.0 / (1.0 - self.rate));
        values.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, values)| {
            let seed = self.fork(chunk).seed;
            vectorised! {
                for (position, value) in values.iter_mut().enumerate() {
                    let mut hash = (position as u32 ^ seed as u32).wrapping_mul(0x9E37_79B1);
                    hash = (hash ^ hash >> 16 ^ (seed >> 32) as u32).wrapping_mul(0x85EB_CA6B);
                    hash = (hash ^ hash >> 13).wrapping_mul(0xC2B2_AE35);
                    *value *= if hash < threshold { 0.0 } else { scale };
                }
            }
        });
    }
}
