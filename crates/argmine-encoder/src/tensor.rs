//! Weights, with their gradients while they are being trained.

use rand::Rng;

use crate::checkpoint::{Checkpoint, Named};
use crate::{Random, Result, View};

/// One weight of a model.
#[derive(Clone)]
pub struct Tensor {
    /// Its name in a checkpoint. Several names mean several matrices of one shape, stacked.
    pub names: Vec<String>,
    /// The shape of each named part.
    pub shape: Vec<usize>,
    /// The values, row after row.
    pub values: Vec<f32>,
    /// The gradient so far. It is empty while the weight is frozen.
    pub gradient: Vec<f32>,
    /// Whether weight decay applies. It does to the matrices of linear layers only.
    pub decays: bool,
}

impl Tensor {
    /// A frozen weight.
    pub fn new(name: String, shape: &[usize], values: Vec<f32>) -> Self {
        Self { names: vec![name], shape: shape.to_vec(), values, gradient: Vec::new(), decays: false }
    }

    /// A matrix drawn evenly from a range that suits its number of columns, as PyTorch's linear layers are.
    pub fn random(name: String, [rows, cols]: [usize; 2], random: &mut Random) -> Self {
        let bound = (cols as f32).sqrt().recip();
        Self::new(name, &[rows, cols], (0..rows * cols).map(|_| random.random_range(-bound..bound)).collect())
    }

    /// Reads `<module>.<field>` for each of `modules`, and stacks them.
    pub fn read(checkpoint: &Checkpoint, modules: &[String], field: &str, shape: &[usize]) -> Result<Self> {
        let names: Vec<_> = modules.iter().map(|module| format!("{module}.{field}")).collect();
        let values = checkpoint.read_stacked(&names, shape)?;
        Ok(Self { names, ..Self::new(String::new(), shape, values) })
    }

    /// Gives the weight a gradient, or takes it away.
    pub fn set_trainable(&mut self, trainable: bool) {
        self.gradient = argmine_kernels::zeros(if trainable { self.values.len() } else { 0 });
    }

    /// Whether the weight has a gradient.
    pub fn is_trainable(&self) -> bool {
        !self.gradient.is_empty()
    }

    /// The parts of `values` (the weight's own, or its gradient) under their names, for writing.
    pub fn parts<'a>(&'a self, values: &'a [f32]) -> impl Iterator<Item = Named<'a>> {
        let parts = self.names.iter().zip(values.chunks(self.shape.iter().product()));
        parts.map(|(name, values)| Named { name: name.clone(), shape: self.shape.clone(), values })
    }

    /// One row of a matrix.
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.shape[1]..][..self.shape[1]]
    }

    pub(crate) fn view(&self) -> View<'_> {
        View::new(&self.values, self.shape[1])
    }

    /// Adds to the gradient from element `at` on, unless the weight is frozen.
    pub(crate) fn add_gradient(&mut self, at: usize, gradient: &[f32]) {
        if self.is_trainable() {
            self.gradient[at..].iter_mut().zip(gradient).for_each(|(total, gradient)| *total += gradient);
        }
    }
}

/// Something made of weights.
pub trait Module {
    /// The weights, always in the same order.
    fn tensors(&self) -> Vec<&Tensor>;

    /// The same, to change. Call [`refresh`](Self::refresh) after changing values.
    fn tensors_mut(&mut self) -> Vec<&mut Tensor>;

    /// Packs the trainable weights again for the matrix products.
    fn refresh(&mut self);

    /// Trains every weight, or none.
    fn set_trainable(&mut self, trainable: bool) {
        self.tensors_mut().into_iter().for_each(|tensor| tensor.set_trainable(trainable));
    }

    /// Every weight under its name, for writing.
    fn named(&self) -> Vec<Named<'_>> {
        self.tensors().into_iter().flat_map(|tensor| tensor.parts(&tensor.values)).collect()
    }
}
