//! A model's answers, kept on disk as they come, so that no text is worked on twice.
//!
//! The file is named by all that its answers depend on, this layout's version included. It is a row of
//! equal records: a text's key, its numbers, whether it was cut, and a checksum. It holds no text.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use argmine_learn::{Classifier, Embedder, Error, Progress, Result, Runtime, digest};
use sha2::{Digest, Sha256};

const FORMAT: u32 = 1;
/// The most work that an interruption loses, in texts.
const CHUNK: usize = 256;

pub(crate) type Key = [u8; 16];
/// A model's numbers for a text, and whether the text was cut.
pub(crate) type Answer = (Vec<f32>, bool);

pub(crate) fn key(bytes: impl AsRef<[u8]>) -> Key {
    *Sha256::digest(bytes).first_chunk().expect("a hash is longer than a key")
}

pub(crate) struct Cache {
    path: PathBuf,
    file: File,
    record_bytes: usize,
    records: u64,
    positions: HashMap<Key, u64>,
}

impl Cache {
    pub fn of_classifier(folder: &Path, model: &Classifier, claim: Option<&str>) -> Result<Self> {
        Self::open(folder, &[&model.fingerprint, claim.unwrap_or_default()], model.labels().len())
    }

    pub fn of_embedder(folder: &Path, model: &Embedder) -> Result<Self> {
        Self::open(folder, &[&model.fingerprint], model.width())
    }

    /// Opens the cache in `folder` of answers, `width` numbers each, that depend on `subject`.
    fn open(folder: &Path, subject: &[&str], width: usize) -> Result<Self> {
        let path = folder.join(&digest(&(FORMAT, subject, width))[..32]);
        let open = || {
            fs::create_dir_all(folder)?;
            let file = File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
            let mut record = vec![0; 2 * size_of::<Key>() + 4 * width + 1];
            let (mut reader, mut positions, mut records) = (BufReader::new(&file), HashMap::new(), 0);
            // What follows a torn record is written over.
            while reader.read_exact(&mut record).is_ok()
                && let Some((body, checksum)) = record.split_last_chunk()
                && key(body) == *checksum
            {
                positions.insert(*body.first_chunk().expect("a record starts with a key"), records);
                records += 1;
            }
            io::Result::Ok(Self { path: path.clone(), file, record_bytes: record.len(), records, positions })
        };
        open().map_err(|cause| Error::file(&path, cause))
    }

    /// Gives `take` the answer for each text in turn. `work` is asked for those that are not known.
    pub fn answer(
        &mut self,
        task: &str,
        texts: &[&str],
        runtime: &Runtime,
        work: impl Fn(&[&str]) -> Vec<Answer>,
        mut take: impl FnMut(Answer),
    ) -> Result<()> {
        let keys: Vec<_> = texts.iter().map(key).collect();
        let unknown: Vec<_> =
            (0..texts.len()).filter(|&text| !self.positions.contains_key(&keys[text])).collect();
        let mut progress = Progress::new(task, texts.len() - unknown.len(), texts.len(), runtime);
        if !task.is_empty() {
            progress.say(&format!(
                "{task}: {} texts to do, {} done before.",
                unknown.len(),
                texts.len() - unknown.len()
            ));
        }
        let path = self.path.clone();
        let failed = |cause: io::Error| Error::file(&path, cause);
        for chunk in unknown.chunks(CHUNK) {
            let answers = work(&chunk.iter().map(|&text| texts[text]).collect::<Vec<_>>());
            self.append(chunk.iter().map(|&text| keys[text]).zip(answers)).map_err(failed)?;
            progress.advance(chunk.len(), String::new());
        }
        keys.iter().try_for_each(|key| self.read(key).map(&mut take)).map_err(failed)
    }

    pub fn knows(&self, text: &str) -> bool {
        self.positions.contains_key(&key(text))
    }

    /// Keeps an answer from elsewhere.
    pub fn put(&mut self, text: &str, answer: Answer) -> Result<()> {
        if 2 * size_of::<Key>() + 4 * answer.0.len() + 1 != self.record_bytes {
            return Err(Error::Invalid(format!(
                "an answer from elsewhere has {} numbers, which is not its model's number",
                answer.0.len()
            )));
        }
        let new = (!self.knows(text)).then(|| (key(text), answer));
        self.append(new.into_iter()).map_err(|cause| Error::file(&self.path, cause))
    }

    fn append(&mut self, answers: impl Iterator<Item = (Key, Answer)>) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(self.records * self.record_bytes as u64))?;
        let mut bytes = Vec::new();
        for (text, (numbers, cut)) in answers {
            let start = bytes.len();
            bytes.extend(
                text.into_iter()
                    .chain(numbers.iter().flat_map(|number| number.to_le_bytes()))
                    .chain([cut.into()]),
            );
            bytes.extend(key(&bytes[start..]));
            self.positions.insert(text, self.records);
            self.records += 1;
        }
        self.file.write_all(&bytes)
    }

    fn read(&mut self, text: &Key) -> io::Result<Answer> {
        let mut body = vec![0; self.record_bytes - 2 * size_of::<Key>()];
        self.file.seek(SeekFrom::Start(
            self.positions[text] * self.record_bytes as u64 + size_of::<Key>() as u64,
        ))?;
        self.file.read_exact(&mut body)?;
        let (numbers, cut) = body.as_chunks();
        Ok((numbers.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect(), cut == [1]))
    }
}
