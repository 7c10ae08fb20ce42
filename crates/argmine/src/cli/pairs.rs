//! `argmine pairs`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use argmine_learn::pairs::{PairScores, PairStudy};
use argmine_learn::{Dataset, Embedder, Output, Runtime};
use clap::Args;
use serde_json::json;

use super::input::Input;
use super::labelled::{Changes, Labelling, recipe_names};
use super::records::{Formatting, ranged, record};
use super::runtime::Running;
use super::say;

/// Scores embedding models on pairs of posts from a held-out topic, and maps the posts by t-SNE
///
/// With no model or recipe, it counts the pairs, and needs no texts.
///
/// Example: argmine pairs labels.csv --hold-out abortion --recipe vanilla,wrap -o pairs
#[derive(Args)]
pub struct Pairs {
    #[command(flatten)]
    input: Input,
    /// The topic that is only tested on
    #[arg(long, value_name = "TOPIC")]
    hold_out: String,
    /// An embedding model to score as it is; may be repeated
    #[arg(long)]
    model: Vec<String>,
    /// A recipe whose first stage is trained on 60% of the other topics' golden posts; may be repeated. One
    /// without a first stage gives its base as it is
    #[arg(long)]
    recipe: Vec<String>,
    /// A folder for the scores, the maps and a page with both
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    formatting: Formatting,
    #[command(flatten)]
    labelling: Labelling,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    pub running: Running,
}

impl Pairs {
    pub fn run(mut self, runtime: &Runtime) -> Result<()> {
        self.recipe = recipe_names(&self.recipe);
        let recipes = self.changes.apply(&self.recipe)?;
        ensure!(
            recipes.iter().all(|recipe| recipe.is_neural()),
            "only an encoder's recipe gives vectors to score"
        );
        let output = self
            .output
            .as_ref()
            .map(|folder| Output::claim(folder, "pairs", &PairStudy::FILES))
            .transpose()?;
        let counting = self.model.is_empty() && recipes.is_empty();
        let data = Dataset::new(
            &self.labelling.posts(&self.input.paths, &self.input, counting)?,
            &self.labelling.columns(),
        )?;
        say(format!(
            "Labelled posts: {}, of which golden: {}.",
            data.examples.len(),
            data.golden()?.examples.len()
        ));
        let mut study = PairStudy::new(data, &self.hold_out)?;
        let scratch = tempfile::tempdir()?;
        let work = output.as_ref().map_or(scratch.path().into(), Output::work);
        for name in &self.model {
            study.add(
                name,
                &Embedder::load(name, self.changes.pooling.map(Into::into), runtime)?,
                output.is_some(),
            );
        }
        for (name, recipe) in self.recipe.iter().zip(&recipes) {
            say(name);
            study.add(
                name,
                &recipe.encoder_of_classifier(&study.training_posts(), &work, runtime)?,
                output.is_some(),
            );
        }
        if let (Some(mut output), Some(folder)) = (output, &self.output) {
            study.write(&output.staging())?;
            output.publish()?;
            say(format!("The tables and maps are in {}.", folder.join("report.html").display()));
        }
        let mut records = self.formatting.open()?;
        let brief = |PairScores { name, set, precision, recall, f1, accuracy }: &PairScores| {
            record(
                json!({ "name": name, "set": set, "precision": ranged(precision), "recall": ranged(recall), "F1": ranged(f1), "accuracy": ranged(accuracy) }),
            )
        };
        match counting {
            true => records.write(study.counts().iter().map(record))?,
            false if records.is_table() => records.write(study.scores().iter().map(brief))?,
            false => records.write(study.scores().iter().map(record))?,
        }
        Ok(records.finish()?)
    }
}
