//! Models that learn by gradient descent.

mod cnn;
mod contrastive;
mod cross_entropy;
mod embedder;
mod fine_tune;
mod network;
mod opened;
mod resume;
mod start;
mod trainer;
mod word_vectors;

pub(crate) use cnn::Cnn;
pub(crate) use contrastive::{Contrast, contrast};
pub use embedder::Embedder;
pub(crate) use fine_tune::fine_tune;
pub(crate) use network::Network;
pub(crate) use opened::Opened;
