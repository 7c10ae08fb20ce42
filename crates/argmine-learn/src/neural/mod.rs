//! Models built on an encoder.

mod contrastive;
mod embedder;
mod fine_tune;
mod network;
mod opened;
mod resume;
mod trainer;

pub(crate) use contrastive::contrast;
pub use embedder::Embedder;
pub(crate) use fine_tune::fine_tune;
pub(crate) use network::Network;
pub(crate) use opened::Opened;
