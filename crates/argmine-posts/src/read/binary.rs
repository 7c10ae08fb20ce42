//! Workbooks and Parquet.

use std::fs::File;
use std::io::Seek;
use std::panic::{AssertUnwindSafe, catch_unwind};

use calamine::{Data, Reader};
use jiff::Timestamp;
use parquet::file::serialized_reader::SerializedFileReader;
use parquet::record::Field;
use serde_json::{Map, Value};

use super::collect::Collector;
use super::columns;
use super::table::{Header, SAMPLE_ROWS};
use crate::{Place, Result, cell_text};

/// Reads the one sheet that has posts, or the one that the user names.
pub(super) fn workbook(mut file: File, place: &Place, collector: &mut Collector) -> Result<()> {
    let damaged = |cause: calamine::Error| place.error(format!("the workbook cannot be read: {cause}"));
    let options = collector.options;
    file.rewind().map_err(|cause| place.error(cause))?;
    let mut book = calamine::open_workbook_auto_from_rs(&file).map_err(damaged)?;
    let (names, mut tables, mut missing) = (book.sheet_names(), Vec::new(), None);
    for name in
        names.iter().filter(|name| options.sheet.as_ref().is_none_or(|sheet| columns::is_same(name, sheet)))
    {
        let sheet = book.worksheet_range(name).map_err(damaged)?;
        let texts = |row: &[Data]| row.iter().map(|data| cell_text(&cell(data))).collect();
        let sample: Vec<_> = sheet.rows().take(SAMPLE_ROWS).map(texts).collect();
        match Header::find(&sample, options) {
            Some(header) => tables.push((name.as_str(), sheet, header)),
            None if sample.is_empty() => {}
            None => missing = missing.or_else(|| Some(Header::missing(&sample, options))),
        }
    }
    let [(_, sheet, header)] = &tables[..] else {
        let sheets = format!("name one of the sheets ({}) with --sheet", names.join(", "));
        return Err(place.error(match tables.len() {
            0 => missing.unwrap_or(format!("no sheet of that name has any rows; {sheets}")),
            _ => format!("several sheets have posts; {sheets}"),
        }));
    };
    let first_line = sheet.start().map_or(1, |(row, _)| u64::from(row) + 1);
    let mut rows = sheet.rows().zip(first_line..).skip(header.first_row);
    rows.try_for_each(|(row, line)| header.emit(row.iter().map(cell).collect(), place.at(line), collector))
}

/// A cell as the text that the same table has in CSV.
fn cell(data: &Data) -> Value {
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
    .into()
}

pub(super) fn parquet(file: File, place: &Place, collector: &mut Collector) -> Result<()> {
    // The library panics on some damaged files, and on column types that it cannot give as rows.
    fn guarded<T>(place: &Place, work: impl FnOnce() -> parquet::errors::Result<T>) -> Result<T> {
        let outcome = catch_unwind(AssertUnwindSafe(work)).map_err(|_| "it is damaged".to_owned());
        let outcome = outcome.and_then(|outcome| outcome.map_err(|cause| cause.to_string()));
        outcome.map_err(|cause| place.error(format!("the Parquet file cannot be read: {cause}")))
    }
    let mut rows = guarded(place, || Ok(SerializedFileReader::new(file)?.into_iter()))?;
    for line in 1.. {
        let Some(row) = guarded(&place.at(line), || rows.next().transpose())? else { break };
        collector.row(field(&Field::Group(row)), place.at(line))?;
    }
    Ok(())
}

fn field(value: &Field) -> Value {
    let time =
        |micros: i64| Timestamp::from_microsecond(micros).map_or(Value::Null, |time| time.to_string().into());
    match value {
        Field::Null => Value::Null,
        Field::Bool(truth) => (*truth).into(),
        Field::Int(number) => (*number).into(),
        Field::Long(number) => (*number).into(),
        Field::Float(number) => (*number).into(),
        Field::Double(number) => (*number).into(),
        Field::Str(text) => text.as_str().into(),
        Field::Bytes(bytes) => String::from_utf8_lossy(bytes.data()).into(),
        Field::Date(days) => time(i64::from(*days).saturating_mul(86_400_000_000)),
        Field::TimestampMillis(millis) => time(millis.saturating_mul(1000)),
        Field::TimestampMicros(micros) => time(*micros),
        Field::Group(row) => row
            .get_column_iter()
            .map(|(name, value)| (name.clone(), field(value)))
            .collect::<Map<_, _>>()
            .into(),
        Field::ListInternal(list) => list.elements().iter().map(field).collect(),
        Field::MapInternal(map) => {
            map.entries().iter().map(|(key, value)| (cell_text(&field(key)), field(value))).collect()
        }
        other => other.to_string().into(),
    }
}
