//! An encoder with a head; or, global-local, three encoders whose vectors are joined under one head.

use std::borrow::Cow;
use std::path::Path;

use argmine_encoder::checkpoint::{self, Number};
use argmine_encoder::{Batch, Encoder, Head, Matrix, Module, Precision, Tensor, Tokens, map_batches};

use super::{Embedder, Opened};
use crate::{Error, Query, Result, Runtime};

pub(super) const LOCAL_FILES: [&str; 2] = ["first-half.safetensors", "second-half.safetensors"];

pub(crate) struct Network {
    pub embedder: Embedder,
    /// None, or the encoders of a post's two halves.
    pub locals: Vec<Encoder>,
    pub head: Head,
}

impl Network {
    pub fn read(opened: Opened, name: &str) -> Result<Self> {
        let head = opened.read_head()?.ok_or_else(|| {
            Error::Invalid(format!(
                "`{name}` has no head for classifying sequences; train one with `argmine train --base {name}`"
            ))
        })?;
        Ok(Self { embedder: opened.embedder, locals: opened.locals, head })
    }

    pub fn encoders(&self) -> impl Iterator<Item = &Encoder> {
        [&self.embedder.encoder].into_iter().chain(&self.locals)
    }

    pub fn encoders_mut(&mut self) -> impl Iterator<Item = &mut Encoder> {
        [&mut self.embedder.encoder].into_iter().chain(&mut self.locals)
    }

    pub fn set_precision(&mut self, precision: Precision) {
        self.encoders_mut().for_each(|encoder| encoder.set_precision(precision));
    }

    /// What each encoder reads of the posts.
    pub fn views<'a>(&self, tokens: &'a [Tokens]) -> Vec<Cow<'a, [Tokens]>> {
        let half = |half: usize| tokens.iter().map(|tokens| tokens.halves()[half].clone()).collect();
        [tokens.into()].into_iter().chain((0..self.locals.len()).map(half)).collect()
    }

    /// What the head reads, a row for each post; with a seed, under the encoders' dropout.
    pub fn vectors(&self, tokens: &[Tokens], seed: Option<u64>) -> Matrix {
        let (width, pooling) = (self.embedder.width(), &self.embedder.pooling);
        let embed = |(encoder, view): (&Encoder, Cow<[Tokens]>)| {
            let vectors = |batch: &Batch| match seed {
                Some(seed) => encoder.embed_with_dropout(batch, pooling, seed),
                None => encoder.embed(batch, pooling),
            };
            Matrix::from_slice(&map_batches(&view, |batch| vectors(batch).to_vec()), width)
        };
        Matrix::side_by_side(&self.encoders().zip(self.views(tokens)).map(embed).collect::<Vec<_>>())
    }

    pub fn logits(&self, queries: &[Query]) -> Vec<(Vec<f32>, bool)> {
        let tokens = self.embedder.tokenize(queries);
        self.logits_of(&tokens).into_iter().zip(tokens.iter().map(|tokens| tokens.cut)).collect()
    }

    pub fn logits_of(&self, tokens: &[Tokens]) -> Vec<Vec<f32>> {
        const POSTS_AT_ONCE: usize = 4096;
        tokens
            .chunks(POSTS_AT_ONCE)
            .flat_map(|tokens| self.head.logits(self.vectors(tokens, None)).to_rows())
            .collect()
    }

    /// Ends training. The temperature goes into the last layer, so that other programs get it too.
    pub fn finish(&mut self, temperature: f32, runtime: &Runtime) {
        self.head.divide_logits(temperature);
        self.set_trainable(false);
        self.set_precision(runtime.inference());
    }

    pub fn save(&self, folder: &Path, labels: &[String]) -> Result<()> {
        for (encoder, file) in self.locals.iter().zip(LOCAL_FILES) {
            checkpoint::write(&folder.join(file), &encoder.named(), Number::F32, &[])?;
        }
        self.embedder.save_weights(folder, Some((&self.head, labels)))
    }
}

impl Opened {
    /// The width of what a head reads.
    pub fn width(&self) -> usize {
        self.embedder.width() * (1 + self.locals.len())
    }

    /// The model's own head, if it is a sequence classifier.
    pub fn read_head(&self) -> Result<Option<Head>> {
        let (description, family) = (&self.embedder.description, self.embedder.encoder.config.family);
        let sizes = [&[self.width()], &description.hidden[..], &[description.labels.len()]].concat();
        let present =
            Head::is_in(&self.head, family, &sizes) && !self.embedder.encoder.config.is_for_tokens();
        Ok(present.then(|| Head::read(&self.head, family, &sizes)).transpose()?)
    }
}

impl Module for Network {
    fn tensors(&self) -> Vec<&Tensor> {
        self.encoders().flat_map(Encoder::tensors).chain(self.head.tensors()).collect()
    }

    fn tensors_mut(&mut self) -> Vec<&mut Tensor> {
        let encoders = [&mut self.embedder.encoder].into_iter().chain(&mut self.locals);
        encoders.flat_map(Encoder::tensors_mut).chain(self.head.tensors_mut()).collect()
    }

    fn refresh(&mut self) {
        self.encoders_mut().for_each(Encoder::refresh);
        self.head.refresh();
    }
}
