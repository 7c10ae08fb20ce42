//! `argmine claims`.

use anyhow::Result;
use argmine_debate::claims::hashtags;
use clap::Args;

use super::input::{Input, gather};
use super::records::{Formatting, record};
use super::say;

/// Lists the hashtags that make a claim, such as #BanCarsDowntown
///
/// Example: argmine claims posts.csv
#[derive(Args)]
pub struct Claims {
    #[command(flatten)]
    input: Input,
    /// List the other hashtags too
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    formatting: Formatting,
}

impl Claims {
    pub fn run(self) -> Result<()> {
        let posts = gather(&self.input.paths, &self.input.options([]))?.0;
        let mut found = hashtags(&posts.iter().map(|post| &*post.text).collect::<Vec<_>>());
        let total = found.len();
        found.retain(|tag| self.all || tag.is_claim);
        if found.is_empty() {
            say(format!("None of the {total} hashtags makes a claim."));
        }
        let mut records = self.formatting.open()?;
        records.write(found.iter().map(record))?;
        Ok(records.finish()?)
    }
}
