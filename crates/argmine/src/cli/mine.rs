//! `argmine mine`.

use std::path::PathBuf;

use anyhow::Result;
use argmine_debate::answers::{self, Intake};
use argmine_debate::project::Project;
use argmine_debate::{REASONS, ROLES, STANCE, Settings};
use argmine_learn::Runtime;
use clap::Args;

use super::input::{Input, stream};
use super::label::{Asked, retrain};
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
    /// The model of stance [default: the built-in one]. A model that was taught from it in this folder takes its place
    #[arg(long)]
    model: Option<String>,
    /// The model of roles
    #[arg(long, value_name = "MODEL", default_value = ROLES)]
    role_model: String,
    /// The embedding model that groups reasons
    #[arg(long, value_name = "MODEL", default_value = REASONS)]
    reason_model: String,
    /// Give the models every post, not only those in English
    #[arg(long)]
    all_languages: bool,
    /// Give the model of stance every post, where a test of their words would spare it those about something else
    #[arg(long)]
    no_screen: bool,
    /// Show authors, handles and links in the report
    #[arg(long)]
    show_people: bool,
    #[command(flatten)]
    llm: Asked,
    #[command(flatten)]
    pub running: Running,
}

impl Mine {
    pub fn run(self, runtime: &Runtime) -> Result<()> {
        let llm = self.llm.connect()?;
        let read = |intake: &mut Intake| -> Result<_> {
            let (mut posts, answers) = (Vec::new(), answers::COLUMN.to_owned());
            let totals = stream(
                &self.input.paths,
                &self.input.options(self.by.iter().chain([&answers])),
                |mut chunk| {
                    intake.take(&mut chunk)?;
                    posts.extend(chunk);
                    Ok(())
                },
            )?;
            Ok((posts, totals))
        };
        let settings = Settings {
            claims: self.claim.clone(),
            stance_model: self.model.clone().unwrap_or(STANCE.into()),
            role_model: self.role_model.clone(),
            reason_model: self.reason_model.clone(),
            by: self.by.clone(),
            all_languages: self.all_languages,
            screen: !self.no_screen,
            show_people: self.show_people,
        };
        let mut project = Project::mine(&self.output, read, settings, self.model.is_some(), runtime)?;
        let mut summary = project.publish()?;
        if let Some(model) = project.model()? {
            say(format!("The stances are by model {}, which was taught in this folder.", model.number));
        }
        if let Some(mut llm) = llm {
            let claims = project.find_claim(Some("1"))?..project.claims().len();
            self.llm.label(&mut llm, &mut project, claims, runtime)?;
            summary = retrain(&mut project)?;
        }
        project.warnings()?.into_iter().for_each(say);
        say(format!("{summary}The report is {}", self.output.join("report.html").display()));
        Ok(())
    }
}
