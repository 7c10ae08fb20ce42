//! A table's header, found below any title rows, and its rows as records.

use serde_json::{Map, Value};

use super::collect::Collector;
use super::path::is_blank;
use super::{Options, columns};
use crate::{Place, Result, simple_name};

/// The header is looked for in this many rows.
pub(super) const SAMPLE_ROWS: usize = 30;

/// A column with no name is called this, and its number.
const UNNAMED: &str = "unnamed column ";

pub(super) struct Header {
    pub names: Vec<String>,
    /// The first row of data.
    pub first_row: usize,
    /// The number of cells in the header's row, empty ones included.
    pub padded_width: usize,
    /// Whether every name after the first follows a space.
    pub spaced: bool,
    text: usize,
}

fn filled(row: &[String]) -> usize {
    row.iter().filter(|cell| !cell.trim().is_empty()).count()
}

impl Header {
    /// The first row that names a text column, if the rows above it are titles.
    pub fn find(rows: &[Vec<String>], options: &Options) -> Option<Self> {
        let text_in = |row: &[String]| match &options.text_column {
            Some(name) => row.iter().position(|cell| columns::is_same(cell, name)),
            None if options.textless => Some(0),
            None => row.iter().position(|cell| columns::may_be_text(cell)),
        };
        let first = rows.first()?;
        let is_wnut =
            first.len() == 3 && first[0].parse::<u64>().is_ok() && first[2].ends_with("INFORMATIVE");
        let given = if is_wnut { &["id", "text", "label"].map(String::from)[..] } else { &options.header };
        if !given.is_empty() {
            let repeated =
                first.iter().map(|cell| simple_name(cell)).eq(given.iter().map(|name| simple_name(name)));
            return (first.len() == given.len()).then_some(Self::new(
                given,
                usize::from(repeated),
                text_in(given)?,
            ));
        }
        let width = |row: &[String]| row.len() - trailing_blanks(row);
        let candidates = rows.iter().enumerate().filter_map(|(index, row)| Some((index, row, text_in(row)?)));
        let mut candidates = candidates.filter(|(_, row, _)| !row[0].trim_end().ends_with(':'));
        let sure = candidates.clone().find(|(_, row, _)| is_sure(row));
        // A cell such as "comment" may be data, so below the top a row needs more to show for itself.
        let likely = candidates.find(|&(index, row, text)| {
            let mut above = rows[..index].iter().filter(|above| filled(above) > 0);
            let is_clear = options.text_column.is_some() || columns::is_clearly_text(&row[text]);
            let is_narrow_title =
                |above: &[String]| index < 4 && (width(above) == 1 || options.text_column.is_some());
            above.all(|above| {
                is_clear
                    && (width(above) < width(row)
                        || is_narrow_title(above)
                        || width(above) > 1 && is_title(above))
            })
        });
        let (index, row, text) =
            [sure, likely].into_iter().flatten().max_by_key(|&(_, row, _)| width(row))?;
        Some(Self::new(row, index + 1, text))
    }

    /// How good a header this is, against those that other delimiters give.
    pub fn merit(&self) -> impl Ord + use<> {
        (is_sure(&self.names), std::cmp::Reverse(self.first_row), self.padded_width)
    }

    /// Adds a first column for the row names that R writes with no header above them.
    pub fn add_row_names(&mut self) {
        self.names.insert(0, "row name".into());
        self.text += 1;
    }

    fn new(row: &[String], first_row: usize, text: usize) -> Self {
        let mut names: Vec<String> = Vec::new();
        let mut seen = std::collections::HashSet::new();
        for (index, cell) in row[..row.len() - trailing_blanks(row)].iter().enumerate() {
            let mut name =
                cell.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}').to_owned();
            if name.is_empty() {
                name = format!("{UNNAMED}{}", index + 1);
            }
            // A repeated name stays the same to `simple_name`, so two text columns are still seen as two.
            while !seen.insert(name.clone()) {
                name.push('_');
            }
            names.push(name);
        }
        Self {
            names,
            first_row,
            padded_width: row.len(),
            spaced: row[1..].iter().all(|cell| cell.starts_with(' ')),
            text,
        }
    }

    /// Whether the rows around the header bear it out, in a file that might be plain lines.
    pub fn fits(&self, rows: &[Vec<String>]) -> bool {
        let below: Vec<_> = rows[self.first_row..].iter().filter(|row| filled(row) > 0).collect();
        match self.padded_width {
            1 => self.first_row == 1,
            _ if self.spaced && !is_sure(&self.names) => false,
            width => 2 * below.iter().filter(|row| row.len() == width).count() >= below.len(),
        }
    }

    /// The first of the fullest rows: the header, if any row is.
    pub fn widest(rows: &[Vec<String>]) -> &[String] {
        let repeated = |row: &&Vec<String>| {
            rows.len() < 2 || rows.iter().filter(|other| other.len() == row.len()).count() > 1
        };
        rows.iter()
            .filter(repeated)
            .rev()
            .max_by_key(|row| filled(row))
            .or(rows.first())
            .map_or(&[], |row| row)
    }

    /// How much the rows look like a table: how many are as long as the widest, and how long that is.
    pub fn regularity(rows: &[Vec<String>]) -> (usize, usize) {
        let width = Self::widest(rows).len();
        (rows.iter().filter(|row| width > 1 && row.len() == width).count(), width)
    }

    /// Whether rows with no known header are a table all the same, rather than sentences with commas.
    pub fn is_table(rows: &[Vec<String>]) -> bool {
        let mut rows = rows.iter().filter(|row| filled(row) > 0);
        let Some(first) = rows.next() else { return false };
        let is_key = |cell: &String| !cell.is_empty() && !cell.contains(' ');
        first.len() > 1
            && first.iter().any(is_key)
            && !first.iter().any(|cell| cell.starts_with(' '))
            && rows.clone().count() > 0
            && rows.all(|row| row.len() == first.len())
    }

    /// Why no header was found.
    pub fn missing(rows: &[Vec<String>], options: &Options) -> String {
        let names: Vec<_> = Self::widest(rows).iter().map(|name| name.trim()).collect();
        match options.header.len() {
            0 => {
                columns::missing("text", options.text_column.as_deref(), &names)
                    + "; for a table with no header, give --header id,text"
            }
            count => format!(
                "--header must name each of the {} columns, one of them `text`; it names {count}",
                names.len()
            ),
        }
    }

    /// Passes on one row, unless it is blank or the header again.
    pub fn emit(&self, mut cells: Vec<Value>, place: Place, collector: &mut Collector) -> Result<()> {
        let repeats = |(name, cell): (&String, &Value)| {
            cell.as_str().is_some_and(|cell| cell.trim().trim_start_matches('\u{feff}') == name)
        };
        if cells.iter().all(is_blank)
            || self.names.len() > 1 && cells.len() > 1 && self.names.iter().zip(&cells).all(repeats)
        {
            return Ok(());
        }
        if cells.len() <= self.text || !cells.iter().skip(self.names.len()).all(is_blank) {
            let counts = format!("it has {}, and the header {}", cells.len(), self.names.len());
            return collector.broken(place, "the row has the wrong number of cells", &counts);
        }
        if cells.len() < self.names.len() {
            collector.remark(
                "in a row with fewer cells than the header; is a line break in a text unquoted?",
                &place,
                "",
            );
        }
        cells.resize(self.names.len(), "".into());
        let named = self
            .names
            .iter()
            .cloned()
            .zip(cells)
            .filter(|(name, cell)| !(name.starts_with(UNNAMED) && is_blank(cell)));
        collector.row(named.collect::<Map<_, _>>().into(), place)
    }
}

fn trailing_blanks(row: &[String]) -> usize {
    row.iter().rev().take_while(|cell| cell.trim().is_empty()).count()
}

/// Whether a row reads like `Exported:, 3 March`, or like a sentence that has a comma in it.
fn is_title(row: &[String]) -> bool {
    row[0].contains(':')
        || row[0].starts_with('#')
        || row[1..].iter().all(|cell| cell.is_empty() || cell.starts_with(' '))
}

/// Whether a row has two or more of the usual names, which no title and no row of data has.
fn is_sure(row: &[String]) -> bool {
    row.iter().filter(|cell| columns::is_usual(cell)).count() > 1
}
