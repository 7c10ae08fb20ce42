//! `argmine ensemble`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use argmine_learn::{ClaimSource, Classifier, Columns, Dataset, Output, Rule, Runtime};
use argmine_posts::Options;
use clap::{Args, ValueEnum};

use super::input::gather;
use super::runtime::Running;
use super::say;

/// Joins classifiers into one, which is used like any other
///
/// Example: argmine ensemble first second third --rule average -o together
#[derive(Args)]
pub struct Ensemble {
    /// Classifiers with the same labels. They are copied into the folder
    #[arg(required = true, num_args = 2.., value_name = "MODEL")]
    members: Vec<String>,
    /// The folder for the ensemble
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// How the members' answers are joined
    #[arg(long, default_value = "vote")]
    rule: Joining,
    /// Labelled posts that no member was trained on. For each length (to 22 words, to 44, and longer), only the
    /// members that do best on these answer
    #[arg(long, value_name = "INPUT")]
    by_length: Vec<PathBuf>,
    /// The members kept for each length [default: the best half, and at most 7]
    #[arg(long, value_name = "MEMBERS", requires = "by_length", value_parser = clap::value_parser!(u16).range(1..))]
    keep: Option<u16>,
    /// The column of the labels of those posts
    #[arg(long, value_name = "COLUMN", requires = "by_length")]
    label_column: Option<String>,
    /// The column of their texts
    #[arg(long, value_name = "COLUMN", requires = "by_length")]
    text_column: Option<String>,
    /// Their encoding, if it is not UTF-8
    #[arg(long, requires = "by_length")]
    encoding: Option<String>,
    /// Allow those posts to be the ones that members were trained on, as in the Not-NUTs paper
    #[arg(long, requires = "by_length")]
    trained_on: bool,
    #[command(flatten)]
    pub running: Running,
}

#[derive(Clone, Copy, ValueEnum)]
enum Joining {
    /// The label that most members give; of several, the one with the greatest mean probability
    Vote,
    /// The mean of their probabilities
    Average,
}

impl Ensemble {
    pub fn run(self, runtime: &Runtime) -> Result<()> {
        let mut output = Output::claim(&self.output, "train", &Classifier::FILES)?;
        let members = self
            .members
            .iter()
            .map(|name| Ok((name.clone(), Classifier::load(name, runtime)?)))
            .collect::<Result<Vec<_>>>()?;
        let rule = match self.rule {
            Joining::Vote => Rule::Vote,
            Joining::Average => Rule::Average,
        };
        let mut ensemble = Classifier::ensemble(members, rule)?;
        if !self.by_length.is_empty() {
            let claim = if ensemble.description.takes_claim == Some(false) {
                ClaimSource::None
            } else {
                ClaimSource::Found
            };
            let posts = gather(
                &self.by_length,
                &Options { text_column: self.text_column, encoding: self.encoding, ..Options::default() },
            )?
            .0;
            let posts =
                Dataset::new(&posts, &Columns { label: self.label_column, claim, ..Columns::default() })?;
            ensemble.check_claim(posts.has_claims())?;
            ensure!(
                self.trained_on || !ensemble.was_trained_on(&posts),
                "a member was trained on the posts of --by-length; give held-out ones, or --trained-on"
            );
            ensemble = ensemble.choose_by_length(
                &posts,
                self.keep.map_or(self.members.len().div_ceil(2).min(7), usize::from),
            )?;
            for (length, band) in ["Short", "Medium", "Long"]
                .iter()
                .zip(ensemble.description.recipe["bands"].as_array().into_iter().flatten())
            {
                say(format!("{length} posts: {}.", band.as_str().unwrap_or_default()));
            }
        }
        ensemble.save(&output.staging())?;
        output.publish()?;
        say(format!("The model is in {}.", self.output.display()));
        Ok(())
    }
}
