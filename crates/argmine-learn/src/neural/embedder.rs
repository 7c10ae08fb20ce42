//! An encoder with its tokenizer and pooling: posts in, vectors out.

use std::path::Path;

use argmine_encoder::checkpoint::{self, Named, Number};
use argmine_encoder::files::write_json;
use argmine_encoder::{Encoder, Module, Pooling, Tensor, TokenPooling, Tokenizer, Tokens, map_batches};
use rayon::prelude::*;

use super::Opened;
use crate::{Description, Query, Result, Runtime};

/// No model reads further into a post than this, so the rest need not be normalised.
const MAX_BYTES: usize = 20_000;

/// A model that turns posts into vectors.
pub struct Embedder {
    /// What it is.
    pub description: Description,
    /// The same for two models only if they give the same vectors.
    pub fingerprint: String,
    pub(crate) tokenizer: Tokenizer,
    pub(crate) encoder: Encoder,
    pub(crate) pooling: Pooling,
    /// After LoRA, the corrections that the weights now include.
    pub(crate) adapter: Vec<Tensor>,
}

impl Embedder {
    /// Loads any encoder. Unless `tokens` says otherwise, it pools as it was trained to, or else by the mean.
    pub fn load(model: &str, tokens: Option<TokenPooling>, runtime: &Runtime) -> Result<Self> {
        let embedder = Opened::new(model, runtime.inference(), runtime)?.embedder;
        let pooling = tokens
            .map(Pooling::from)
            .or(embedder.description.pooling.clone())
            .unwrap_or(TokenPooling::Mean.into());
        Ok(Self { fingerprint: crate::digest(&(&embedder.fingerprint, &pooling)), pooling, ..embedder })
    }

    /// The length of a vector.
    pub fn width(&self) -> usize {
        self.pooling.width(self.encoder.config.width)
    }

    /// The vector of each text, and whether the text was cut to the model's limit.
    pub fn embed(&self, texts: &[impl AsRef<str>]) -> Vec<(Vec<f32>, bool)> {
        let tokens = self.tokenize(&texts.iter().map(|text| text.as_ref().into()).collect::<Vec<_>>());
        self.vectors(&tokens).into_iter().zip(tokens.iter().map(|tokens| tokens.cut)).collect()
    }

    pub(crate) fn vectors(&self, tokens: &[Tokens]) -> Vec<Vec<f32>> {
        map_batches(tokens, |batch| {
            self.encoder.embed(batch, &self.pooling).chunks(self.width()).map(Vec::from).collect()
        })
    }

    pub(crate) fn tokenize(&self, queries: &[Query]) -> Vec<Tokens> {
        let tokenize = |query: &Query| {
            let text = &query.text[..query.text.floor_char_boundary(MAX_BYTES)];
            let mut tokens = self
                .tokenizer
                .encode(&self.description.normalising.apply(text, query.claim).text, query.claim);
            tokens.cut |= text.len() < query.text.len();
            tokens
        };
        queries.par_iter().map(tokenize).collect()
    }

    /// Writes the model to `folder`.
    pub fn save(&self, folder: &Path) -> Result<()> {
        self.save_weights(folder, None)?;
        self.description.save(folder)
    }

    pub(crate) fn save_weights(&self, folder: &Path, head: Option<(&dyn Module, &[String])>) -> Result<()> {
        let head_weights = || head.into_iter().flat_map(|(head, _)| head.named());
        let mut weights: Vec<Named> = self.encoder.named().into_iter().chain(head_weights()).collect();
        if head.is_none() {
            let prefix = self.encoder.config.family.prefix();
            weights.iter_mut().for_each(|weight| weight.name = weight.name.replacen(prefix, "", 1));
        }
        checkpoint::write(&folder.join("model.safetensors"), &weights, Number::F32, &[])?;
        if !self.adapter.is_empty() {
            let corrections = self.adapter.iter().flat_map(|tensor| tensor.parts(&tensor.values));
            let adapter: Vec<_> = corrections.chain(head_weights()).collect();
            checkpoint::write(&folder.join("adapter.safetensors"), &adapter, Number::F16, &[])?;
        }
        write_json(
            &folder.join("config.json"),
            &self.encoder.config.to_json(head.map(|(_, labels)| labels)),
        )?;
        Ok(self.tokenizer.save(folder)?)
    }
}
