//! The flags that say what to read and how.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, bail};
use argmine_posts::{DateOrder, Options, Post, Posts, Totals};
use clap::{Args, ValueEnum};

use super::say;

/// Broken records beyond this many are only counted.
const MOST_REPORTED: usize = 100;
/// Posts that a model is given at once when streaming, and the bytes of text that end such a chunk early.
const CHUNK_POSTS: usize = 512;
const CHUNK_BYTES: usize = 4 << 20;

#[derive(Args)]
pub struct Input {
    /// Files or folders of posts; `-` is standard input
    #[arg(required = true, value_name = "INPUT")]
    pub paths: Vec<PathBuf>,
    /// The column of the text, or a path to it such as `post.body`
    #[arg(long, value_name = "COLUMN", help_heading = "Reading")]
    text_column: Option<String>,
    /// The column of the id
    #[arg(long, value_name = "COLUMN", help_heading = "Reading")]
    id_column: Option<String>,
    /// The column of the author
    #[arg(long, value_name = "COLUMN", help_heading = "Reading")]
    author_column: Option<String>,
    /// The column of the time
    #[arg(long, value_name = "COLUMN", help_heading = "Reading")]
    time_column: Option<String>,
    /// The column of the id that a post replies to
    #[arg(long, value_name = "COLUMN", help_heading = "Reading", alias = "reply-to-column")]
    reply_column: Option<String>,
    /// The column of the language
    #[arg(long, value_name = "COLUMN", help_heading = "Reading")]
    language_column: Option<String>,
    /// The column that marks a repost
    #[arg(long, value_name = "COLUMN", help_heading = "Reading")]
    repost_column: Option<String>,
    /// Names for the columns of a table that has no header, such as `id,text,label`
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = "Reading")]
    header: Vec<String>,
    /// The sheet of a workbook
    #[arg(long, help_heading = "Reading")]
    sheet: Option<String>,
    /// The encoding of a file that is not UTF-8 and has no byte-order mark, such as windows-1252
    #[arg(long, help_heading = "Reading")]
    encoding: Option<String>,
    /// How to read a date such as 01/02/2024, where the file does not show it
    #[arg(long, value_name = "ORDER", help_heading = "Reading")]
    dates: Option<Dates>,
    /// Stop at the first broken record
    #[arg(long, help_heading = "Reading")]
    strict: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Dates {
    DayFirst,
    MonthFirst,
}

impl Input {
    /// The options that the flags give. `keep` names the columns that the command itself needs.
    pub fn options<'a>(&self, keep: impl IntoIterator<Item = &'a String>) -> Options {
        Options {
            text_column: self.text_column.clone(),
            id_column: self.id_column.clone(),
            author_column: self.author_column.clone(),
            time_column: self.time_column.clone(),
            reply_column: self.reply_column.clone(),
            language_column: self.language_column.clone(),
            repost_column: self.repost_column.clone(),
            keep: keep.into_iter().cloned().collect(),
            header: self.header.clone(),
            sheet: self.sheet.clone(),
            encoding: self.encoding.clone(),
            dates: self.dates.map(|dates| match dates {
                Dates::DayFirst => DateOrder::DayFirst,
                Dates::MonthFirst => DateOrder::MonthFirst,
            }),
            strict: self.strict,
            textless: false,
        }
    }

    /// The options for another file, which is joined to the input by id.
    pub fn joined(&self) -> Options {
        Options {
            id_column: self.id_column.clone(),
            encoding: self.encoding.clone(),
            strict: self.strict,
            ..Options::default()
        }
    }
}

/// An id without the `.0` that a spreadsheet or pandas may have given it.
pub fn plain_id(id: &str) -> &str {
    id.strip_suffix(".0").unwrap_or(id)
}

/// Fails unless the input and the file of a `flag` both have ids, and share some.
pub fn check_join(flag: &str, files: [(&[Post], &Totals); 2]) -> Result<()> {
    if let Some(([first, ..], _)) = files.iter().find(|(_, totals)| totals.without_id > 0) {
        bail!(
            "{}: {flag} joins by id, and some rows have none; name the column with --id-column",
            first.place.file
        );
    }
    let [own, other] =
        files.map(|(posts, _)| posts.iter().map(|post| plain_id(&post.id)).collect::<BTreeSet<_>>());
    if let (true, Some(own), Some(other)) = (own.is_disjoint(&other), own.first(), other.first()) {
        bail!(
            "the input, with ids such as `{own}`, shares none with {flag}, which has ones such as `{other}`"
        );
    }
    Ok(())
}

/// Gives `take` the posts in chunks, so that memory stays the same however many there are.
pub fn stream(
    paths: &[PathBuf],
    options: &Options,
    mut take: impl FnMut(Vec<Post>) -> Result<()>,
) -> Result<Totals> {
    let mut broken = 0;
    let mut posts = Posts::open(paths, options, move |error| {
        broken += 1;
        match broken {
            ..=MOST_REPORTED => say(format!("Skipped {error}")),
            _ if broken == MOST_REPORTED + 1 => say("More records are broken; the totals count them."),
            _ => {}
        }
    });
    let (mut chunk, mut bytes, mut failure) = (Vec::new(), 0, Ok(()));
    for post in &mut posts {
        match post {
            Ok(post) => {
                bytes += post.text.len();
                chunk.push(post);
            }
            Err(error) => failure = Err(error),
        }
        if chunk.len() == CHUNK_POSTS || bytes > CHUNK_BYTES {
            bytes = 0;
            take(std::mem::take(&mut chunk))?;
        }
    }
    // What came before an error is still given, unless it is only the blank rows of a file without posts.
    if chunk.iter().any(|post| failure.is_ok() || post.has_text()) {
        take(chunk)?;
    }
    failure?;
    let totals = posts.totals();
    let skipped = totals.skipped.iter().map(|(cause, count)| format!(" Not read: {count} ({cause})."));
    say(format!("Posts read: {}.{}", totals.posts, skipped.collect::<String>()));
    totals.notes.iter().for_each(say);
    Ok(totals.clone())
}

/// All the posts.
pub fn gather(paths: &[PathBuf], options: &Options) -> Result<(Vec<Post>, Totals)> {
    let mut posts = Vec::new();
    let totals = stream(paths, options, |chunk| {
        posts.extend(chunk);
        Ok(())
    })?;
    Ok((posts, totals))
}
