//! BERTweet's form: the tokens that NLTK's tweet tokenizer finds, with people, links and emoji replaced.
//!
//! It differs from the Python original in three ways. It takes no exponential time on a link. It keeps a
//! Mastodon or Bluesky handle whole. And it leaves alone what it has made: `:dog_face:`, or a loose `'s`.

use std::sync::LazyLock;

use regex::Regex;

use super::{Aligned, MENTION, emoji};

/// Applied in order, to the tokens joined by spaces.
const RESPELLINGS: [(&str, &str); 15] = [
    ("cannot ", "can not "),
    ("n't ", " n't "),
    ("n 't ", " n't "),
    ("ca n't", "can't"),
    ("ai n't", "ain't"),
    ("'m ", " 'm "),
    ("'re ", " 're "),
    ("'s ", " 's "),
    ("'ll ", " 'll "),
    ("'d ", " 'd "),
    ("'ve ", " 've "),
    (" p . m .", " p.m."),
    (" p . m ", " p.m "),
    (" a . m .", " a.m."),
    (" a . m ", " a.m "),
];

/// The kinds of token, the first that matches winning. A bare domain is left out where an `@` follows it.
fn tokens(with_domain: bool) -> Regex {
    let brackets = r"\([^\s()]*?\([^\s()]+\)[^\s()]*?\)|\(\S+?\)";
    let (inside, last) = (r"[^\s()<>{}\[\]]", r#"[^\s`!()\[\]{};:'".,<>?«»“”‘’]"#);
    let link = format!(
        r"(?:https?:(?:/{{1,3}}|[a-z0-9%])|[a-z0-9.-]+\.[a-z]{{2,13}}/)(?:{inside}+|{brackets})+(?:{brackets}|{last})"
    );
    let domain = r"[a-z0-9]+(?:[.-][a-z0-9]+)*\.[a-z]{2,13}\b/?";
    let gap = r"[ *.)-]*";
    let phone = format!(r"(?:\+?[01]{gap})?(?:\(?\d{{3}}{gap})?\d{{3}}{gap}\d{{4}}");
    let (eyes, nose, mouth) = ("[:;=8]", "[o*'-]?", r"[()\[\]{}dp/:@|\\]");
    let face = format!("[<>]?{eyes}{nose}{mouth}|{mouth}{nose}{eyes}[<>]?|<3");
    let (markup, mention) = (r"<[^>\s]+>|-+>|<-+", format!("(?-i:{MENTION})"));
    let (hashtag, email) = (r"#+\w[\w'-]*\w", r"[\w.+-]+@[\w-]+\.(?:[\w-]\.?)+[\w-]");
    let letter = r"[^\W\d_]";
    let word = format!(r"{letter}(?:{letter}|['_-])+{letter}|[+-]?\d+[,/.:-]\d+[+-]?|\w+|\.(?:\s*\.)+|\S");
    let mut kinds = vec![&*link, domain, &phone, &face, markup, &mention, hashtag, email, &word];
    kinds.retain(|&kind| with_domain || kind != domain);
    Regex::new(&format!("(?i){}", kinds.join("|"))).unwrap()
}

pub(super) fn normalise(text: Aligned) -> Aligned {
    static PUNCTUATION: LazyLock<Regex> = LazyLock::new(|| Regex::new("[’…]").unwrap());
    static ENTITY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"&[^&;\s]+;").unwrap());
    static TOKENS: LazyLock<[Regex; 2]> = LazyLock::new(|| [true, false].map(tokens));
    let text = text.replace(&PUNCTUATION, |mark| if mark == "’" { "'" } else { "..." }.into());
    let text = text.replace(&ENTITY, |entity| match html_escape::decode_html_entities(entity) {
        unknown if unknown == entity => "".into(),
        decoded => decoded,
    });
    let text = text.shorten_runs();
    let (mut joined, mut at) = (Aligned::default(), 0);
    while let Some(mut found) = TOKENS[0].find_at(&text.text, at) {
        if text.text[found.end()..].starts_with('@') {
            found = TOKENS[1].find_at(&text.text, at).unwrap_or(found);
        }
        let (before, rest) = text.text.split_at(found.start());
        let clitic = || {
            let word = rest.split_once(' ').filter(|_| before.ends_with(' '))?.0;
            ["'m", "'re", "'s", "'ll", "'d", "'ve"].contains(&word).then_some((word, word.len()))
        };
        let made = emoji::leading_name(rest).or_else(|| rest.starts_with('\'').then(clitic)?);
        let (token, length) = made.unwrap_or((replacement(found.as_str()), found.len()));
        if at > 0 {
            joined.push_space();
        }
        at = found.start() + length;
        joined.push(&text, found.start()..at, token);
    }
    RESPELLINGS.iter().fold(joined, |text, (old, new)| respell(text, old, new)).tidy_spaces()
}

fn replacement(token: &str) -> &str {
    let begins =
        |prefix: &str| token.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    match token {
        _ if begins("@") => "@USER",
        _ if begins("http") || begins("www") => "HTTPURL",
        "’" => "'",
        "…" => "...",
        "\u{fe0f}" => "",
        _ => emoji::name(token).unwrap_or(token),
    }
}

/// A respelling only moves spaces, so every other byte keeps its origin.
fn respell(text: Aligned, old: &str, new: &str) -> Aligned {
    if !text.text.contains(old) {
        return text;
    }
    let mut letters = text.text.char_indices().filter(|&(_, letter)| letter != ' ');
    let mut respelled = Aligned::default();
    for letter in text.text.replace(old, new).chars() {
        match (letter != ' ').then(|| letters.next()).flatten() {
            Some((at, _)) => {
                respelled.push(&text, at..at + letter.len_utf8(), letter.encode_utf8(&mut [0; 4]))
            }
            None => respelled.push_space(),
        }
    }
    respelled
}
