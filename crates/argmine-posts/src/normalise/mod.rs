//! The forms in which models read a post. Each keeps its alignment to the original.

mod aligned;
mod bertweet;
mod emoji;
mod social;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

pub use self::aligned::Aligned;

pub(crate) const LINK: &str = r"(?i:https?://|\bwww\.|\bpic\.twitter\.com/)\S*[^\s.,;:!?)\]'\x22’”]";
/// A handle on X, Mastodon (`@name@server.social`) or Bluesky (`@name.bsky.social`).
pub(crate) const MENTION: &str = r"@\w+(?:@[\w-]+(?:\.[\w-]+)+|(?:[.-][a-z0-9]+)*\.(?:social|com|org|net|app|io|dev|info|me|eu|uk|fr|de|gov|edu|team|blue)\b)?";

/// How a post's text is prepared for a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    /// As it was written.
    Raw,
    /// Entities decoded, mentions as `@USER`, links as `HTTPURL`, emoji by name, hashtags split into words.
    #[default]
    Social,
    /// What BERTweet was trained on.
    Bertweet,
}

impl Form {
    /// Normalises `text`. In the social form, a mention of someone whom the `claim` names keeps the name.
    pub fn apply(self, text: &str, claim: Option<&str>) -> Aligned {
        let text = Aligned::new(text);
        match self {
            Self::Raw => text,
            Self::Social => social::normalise(text, claim.unwrap_or_default()),
            Self::Bertweet => bertweet::normalise(text),
        }
    }
}

/// The text with its links taken out.
pub fn without_links(text: &str) -> Cow<'_, str> {
    static LINKS: LazyLock<Regex> = LazyLock::new(|| Regex::new(&format!("{LINK}|HTTPURL")).unwrap());
    LINKS.replace_all(text, "")
}

/// The text with its links, handles and e-mail addresses hidden, for showing to others.
pub fn mask_people(text: &str) -> String {
    let (text, mut masked, mut end) = (html_escape::decode_html_entities(text), String::new(), 0);
    for (span, mask) in private_spans(&text) {
        masked.extend([&text[std::mem::replace(&mut end, span.end)..span.start], mask]);
    }
    masked + &text[end..]
}

/// The bytes of each link, handle and e-mail address, and what is shown in its place.
pub fn private_spans(text: &str) -> Vec<(Range<usize>, &'static str)> {
    static PRIVATE: LazyLock<Regex> = LazyLock::new(|| {
        let endings = "com|org|net|gov|edu|social|info|biz|app|dev|xyz|blog|io|co|ly|tv|eu|uk|de|fr|es|nl|ca|au|nz|ru|(?-i:me|us|news)";
        let bare_link =
            format!(r"(?i:\b[a-z0-9-]+(?:\.[a-z0-9-]+)*\.(?:(?:{endings})\b(?:/\S*)?|[a-z]{{2,6}}/\S+))");
        let email = r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+";
        Regex::new(&format!(
            r"(?<user>{MENTION}|＠\w+|/?\bu/[\w-]+)|(?<email>{email})|{LINK}|HTTPURL|{bare_link}"
        ))
        .unwrap()
    });
    let mask = |found: &regex::Captures| match (found.name("user"), found.name("email")) {
        (Some(_), _) => "@user",
        (_, Some(_)) => "[e-mail]",
        _ => "[link]",
    };
    PRIVATE.captures_iter(text).map(|found| (found.get_match().range(), mask(&found))).collect()
}
