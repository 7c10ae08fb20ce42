//! Social posts: reading them from exports, normalising their text, and finding hashtags and copies.
//!
//! This crate knows no models.

pub mod claim;
pub mod copies;
pub mod filters;
pub mod hashtags;
pub mod language;
mod normalise;
mod post;
mod read;
mod spreadsheet;
pub mod words;

pub use normalise::{Aligned, Form, mask_people, private_spans, without_links};
pub use post::{Error, Place, Post, Result, cell_text, simple_name};
pub use read::{DateOrder, Note, Options, Posts, Totals};
pub use spreadsheet::Spreadsheet;
