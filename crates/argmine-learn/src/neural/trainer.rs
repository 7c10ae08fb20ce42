//! The training loop, whatever the loss: the schedule, checkpoints, and the best epoch.

use std::path::Path;
use std::time::Instant;

use argmine_encoder::checkpoint::Checkpoint;
use argmine_encoder::{Isa, Module, Optimiser};
use rand::RngCore;

use super::resume::Checkpoints;
use super::{Embedder, Opened};
use crate::{Error, Progress, Recipe, Result, Runtime, Tuning, digest, seeded};

/// The encoder for a recipe that names none.
const SMALL_ENCODER: &str = "sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41";
/// Streams of the seed. Epochs take those from `FIRST_EPOCH` on.
pub(super) const NEW_WEIGHTS: u64 = 1;
const DROPOUT: u64 = 2;
const LOW_RANK: u64 = 3;
pub(super) const FIRST_EPOCH: u64 = 4;

/// A recipe with its defaults filled in, for one base and one set of posts.
pub(super) struct Plan<'a> {
    pub recipe: Recipe,
    pub tuning: Tuning,
    pub epochs: usize,
    pub batch_size: usize,
    learning_rate: f32,
    checkpoints: Checkpoints,
    runtime: &'a Runtime,
}

impl<'a> Plan<'a> {
    /// Opens the base and makes its weights trainable. `data` stands for all that training will see.
    pub fn start(
        recipe: &Recipe,
        posts: usize,
        data: &str,
        work: &Path,
        runtime: &'a Runtime,
    ) -> Result<(Self, Opened)> {
        let mut opened =
            Opened::new(recipe.base.as_deref().unwrap_or(SMALL_ENCODER), runtime.training(), runtime)?;
        let Embedder { encoder, pooling, description, .. } = &mut opened.embedder;
        let adapting = opened.name.starts_with("built-in:");
        let tuning = recipe.tuning.unwrap_or(Tuning::Full);
        let batch_size = recipe.batch_size.unwrap_or(if posts < 1000 { 16 } else { 32 });
        let epochs = recipe.epochs.unwrap_or(match tuning {
            Tuning::Frozen => (1000 * batch_size).div_ceil(posts).clamp(10, 100),
            _ if adapting => (4500 / posts).clamp(2, 5),
            _ => (200 * batch_size).div_ceil(posts).clamp(3, 20),
        });
        let learning_rate = recipe.learning_rate.unwrap_or(match tuning {
            Tuning::Frozen => 2e-3,
            Tuning::Lora => 5e-4,
            Tuning::Full if encoder.config.width <= 384 => 1e-4,
            Tuning::Full if adapting => 4e-5,
            Tuning::Full => 3e-5,
        });
        *pooling = recipe.pooling.clone().unwrap_or(pooling.clone());
        if !pooling.fits(encoder.config.layers) {
            return Err(Error::Invalid(format!(
                "the recipe pools a layer that the encoder's {} do not include",
                encoder.config.layers
            )));
        }
        if let Some(rate) = recipe.dropout {
            (encoder.config.dropout, encoder.config.attention_dropout) = (rate, rate);
        }
        encoder.config.independent_labels = false;
        encoder.set_trainable(tuning == Tuning::Full);
        let mut origin = (Some(opened.name.clone()), opened.revision.clone());
        match (tuning, &opened.adapter) {
            // Training an adapter further leaves one adapter, over the same base as before.
            (Tuning::Lora, Some(adapter)) => {
                encoder.reopen_adapter(&mut Checkpoint::open(adapter)?)?;
                origin = (description.base.clone(), description.revision.clone());
            }
            (Tuning::Lora, None) => encoder.add_low_rank(recipe.rank, &mut seeded(recipe.seed, LOW_RANK)),
            _ => {}
        }
        let recipe = Recipe {
            base: Some(opened.name.clone()),
            tuning: Some(tuning),
            pooling: Some(pooling.clone()),
            epochs: Some(epochs),
            learning_rate: Some(learning_rate),
            batch_size: Some(batch_size),
            class_weights: recipe.class_weights.or(Some(adapting)),
            dropout: Some(encoder.config.dropout),
            ..recipe.clone()
        };
        let run = digest(&(&recipe, data, &opened.embedder.fingerprint, Isa::best().name()));
        let checkpoints = Checkpoints::new(work.join(&run[..16]));
        let description = &mut opened.embedder.description;
        description.recipe =
            serde_json::from_str(&serde_json::to_string(&recipe).expect("a recipe is plain data"))
                .expect("it is JSON");
        (description.base, description.revision) = origin;
        Ok((Self { recipe, tuning, epochs, batch_size, learning_rate, checkpoints, runtime }, opened))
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
                    if self.tuning != Tuning::Frozen || epoch + 1 == self.epochs {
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
