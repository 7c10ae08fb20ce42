use std::fmt::Display;
use std::path::{Path, PathBuf};

/// Why a model could not be fetched, read or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file is missing, damaged, of a kind that is not supported, or cannot be written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A model is neither a folder nor to be had from the hub.
    #[error("cannot get the model `{name}`: {cause}")]
    Hub {
        /// The name asked for.
        name: String,
        /// What went wrong, and what to do.
        cause: String,
    },
}

impl Error {
    /// An error about the file at `path`.
    pub fn file(path: &Path, cause: impl Display) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;
