//! From one record to one post.

use serde_json::Value;

use super::Options;
use super::columns::{self, Columns};
use super::path::{first, get_typed, is_blank};
use super::sources::{self, Source};
use crate::{Post, cell_text};

/// The values of a record that make a post.
pub(super) struct Fields<'a> {
    text: Option<&'a Value>,
    id: Option<&'a Value>,
    author: Option<&'a Value>,
    reply_to: Option<&'a Value>,
    language: Option<&'a Value>,
    repost: Option<&'a Value>,
    /// The spellings of its time, the best first.
    pub times: Vec<String>,
}

impl<'a> Fields<'a> {
    pub fn of_source(record: &'a Value, source: &Source) -> Self {
        let original = first(record, source.original);
        Self {
            text: original.and_then(|original| first(original, source.text)).or(first(record, source.text)),
            id: first(record, source.id),
            author: first(record, source.author),
            reply_to: first(record, source.reply_to),
            language: first(record, source.language),
            repost: original.or(first(record, source.repost)),
            times: first(record, source.time).map(cell_text).into_iter().collect(),
        }
    }

    pub fn of_columns(record: &'a Value, columns: &Columns) -> Self {
        let mut times: Vec<_> = columns.time.iter().map(|name| cell_text(&record[name])).collect();
        times.retain(|time| !time.trim().is_empty());
        // A date and a time of day may have a column each.
        let date = times
            .iter()
            .map(|time| time.trim_end_matches(" 00:00:00"))
            .find(|time| !time.contains(':') && time.contains(['-', '/', '.', ' ']));
        let clock = times.iter().find(|time| time.trim().find(':').is_some_and(|colon| colon <= 2));
        if let (Some(date), Some(clock)) = (date, clock) {
            times.insert(0, format!("{date} {clock}"));
        }
        Self {
            text: columns.text.first().map(|name| &record[name]),
            id: first(record, &columns.id),
            author: first(record, &columns.author),
            reply_to: first(record, &columns.reply_to),
            language: first(record, &columns.language),
            repost: first(record, &columns.repost),
            times,
        }
    }

    /// Puts the columns that the user named in place of those that were found.
    pub fn overrule(&mut self, record: &'a Value, options: &Options) {
        let mut time = None;
        let Self { text, id, author, reply_to, language, repost, .. } = self;
        let fields = [text, id, author, &mut time, reply_to, language, repost];
        for (field, (_, path)) in fields.into_iter().zip(named(options)) {
            if let Some(path) = path {
                *field = get_typed(record, path);
            }
        }
        if options.time_column.is_some() {
            self.times = time.filter(|time| !is_blank(time)).map(cell_text).into_iter().collect();
        }
    }

    pub fn text_is_nested(&self) -> bool {
        self.text.is_some_and(|text| text.is_object() || text.is_array())
    }

    /// The post, but for its time.
    pub fn post(&self) -> Post {
        // A table with gaps in a column of whole numbers has often been through floats.
        let name = |value: Option<&Value>| {
            let text = cell_text(value?).trim().to_owned();
            let whole =
                text.strip_suffix(".0").filter(|whole| whole.len() < 16 && whole.parse::<u64>().is_ok());
            Some(whole.map_or(text.clone(), String::from)).filter(|text| !text.is_empty())
        };
        let known = |value| {
            name(value).filter(|text| !["NA", "NaN", "nan", "NULL", "null", "N/A"].contains(&&**text))
        };
        let text = self.text.map(cell_text).unwrap_or_default();
        let marked = known(self.repost)
            .is_some_and(|mark| !["false", "no", "0", "n", "f", "none"].contains(&&*mark.to_lowercase()));
        Post {
            id: name(self.id).unwrap_or_default(),
            author: known(self.author),
            reply_to: known(self.reply_to),
            language: known(self.language),
            repost: marked || text.starts_with("RT @"),
            text,
            ..Post::default()
        }
    }
}

/// The columns that the user may name, each with the word in its flag.
pub(super) fn named(options: &Options) -> [(&'static str, Option<&str>); 7] {
    [
        ("text", &options.text_column),
        ("id", &options.id_column),
        ("author", &options.author_column),
        ("time", &options.time_column),
        ("reply", &options.reply_column),
        ("language", &options.language_column),
        ("repost", &options.repost_column),
    ]
    .map(|(field, path)| (field, path.as_deref()))
}

/// Copies to the post the columns that none of its fields came from.
pub(super) fn carry(record: &Value, fields: &Fields, columns: &Columns, options: &Options, post: &mut Post) {
    let used = [fields.text, fields.id, fields.author, fields.reply_to, fields.language, fields.repost];
    let is_time = |name: &String| match &options.time_column {
        Some(time) => columns::is_same(name, time),
        None => columns.time.first() == Some(name),
    };
    let spoken_for = [&columns.id, &columns.author, &columns.reply_to, &columns.language, &columns.repost];
    for (name, value) in record.as_object().into_iter().flatten() {
        let is_used = used.iter().flatten().any(|used| std::ptr::eq(*used, value));
        if !(is_used
            || is_time(name)
            || is_blank(value) && spoken_for.iter().any(|names| names.contains(name)))
        {
            post.columns.insert(name.clone(), value.clone());
        }
    }
    if options.text_column.is_none() {
        sources::finish_row(record, columns, post);
    }
}
