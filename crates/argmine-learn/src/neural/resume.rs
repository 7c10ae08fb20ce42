//! What a training run keeps on disk: its latest state, and its best weights so far.
//!
//! Each file is replaced whole. The best weights may be newer than the state, which does no harm: a
//! resumed run repeats the same updates, and meets the same scores.

use std::path::{Path, PathBuf};

use argmine_encoder::checkpoint::{self, Checkpoint, Named, Number};
use argmine_encoder::{Module, Optimiser, are_finite};

use crate::{Error, Result};

pub(super) struct Checkpoints {
    state: PathBuf,
    best: PathBuf,
}

impl Checkpoints {
    pub fn new(folder: PathBuf) -> Self {
        Self { state: folder.join("state.safetensors"), best: folder.join("best.safetensors") }
    }

    pub fn exist(&self) -> bool {
        self.state.exists()
    }

    pub fn save(&self, model: &impl Module, optimiser: &Optimiser) -> Result<()> {
        let values: Vec<_> = trainable(model).into_iter().chain(optimiser.moments.iter().flatten()).collect();
        // Weights that have just overflowed must not replace the last good ones.
        match values.iter().all(|values| are_finite(values)) {
            true => write(&self.state, values, &optimiser.steps.to_string()),
            false => Ok(()),
        }
    }

    pub fn resume(&self, model: &mut impl Module, optimiser: &mut Optimiser) -> Result<()> {
        if self.state.exists() {
            optimiser.steps = note(&self.state)?;
            read(&self.state, model, optimiser.moments.iter_mut().flatten().collect())?;
        }
        Ok(())
    }

    pub fn offer_best(&self, model: &impl Module, score: f64) -> Result<()> {
        match self.best.exists() && note::<f64>(&self.best)? > score {
            true => Ok(()),
            false => write(&self.best, trainable(model), &score.to_string()),
        }
    }

    pub fn restore_best(&self, model: &mut impl Module) -> Result<()> {
        if self.best.exists() { read(&self.best, model, Vec::new()) } else { Ok(()) }
    }
}

fn trainable(model: &impl Module) -> Vec<&Vec<f32>> {
    model.tensors().into_iter().filter(|tensor| tensor.is_trainable()).map(|tensor| &tensor.values).collect()
}

fn write(path: &Path, values: Vec<&Vec<f32>>, note: &str) -> Result<()> {
    let named = values.into_iter().enumerate().map(|(index, values)| Named {
        name: index.to_string(),
        shape: vec![values.len()],
        values,
    });
    Ok(checkpoint::write(path, &named.collect::<Vec<_>>(), Number::F32, &[("note", note)])?)
}

fn note<T: std::str::FromStr>(path: &Path) -> Result<T> {
    let note = Checkpoint::open(path)?.metadata.get("note").and_then(|note| note.parse().ok());
    note.ok_or_else(|| Error::file(path, "is damaged; delete its folder to train from the start"))
}

fn read(path: &Path, model: &mut impl Module, moments: Vec<&mut Vec<f32>>) -> Result<()> {
    let file = Checkpoint::open(path)?;
    let weights = model
        .tensors_mut()
        .into_iter()
        .filter(|tensor| tensor.is_trainable())
        .map(|tensor| &mut tensor.values);
    for (index, values) in weights.chain(moments).enumerate() {
        *values = file.read(&index.to_string(), &[values.len()])?;
    }
    model.refresh();
    Ok(())
}
