//! Records as CSV that is safe to open in a spreadsheet.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};

use serde_json::{Map, Value};

use crate::cell_text;

/// Records on their way to CSV. They wait on disk, since the last may still bring a new column.
pub struct Spreadsheet {
    columns: HashMap<String, usize>,
    rows: BufWriter<File>,
}

impl Spreadsheet {
    /// An empty one.
    pub fn new() -> io::Result<Self> {
        Ok(Self { columns: HashMap::new(), rows: BufWriter::new(tempfile::tempfile()?) })
    }

    /// Adds a row. An object in it becomes a column for each of its keys, such as `scores.for`.
    pub fn push(&mut self, record: &Map<String, Value>) -> io::Result<()> {
        let mut row = Vec::new();
        self.place("", record, &mut row);
        serde_json::to_writer(&mut self.rows, &row)?;
        writeln!(self.rows)
    }

    fn place(&mut self, prefix: &str, record: &Map<String, Value>, row: &mut Vec<Option<String>>) {
        for (name, value) in record {
            let mut name = format!("{prefix}{name}");
            if let Value::Object(inner) = value {
                self.place(&format!("{name}."), inner, row);
                continue;
            }
            while self.columns.get(&name).is_some_and(|&column| row.get(column).is_some_and(Option::is_some))
            {
                name.insert_str(0, "input_");
            }
            let next = self.columns.len();
            let column = *self.columns.entry(name).or_insert(next);
            row.resize(row.len().max(column + 1), None);
            row[column] = Some(inert(cell_text(value)));
        }
    }

    /// Writes the header and the rows.
    pub fn write(self, output: &mut dyn Write) -> io::Result<()> {
        let mut names: Vec<_> = self.columns.into_iter().collect();
        names.sort_by_key(|&(_, column)| column);
        let mut rows = self.rows.into_inner()?;
        rows.rewind()?;
        let mut csv = csv::Writer::from_writer(output);
        let io_error = |error: csv::Error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        };
        if !names.is_empty() {
            csv.write_record(names.iter().map(|(name, _)| inert(name.clone()))).map_err(io_error)?;
        }
        for line in BufReader::new(rows).lines() {
            let mut row: Vec<Option<String>> = serde_json::from_str(&line?)?;
            row.resize(names.len(), None);
            csv.write_record(row.into_iter().map(Option::unwrap_or_default)).map_err(io_error)?;
        }
        csv.flush()
    }
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula.
fn inert(mut cell: String) -> String {
    let is_formula = cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula && !(cell.starts_with('-') && cell.parse::<f64>().is_ok_and(f64::is_finite)) {
        cell.insert(0, '\'');
    }
    cell
}
