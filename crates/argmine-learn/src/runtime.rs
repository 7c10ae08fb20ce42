//! The settings that hold wherever a model runs.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use argmine_encoder::{Precision, hub};

/// A model that ships inside the program: a small adapter over an encoder from the hub.
#[derive(Debug)]
pub struct BuiltIn {
    /// Its name, such as `stance`.
    pub name: &'static str,
    /// Its `argmine.json`.
    pub description: &'static str,
    /// Its `adapter.safetensors`.
    pub adapter: &'static [u8],
}

/// Is given a task's name, its steps so far, and all its steps if they are known.
#[derive(Clone)]
pub struct Watcher(pub Arc<Watch>);

type Watch = dyn Fn(&str, u64, Option<u64>) + Send + Sync;

impl std::fmt::Debug for Watcher {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Watcher")
    }
}

/// How models are found and run.
#[derive(Clone, Debug)]
pub struct Runtime {
    /// The number format. By default int8 to predict, and 16 bits to train. In training,
    /// int8 is for the backward pass alone.
    pub precision: Option<Precision>,
    /// Whether texts are normalised to the form that the model expects.
    pub normalise: bool,
    /// Whether progress is shown on standard error.
    pub progress: bool,
    /// Hears of all progress too.
    pub watcher: Option<Watcher>,
    /// The least time between two checkpoints of a training run.
    pub checkpoint_interval: Duration,
    /// The models that need no folder.
    pub built_in: &'static [BuiltIn],
}

impl Default for Runtime {
    fn default() -> Self {
        Self {
            precision: None,
            normalise: true,
            progress: false,
            watcher: None,
            checkpoint_interval: Duration::from_secs(15),
            built_in: &[],
        }
    }
}

impl Runtime {
    /// Shows a line, if progress is shown.
    pub(crate) fn say(&self, line: String) {
        crate::Progress::new("", 0, 0, self).say(&line);
    }

    pub(crate) fn inference(&self) -> Precision {
        self.precision.unwrap_or(Precision::Int8)
    }

    pub(crate) fn training(&self) -> Precision {
        self.precision.filter(|&precision| precision != Precision::Int8).unwrap_or(Precision::Bf16)
    }

    /// `built-in:stance` always means the built-in model; `stance` does unless a model folder has that name.
    pub fn find_built_in(&self, model: &str) -> Option<&'static BuiltIn> {
        let is_folder =
            ["config.json", hub::DESCRIPTION].iter().any(|file| Path::new(model).join(file).is_file());
        let name = model.strip_prefix("built-in:").or((!is_folder).then_some(model))?;
        self.built_in.iter().find(|built_in| built_in.name == name)
    }
}
