//! Spreadsheets' own files.

use std::fs::File;
use std::io::Seek;

use calamine::{Data, Reader, Sheets};
use serde_json::Value;

use super::collect::Collector;
use super::columns;
use super::table::{Header, SAMPLE_ROWS};
use crate::{Error, Place, Result};

/// The most columns in a sheet, by the format's own rules.
const MAX_COLUMNS: usize = 16_384;

/// Reads the one sheet that has posts, or the one that the user names.
pub(super) fn read(mut file: File, place: &Place, collector: &mut Collector) -> Result<()> {
    let options = collector.options;
    file.rewind().map_err(|cause| place.error(cause))?;
    let mut book = calamine::open_workbook_auto_from_rs(&file).map_err(|cause| damaged(place, cause))?;
    let (names, mut tables, mut missing) = (book.sheet_names(), Vec::new(), None);
    for name in
        names.iter().filter(|name| options.sheet.as_ref().is_none_or(|sheet| columns::is_same(name, sheet)))
    {
        let mut sample: Vec<_> =
            rows(&mut book, name, place)?.take(SAMPLE_ROWS).map(|row| Ok(row?.1)).collect::<Result<_>>()?;
        let width = sample.iter().map(Vec::len).max().unwrap_or(0);
        sample.iter_mut().for_each(|row| row.resize(width, String::new()));
        match Header::find(&sample, options) {
            Some(header) => tables.push((name, header)),
            None if sample.is_empty() => {}
            None => missing = missing.or_else(|| Some(Header::missing(&sample, options))),
        }
    }
    let [(name, header)] = &tables[..] else {
        let sheets = format!("name one of the sheets ({}) with --sheet", names.join(", "));
        return Err(place.error(match tables.len() {
            0 => missing.unwrap_or(format!("no sheet of that name has any rows; {sheets}")),
            _ => format!("several sheets have posts; {sheets}"),
        }));
    };
    rows(&mut book, name, place)?.skip(header.first_row).try_for_each(|row| {
        let (line, mut cells) = row?;
        // No cell of a sheet can have slipped, so one past the header is only a note in the margin.
        cells.resize(header.names.len(), String::new());
        header.emit(cells.into_iter().map(Value::from).collect(), place.at(line), collector)
    })
}

fn damaged(place: &Place, cause: impl std::fmt::Display) -> Error {
    place.error(format!("the workbook cannot be read: {cause}"))
}

/// The rows that are not empty, each with its number. Those of an xlsx file are streamed.
fn rows<'a>(
    book: &'a mut Sheets<&File>,
    sheet: &str,
    place: &'a Place,
) -> Result<impl Iterator<Item = Result<(u64, Vec<String>)>>> {
    let cells: Box<dyn Iterator<Item = Result<(usize, usize, String)>>> = match book {
        Sheets::Xlsx(book) => match book.worksheet_cells_reader(sheet) {
            Ok(mut reader) => Box::new(std::iter::from_fn(move || {
                reader.next_cell().transpose().map(|found| {
                    let found = found.map_err(|cause| damaged(place, cause))?;
                    let (row, column) = found.get_position();
                    Ok((row as usize, column as usize, cell(&found.get_value().clone().into())))
                })
            })),
            Err(calamine::XlsxError::NotAWorksheet(_)) => Box::new(std::iter::empty()),
            Err(cause) => return Err(damaged(place, cause)),
        },
        book => {
            let range = book.worksheet_range(sheet).map_err(|cause| damaged(place, cause))?;
            let top = range.start().map_or(0, |(row, _)| row as usize);
            Box::new(
                range
                    .used_cells()
                    .map(|(row, column, data)| Ok((top + row, column, cell(data))))
                    .collect::<Vec<_>>()
                    .into_iter(),
            )
        }
    };
    let mut cells = cells
        .filter(|cell| !matches!(cell, Ok((_, column, text)) if text.is_empty() || *column >= MAX_COLUMNS))
        .peekable();
    Ok(std::iter::from_fn(move || {
        let line = match cells.peek()? {
            Ok((line, ..)) => *line,
            Err(error) => return Some(Err(error.clone())),
        };
        let mut row = Vec::new();
        while let Some(Ok((_, column, text))) =
            cells.next_if(|cell| matches!(cell, Ok((own, ..)) if *own == line))
        {
            row.resize(row.len().max(column + 1), String::new());
            row[column] = text;
        }
        Some(Ok((line as u64 + 1, row)))
    }))
}

/// A cell as the text that the same table has in CSV.
fn cell(data: &Data) -> String {
    match data {
        // A spreadsheet keeps 15 digits, so a longer whole number is shown as the rounded one that it is.
        Data::Float(number) if number.abs() >= 1e15 => format!("{number:E}"),
        Data::DateTime(time) if time.is_datetime() => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            let clock = format!("{hour:02}:{minute:02}:{second:02}.{milli:03}");
            let clock = clock.trim_end_matches(".000");
            if time.as_f64() < 1.0 { clock.into() } else { format!("{year:04}-{month:02}-{day:02} {clock}") }
        }
        Data::String(text) => text.replace("\r\n", "\n"),
        other => other.to_string(),
    }
}
