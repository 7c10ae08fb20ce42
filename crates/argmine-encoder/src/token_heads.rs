//! Models that answer for each token: a tagger of entities, and a filler of masks.

use std::path::Path;

use crate::checkpoint::Checkpoint;
use crate::layer::Norm;
use crate::linear::Linear;
use crate::{Config, Encoder, Error, Family, Precision, Result, Tensor, Tokenizer, Tokens, map_batches};

fn open(folder: &Path, precision: Precision) -> Result<(Checkpoint, Tokenizer, Encoder)> {
    let (config, mut checkpoint) = (Config::read(folder)?, Checkpoint::in_folder(folder)?);
    let tokenizer = Tokenizer::read(folder, &config)?;
    let encoder = Encoder::read(&mut checkpoint, config, precision)?;
    Ok((checkpoint, tokenizer, encoder))
}

/// A token classifier, such as a named-entity model.
pub struct Tagger {
    /// Its tokenizer.
    pub tokenizer: Tokenizer,
    encoder: Encoder,
    head: Linear,
}

impl Tagger {
    /// Reads the model in `folder`.
    pub fn read(folder: &Path, precision: Precision) -> Result<Self> {
        let (mut checkpoint, tokenizer, encoder) = open(folder, precision)?;
        let shape = [encoder.config.labels.len(), encoder.config.width];
        let head = Linear::read(&mut checkpoint, &["classifier".into()], shape, Precision::F32)?;
        Ok(Self { tokenizer, encoder, head })
    }

    /// The likeliest tag of every token of every sequence, special tokens included.
    pub fn tag(&self, sequences: &[Tokens]) -> Vec<Vec<&str>> {
        map_batches(sequences, |batch| {
            let logits = self.head.forward(&self.encoder.states(batch), None);
            let tag = |token| {
                let scored = self.encoder.config.labels.iter().zip(logits.row(token));
                scored.max_by(|a, b| a.1.total_cmp(b.1)).map_or("", |best| best.0)
            };
            batch.spans().map(|span| span.map(tag).collect()).collect()
        })
    }
}

/// An encoder with its masked-language head.
pub struct MaskFiller {
    /// Its tokenizer.
    pub tokenizer: Tokenizer,
    /// The id of the mask token.
    pub mask: u32,
    encoder: Encoder,
    dense: Linear,
    norm: Norm,
    decoder: Linear,
}

impl MaskFiller {
    /// Reads the model in `folder`.
    pub fn read(folder: &Path, precision: Precision) -> Result<Self> {
        let (mut checkpoint, tokenizer, encoder) = open(folder, precision)?;
        let config = &encoder.config;
        let [dense, norm, decoder] = match config.family {
            Family::Bert => {
                ["cls.predictions.transform.dense", "cls.predictions.transform.LayerNorm", "cls.predictions"]
            }
            Family::DistilBert => ["vocab_transform", "vocab_layer_norm", "vocab_projector"],
            Family::Roberta => ["lm_head.dense", "lm_head.layer_norm", "lm_head"],
        }
        .map(String::from);
        let (Some(mask), Some(_)) = (tokenizer.mask(), checkpoint.shape(&format!("{dense}.weight"))) else {
            return Err(Error::file(
                folder,
                "this model has no masked-language head; use a pre-trained one such as FacebookAI/roberta-base",
            ));
        };
        let dense = Linear::read(&mut checkpoint, &[dense], [config.width; 2], precision)?;
        let norm = Norm::read(&mut checkpoint, norm, config)?;
        let bias = Tensor::read(&mut checkpoint, &[decoder], "bias", &[config.vocabulary])?;
        let decoder = Linear::new(encoder.word_vectors().clone(), Some(bias), precision);
        Ok(Self { tokenizer, mask, encoder, dense, norm, decoder })
    }

    /// The `count` likeliest tokens, with their logits, for each mask of each sequence.
    pub fn candidates(&self, sequences: &[Tokens], count: usize) -> Vec<Vec<Vec<(u32, f32)>>> {
        map_batches(sequences, |batch| {
            let masked: Vec<_> =
                (0..batch.ids.len()).filter(|&token| batch.ids[token] == self.mask).collect();
            if masked.is_empty() {
                return batch.spans().map(|_| Vec::new()).collect();
            }
            let hidden = self.dense.forward(&self.encoder.states(batch).gather(&masked), None);
            let hidden =
                self.norm.kernel().forward(&mut self.encoder.config.activation.forward(&hidden), None);
            let logits = self.decoder.forward(&hidden, None);
            let best = |row| {
                let mut scored: Vec<_> = (0..).zip(logits.row(row).iter().copied()).collect();
                let likelier = |a: &(u32, f32), b: &(u32, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
                let count = count.min(scored.len() - 1);
                let best = scored.select_nth_unstable_by(count, likelier).0;
                best.sort_by(likelier);
                best.to_vec()
            };
            batch
                .spans()
                .map(|span| (0..masked.len()).filter(|&row| span.contains(&masked[row])).map(best).collect())
                .collect()
        })
    }
}
