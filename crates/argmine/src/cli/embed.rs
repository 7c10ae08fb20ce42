//! `argmine embed`.

use anyhow::Result;
use argmine_debate::REASONS;
use argmine_learn::{Embedder, Runtime, number};
use clap::Args;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::input::{Input, stream};
use super::records::{Formatting, record};
use super::runtime::{Pooling, Running, Work};

/// Gives each post a vector
///
/// Example: argmine embed posts.csv --model sentence-transformers/all-MiniLM-L6-v2 > vectors.jsonl
#[derive(Args)]
pub struct Embed {
    #[command(flatten)]
    input: Input,
    /// A folder, or an encoder on the hub
    #[arg(long, default_value = REASONS)]
    model: String,
    /// Which tokens make the vector [default: as argmine trained the model, else mean]
    #[arg(long)]
    pooling: Option<Pooling>,
    #[command(flatten)]
    formatting: Formatting,
    #[command(flatten)]
    pub running: Running,
}

impl Embed {
    pub fn run(self, runtime: &Runtime) -> Result<()> {
        let model = Embedder::load(&self.model, self.pooling.map(Into::into), runtime)?;
        let (mut records, mut work) = (self.formatting.open()?, Work::new("Embedding", runtime));
        stream(&self.input.paths, &self.input.options([]), |posts| {
            let vectors = model.embed(&posts.iter().map(|post| &post.text).collect::<Vec<_>>());
            vectors.iter().for_each(|&(_, cut)| work.count(cut));
            let rows = posts.par_iter().zip(vectors).map(|(post, (vector, _))| {
                let vector = post.has_text().then(|| vector.into_iter().map(number).collect::<Value>());
                record(json!({ "id": post.id, "embedding": vector }))
            });
            Ok(records.write(rows.collect::<Vec<_>>())?)
        })?;
        work.finish();
        Ok(records.finish()?)
    }
}
