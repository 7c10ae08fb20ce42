//! `argmine claims`.

use anyhow::{Result, ensure};
use argmine_debate::claims::discover;
use clap::{Args, ValueEnum};

use super::input::{Input, gather};
use super::records::{Formatting, record};
use super::say;

/// Lists the hashtags that make a claim, such as #BanCarsDowntown or #scrapthefee, each as a sentence
///
/// Example: argmine claims posts.csv
#[derive(Args)]
pub struct Claims {
    #[command(flatten)]
    input: Input,
    /// List the other hashtags too
    #[arg(long)]
    all: bool,
    /// What comes first
    #[arg(long, default_value = "authors")]
    sort: Order,
    #[command(flatten)]
    formatting: Formatting,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Order {
    /// The most authors, or where the posts name none, the most distinct texts
    Authors,
    /// The clearest rise in the latest third of the posts
    Trend,
}

impl Claims {
    pub fn run(self) -> Result<()> {
        let posts = gather(&self.input.paths, &self.input.options([]))?.0;
        let mut found = discover(&posts);
        if self.sort == Order::Trend {
            ensure!(
                found.iter().all(|tag| tag.trend.is_some()),
                "--sort trend needs posts of different times; name their column with --time-column"
            );
            found.sort_by(|one, other| {
                other.trend.unwrap_or_default().total_cmp(&one.trend.unwrap_or_default())
            });
        }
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
