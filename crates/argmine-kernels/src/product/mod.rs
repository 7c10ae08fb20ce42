//! Matrix products `x * wᵀ` in 32, 16 and 8 bits, with `w` packed once.
//!
//! On x86, products go through our own tiles, which scale and add the bias while a result is still in the
//! nearest cache. `rten-gemm` does f32 on AVX-512, and everything on other CPUs.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod bf16;
#[cfg(target_arch = "x86_64")]
mod finish;
mod library;
#[cfg(target_arch = "x86_64")]
mod panels;
mod quantise;
#[cfg(target_arch = "x86_64")]
mod tiled;
#[cfg(target_arch = "x86_64")]
mod tiles;

use crate::isa::Level;
use crate::{Activation, Isa, Matrix, View};

/// The number format of a product's operands. Sums and results are never narrowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// 32-bit floats.
    F32,
    /// 16 bits: brain floats where the CPU has them, integers with a scale for each row on AVX2, and else f32.
    Bf16,
    /// 8-bit integers with a scale for each row.
    Int8,
}

/// What a product is added to.
#[derive(Clone, Copy)]
pub enum Onto<'a> {
    /// Nothing: the output is overwritten.
    Zero,
    /// One value for each column.
    Bias(&'a [f32]),
    /// What the output holds already.
    Output,
}

/// The right operand `w`, `[outputs, inputs]`, laid out for this CPU.
pub struct Packed {
    outputs: usize,
    inputs: usize,
    /// Integers have a scale for each row, so the rows of both operands must be contiguous.
    in_integers: bool,
    layout: Layout,
}

enum Layout {
    F32(library::Floats),
    Int8(library::Integers),
    #[cfg(target_arch = "x86_64")]
    Tiled(panels::Panels),
}

impl Packed {
    /// Packs `w` for the best instructions.
    pub fn new(w: View, precision: Precision) -> Self {
        Self::with_isa(w, precision, Isa::best())
    }

    /// Packs `w` for the given instructions.
    pub fn with_isa(w: View, precision: Precision, isa: Isa) -> Self {
        let in_integers =
            precision == Precision::Int8 || precision == Precision::Bf16 && isa.level() == Level::Avx2;
        if in_integers && w.transposed {
            return Self::with_isa(w.laid_out(w.cols).view(), precision, isa);
        }
        let layout = match (precision, isa.level()) {
            #[cfg(target_arch = "x86_64")]
            (_, Level::Avx2)
            | (Precision::Int8, Level::Avx512)
            | (Precision::Int8 | Precision::Bf16, Level::Avx512Bf16 | Level::Amx) => {
                Layout::Tiled(panels::Panels::new(w, precision, isa))
            }
            (Precision::Int8, _) => Layout::Int8(library::Integers::new(w)),
            _ => Layout::F32(library::Floats::new(w)),
        };
        Self { outputs: w.rows, inputs: w.cols, in_integers, layout }
    }

    /// Adds `leftᵀ * right` to `output`: the gradient of a weight, summed over the rows of both.
    pub fn add_outer_products(left: &Matrix, right: &Matrix, precision: Precision, output: &mut [f32]) {
        let [left, right] = [left, right].map(|matrix| matrix.view().t());
        if precision != Precision::Int8 {
            return Self::new(right, precision).multiply_into(left, Onto::Output, output);
        }
        let [left, right] =
            [left, right].map(|view| view.laid_out(view.cols.next_multiple_of(quantise::ROTATED)));
        Self::new(right.view(), precision).multiply_into(left.view(), Onto::Output, output);
    }

    /// Writes `x * wᵀ + onto` to `output`.
    pub fn multiply_into(&self, x: View, onto: Onto, output: &mut [f32]) {
        self.run(x, None, onto, output);
    }

    /// `activation(x) * wᵀ + onto`. The activation is applied row by row while `x` is packed.
    pub fn multiply(&self, x: &Matrix, activation: Option<Activation>, bias: Option<&[f32]>) -> Matrix {
        let mut output = Matrix::stale(x.rows(), self.outputs);
        self.run(x.view(), activation, bias.map_or(Onto::Zero, Onto::Bias), &mut output);
        output
    }

    fn run(&self, x: View, activation: Option<Activation>, onto: Onto, output: &mut [f32]) {
        assert_eq!((x.cols, output.len()), (self.inputs, x.rows * self.outputs), "shapes do not match");
        if self.in_integers && x.transposed {
            return self.run(x.laid_out(x.cols).view(), activation, onto, output);
        }
        let x = Left { view: x, activation };
        match &self.layout {
            Layout::F32(w) => w.multiply(x, onto, output),
            Layout::Int8(w) => w.multiply(x, onto, output),
            #[cfg(target_arch = "x86_64")]
            Layout::Tiled(w) => w.multiply(x, onto, output),
        }
    }
}

/// An operand whose elements may still have an activation to go through.
#[derive(Clone, Copy)]
struct Left<'a> {
    view: View<'a>,
    activation: Option<Activation>,
}

impl<'a> Left<'a> {
    fn plain(view: View<'a>) -> Self {
        Self { view, activation: None }
    }

    fn row<'b>(self, row: usize, map: fn(Activation, &[f32], &mut [f32]), scratch: &'b mut [f32]) -> &'b [f32]
    where
        'a: 'b,
    {
        let Some(activation) = self.activation else { return self.view.row(row) };
        map(activation, self.view.row(row), scratch);
        scratch
    }
}
