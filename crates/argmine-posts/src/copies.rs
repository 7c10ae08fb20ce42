//! Near-copies: texts that share most of their wording, as the posts of a copy-paste campaign do.
//!
//! Two texts are near-copies if at least 60% of their pairs of neighbouring words are common to both.
//! MinHash proposes the candidates, so the work grows in step with the number of texts.

use std::borrow::Cow;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;

/// With 24 bands of 3 hashes, 99.7% of the pairs at the threshold become candidates.
const BANDS: u64 = 24;
const HASHES_A_BAND: u64 = 3;
const SIMILARITY: f32 = 0.6;
/// A text of fewer words is a near-copy only of one with the same words.
pub const MIN_WORDS: usize = 7;

/// A text without its links, mentions, entities and emoji names, and with or without its hashtags.
pub fn prose(text: &str, hashtags: bool) -> Cow<'_, str> {
    static MARKS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let marks = r"\ART @\w+:?|https?://\S+|HTTPURL|@\w+|&#?\w+;|:[a-z_-]+:";
        [format!(r"{marks}|#\w+"), marks.into()].map(|pattern| Regex::new(&pattern).unwrap())
    });
    MARKS[usize::from(hashtags)].replace_all(text, " ")
}

/// The words of a text in lower case, hashtags included.
pub fn words(text: &str) -> Vec<String> {
    let prose = prose(text, true).to_lowercase();
    prose
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

fn mix(value: u64) -> u64 {
    let value = (value ^ value >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (value ^ value >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9)
}

fn hash<'a>(words: impl IntoIterator<Item = &'a str>) -> u32 {
    let bytes = words.into_iter().flat_map(|word| word.bytes().chain([b' ']));
    (bytes.fold(1, |hash, byte| mix(hash ^ u64::from(byte))) >> 32) as u32
}

/// The sorted hashes of a text's pairs of words. A short text has two, of all its words.
fn shingles(text: &str) -> Vec<u32> {
    let words = words(text);
    let all = || words.iter().map(String::as_str);
    let mut shingles: Vec<_> = match words.len() {
        0 => vec![hash([text]), hash([text, ""])],
        1..MIN_WORDS => vec![hash(all()), hash(all().chain([""]))],
        _ => words.windows(2).map(|pair| hash([&*pair[0], &pair[1]])).collect(),
    };
    shingles.sort_unstable();
    shingles.dedup();
    shingles
}

fn are_similar(one: &[u32], other: &[u32]) -> bool {
    let shared = one.iter().filter(|shingle| other.binary_search(shingle).is_ok()).count();
    shared as f32 >= SIMILARITY * (one.len() + other.len() - shared) as f32
}

/// For each text, the index of the first text of its family of near-copies.
pub fn families(texts: &[impl AsRef<str> + Sync]) -> Vec<usize> {
    fn root(parents: &mut [usize], mut index: usize) -> usize {
        while parents[index] != index {
            parents[index] = parents[parents[index]];
            index = parents[index];
        }
        index
    }
    let shingles: Vec<_> = texts.par_iter().map(|text| shingles(text.as_ref())).collect();
    let mut parents: Vec<_> = (0..texts.len()).collect();
    for band in 0..BANDS {
        let key = |shingles: &Vec<u32>| {
            let least =
                |seed: u64| shingles.iter().map(|&shingle| mix(u64::from(shingle) ^ seed << 32)).min();
            (0..HASHES_A_BAND).fold(0, |key, row| mix(key ^ least(band * HASHES_A_BAND + row).unwrap_or(0)))
        };
        let mut keyed: Vec<_> = shingles.par_iter().map(key).zip(0..texts.len()).collect();
        keyed.par_sort_unstable();
        for bucket in keyed.chunk_by(|one, other| one.0 == other.0) {
            for pair in bucket.windows(2) {
                for earlier in [bucket[0].1, pair[0].1] {
                    let roots = [root(&mut parents, earlier), root(&mut parents, pair[1].1)];
                    if roots[0] != roots[1] && are_similar(&shingles[earlier], &shingles[pair[1].1]) {
                        parents[roots[0].max(roots[1])] = roots[0].min(roots[1]);
                    }
                }
            }
        }
    }
    (0..texts.len()).map(|index| root(&mut parents, index)).collect()
}
