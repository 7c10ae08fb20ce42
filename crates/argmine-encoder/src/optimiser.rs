//! AdamW with gradient clipping, over the trainable weights of a module.

use argmine_kernels::{AdamW, sum_of_squares, zeros};

use crate::{Module, Tensor};

/// The state of AdamW.
pub struct Optimiser {
    /// The number of updates made.
    pub steps: u32,
    /// The running mean and mean square of each trainable weight's gradient.
    pub moments: Vec<[Vec<f32>; 2]>,
    weight_decay: f32,
    max_norm: f32,
}

impl Optimiser {
    /// An optimiser for the weights of `module` that are trainable now. Gradients longer than `max_norm`
    /// are scaled down to it.
    pub fn new(module: &impl Module, weight_decay: f32, max_norm: f32) -> Self {
        let trainable = module.tensors().into_iter().filter(|tensor| tensor.is_trainable());
        let moments = trainable.map(|tensor| [(); 2].map(|()| zeros(tensor.values.len()))).collect();
        Self { steps: 0, moments, weight_decay, max_norm }
    }

    /// Updates the weights and zeroes their gradients. Returns the gradient's length before clipping; if
    /// that is not finite, nothing is changed.
    pub fn step(&mut self, module: &mut impl Module, learning_rate: f32) -> f32 {
        let tensors: Vec<_> =
            module.tensors_mut().into_iter().filter(|tensor| tensor.is_trainable()).collect();
        let norm = tensors.iter().map(|tensor| sum_of_squares(&tensor.gradient)).sum::<f64>().sqrt() as f32;
        if !norm.is_finite() {
            return norm;
        }
        self.steps += 1;
        let gradient_scale = (self.max_norm / (norm + 1e-6)).min(1.0);
        for (Tensor { values, gradient, decays, .. }, [mean, square]) in
            tensors.into_iter().zip(&mut self.moments)
        {
            let weight_decay = if *decays { self.weight_decay } else { 0.0 };
            AdamW { step: self.steps, learning_rate, weight_decay, gradient_scale }
                .update(values, gradient, mean, square);
        }
        module.refresh();
        norm
    }
}
