//! Training and testing recipes on a study's folds.

use std::path::Path;

use argmine_encoder::files::{read_json, write_json};
use serde::Serialize;

use super::{Answer, Entry, Study};
use crate::split::{self, Fold};
use crate::work::Work;
use crate::{Dataset, Error, Recipe, Result, Runtime, digest, labels};

/// Which of a fold's training posts a recipe is given.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// Those of one topic.
    Topic(String),
    /// This many, drawn by label. A larger draw includes a smaller one.
    Posts(usize),
}

/// A recipe to train and test.
#[derive(Clone, Debug)]
pub struct Trial {
    /// What the tables call the recipe.
    pub name: String,
    /// The recipe.
    pub recipe: Recipe,
    /// What it is trained on, if not on all that a fold allows.
    pub part: Option<Part>,
}

impl Trial {
    /// A recipe, on all that a fold allows.
    pub fn new(name: &str, recipe: Recipe) -> Self {
        Self { name: name.into(), recipe, part: None }
    }

    fn title(&self) -> String {
        match &self.part {
            Some(Part::Topic(topic)) => format!("{}, trained on {topic}", self.name),
            Some(Part::Posts(posts)) => format!("{}, {posts} posts", self.name),
            None => self.name.clone(),
        }
    }

    fn posts(&self, train: Dataset, seed: u64) -> Result<Dataset> {
        let most = train.examples.len();
        match &self.part {
            Some(Part::Topic(topic)) => Ok(train
                .filtered(|example| example.topic.as_deref().map(labels::key) == Some(labels::key(topic)))),
            Some(Part::Posts(posts)) if *posts > most => Err(Error::Invalid(format!(
                "{posts} posts cannot be drawn from the {most} that a fold trains on"
            ))),
            Some(Part::Posts(posts)) => {
                Ok(train.select(&split::share(&train, *posts as f32 / most as f32, seed).0))
            }
            None => Ok(train),
        }
    }
}

impl Study {
    /// Trains and tests a recipe on every fold, with `seeds` seeds from its own on. Each finished fold is
    /// kept in `work`, and is not run again.
    pub fn add_recipe(
        &mut self,
        name: &str,
        recipe: &Recipe,
        seeds: u64,
        work: &Path,
        runtime: &Runtime,
    ) -> Result<()> {
        self.add_trials(&[Trial::new(name, recipe.clone())], seeds, work, runtime)
    }

    /// The same for several, a fold at a time, so that those with the same first stage share it.
    pub fn add_trials(&mut self, trials: &[Trial], seeds: u64, work: &Path, runtime: &Runtime) -> Result<()> {
        for (trial, fold) in trials
            .iter()
            .filter(|trial| trial.part.is_some())
            .flat_map(|trial| self.folds.iter().map(move |fold| (trial, fold)))
        {
            trial.posts(self.data.select(&fold.train), 0)?;
        }
        let entry = |trial: &Trial| Entry {
            name: trial.title(),
            part: trial.part.clone().map(|part| (trial.name.clone(), part)),
            runs: (0..seeds).map(|offset| (trial.recipe.seed.wrapping_add(offset), Vec::new())).collect(),
        };
        let mut entries: Vec<_> = trials.iter().map(entry).collect();
        for (run, fold) in (0..seeds as usize).flat_map(|run| self.folds.iter().map(move |fold| (run, fold)))
        {
            let mut trained = false;
            for (trial, entry) in trials.iter().zip(&mut entries) {
                let (seed, answers) = &mut entry.runs[run];
                answers.extend(self.run(trial, *seed, fold, &mut trained, Work(work), runtime)?);
            }
            if trained {
                std::fs::remove_dir_all(Work(work).stages()).ok();
            }
        }
        self.entries.extend(entries);
        Ok(())
    }

    fn run(
        &self,
        trial: &Trial,
        seed: u64,
        fold: &Fold,
        trained: &mut bool,
        work: Work,
        runtime: &Runtime,
    ) -> Result<Vec<Answer>> {
        let recipe = Recipe { seed, ..trial.recipe.clone() };
        let own = |mut data: Dataset| {
            data.labels.truncate(self.true_labels);
            data
        };
        let (train, test) =
            (trial.posts(own(self.data.select(&fold.train)), seed)?, self.data.select(&fold.test));
        if train.examples.is_empty() {
            return Err(Error::Invalid(format!(
                "nothing is left to train on for `{}`: every other post is a near-copy of one of its own",
                fold.name
            )));
        }
        let modified = |path: &Path| path.metadata().ok()?.modified().ok();
        let base = recipe.base.as_ref().and_then(|base| modified(&Path::new(base).join("model.safetensors")));
        let files = (base, recipe.vectors.as_deref().and_then(modified));
        let settings =
            (env!("CARGO_PKG_VERSION"), files, format!("{:?}", runtime.precision), runtime.normalise);
        let finished =
            work.0.join(&digest(&(&settings, &recipe, &train, &test.examples))[..16]).with_extension("json");
        let again = if finished.exists() { ", finished earlier" } else { "" };
        runtime.say(format!("{}, seed {seed}, {}{again}", trial.title(), fold.name));
        if !finished.exists() {
            let predictions = recipe
                .fit_among(&own(self.data.clone()), &train, None, work, runtime)?
                .predict(&test.queries());
            write_json(
                &finished,
                &predictions.into_iter().map(|prediction| prediction.scores).collect::<Vec<_>>(),
            )?;
            std::fs::remove_dir_all(work.runs()).ok();
            *trained = true;
        }
        let scores: Vec<Vec<f32>> = read_json(&finished)?;
        if scores.len() != fold.test.len() || scores.iter().any(|scores| scores.len() != train.labels.len()) {
            return Err(Error::file(&finished, "is damaged; delete it to run its fold again"));
        }
        Ok(scores.into_iter().map(Answer::from).collect())
    }
}
