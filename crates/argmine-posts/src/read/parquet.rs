//! Parquet, a row at a time.

use std::fs::File;

use jiff::Timestamp;
use parquet::file::serialized_reader::SerializedFileReader;
use parquet::record::Field;
use serde_json::{Map, Value};

use super::collect::Collector;
use crate::{Place, Result, cell_text};

pub(super) fn read(file: File, place: &Place, collector: &mut Collector) -> Result<()> {
    let damaged = |cause| place.error(format!("the Parquet file cannot be read: {cause}"));
    let mut rows = SerializedFileReader::new(file).map_err(damaged)?.into_iter().zip(1..);
    rows.try_for_each(|(row, line)| {
        collector.row(field(&Field::Group(row.map_err(damaged)?)), place.at(line))
    })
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
        other => other.to_string().trim_end_matches('.').into(),
    }
}
