//! An encoder with its tokenizer and pooling: posts in, vectors out.

use std::path::Path;

use argmine_encoder::checkpoint::{self, Named, Number};
use argmine_encoder::files::write_json;
use argmine_encoder::{Encoder, Module, Pooling, Tensor, TokenPooling, Tokenizer, Tokens, map_batches};
use argmine_posts::Form;
use rayon::prelude::*;
use serde_json::json;

use super::Opened;
use crate::{Dataset, Description, Error, Query, Result, Runtime, digest};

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
        embedder.pooled(pooling)
    }

    pub(crate) fn pooled(mut self, pooling: Pooling) -> Result<Self> {
        if !pooling.fits(self.encoder.config.layers) {
            let layers = self.encoder.config.layers;
            return Err(Error::Invalid(format!(
                "the recipe must pool one or more of the encoder's {layers} layers: from 1 up, or from -1 down"
            )));
        }
        self.description.pooling = Some(pooling.clone());
        Ok(Self { fingerprint: digest(&(&self.fingerprint, &pooling)), pooling, ..self })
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
        map_batches(tokens, |batch| self.encoder.embed(batch, &self.pooling).to_rows())
    }

    pub(crate) fn tokenize(&self, queries: &[Query]) -> Vec<Tokens> {
        tokenize(&self.tokenizer, self.description.normalising, queries)
    }

    /// Writes the model to `folder`.
    pub fn save(&self, folder: &Path) -> Result<()> {
        self.save_weights(folder, None)?;
        self.save_modules(folder)?;
        self.description.save(folder)
    }

    /// What makes sentence-transformers pool and cut as this model does. It knows only the last layer.
    fn save_modules(&self, folder: &Path) -> Result<()> {
        let module = |index: usize, path, kind| json!({ "idx": index, "name": index.to_string(), "path": path, "type": format!("sentence_transformers.models.{kind}") });
        let pooling = json!({
            "word_embedding_dimension": self.encoder.config.width,
            "pooling_mode_cls_token": self.pooling.tokens == TokenPooling::Cls,
            "pooling_mode_mean_tokens": self.pooling.tokens == TokenPooling::Mean,
        });
        write_json(
            &folder.join("modules.json"),
            &[module(0, "", "Transformer"), module(1, "1_Pooling", "Pooling")],
        )?;
        write_json(&folder.join("1_Pooling/config.json"), &pooling)?;
        Ok(write_json(
            &folder.join("sentence_bert_config.json"),
            &json!({ "max_seq_length": self.tokenizer.max_tokens }),
        )?)
    }

    /// Ends training on `data`, after which the model describes itself as an embedding model.
    pub(crate) fn finished(mut self, data: &Dataset, runtime: &Runtime) -> Self {
        self.adapter.extend(self.encoder.merge_low_rank());
        self.encoder.set_trainable(false);
        self.encoder.set_precision(runtime.inference());
        let Description { normalising, base, revision, recipe, max_tokens, .. } = self.description;
        self.description = Description {
            normalising,
            base,
            revision,
            recipe,
            max_tokens,
            training_posts: data.examples.len(),
            data_hash: Some(digest(data)),
            pooling: Some(self.pooling.clone()),
            ..Description::default()
        };
        Self { fingerprint: digest(&self.description), ..self }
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

pub(super) fn tokenize(tokenizer: &Tokenizer, form: Form, queries: &[Query]) -> Vec<Tokens> {
    let tokenize = |query: &Query| {
        let text = &query.text[..query.text.floor_char_boundary(MAX_BYTES)];
        let mut tokens = tokenizer.encode(&form.apply(text, query.claim).text, query.claim);
        tokens.cut |= text.len() < query.text.len();
        tokens
    };
    queries.par_iter().map(tokenize).collect()
}
