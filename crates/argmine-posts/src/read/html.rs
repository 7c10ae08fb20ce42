//! The text of a post that comes as HTML.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Paragraphs and breaks become new lines. Other tags add no space, since Mastodon splits words with them.
pub(super) fn to_text(html: &str) -> String {
    static TAG: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)(</p>|</blockquote>)|(<br\s*/?>|</li>)|</?[a-z][^<>]*>").unwrap());
    let spacing =
        |tag: &Captures| if tag.get(1).is_some() { "\n\n" } else { tag.get(2).map_or("", |_| "\n") };
    html_escape::decode_html_entities(TAG.replace_all(html, spacing).trim()).into_owned()
}
