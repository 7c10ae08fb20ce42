//! `labels.sqlite`: all that people have added to a mined folder. A change is on disk when its call returns.
//!
//! Labels belong to a claim and a post's text, not to its id or place, so they outlive mining again. None is
//! ever deleted: an annotator's latest label of a text stands, unless it was undone.

use std::path::{Path, PathBuf};
use std::time::Duration;

use argmine_learn::{Error, Result, Stance, check_format};
use rusqlite::{Connection, OptionalExtension, params};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS labels (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL, text TEXT NOT NULL, claim TEXT NOT NULL,
        label TEXT NOT NULL CHECK (label IN ('for', 'against', 'neither')), annotator TEXT NOT NULL,
        queue TEXT NOT NULL CHECK (queue IN ('teach', 'audit')), source TEXT NOT NULL CHECK (source IN ('person', 'model')),
        time TEXT NOT NULL, undone INTEGER NOT NULL DEFAULT 0, CHECK (queue = 'teach' OR source = 'person'));
    CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, json TEXT NOT NULL);";
const COLUMNS: &str = "id, text, claim, label, annotator, queue, source, time";

/// What a label is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Queue {
    /// It trains the model.
    Teach,
    /// It only measures.
    Audit,
}

/// What kind of annotator gave a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// A person.
    Person,
    /// A language model. Its labels never audit.
    Model,
}

/// One annotator's stance for one post.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Label {
    /// The post's id when it was labelled.
    pub id: String,
    /// Its text.
    pub text: String,
    /// The claim.
    pub claim: String,
    /// The stance.
    pub label: Stance,
    /// Who gave it.
    pub annotator: String,
    /// What it is for.
    pub queue: Queue,
    /// Whether that is a person or a model.
    pub source: Source,
    /// When.
    pub time: String,
}

/// The labels of a folder, and notes of its edits and models.
pub struct Store {
    connection: Connection,
    path: PathBuf,
}

impl Store {
    /// The file's name.
    pub const FILE: &str = "labels.sqlite";

    /// Opens the store of `folder`. If it has none, one is made there if `keep`, and else in memory.
    pub fn open(folder: &Path, keep: bool) -> Result<Self> {
        let path = folder.join(Self::FILE);
        let connection =
            if keep || path.exists() { Connection::open(&path) } else { Connection::open_in_memory() };
        let store = Self { connection: connection.map_err(|cause| Error::file(&path, cause))?, path };
        let format = store.run(|connection| {
            connection.busy_timeout(Duration::from_secs(10))?;
            let tables: u32 =
                connection.query_row("SELECT count(*) FROM sqlite_master", [], |row| row.get(0))?;
            if tables == 0 {
                connection
                    .execute_batch(&format!("BEGIN; {SCHEMA} PRAGMA user_version = {FORMAT}; COMMIT;"))?;
            }
            connection.execute_batch("PRAGMA synchronous = EXTRA")?;
            connection.query_row("PRAGMA user_version", [], |row| row.get(0))
        })?;
        match format {
            0 => Err(Error::file(&store.path, "is not one of argmine's; move it away")),
            1u32.. => {
                check_format(&store.path, &serde_json::json!({ "format": format }), FORMAT).map(|()| store)
            }
        }
    }

    pub(super) fn is_kept(&self) -> bool {
        self.connection.path().is_some_and(|path| !path.is_empty())
    }

    fn run<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        work(&self.connection).map_err(|cause| Error::file(&self.path, cause))
    }

    /// The labels that stand, the oldest first.
    pub fn labels(&self) -> Result<Vec<Label>> {
        self.select("number IN (SELECT max(number) FROM labels WHERE NOT undone GROUP BY claim, text, annotator, queue, source) ORDER BY number", [])
    }

    fn select(&self, condition: &str, values: impl rusqlite::Params) -> Result<Vec<Label>> {
        let fields =
            COLUMNS.split(", ").map(|name| format!("'{name}', {name}")).collect::<Vec<_>>().join(", ");
        let query = format!("SELECT json_object({fields}) FROM labels WHERE {condition}");
        let rows: Vec<String> = self
            .run(|connection| connection.prepare(&query)?.query_map(values, |row| row.get(0))?.collect())?;
        rows.iter()
            .map(|row| serde_json::from_str(row).map_err(|cause| Error::file(&self.path, cause)))
            .collect()
    }

    /// Adds all the `labels`, or none.
    pub(super) fn add(&self, labels: &[Label]) -> Result<()> {
        let fields =
            COLUMNS.split(", ").map(|name| format!("value ->> '{name}'")).collect::<Vec<_>>().join(", ");
        let query = format!("INSERT INTO labels ({COLUMNS}) SELECT {fields} FROM json_each(?) ORDER BY key");
        self.run(|connection| connection.execute(&query, [serde_json::json!(labels).to_string()]).map(drop))
    }

    /// Undoes an annotator's latest label in one queue of one claim, and returns it.
    pub(super) fn undo(&self, claim: &str, queue: Queue, annotator: &str) -> Result<Option<Label>> {
        let latest = "number = (SELECT max(number) FROM labels WHERE NOT undone AND source = 'person' AND claim = ? AND queue = ? AND annotator = ?)";
        let queue = serde_json::json!(queue);
        let values = params![claim, queue.as_str(), annotator];
        let label = self.select(latest, values)?.pop();
        self.run(|connection| {
            connection.execute(&format!("UPDATE labels SET undone = 1 WHERE {latest}"), values)
        })?;
        Ok(label)
    }

    pub(crate) fn note<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T> {
        let json: Option<String> = self.run(|connection| {
            connection.query_row("SELECT json FROM notes WHERE name = ?", [name], |row| row.get(0)).optional()
        })?;
        json.map_or(Ok(T::default()), |json| {
            serde_json::from_str(&json).map_err(|cause| Error::file(&self.path, cause))
        })
    }

    pub(crate) fn set_note(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.run(|connection| {
            connection
                .execute("REPLACE INTO notes VALUES (?, ?)", [name, &serde_json::json!(value).to_string()])
                .map(drop)
        })
    }
}
