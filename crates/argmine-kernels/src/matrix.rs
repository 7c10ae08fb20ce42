//! Row-major matrices of f32.

use std::ops::{Deref, DerefMut};

use rayon::prelude::*;

use crate::buffer::Buffer;
use crate::isa::vectorised;
use crate::transpose::transpose;

/// Elements that one task takes in a pass over a matrix.
pub(crate) const CHUNK: usize = 1 << 15;

/// An owned matrix. It dereferences to its elements, row after row.
pub struct Matrix {
    data: Buffer<f32>,
    cols: usize,
}

impl Matrix {
    /// A matrix with leftover values, for a caller that writes every element.
    pub fn stale(rows: usize, cols: usize) -> Self {
        Self { data: Buffer::stale(rows * cols), cols }
    }

    /// A matrix of zeros.
    pub fn zeros(rows: usize, cols: usize) -> Self {
        Self { data: Buffer::zeros(rows * cols), cols }
    }

    /// A copy of `values`, cut into rows of `cols`.
    pub fn from_slice(values: &[f32], cols: usize) -> Self {
        let mut matrix = Self::stale(values.len() / cols, cols);
        matrix.copy_from_slice(values);
        matrix
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.len() / self.cols
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// One row.
    pub fn row(&self, row: usize) -> &[f32] {
        &self[row * self.cols..][..self.cols]
    }

    /// One row, to write.
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.data[row * self.cols..][..self.cols]
    }

    /// The matrix as an operand of a product.
    pub fn view(&self) -> View<'_> {
        View::new(self, self.cols)
    }

    /// The given rows, in the given order.
    pub fn gather(&self, rows: &[usize]) -> Self {
        let mut picked = Self::stale(rows.len(), self.cols);
        for (to, &from) in rows.iter().enumerate() {
            picked.row_mut(to).copy_from_slice(self.row(from));
        }
        picked
    }

    /// The backward pass of [`gather`](Self::gather) over distinct rows: the others of `total` are zero.
    pub fn scatter(&self, rows: &[usize], total: usize) -> Self {
        let mut spread = Self::zeros(total, self.cols);
        for (from, &to) in rows.iter().enumerate() {
            spread.row_mut(to).copy_from_slice(self.row(from));
        }
        spread
    }

    /// Matrices of one shape, joined row by row.
    pub fn side_by_side(parts: &[Self]) -> Self {
        let mut joined = Self::stale(parts[0].rows(), parts.len() * parts[0].cols);
        for (index, to) in joined.chunks_mut(parts[0].cols).enumerate() {
            to.copy_from_slice(parts[index % parts.len()].row(index / parts.len()));
        }
        joined
    }

    /// The backward pass of [`side_by_side`](Self::side_by_side).
    pub fn apart(&self, parts: usize) -> Vec<Self> {
        let stacked = Self::from_slice(self, self.cols / parts);
        let part = |first| stacked.gather(&(first..stacked.rows()).step_by(parts).collect::<Vec<_>>());
        (0..parts).map(part).collect()
    }

    /// A copy of each row.
    pub fn to_rows(&self) -> Vec<Vec<f32>> {
        self.chunks(self.cols).map(Vec::from).collect()
    }

    /// Adds the sum of each column to `totals`.
    pub fn add_column_sums(&self, totals: &mut [f32]) {
        const STRIP: usize = 384;
        totals.par_chunks_mut(STRIP).enumerate().for_each(|(strip, totals)| {
            vectorised! {
                for row in self.chunks_exact(self.cols) {
                    totals.iter_mut().zip(&row[strip * STRIP..]).for_each(|(total, value)| *total += value);
                }
            }
        });
    }
}

impl Clone for Matrix {
    fn clone(&self) -> Self {
        Self::from_slice(self, self.cols)
    }
}

impl Deref for Matrix {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        &self.data
    }
}

impl DerefMut for Matrix {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.data
    }
}

/// A borrowed matrix, as stored or transposed.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(crate) data: &'a [f32],
    pub(crate) rows: usize,
    pub(crate) cols: usize,
    pub(crate) transposed: bool,
}

impl<'a> View<'a> {
    /// `data` as rows of `cols`.
    pub fn new(data: &'a [f32], cols: usize) -> Self {
        assert_eq!(data.len() % cols, 0, "the data does not fill its last row");
        Self { data, rows: data.len() / cols, cols, transposed: false }
    }

    /// The transpose, without copying.
    pub fn t(self) -> Self {
        Self { rows: self.cols, cols: self.rows, transposed: !self.transposed, ..self }
    }

    /// A transposed view with its rows made contiguous, and filled out with zeros to `cols` columns.
    pub(crate) fn laid_out(self, cols: usize) -> Matrix {
        const STRIP: usize = 64;
        assert!(self.transposed && cols >= self.cols);
        let (from, mut matrix) = (bytemuck::cast_slice(self.data), Matrix::stale(self.rows, cols));
        matrix.par_chunks_mut(STRIP * cols).enumerate().for_each(|(strip, rows)| {
            rows.chunks_mut(cols).for_each(|row| row[self.cols..].fill(0.0));
            let shape = [self.cols, rows.len() / cols];
            transpose(&from[strip * STRIP..], self.rows, shape, bytemuck::cast_slice_mut(rows), cols);
        });
        matrix
    }

    pub(crate) fn row(self, row: usize) -> &'a [f32] {
        assert!(!self.transposed, "a transposed view has no contiguous rows");
        &self.data[row * self.cols..][..self.cols]
    }
}

/// The dot product of two vectors.
pub fn dot(one: &[f32], other: &[f32]) -> f32 {
    vectorised!(crate::lanes::dot(one, other))
}

/// Whether no value is NaN or infinite.
pub fn are_finite(values: &[f32]) -> bool {
    vectorised!(crate::lanes::max_abs(values).is_finite())
}
