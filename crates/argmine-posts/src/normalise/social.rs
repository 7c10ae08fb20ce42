//! The form for encoders that were trained on ordinary prose.

use std::sync::LazyLock;

use regex::Regex;

use super::{Aligned, LINK, MENTION, emoji};
use crate::hashtags::{HASHTAG, split};

pub(super) fn normalise(text: Aligned, claim: &str) -> Aligned {
    static ENTITY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"&#?[0-9A-Za-z]{1,10};").unwrap());
    static SPECIAL: LazyLock<Regex> = LazyLock::new(|| {
        let emoji = r"[\p{Extended_Pictographic}\p{Regional_Indicator}]|:[A-Za-z][A-Za-z_-]{1,60}:";
        let unseen = r"[\p{Emoji_Modifier}\u{fe0f}\u{200b}-\u{200f}\u{feff}]";
        Regex::new(&format!(r"\A\s*RT {MENTION}:?|{LINK}|\B{MENTION}|{HASHTAG}|{emoji}|{unseen}|[’‘“”…]"))
            .unwrap()
    });
    static MENTIONS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"@USER(?: @USER)+").unwrap());
    let text = text.replace(&ENTITY, html_escape::decode_html_entities).shorten_runs();
    let text = text.replace(&SPECIAL, |found| match found.chars().next().expect("a match is not empty") {
        '@' if names(claim, found) => format!("@{}", split(&found[1..]).join(" ")).into(),
        '@' => "@USER".into(),
        '#' => format!("#{}", split(&found[1..]).join(" ")).into(),
        'h' | 'H' | 'w' | 'W' | 'p' | 'P' => "HTTPURL".into(),
        '’' | '‘' => "'".into(),
        '“' | '”' => "\"".into(),
        '…' => "...".into(),
        ':' if found.contains('_') || emoji::leading_name(found).is_some() => spoken(found).into(),
        _ if found.trim_start().starts_with("RT @") => "".into(),
        '\u{1f3fb}'..='\u{1f3ff}'
        | '\u{1f1e6}'..='\u{1f1ff}'
        | '\u{fe0f}'
        | '\u{200b}'..='\u{200f}'
        | '\u{feff}' => "".into(),
        _ => emoji::name(found).map_or(found.into(), |name| spoken(name).into()),
    });
    text.tidy_spaces().replace(&MENTIONS, |_| "@USER".into())
}

/// Whether a handle holds one of the names in the claim.
fn names(claim: &str, handle: &str) -> bool {
    let is_name = |word: &&str| word.len() >= 4 && word.starts_with(char::is_uppercase);
    let mut words = claim.split(|letter: char| !letter.is_alphanumeric()).filter(is_name);
    words.any(|name| handle.to_lowercase().contains(&name.to_lowercase()))
}

/// An emoji's name as words, without a skin tone.
fn spoken(name: &str) -> String {
    let words = name.trim_matches(':');
    let plain = words
        .strip_suffix("_skin_tone")
        .and_then(|toned| toned.rsplit_once('_'))
        .map_or(words, |(plain, _)| plain);
    format!(" :{}: ", plain.replace('_', " "))
}
