//! Scoring models, files of predictions, and recipes side by side on the same folds.

mod bootstrap;
mod metrics;
mod predictions;
mod scores;
mod study;
mod trials;

pub use metrics::{Calibration, Confusion};
pub use predictions::PredictionColumns;
pub use scores::{Estimate, Evaluation, Scores};
pub use study::{Answer, Entry, Protocol, Study};
pub use trials::{Part, Trial};
