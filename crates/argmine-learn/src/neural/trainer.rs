//! The training loop, whatever the model and the loss: the schedule, checkpoints, and the best epoch.

use std::time::Instant;

use argmine_encoder::{Isa, Module, Optimiser};
use rand::RngCore;
use rand::seq::SliceRandom;
use serde::Serialize;

use super::resume::Checkpoints;
use crate::work::Work;
use crate::{Error, Progress, Recipe, Result, Runtime, Tuning, digest, seeded};

/// Streams of the seed. Epochs take those from `FIRST_EPOCH` on.
pub(super) const NEW_WEIGHTS: u64 = 1;
const DROPOUT: u64 = 2;
pub(super) const LOW_RANK: u64 = 3;
pub(super) const FIRST_EPOCH: u64 = 4;

/// One run of training, by a recipe whose defaults are filled in.
pub(super) struct Plan<'a> {
    pub recipe: Recipe,
    pub batch_size: usize,
    epochs: usize,
    learning_rate: f32,
    /// What the run depends on, and is found again by.
    pub name: String,
    pub checkpoints: Checkpoints,
    pub runtime: &'a Runtime,
}

impl<'a> Plan<'a> {
    /// `inputs` stands for all that training starts from and will see.
    pub fn new(recipe: Recipe, inputs: &impl Serialize, work: Work, runtime: &'a Runtime) -> Self {
        let (Some(epochs), Some(batch_size), Some(learning_rate)) =
            (recipe.epochs, recipe.batch_size, recipe.learning_rate)
        else {
            unreachable!("the defaults are filled in")
        };
        let name = digest(&(&recipe, inputs, Isa::best().name(), format!("{:?}", runtime.precision)));
        let checkpoints = Checkpoints::new(work.runs().join(&name[..16]));
        Self { recipe, epochs, batch_size, learning_rate, name, checkpoints, runtime }
    }

    /// One epoch's batches of `posts` in random order.
    pub fn shuffled(&self, posts: usize, epoch: usize) -> Vec<Vec<usize>> {
        let mut order: Vec<_> = (0..posts).collect();
        order.shuffle(&mut seeded(self.recipe.seed, FIRST_EPOCH + epoch as u64));
        order.chunks(self.batch_size).map(Vec::from).collect()
    }

    /// Trains on the `batches` of each epoch, which must be equally many, and keeps the epoch of the best
    /// `score`, or without one the last. `learn` adds a batch's gradient and returns its loss.
    pub fn run<M: Module>(
        &self,
        model: &mut M,
        batches: impl Fn(usize) -> Vec<Vec<usize>>,
        mut learn: impl FnMut(&mut M, &[usize], u64) -> f32,
        score: impl Fn(&M) -> Option<f64>,
    ) -> Result<()> {
        let mut optimiser = Optimiser::new(model, self.recipe.weight_decay, self.recipe.clip);
        self.checkpoints.resume(model, &mut optimiser)?;
        let (per_epoch, done) = (batches(0).len(), optimiser.steps as usize);
        let mut progress = Progress::new("Training", done, self.epochs * per_epoch, self.runtime);
        if done > 0 {
            progress.say(&format!("Resuming after update {done}."));
        }
        // The more there is to save, the less often it is saved: a base-sized encoder every two minutes.
        let weights: usize = optimiser.moments.iter().map(|[mean, _]| mean.len()).sum();
        let interval = self.runtime.checkpoint_interval * (1 + weights / 16_000_000) as u32;
        let (mut mean_loss, mut saved) = (None, Instant::now());
        for epoch in done / per_epoch..self.epochs {
            for (step, batch) in (epoch * per_epoch..).zip(batches(epoch)).filter(|&(step, _)| step >= done) {
                let loss =
                    learn(model, &batch, seeded(self.recipe.seed ^ (step as u64) << 32, DROPOUT).next_u64());
                if !loss.is_finite()
                    || !optimiser.step(model, self.rate(step, self.epochs * per_epoch)).is_finite()
                {
                    let advice = "try a lower --learning-rate; any checkpoint from before it is kept";
                    return Err(Error::Invalid(format!(
                        "the loss became NaN or infinite at update {}; {advice}",
                        step + 1
                    )));
                }
                let mean = *mean_loss.insert(mean_loss.map_or(loss, |mean| 0.95 * mean + 0.05 * loss));
                progress.advance(1, format!(", loss {mean:.3}"));
                if (step + 1) % per_epoch == 0 {
                    let score = score(model);
                    score.map(|score| self.checkpoints.offer_best(model, score)).transpose()?;
                    if self.recipe.tuning != Some(Tuning::Frozen) || epoch + 1 == self.epochs {
                        let score = score
                            .map(|score| format!(", held-out macro-F1 {:.1}", 100.0 * score))
                            .unwrap_or_default();
                        progress.say(&format!(
                            "Epoch {} of {}: loss {mean:.3}{score}",
                            epoch + 1,
                            self.epochs
                        ));
                    }
                }
                let ends_early_epoch = (step + 1) % per_epoch == 0 && epoch + 1 < self.epochs;
                if saved.elapsed() >= if ends_early_epoch { interval / 20 } else { interval } {
                    self.checkpoints.save(model, &optimiser)?;
                    saved = Instant::now();
                }
            }
        }
        self.checkpoints.restore_best(model)
    }

    /// The learning rate at `step`, from 0, of `total`: up in a line, then down in a line.
    fn rate(&self, step: usize, total: usize) -> f32 {
        let warm_up = (self.recipe.warm_up * total as f32) as usize;
        let share = if step < warm_up {
            (step + 1) as f32 / warm_up as f32
        } else {
            (total - step) as f32 / (total - warm_up) as f32
        };
        self.learning_rate * share
    }
}
