//! `argmine label`.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use argmine_debate::Summary;
use argmine_debate::llm::Llm;
use argmine_debate::project::{self, Project, Store};
use argmine_learn::Runtime;
use argmine_posts::Options;
use clap::{Args, ValueEnum};
use serde_json::json;

use super::input::gather;
use super::records::{Formatting, Record, record};
use super::runtime::Running;
use super::say;

/// Works on a mined folder's labels without a browser: posts to label, import, export, a language model, retraining
///
/// With no flag, it prints each claim's labels and shares.
///
/// Example: argmine label out --next audit --format csv > sample.csv, and when that is filled in:
/// argmine label out --import sample.csv
#[derive(Args)]
pub struct Label {
    /// A folder that `argmine mine` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// One of its claims, by its wording or its number from 1, where it has several
    #[arg(long)]
    claim: Option<String>,
    /// Print the next posts of a queue, with an empty column `label`
    #[arg(long, value_name = "QUEUE")]
    next: Option<Queue>,
    /// Add the labels in these files: a column `label`, and `text` or `id`
    #[arg(long, value_name = "FILE")]
    import: Vec<PathBuf>,
    /// The encoding of those files, if it is not UTF-8, such as windows-1252
    #[arg(long, requires = "import")]
    encoding: Option<String>,
    /// Who gave the labels of rows that name no annotator. With --next, a fifth of others' posts are given too
    #[arg(long, value_name = "NAME")]
    annotator: Option<String>,
    /// Copy to the claim the labels of an earlier wording of it
    #[arg(long, value_name = "WORDING")]
    carry_over: Option<String>,
    /// Print every label, as `agree` and --import read them
    #[arg(long, conflicts_with_all = ["next", "import", "llm", "retrain", "use_model"])]
    export: bool,
    /// Teach a new model the teaching labels, and mine with it. The old one is kept
    #[arg(long)]
    retrain: bool,
    /// Mine with a model taught earlier, by its number; 0 is the folder's first
    #[arg(long, value_name = "NUMBER", conflicts_with = "retrain")]
    use_model: Option<usize>,
    #[command(flatten)]
    formatting: Formatting,
    #[command(flatten)]
    asked: Asked,
    #[command(flatten)]
    pub running: Running,
}

#[derive(Clone, Copy, ValueEnum)]
enum Queue {
    /// Varied posts that teach the model
    Teach,
    /// A random sample that only measures. Label it from the top, and skip none
    Audit,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Strategy {
    /// Those that the model doubts, of every kind
    Active,
    /// At random
    Random,
}

impl From<Strategy> for project::Strategy {
    fn from(strategy: Strategy) -> Self {
        match strategy {
            Strategy::Active => Self::Active,
            Strategy::Random => Self::Random,
        }
    }
}

/// Which posts are labelled, and by which language model if by one.
#[derive(Args)]
#[command(next_help_heading = "Labelling")]
pub struct Asked {
    /// An OpenAI-compatible endpoint to label the teaching queue, such as http://localhost:11434/v1. Posts are sent
    /// to it, without handles and links. A key is read from ARGMINE_LLM_KEY
    #[arg(long, value_name = "URL")]
    llm: Option<String>,
    /// The model to ask there [default: its only one]
    #[arg(long, value_name = "NAME", requires = "llm")]
    llm_model: Option<String>,
    /// The most requests to send, retries included
    #[arg(long, value_name = "COUNT", default_value_t = 1000, requires = "llm", value_parser = clap::value_parser!(u32).range(1..))]
    max_requests: u32,
    /// The posts to label for each claim. A language model's earlier labels count towards it
    #[arg(long, default_value_t = 200)]
    count: usize,
    /// Which posts the teaching queue gives first
    #[arg(long, default_value = "active")]
    strategy: Strategy,
}

impl Asked {
    pub fn connect(&self) -> Result<Option<Llm>> {
        Ok(self
            .llm
            .as_ref()
            .map(|url| Llm::new(url, self.llm_model.as_deref(), self.max_requests as usize))
            .transpose()?)
    }

    pub fn label(
        &self,
        llm: &mut Llm,
        project: &mut Project,
        claims: Range<usize>,
        runtime: &Runtime,
    ) -> Result<()> {
        for claim in claims {
            let outcome = llm.label(project, claim, self.count, self.strategy.into(), runtime)?;
            say(format!(
                "Model-labelled now: {}. Passed over for an answer that was no stance: {}.",
                outcome.labelled, outcome.unreadable
            ));
            if outcome.capped {
                say(format!(
                    "Stopped at --max-requests {}. The same command goes on from here.",
                    self.max_requests
                ));
                break;
            }
        }
        Ok(())
    }
}

pub fn retrain(project: &mut Project) -> Result<Summary> {
    let mined = project.job().retrain(project.lesson()?)?;
    match &mined.new {
        Some(project::Adapted { number, tested, .. }) => {
            let [new, old] = [tested.macro_f1, tested.previous_macro_f1].map(|score| 100.0 * score);
            say(format!(
                "Model {number} was taught {} posts. On {} {}, its macro-F1 is {new:.1}; the one before had {old:.1}.",
                tested.taught, tested.posts, tested.on
            ));
            if mined.model.as_ref().is_none_or(|used| used.number != *number) {
                say(format!(
                    "So the one before stays in use. `argmine label --use-model {number}` changes that."
                ));
            }
        }
        None => say("These very labels were taught before, so no new model was made."),
    }
    Ok(project.adopt(mined)?)
}

impl Label {
    pub fn run(self, runtime: &Runtime) -> Result<()> {
        let mut records = self.formatting.open()?.for_people();
        // This takes no lock, so it works beside `serve`.
        if self.export {
            ensure!(self.folder.join(Store::FILE).is_file(), "{} has no labels", self.folder.display());
            records.write(Store::open(&self.folder, false)?.labels()?.iter().map(record))?;
            return Ok(records.finish()?);
        }
        let mut project = Project::open(&self.folder, runtime)?;
        if !self.import.is_empty() {
            let rows = gather(
                &self.import,
                &Options {
                    textless: true,
                    strict: true,
                    encoding: self.encoding.clone(),
                    ..Options::default()
                },
            )?
            .0;
            say(project.import(
                &rows,
                self.claim.as_deref(),
                self.annotator.as_deref().unwrap_or("imported"),
            )?);
            project.publish()?;
        }
        if let Some(earlier) = &self.carry_over {
            say(project.carry_over(earlier, project.find_claim(self.claim.as_deref())?)?);
            project.publish()?;
        }
        if let Some(mut llm) = self.asked.connect()? {
            let first = project.find_claim(self.claim.as_deref().or(Some("1")))?;
            let claims = first..if self.claim.is_some() { first + 1 } else { project.claims().len() };
            self.asked.label(&mut llm, &mut project, claims, runtime)?;
        }
        if self.retrain {
            retrain(&mut project)?;
        }
        if let Some(number) = self.use_model {
            let mined = project.job().mine(project.numbered(number)?)?;
            project.adopt(mined)?;
        }
        project.warnings()?.into_iter().for_each(say);
        match self.next {
            Some(queue) => records.write(self.next_posts(&project, queue)?.iter().map(record))?,
            None if records.is_table() => records.write(project.statuses()?.iter().map(brief))?,
            None => records.write(project.statuses()?.iter().map(record))?,
        }
        Ok(records.finish()?)
    }

    fn next_posts(&self, project: &Project, queue: Queue) -> Result<Vec<serde_json::Value>> {
        let claim = project.find_claim(self.claim.as_deref())?;
        let queue = match queue {
            Queue::Teach => project::Queue::Teach,
            Queue::Audit => project::Queue::Audit,
        };
        let row = |post| {
            let post = project.post(post)?;
            let (text, claim) = (project.shown(&post.text), project.claims()[claim]);
            Ok(
                json!({ "id": post.id, "text": text, "label": "", "claim": claim, "queue": queue, "annotator": self.annotator }),
            )
        };
        project
            .next(claim, queue, self.annotator.as_deref(), self.asked.strategy.into(), self.asked.count)?
            .into_iter()
            .map(row)
            .collect()
    }
}

/// What fits on a line.
fn brief(status: &project::Status) -> Record {
    let mut row = record(json!({ "taught": status.taught, "audited": status.audited }));
    for (side, corrected) in [
        ("for", status.corrected.as_ref().map(|shares| shares.r#for)),
        ("against", status.corrected.as_ref().map(|shares| shares.against)),
    ] {
        let shown = corrected
            .map_or(format!("{:.0}%, uncorrected", 100.0 * status.uncorrected[side]), |share| {
                share.to_string()
            });
        row.insert(side.into(), shown.into());
    }
    row.insert("claim".into(), status.claim.clone().into());
    row
}
