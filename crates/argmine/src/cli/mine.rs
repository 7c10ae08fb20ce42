//! `argmine mine`.

use std::path::PathBuf;

use anyhow::Result;
use argmine_debate::{Debate, REASONS, ROLES, STANCE, Settings};
use argmine_learn::{Output, Runtime};
use clap::Args;

use super::input::{Input, gather};
use super::runtime::Running;
use super::say;

/// Turns an export of posts into a report of the debate
///
/// Writes report.html, summary.json, and a row for every post in posts.jsonl and posts.csv. Another run
/// into the same folder, after an interruption or with another claim, does only what is new.
///
/// Example: argmine mine posts.csv --claim "Cars should be banned from the city centre." -o out
#[derive(Args)]
pub struct Mine {
    #[command(flatten)]
    input: Input,
    /// The folder for the results
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// A claim, as a sentence; may be repeated [default: the posts' own claim-hashtags]
    #[arg(long)]
    claim: Vec<String>,
    /// Compare the groups of this column
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,
    /// The model of stance, such as one from `argmine train --claim`
    #[arg(long, default_value = STANCE)]
    model: String,
    /// The model of roles
    #[arg(long, value_name = "MODEL", default_value = ROLES)]
    role_model: String,
    /// The embedding model that groups reasons
    #[arg(long, value_name = "MODEL", default_value = REASONS)]
    reason_model: String,
    /// Give the models every post, not only those in English
    #[arg(long)]
    all_languages: bool,
    /// Show authors, handles and links in the report
    #[arg(long)]
    show_people: bool,
    #[command(flatten)]
    pub running: Running,
}

impl Mine {
    pub fn run(self, runtime: &Runtime) -> Result<()> {
        let mut output = Output::claim(&self.output, "mine", &Debate::FILES)?;
        let (posts, totals) = gather(&self.input.paths, &self.input.options(&self.by))?;
        let Self {
            claim: claims,
            model: stance_model,
            role_model,
            reason_model,
            by,
            all_languages,
            show_people,
            ..
        } = self;
        let settings =
            Settings { claims, stance_model, role_model, reason_model, by, all_languages, show_people };
        let debate = Debate::mine(posts, totals, settings, &output.work(), runtime)?;
        let summary = debate.write(&output.staging())?;
        output.publish()?;
        say(format!("{summary}The report is {}", self.output.join("report.html").display()));
        Ok(())
    }
}
