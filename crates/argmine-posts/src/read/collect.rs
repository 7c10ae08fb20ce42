//! Turns records into posts, and keeps account of all that does not become one.

use std::collections::{BTreeMap, VecDeque};
use std::sync::mpsc::SyncSender;

use serde_json::{Value, json};

use super::columns::{self, Columns};
use super::fields::{self, Fields};
use super::input::counted;
use super::path::get_typed;
use super::time::{self, DateOrder, Reading};
use super::x_archive::Archive;
use super::{Note, Options, Totals, envelopes, sources};
use crate::{Error, Place, Post, Result};

/// The most posts that wait for a date that shows whether the day or the month comes first.
const MAX_WAITING: usize = 50_000;
/// A JSON file is given up on if this many records at its start have no text.
const MAX_WITHOUT_TEXT: usize = 100;

pub(super) struct Collector<'a> {
    pub options: &'a Options,
    pub totals: Totals,
    /// Posts whose text is not blank.
    pub with_text: u64,
    sender: SyncSender<Post>,
    report: Box<dyn FnMut(Error) + Send>,
    archive: Archive,
    /// Those of the latest record, which the next is likely to share.
    columns: Columns,
    file: FileState,
}

#[derive(Default)]
struct FileState {
    posts: u64,
    order: Option<DateOrder>,
    waiting: VecDeque<(Post, Reading, String)>,
    /// The records before the first post that had no text, and why.
    without_text: Vec<Error>,
    /// Columns that the user named and no record has had yet.
    absent: Vec<Error>,
    /// For each remark, the number of posts that it concerns, and the first with its value.
    remarks: BTreeMap<&'static str, (u64, Place, String)>,
}

impl<'a> Collector<'a> {
    pub fn new(options: &'a Options, sender: SyncSender<Post>, report: Box<dyn FnMut(Error) + Send>) -> Self {
        let (totals, archive, columns, file) = Default::default();
        Self { options, totals, with_text: 0, sender, report, archive, columns, file }
    }

    /// Takes a JSON value: a post, something that holds posts, or neither.
    pub fn record(&mut self, record: Value, place: Place) -> Result<()> {
        let record = if record.is_string() { json!({ "text": record }) } else { record };
        let source = sources::recognise(&record);
        let has_text = match &self.options.text_column {
            Some(path) => get_typed(&record, path).is_some(),
            None if self.options.textless || source.is_some() => true,
            None => {
                !(self.columns_of(&record).text.is_empty()
                    || self.columns.id.is_empty() && envelopes::is_page(&record))
            }
        };
        if has_text {
            self.take(&record, source, place.clone())?;
            // Reddit nests a comment's replies in it.
            let replies = record["replies"]["data"]["children"].as_array().into_iter().flatten();
            replies.cloned().try_for_each(|reply| self.record(reply, place.clone()))
        } else if let Some(inner) = envelopes::unwrap(&record) {
            inner.into_iter().try_for_each(|record| self.record(record, place.clone()))
        } else if let Some(kind) = envelopes::other_kind(&record) {
            *self.totals.skipped.entry(kind.into()).or_default() += 1;
            Ok(())
        } else if self.archive.absorb(&record) {
            Ok(())
        } else if self.file.posts > 0 {
            self.broken(place, "the record has no text field", "")
        } else {
            let asked = self.options.text_column.as_deref();
            let cause = columns::missing("text", asked, &self.columns_of(&record).names);
            self.file.without_text.push(place.error(cause));
            if self.file.without_text.len() < MAX_WITHOUT_TEXT { Ok(()) } else { self.finish_file() }
        }
    }

    /// Takes a row of a table. Only a row with nested values can be a platform's own record.
    pub fn row(&mut self, row: Value, place: Place) -> Result<()> {
        let nested = row.as_object().is_some_and(|cells| cells.values().any(Value::is_object));
        let has_text = self.options.text_column.is_none() && !self.columns_of(&row).text.is_empty();
        let named = self.options.text_column.as_ref().is_some_and(|path| get_typed(&row, path).is_some());
        if (has_text || named) && !nested { self.take(&row, None, place) } else { self.record(row, place) }
    }

    fn columns_of(&mut self, record: &Value) -> &Columns {
        match record.as_object() {
            Some(cells) if cells.keys().eq(&self.columns.names) => {}
            cells => self.columns = cells.map(Columns::of).unwrap_or_default(),
        }
        &self.columns
    }

    fn take(&mut self, record: &Value, source: Option<&sources::Source>, place: Place) -> Result<()> {
        let options = self.options;
        for earlier in std::mem::take(&mut self.file.without_text) {
            self.broken(earlier.place, "the record has no text field", "")?;
        }
        self.look_for_named_columns(record, &place);
        let mut fields = match source {
            Some(source) => Fields::of_source(record, source),
            None => Fields::of_columns(record, self.columns_of(record)),
        };
        if let (None, None, [one, other, ..]) = (source, &options.text_column, &self.columns.text[..]) {
            return Err(place
                .at(0)
                .error(format!("both `{one}` and `{other}` may be the text; choose with --text-column")));
        }
        fields.overrule(record, options);
        if fields.text_is_nested() {
            return self.broken(
                place,
                "the text is a list or an object",
                "give the path to it with --text-column",
            );
        }
        let mut readings =
            fields.times.iter().map(|text| time::parse(text, options.dates.or(self.file.order)));
        let reading = readings.find(|reading| *reading != Reading::Unreadable).unwrap_or(Reading::Unreadable);
        let mut post = Post { place, time: reading.settle(None), ..fields.post() };
        match source {
            Some(source) if options.text_column.is_none() => {
                (source.finish)(record, &mut post, &self.archive)
            }
            Some(_) => {}
            None => fields::carry(record, &fields, &self.columns, options, &mut post),
        }
        for path in &options.keep {
            if let (None, Some(value)) = (post.column(path), get_typed(record, path)) {
                post.columns.insert(path.clone(), value.clone());
            }
        }
        self.file.posts += 1;
        self.file.order = options.dates.or(self.file.order).or(reading.order());
        self.file.waiting.push_back((post, reading, fields.times.pop().unwrap_or_default()));
        self.release(MAX_WAITING)
    }

    fn look_for_named_columns(&mut self, record: &Value, place: &Place) {
        if self.file.posts > 0 && self.file.absent.is_empty() {
            return;
        }
        let lacking = fields::named(self.options).into_iter().filter_map(|(field, path)| {
            let path = path.filter(|path| get_typed(record, path).is_none())?;
            let names: Vec<_> = record.as_object()?.keys().collect();
            Some(place.at(0).error(columns::missing(field, Some(path), &names)))
        });
        let lacking: Vec<_> = lacking.collect();
        let subject = |error: &Error| error.cause.split(';').next().map(String::from);
        match self.file.posts {
            0 => self.file.absent = lacking,
            _ => self
                .file
                .absent
                .retain(|absent| lacking.iter().any(|lacks| subject(lacks) == subject(absent))),
        }
    }

    /// Sends on the waiting posts, but for at most `may_wait` that lack the order of day and month.
    fn release(&mut self, may_wait: usize) -> Result<()> {
        while let Some((_, reading, _)) = self.file.waiting.front() {
            let undecided = matches!(reading, Reading::Ordered(..)) && self.file.order.is_none();
            if undecided && self.file.waiting.len() <= may_wait {
                break;
            }
            let (mut post, reading, spelling) = self.file.waiting.pop_front().expect("one is waiting");
            post.time = reading.settle(self.file.order);
            let brandwatch = self.columns.names.iter().any(|name| name == "Full Text");
            let blank = !post.has_text() && !self.options.textless;
            self.with_text += u64::from(!blank);
            let mut remark = |remark, value: &str| self.remark(remark, &post.place, value);
            if undecided {
                remark(
                    "left without a time, since day and month could be either way round; give --dates day-first or --dates month-first",
                    &spelling,
                );
            } else if post.time.is_none() && !spelling.is_empty() {
                remark("kept without a time, since the date could not be read", &spelling);
            }
            if is_rounded(&post.id) {
                remark(
                    "with an id that a spreadsheet rounded; every post is kept, but export the ids as text to match them again",
                    &post.id,
                );
            }
            if blank {
                remark(
                    if brandwatch {
                        "without text; Brandwatch leaves the text of X posts out of its exports"
                    } else {
                        "without text"
                    },
                    "",
                );
            }
            self.totals.posts += 1;
            if post.id.is_empty() {
                post.id = self.totals.posts.to_string();
                self.totals.without_id += 1;
            }
            self.sender.send(post).map_err(|unsent| unsent.0.place.error("the reading was stopped"))?;
        }
        Ok(())
    }

    /// Counts one more post that `remark` applies to.
    pub fn remark(&mut self, remark: &'static str, place: &Place, value: &str) {
        let example = || (0, place.clone(), value.chars().take(40).collect());
        self.file.remarks.entry(remark).or_insert_with(example).0 += 1;
    }

    /// Reads one of the files of a folder or a zip. One that gives no post at all is reported and passed over.
    pub fn among_others(&mut self, read: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let before = self.totals.posts;
        match read(self) {
            Err(error) if self.totals.posts == before && self.file.posts == 0 && !self.options.strict => {
                self.file = FileState::default();
                self.broken(error.place, "a whole file", &error.cause)
            }
            outcome => outcome,
        }
    }

    /// Counts and reports a broken record, or in strict reading stops at it.
    pub fn broken(&mut self, place: Place, cause: &str, detail: &str) -> Result<()> {
        let error = place.error(if detail.is_empty() { cause.into() } else { format!("{cause}: {detail}") });
        if self.options.strict {
            return Err(error);
        }
        *self.totals.skipped.entry(cause.into()).or_default() += 1;
        (self.report)(error);
        Ok(())
    }

    pub fn finish_file(&mut self) -> Result<()> {
        self.release(0)?;
        let file = std::mem::take(&mut self.file);
        for (remark, (count, place, value)) in file.remarks {
            let value = if value.is_empty() { value } else { format!(" (`{value}`)") };
            self.totals.notes.push(Note {
                remark: format!("{} {remark}.", counted(count, "post")),
                first: format!("{place}{value}"),
            });
        }
        file.without_text.into_iter().chain(file.absent).next().map_or(Ok(()), Err)
    }

    pub fn why_no_posts(&self) -> String {
        let skipped =
            self.totals.skipped.iter().map(|(cause, count)| format!("Not read: {count} ({cause})."));
        let reasons: Vec<_> = skipped.chain(self.totals.notes.iter().map(Note::to_string)).collect();
        format!("it holds no posts. {}", reasons.join(" ")).trim_end().into()
    }
}

/// Whether an id is a long number in floating point, such as `1.7E+18`.
fn is_rounded(id: &str) -> bool {
    id.contains(['.', ',', '+']) && id.replace(',', ".").parse::<f64>().is_ok_and(|number| number >= 1e11)
}
