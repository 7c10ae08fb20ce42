//! JSON as lines, as an array, or as values one after another, with recovery after a broken record.

use std::io::BufRead;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde_json::Value;

use super::collect::Collector;
use super::{MAX_RECORD, TOO_LONG};
use crate::{Place, Result};

const MAX_DEPTH: usize = 100;
const TOO_DEEP: &str = "the JSON is nested deeper than the limit of 100 levels";
const CUT_SHORT: &str = "the JSON record is cut short";

/// Whether a file that begins so is JSON.
pub(super) fn starts(head: &[u8]) -> bool {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)\A\s*(window\.YTD\.|[\[\s]*\{\s*["}]|\[\s*("[^"]*"\s*[,\]]|\]\s*\z)|\[{8})"#)
            .unwrap()
    });
    START.is_match(head)
}

pub(super) fn read(input: &mut dyn BufRead, place: &Place, collector: &mut Collector) -> Result<()> {
    let mut window = Window { input, place, bytes: Vec::new(), start: 0, line: 1, column: 0 };
    // Outside records, brackets and commas only separate them.
    let (mut arrays, mut recovered) = (0usize, false);
    while let Some(byte) = window.get(0)? {
        let (here, column) = (place.at(window.line), window.column);
        let extent = match byte {
            b'[' if arrays == MAX_DEPTH => return Err(here.error(TOO_DEEP)),
            b'[' | b']' | b',' | b';' | b' ' | b'\t' | b'\r' | b'\n' | 0x1a | 0x1e => {
                arrays = (arrays + usize::from(byte == b'[')).saturating_sub(usize::from(byte == b']'));
                window.advance(1);
                continue;
            }
            b'w' if window.skip(b"window.YTD.")? => {
                while window.get(0)?.is_some_and(|byte| byte != b'[') {
                    window.advance(1);
                }
                continue;
            }
            0xef if window.skip("\u{feff}".as_bytes())? => continue,
            b'{' => window.extent()?,
            b'"' if arrays <= 1 => window.extent()?,
            _ => Err("the line is not a JSON object"),
        };
        recovered = extent.is_err();
        match extent {
            Ok(length) => {
                match parse(&window.bytes[window.start..][..length]) {
                    Ok(record) => collector.record(record, here)?,
                    Err(cause) => collector.broken(here, "not valid JSON", &cause)?,
                }
                window.advance(length);
            }
            Err(cause) => {
                collector.broken(here, cause, "")?;
                window.recover(column)?;
            }
        }
    }
    match arrays > 0 && !recovered {
        true => collector.broken(place.at(window.line), "the file ends before its JSON array does", ""),
        false => Ok(()),
    }
}

/// Parses a record. Half a surrogate pair becomes U+FFFD, Python's `NaN` null, and a last comma goes.
fn parse(bytes: &[u8]) -> std::result::Result<Value, String> {
    static STRING_OR_NAN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?-u)"(?:[^"\\]|\\.)*"|NaN|-?Infinity|,\s*[}\]]"#).unwrap());
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i-u)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.").unwrap());
    serde_json::from_slice(bytes).or_else(|_| {
        if std::str::from_utf8(bytes).is_err() {
            return Err("it is not UTF-8; name its encoding with --encoding".into());
        }
        let whole =
            |found: &Captures| if found.get(1).is_some() { br"\ufffd".to_vec() } else { found[0].to_vec() };
        let mended = STRING_OR_NAN.replace_all(bytes, |found: &Captures| match found[0][0] {
            b'"' => ESCAPE.replace_all(&found[0], whole).into_owned(),
            b',' => found[0][1..].to_vec(),
            _ => b"null".to_vec(),
        });
        serde_json::from_slice(&mended).map_err(|cause| cause.to_string().replace(" at line 1 ", " at "))
    })
}

/// The unread bytes, as far ahead as they have been looked at.
struct Window<'a> {
    input: &'a mut dyn BufRead,
    place: &'a Place,
    bytes: Vec<u8>,
    start: usize,
    line: u64,
    column: usize,
}

impl Window<'_> {
    #[inline]
    fn get(&mut self, ahead: usize) -> Result<Option<u8>> {
        if self.start + ahead >= self.bytes.len() {
            self.fill(ahead)?;
        }
        Ok(self.bytes.get(self.start + ahead).copied())
    }

    fn fill(&mut self, ahead: usize) -> Result<()> {
        self.bytes.drain(..std::mem::take(&mut self.start));
        while ahead >= self.bytes.len() {
            let more = self.input.fill_buf().map_err(|cause| self.place.at(self.line).error(cause))?;
            self.bytes.extend(more);
            match more.len() {
                0 => break,
                count => self.input.consume(count),
            }
        }
        Ok(())
    }

    fn advance(&mut self, count: usize) {
        for at in self.start..self.start + count {
            let (byte, next) = (self.bytes[at], self.bytes.get(at + 1));
            let ends_line = byte == b'\n' || byte == b'\r' && next.is_some_and(|&next| next != b'\n');
            self.line += u64::from(ends_line);
            self.column = if ends_line { 0 } else { self.column + 1 };
        }
        self.start += count;
    }

    fn skip(&mut self, prefix: &[u8]) -> Result<bool> {
        self.get(prefix.len())?;
        let found = self.bytes[self.start..].starts_with(prefix);
        self.advance(if found { prefix.len() } else { 0 });
        Ok(found)
    }

    /// The length of the object or string that starts here, by its brackets and quotes alone.
    fn extent(&mut self) -> Result<std::result::Result<usize, &'static str>> {
        let (mut depth, mut quoted, mut previous, mut length) = (0, false, 0, 0);
        while length < MAX_RECORD {
            let Some(byte) = self.get(length)? else { return Ok(Err(CUT_SHORT)) };
            length += 1;
            match (quoted, byte) {
                (true, b'\\') => length += 1,
                (true, b'\n' | b'\r') => return Ok(Err(CUT_SHORT)),
                (_, b'"') => quoted = !quoted,
                (true, _) | (_, b' ' | b'\t' | b'\r' | b'\n') => continue,
                (_, b'{') if !b"\0:[,".contains(&previous) => return Ok(Err(CUT_SHORT)),
                (_, b'{' | b'[') if depth == MAX_DEPTH => return Ok(Err(TOO_DEEP)),
                (_, b'{' | b'[') => depth += 1,
                (_, b'}' | b']') => depth -= 1,
                _ => {}
            }
            if depth == 0 && !quoted {
                return Ok(Ok(length));
            }
            previous = byte;
        }
        Ok(Err(TOO_LONG))
    }

    /// Moves to the next line, or for a record of many lines, to the next one that opens no further in.
    fn recover(&mut self, column: usize) -> Result<()> {
        self.get(2)?;
        let many_lines = matches!(self.bytes[self.start..], [b'{', b'\r' | b'\n', ..]);
        let (line, mut indent) = (self.line, 0);
        while let Some(byte) = self.get(0)? {
            indent = indent.min(self.column);
            let opens = byte == b'{' && self.column == indent && indent <= column;
            if self.line > line && (opens || !many_lines) {
                break;
            }
            indent += usize::from(self.column == indent && (byte == b' ' || byte == b'\t'));
            self.get(1)?;
            self.advance(1);
        }
        Ok(())
    }
}
