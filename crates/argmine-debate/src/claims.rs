//! Claim-hashtags: those whose capitals show several words, the first a verb that calls for something.

use std::collections::{BTreeMap, HashMap, HashSet};

use argmine_posts::{copies, hashtags};
use serde::Serialize;

/// Verbs that open a demand. Those that mostly open a greeting or an advertisement (get, win, shop) are left out.
const VERBS: &str = "abolish accept adopt allow arm arrest axe back ban believe block boycott break bring build cancel cap \
    change charge clean close condemn count curb cut decriminalise decriminalize defend defund delay demand deport disarm \
    dismantle ditch divest drop dump educate elect end enforce expand extend fight fire fix free freeze fund give halt \
    help hold impeach increase invest investigate jail keep kill leave legalise legalize let liberate lift limit lock \
    lower make mandate mask nationalise nationalize open oppose outlaw overturn pardon pass pay preserve prevent prosecute \
    protect put raise ratify rebuild recall reclaim reduce reelect reform regulate reinstate reject rejoin release remove \
    renew reopen repeal replace resist respect restore reverse revoke sack sanction save scrap secure shut slow stand stay \
    stop support suspend take tax teach trust unmask vaccinate veto vote wash wear welcome";
/// Phrases that open with one of those verbs and call for nothing.
const IDIOMS: &[&str] = &[
    "stay tuned",
    "stay safe",
    "stay strong",
    "stay healthy",
    "stay positive",
    "fight night",
    "fight club",
    "free agen",
    "free speech",
    "free shipping",
    "free stream",
    "free bet",
    "open source",
    "open mic",
    "back to",
    "make up",
    "lock down",
    "shut down",
    "tax season",
    "welcome to",
    "fire fighter",
    "wash po",
];

/// A hashtag of the posts, with all its spellings.
#[derive(Clone, Debug, Serialize)]
pub struct Hashtag {
    /// Its commonest spelling among those that show its words.
    pub hashtag: String,
    /// Its words, in lower case.
    pub words: String,
    /// Whether it calls for something.
    pub is_claim: bool,
    /// The posts that carry it.
    pub posts: usize,
    /// The distinct texts among those.
    pub distinct_texts: usize,
    /// What it calls for, as a sentence.
    pub claim: Option<String>,
}

/// The hashtags of `texts`, those in the most distinct texts first.
pub fn hashtags(texts: &[&str]) -> Vec<Hashtag> {
    #[derive(Default)]
    struct Uses<'a> {
        spellings: BTreeMap<&'a str, usize>,
        posts: usize,
        distinct_texts: usize,
    }
    let (mut uses, mut seen) = (BTreeMap::<String, Uses>::new(), HashSet::new());
    for text in texts.iter().filter(|text| text.contains('#')) {
        let is_new = seen.insert(crate::cache::key(copies::words(text).join(" ")));
        for (folded, spelling) in
            BTreeMap::from_iter(hashtags::find(text).map(|tag| (tag.to_lowercase(), tag)))
        {
            let uses = uses.entry(folded).or_default();
            *uses.spellings.entry(spelling).or_default() += 1;
            uses.posts += 1;
            uses.distinct_texts += usize::from(is_new);
        }
    }
    let names = names(texts);
    let describe = |Uses { spellings, posts, distinct_texts }| {
        let clearest = spellings
            .into_iter()
            .max_by_key(|&(spelling, count)| (hashtags::split(spelling).len() > 1, count));
        let spelling = clearest.expect("a hashtag was spelled somehow").0;
        let words = hashtags::split(spelling);
        let claim = sentence(&words, &names);
        Hashtag {
            hashtag: format!("#{spelling}"),
            words: words.join(" ").to_lowercase(),
            is_claim: claim.is_some(),
            posts,
            distinct_texts,
            claim,
        }
    };
    let mut found: Vec<_> = uses.into_values().map(describe).collect();
    found.sort_by_key(|tag| std::cmp::Reverse((tag.distinct_texts, tag.posts)));
    found
}

/// The verb and the last word of a hashtag's claim.
pub(crate) fn gist(claim: &str) -> [Option<String>; 2] {
    let mut words =
        claim.trim_end_matches('.').split(' ').skip(2).filter(|&word| word != "now").map(str::to_lowercase);
    [words.next(), words.last()]
}

/// The words that the posts mostly give a capital in the middle of a sentence.
fn names(texts: &[&str]) -> HashSet<String> {
    const ENOUGH_TEXTS: usize = 20_000;
    let mut balance: HashMap<String, i32> = HashMap::new();
    for text in texts.iter().take(ENOUGH_TEXTS) {
        let prose = copies::prose(text, false);
        let words: Vec<_> = prose.split_whitespace().collect();
        for pair in words.windows(2).filter(|pair| pair[0].chars().all(char::is_lowercase)) {
            let word = pair[1].trim_matches(|letter: char| !letter.is_alphabetic());
            *balance.entry(word.to_lowercase()).or_default() +=
                if word.starts_with(char::is_uppercase) { 1 } else { -1 };
        }
    }
    balance.into_iter().filter(|&(_, balance)| balance > 0).map(|(word, _)| word).collect()
}

fn sentence(words: &[&str], names: &HashSet<String>) -> Option<String> {
    let lower: Vec<_> = words.iter().map(|word| word.to_lowercase()).collect();
    let lower: Vec<_> = lower.iter().map(String::as_str).collect();
    let is_verb = |word: &str| VERBS.split_whitespace().any(|verb| verb == word);
    let (opening, skipped) = match lower[..] {
        _ if IDIOMS.iter().any(|idiom| lower.join(" ").starts_with(idiom)) => return None,
        [_, "of", ..] => return None,
        ["say", "no", "to", _, ..] => ("We should reject", 3),
        ["say", "yes", "to", _, ..] => ("We should accept", 3),
        ["no", "to", _, ..] => ("We should reject", 2),
        ["yes", "to", _, ..] => ("We should accept", 2),
        ["no", "more", _, ..] => ("We should end", 2),
        ["do", "not", verb, _, ..] if is_verb(verb) => ("We should not", 2),
        ["dont" | "never", verb, _, ..] if is_verb(verb) => ("We should not", 1),
        [verb, _, ..] if is_verb(verb) => ("We should", 0),
        _ => return None,
    };
    let shouted = words.iter().all(|word| !word.contains(char::is_lowercase));
    let spelled = words.iter().zip(lower).skip(skipped).map(|(&word, lower)| {
        let is_acronym = word.len() > 1 && !shouted && !word.contains(char::is_lowercase);
        match lower {
            "your" => "our",
            _ if is_acronym || names.contains(lower) => word,
            _ => lower,
        }
    });
    Some(format!("{opening} {}.", spelled.collect::<Vec<_>>().join(" ")))
}
