//! Mines the claims and reasons of a debate from social posts, and trains classifiers of posts.
//!
//! | to | use |
//! |---|---|
//! | Read an export | [`Posts`] |
//! | Mine a debate | [`Debate`]; or [`project::Project`] for a folder with labels, edits and corrected shares |
//! | Label, embed or explain posts | [`Classifier`], [`Embedder`] |
//! | Train and compare models | [`Recipe`], [`Dataset`], [`evaluate`] |
//!
//! Whatever runs a model takes a [`Runtime`]. The one from [`runtime`] knows the built-in models.
//!
//! # Training, predicting and explaining
//! ```
//! use argmine::{Dataset, Example, Recipe};
//!
//! # fn main() -> argmine::Result<()> {
//! let rows = [("for", "cleaner air for all"), ("for", "safer and cleaner streets"), ("against", "shops will close")];
//! let example = |(label, text): (&str, &str)| (label.into(), Example { text: text.into(), ..Example::default() });
//! let data = Dataset::from_labelled(rows.map(example).into());
//! # let work = tempfile::tempdir().unwrap();
//! let model = Recipe::named("svm")?.fit(&data, None, work.path(), &argmine::runtime())?;
//!
//! let post = "the shops are worried";
//! let label = model.predict(&[post.into()])[0].label();
//! assert_eq!(model.labels()[label], "against");
//! let why = model.explain(post.into(), argmine::explain::SAMPLES);
//! let strongest = why.words.iter().max_by(|one, other| one.values[label].total_cmp(&other.values[label])).unwrap();
//! assert_eq!(&post[strongest.span.clone()], "shops");
//! # Ok(()) }
//! ```
//!
//! # Reading an export, and finding its claims
//! ```
//! use argmine::{Options, Post, Posts};
//!
//! # fn main() -> argmine::Result<()> {
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("posts.csv");
//! std::fs::write(&path, "id,text\n1,Fares are too high #scrapthefee\n").unwrap();
//! let reader = Posts::open(&[path], &Options::default(), |broken| eprintln!("{broken}"));
//! let posts: Vec<Post> = reader.collect::<Result<_, _>>()?;
//! assert_eq!(argmine::claims::discover(&posts)[0].claim.as_deref(), Some("We should scrap the fee."));
//! # Ok(()) }
//! ```
//!
//! # Mining
//! The first run downloads the built-in models' encoders, so this example is compiled and not run.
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

pub use argmine_debate::{
    Debate, REASONS, ROLES, STANCE, Settings, Share, Summary, answers, claims, project, reasons, runtime,
};
pub use argmine_encoder::{Precision, TokenPooling};
pub use argmine_learn::{
    Classifier, Columns, Dataset, Embedder, Error, Example, Output, Prediction, Query, Recipe, Result, Rule,
    Runtime, Stance, Watcher, evaluate, explain,
};
pub use argmine_posts::{Form, Options, Post, Posts, Totals};
