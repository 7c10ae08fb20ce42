//! The classifier on top of a pooled vector: linear layers with an activation between them.
//!
//! With one hidden layer as wide as the encoder, this is each family's own head, under the names that
//! transformers gives it. It always runs in f32: it is a tiny part of the work.

use crate::checkpoint::Checkpoint;
use crate::linear::Linear;
use crate::{Activation, Dropout, Family, Matrix, Module, Precision, Random, Result, Tensor};

/// A stack of linear layers.
pub struct Head {
    layers: Vec<Linear>,
    activation: Activation,
}

/// What a training pass leaves for [`Head::backward`].
pub struct HeadTape {
    dropout: Dropout,
    /// Each layer's input, before and after its activation and dropout.
    inputs: Vec<(Matrix, Matrix)>,
}

impl Head {
    /// A new head. `sizes` are the input's width, each hidden layer's, and the number of labels.
    pub fn random(family: Family, sizes: &[usize], random: &mut Random) -> Self {
        let layers =
            plan(family, sizes).map(|(name, shape)| Linear::random(&name, shape, Precision::F32, random));
        Self::new(family, layers.collect())
    }

    /// Reads a head of these `sizes`.
    pub fn read(checkpoint: &Checkpoint, family: Family, sizes: &[usize]) -> Result<Self> {
        let layers =
            plan(family, sizes).map(|(name, shape)| Linear::read(checkpoint, &[name], shape, Precision::F32));
        Ok(Self::new(family, layers.collect::<Result<_>>()?))
    }

    /// Whether `checkpoint` has every layer of a head of these `sizes`.
    pub fn is_in(checkpoint: &Checkpoint, family: Family, sizes: &[usize]) -> bool {
        plan(family, sizes).all(|(name, shape)| checkpoint.shape(&format!("{name}.weight")) == Some(&shape))
    }

    fn new(family: Family, layers: Vec<Linear>) -> Self {
        Self {
            layers,
            activation: if family == Family::DistilBert { Activation::Relu } else { Activation::Tanh },
        }
    }

    /// Keeps the given labels, in the given order.
    pub fn select_labels(&mut self, labels: &[usize]) {
        self.layers.last_mut().expect("a head has a layer").select_outputs(labels);
    }

    /// Makes every logit smaller by a `temperature`.
    pub fn divide_logits(&mut self, temperature: f32) {
        for tensor in self.tensors_mut().into_iter().rev().take(2) {
            tensor.values.iter_mut().for_each(|value| *value /= temperature);
        }
        self.refresh();
    }

    /// The logits of each vector.
    pub fn logits(&self, vectors: Matrix) -> Matrix {
        self.logits_for_training(vectors, Dropout::NONE).0
    }

    /// The same with dropout before each layer, and with what the backward pass needs.
    pub fn logits_for_training(&self, mut values: Matrix, dropout: Dropout) -> (Matrix, HeadTape) {
        let mut inputs = Vec::new();
        for (index, layer) in self.layers.iter().enumerate() {
            let mut input = if index == 0 { values.clone() } else { self.activation.forward(&values) };
            dropout.fork(index).apply(&mut input);
            let output = layer.forward(&input, None);
            inputs.push((std::mem::replace(&mut values, output), input));
        }
        (values, HeadTape { dropout, inputs })
    }

    /// Adds to the weights' gradients, and returns the gradient of the vectors.
    pub fn backward(&mut self, tape: HeadTape, mut gradient: Matrix) -> Matrix {
        for (index, (layer, (mut before, input))) in self.layers.iter_mut().zip(tape.inputs).enumerate().rev()
        {
            gradient = layer.backward(input, None, &gradient, None);
            tape.dropout.fork(index).apply(&mut gradient);
            if index > 0 {
                self.activation.backward(&mut before, &mut gradient);
            }
        }
        gradient
    }
}

/// The name and shape of each layer.
fn plan(family: Family, sizes: &[usize]) -> impl Iterator<Item = (String, [usize; 2])> {
    let (first, last) = match family {
        Family::Bert => ("bert.pooler.dense", "classifier"),
        Family::DistilBert => ("pre_classifier", "classifier"),
        Family::Roberta => ("classifier.dense", "classifier.out_proj"),
    };
    sizes.windows(2).enumerate().map(move |(index, size)| {
        let name = match index {
            _ if index + 2 == sizes.len() => last.into(),
            0 => first.into(),
            _ => format!("classifier.hidden.{index}"),
        };
        (name, [size[1], size[0]])
    })
}

impl Module for Head {
    fn tensors(&self) -> Vec<&Tensor> {
        self.layers.iter().flat_map(Linear::tensors).collect()
    }

    fn tensors_mut(&mut self) -> Vec<&mut Tensor> {
        self.layers.iter_mut().flat_map(Linear::tensors_mut).collect()
    }

    fn refresh(&mut self) {
        self.layers.iter_mut().for_each(Linear::refresh);
    }
}
