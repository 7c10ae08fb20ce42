//! A post as a row of words, each with its place in the text.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::hashtags::HASHTAG;
use crate::normalise::{LINK, MENTION};

/// What kind of thing a word is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A link, or the `HTTPURL` that stands for one.
    Link,
    /// A handle.
    Mention,
    /// A hashtag, with its `#`.
    Hashtag,
    /// Letters or digits, with any apostrophes inside them.
    Plain,
    /// A run of punctuation and emoji, or one HTML entity or named emoji.
    Mark,
}

/// One word. Together they cover all of a text but its white space.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word<'a> {
    /// As it was written.
    pub text: &'a str,
    /// Its bytes in the post.
    pub span: Range<usize>,
    /// Its kind.
    pub kind: Kind,
}

/// The words of a text, in order.
pub fn of(text: &str) -> impl Iterator<Item = Word<'_>> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        let marks = r"&#?\w+;|:[a-z][a-z_-]+:|[^\w\s@#&:](?:[^\w\s@#&:]|[\u{fe0f}\u{200d}])*|\S";
        Regex::new(&format!(r"({LINK}|HTTPURL)|(\B{MENTION})|({HASHTAG})|(\w+(?:['’]\w+)*)|{marks}")).unwrap()
    });
    WORD.captures_iter(text).map(|found| {
        let kinds = [Kind::Link, Kind::Mention, Kind::Hashtag, Kind::Plain];
        let kind =
            (1..).zip(kinds).find(|&(group, _)| found.get(group).is_some()).map_or(Kind::Mark, |pair| pair.1);
        Word { text: found.get_match().as_str(), span: found.get_match().range(), kind }
    })
}
