//! A linear layer, with an optional low-rank correction (LoRA).

use argmine_kernels::Onto;

use crate::checkpoint::Checkpoint;
use crate::{Activation, Matrix, Module, Packed, Precision, Random, Result, Tensor};

/// `y = x * weightᵀ + bias`.
pub struct Linear {
    weight: Tensor,
    bias: Option<Tensor>,
    precision: Precision,
    /// The precision of the backward pass, where it differs.
    pub(crate) backward_precision: Option<Precision>,
    packed: Packed,
    /// Made by the first backward pass that needs it.
    packed_transposed: Option<Packed>,
    /// Down to the rank, and up again: their product is added to `weight`.
    low_rank: Option<Box<[Linear; 2]>>,
}

impl Linear {
    pub(crate) fn new(weight: Tensor, bias: Option<Tensor>, precision: Precision) -> Self {
        let packed = Packed::new(weight.view(), precision);
        Self {
            weight: Tensor { decays: true, ..weight },
            bias,
            precision,
            backward_precision: None,
            packed,
            packed_transposed: None,
            low_rank: None,
        }
    }

    /// A new layer called `name`, of `[outputs, inputs]`.
    pub fn random(name: &str, shape: [usize; 2], precision: Precision, random: &mut Random) -> Self {
        let bias = Tensor::new(format!("{name}.bias"), &shape[..1], vec![0.0; shape[0]]);
        Self::new(Tensor::random(format!("{name}.weight"), shape, random), Some(bias), precision)
    }

    /// Reads layers of `[outputs, inputs]` that share their input, as one.
    pub fn read(
        checkpoint: &Checkpoint,
        names: &[String],
        shape: [usize; 2],
        precision: Precision,
    ) -> Result<Self> {
        let weight = Tensor::read(checkpoint, names, "weight", &shape)?;
        Ok(Self::new(weight, Some(Tensor::read(checkpoint, names, "bias", &shape[..1])?), precision))
    }

    /// The layer's output for `activation(x)`.
    pub fn forward(&self, x: &Matrix, activation: Option<Activation>) -> Matrix {
        let mut y = self.packed.multiply(x, activation, self.bias.as_ref().map(|bias| &bias.values[..]));
        if let Some([down, up]) = self.low_rank.as_deref() {
            up.packed.multiply_into(down.forward(x, activation).view(), Onto::Output, &mut y);
        }
        y
    }

    /// Adds to the weights' gradients and returns the gradient of `x`, plus `residual` if given.
    pub fn backward(
        &mut self,
        mut x: Matrix,
        activation: Option<Activation>,
        d_y: &Matrix,
        residual: Option<Matrix>,
    ) -> Matrix {
        let mut d_x = self.input_gradient(d_y, residual);
        let d_low = self.low_rank.as_deref_mut().map(|[down, up]| {
            let d_low = up.input_gradient(d_y, None);
            down.transposed().multiply_into(d_low.view(), Onto::Output, &mut d_x);
            d_low
        });
        if let Some(activation) = activation {
            activation.backward(&mut x, &mut d_x);
        }
        self.weight_gradients(&x, d_y);
        if let (Some([down, up]), Some(d_low)) = (self.low_rank.as_deref_mut(), d_low) {
            up.weight_gradients(&down.forward(&x, None), d_y);
            down.weight_gradients(&x, &d_low);
        }
        d_x
    }

    fn transposed(&mut self) -> &Packed {
        let precision = self.backward_precision.unwrap_or(self.precision);
        self.packed_transposed.get_or_insert_with(|| Packed::new(self.weight.view().t(), precision))
    }

    fn input_gradient(&mut self, d_y: &Matrix, residual: Option<Matrix>) -> Matrix {
        let Some(mut d_x) = residual else { return self.transposed().multiply(d_y, None, None) };
        self.transposed().multiply_into(d_y.view(), Onto::Output, &mut d_x);
        d_x
    }

    fn weight_gradients(&mut self, x: &Matrix, d_y: &Matrix) {
        if self.weight.is_trainable() {
            Packed::add_outer_products(
                d_y,
                x,
                self.backward_precision.unwrap_or(self.precision),
                &mut self.weight.gradient,
            );
        }
        if let Some(bias) = self.bias.as_mut().filter(|bias| bias.is_trainable()) {
            d_y.add_column_sums(&mut bias.gradient);
        }
    }

    /// Keeps the given outputs, in the given order.
    pub(crate) fn select_outputs(&mut self, outputs: &[usize]) {
        self.weight.values = outputs.iter().flat_map(|&output| self.weight.row(output)).copied().collect();
        self.weight.shape[0] = outputs.len();
        if let Some(bias) = &mut self.bias {
            bias.values = outputs.iter().map(|&output| bias.values[output]).collect();
            bias.shape[0] = outputs.len();
        }
        self.set_precision(self.precision);
    }

    pub(crate) fn set_precision(&mut self, precision: Precision) {
        (self.precision, self.packed_transposed) = (precision, None);
        self.packed = Packed::new(self.weight.view(), precision);
    }

    fn low_rank_names(&self) -> [String; 2] {
        ["down", "up"].map(|half| format!("{}.{half}", self.weight.names[0]))
    }

    fn shape(&self) -> [usize; 2] {
        [self.weight.values.len() / self.weight.shape[1], self.weight.shape[1]]
    }

    /// Adds a trainable correction of `rank`, which starts at zero.
    pub(crate) fn add_low_rank(&mut self, rank: usize, random: &mut Random) {
        let ([outputs, inputs], [down, up]) = (self.shape(), self.low_rank_names());
        self.attach([
            Tensor::random(down, [rank, inputs], random),
            Tensor::new(up, &[outputs, rank], vec![0.0; outputs * rank]),
        ]);
    }

    fn attach(&mut self, halves: [Tensor; 2]) {
        self.low_rank = Some(Box::new(halves.map(|mut half| {
            half.set_trainable(true);
            Self::new(half, None, self.precision)
        })));
    }

    /// Folds the correction into the weight, and returns its halves.
    pub(crate) fn merge_low_rank(&mut self) -> Vec<Tensor> {
        let Some(halves) = self.low_rank.take() else { return Vec::new() };
        let [down, up] = halves.map(|half| half.weight);
        self.add_product(&down, &up);
        vec![down, up]
    }

    /// Folds in the correction that `adapter` holds for this layer.
    pub(crate) fn merge_adapter(&mut self, adapter: &Checkpoint) -> Result<()> {
        self.read_halves(adapter).map(|[down, up]| self.add_product(&down, &up))
    }

    /// Takes that correction out of the weight again, and makes it trainable.
    pub(crate) fn reopen_adapter(&mut self, adapter: &Checkpoint) -> Result<()> {
        let [down, up] = self.read_halves(adapter)?;
        self.add_product(
            &down,
            &Tensor { values: up.values.iter().map(|value| -value).collect(), ..up.clone() },
        );
        self.attach([down, up]);
        Ok(())
    }

    fn read_halves(&self, adapter: &Checkpoint) -> Result<[Tensor; 2]> {
        let ([outputs, inputs], [down, up]) = (self.shape(), self.low_rank_names());
        let rank = adapter.shape(&down).and_then(|shape| shape.first()).map_or(1, |&rank| rank.max(1));
        let read = |name: String, shape: [usize; 2]| {
            adapter.read(&name, &shape).map(|values| Tensor::new(name, &shape, values))
        };
        Ok([read(down, [rank, inputs])?, read(up, [outputs, rank])?])
    }

    fn add_product(&mut self, down: &Tensor, up: &Tensor) {
        Packed::new(down.view().t(), Precision::F32).multiply_into(
            up.view(),
            Onto::Output,
            &mut self.weight.values,
        );
        self.set_precision(self.precision);
    }
}

impl Module for Linear {
    fn tensors(&self) -> Vec<&Tensor> {
        let halves = self.low_rank.iter().flat_map(|halves| halves.iter().map(|half| &half.weight));
        [&self.weight].into_iter().chain(&self.bias).chain(halves).collect()
    }

    fn tensors_mut(&mut self) -> Vec<&mut Tensor> {
        let halves =
            self.low_rank.iter_mut().flat_map(|halves| halves.iter_mut().map(|half| &mut half.weight));
        [&mut self.weight].into_iter().chain(&mut self.bias).chain(halves).collect()
    }

    fn refresh(&mut self) {
        if self.weight.is_trainable() {
            self.set_precision(self.precision);
        }
        self.low_rank.iter_mut().flat_map(|halves| halves.iter_mut()).for_each(Self::refresh);
    }
}
