//! Reading exports, as a stream.
//!
//! Every format becomes JSON values, a record each (`input`, `json`, `delimited`, `workbook`, `parquet`). `sources`
//! declares where each platform keeps a post's fields, and `collect` turns records into posts.

mod collect;
mod columns;
mod delimited;
mod envelopes;
mod fields;
mod html;
mod input;
mod json;
mod parquet;
mod path;
mod sources;
mod table;
mod time;
mod workbook;
mod x_archive;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::JoinHandle;

pub use self::time::DateOrder;
use crate::{Error, Post, Result};

/// The most bytes in one record: a row, a line, or a page of an API.
const MAX_RECORD: usize = 32 << 20;
const TOO_LONG: &str = "the record is longer than the limit of 32 MiB";

/// How to read. A column is named in any case, or by a path such as `user.name`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The column of the text.
    pub text_column: Option<String>,
    /// The column of the id.
    pub id_column: Option<String>,
    /// The column of the author.
    pub author_column: Option<String>,
    /// The column of the time.
    pub time_column: Option<String>,
    /// The column of the parent's id.
    pub reply_column: Option<String>,
    /// The column of the language.
    pub language_column: Option<String>,
    /// The column of the repost mark.
    pub repost_column: Option<String>,
    /// Fields to copy to [`Post::columns`], even if they are nested or serve as one of the above.
    pub keep: Vec<String>,
    /// Names for the columns of a table that has no header.
    pub header: Vec<String>,
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// The encoding of text without a byte-order mark, such as `windows-1252`. UTF-8 by default.
    pub encoding: Option<String>,
    /// How to read a date such as 01/02/2024, where the file does not show it.
    pub dates: Option<DateOrder>,
    /// Whether a broken record ends the reading.
    pub strict: bool,
    /// Whether every record counts, with or without a text, as in a file of predictions.
    pub textless: bool,
}

/// What was read, and what was not.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    /// Posts read.
    pub posts: u64,
    /// Those of them that had no id, and got their position for one.
    pub without_id: u64,
    /// Records that gave no post, by cause.
    pub skipped: BTreeMap<String, u64>,
    /// What the user should know about the input.
    pub notes: Vec<Note>,
}

/// Something that the user should know about the input.
#[derive(Clone, Debug)]
pub struct Note {
    /// A sentence that names no file and no value, so that it can go into a report.
    pub remark: String,
    /// Where it first applies.
    pub first: String,
}

impl std::fmt::Display for Note {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} The first: {}.", self.remark, self.first)
    }
}

/// The posts of some files and folders, read ahead on a thread of their own.
pub struct Posts {
    posts: Receiver<Post>,
    reader: Option<JoinHandle<Result<Totals>>>,
    totals: Totals,
}

impl Posts {
    /// Starts to read. `-` is standard input. `broken` hears of each broken record that is passed over.
    pub fn open(inputs: &[PathBuf], options: &Options, broken: impl FnMut(Error) + Send + 'static) -> Self {
        let (sender, posts) = sync_channel(256);
        let (inputs, options) = (inputs.to_vec(), options.clone());
        let reader = std::thread::spawn(move || {
            let mut collector = collect::Collector::new(&options, sender, Box::new(broken));
            input::read_all(&inputs, &mut collector)?;
            Ok(collector.totals)
        });
        Self { posts, reader: Some(reader), totals: Totals::default() }
    }

    /// The totals, once the last post has been taken.
    pub fn totals(&self) -> &Totals {
        &self.totals
    }
}

impl Iterator for Posts {
    type Item = Result<Post>;

    fn next(&mut self) -> Option<Result<Post>> {
        if let Ok(post) = self.posts.recv() {
            return Some(Ok(post));
        }
        let outcome = self.reader.take()?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        outcome.map(|totals| self.totals = totals).err().map(Err)
    }
}
