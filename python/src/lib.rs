//! `argmine._core`: the library, for the Python package around it. Structured values cross as JSON.

mod interruptible;

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use argmine::answers::{self, Intake};
use argmine::project::Project;
use argmine::{
    Classifier, Dataset, Embedder, Error, Example, Options, Output, Posts, Query, Recipe, Result, Settings,
};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use serde_json::{Value, json};

use self::interruptible::{ArgmineError, Running, in_chunks};

/// A classifier, an embedding model, or a model that is both.
#[pyclass(frozen)]
struct Model {
    name: String,
    running: Running,
    classifier: Arc<std::result::Result<Classifier, String>>,
    embedder: Arc<OnceLock<Embedder>>,
}

fn floats<'py>(py: Python<'py>, rows: &[Vec<f32>]) -> Bound<'py, PyByteArray> {
    PyByteArray::new(py, &rows.iter().flatten().flat_map(|value| value.to_ne_bytes()).collect::<Vec<_>>())
}

impl Model {
    /// Gives `work` the classifier and the texts, a chunk at a time.
    fn ask<T: Send + 'static>(
        &self,
        py: Python,
        texts: Vec<String>,
        claim: Option<String>,
        chunk: usize,
        work: impl Fn(&Classifier, &[Query]) -> Vec<T> + Send + 'static,
    ) -> PyResult<Vec<T>> {
        let classifier = self.classifier.clone();
        self.running.run(py, move |runtime| {
            let model = classifier.as_ref().as_ref().map_err(|cause| Error::Invalid(cause.clone()))?;
            let unfit = if claim.is_some() {
                "this model reads posts alone, and takes no claim"
            } else {
                "this model judges a post by a claim; give claim="
            };
            model.check_claim(claim.is_some()).map_err(|_| Error::Invalid(unfit.into()))?;
            let queries: Vec<_> = texts.iter().map(|text| Query { text, claim: claim.as_deref() }).collect();
            Ok(in_chunks(&queries, chunk, runtime, |queries| work(model, queries)))
        })
    }
}

#[pymethods]
impl Model {
    #[new]
    fn new(py: Python, name: String, running: Running) -> PyResult<Self> {
        let own = name.clone();
        let (classifier, embedder) =
            running.run(py, move |runtime| match Classifier::load(&own, runtime) {
                Ok(classifier) => Ok((Ok(classifier), OnceLock::new())),
                Err(error @ Error::Invalid(_)) => {
                    Ok((Err(error.to_string()), Embedder::load(&own, None, runtime)?.into()))
                }
                Err(error) => Err(error),
            })?;
        Ok(Self { name, running, classifier: classifier.into(), embedder: embedder.into() })
    }

    #[getter]
    fn labels(&self) -> Vec<String> {
        self.classifier.iter().flat_map(Classifier::labels).cloned().collect()
    }

    fn scores<'py>(
        &self,
        py: Python<'py>,
        texts: Vec<String>,
        claim: Option<String>,
    ) -> PyResult<Bound<'py, PyByteArray>> {
        let rows = self.ask(py, texts, claim, 256, |model, queries| {
            model.predict(queries).into_iter().map(|answer| answer.scores).collect()
        })?;
        Ok(floats(py, &rows))
    }

    fn explain(
        &self,
        py: Python,
        texts: Vec<String>,
        claim: Option<String>,
        samples: u16,
    ) -> PyResult<Vec<String>> {
        self.ask(py, texts, claim, 1, move |model, queries| {
            let explanation = model.explain(queries[0], samples.into());
            vec![
                explanation
                    .to_json(queries[0].text, model.labels(), explanation.prediction.label())
                    .to_string(),
            ]
        })
    }

    /// The vectors, and their width.
    fn embed<'py>(&self, py: Python<'py>, texts: Vec<String>) -> PyResult<(Bound<'py, PyByteArray>, usize)> {
        let (name, embedder) = (self.name.clone(), self.embedder.clone());
        let (rows, width) = self.running.run(py, move |runtime| {
            let loaded =
                embedder.get().is_none().then(|| Embedder::load(&name, None, runtime)).transpose()?;
            let model = embedder.get_or_init(|| loaded.expect("it was not there"));
            Ok((
                in_chunks(&texts, 256, runtime, |texts| {
                    model.embed(texts).into_iter().map(|(vector, _)| vector).collect()
                }),
                model.width(),
            ))
        })?;
        Ok((floats(py, &rows), width))
    }
}

/// The models' part of mining.
#[pyclass(frozen)]
struct Answerer(Arc<answers::Answerer>, Running);

#[pymethods]
impl Answerer {
    #[new]
    fn new(py: Python, settings: String, running: Running) -> PyResult<Self> {
        Ok(Self(
            running
                .run(py, move |runtime| answers::Answerer::new(&settings_from(&settings)?, runtime))?
                .into(),
            running,
        ))
    }

    fn answer(&self, py: Python, texts: Vec<String>) -> PyResult<Vec<String>> {
        let answerer = self.0.clone();
        self.1.run(py, move |runtime| {
            Ok(in_chunks(&texts.iter().map(String::as_str).collect::<Vec<_>>(), 256, runtime, |texts| {
                answerer.answer(texts)
            }))
        })
    }
}

/// The default settings, with those in a JSON object in their place.
fn settings_from(changes: &str) -> Result<Settings> {
    let mut settings = json!(Settings::default());
    let changes: serde_json::Map<_, _> =
        serde_json::from_str(changes).map_err(|cause| Error::Invalid(cause.to_string()))?;
    changes
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .for_each(|(name, value)| settings[name] = value);
    serde_json::from_value(settings).map_err(|cause| Error::Invalid(cause.to_string()))
}

/// Mines files into a folder. Gives the messages about broken records.
#[pyfunction]
fn mine(
    py: Python,
    paths: Vec<PathBuf>,
    reading: HashMap<String, String>,
    folder: PathBuf,
    settings: String,
    running: Running,
) -> PyResult<Vec<String>> {
    running.run(py, move |runtime| {
        let name_a_model =
            serde_json::from_str::<Value>(&settings).is_ok_and(|changes| changes["stance_model"].is_string());
        let (settings, (report, broken)) = (settings_from(&settings)?, std::sync::mpsc::channel());
        let [text_column, id_column, author_column, time_column, encoding] =
            ["text", "id", "author", "time", "encoding"].map(|name| reading.get(name).cloned());
        let keep = settings.by.iter().cloned().chain([answers::COLUMN.into()]).collect();
        let read = |intake: &mut Intake| {
            let mut reader = Posts::open(
                &paths,
                &Options {
                    text_column,
                    id_column,
                    author_column,
                    time_column,
                    encoding,
                    keep,
                    ..Options::default()
                },
                move |error| drop(report.send(error.to_string())),
            );
            let mut posts = Vec::new();
            for post in &mut reader {
                intake.take(std::slice::from_mut(posts.push_mut(post?)))?;
            }
            Result::Ok((posts, reader.totals().clone()))
        };
        Project::mine(&folder, read, settings, name_a_model, runtime)?.publish()?;
        Ok(broken.try_iter().collect())
    })
}

/// Trains a classifier into a folder. `settings` is a JSON object of changes to the recipe.
#[pyfunction]
fn train(
    py: Python,
    posts: Vec<(String, String)>,
    claim: Option<String>,
    recipe: String,
    settings: String,
    folder: PathBuf,
    running: Running,
) -> PyResult<()> {
    running.run(py, move |runtime| {
        let settings: serde_json::Map<String, Value> =
            serde_json::from_str(&settings).map_err(|cause| Error::Invalid(cause.to_string()))?;
        let recipe = settings
            .into_iter()
            .try_fold(Recipe::named(&recipe)?, |recipe, (key, value)| recipe.set(&key, value))?;
        let example = |(text, label)| (label, Example { text, claim: claim.clone(), ..Example::default() });
        let mut output = Output::claim(&folder, "train", &Classifier::FILES)?;
        recipe
            .fit(
                &Dataset::from_labelled(posts.into_iter().map(example).collect()),
                None,
                &output.work(),
                runtime,
            )?
            .save(&output.staging())?;
        std::fs::remove_dir_all(output.work()).ok();
        output.publish()
    })
}

/// Runs a command line, and gives its exit status.
#[pyfunction]
fn command(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| argmine::cli::main(arguments))
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::{Answerer, ArgmineError, Model, Running, command, mine, train};
    #[pymodule_export]
    const ANSWERS_COLUMN: &str = argmine::answers::COLUMN;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
