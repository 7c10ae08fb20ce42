//! From text to token ids, as transformers does it.

use std::ops::Range;
use std::path::Path;

use serde_json::Value;
use tokenizers::models::bpe::{BPE, Vocab};
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::{
    bert::BertPreTokenizer, byte_level::ByteLevel, whitespace::WhitespaceSplit,
};
use tokenizers::{AddedToken, Tokenizer as Splitter};

use crate::files::{read_json, read_text, write_whole};
use crate::{Config, Error, Result};

/// Every file that a tokenizer may be made of.
pub(crate) const FILES: [&str; 8] = [
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.txt",
    "vocab.json",
    "merges.txt",
    "bpe.codes",
];
/// Start, separator, unknown, mask and padding, in the two spellings.
const BERT_SPECIALS: [&str; 5] = ["[CLS]", "[SEP]", "[UNK]", "[MASK]", "[PAD]"];
const ROBERTA_SPECIALS: [&str; 5] = ["<s>", "</s>", "<unk>", "<mask>", "<pad>"];
/// No token is this long, so a text need not be read further than this for each token that fits.
const MAX_TOKEN_BYTES: usize = 128;

/// A text or a pair of texts, ready for an encoder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tokens {
    /// The ids, with the special tokens.
    pub ids: Vec<u32>,
    /// Where the second text of a pair starts; the length, for a single text.
    pub second: usize,
    /// Whether something was cut to fit the model's limit.
    pub cut: bool,
}

impl Tokens {
    /// Two sequences like this one: with the first half of its first text, and with the rest.
    pub fn halves(&self) -> [Self; 2] {
        let (text, after) = self.ids[1..].split_at(self.second - 2);
        <[_; 2]>::from(text.split_at(text.len().div_ceil(2))).map(|half| Self {
            ids: [&self.ids[..1], half, after].concat(),
            second: half.len() + 2,
            cut: self.cut,
        })
    }
}

/// One token of a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    /// Its id.
    pub id: u32,
    /// The bytes of the text that it stands for.
    pub span: Range<usize>,
}

/// A model's tokenizer.
pub struct Tokenizer {
    splitter: Splitter,
    /// The name and bytes of each file that it was made from.
    files: Vec<(&'static str, Vec<u8>)>,
    start: u32,
    separator: u32,
    unknown: u32,
    /// Ids from here on have no embedding.
    vocabulary: u32,
    /// RoBERTa's tokenizers put two separators between a pair, and BERT's one.
    separators: usize,
    /// The most tokens in a sequence.
    pub max_tokens: usize,
}

impl Tokenizer {
    /// Reads the tokenizer in `folder`.
    pub fn read(folder: &Path, config: &Config) -> Result<Self> {
        let error = |cause: &dyn std::fmt::Display| {
            Error::file(folder, format!("its tokenizer cannot be read: {cause}"))
        };
        let (mut splitter, known) = build(folder).map_err(|cause| error(&cause))?;
        splitter.with_padding(None).with_truncation(None).map_err(|cause| error(&cause))?;
        let vocabulary = known.min(config.vocabulary) as u32;
        let ids = |specials: [&str; 5]| {
            let id = |index: usize| splitter.token_to_id(specials[index]).filter(|&id| id < vocabulary);
            Some((id(0)?, id(1)?, id(2)?))
        };
        let found = ids(BERT_SPECIALS).map(|ids| (ids, 1)).or(ids(ROBERTA_SPECIALS).map(|ids| (ids, 2)));
        let ((start, separator, unknown), separators) =
            found.ok_or_else(|| error(&"it has neither [CLS] nor <s>"))?;
        let max_tokens = config.max_tokens();
        Ok(Self {
            splitter,
            files: FILES
                .into_iter()
                .filter_map(|file| Some((file, std::fs::read(folder.join(file)).ok()?)))
                .collect(),
            start,
            separator,
            unknown,
            vocabulary,
            separators,
            max_tokens,
        })
    }

    /// Whether this is BERTweet's tokenizer.
    pub fn is_bertweet(&self) -> bool {
        self.files.iter().any(|&(file, _)| file == "bpe.codes")
    }

    /// Copies the tokenizer's files to `folder`.
    pub fn save(&self, folder: &Path) -> Result<()> {
        self.files
            .iter()
            .try_for_each(|(file, bytes)| write_whole(&folder.join(file), |copy| copy.write_all(bytes)))
    }

    /// The id of the mask token.
    pub(crate) fn mask(&self) -> Option<u32> {
        let id = self.splitter.token_to_id("[MASK]").or(self.splitter.token_to_id("<mask>"));
        id.filter(|&id| id < self.vocabulary)
    }

    /// Whether the token begins with no space although this vocabulary writes spaces into its tokens, as RoBERTa's
    /// first word of a text does.
    pub(crate) fn is_unspaced(&self, id: u32) -> bool {
        self.splitter.token_to_id("Ġ").is_some()
            && self.separators == 2
            && self.splitter.id_to_token(id).is_some_and(|token| !token.starts_with('Ġ'))
    }

    /// The word that the token `id` spells, unless the token only continues a word or must be continued. Where
    /// no space comes before it, a word may be `unspaced`.
    pub(crate) fn word(&self, id: u32, unspaced: bool) -> Option<String> {
        let token = self.splitter.id_to_token(id)?;
        let word = match self.separators {
            1 => Some(&token[..]).filter(|token| !token.starts_with("##")),
            _ => token.strip_prefix(['Ġ', '▁']).or(token.strip_suffix("</w>")).or(unspaced.then_some(&token)),
        };
        word.filter(|word| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphabetic()))
            .map(String::from)
    }

    /// The tokens of `text`, without special ones, as far as the model could read.
    pub fn pieces(&self, text: &str) -> Vec<Piece> {
        let Ok(encoding) = self.splitter.encode(self.readable(text), false) else { return Vec::new() };
        let pieces = encoding.get_ids().iter().zip(encoding.get_offsets());
        pieces.map(|(&id, &(start, end))| Piece { id: self.known(id), span: start..end }).collect()
    }

    /// A text, or a pair of texts, cut to the model's limit.
    pub fn encode(&self, text: &str, second: Option<&str>) -> Tokens {
        let ids = |text| match self.splitter.encode_fast(self.readable(text), false) {
            Ok(encoding) => encoding.get_ids().iter().map(|&id| self.known(id)).collect(),
            Err(_) => vec![self.unknown],
        };
        let mut tokens = self.assemble(ids(text), second.map(ids));
        tokens.cut |= self.readable(text).len() < text.len();
        tokens
    }

    /// Puts the special tokens around ids. Of a pair that is too long, the longer text is cut first.
    pub fn assemble(&self, mut first: Vec<u32>, second: Option<Vec<u32>>) -> Tokens {
        let room = self.max_tokens - if second.is_some() { 2 + self.separators } else { 2 };
        let other = second.as_ref().map_or(0, Vec::len);
        let cut = first.len() + other > room;
        let half = if first.len() > other { room.div_ceil(2) } else { room / 2 };
        first.truncate(room.saturating_sub(other).max(half));
        let left = room - first.len();
        let mut ids = [&[self.start], &first[..], &[self.separator]].concat();
        let boundary = ids.len();
        if let Some(second) = second {
            ids.resize(boundary + self.separators - 1, self.separator);
            ids.extend(second.into_iter().take(left).chain([self.separator]));
        }
        Tokens { ids, second: boundary, cut }
    }

    fn readable<'a>(&self, text: &'a str) -> &'a str {
        &text[..text.floor_char_boundary(self.max_tokens * MAX_TOKEN_BYTES)]
    }

    fn known(&self, id: u32) -> u32 {
        if id < self.vocabulary { id } else { self.unknown }
    }
}

/// The splitter, and the number of ids that it may give.
fn build(folder: &Path) -> tokenizers::Result<(Splitter, usize)> {
    let has = |file| folder.join(file).is_file();
    let path = |file| folder.join(file).to_string_lossy().into_owned();
    let settings: Value = if has("tokenizer_config.json") {
        read_json(&folder.join("tokenizer_config.json"))?
    } else {
        Value::Null
    };
    let (mut splitter, mut known, mut specials) = (None, usize::MAX, ROBERTA_SPECIALS);
    if has("bpe.codes") {
        let model;
        (model, known) = bertweet(folder)?;
        splitter.insert(Splitter::new(model)).with_pre_tokenizer(Some(WhitespaceSplit));
    } else if has("tokenizer.json") {
        return Ok((Splitter::from_file(path("tokenizer.json"))?, known));
    } else if has("merges.txt") {
        let bytes = ByteLevel::default().add_prefix_space(settings["add_prefix_space"] == true);
        let model = BPE::from_file(&path("vocab.json"), &path("merges.txt")).build()?;
        splitter.insert(Splitter::new(model)).with_pre_tokenizer(Some(bytes));
    } else if has("vocab.txt") {
        let (chinese, lower) =
            (settings["tokenize_chinese_chars"] != false, settings["do_lower_case"] != false);
        let splitter = splitter.insert(Splitter::new(WordPiece::from_file(&path("vocab.txt")).build()?));
        splitter.with_normalizer(Some(BertNormalizer::new(
            true,
            chinese,
            settings["strip_accents"].as_bool(),
            lower,
        )))?;
        splitter.with_pre_tokenizer(Some(BertPreTokenizer));
        specials = BERT_SPECIALS;
    }
    let mut splitter = splitter.ok_or(
        "there is no tokenizer.json, vocab.txt or merges.txt; transformers' save_pretrained writes them",
    )?;
    splitter
        .add_special_tokens(specials.map(|token| AddedToken::from(token, true).lstrip(token == "<mask>")))?;
    if has("added_tokens.json") && !has("bpe.codes") {
        let added: std::collections::HashMap<String, u32> = read_json(&folder.join("added_tokens.json"))?;
        let mut added: Vec<_> =
            added.into_iter().filter(|(token, _)| !specials.contains(&&**token)).collect();
        added.sort_by_key(|&(_, id)| id);
        splitter.add_tokens(added.into_iter().map(|(token, _)| AddedToken::from(token, false)))?;
    }
    Ok((splitter, known))
}

/// BERTweet's BPE. Merging passes through pieces that are not in its vocabulary: those get ids past the
/// last real one, which is returned too.
fn bertweet(folder: &Path) -> tokenizers::Result<(BPE, usize)> {
    let (words, codes) = (read_text(&folder.join("vocab.txt"))?, read_text(&folder.join("bpe.codes"))?);
    let pieces = words.lines().filter_map(|line| Some(line.trim().rsplit_once(' ')?.0));
    let pieces =
        pieces.map(|piece| piece.strip_suffix("@@").map_or_else(|| format!("{piece}</w>"), String::from));
    let listed = ["<s>", "<pad>", "</s>", "<unk>"]
        .map(String::from)
        .into_iter()
        .chain(pieces)
        .chain(["<mask>".into()]);
    let mut vocabulary: Vocab = listed.zip(0..).collect();
    let known = vocabulary["<mask>"] + 1;
    let mut next = known..;
    let mut merges = Vec::new();
    for line in codes.lines() {
        if let [left, right, _count] = line.split_whitespace().collect::<Vec<_>>()[..] {
            for piece in [left.to_owned(), right.to_owned(), format!("{left}{right}")] {
                vocabulary.entry(piece).or_insert_with(|| next.next().expect("the range is endless"));
            }
            merges.push((left.to_owned(), right.to_owned()));
        }
    }
    let model = BPE::builder()
        .vocab_and_merges(vocabulary, merges)
        .unk_token("<unk>".into())
        .end_of_word_suffix("</w>".into());
    Ok((model.build()?, known as usize))
}
