//! The encoder: embeddings, then a stack of layers, forward and backward.

use rayon::prelude::*;

use crate::checkpoint::Checkpoint;
use crate::layer::{Layer, Masks, Norm, Saved};
use crate::linear::Linear;
use crate::pooling::{Position, add_scaled};
use crate::{Batch, Config, Dropout, Family, Matrix, Module, Pooling, Precision, Random, Result, Tensor};

/// A transformer encoder, packed for one precision.
pub struct Encoder {
    /// Its shape.
    pub config: Config,
    /// Words, positions and, in most families, segments.
    tables: Vec<Tensor>,
    norm: Norm,
    layers: Vec<Layer>,
}

/// What a training pass leaves for [`Encoder::backward`].
pub struct Tape {
    masks: Masks,
    embedded: Matrix,
    layers: Vec<Saved>,
}

impl Encoder {
    /// Reads an encoder's weights.
    pub fn read(checkpoint: &Checkpoint, config: Config, precision: Precision) -> Result<Self> {
        let name = |module: &str| format!("{}embeddings.{module}", config.family.prefix());
        let sizes =
            [("word", config.vocabulary), ("position", config.positions), ("token_type", config.segments)];
        let tables = (sizes.into_iter().filter(|&(_, rows)| rows > 0))
            .map(|(table, rows)| {
                Tensor::read(
                    checkpoint,
                    &[name(&format!("{table}_embeddings"))],
                    "weight",
                    &[rows, config.width],
                )
            })
            .collect::<Result<_>>()?;
        let norm = Norm::read(checkpoint, name("LayerNorm"), &config)?;
        let read = |index| Layer::read(checkpoint, &config, index, precision);
        let layers = (0..config.layers).into_par_iter().map(read).collect::<Result<_>>()?;
        Ok(Self { config, tables, norm, layers })
    }

    /// The vector of each token of the vocabulary, before any layer.
    pub fn word_vectors(&self) -> &Tensor {
        &self.tables[0]
    }

    /// The state of every token after the last layer.
    pub(crate) fn states(&self, batch: &Batch) -> Matrix {
        let embedded = self.norm.kernel().forward(&mut self.look_up(batch), None);
        self.layers.iter().fold(embedded, |states, layer| layer.forward(states, batch, false, Masks::NONE).0)
    }

    /// One vector for each sequence.
    pub fn embed(&self, batch: &Batch, pooling: &Pooling) -> Matrix {
        self.forward(batch, pooling, Masks::NONE, drop).0
    }

    /// The same with dropout, whose masks `seed` chooses.
    pub fn embed_with_dropout(&self, batch: &Batch, pooling: &Pooling, seed: u64) -> Matrix {
        self.forward(batch, pooling, self.masks(seed), drop).0
    }

    /// The same again, with what the backward pass needs.
    pub fn embed_for_training(&self, batch: &Batch, pooling: &Pooling, seed: u64) -> (Matrix, Tape) {
        let (masks, mut layers) = (self.masks(seed), Vec::new());
        let (vectors, embedded) = self.forward(batch, pooling, masks, |saved| layers.push(saved));
        (vectors, Tape { masks, embedded, layers })
    }

    fn masks(&self, seed: u64) -> Masks {
        Masks {
            states: Dropout::new(self.config.dropout, seed),
            attention: Dropout::new(self.config.attention_dropout, !seed),
        }
    }

    fn forward(
        &self,
        batch: &Batch,
        pooling: &Pooling,
        masks: Masks,
        mut keep: impl FnMut(Saved),
    ) -> (Matrix, Matrix) {
        let mut embedded = self.look_up(batch);
        let mut states = self.norm.kernel().forward(&mut embedded, None);
        masks.states.apply(&mut states);
        let mut vectors = Matrix::zeros(batch.firsts().len(), pooling.width(self.config.width));
        for (index, layer) in self.layers.iter().enumerate() {
            let position = Position { index, depth: self.layers.len() };
            let saved;
            (states, saved) = layer.forward(
                states,
                batch,
                pooling.firsts_only(position),
                masks.fork(index + LAYER_STREAMS),
            );
            keep(saved);
            pooling.forward(position, &states, batch, &mut vectors);
        }
        (vectors, embedded)
    }

    /// Adds to the gradient of every trainable weight, given that of the vectors.
    pub fn backward(&mut self, tape: Tape, batch: &Batch, pooling: &Pooling, d_vectors: &Matrix) {
        let (depth, width) = (self.layers.len(), self.config.width);
        let firsts_only = pooling.firsts_only(Position { index: depth - 1, depth });
        let mut gradient = Matrix::zeros(if firsts_only { d_vectors.rows() } else { batch.ids.len() }, width);
        for (index, (layer, saved)) in self.layers.iter_mut().zip(tape.layers).enumerate().rev() {
            pooling.backward(Position { index, depth }, &mut gradient, batch, d_vectors);
            gradient = layer.backward(saved, gradient, batch, tape.masks.fork(index + LAYER_STREAMS));
        }
        tape.masks.states.apply(&mut gradient);
        self.norm.backward(&tape.embedded, &mut gradient);
        for (token, rows) in self.table_rows(batch).into_iter().enumerate() {
            for (table, row) in self.tables.iter_mut().zip(rows) {
                table.add_gradient(row * width, gradient.row(token));
            }
        }
    }

    /// The row of each table that each token takes.
    fn table_rows(&self, batch: &Batch) -> Vec<[usize; 3]> {
        let config = &self.config;
        let mut rows = Vec::with_capacity(batch.ids.len());
        for span in batch.spans() {
            let mut next = config.first_position()..;
            rows.extend(span.map(|token| {
                let id = batch.ids[token];
                // RoBERTa does not count its padding token, even where a text spells it out.
                let position = if config.family == Family::Roberta && id == config.pad {
                    Some(id as usize)
                } else {
                    next.next()
                };
                let segment =
                    config.family == Family::Bert && config.segments > 1 && batch.segments[token] == 1;
                [id as usize, position.expect("the range is endless"), usize::from(segment)]
            }));
        }
        rows
    }

    fn look_up(&self, batch: &Batch) -> Matrix {
        let mut embedded = Matrix::zeros(batch.ids.len(), self.config.width);
        for (token, rows) in self.table_rows(batch).into_iter().enumerate() {
            for (table, row) in self.tables.iter().zip(rows) {
                add_scaled(embedded.row_mut(token), table.row(row), 1.0);
            }
        }
        embedded
    }

    fn linears(&mut self) -> Vec<&mut Linear> {
        self.layers.iter_mut().flat_map(|layer| &mut layer.linears).collect()
    }

    /// Packs the weights for another precision.
    pub fn set_precision(&mut self, precision: Precision) {
        self.linears().into_par_iter().for_each(|linear| linear.set_precision(precision));
    }

    /// Does the backward pass's products in int8. The forward pass cannot be: that little noise turns the
    /// gradient of RoBERTa's lower layers almost at right angles.
    pub fn quantise_backward(&mut self) {
        self.linears().into_iter().for_each(|linear| linear.backward_precision = Some(Precision::Int8));
    }

    /// Adds a trainable low-rank correction (LoRA) to every linear layer.
    pub fn add_low_rank(&mut self, rank: usize, random: &mut Random) {
        self.linears().into_iter().for_each(|linear| linear.add_low_rank(rank, random));
    }

    /// Folds the corrections into the weights, and returns them: an adapter.
    pub fn merge_low_rank(&mut self) -> Vec<Tensor> {
        self.linears().into_iter().flat_map(Linear::merge_low_rank).collect()
    }

    /// Makes an adapter that the weights already include trainable again.
    pub fn reopen_adapter(&mut self, adapter: &Checkpoint) -> Result<()> {
        self.linears().into_iter().try_for_each(|linear| linear.reopen_adapter(adapter))
    }

    /// Folds in the corrections of a saved adapter.
    pub fn merge_adapter(&mut self, adapter: &Checkpoint) -> Result<()> {
        self.linears().into_par_iter().try_for_each(|linear| linear.merge_adapter(adapter))
    }
}

/// The embeddings' dropout uses the low streams of a mask for its chunks; the layers' start here.
const LAYER_STREAMS: usize = 1 << 30;

impl Module for Encoder {
    fn tensors(&self) -> Vec<&Tensor> {
        let mut tensors: Vec<_> = self.tables.iter().chain(&self.norm.weights).collect();
        for layer in &self.layers {
            tensors.extend(layer.linears.iter().flat_map(Linear::tensors));
            tensors.extend(layer.norms.iter().flat_map(|norm| &norm.weights));
        }
        tensors
    }

    fn tensors_mut(&mut self) -> Vec<&mut Tensor> {
        let mut tensors: Vec<_> = self.tables.iter_mut().chain(&mut self.norm.weights).collect();
        for layer in &mut self.layers {
            tensors.extend(layer.linears.iter_mut().flat_map(Linear::tensors_mut));
            tensors.extend(layer.norms.iter_mut().flat_map(|norm| &mut norm.weights));
        }
        tensors
    }

    fn refresh(&mut self) {
        self.linears().into_par_iter().for_each(Linear::refresh);
    }
}
