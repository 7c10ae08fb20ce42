//! Models that answer for each token: a tagger of entities, and a filler of masks.

use std::ops::Range;
use std::path::Path;

use crate::checkpoint::Checkpoint;
use crate::layer::Norm;
use crate::linear::Linear;
use crate::{Config, Encoder, Error, Family, Piece, Precision, Result, Tensor, Tokenizer, map_batches};

fn open(folder: &Path, precision: Precision) -> Result<(Checkpoint, Tokenizer, Encoder)> {
    let (config, checkpoint) = (Config::read(folder)?, Checkpoint::in_folder(folder)?);
    let tokenizer = Tokenizer::read(folder, &config)?;
    let encoder = Encoder::read(&checkpoint, config, precision)?;
    Ok((checkpoint, tokenizer, encoder))
}

/// A token classifier, such as a named-entity model.
pub struct Tagger {
    tokenizer: Tokenizer,
    encoder: Encoder,
    head: Linear,
}

impl Tagger {
    /// Reads the model in `folder`.
    pub fn read(folder: &Path, precision: Precision) -> Result<Self> {
        let (checkpoint, tokenizer, encoder) = open(folder, precision)?;
        if !encoder.config.is_for_tokens() {
            return Err(Error::file(
                folder,
                "this model does not tag tokens; use one such as dslim/bert-base-NER",
            ));
        }
        let shape = [encoder.config.labels.len(), encoder.config.width];
        let head = Linear::read(&checkpoint, &["classifier".into()], shape, Precision::F32)?;
        Ok(Self { tokenizer, encoder, head })
    }

    /// For each text, the bytes of each token whose likeliest tag is not `O`.
    pub fn entities(&self, texts: &[&str]) -> Vec<Vec<Range<usize>>> {
        let pieces: Vec<_> = texts.iter().map(|text| self.tokenizer.pieces(text)).collect();
        let assemble = |pieces: &Vec<Piece>| {
            self.tokenizer.assemble(pieces.iter().map(|piece| piece.id).collect(), None)
        };
        let tagged = map_batches(&pieces.iter().map(assemble).collect::<Vec<_>>(), |batch| {
            let logits = self.head.forward(&self.encoder.states(batch), None);
            let is_entity = |token| {
                let scored = self.encoder.config.labels.iter().zip(logits.row(token));
                scored.max_by(|one, other| one.1.total_cmp(other.1)).is_some_and(|best| best.0 != "O")
            };
            batch
                .spans()
                .map(|span| (span.start + 1..span.end - 1).map(is_entity).collect::<Vec<_>>())
                .collect()
        });
        let spans = |(pieces, tagged): (Vec<Piece>, Vec<bool>)| {
            pieces.into_iter().zip(tagged).filter(|pair| pair.1).map(|(piece, _)| piece.span).collect()
        };
        pieces.into_iter().zip(tagged).map(spans).collect()
    }
}

/// An encoder with its masked-language head.
pub struct MaskFiller {
    tokenizer: Tokenizer,
    mask: u32,
    encoder: Encoder,
    dense: Linear,
    norm: Norm,
    decoder: Linear,
}

impl MaskFiller {
    fn names(family: Family) -> [&'static str; 3] {
        match family {
            Family::Bert => {
                ["cls.predictions.transform.dense", "cls.predictions.transform.LayerNorm", "cls.predictions"]
            }
            Family::DistilBert => ["vocab_transform", "vocab_layer_norm", "vocab_projector"],
            Family::Roberta => ["lm_head.dense", "lm_head.layer_norm", "lm_head"],
        }
    }

    /// Whether the model in `folder` has a masked-language head.
    pub fn is_in(folder: &Path) -> Result<bool> {
        let [dense, ..] = Self::names(Config::read(folder)?.family);
        Ok(Checkpoint::in_folder(folder)?.shape(&format!("{dense}.weight")).is_some())
    }

    /// Reads the model in `folder`.
    pub fn read(folder: &Path, precision: Precision) -> Result<Self> {
        let (checkpoint, tokenizer, encoder) = open(folder, precision)?;
        let config = &encoder.config;
        let [dense, norm, decoder] = Self::names(config.family).map(String::from);
        let (Some(mask), Some(_)) = (tokenizer.mask(), checkpoint.shape(&format!("{dense}.weight"))) else {
            return Err(Error::file(
                folder,
                "this model has no masked-language head; use a pre-trained one such as FacebookAI/roberta-base",
            ));
        };
        let dense = Linear::read(&checkpoint, &[dense], [config.width; 2], precision)?;
        let norm = Norm::read(&checkpoint, norm, config)?;
        let bias = Tensor::read(&checkpoint, &[decoder], "bias", &[config.vocabulary])?;
        let decoder = Linear::new(encoder.word_vectors().clone(), Some(bias), precision);
        Ok(Self { tokenizer, mask, encoder, dense, norm, decoder })
    }

    /// Each text is given as the stretches around its gaps. For each gap, the words among its `count` likeliest
    /// tokens, with their logits. A gap past the model's limit has none.
    pub fn candidates(&self, texts: &[&[String]], count: usize) -> Vec<Vec<Vec<(String, f32)>>> {
        let sequence = |stretches: &&[String]| {
            // A mask that a post itself spells out is no gap.
            let ids = |stretch: &String| {
                self.tokenizer
                    .pieces(stretch.trim_end())
                    .into_iter()
                    .map(|piece| piece.id)
                    .filter(|&id| id != self.mask)
                    .collect()
            };
            self.tokenizer.assemble(stretches.iter().map(ids).collect::<Vec<Vec<_>>>().join(&self.mask), None)
        };
        let mut found = map_batches(&texts.iter().map(sequence).collect::<Vec<_>>(), |batch| {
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
                let likelier = |one: &(u32, f32), other: &(u32, f32)| {
                    other.1.total_cmp(&one.1).then(one.0.cmp(&other.0))
                };
                let count = count.min(scored.len() - 1);
                let best = scored.select_nth_unstable_by(count, likelier).0;
                best.sort_by(likelier);
                let unspaced = best.iter().take(5).all(|&(id, _)| self.tokenizer.is_unspaced(id));
                best.iter()
                    .filter_map(|&(id, logit)| Some((self.tokenizer.word(id, unspaced)?, logit)))
                    .collect()
            };
            batch
                .spans()
                .map(|span| (0..masked.len()).filter(|&row| span.contains(&masked[row])).map(best).collect())
                .collect()
        });
        found
            .iter_mut()
            .zip(texts)
            .for_each(|(gaps, stretches)| gaps.resize(stretches.len() - 1, Vec::new()));
        found
    }
}
