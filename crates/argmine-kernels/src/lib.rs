//! Numerics for a transformer encoder over flat buffers, each forward pass beside its backward pass.
//!
//! This is the only argmine crate with `unsafe`. Instructions are chosen at run time ([`Isa`]). Work is
//! spread over rayon's pool in a way that never changes the order of a sum, so results do not depend on
//! the number of threads.
#![allow(unsafe_code)]

mod activation;
mod adamw;
mod attention;
mod buffer;
mod dropout;
mod isa;
mod lanes;
mod matrix;
mod norm;
mod product;
mod threads;
mod transpose;

pub use activation::Activation;
pub use adamw::{AdamW, sum_of_squares};
pub use attention::Attention;
pub use buffer::zeros;
pub use dropout::Dropout;
pub use isa::Isa;
pub use matrix::{Matrix, View, are_finite, dot};
pub use norm::LayerNorm;
pub use product::{Onto, Packed, Precision};
pub use threads::start_threads;
