//! Paths into a record: `user.name`, `langs.0`, or `referenced_tweets.type=retweeted.id`.

use serde_json::Value;

use super::columns::is_same;

pub(super) type Paths = &'static [&'static str];

/// The value at `path`. A flat column may have dots in its own name.
pub(super) fn get<'a>(record: &'a Value, path: &str) -> Option<&'a Value> {
    if let Some(value) = record.get(path) {
        return Some(value);
    }
    path.split('.').try_fold(record, |value, step| match (value, step.split_once('=')) {
        (Value::Array(items), Some((key, wanted))) => items.iter().find(|item| item[key] == wanted),
        (Value::Array(items), None) => items.get(step.parse::<usize>().ok()?),
        _ => value.get(step),
    })
}

/// The same for a path that the user typed, whose names may differ in case, spaces and punctuation.
pub(super) fn get_typed<'a>(record: &'a Value, path: &str) -> Option<&'a Value> {
    let similar =
        |value: &'a Value, name: &str| Some(value.as_object()?.iter().find(|(key, _)| is_same(key, name))?.1);
    let nested =
        || path.split('.').try_fold(record, |value, step| get(value, step).or_else(|| similar(value, step)));
    get(record, path).or_else(|| similar(record, path)).or_else(nested)
}

/// The first of `paths` that leads to something other than null or blank text.
pub(super) fn first<'a>(record: &'a Value, paths: &[impl AsRef<str>]) -> Option<&'a Value> {
    paths.iter().filter_map(|path| get(record, path.as_ref())).find(|value| !is_blank(value))
}

pub(super) fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
}

/// Whether the record has each of the paths in `sign`, which are separated by spaces.
pub(super) fn has(record: &Value, sign: &str) -> bool {
    sign.split(' ').all(|path| get(record, path).is_some())
}
