//! Arithmetic written so that the compiler turns it into vector instructions.

pub(crate) const LANES: usize = 16;

/// Folds pairs of elements in sixteen separate chains, then joins the chains.
#[inline(always)]
fn fold(a: &[f32], b: &[f32], step: impl Fn(f32, f32, f32) -> f32, join: impl Fn(f32, f32) -> f32) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut chains = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            chains[lane] = step(chains[lane], a[lane], b[lane]);
        }
    }
    // Hidden from the optimiser, which would otherwise narrow the loop above to suit the joining.
    let chains = std::hint::black_box(chains);
    let quarter = |at: usize| join(join(chains[at], chains[at + 4]), join(chains[at + 8], chains[at + 12]));
    let whole = join(join(quarter(0), quarter(1)), join(quarter(2), quarter(3)));
    a_rest.iter().zip(b_rest).fold(whole, |total, (&a, &b)| step(total, a, b))
}

#[inline(always)]
pub(crate) fn sum(values: &[f32]) -> f32 {
    fold(values, values, |total, value, _| total + value, |a, b| a + b)
}

#[inline(always)]
pub(crate) fn dot(a: &[f32], b: &[f32]) -> f32 {
    fold(a, b, |total, a, b| a.mul_add(b, total), |a, b| a + b)
}

/// The Euclidean length of `values` times a `factor`, which keeps their squares within range.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn scaled_length(values: &[f32], factor: f32) -> f32 {
    fold(values, values, |total, value, _| (value * factor).mul_add(value * factor, total), |a, b| a + b)
        .sqrt()
}

#[inline(always)]
pub(crate) fn max_abs(values: &[f32]) -> f32 {
    // The bits of floats without a sign are ordered as the floats are.
    f32::from_bits(values.iter().fold(0, |most, value| most.max(value.abs().to_bits())))
}

/// One instruction, which `f32::max` is not.
#[inline(always)]
pub(crate) fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// Added to a small float, this leaves the nearest integer in the low bits.
pub(crate) const ROUNDER: f32 = 12_582_912.0;

/// e^x for x <= 0, with a relative error under 1e-6. It stops falling at e^-40, which keeps later
/// products clear of slow subnormal numbers.
#[inline(always)]
pub(crate) fn exp_negative(x: f32) -> f32 {
    let x = larger(-40.0, x);
    let shifted = x.mul_add(std::f32::consts::LOG2_E, ROUNDER);
    let rest = (shifted - ROUNDER).mul_add(-std::f32::consts::LN_2, x);
    let series = polynomial(rest, [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0]);
    series * f32::from_bits((shifted.to_bits() << 23).wrapping_add(1f32.to_bits()))
}

/// Coefficients run from the highest power down.
#[inline(always)]
pub(crate) fn polynomial<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    let mut total = coefficients[0];
    for &coefficient in &coefficients[1..] {
        total = total.mul_add(x, coefficient);
    }
    total
}
