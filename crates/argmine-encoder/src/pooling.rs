//! From the states of a sequence's tokens to one vector.

use serde::{Deserialize, Serialize};

use crate::{Batch, Matrix};

/// Which tokens stand for a sequence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TokenPooling {
    /// The first.
    #[default]
    Cls,
    /// The mean of all.
    Mean,
}

/// How the vectors of several layers become one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Combine {
    /// Side by side.
    #[default]
    Join,
    /// Their mean.
    Average,
}

/// Which tokens of which layers make a sequence's vector.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pooling {
    /// The tokens.
    pub tokens: TokenPooling,
    /// The layers: 1 is the first, and -1 the last.
    pub layers: Vec<isize>,
    /// How several layers are combined.
    pub combine: Combine,
}

impl Default for Pooling {
    fn default() -> Self {
        TokenPooling::Cls.into()
    }
}

impl From<TokenPooling> for Pooling {
    fn from(tokens: TokenPooling) -> Self {
        Self { tokens, layers: vec![-1], combine: Combine::Join }
    }
}

impl Pooling {
    /// The length of the vector, for states of `width`.
    pub fn width(&self, width: usize) -> usize {
        if self.combine == Combine::Join { self.layers.len() * width } else { width }
    }

    /// Whether an encoder `depth` layers deep has all the chosen layers.
    pub fn fits(&self, depth: usize) -> bool {
        !self.layers.is_empty() && self.layers.iter().all(|layer| (1..=depth).contains(&layer.unsigned_abs()))
    }

    /// Calls `visit(sequence, column, row, share)` for each row of this layer that is added to a vector.
    fn visit(
        &self,
        layer: Position,
        batch: &Batch,
        width: usize,
        mut visit: impl FnMut(usize, usize, usize, f32),
    ) {
        let chosen = |number: isize| {
            number == layer.index as isize + 1 || number == layer.index as isize - layer.depth as isize
        };
        for (slot, _) in self.layers.iter().enumerate().filter(|&(_, &number)| chosen(number)) {
            let (column, layers) =
                if self.combine == Combine::Join { (slot * width, 1) } else { (0, self.layers.len()) };
            for (sequence, span) in batch.spans().enumerate() {
                let rows = match self.tokens {
                    _ if self.firsts_only(layer) => sequence..sequence + 1,
                    TokenPooling::Cls => span.start..span.start + 1,
                    TokenPooling::Mean => span,
                };
                let share = ((rows.len() * layers) as f32).recip();
                rows.for_each(|row| visit(sequence, column, row, share));
            }
        }
    }

    /// Whether only each sequence's first token is needed from this layer.
    pub(crate) fn firsts_only(&self, layer: Position) -> bool {
        self.tokens == TokenPooling::Cls && layer.index + 1 == layer.depth
    }

    /// Adds one layer's part to the vectors.
    pub(crate) fn forward(&self, layer: Position, states: &Matrix, batch: &Batch, vectors: &mut Matrix) {
        self.visit(layer, batch, states.cols(), |sequence, column, row, share| {
            add_scaled(&mut vectors.row_mut(sequence)[column..], states.row(row), share);
        });
    }

    /// Adds the vectors' gradient to that of one layer's states.
    pub(crate) fn backward(&self, layer: Position, d_states: &mut Matrix, batch: &Batch, d_vectors: &Matrix) {
        self.visit(layer, batch, d_states.cols(), |sequence, column, row, share| {
            add_scaled(d_states.row_mut(row), &d_vectors.row(sequence)[column..], share);
        });
    }
}

/// Where a layer stands in its encoder.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub index: usize,
    pub depth: usize,
}

pub(crate) fn add_scaled(total: &mut [f32], values: &[f32], scale: f32) {
    total.iter_mut().zip(values).for_each(|(total, value)| *total += scale * value);
}
