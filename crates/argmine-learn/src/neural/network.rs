//! An encoder with a head.

use std::path::Path;

use argmine_encoder::{Head, Module, Tensor, Tokens, map_batches};

use super::{Embedder, Opened};
use crate::{Error, Query, Result, Runtime};

pub(crate) struct Network {
    pub embedder: Embedder,
    pub head: Head,
}

impl Network {
    pub fn read(mut opened: Opened, name: &str) -> Result<Self> {
        let head = opened.read_head()?.ok_or_else(|| {
            Error::Invalid(format!(
                "`{name}` has no head for classifying sequences; train one with `argmine train --base {name}`"
            ))
        })?;
        Ok(Self { embedder: opened.embedder, head })
    }

    pub fn logits(&self, queries: &[Query]) -> Vec<(Vec<f32>, bool)> {
        let tokens = self.embedder.tokenize(queries);
        self.logits_of(&tokens).into_iter().zip(tokens.iter().map(|tokens| tokens.cut)).collect()
    }

    pub fn logits_of(&self, tokens: &[Tokens]) -> Vec<Vec<f32>> {
        map_batches(tokens, |batch| {
            let logits = self.head.logits(self.embedder.encoder.embed(batch, &self.embedder.pooling));
            logits.chunks(logits.cols()).map(Vec::from).collect()
        })
    }

    /// Ends training. The temperature goes into the last layer, so that other programs get it too.
    pub fn finish(&mut self, temperature: f32, runtime: &Runtime) {
        for tensor in self.head.tensors_mut().into_iter().rev().take(2) {
            tensor.values.iter_mut().for_each(|value| *value /= temperature);
        }
        self.head.refresh();
        self.set_trainable(false);
        self.embedder.encoder.set_precision(runtime.inference());
    }

    pub fn save(&self, folder: &Path, labels: &[String]) -> Result<()> {
        self.embedder.save_weights(folder, Some((&self.head, labels)))
    }
}

impl Opened {
    /// The model's own head, if it is a sequence classifier.
    pub fn read_head(&mut self) -> Result<Option<Head>> {
        let (description, family) = (&self.embedder.description, self.embedder.encoder.config.family);
        let sizes = [&[self.embedder.width()], &description.hidden[..], &[description.labels.len()]].concat();
        let present =
            Head::is_in(&self.head, family, &sizes) && !self.embedder.encoder.config.is_for_tokens();
        Ok(present.then(|| Head::read(&mut self.head, family, &sizes)).transpose()?)
    }
}

impl Module for Network {
    fn tensors(&self) -> Vec<&Tensor> {
        self.embedder.encoder.tensors().into_iter().chain(self.head.tensors()).collect()
    }

    fn tensors_mut(&mut self) -> Vec<&mut Tensor> {
        self.embedder.encoder.tensors_mut().into_iter().chain(self.head.tensors_mut()).collect()
    }

    fn refresh(&mut self) {
        self.embedder.encoder.refresh();
        self.head.refresh();
    }
}
