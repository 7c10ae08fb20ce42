//! A post, and the place in a file that it or an error comes from.

use std::fmt::{self, Display};
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};

/// One post, whatever its source.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Post {
    /// Its id in the source, or else its position among the posts read, from 1.
    pub id: String,
    /// Its whole text; for a repost, the original's. Empty if it has none.
    pub text: String,
    /// Who posted it.
    pub author: Option<String>,
    /// When. A time without a zone is taken as UTC.
    pub time: Option<Timestamp>,
    /// The id of the post that it answers.
    pub reply_to: Option<String>,
    /// Whether it passes on someone else's post.
    pub repost: bool,
    /// The language that the source gives.
    pub language: Option<String>,
    /// The user's other columns.
    #[serde(skip)]
    pub columns: Map<String, Value>,
    /// Where it was read.
    #[serde(skip)]
    pub place: Place,
}

impl Post {
    /// Whether its text is more than white space.
    pub fn has_text(&self) -> bool {
        !self.text.trim().is_empty()
    }

    /// The names of the other columns, for a message.
    pub fn column_names(&self) -> String {
        let names: Vec<_> = self.columns.keys().map(|name| format!("`{name}`")).collect();
        if names.is_empty() { "none".into() } else { names.join(", ") }
    }

    /// The trimmed text in one of the other columns, whose name may differ in case, spaces and punctuation.
    pub fn column(&self, name: &str) -> Option<String> {
        let similar = || {
            let name = simple_name(name);
            self.columns.iter().find(|(column, _)| simple_name(column) == name).map(|(_, value)| value)
        };
        self.columns.get(name).or_else(similar).map(|value| cell_text(value).trim().to_owned())
    }

    /// Its own fields, as the start of an output record.
    pub fn record(&self) -> Map<String, Value> {
        let Ok(Value::Object(record)) = serde_json::to_value(self) else {
            unreachable!("a post is a plain struct")
        };
        record
    }

    /// Appends the other columns to an output record. One whose name is taken gains the prefix `input_`.
    pub fn carry_columns(&self, record: &mut Map<String, Value>) {
        for (name, value) in &self.columns {
            let mut name = name.clone();
            while record.keys().any(|taken| taken.eq_ignore_ascii_case(&name)) {
                name.insert_str(0, "input_");
            }
            record.insert(name, value.clone());
        }
    }
}

/// A name in lower case, with its letters and digits alone.
pub fn simple_name(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A value as a table's cell shows it.
pub fn cell_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// A file, and perhaps a line or row in it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// The file, as the user named it.
    pub file: Arc<str>,
    /// The line or row, from 1; 0 stands for the whole file.
    pub line: u64,
}

impl Place {
    pub(crate) fn file(name: impl Display) -> Self {
        Self { file: name.to_string().into(), line: 0 }
    }

    pub(crate) fn at(&self, line: u64) -> Self {
        Self { file: self.file.clone(), line }
    }

    /// An error at this place.
    pub fn error(&self, cause: impl Display) -> Error {
        Error { place: self.clone(), cause: cause.to_string() }
    }
}

impl Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            0 => write!(formatter, "{}", self.file),
            line => write!(formatter, "{}, line {line}", self.file),
        }
    }
}

/// Why a file or a record could not be read.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct Error {
    /// Where.
    pub place: Place,
    /// What is wrong, and what would help.
    pub cause: String,
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;
