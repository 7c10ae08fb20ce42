//! Activation functions and their slopes.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use rayon::prelude::*;

use crate::isa::vectorised;
use crate::lanes::{exp_negative, larger, polynomial};
use crate::matrix::{CHUNK, Matrix};

/// A function applied to each element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    /// GELU by the error function, within 1e-6 of the exact value.
    Gelu,
    /// GELU by its tanh approximation, for the checkpoints trained with that.
    GeluTanh,
    /// max(0, x).
    Relu,
    /// The hyperbolic tangent.
    Tanh,
}

/// Runs `$body` with `$f` bound to the activation's function, so that each loop is compiled for one.
macro_rules! with_function {
    ($activation:expr, $f:ident => $body:expr) => {
        with_function!($activation, $f, $body, Gelu gelu, GeluTanh gelu_tanh, Relu relu, Tanh tanh)
    };
    ($activation:expr, $f:ident, $body:expr, $($variant:ident $function:ident),+) => {
        match $activation {
            $(Activation::$variant => { let $f = $function; vectorised!($body) })+
        }
    };
}

impl Activation {
    /// The function of each element.
    pub fn forward(self, input: &Matrix) -> Matrix {
        self.over(input, input.cols())
    }

    pub(crate) fn over(self, input: &[f32], cols: usize) -> Matrix {
        let mut output = Matrix::stale(input.len() / cols, cols);
        output.par_chunks_mut(CHUNK).zip(input.par_chunks(CHUNK)).for_each(|(to, from)| self.map(from, to));
        output
    }

    pub(crate) fn map(self, input: &[f32], output: &mut [f32]) {
        with_function!(self, function => for (output, &input) in output.iter_mut().zip(input) {
            *output = function(input).0;
        })
    }

    /// The same within 3e-4, for values that are about to be rounded to 8 bits.
    pub(crate) fn map_roughly(self, input: &[f32], output: &mut [f32]) {
        match self {
            Self::Gelu => vectorised!(
                output.iter_mut().zip(input).for_each(|(output, &input)| *output = rough_gelu(input))
            ),
            _ => self.map(input, output),
        }
    }

    /// Multiplies `gradient` by the slope at `values`, and replaces `values` by the function of them:
    /// the next layer's backward pass needs those, and so they need not be kept.
    pub fn backward(self, values: &mut [f32], gradient: &mut [f32]) {
        values.par_chunks_mut(CHUNK).zip(gradient.par_chunks_mut(CHUNK)).for_each(|(values, gradient)| {
            with_function!(self, function => for (value, gradient) in values.iter_mut().zip(gradient) {
                let (output, slope) = function(*value);
                *value = output;
                *gradient *= slope;
            })
        });
    }
}

/// By the polynomial of least greatest error that reaches 0 and 1 at -4 and 4.
#[inline(always)]
fn rough_gelu(x: f32) -> f32 {
    const SERIES: [f32; 7] = [
        2.258_858_5e-8,
        -1.588_849_2e-6,
        4.776_439_5e-5,
        -8.121_932_6e-4,
        8.763_725e-3,
        -6.455_450_5e-2,
        0.397_870_36,
    ];
    let near = -larger(-4.0, -larger(-4.0, x));
    x * near.mul_add(polynomial(near * near, SERIES), 0.5)
}

// Each function below returns its value and its slope.

/// By Abramowitz and Stegun's formula 7.1.26.
#[inline(always)]
fn gelu(x: f32) -> (f32, f32) {
    let t = 1.0 / x.abs().mul_add(0.327_591_1 * FRAC_1_SQRT_2, 1.0);
    let bell = exp_negative(-0.5 * x * x);
    let tail = t * bell * polynomial(t, [0.530_702_7, -0.726_576, 0.710_706_9, -0.142_248_37, 0.127_414_8]);
    let below = if x < 0.0 { tail } else { 1.0 - tail };
    (x * below, (x * bell).mul_add(0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2, below))
}

#[inline(always)]
fn gelu_tanh(x: f32) -> (f32, f32) {
    const SCALE: f32 = FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
    const CUBIC: f32 = 0.044_715;
    let (value, slope) = tanh(SCALE * x * (1.0 + CUBIC * x * x));
    (0.5 * x * (1.0 + value), 0.5 * (1.0 + value + x * slope * SCALE * (1.0 + 3.0 * CUBIC * x * x)))
}

#[inline(always)]
fn relu(x: f32) -> (f32, f32) {
    (larger(0.0, x), if x > 0.0 { 1.0 } else { 0.0 })
}

#[inline(always)]
fn tanh(x: f32) -> (f32, f32) {
    let decay = exp_negative(-2.0 * x.abs());
    let value = ((1.0 - decay) / (1.0 + decay)).copysign(x);
    (value, 1.0 - value * value)
}

#[test]
fn rough_gelu_is_within_the_stated_error() {
    for x in (-10_000..10_000).map(|step| step as f32 / 100.0) {
        assert!((rough_gelu(x) - gelu(x).0).abs() < 3e-4, "{x}");
    }
}
