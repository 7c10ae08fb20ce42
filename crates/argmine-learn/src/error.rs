/// Why a model could not be loaded, trained or evaluated.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A model or an output file cannot be had, read or written.
    #[error(transparent)]
    Model(#[from] argmine_encoder::Error),
    /// The posts cannot be read.
    #[error(transparent)]
    Posts(#[from] argmine_posts::Error),
    /// The data, the settings and the model do not go together.
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    /// An error about the file at `path`.
    pub fn file(path: &std::path::Path, cause: impl std::fmt::Display) -> Self {
        argmine_encoder::Error::file(path, cause).into()
    }
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;
