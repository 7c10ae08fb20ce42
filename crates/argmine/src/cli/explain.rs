//! `argmine explain`.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use argmine_encoder::files::{write_json, write_text};
use argmine_learn::explain::{Explanation, Explanations, Highlight, SAMPLES};
use argmine_learn::{LABEL_COLUMNS, Output, Query, Runtime};
use clap::Args;
use serde_json::json;

use super::classify::Asking;
use super::input::{Input, stream};
use super::records::{Formatting, record};
use super::runtime::{Running, Work};
use super::say;

const FILES: [&str; 2] = ["report.html", "words.json"];

/// Shows which words gave each post its label, by their SHAP values
///
/// A post costs as much as classifying a hundred or so, so choose the posts first.
///
/// Example: head -21 posts.csv | argmine explain - --claim "Cars should be banned from the city centre."
#[derive(Args)]
pub struct Explain {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    asking: Asking,
    /// The label to explain [default: each post's likeliest]
    #[arg(long)]
    label: Option<String>,
    /// The versions of a post to try. Values are exact from 2 to the power of its words
    #[arg(long, default_value_t = SAMPLES as u32, value_parser = clap::value_parser!(u32).range(2..=65_536))]
    samples: u32,
    /// Print each label's most influential words, in place of the posts
    #[arg(long)]
    top: bool,
    /// The times that such a word must be seen
    #[arg(long, value_name = "TIMES", default_value_t = 10)]
    min_count: usize,
    /// A folder for those words, and a page with them and the highlighted posts
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    formatting: Formatting,
    #[command(flatten)]
    pub running: Running,
}

impl Explain {
    pub fn run(self, runtime: &Runtime) -> Result<()> {
        let output =
            self.output.as_ref().map(|folder| Output::claim(folder, "explain", &FILES)).transpose()?;
        let (model, claims) = self.asking.load(runtime)?;
        let labels = model.labels();
        let find = |name: &String| {
            let position = labels.iter().position(|label| label.to_lowercase() == name.to_lowercase());
            position.with_context(|| format!("the model has no label `{name}`; it has {}", labels.join(", ")))
        };
        let chosen = self.label.as_ref().map(find).transpose()?;
        let (mut records, mut all, mut work) =
            (self.formatting.open()?, Explanations::new(labels), Work::new("Explaining", runtime));
        stream(&self.input.paths, &self.input.options(&self.asking.claim_column), |posts| {
            for post in &posts {
                if !post.has_text() {
                    let row = record(
                        json!({ "id": post.id, "label": null, "score": null, "baseline": null, "words": [] }),
                    );
                    records.write((!self.top && !records.is_table()).then_some(row))?;
                    continue;
                }
                let claim = claims.of(post)?;
                model.check_claim(claim.is_some())?;
                let explanation =
                    model.explain(Query { text: &post.text, claim: claim.as_deref() }, self.samples as usize);
                let label = chosen.unwrap_or(explanation.prediction.label());
                work.count(explanation.prediction.cut);
                if self.top || output.is_some() {
                    all.add(
                        &post.text,
                        &explanation,
                        label,
                        LABEL_COLUMNS.iter().find_map(|name| post.column(name)),
                    );
                }
                if !self.top && records.is_table() {
                    let score = 100.0 * explanation.prediction.scores[label];
                    let heading = printable(&format!("{}  {} {score:.0}%", post.id, labels[label]));
                    writeln!(
                        std::io::stdout(),
                        "{heading}\n{}\n",
                        highlighted(&post.text, &explanation, label)
                    )?;
                } else if !self.top {
                    records.write([record(json!({ "id": post.id }))
                        .into_iter()
                        .chain(record(explanation.to_json(&post.text, labels, label)))
                        .collect()])?;
                }
            }
            Ok(())
        })?;
        work.finish();
        let top = all.top_words(self.min_count);
        if let (Some(mut output), Some(folder)) = (output, &self.output) {
            write_text(&output.staging().join(FILES[0]), &all.page(self.min_count))?;
            write_json(&output.staging().join(FILES[1]), &json!({ "format": 1, "words": top }))?;
            output.publish()?;
            say(format!("The page is {}.", folder.join(FILES[0]).display()));
        }
        if self.top && top.is_empty() {
            say(format!(
                "No word was seen {} times; give more posts, or a lower --min-count.",
                self.min_count
            ));
        }
        records.write(top.iter().filter(|_| self.top).map(record))?;
        Ok(records.finish()?)
    }
}

fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// On a terminal, blue behind the words that raise the score and red behind those that lower it. Without
/// colours, the clearer words are followed by their values in points.
fn highlighted(text: &str, explanation: &Explanation, label: usize) -> String {
    let coloured =
        std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let stretch = |Highlight { text, value, shade }| {
        let (text, value) = (printable(&text), value.unwrap_or(0.0));
        let step = (shade.abs() * 3.99) as usize;
        match if shade > 0.0 { [0, 189, 153, 75] } else { [0, 224, 217, 203] }[step.min(3)] {
            0 => text,
            colour if coloured => format!("\x1b[30;48;5;{colour}m{text}\x1b[0m"),
            _ => format!("{text}[{:+.0}]", 100.0 * value),
        }
    };
    explanation.highlights(text, label, false).into_iter().map(stretch).collect()
}
