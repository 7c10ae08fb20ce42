//! `argmine reasons`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use argmine_debate::REASONS;
use argmine_debate::reasons::{Grouper, Match, Matcher};
use argmine_learn::{Embedder, Runtime, number};
use argmine_posts::{Options, Post, Posts, copies};
use clap::Args;
use serde_json::json;

use super::input::{Input, gather, stream};
use super::records::{Formatting, Record, record};
use super::runtime::Running;

/// Groups posts by the reason they give, or matches them to your own list of reasons
///
/// Every post is taken to give a reason, so this suits one side of a debate. `mine` finds the sides first.
///
/// Example: argmine reasons objections.csv --match codebook.txt
#[derive(Args)]
pub struct Reasons {
    #[command(flatten)]
    input: Input,
    /// Your own reasons: one a line, or a table with a column `reason` or `text`
    #[arg(long = "match", value_name = "FILE")]
    list: Option<PathBuf>,
    /// The least similarity at which a post gives a reason [default: 0.1; with --match and the built-in model, 0.58]
    #[arg(long, value_name = "SCORE", allow_negative_numbers = true)]
    min_score: Option<f32>,
    /// The embedding model
    #[arg(long, default_value = REASONS)]
    model: String,
    #[command(flatten)]
    formatting: Formatting,
    #[command(flatten)]
    pub running: Running,
}

impl Reasons {
    pub fn run(self, runtime: &Runtime) -> Result<()> {
        let list = self.list.as_deref().map(read_list).transpose()?;
        let (model, options) = (Embedder::load(&self.model, None, runtime)?, self.input.options([]));
        let mut records = self.formatting.open()?;
        // The built-in model puts even unrelated sentences at about 0.5. Grouping takes that common part away.
        let min_score =
            self.min_score.unwrap_or(if list.is_some() && runtime.find_built_in(&self.model).is_some() {
                0.58
            } else {
                0.1
            });
        if let Some(list) = list {
            let matcher =
                Matcher::new(&model, &list.iter().map(String::as_str).collect::<Vec<_>>(), min_score);
            stream(&self.input.paths, &options, |posts| {
                Ok(records.write(rows(&posts, &list, matcher.matches(&texts(&posts))))?)
            })?;
        } else {
            let (posts, work) = (gather(&self.input.paths, &options)?.0, tempfile::tempdir()?);
            let texts = texts(&posts);
            let found = Grouper::new(&model, min_score, work.path(), runtime)?.group(
                &texts,
                &copies::families(&texts),
                |names| vec![0.0; names.len()],
            )?;
            records.write(rows(&posts, &found.names, found.matches))?;
        }
        Ok(records.finish()?)
    }
}

fn read_list(path: &Path) -> Result<Vec<String>> {
    let read = |column: Option<&str>| {
        let options = Options { text_column: column.map(String::from), strict: true, ..Options::default() };
        Posts::open(&[path.into()], &options, drop).collect::<Result<Vec<_>, _>>()
    };
    let reasons = if path.is_file() { read(Some("reason")).or_else(|_| read(None)) } else { read(None) }?;
    Ok(texts(&reasons).into_iter().map(|reason| reason.trim().into()).collect())
}

fn texts(posts: &[Post]) -> Vec<&str> {
    posts.iter().filter(|post| post.has_text()).map(|post| &*post.text).collect()
}

/// `matches` are those of the posts that have a text.
fn rows(posts: &[Post], names: &[String], matches: Vec<Match>) -> impl Iterator<Item = Record> {
    let mut matches = matches.into_iter();
    posts.iter().map(move |post| {
        let found = post.has_text().then(|| matches.next()).flatten();
        let reason = found.and_then(|(reason, _)| Some(&names[reason?]));
        record(json!({ "id": post.id, "reason": reason, "score": found.map(|(_, score)| number(score)) }))
    })
}
