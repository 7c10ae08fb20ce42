//! Choosing the sentence that names a group. It is always a stretch of a post, unchanged.

use std::sync::LazyLock;

use regex::Regex;

/// The sentences of this many of a group's most typical posts are tried, and of each post the first few.
const POSTS: usize = 50;
const SENTENCES_A_POST: usize = 8;
/// This many of the best go on to be judged for their fitness.
const FINALISTS: usize = 12;
/// What a sentence's similarity to its group, and its fitness, count for beside its form.
pub(super) const TYPICALITY_WEIGHT: f32 = 0.7;
const FITNESS_WEIGHT: f32 = 0.6;
const LONGEST_BYTES: usize = 240;

/// What makes a sentence a poor name, or a good one, and what each costs.
const FAULTS: [(&str, f32); 13] = [
    (
        r"(?i)\b(\w*fuck\w*|\w*shit\w*|f[*#@]+\w*|damn\w*|ass(hole)?s?|arse\w*|bitch\w*|bastards?|crap|cunts?|dick\w*|wtf|stfu|ffs|bs)\b",
        1.0,
    ),
    (
        r"(?i)\b(\w*idiot\w*|moron\w*|stupid\w*|dumb\w*|imbecile\w*|\w*tards?|scum\w*|sheep(le)?|clowns?|losers?|fools?|jerks?|nazis?|pathetic|disgusting|ignorant|shut up)\b",
        1.0,
    ),
    (r"@\w|https?:|www\.|HTTPURL", 0.6),
    (r"#\w.*#\w", 0.4),
    (r"#\w", 0.1),
    (r"\b\p{Lu}{3,}\W+\p{Lu}{2,}\W+\p{Lu}{2,}\b", 0.2),
    (r"\?|…$|\.\.\.$|:$", 0.35),
    (r"\b\p{Ll}+ \p{Lu}\p{Ll}+", 0.06),
    (r"\p{Extended_Pictographic}|:[a-z_]+:|&\w+;|[“”\x22]|!!", 0.1),
    // It leans on a sentence before it.
    (r"(?i)^(and|but|so|or|also|plus|then|yet|which|no|yes|they|it|that|this|these|those)\b", 0.15),
    // It tells of one person, or talks to one.
    (r"(?i)\b(i|my|me|he|she|his|her|him)\b", 0.2),
    (r"(?i)\b(you|your|please)\b", 0.08),
    // It names an effect.
    (
        r"(?i)\b(because|(protect|prevent|harm|hurt|help|cost|risk|kill|lead|work|spread|destroy|benefit|threaten|lower)(s|ed|ing)?|(caus|reduc|sav|increas|improv|damag|violat|encourag)(e|es|ed|ing)|safer?|unsafe|dangerous|unfair|effective)\b",
        -0.2,
    ),
];

/// Sentences of `texts`, each with a score for its form alone. There is at least one if there is a text.
pub(super) fn candidates<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<(&'a str, f32)> {
    let mut candidates = Vec::new();
    for text in texts.take(POSTS) {
        let mut own: Vec<_> = sentences(text)
            .map(trim)
            .filter(|sentence| !sentence.is_empty())
            .take(SENTENCES_A_POST)
            .collect();
        if own.is_empty() {
            own.push(text.trim());
        }
        candidates.extend(own.into_iter().map(|sentence| (shorten(sentence), form(sentence))));
    }
    candidates
}

/// The best of the scored `candidates`, once the finalists' fitness is added.
pub(super) fn best(mut candidates: Vec<(&str, f32)>, fitness: impl Fn(&[&str]) -> Vec<f32>) -> &str {
    candidates.sort_by(|one, other| other.1.total_cmp(&one.1));
    candidates.truncate(FINALISTS);
    let fitness = fitness(&candidates.iter().map(|candidate| candidate.0).collect::<Vec<_>>());
    let totals = candidates
        .iter()
        .zip(fitness)
        .map(|(&(sentence, score), fitness)| (sentence, score + FITNESS_WEIGHT * fitness));
    totals.min_by(|one, other| other.1.total_cmp(&one.1)).map_or("", |best| best.0)
}

fn sentences(text: &str) -> impl Iterator<Item = &str> {
    static END: LazyLock<Regex> = LazyLock::new(|| {
        let abbreviation = r"(?i:\b(?:mrs?|ms|dr|st|gov|sen|rep|vs|no|etc|[a-z])\.)";
        Regex::new(&format!(r#"{abbreviation}|([.!?]+["”’)]*\s+|\n|\s{{2,}})"#)).unwrap()
    });
    let ends = END.captures_iter(text).filter_map(|found| Some(found.get(1)?.end())).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end)..end]))
}

/// Without the mentions that open it, and the hashtags, links and emoji that follow its last word.
fn trim(sentence: &str) -> &str {
    static EDGES: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let extra = r"@[\w.@-]+:?|https?://\S+|HTTPURL|:[a-z_-]+:|\p{Extended_Pictographic}|[\s\u{fe0f}\u{200d}\p{Emoji_Modifier}|*•–—-]";
        [
            format!(r"\A(?:RT |\.@\w+|{extra}|(?:#\w+\s+){{2,}})+"),
            format!(r"(?:{extra}|(?:\s#\w+){{2,}}|\A#\w+)+\z"),
        ]
        .map(|edge| Regex::new(&edge).unwrap())
    });
    let sentence = &sentence[EDGES[0].find(sentence).map_or(0, |edge| edge.end())..];
    &sentence[..EDGES[1].find(sentence).map_or(sentence.len(), |edge| edge.start())]
}

fn shorten(sentence: &str) -> &str {
    let start = &sentence[..sentence.floor_char_boundary(LONGEST_BYTES)];
    if start.len() == sentence.len() {
        sentence
    } else {
        start.rsplit_once(' ').map_or(start, |(words, _)| words)
    }
}

fn form(sentence: &str) -> f32 {
    static PATTERNS: LazyLock<[Regex; FAULTS.len()]> =
        LazyLock::new(|| FAULTS.map(|(pattern, _)| Regex::new(pattern).unwrap()));
    let faults = PATTERNS.iter().zip(FAULTS).filter(|(pattern, _)| pattern.is_match(sentence));
    let words = sentence.split_whitespace().count() as f32;
    let length = 0.1 * (6.0 - words).max(0.0) + 0.025 * (words - 12.0).clamp(0.0, 40.0);
    -(length + faults.map(|(_, (_, cost))| cost).sum::<f32>())
}
