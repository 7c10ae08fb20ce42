//! Telling posts that are plainly not in English. In doubt, a post counts as English.

use std::collections::HashSet;
use std::sync::LazyLock;

use whatlang::Lang;

use crate::copies::prose;

/// Common English words that are rare in other languages.
const COMMON: &str = "the and you that this with for are have not but they what just like from your about would \
    should will can was were been has had its it's don't can't i'm of to it is be at on my we he she his her our \
    their them who why how when there out up get got if or all more than now people good going gonna know think \
    want need make time one go see new love back still only really never very much fight stop please thanks";

/// Whether a word in lower case is among the commonest of English.
pub fn is_common(word: &str) -> bool {
    static ENGLISH: LazyLock<HashSet<&str>> = LazyLock::new(|| COMMON.split_whitespace().collect());
    ENGLISH.contains(word)
}

/// Whether `text` is plainly in another language. `declared` is the language that its source gives.
pub fn is_foreign(text: &str, declared: Option<&str>) -> bool {
    let prose = prose(text, false).to_lowercase().replace('’', "'");
    let letters = || prose.chars().filter(|letter| letter.is_alphabetic());
    // Mathematical letters are how people write English in bold.
    let other_script = letters().filter(|letter| {
        ('\u{370}'..'\u{1d00}').contains(letter) || ('\u{2e80}'..'\u{ff00}').contains(letter)
    });
    let other_script = other_script.count();
    if other_script > 1 && 2 * other_script > letters().count() {
        return true;
    }
    let words: Vec<_> = prose
        .split(|letter: char| !letter.is_alphabetic() && letter != '\'')
        .filter(|word| !word.is_empty())
        .collect();
    let english = words.iter().filter(|word| is_common(word)).count();
    if words.len() < 3 || 6 * english >= words.len() {
        return false;
    }
    // X marks posts of no language with codes such as `und` and `qme`.
    let code = declared.and_then(|declared| declared.split(['-', '_']).next());
    let declared_foreign = code.is_some_and(|code| code.len() == 2 && !code.eq_ignore_ascii_case("en"));
    let Some(guess) = whatlang::detect(&prose).filter(|guess| guess.lang() != Lang::Eng) else {
        return false;
    };
    let against_english = whatlang::Detector::with_allowlist(vec![guess.lang(), Lang::Eng]).detect(&prose);
    declared_foreign || against_english.is_some_and(|guess| guess.lang() != Lang::Eng && guess.is_reliable())
}
