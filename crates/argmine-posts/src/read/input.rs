//! From paths to streams of a known format: folders, archives, compression and encodings.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use regex::Regex;

use super::collect::Collector;
use super::{Note, delimited, json, parquet, workbook};
use crate::{Place, Result};

/// Past its first 64 MiB, a file may unpack to this many times its size. Real exports stay under 30.
const MAX_RATIO: u64 = 500;
const FREE_BYTES: u64 = 64 << 20;
/// The most layers of archive and compression around a file.
const MAX_LAYERS: usize = 3;
const EXTENSIONS: [&str; 16] = [
    "csv", "tsv", "tab", "txt", "json", "jsonl", "ndjson", "js", "xlsx", "xls", "ods", "parquet", "gz",
    "zst", "zstd", "zip",
];

pub(super) fn read_all(inputs: &[PathBuf], collector: &mut Collector) -> Result<()> {
    if let Some(missing) = inputs.iter().find(|path| path.as_os_str() != "-" && !path.exists()) {
        return Err(Place::file(missing.display()).error("there is no such file or folder"));
    }
    // The files of an X archive, named one by one, are read in the order that joins them.
    let mut inputs: Vec<_> = inputs.iter().collect();
    inputs.sort_by_key(|path| !is_archive_context(&path.to_string_lossy()));
    for path in inputs {
        let place = Place::file(if path.as_os_str() == "-" {
            "standard input".into()
        } else {
            path.to_string_lossy()
        });
        let before = collector.with_text;
        if path.as_os_str() == "-" {
            stream(&mut io::stdin().lock(), &place, 0, collector)?;
        } else if path.is_dir() {
            let mut files = Vec::new();
            list(path, &mut files).map_err(|cause| place.error(cause))?;
            choose(files, collector)
                .iter()
                .try_for_each(|name| collector.among_others(|collector| file(Path::new(name), collector)))?;
        } else {
            file(path, collector)?;
        }
        if collector.with_text == before && !is_archive_context(&place.file) {
            return Err(place.error(collector.why_no_posts()));
        }
    }
    match collector.with_text {
        0 => Err(Place::file("the input").error(collector.why_no_posts())),
        _ => Ok(()),
    }
}

fn list(folder: &Path, files: &mut Vec<String>) -> io::Result<()> {
    for entry in folder.read_dir()? {
        let entry = entry?;
        // A folder that argmine wrote holds the same posts again.
        let ours = entry.path().join(".argmine").exists();
        if !entry.file_type()?.is_dir() {
            files.push(entry.path().to_string_lossy().into_owned());
        } else if !ours && !entry.file_name().to_string_lossy().starts_with('.') {
            list(&entry.path(), files)?;
        }
    }
    Ok(())
}

fn base_name(name: &str) -> String {
    name.rsplit(['/', '\\']).next().unwrap_or(name).to_lowercase()
}

fn is_archive_context(name: &str) -> bool {
    let name = base_name(name);
    name == "account.js" || name.starts_with("note-tweet") && name.ends_with(".js")
}

fn is_aside(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default();
    ["", "_success", "readme", "license", "licence"].contains(&stem) || name.starts_with("~$")
}

/// The files of a folder or zip that hold posts, in order. An X archive's private messages are never read.
fn choose(mut names: Vec<String>, collector: &mut Collector) -> Vec<String> {
    static TWEETS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^tweets?(-part\d+)?\.js$").unwrap());
    names.retain(|name| !is_aside(&base_name(name)) && !name.ends_with('/'));
    names.sort_by_key(|name| (!is_archive_context(name), name.clone()));
    if names.iter().any(|name| TWEETS.is_match(&base_name(name))) {
        let archived = |name: &str| name.ends_with(".js");
        names.retain(|name| is_archive_context(name) || TWEETS.is_match(&base_name(name)) || !archived(name));
    }
    let (chosen, others): (Vec<_>, Vec<_>) = names.into_iter().partition(|name| {
        base_name(name).rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
    });
    if let Some(first) = others.first() {
        let remark = format!(
            "{} passed over, for a name that is not an export's.",
            counted(others.len() as u64, "file")
        );
        collector.totals.notes.push(Note { remark, first: first.clone() });
    }
    chosen
}

pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn file(path: &Path, collector: &mut Collector) -> Result<()> {
    let place = Place::file(path.display());
    let mut file = File::open(path).map_err(|cause| place.error(cause))?;
    let head = peek(&mut file, 8).map_err(|cause| place.error(cause))?;
    match is_seekable_format(&head) && file.rewind().is_ok() {
        true => seekable(file, &head, &place, 0, collector),
        false => stream(&mut Cursor::new(head).chain(file), &place, 0, collector),
    }
}

fn peek(input: &mut dyn Read, bytes: u64) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    input.take(bytes).read_to_end(&mut head).map(|_| head)
}

fn is_seekable_format(head: &[u8]) -> bool {
    [&b"PK\x03\x04"[..], b"PAR1\x15", b"\xd0\xcf\x11\xe0"].iter().any(|magic| head.starts_with(magic))
}

fn stream(input: &mut dyn Read, place: &Place, layers: usize, collector: &mut Collector) -> Result<()> {
    if layers > MAX_LAYERS {
        return Err(place.error(format!("it is packed more than the limit of {MAX_LAYERS} times over")));
    }
    let failed = |cause: io::Error| place.error(cause);
    let head = peek(input, 8).map_err(failed)?;
    let mut input = Cursor::new(&head).chain(input);
    let packed = Cell::new(0);
    match head[..] {
        [0x1f, 0x8b, ..] => {
            let unpacked = flate2::read::MultiGzDecoder::new(Counting(input, &packed));
            stream(&mut Unpacking(unpacked, &packed, 0), place, layers + 1, collector)
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            let mut unpacked = zstd::Decoder::new(Counting(input, &packed)).map_err(failed)?;
            // Reddit's dumps need a window of 2 GiB.
            unpacked.window_log_max(31).map_err(failed)?;
            stream(&mut Unpacking(unpacked, &packed, 0), place, layers + 1, collector)
        }
        _ if is_seekable_format(&head) => {
            let mut copy = tempfile::tempfile().map_err(failed)?;
            io::copy(&mut input, &mut copy).and_then(|_| copy.rewind()).map_err(failed)?;
            seekable(copy, &head, place, layers, collector)
        }
        _ => {
            text(&mut input, place, collector)?;
            collector.finish_file()
        }
    }
}

fn seekable(file: File, head: &[u8], place: &Place, layers: usize, collector: &mut Collector) -> Result<()> {
    if head.starts_with(b"PAR1") {
        return binary(parquet::read, file, place, collector);
    }
    if head.starts_with(b"PK") {
        let damaged = |cause| place.error(format!("the zip cannot be read: {cause}"));
        let mut archive = zip::ZipArchive::new(BufReader::new(&file)).map_err(damaged)?;
        let names: Vec<_> = archive.file_names().flatten().map(String::from).collect();
        let packed = Cell::new(file.metadata().map_or(0, |about| about.len()));
        let workbook = names.iter().any(|name| name == "xl/workbook.xml" || name == "content.xml");
        let mut unpacked = 0;
        for name in if workbook { names } else { choose(names, collector) } {
            let mut entry = Unpacking(archive.by_name(&name).map_err(damaged)?, &packed, unpacked);
            match workbook {
                // The workbook's reader has no limit of its own.
                true => {
                    io::copy(&mut entry, &mut io::sink()).map(drop).map_err(|cause| place.error(cause))?
                }
                false => collector.among_others(|collector| {
                    stream(&mut entry, &Place::file(format!("{place}/{name}")), layers + 1, collector)
                })?,
            }
            unpacked = entry.2;
        }
        if !workbook {
            return Ok(());
        }
    }
    binary(workbook::read, file, place, collector)
}

/// The libraries for these formats panic on some damaged files.
fn binary(
    read: fn(File, &Place, &mut Collector) -> Result<()>,
    file: File,
    place: &Place,
    collector: &mut Collector,
) -> Result<()> {
    let outcome = catch_unwind(AssertUnwindSafe(|| read(file, place, collector)));
    outcome.unwrap_or_else(|_| {
        Err(place.error("the file is damaged, or has a kind of column that cannot be read"))
    })?;
    collector.finish_file()
}

fn text(input: &mut dyn Read, place: &Place, collector: &mut Collector) -> Result<()> {
    let encoding = collector.options.encoding.as_deref().map(|label| {
        let unknown =
            || place.error(format!("--encoding `{label}` is not known; try windows-1252 or utf-16le"));
        Encoding::for_label(label.as_bytes()).ok_or_else(unknown)
    });
    let mut decoded = (DecodeReaderBytesBuilder::new().encoding(encoding.transpose()?))
        .bom_override(true)
        .strip_bom(true)
        .utf8_passthru(true)
        .build(input);
    let head = peek(&mut decoded, 1024).map_err(|cause| place.error(cause))?;
    let nuls = head.iter().filter(|&&byte| byte == 0).count();
    if 10 * nuls > head.len() || nuls > 0 && head.utf8_chunks().count() > 2 {
        return Err(place.error(
            "it is not text, or a format that argmine reads; for UTF-16 with no byte-order mark, give --encoding utf-16le",
        ));
    }
    let name = base_name(&place.file);
    let named = |extensions: &[&str]| name.split('.').skip(1).any(|part| extensions.contains(&part));
    let is_json = json::starts(&head) || named(&["json", "jsonl", "ndjson"]) && head.contains(&b'{');
    let mut input = BufReader::with_capacity(1 << 16, Cursor::new(head).chain(decoded));
    match is_json {
        true => json::read(&mut input, place, collector),
        false => delimited::read(&mut input, place, named(&["csv", "tsv", "tab"]), collector),
    }
}

/// Counts the bytes that pass.
struct Counting<'a, R>(R, &'a Cell<u64>);

impl<R: Read> Read for Counting<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1.set(self.1.get() + count as u64))
    }
}

/// A decompressor, the bytes that went in, and those that came out.
struct Unpacking<'a, R>(R, &'a Cell<u64>, u64);

impl<R: Read> Read for Unpacking<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged =
            |cause| io::Error::other(format!("the compressed data is cut short or damaged ({cause})"));
        let count = self.0.read(buffer).map_err(damaged)?;
        self.2 += count as u64;
        match self.2 > FREE_BYTES + MAX_RATIO * self.1.get() {
            true => Err(io::Error::other(format!(
                "it unpacks to more than the limit of {MAX_RATIO} times its size"
            ))),
            false => Ok(count),
        }
    }
}
