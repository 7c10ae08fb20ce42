//! One transformer layer: attention, then a feed-forward network, each followed by a residual and a norm.

use argmine_kernels::{Attention, LayerNorm};

use crate::checkpoint::Checkpoint;
use crate::linear::Linear;
use crate::{Activation, Batch, Config, Dropout, Family, Matrix, Precision, Result, Tensor};

pub(crate) struct Norm {
    pub weights: [Tensor; 2],
    epsilon: f32,
}

impl Norm {
    pub fn read(checkpoint: &Checkpoint, name: String, config: &Config) -> Result<Self> {
        let read = |field| Tensor::read(checkpoint, std::slice::from_ref(&name), field, &[config.width]);
        Ok(Self { weights: [read("weight")?, read("bias")?], epsilon: config.epsilon })
    }

    pub fn kernel(&self) -> LayerNorm<'_> {
        LayerNorm { gain: &self.weights[0].values, bias: &self.weights[1].values, epsilon: self.epsilon }
    }

    pub fn backward(&mut self, input: &Matrix, gradient: &mut Matrix) {
        let totals = self.kernel().backward(input, gradient);
        self.weights.iter_mut().enumerate().for_each(|(row, weight)| weight.add_gradient(0, totals.row(row)));
    }
}

/// The dropout of one pass through one layer.
#[derive(Clone, Copy)]
pub(crate) struct Masks {
    pub states: Dropout,
    pub attention: Dropout,
}

impl Masks {
    pub const NONE: Self = Self { states: Dropout::NONE, attention: Dropout::NONE };

    pub fn fork(self, stream: usize) -> Self {
        Self { states: self.states.fork(stream), attention: self.attention.fork(stream) }
    }
}

/// What a forward pass leaves for the backward pass.
pub(crate) struct Saved {
    input: Matrix,
    qkv: Matrix,
    context: Matrix,
    attended_sum: Matrix,
    attended: Matrix,
    inner: Matrix,
    output_sum: Matrix,
    firsts_only: bool,
}

pub(crate) struct Layer {
    /// Query, key and value as one; the attention's output; up to the inner width; down again.
    pub linears: [Linear; 4],
    /// After the attention, and after the feed-forward network.
    pub norms: [Norm; 2],
    heads: usize,
    activation: Activation,
}

impl Layer {
    pub fn read(
        checkpoint: &Checkpoint,
        config: &Config,
        index: usize,
        precision: Precision,
    ) -> Result<Self> {
        #[rustfmt::skip]
        let (stack, modules) = match config.family {
            Family::DistilBert => ("transformer", [
                "attention.q_lin", "attention.k_lin", "attention.v_lin", "attention.out_lin",
                "ffn.lin1", "ffn.lin2", "sa_layer_norm", "output_layer_norm",
            ]),
            Family::Bert | Family::Roberta => ("encoder", [
                "attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense",
                "intermediate.dense", "output.dense", "attention.output.LayerNorm", "output.LayerNorm",
            ]),
        };
        let [query, key, value, out, up, down, first_norm, second_norm] =
            modules.map(|module| format!("{}{stack}.layer.{index}.{module}", config.family.prefix()));
        let (width, inner) = (config.width, config.inner);
        let read = |names: &[String], shape| Linear::read(checkpoint, names, shape, precision);
        let linears = [
            read(&[query, key, value], [width, width])?,
            read(&[out], [width, width])?,
            read(&[up], [inner, width])?,
            read(&[down], [width, inner])?,
        ];
        let norms =
            [Norm::read(checkpoint, first_norm, config)?, Norm::read(checkpoint, second_norm, config)?];
        Ok(Self { linears, norms, heads: config.heads, activation: config.activation })
    }

    fn attention<'a>(&self, batch: &'a Batch, masks: Masks) -> Attention<'a> {
        Attention { offsets: &batch.offsets, heads: self.heads, dropout: masks.attention }
    }

    /// With `firsts_only`, everything after the attention is done for each sequence's first token alone.
    pub fn forward(&self, input: Matrix, batch: &Batch, firsts_only: bool, masks: Masks) -> (Matrix, Saved) {
        let ([to_qkv, out, up, down], [first_norm, second_norm]) = (&self.linears, &self.norms);
        let qkv = to_qkv.forward(&input, None);
        let mut context = self.attention(batch, masks).forward(&qkv);
        let firsts = firsts_only.then(|| {
            context = context.gather(batch.firsts());
            input.gather(batch.firsts())
        });
        let mut attended_sum = out.forward(&context, None);
        masks.states.fork(0).apply(&mut attended_sum);
        let attended =
            first_norm.kernel().forward(&mut attended_sum, Some(firsts.as_ref().unwrap_or(&input)));

        let inner = up.forward(&attended, None);
        let mut output_sum = down.forward(&inner, Some(self.activation));
        masks.states.fork(1).apply(&mut output_sum);
        let output = second_norm.kernel().forward(&mut output_sum, Some(&attended));
        (output, Saved { input, qkv, context, attended_sum, attended, inner, output_sum, firsts_only })
    }

    /// From the gradient of the output to that of the input.
    pub fn backward(&mut self, saved: Saved, mut gradient: Matrix, batch: &Batch, masks: Masks) -> Matrix {
        let attention = self.attention(batch, masks);
        let ([to_qkv, out, up, down], [first_norm, second_norm]) = (&mut self.linears, &mut self.norms);
        let through_dropout = |gradient: &Matrix, stream| {
            let mut gradient = gradient.clone();
            masks.states.fork(stream).apply(&mut gradient);
            gradient
        };
        second_norm.backward(&saved.output_sum, &mut gradient);
        let d_inner = down.backward(saved.inner, Some(self.activation), &through_dropout(&gradient, 1), None);
        gradient = up.backward(saved.attended, None, &d_inner, Some(gradient));

        first_norm.backward(&saved.attended_sum, &mut gradient);
        let mut d_context = out.backward(saved.context, None, &through_dropout(&gradient, 0), None);
        if saved.firsts_only {
            d_context = d_context.scatter(batch.firsts(), batch.ids.len());
            gradient = gradient.scatter(batch.firsts(), batch.ids.len());
        }
        to_qkv.backward(saved.input, None, &attention.backward(&saved.qkv, &d_context), Some(gradient))
    }
}
