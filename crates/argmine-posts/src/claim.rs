//! Claims and their negations.
//!
//! Small models are poor at "not". So a negated claim is asked in its affirmative form and the answer is
//! mirrored, which makes the two agree exactly.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// The claim as a tidy sentence without the negation of its main clause, and whether it had one.
pub fn affirm(claim: &str) -> (String, bool) {
    static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)^it(?: is not|'s not| isn't) (?:true|the case) that |^it is false that ").unwrap()
    });
    let claim = claim.replace('’', "'").split_whitespace().collect::<Vec<_>>().join(" ");
    let (mut claim, mut negated) = (claim.as_str(), false);
    while let Some(denial) = DENIAL.find(claim) {
        (claim, negated) = (&claim[denial.end()..], !negated);
    }
    let affirmed = without_negation(claim);
    let mut letters = affirmed.as_deref().unwrap_or(claim).trim_end_matches(['.', '!']).chars();
    let sentence =
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect();
    (sentence, negated != affirmed.is_some())
}

fn without_negation(claim: &str) -> Option<String> {
    static NEGATION: LazyLock<Regex> = LazyLock::new(|| {
        let verbs =
            "should|must|ought|would|could|will|shall|can|is|are|was|were|am|has|have|had|do|does|did";
        let irregular = "cannot|can't|won't|shan't";
        Regex::new(&format!(r"(?i)\b(?:(?<verb>{verbs})(?: not| never| no longer|n't)|(?<odd>{irregular})|(?<bare>should|must|ought))\b")).unwrap()
    });
    // Before the negation, one of these shows that it belongs to another clause, or has another scope.
    static SUBORDINATE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\S\s+(?:who|whom|whose|which|that|where)\b|\b(?:if|when|unless|since|while|although|some)\b").unwrap()
    });
    // Two clauses cannot be mirrored by one of their negations.
    static COMPOUND: LazyLock<Regex> = LazyLock::new(|| {
        let verb = r"\b(?:should|must|will|would|can|cannot|is|are|was|were|has|have|do|does|did)(?:n't)?\b";
        Regex::new(&format!(r"(?i){verb}.*(?:[,;:.] |\b(?:and|or|so)\b).*{verb}|\b(?:but|because)\b"))
            .unwrap()
    });
    static NOBODY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)^(?:nobody|no one|no-one)\b").unwrap());
    static THERE_IS_NO: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)^(there (?:is|are|should be|must be)) no\b").unwrap());
    if COMPOUND.is_match(claim) {
        return None;
    }
    if NOBODY.is_match(claim) && claim.split(' ').any(|word| ["should", "must"].contains(&word)) {
        return Some(NOBODY.replace(claim, "People").into());
    }
    if THERE_IS_NO.is_match(claim) {
        return Some(THERE_IS_NO.replace(claim, "$1").into());
    }
    let verb =
        |found: &Captures| found.name("verb").or(found.name("odd")).map(|verb| verb.as_str().to_lowercase());
    // "should" marks the main clause even after a relative one: "People who do not vote should not complain."
    let is_modal =
        |found: &Captures| verb(found).is_none_or(|verb| ["should", "must", "ought"].contains(&&*verb));
    let found = NEGATION.captures_iter(claim).find(is_modal).or_else(|| NEGATION.captures(claim))?;
    let (before, after) = (&claim[..found.get_match().start()], &claim[found.get_match().end()..]);
    if after.starts_with(" only ")
        || after.starts_with(" just ")
        || !is_modal(&found) && SUBORDINATE.is_match(before)
    {
        return None;
    }
    let (next, rest) = after
        .trim_start()
        .split_at(after.trim_start().find([' ', '.', ',']).unwrap_or(after.trim_start().len()));
    Some(match &*verb(&found)? {
        "cannot" | "can't" => format!("{before}can{after}"),
        "won't" | "shan't" => format!("{before}will{after}"),
        "do" => format!("{before}{next}{rest}"),
        "does" => format!("{before}{}{rest}", third_person(next)),
        verb => format!("{before}{verb}{after}"),
    })
}

fn third_person(verb: &str) -> String {
    match verb.strip_suffix('y') {
        _ if verb == "have" => "has".into(),
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if ["s", "x", "z", "o", "ch", "sh"].iter().any(|end| verb.ends_with(end)) => format!("{verb}es"),
        _ => format!("{verb}s"),
    }
}
