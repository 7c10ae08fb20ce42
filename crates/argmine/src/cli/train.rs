//! `argmine train`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use argmine_learn::{ClaimSource, Classifier, Lesson, Method, Output, Recipe, Runtime, audit};
use clap::Args;

use super::input::{Input, gather};
use super::labelled::{Changes, Labelling};
use super::runtime::Running;
use super::say;

/// Trains a model on labelled posts
///
/// An interrupted run resumes when the same command is given again.
///
/// Example: argmine train labels.csv --claim "Cars should be banned from the city centre." -o model
#[derive(Args)]
pub struct Train {
    #[command(flatten)]
    input: Input,
    /// The folder for the model
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[arg(long, default_value = "fine-tune", help = format!("A TOML file, or one of {}. Join several with `+`, as in wrap+frozen", Recipe::NAMES))]
    recipe: String,
    /// Labelled posts that choose the best epoch and calibrate [default: a tenth of the input]
    #[arg(long, value_name = "INPUT")]
    validation: Vec<PathBuf>,
    /// A classifier, such as an ensemble, whose probabilities the new model learns beside the labels
    #[arg(long, value_name = "MODEL")]
    teacher: Option<String>,
    /// More posts, which the teacher alone labels
    #[arg(long, value_name = "INPUT", requires = "teacher")]
    unlabelled: Vec<PathBuf>,
    #[command(flatten)]
    labelling: Labelling,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    pub running: Running,
}

impl Train {
    pub fn run(self, runtime: &Runtime) -> Result<()> {
        let recipe = self.changes.apply(std::slice::from_ref(&self.recipe))?.remove(0);
        ensure!(
            recipe.method != Method::Embedding || self.validation.is_empty() && self.teacher.is_none(),
            "the `embedding` recipe takes no --validation or --teacher"
        );
        let mut output = Output::claim(&self.output, "train", &Classifier::FILES)?;
        let data = self.labelling.read(&self.input.paths, &self.input)?;
        let validation = (!self.validation.is_empty())
            .then(|| self.labelling.read(&self.validation, &self.input))
            .transpose()?;
        if data.has_claims() && recipe.method != Method::Embedding {
            say(
                "Each post is read beside its claim, so the model will need one too. --no-claim reads posts alone.",
            );
        }
        audit(&data, validation.as_ref()).into_iter().for_each(say);
        if recipe.method == Method::Embedding {
            recipe.fit_embedder(&data, &output.work(), runtime)?.save(&output.staging())?;
        } else {
            let classifier = match &self.teacher {
                Some(teacher) => {
                    let unlabelled = if self.unlabelled.is_empty() {
                        Vec::new()
                    } else {
                        gather(&self.unlabelled, &self.input.options([]))?.0
                    };
                    let claims =
                        if data.has_claims() { self.labelling.columns().claim } else { ClaimSource::None };
                    let lesson = Lesson { labelled: data, validation, unlabelled: &unlabelled, claims };
                    recipe.distil(Classifier::load(teacher, runtime)?, lesson, &output.work(), runtime)?
                }
                None => recipe.fit(&data, validation.as_ref(), &output.work(), runtime)?,
            };
            classifier.save(&output.staging())?;
            say(match classifier.description.scores {
                Some(scores) => format!(
                    "On {} held-out posts: macro-F1 {:.1}, accuracy {:.1}.",
                    scores.posts,
                    100.0 * scores.macro_f1,
                    100.0 * scores.accuracy
                ),
                None => "No posts were held out, so the model has no scores and is not calibrated.".into(),
            });
        }
        output.publish()?;
        std::fs::remove_dir_all(output.work()).ok();
        say(format!("The model is in {}.", self.output.display()));
        Ok(())
    }
}
