//! Mines the claims and reasons of a debate from social posts.
//!
//! ```no_run
//! use argmine::{Debate, Options, Posts, Settings};
//!
//! # fn main() -> argmine::Result<()> {
//! let mut reader = Posts::open(&["posts.csv".into()], &Options::default(), |broken| eprintln!("{broken}"));
//! let posts = reader.by_ref().collect::<Result<_, _>>()?;
//! let settings = Settings { claims: vec!["Cars should be banned from the city centre.".into()], ..Settings::default() };
//! let debate = Debate::mine(posts, reader.totals().clone(), settings, "work".as_ref(), &argmine::runtime())?;
//! debate.write("out".as_ref())?;
//! # Ok(()) }
//! ```

#[doc(hidden)]
pub mod cli;
mod server;

pub use argmine_debate::{Debate, REASONS, ROLES, STANCE, Settings, Summary, claims, reasons, runtime};
pub use argmine_encoder::{Precision, TokenPooling};
pub use argmine_learn::{
    Classifier, Columns, Dataset, Embedder, Error, Prediction, Query, Recipe, Result, Runtime, evaluate,
};
pub use argmine_posts::{Form, Options, Post, Posts, Totals};
