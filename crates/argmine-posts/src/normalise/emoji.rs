//! The names of emoji as BERTweet knows them: those of the Python package `emoji` 0.6.0, from Unicode.
//!
//! `tests/golden/make.py` writes the table.

use std::collections::HashMap;
use std::sync::LazyLock;

fn table() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("emoji.tsv").lines().filter_map(|line| line.split_once('\t'))
}

/// The name of a single code point, such as `:crying_face:`.
pub(super) fn name(emoji: &str) -> Option<&'static str> {
    static NAMES: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| table().collect());
    NAMES.get(emoji).copied()
}

/// The name that `text` begins with, and its length there, where its apostrophe may be a plain one.
pub(super) fn leading_name(text: &str) -> Option<(&'static str, usize)> {
    const LONGEST: usize = 60;
    static NAMES: LazyLock<HashMap<String, &str>> =
        LazyLock::new(|| table().map(|(_, name)| (name.replace('’', "'"), name)).collect());
    let length = text.strip_prefix(':')?.bytes().take(LONGEST).position(|byte| byte == b':')? + 2;
    Some((NAMES.get(&text[..length])?, length))
}
