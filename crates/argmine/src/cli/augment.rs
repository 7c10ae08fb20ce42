//! `argmine augment`.

use anyhow::Result;
use argmine_encoder::dot;
use argmine_learn::augment::Augmentation;
use argmine_learn::{Embedder, Runtime, number, unit};
use clap::Args;
use serde_json::json;

use super::input::{Input, gather};
use super::records::{Formatting, record};
use super::runtime::{Pooling, Running};
use super::say;

/// Copies each post without its names and its topic, as WRAP's A-TACO does
///
/// Entities and topic words are replaced by a masked-language model, and words are inserted, swapped and deleted.
///
/// Example: argmine augment labels.csv --topic-column topic --format csv > copies.csv
#[derive(Args)]
pub struct Augment {
    #[command(flatten)]
    input: Input,
    /// The encoder whose masked-language head fills the gaps [default: FacebookAI/roberta-base]
    #[arg(long, alias = "base")]
    model: Option<String>,
    /// The token classifier that finds entities
    #[arg(long, value_name = "MODEL", default_value_t = Augmentation::default().entity_model)]
    entity_model: String,
    /// The topic words [default: found from the topics]
    #[arg(long, value_name = "WORDS", value_delimiter = ',')]
    topic_words: Vec<String>,
    /// The column of the topics [default: `topic`, if there is one]
    #[arg(long, value_name = "COLUMN")]
    topic_column: Option<String>,
    /// Insertions, swaps and deletions for each word
    #[arg(long, default_value_t = Augmentation::default().rate)]
    rate: f32,
    /// The encoder that measures how far a copy is from its post
    #[arg(long, value_name = "MODEL", default_value = "sentence-transformers/all-MiniLM-L6-v2")]
    distance_model: String,
    /// Which of its tokens make a post's vector
    #[arg(long, default_value = "cls")]
    pooling: Pooling,
    /// The seed of everything random
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    formatting: Formatting,
    #[command(flatten)]
    pub running: Running,
}

impl Augment {
    pub fn run(self, runtime: &Runtime) -> Result<()> {
        let posts = gather(&self.input.paths, &self.input.options(&self.topic_column))?.0;
        let topic = |post| match &self.topic_column {
            Some(name) => argmine_learn::column(post, Some(name), &[], "topic").map(Some),
            None => Ok(post.column("topic")),
        };
        let topics = posts.iter().map(topic).collect::<Result<Vec<_>, _>>()?;
        let texts: Vec<_> = posts.iter().map(|post| &*post.text).collect();
        let augmentation = Augmentation {
            rate: self.rate,
            entity_model: self.entity_model,
            fill_model: self.model,
            topic_words: self.topic_words,
        };
        let words = augmentation
            .topic_words(&texts.iter().copied().zip(topics.iter().map(Option::as_deref)).collect::<Vec<_>>());
        let examples: Vec<_> =
            words.0.iter().step_by(words.0.len().div_ceil(12).max(1)).map(String::as_str).collect();
        say(match words.0.len() {
            0 => "There are no topic words: give --topic-words, or a column with several topics.".into(),
            count => format!("Topic words: {count}, such as {}.", examples.join(", ")),
        });
        let model = Embedder::load(&self.distance_model, Some(self.pooling.into()), runtime)?;
        let copies = augmentation.apply(&texts, &words, self.seed, tempfile::tempdir()?.path(), runtime)?;
        let distance = |(text, copy): (&&str, &String)| {
            let [one, other] = <[_; 2]>::try_from(model.embed(&[text, copy.as_str()]))
                .expect("there are two")
                .map(|(vector, _)| unit(vector));
            (!text.trim().is_empty()).then(|| (1.0 - dot(&one, &other)).max(0.0))
        };
        let distances: Vec<_> = texts.iter().zip(&copies).map(distance).collect();
        let mut records = self.formatting.open()?;
        records.write(posts.iter().zip(&copies).zip(&distances).map(|((post, copy), distance)| {
            let mut row = record(json!({ "id": post.id, "text": copy, "original": post.text, "distance": distance.map(number) }));
            post.carry_columns(&mut row);
            row
        }))?;
        let before: usize = texts.iter().map(|text| words.count(text)).sum();
        let after: usize = copies.iter().map(|copy| words.count(copy)).sum();
        say(format!(
            "Mean cosine distance to the originals: {:.3}. Topic words left: {after} of {before} ({:.1}%).",
            distances.iter().flatten().sum::<f32>() / distances.iter().flatten().count().max(1) as f32,
            100.0 * after as f32 / before.max(1) as f32
        ));
        Ok(records.finish()?)
    }
}
