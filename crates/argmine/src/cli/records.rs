//! Records on standard output: a table on a terminal, JSON Lines in a pipe, or CSV.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};

use argmine_learn::evaluate::Estimate;
use argmine_posts::{Spreadsheet, cell_text};
use clap::{Args, ValueEnum};
use serde_json::{Map, Value};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// A table's columns are sized by this many rows, and its cells cut to this width.
const SIZING_ROWS: usize = 100;
const WIDEST_CELL: usize = 70;

#[derive(Args)]
pub struct Formatting {
    /// How to print the records [default: table on a terminal, else jsonl]
    #[arg(long)]
    format: Option<Format>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Jsonl,
    Csv,
    Table,
}

pub type Record = Map<String, Value>;

/// The fields of something that is an object in JSON.
pub fn record(value: impl serde::Serialize) -> Record {
    match serde_json::to_value(value) {
        Ok(Value::Object(record)) => record,
        _ => unreachable!("records are made of structs and objects"),
    }
}

/// A score and its interval, in points.
pub fn ranged(score: &Estimate) -> String {
    format!("{:.2} ({:.1} to {:.1})", 100.0 * score.value, 100.0 * score.low, 100.0 * score.high)
}

pub struct Records {
    output: BufWriter<Stdout>,
    layout: Layout,
    marked: bool,
}

enum Layout {
    Lines,
    Csv(Spreadsheet),
    /// Each column with its width.
    Table(Vec<(String, usize)>),
}

impl Formatting {
    pub fn open(&self) -> io::Result<Records> {
        let layout = match self.format.unwrap_or(if io::stdout().is_terminal() {
            Format::Table
        } else {
            Format::Jsonl
        }) {
            Format::Jsonl => Layout::Lines,
            Format::Csv => Layout::Csv(Spreadsheet::new()?),
            Format::Table => Layout::Table(Vec::new()),
        };
        Ok(Records { output: BufWriter::new(io::stdout()), layout, marked: false })
    }
}

impl Records {
    /// Gives CSV a byte-order mark, without which Excel takes it for a legacy encoding.
    pub fn for_people(self) -> Self {
        Self { marked: true, ..self }
    }

    pub fn is_table(&self) -> bool {
        matches!(self.layout, Layout::Table(_))
    }

    /// Prints some records.
    pub fn write(&mut self, records: impl IntoIterator<Item = Record>) -> io::Result<()> {
        let mut records = records.into_iter();
        match &mut self.layout {
            Layout::Lines => {
                records.try_for_each(|record| writeln!(self.output, "{}", Value::Object(record)))?
            }
            Layout::Csv(sheet) => records.try_for_each(|record| sheet.push(&record))?,
            Layout::Table(columns) => table(&mut self.output, columns, &records.collect::<Vec<_>>())?,
        }
        self.output.flush()
    }

    pub fn finish(mut self) -> io::Result<()> {
        if let Layout::Csv(sheet) = self.layout {
            write!(self.output, "{}", if self.marked { "\u{feff}" } else { "" })?;
            sheet.write(&mut self.output)?;
        }
        self.output.flush()
    }
}

fn table(output: &mut impl Write, columns: &mut Vec<(String, usize)>, records: &[Record]) -> io::Result<()> {
    let cell = |record: &Record, name: &str| record.get(name).map(show).unwrap_or_default();
    if let (true, Some(first)) = (columns.is_empty(), records.first()) {
        let width = |name: &String| {
            records
                .iter()
                .take(SIZING_ROWS)
                .map(|record| cell(record, name).width())
                .fold(name.width(), usize::max)
        };
        *columns = first.keys().map(|name| (name.clone(), width(name))).collect();
        line(output, columns, |name| show(&name.into()))?;
    }
    records.iter().try_for_each(|record| line(output, columns, |name| cell(record, name)))
}

fn line(
    output: &mut impl Write,
    columns: &[(String, usize)],
    cell: impl Fn(&str) -> String,
) -> io::Result<()> {
    let padded = columns.iter().map(|(name, width)| {
        let cell = cell(name);
        format!("{cell}{}  ", " ".repeat(width.saturating_sub(cell.width())))
    });
    writeln!(output, "{}", padded.collect::<String>().trim_end())
}

/// A value on one short line, with nothing in it that could steer the terminal.
fn show(value: &Value) -> String {
    let text = match value {
        Value::Number(number) if number.is_f64() => format!("{:.3}", number.as_f64().unwrap_or_default()),
        Value::Object(fields) => fields
            .iter()
            .map(|(name, value)| format!("{name} {}", show(value)))
            .collect::<Vec<_>>()
            .join(", "),
        Value::Array(items) => items.iter().take(WIDEST_CELL).map(show).collect::<Vec<_>>().join(" "),
        other => cell_text(other),
    };
    let (mut shown, mut width) = (String::new(), 0);
    for letter in text.chars().map(|letter| if letter.is_control() { ' ' } else { letter }) {
        width += letter.width().unwrap_or(0);
        if width >= WIDEST_CELL {
            return shown + "…";
        }
        shown.push(letter);
    }
    shown
}
