//! `argmine read`.

use anyhow::Result;
use argmine_posts::{Form, Post};
use clap::{Args, ValueEnum};

use super::input::{Input, stream};
use super::records::Formatting;

/// Prints the posts of an export as argmine reads them
///
/// Example: argmine read twitter-archive.zip --format csv > posts.csv
#[derive(Args)]
pub struct Read {
    #[command(flatten)]
    input: Input,
    /// Print each text in the form that a model reads
    #[arg(long, value_name = "FORM", num_args = 0..=1, require_equals = true, default_missing_value = "social")]
    normalised: Option<Normalised>,
    #[command(flatten)]
    formatting: Formatting,
}

#[derive(Clone, Copy, ValueEnum)]
enum Normalised {
    Social,
    Bertweet,
}

impl Read {
    pub fn run(self) -> Result<()> {
        let mut records = self.formatting.open()?;
        let row = |mut post: Post| {
            post.text = match self.normalised {
                None => post.text,
                Some(Normalised::Social) => Form::Social.apply(&post.text, None).text,
                Some(Normalised::Bertweet) => Form::Bertweet.apply(&post.text, None).text,
            };
            let mut record = post.record();
            post.carry_columns(&mut record);
            record
        };
        stream(&self.input.paths, &self.input.options([]), |posts| {
            Ok(records.write(posts.into_iter().map(row))?)
        })?;
        Ok(records.finish()?)
    }
}
