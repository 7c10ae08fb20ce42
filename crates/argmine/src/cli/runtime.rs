//! The flags that hold wherever a model runs.

use std::io::IsTerminal;

use anyhow::{Result, bail};
use argmine_encoder::{Precision, TokenPooling, start_threads};
use argmine_learn::{Progress, Runtime};
use clap::{Args, ValueEnum};

use super::say;

#[derive(Args, Clone, Copy)]
#[command(next_help_heading = "Running models")]
pub struct Running {
    /// The number format [default: int8 to predict, bf16 to train]. In training, int8 is for the backward pass alone
    #[arg(long)]
    precision: Option<Number>,
    /// Where models run
    #[arg(long, default_value = "auto")]
    device: Device,
    /// The number of threads [default: one for each core]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Give the model each post as it was written
    #[arg(long, alias = "no-normalize")]
    no_normalise: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Number {
    F32,
    Bf16,
    Int8,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Device {
    Auto,
    Cpu,
    #[value(hide = true)]
    Cuda,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Pooling {
    Cls,
    Mean,
}

impl From<Pooling> for TokenPooling {
    fn from(pooling: Pooling) -> Self {
        match pooling {
            Pooling::Cls => Self::Cls,
            Pooling::Mean => Self::Mean,
        }
    }
}

impl Running {
    /// Does `work` on one of the threads, which saves waking another for each small product.
    pub fn run(self, work: impl FnOnce(&Runtime) -> Result<()> + Send) -> Result<()> {
        let runtime = self.start()?;
        rayon::scope(|_| work(&runtime))
    }

    /// Starts the threads, and gives the settings that the flags ask for.
    pub fn start(self) -> Result<Runtime> {
        if self.device == Device::Cuda {
            bail!("argmine runs on the CPU only; leave out --device");
        }
        start_threads(self.threads.map(usize::from))?;
        let precision = self.precision.map(|number| match number {
            Number::F32 => Precision::F32,
            Number::Bf16 => Precision::Bf16,
            Number::Int8 => Precision::Int8,
        });
        Ok(Runtime { precision, normalise: !self.no_normalise, progress: true, ..argmine_debate::runtime() })
    }
}

/// The count of a stream of posts through a model.
pub struct Work {
    progress: Progress,
    cut: usize,
}

impl Work {
    pub fn new(task: &str, runtime: &Runtime) -> Self {
        // Records on the terminal show the progress themselves.
        let runtime = Runtime { progress: !std::io::stdout().is_terminal(), ..runtime.clone() };
        Self { progress: Progress::endless(task, &runtime), cut: 0 }
    }

    pub fn count(&mut self, cut: bool) {
        self.cut += usize::from(cut);
        self.progress.advance(1, String::new());
    }

    pub fn finish(self) {
        drop(self.progress);
        if self.cut > 0 {
            say(format!("Posts cut to the model's limit: {}.", self.cut));
        }
    }
}
