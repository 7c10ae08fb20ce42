//! Opening a recipe's base for training, and filling in the recipe's defaults to suit it.

use argmine_encoder::checkpoint::Checkpoint;
use argmine_encoder::{Module, Precision};

use super::trainer::{LOW_RANK, Plan};
use super::{Embedder, Opened};
use crate::work::Work;
use crate::{Recipe, Result, Runtime, Tuning, seeded};

/// Opens the base and makes its weights trainable. `data` stands for all that training will see.
pub(super) fn start<'a>(
    recipe: &Recipe,
    posts: usize,
    data: &str,
    work: Work,
    runtime: &'a Runtime,
) -> Result<(Plan<'a>, Opened)> {
    let tuning = recipe.tuning.unwrap_or(Tuning::Full);
    // A head over a frozen encoder learns from the very vectors that it will be given.
    let precision = if tuning == Tuning::Frozen { runtime.inference() } else { runtime.training() };
    let mut opened = Opened::base_of(recipe, precision, runtime)?;
    opened.locals.truncate(if recipe.global_local { 2 } else { 0 });
    while recipe.global_local && opened.locals.len() < 2 {
        opened.locals.push(Opened::base_of(recipe, precision, runtime)?.embedder.encoder);
    }
    let filled = filled(recipe, tuning, posts, &opened);
    opened.embedder = opened.embedder.pooled(filled.pooling.clone().unwrap_or_default())?;
    let Embedder { encoder, description, tokenizer, .. } = &mut opened.embedder;
    tokenizer.max_tokens = filled.max_tokens.unwrap_or(tokenizer.max_tokens);
    // Training an adapter further leaves one adapter, over the same base as before.
    let adapter = opened.adapter.as_ref().filter(|_| tuning == Tuning::Lora && !recipe.global_local);
    let mut random = seeded(recipe.seed, LOW_RANK);
    for encoder in [encoder].into_iter().chain(&mut opened.locals) {
        if let Some(rate) = recipe.dropout {
            (encoder.config.dropout, encoder.config.attention_dropout) = (rate, rate);
        }
        encoder.config.independent_labels = false;
        if runtime.precision == Some(Precision::Int8) {
            encoder.quantise_backward();
        }
        encoder.set_trainable(tuning == Tuning::Full);
        match adapter {
            Some(adapter) => encoder.reopen_adapter(&Checkpoint::open(adapter)?)?,
            None if tuning == Tuning::Lora => encoder.add_low_rank(recipe.rank, &mut random),
            None => {}
        }
    }
    if adapter.is_none() {
        (description.base, description.revision) = (Some(opened.name.clone()), opened.revision.clone());
    }
    (description.recipe, description.max_tokens) = (filled.to_json(), filled.max_tokens);
    Ok((Plan::new(filled, &(data, &opened.embedder.fingerprint), work, runtime), opened))
}

fn filled(recipe: &Recipe, tuning: Tuning, posts: usize, base: &Opened) -> Recipe {
    let (config, adapting) = (&base.embedder.encoder.config, base.name.starts_with("built-in:"));
    let batch_size = recipe.batch_size.unwrap_or(if posts < 1000 { 16 } else { 32 });
    let epochs = match tuning {
        Tuning::Frozen => (1000 * batch_size).div_ceil(posts).clamp(10, 100),
        _ if adapting => (4500 / posts).clamp(2, 5),
        _ => (200 * batch_size).div_ceil(posts).clamp(3, 20),
    };
    let learning_rate = match tuning {
        Tuning::Frozen => 2e-3,
        Tuning::Lora => 5e-4,
        Tuning::Full if config.width <= 384 => 1e-4,
        Tuning::Full if adapting => 4e-5,
        Tuning::Full => 3e-5,
    };
    Recipe {
        base: Some(base.name.clone()),
        tuning: Some(tuning),
        pooling: recipe.pooling.clone().or(Some(base.embedder.pooling.clone())),
        epochs: recipe.epochs.or(Some(epochs)),
        learning_rate: recipe.learning_rate.or(Some(learning_rate)),
        batch_size: Some(batch_size),
        class_weights: recipe.class_weights.or(Some(adapting)),
        dropout: recipe.dropout.or(Some(config.dropout)),
        max_tokens: recipe
            .max_tokens
            .or(base.embedder.description.max_tokens)
            .map(|most| most.min(config.max_tokens())),
        ..recipe.clone()
    }
}
