//! Scoring models, files of predictions, and recipes side by side on the same folds.

mod bootstrap;
mod files;
mod metrics;
mod predictions;
mod scores;
mod study;
mod trials;

pub use bootstrap::Estimate;
pub(crate) use bootstrap::Resampler;
pub use metrics::{Calibration, Confusion};
pub use predictions::PredictionColumns;
pub use scores::{Evaluation, Scores};
pub use study::{Answer, Entry, Protocol, Study};
pub use trials::{Part, Trial};
