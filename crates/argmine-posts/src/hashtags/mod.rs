//! Finding hashtags, and splitting them into words by their capitals or by word statistics.

mod splitter;

use std::sync::LazyLock;

use regex::Regex;

pub use self::splitter::Splitter;

pub(crate) const HASHTAG: &str = r"#\w*\p{L}\w*";

/// The hashtags of a text, without their `#`. Part of a link or of an HTML entity is not one.
pub fn find(text: &str) -> impl Iterator<Item = &str> {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!(r"https?://\S+|&#\w+;|{HASHTAG}")).unwrap());
    PATTERN.find_iter(text).filter_map(|found| found.as_str().strip_prefix('#'))
}

/// The words of a hashtag, as its capitals, digits and underscores show them: `SaveTheNHS` has three.
pub fn split(hashtag: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for part in hashtag.split('_').filter(|part| !part.is_empty()) {
        let (letters, mut start): (Vec<_>, _) = (part.char_indices().collect(), 0);
        for (index, &(at, letter)) in letters.iter().enumerate().skip(1) {
            let (previous, next) = (letters[index - 1].1, letters.get(index + 1).map(|next| next.1));
            let ends_acronym = previous.is_uppercase()
                && next.is_some_and(char::is_lowercase)
                && &part[at + letter.len_utf8()..] != "s";
            if letter.is_uppercase() && (previous.is_lowercase() || ends_acronym)
                || letter.is_numeric() != previous.is_numeric()
            {
                words.push(&part[std::mem::replace(&mut start, at)..at]);
            }
        }
        words.push(&part[start..]);
    }
    words
}
