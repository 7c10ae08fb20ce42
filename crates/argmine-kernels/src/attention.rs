//! Self-attention over sequences laid end to end, with no padding.
//!
//! Scores are held with a row for each key and a column for each query, so that the softmax runs down
//! columns: every vector lane serves one query, and nothing is masked or summed across lanes.

use rayon::prelude::*;

use crate::dropout::Dropout;
use crate::isa::{Isa, Level, vectorised};
use crate::lanes::{LANES, exp_negative, larger};
use crate::matrix::Matrix;

/// The shape of one attention layer's work.
#[derive(Clone, Copy)]
pub struct Attention<'a> {
    /// The row at which each sequence starts, and then the number of rows.
    pub offsets: &'a [usize],
    /// The number of heads.
    pub heads: usize,
    /// Dropout on the attention weights.
    pub dropout: Dropout,
}

impl Attention<'_> {
    /// From queries, keys and values side by side `[tokens, 3 * width]` to `[tokens, width]`.
    pub fn forward(self, qkv: &Matrix) -> Matrix {
        let width = qkv.cols() / 3;
        let mut output = Matrix::stale(qkv.rows(), width);
        self.for_each_head(&mut output, |sequence, head, output| {
            let [queries, keys, values] = self.split(qkv, sequence, head);
            let mut weights = weights(keys, queries);
            self.dropout.fork(sequence * self.heads + head).apply(&mut weights);
            mix(Strided::of(&weights, keys.rows).t(), values, &mut output[head * keys.cols..], width);
        });
        output
    }

    /// The gradient of `qkv`, given that of the output. The weights are computed again, not stored.
    pub fn backward(self, qkv: &Matrix, d_output: &Matrix) -> Matrix {
        let width = qkv.cols() / 3;
        let mut d_qkv = Matrix::stale(qkv.rows(), qkv.cols());
        self.for_each_head(&mut d_qkv, |sequence, head, d_qkv| {
            let [queries, keys, values] = self.split(qkv, sequence, head);
            let (tokens, column) = (keys.rows, head * keys.cols);
            let d_output = self.block(d_output, sequence, column, keys.cols);
            let dropout = self.dropout.fork(sequence * self.heads + head);
            let mut weights = weights(keys, queries);
            let mut d_scores = product(values, &padded(d_output.t()));
            dropout.apply(&mut d_scores);
            softmax_backward(&weights, &mut d_scores, scale(keys));
            dropout.apply(&mut weights);
            let d_scores = Strided::of(&d_scores, tokens);
            mix(d_scores.t(), keys, &mut d_qkv[column..], 3 * width);
            mix(d_scores, queries, &mut d_qkv[width + column..], 3 * width);
            mix(Strided::of(&weights, tokens), d_output, &mut d_qkv[2 * width + column..], 3 * width);
        });
        d_qkv
    }

    /// Calls `work` with each sequence, each head and the sequence's rows of `output`.
    fn for_each_head(self, output: &mut Matrix, work: impl Fn(usize, usize, &mut [f32]) + Sync) {
        let (cols, mut rest) = (output.cols(), &mut output[..]);
        let sequences: Vec<_> = (self.offsets.windows(2))
            .map(|span| rest.split_off_mut(..(span[1] - span[0]) * cols).expect("offsets lie in the batch"))
            .collect();
        sequences.into_par_iter().enumerate().for_each(|(sequence, rows)| {
            (0..self.heads).for_each(|head| work(sequence, head, rows));
        });
    }

    fn split(self, qkv: &Matrix, sequence: usize, head: usize) -> [Strided<'_>; 3] {
        let size = qkv.cols() / 3 / self.heads;
        [0, 1, 2].map(|part| self.block(qkv, sequence, (part * self.heads + head) * size, size))
    }

    fn block(self, matrix: &Matrix, sequence: usize, column: usize, cols: usize) -> Strided<'_> {
        let (start, end) = (self.offsets[sequence], self.offsets[sequence + 1]);
        let data = &matrix[start * matrix.cols() + column..];
        Strided { data, rows: end - start, cols, row_step: matrix.cols(), col_step: 1 }
    }
}

/// Part of a matrix, possibly transposed.
#[derive(Clone, Copy)]
struct Strided<'a> {
    data: &'a [f32],
    rows: usize,
    cols: usize,
    row_step: usize,
    col_step: usize,
}

impl<'a> Strided<'a> {
    fn of(matrix: &'a Matrix, cols: usize) -> Self {
        Self { data: matrix, rows: matrix.rows(), cols, row_step: matrix.cols(), col_step: 1 }
    }

    fn t(self) -> Self {
        Self { rows: self.cols, cols: self.rows, row_step: self.col_step, col_step: self.row_step, ..self }
    }
}

fn scale(keys: Strided) -> f32 {
    (keys.cols as f32).sqrt().recip()
}

/// The attention weights, `[keys, queries]`.
fn weights(keys: Strided, queries: Strided) -> Matrix {
    let mut scores = product(keys, &padded(queries.t()));
    let (step, scale) = (scores.cols() / LANES, scale(keys));
    let vectors = scores.as_chunks_mut::<LANES>().0;
    vectorised! {
        for column in 0..step {
            let (mut most, mut total) = ([f32::MIN; LANES], [0.0; LANES]);
            for key in 0..keys.rows {
                let scores = vectors[key * step + column];
                for lane in 0..LANES {
                    most[lane] = larger(most[lane], scores[lane]);
                }
            }
            for key in 0..keys.rows {
                let scores = &mut vectors[key * step + column];
                for lane in 0..LANES {
                    scores[lane] = exp_negative((scores[lane] - most[lane]) * scale);
                    total[lane] += scores[lane];
                }
            }
            total.iter_mut().for_each(|total| *total = total.recip());
            for key in 0..keys.rows {
                vectors[key * step + column].iter_mut().zip(total).for_each(|(score, share)| *score *= share);
            }
        }
    }
    scores
}

/// Turns the gradient of the weights into that of the unscaled scores.
fn softmax_backward(weights: &Matrix, gradient: &mut Matrix, scale: f32) {
    let cols = weights.cols();
    let mut along = Matrix::zeros(1, cols);
    vectorised! {
        for (gradient, weights) in gradient.chunks_exact(cols).zip(weights.chunks_exact(cols)) {
            along.iter_mut().zip(gradient).zip(weights).for_each(|((along, gradient), weight)| *along += gradient * weight);
        }
        for (gradient, weights) in gradient.chunks_exact_mut(cols).zip(weights.chunks_exact(cols)) {
            for ((gradient, weight), along) in gradient.iter_mut().zip(weights).zip(along.iter()) {
                *gradient = (*gradient - along) * weight * scale;
            }
        }
    }
}

/// Writes `weights * values` to rows of `output` that lie `step` apart.
fn mix(weights: Strided, values: Strided, output: &mut [f32], step: usize) {
    let mixed = product(weights, &padded(values));
    copy_rows(Strided::of(&mixed, values.cols), output, step);
}

/// Copies short rows a vector at a time, which is much faster than a call to `memcpy` for each.
fn copy_rows(from: Strided, to: &mut [f32], step: usize) {
    vectorised! {
        for row in 0..from.rows {
            let (from, to) = (&from.data[row * from.row_step..][..from.cols], &mut to[row * step..][..from.cols]);
            // Adding zero keeps the compiler from making that call.
            to.iter_mut().zip(from).for_each(|(to, from)| *to = from + 0.0);
        }
    }
}

/// A contiguous copy whose rows are filled out with zeros to whole vectors.
fn padded(source: Strided) -> Matrix {
    let cols = source.cols.next_multiple_of(LANES);
    let mut copy =
        if cols == source.cols { Matrix::stale(source.rows, cols) } else { Matrix::zeros(source.rows, cols) };
    if source.col_step == 1 {
        copy_rows(source, &mut copy, cols);
    } else {
        let from = bytemuck::cast_slice(source.data);
        let shape = [source.cols, source.rows];
        crate::transpose::transpose(from, source.col_step, shape, bytemuck::cast_slice_mut(&mut copy), cols);
    }
    copy
}

/// `left * right` for matrices that fit the first-level cache, where packing them would not pay.
fn product(left: Strided, right: &Matrix) -> Matrix {
    assert!(left.cols == right.rows() && right.cols().is_multiple_of(LANES));
    assert!((left.rows - 1) * left.row_step + (left.cols - 1) * left.col_step < left.data.len());
    let mut output = Matrix::stale(left.rows, right.cols());
    let wide = Isa::best().level() >= Level::Avx512;
    vectorised! {
        let mut column = 0;
        while column < right.cols() {
            column += match wide && right.cols() - column >= 2 * LANES {
                true => strip::<{ 2 * LANES }>(left, right, column, &mut output),
                false => strip::<LANES>(left, right, column, &mut output),
            };
        }
    }
    output
}

/// Computes `WIDTH` columns of a product whose shapes `product` has checked, and returns `WIDTH`.
#[inline(always)]
fn strip<const WIDTH: usize>(left: Strided, right: &Matrix, column: usize, output: &mut Matrix) -> usize {
    let cols = right.cols();
    let (right, output) = (&right[column..], &mut output[column..]);
    for top in (0..left.rows).step_by(6) {
        // Six named rows stay in registers where an array would not. Past the end, the last row repeats.
        macro_rules! rows {
            ($($sums:ident $row:literal),+) => {
                $(let mut $sums = [0.0; WIDTH];)+
                for depth in 0..left.cols {
                    // SAFETY: both reads lie within the shapes that `product` checked.
                    let right = unsafe { *right.as_ptr().add(depth * cols).cast::<[f32; WIDTH]>() };
                    $(
                        let at = (top + $row).min(left.rows - 1) * left.row_step + depth * left.col_step;
                        let factor = unsafe { *left.data.get_unchecked(at) };
                        for lane in 0..WIDTH {
                            $sums[lane] = factor.mul_add(right[lane], $sums[lane]);
                        }
                    )+
                }
                $(output[(top + $row).min(left.rows - 1) * cols..][..WIDTH].copy_from_slice(&$sums);)+
            };
        }
        rows!(a 0, b 1, c 2, d 3, e 4, f 5);
    }
    WIDTH
}
