//! `argmine ensemble`.

use std::path::PathBuf;

use anyhow::{Result, bail};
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
        let hashes: Vec<_> = members.iter().map(|(_, member)| member.description.data_hash.clone()).collect();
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
            let posts = gather(&self.by_length, &Options::default())?.0;
            let posts =
                Dataset::new(&posts, &Columns { label: self.label_column, claim, ..Columns::default() })?;
            ensemble.check_claim(posts.has_claims())?;
            if let (Some(member), false) =
                (hashes.iter().position(|hash| *hash == Some(argmine_learn::digest(&posts))), self.trained_on)
            {
                bail!(
                    "`{}` was trained on the posts of --by-length; give held-out ones, or --trained-on",
                    self.members[member]
                );
            }
            ensemble = ensemble.choose_by_length(
                &posts,
                self.keep.map_or(self.members.len().div_ceil(2).min(7), usize::from),
            )?;
            for (length, band) in ["Short", "Medium", "Long"]
                .iter()
                .zip(ensemble.description.recipe["bands"].as_array().into_iter().flatten())
            {
                let names = band
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(|member| Some(&*self.members[member.as_u64()? as usize]));
                say(format!("{length} posts: {}.", names.collect::<Vec<_>>().join(", ")));
            }
        }
        ensemble.save(&output.staging())?;
        output.publish()?;
        say(format!("The model is in {}.", self.output.display()));
        Ok(())
    }
}
