//! Vectors for a CNN to read: an encoder's token embeddings, or a file of GloVe's or word2vec's.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use argmine_encoder::checkpoint::{self, Checkpoint, Named, Number};
use argmine_encoder::files::{read_json, write_json};
use argmine_encoder::{Config, Tokenizer};
use argmine_posts::Form;
use argmine_posts::words::{self, Kind};

use super::Embedder;
use super::embedder::tokenize;
use crate::{Error, Query, Result};

/// As in the claim-hashtag paper. The files list the commonest words first.
const MOST_WORDS: usize = 1_000_000;
const MOST_LINE_BYTES: u64 = 1 << 20;
const MOST_WORDS_OF_A_POST: usize = 512;
const TABLE: &str = "vectors.safetensors";
const WORDS: &str = "words.json";

pub(super) struct WordVectors {
    values: Vec<f32>,
    pub width: usize,
    lookup: Lookup,
}

enum Lookup {
    Tokens(Box<(Tokenizer, Config)>),
    Words(HashMap<String, u32>),
}

impl WordVectors {
    pub fn of_encoder(Embedder { encoder, tokenizer, .. }: Embedder) -> Self {
        let (mut values, width) = (encoder.word_vectors().values.clone(), encoder.config.width);
        // Token embeddings are far shorter than GloVe's, for which the CNN's settings were chosen.
        let scale = 0.4
            / (values.iter().map(|value| f64::from(value * value)).sum::<f64>() / values.len() as f64).sqrt()
                as f32;
        values.iter_mut().for_each(|value| *value *= scale);
        Self { values, width, lookup: Lookup::Tokens(Box::new((tokenizer, encoder.config))) }
    }

    /// Reads text, a word and its numbers on each line, or word2vec's binary layout if the name ends in `.bin`.
    pub fn from_file(path: &Path) -> Result<Self> {
        let mut file = BufReader::new(File::open(path).map_err(|cause| Error::file(path, cause))?);
        let (mut words, mut values, mut width) = (HashMap::new(), Vec::new(), 0);
        for line in 1.. {
            let entry = match path.extension().is_some_and(|extension| extension == "bin") && width > 0 {
                true => binary_entry(&mut file, width),
                false => text_entry(&mut file, &mut width),
            };
            match entry
                .map_err(|cause| Error::file(path, format!("line {line} is not a word vector: {cause}")))?
            {
                Some((_, vector)) if vector.is_empty() => {}
                Some((word, vector)) if words.len() < MOST_WORDS => {
                    let row = words.len() as u32;
                    words.entry(word).or_insert_with(|| (values.extend(vector), row).1);
                }
                _ => break,
            }
        }
        match words.is_empty() {
            true => Err(Error::file(path, "holds no word vectors")),
            false => Ok(Self { values, width, lookup: Lookup::Words(words) }),
        }
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let table = Checkpoint::open(&folder.join(TABLE))?;
        let (rows, lookup) = if folder.join(WORDS).exists() {
            let words: Vec<String> = read_json(&folder.join(WORDS))?;
            (words.len(), Lookup::Words(words.into_iter().zip(0..).collect()))
        } else {
            let config = Config::read(folder)?;
            (config.vocabulary, Lookup::Tokens(Box::new((Tokenizer::read(folder, &config)?, config))))
        };
        let width = table.shape("vectors").and_then(<[_]>::last).map_or(1, |&width| width.max(1));
        Ok(Self { values: table.read("vectors", &[rows, width])?, width, lookup })
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        let table = Named {
            name: "vectors".into(),
            shape: vec![self.values.len() / self.width, self.width],
            values: &self.values,
        };
        checkpoint::write(&folder.join(TABLE), &[table], Number::F32, &[])?;
        match &self.lookup {
            Lookup::Tokens(parts) => {
                parts.0.save(folder).and(write_json(&folder.join("config.json"), &parts.1.to_json(None)))?
            }
            Lookup::Words(rows) => {
                let mut words: Vec<_> = rows.keys().collect();
                words.sort_by_key(|&word| rows[word]);
                write_json(&folder.join(WORDS), &words)?
            }
        }
        Ok(())
    }

    /// The rows of each post's words, and whether the post was cut. Unknown words are passed over.
    pub fn rows(&self, queries: &[Query], form: Form) -> Vec<(Vec<u32>, bool)> {
        let known = match &self.lookup {
            Lookup::Tokens(parts) => {
                return tokenize(&parts.0, form, queries)
                    .into_iter()
                    .map(|tokens| (tokens.ids, tokens.cut))
                    .collect();
            }
            Lookup::Words(known) => known,
        };
        let row = |word: words::Word| match word.kind {
            // As GloVe's Twitter vectors spell them.
            Kind::Link => known.get("<url>").copied(),
            Kind::Mention => known.get("<user>").copied(),
            _ => {
                let bare = word.text.trim_start_matches('#');
                known.get(bare).or_else(|| known.get(&bare.to_lowercase())).copied()
            }
        };
        let rows = |query: &Query| {
            let text = form.apply(query.text, query.claim).text;
            let mut rows: Vec<_> = words::of(&text).filter_map(row).collect();
            let cut = rows.len() > MOST_WORDS_OF_A_POST;
            rows.truncate(MOST_WORDS_OF_A_POST);
            rows.extend(words::of(query.claim.unwrap_or_default()).filter_map(row));
            (rows, cut)
        };
        queries.iter().map(rows).collect()
    }

    pub fn vector(&self, row: u32) -> &[f32] {
        &self.values[row as usize * self.width..][..self.width]
    }
}

type Entry = io::Result<Option<(String, Vec<f32>)>>;

/// A blank line gives no numbers, and nor does word2vec's header, which sets the `width`.
fn text_entry(file: &mut impl BufRead, width: &mut usize) -> Entry {
    let mut line = String::new();
    let unreadable = |_| {
        io::Error::other("it is not UTF-8 text; unpack a packed file, and end a binary one's name in .bin")
    };
    if file.take(MOST_LINE_BYTES).read_line(&mut line).map_err(unreadable)? == 0 {
        return Ok(None);
    }
    let cells: Vec<_> = line.trim_start_matches('\u{feff}').split_ascii_whitespace().collect();
    match cells[..] {
        [] => return Ok(Some(Default::default())),
        [count, size]
            if *width == 0
                && count.parse::<u64>().is_ok()
                && let Ok(size @ 1..=8192) = size.parse() =>
        {
            *width = size;
            return Ok(Some(Default::default()));
        }
        _ if *width == 0 => *width = (cells.len() - 1).max(1),
        _ => {}
    }
    // A few of GloVe's words hold spaces, or are one.
    let (word, numbers) =
        cells.split_at(cells.len().saturating_sub(*width).max(usize::from(!line.starts_with(' '))));
    let vector: Vec<f32> = numbers
        .iter()
        .map_while(|number| number.parse().ok().filter(|number: &f32| number.is_finite()))
        .collect();
    match vector.len() == *width {
        true => Ok(Some((word.join(" "), vector))),
        false => Err(io::Error::other(format!(
            "a word and {width} numbers were expected, with spaces between them"
        ))),
    }
}

fn binary_entry(file: &mut impl BufRead, width: usize) -> Entry {
    let (mut word, mut bytes) = (Vec::new(), vec![0; 4 * width]);
    file.take(MOST_LINE_BYTES).read_until(b' ', &mut word)?;
    if word.trim_ascii().is_empty() {
        return Ok(None);
    }
    file.read_exact(&mut bytes)?;
    let vector: Vec<_> = bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
    match vector.iter().all(|value| value.is_finite()) {
        true => Ok(Some((String::from_utf8_lossy(word.trim_ascii()).into(), vector))),
        false => Err(io::Error::other("it holds NaN or infinity")),
    }
}
