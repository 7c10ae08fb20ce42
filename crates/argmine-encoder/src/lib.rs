//! BERT-family encoders: checkpoints, the hub, tokenizers, pooling, gradients and the optimiser.
//!
//! One [`Encoder`] serves BERT, DistilBERT, MiniLM, RoBERTa, XLM-R and BERTweet, in every precision, for
//! training and for inference. A [`Batch`] is sequences laid end to end: nothing is ever padded.

mod batch;
pub mod checkpoint;
mod config;
mod encoder;
mod error;
pub mod files;
mod head;
pub mod hub;
mod layer;
mod linear;
mod optimiser;
mod pooling;
mod tensor;
mod token_heads;
mod tokenizer;

pub use argmine_kernels::{
    Activation, Dropout, Isa, Matrix, Packed, Precision, View, are_finite, dot, start_threads,
};
pub use batch::{Batch, map_batches};
pub use config::{Config, Family};
pub use encoder::{Encoder, Tape};
pub use error::{Error, Result};
pub use head::{Head, HeadTape};
pub use linear::Linear;
pub use optimiser::Optimiser;
pub use pooling::{Combine, Pooling, TokenPooling};
pub use tensor::{Module, Tensor};
pub use token_heads::{MaskFiller, Tagger};
pub use tokenizer::{Piece, Tokenizer, Tokens};

/// The seeded generator behind everything random in argmine. Its stream is the same on every platform.
pub type Random = rand_chacha::ChaCha8Rng;
