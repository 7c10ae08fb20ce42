//! Telling a policy proposition from a topic by its words, and putting it as a sentence.

use argmine_posts::hashtags::Splitter;

use super::lexicon::{
    AGAINST, DOUBTFUL, FILLER, FOR, IDIOMS, OBJECT_OPENERS, OTHER, POLICY, SLOGANS, TOPIC_ENDINGS,
};

/// What a hashtag calls for.
#[derive(Clone, Debug)]
pub(super) struct Proposition {
    pub sentence: String,
    /// Whether it wants its object or wants rid of it, where that is plain.
    pub in_favour: Option<bool>,
    /// The words of that object, in the singular.
    pub object: Vec<String>,
}

/// A sentence with `{}` for the object, the object's words, and whether it is wanted.
type Reading<'a> = (String, &'a [&'a str], Option<bool>);

impl Proposition {
    /// Reads the words of a hashtag, as it spells them.
    pub fn read(written: &[&str], splitter: &Splitter) -> Option<Self> {
        let mut lower: Vec<_> = written.iter().map(|word| word.to_lowercase()).collect();
        // #ReOpenAmerica
        if lower.len() > 2 && ["re", "de", "un"].contains(&&*lower[0]) {
            lower[1] = lower[..2].concat();
            lower.remove(0);
        }
        let plain = |(at, word): (usize, &'_ String)| match word.as_str() {
            "4" | "2" if at > 0 && at + 1 < lower.len() => if word == "4" { "for" } else { "to" }.to_owned(),
            _ => word.clone(),
        };
        let plain: Vec<_> = lower.iter().enumerate().map(plain).collect();
        let words: Vec<_> = plain.iter().map(String::as_str).collect();
        let is_mixed = written.iter().any(|word| word.contains(char::is_lowercase));
        let is_acronym = |word: &&&str| is_mixed && word.len() > 1 && word.chars().all(char::is_uppercase);
        let name = |word: &str| {
            let acronym =
                written.iter().filter(is_acronym).find(|own| own.to_lowercase() == word && !FILLER.has(word));
            acronym.map(|own| own.to_string()).or_else(|| splitter.name(word))
        };
        let is_particular = |word: &str| {
            name(word).is_some() || splitter.is_rare(word) && word.chars().all(char::is_alphabetic)
        };
        let (frame, object, in_favour) = slogan(&words).or_else(|| reading(&words, &is_particular))?;
        let spelled = object.iter().map(|&word| {
            if ["your", "my"].contains(&word) { "our".into() } else { name(word).unwrap_or(word.into()) }
        });
        let sentence = frame.replace("{}", &spelled.collect::<Vec<_>>().join(" "));
        let mut letters = sentence.chars();
        let about = if object.is_empty() { &words[..] } else { object };
        Some(Self {
            sentence: letters.next()?.to_uppercase().chain(letters).chain(['.']).collect(),
            in_favour,
            object: about
                .iter()
                .filter(|word| !FILLER.has(word))
                .map(|word| word.trim_end_matches('s').into())
                .collect(),
        })
    }

    /// Whether both are about one thing: their objects have the same head and do not differ in the rest, or one is the other's initials.
    pub fn shares_object(&self, other: &Self) -> bool {
        let initials =
            |words: &[String]| words.iter().filter_map(|word| word.chars().next()).collect::<String>();
        let covers = |one: &[String], other: &[String]| {
            one.last().is_some_and(|last| {
                other.contains(last)
                    && (one.len().min(other.len()) == 1
                        || one.iter().filter(|word| other.contains(word)).count() > 1)
                    || other.len() > 1 && *last == initials(other)
            })
        };
        covers(&self.object, &other.object) || covers(&other.object, &self.object)
    }
}

fn slogan<'a>(words: &'a [&'a str]) -> Option<Reading<'a>> {
    let joined = words.join(" ");
    let opens = |slogan: &str| {
        joined.strip_prefix(slogan).is_some_and(|rest| {
            rest.is_empty() || [" stay", " save", " now"].iter().any(|next| rest.starts_with(next))
        })
    };
    SLOGANS
        .iter()
        .find(|slogan| opens(slogan.0))
        .map(|&(_, demand, in_favour)| (format!("we should {demand}"), &[][..], Some(in_favour)))
}

fn reading<'a>(words: &'a [&'a str], is_particular: &dyn Fn(&str) -> bool) -> Option<Reading<'a>> {
    let (&last, _) = words.split_last()?;
    let has_determiner = words.get(1).is_some_and(|word| ["the", "our", "this"].contains(word));
    if IDIOMS.opens(words)
        || TOPIC_ENDINGS.has(last)
            && words.len() <= 4
            && !(has_determiner && words.len() == 3)
            && !words.contains(&"to")
    {
        return None;
    }
    let is_policy = |words: &[&str]| words.iter().any(|word| POLICY.has(word));
    let is_issue = |words: &[&str]| is_policy(words) || words.iter().any(|word| is_particular(word));
    let framed = |frame: &str, object: &'a [&'a str], in_favour| {
        (!object.is_empty()).then(|| (frame.to_owned(), object, Some(in_favour)))
    };
    match words {
        ["i" | "we" | "please" | "lets" | "just", rest @ ..] | ["time", "to", rest @ ..]
            if imperative(rest, is_particular).is_some() =>
        {
            imperative(rest, is_particular)
        }
        ["dont" | "never", rest @ ..] | ["do", "not", rest @ ..] => {
            let (frame, object, in_favour) = imperative(rest, is_particular)
                .or_else(|| imperative(rest, &|word| !FILLER.has(word)).filter(|_| is_policy(rest)))?;
            Some((frame.replacen("should", "should not", 1), object, in_favour.map(|wanted| !wanted)))
        }
        ["say" | "vote", "no", "to" | "on", rest @ ..] | ["no", "to" | "on", rest @ ..] => {
            framed("we should reject {}", rest, false)
        }
        ["say", "yes", "to", rest @ ..] if !is_issue(rest) => None,
        ["say" | "vote", "yes", "to" | "on" | "for", rest @ ..] | ["yes", "to" | "on" | "for", rest @ ..] => {
            framed("we should accept {}", rest, true)
        }
        ["no", "more", rest @ ..] => framed("we should end {}", rest, false),
        ["no", rest @ ..] if is_issue(rest) => framed("there should be no {}", rest, false),
        ["hands", "off", rest @ ..] => framed("we should protect {}", rest, true),
        ["down", "with", rest @ ..] => framed("we should get rid of {}", rest, false),
        ["justice", "for", rest @ ..] => framed("there should be justice for {}", rest, true),
        ["we", "need" | "want" | "demand", rest @ ..] if is_policy(rest) => {
            framed("we should have {}", rest, true)
        }
        ["more" | "fewer" | "less", rest @ ..] if is_policy(rest) => {
            framed(&format!("we should have {} {{}}", words[0]), rest, words[0] == "more")
        }
        ["vote", rest @ .., "out"] => framed("we should vote {} out", rest, false),
        [rest @ .., "must", "go" | "resign" | "fall"] | [rest @ .., "resign"] | ["resign", rest @ ..]
            if !rest.contains(&"all") =>
        {
            framed("{} should go", rest, false)
        }
        [rest @ .., "must" | "should", verb] if FOR.has(verb) || AGAINST.has(verb) || *verb == "stay" => {
            framed(&format!("{{}} should {verb}"), rest, !AGAINST.has(verb))
        }
        _ if let Some(reading) = imperative(words, is_particular) => Some(reading),
        [rest @ .., "out"] if rest.len() <= 2 && rest.iter().all(|word| is_particular(word)) => {
            framed("{} should go", rest, false)
        }
        [rest @ .., "now"] if is_policy(rest) => framed("we should have {} now", rest, true),
        [rest @ .., "for", "all" | "everyone"] if is_policy(rest) => {
            framed("there should be {} for all", rest, true)
        }
        [first, "not", _] | [_, first, "not", _] | [first, "over" | "before", _]
            if !FILLER.has(first) && is_policy(words) =>
        {
            Some(("we should choose {}".into(), words, None))
        }
        ["votes", "for" | "at", _, ..] | ["fair", "pay" | "wages" | "funding" | "votes", "for", _, ..] => {
            framed("there should be {}", words, true)
        }
        [_, "out", "of", _, ..] | [_, "off", _, ..] if is_policy(words) => {
            Some(("we should get {}".into(), words, None))
        }
        _ => None,
    }
}

fn imperative<'a>(words: &'a [&'a str], is_particular: &dyn Fn(&str) -> bool) -> Option<Reading<'a>> {
    let (&verb, object @ [next, ..]) = words.split_first()? else { return None };
    let is_coined = verb.len() >= 8 && ["ise", "ize"].iter().any(|ending| verb.ends_with(ending));
    if !(FOR.has(verb) || AGAINST.has(verb) || OTHER.has(verb) || is_coined)
        || ["of", "and", "is", "me", "yourself"].contains(next)
    {
        return None;
    }
    let is_issue = object.iter().any(|word| POLICY.has(word) || is_particular(word));
    let is_plural =
        object.last().is_some_and(|last| last.ends_with('s') && !last.ends_with("ss") || *last == "now");
    let takes_object = match (verb, *next) {
        ("fight" | "stand" | "vote", "for" | "with" | "against") => {
            object.len() > 1 && !object.contains(&"your")
        }
        (_, "a" | "an" | "your" | "my" | "for" | "to" | "in" | "per") if DOUBTFUL.has(verb) => {
            object.iter().any(|word| POLICY.has(word))
        }
        _ if DOUBTFUL.has(verb) => {
            is_issue
                || OBJECT_OPENERS.has(next) && object.len() > 1
                || is_plural && !["free", "open", "fire", "fight", "back", "trust"].contains(&verb)
        }
        _ => !next.starts_with(|first: char| first.is_ascii_digit()),
    };
    let in_favour = match (verb, *next) {
        (_, "for" | "with") if ["fight", "stand"].contains(&verb) => Some(true),
        (_, "against") => Some(false),
        ("keep", _) if object.last().is_some_and(|last| ["closed", "shut", "out"].contains(last)) => {
            Some(false)
        }
        _ => (FOR.has(verb) || AGAINST.has(verb)).then_some(FOR.has(verb)),
    };
    // The state that something is to be kept in is no part of it, but the sentence needs it.
    takes_object.then(|| match object {
        [rest @ .., state @ ("open" | "closed" | "shut")] if !rest.is_empty() => {
            (format!("we should {verb} {{}} {state}"), rest, in_favour)
        }
        _ => (format!("we should {verb} {{}}"), object, in_favour),
    })
}
