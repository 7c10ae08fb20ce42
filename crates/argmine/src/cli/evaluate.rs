//! `argmine evaluate`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use argmine_learn::evaluate::{Estimate, Part, PredictionColumns, Protocol, Scores, Study, Trial};
use argmine_learn::{Classifier, Dataset, Method, Output, Recipe, Runtime, audit, split};
use argmine_posts::{Options, Post};
use clap::Args;
use serde_json::{Value, json};

use super::input::{Input, gather};
use super::labelled::{Changes, Labelling, recipe_names};
use super::records::{Formatting, Record, ranged, record};
use super::runtime::Running;
use super::say;

/// Scores models, files of predictions, or recipes, on the same labelled posts
///
/// With no model, recipe or file, the input must have a column of predictions beside its labels.
///
/// Example: argmine evaluate labels.csv --recipe logistic --recipe fine-tune --leave-one-out topic -o scores
#[derive(Args)]
pub struct Evaluate {
    #[command(flatten)]
    input: Input,
    /// A trained model to score; may be repeated
    #[arg(long)]
    model: Vec<String>,
    #[arg(long, help = format!("A recipe to train and score; may be repeated. A TOML file, or one of {}. Join several with `+`, as in wrap+frozen", Recipe::NAMES))]
    recipe: Vec<String>,
    /// A file of predictions, joined to the input by id; may be repeated
    #[arg(long, value_name = "FILE")]
    predictions: Vec<PathBuf>,
    /// The column of the predictions
    #[arg(long, value_name = "COLUMN")]
    prediction_column: Option<String>,
    /// Names for labels that are the numbers from 0, such as `reason,statement,notification,none`
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    labels: Vec<String>,
    /// Train on the input and test on these posts
    #[arg(long, value_name = "INPUT", group = "protocol")]
    test: Vec<PathBuf>,
    /// Test on each of this many stratified folds [default for recipes: 5]
    #[arg(long, group = "protocol")]
    folds: Option<usize>,
    /// Test on each value of this column in turn, training on the others
    #[arg(long, value_name = "COLUMN", group = "protocol", conflicts_with = "topic_column")]
    leave_one_out: Option<String>,
    /// Test on this share of each topic's posts, such as 0.3, and train on the rest
    #[arg(long, value_name = "SHARE", group = "protocol")]
    split: Option<f32>,
    /// Train on each value of this column alone, and test on every value [default protocol: --split 0.3]
    #[arg(long, value_name = "COLUMN", requires = "recipe", conflicts_with_all = ["topic_column", "leave_one_out", "learning_curve"])]
    across: Option<String>,
    /// Train on each of these numbers of posts, such as `250,500,1000`, and plot the scores [default protocol: --split 0.3]
    #[arg(long, value_name = "SIZES", value_delimiter = ',', requires = "recipe", value_parser = clap::value_parser!(u32).range(2..))]
    learning_curve: Vec<u32>,
    /// First leave out the input's posts that the claim-hashtag paper's filters catch
    #[arg(long)]
    filters: bool,
    /// Train each recipe with this many seeds
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=100))]
    seeds: u64,
    /// A folder for the scores, every prediction and a page of plots. Finished folds are kept there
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

impl Evaluate {
    pub fn run(mut self, runtime: &Runtime) -> Result<()> {
        self.recipe = recipe_names(&self.recipe);
        let recipes = self.changes.apply(&self.recipe)?;
        ensure!(
            recipes.iter().all(|recipe| recipe.method != Method::Embedding),
            "the `embedding` recipe gives no classifier to score"
        );
        let output = self
            .output
            .as_ref()
            .map(|folder| Output::claim(folder, "evaluate", &Study::FILES))
            .transpose()?;
        self.labelling.topic_column =
            self.leave_one_out.clone().or(self.across.clone()).or(self.labelling.topic_column);
        let textless = self.model.is_empty() && recipes.is_empty();
        let rows = self.labelling.posts(&self.input.paths, &self.input, textless)?;
        let data = Dataset::new(&rows, &self.labelling.columns())?;
        audit(&data, None).into_iter().for_each(say);
        let data = if self.filters { data.passing_filters(runtime) } else { data };
        let parts = self.parts(&data)?;
        let mut study = Study::new(data, self.protocol()?)?;
        say(format!("Testing on {}.", study.protocol()));
        self.add_predictions(&mut study, &rows, textless)?;
        for name in &self.model {
            study.add_model(name, &Classifier::load(name, runtime)?, runtime)?;
        }
        let scratch = tempfile::tempdir()?;
        let work = output.as_ref().map_or(scratch.path().into(), Output::work);
        let trial = |(name, recipe): (&String, &Recipe), part: &Option<Part>| Trial {
            part: part.clone(),
            ..Trial::new(name, recipe.clone())
        };
        let trials = self
            .recipe
            .iter()
            .zip(&recipes)
            .flat_map(|recipe| parts.iter().map(move |part| trial(recipe, part)));
        study.add_trials(&trials.collect::<Vec<_>>(), self.seeds, &work, runtime)?;
        study.name_labels(&self.labels)?;
        let evaluation = study.evaluate();
        if let (Some(mut output), Some(folder)) = (output, &self.output) {
            study.write(&evaluation, &output.staging())?;
            output.publish()?;
            say(format!("The plots are in {}.", folder.join("report.html").display()));
        }
        let mut records = self.formatting.open()?;
        let is_table = records.is_table();
        records.write(evaluation.results.iter().map(|scores| match is_table {
            true if self.across.is_some() => across(scores),
            true => summary(scores),
            false => record(scores),
        }))?;
        Ok(records.finish()?)
    }

    /// What each recipe is trained on in turn.
    fn parts(&self, data: &Dataset) -> Result<Vec<Option<Part>>> {
        Ok(match &self.learning_curve[..] {
            _ if self.across.is_some() => {
                split::several_topics(data)?.into_iter().map(|(topic, _)| Some(Part::Topic(topic))).collect()
            }
            [] => vec![None],
            sizes => sizes.iter().map(|&posts| Some(Part::Posts(posts as usize))).collect(),
        })
    }

    fn protocol(&self) -> Result<Protocol> {
        Ok(match self.folds {
            Some(count) => Protocol::Folds(count),
            None if self.leave_one_out.is_some() => Protocol::LeaveOneOut,
            None if !self.test.is_empty() => Protocol::Test(self.labelling.read(&self.test, &self.input)?),
            None if self.split.is_some() || self.across.is_some() || !self.learning_curve.is_empty() => {
                Protocol::Split(self.split.unwrap_or(0.3))
            }
            None if self.recipe.is_empty() => Protocol::All,
            None => Protocol::Folds(5),
        })
    }

    fn add_predictions(&self, study: &mut Study, rows: &[Post], alone: bool) -> Result<()> {
        let column = self.prediction_column.as_deref();
        if self.predictions.is_empty() && (alone || column.is_some()) {
            ensure!(
                self.test.is_empty(),
                "predictions beside the labels cannot go with --test; give their file with --predictions"
            );
            study.add_predictions("predictions", rows, PredictionColumns { column, apart: false })?;
        }
        for path in &self.predictions {
            let rows = gather(
                std::slice::from_ref(path),
                &Options { textless: true, id_column: None, ..self.input.joined() },
            )?
            .0;
            let unused = study.add_predictions(
                &path.to_string_lossy(),
                &rows,
                PredictionColumns { column, apart: true },
            )?;
            if unused > 0 {
                say(format!(
                    "{}: predictions for no tested post: {unused}. Is it a file for the same posts?",
                    path.display()
                ));
            }
        }
        Ok(())
    }
}

/// The weighted F1 on each topic.
fn across(scores: &Scores) -> Record {
    let cell = |topic: &Value| {
        let [value, low, high] =
            ["value", "low", "high"].map(|name| topic["weighted_f1"][name].as_f64().unwrap_or_default());
        (
            format!("weighted F1 on {}", topic["name"].as_str().unwrap_or_default()),
            ranged(&Estimate { value, low, high }).into(),
        )
    };
    record(json!({ "name": scores.name })).into_iter().chain(scores.topics.iter().map(cell)).collect()
}

/// The scores that fit on a line, in points.
fn summary(scores: &Scores) -> Record {
    let points = |share: f64| format!("{:.2}", 100.0 * share);
    let f1 = |label: &Value| {
        format!(
            "{} {:.1}",
            label["label"].as_str().unwrap_or_default(),
            100.0 * label["f1"].as_f64().unwrap_or_default()
        )
    };
    let mut row = record(json!({
        "name": scores.name,
        "posts": scores.posts,
        "macro-F1 (95%)": ranged(&scores.macro_f1),
        "weighted F1": points(scores.weighted_f1.value),
        "accuracy": points(scores.accuracy.value),
    }));
    for (name, score) in [("inference", scores.inference), ("information", scores.information)] {
        row.extend(score.map(|score| (name.into(), points(score.value).into())));
    }
    // Where one label is what is looked for, its F1 is the usual score.
    if let Some(label) = scores
        .labels
        .iter()
        .find(|label| label["label"].as_str().is_some_and(|name| name.eq_ignore_ascii_case("informative")))
    {
        let [value, low, high] =
            ["f1", "f1_low", "f1_high"].map(|name| label[name].as_f64().unwrap_or_default());
        row.insert("informative F1".into(), ranged(&Estimate { value, low, high }).into());
    }
    row.insert(
        "calibration error".into(),
        scores.calibration.as_ref().map(|calibration| points(calibration.error)).into(),
    );
    row.insert("p, against the best".into(), scores.p_value.into());
    row.insert("F1 by label".into(), scores.labels.iter().map(f1).collect::<Vec<_>>().join(", ").into());
    row
}
