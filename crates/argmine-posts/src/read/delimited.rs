//! CSV, TSV and plain lines.
//!
//! A CSV library cannot go back. This reader can, so a stray quote costs at most its own line, and the
//! many TSV files whose quotes are plain characters are read as they were meant.

use std::collections::VecDeque;
use std::io::BufRead;

use serde_json::{Value, json};

use super::collect::Collector;
use super::table::{Header, SAMPLE_ROWS};
use super::{MAX_RECORD, TOO_LONG};
use crate::{Place, Result};

const DELIMITERS: [char; 4] = [',', '\t', ';', '|'];

/// `named_table` is whether the file's extension promises a table.
pub(super) fn read(
    input: &mut dyn BufRead,
    place: &Place,
    named_table: bool,
    collector: &mut Collector,
) -> Result<()> {
    let mut lines = Lines {
        input,
        place,
        ahead: VecDeque::new(),
        number: 1,
        after_return: false,
        spaced: false,
        open_ended: false,
    };
    let mut samples = Vec::new();
    for delimiter in DELIMITERS {
        let (mut rows, mut starts, mut at) = (Vec::new(), Vec::new(), 0);
        while rows.len() < SAMPLE_ROWS && lines.get(at)?.is_some() {
            let (cells, count) = lines.row(at, delimiter, None)?;
            starts.push(at);
            rows.push(cells.unwrap_or_default());
            at += count;
        }
        starts.push(at);
        samples.push((delimiter, rows, starts));
    }
    let options = collector.options;
    let expected = named_table || options.text_column.is_some() || !options.header.is_empty();
    let headers = samples.iter().filter_map(|(delimiter, rows, starts)| {
        let header = Header::find(rows, options)?;
        // A lone column holds any delimiter as text.
        let delimiter = if header.padded_width > 1 { *delimiter } else { '\n' };
        let fits = expected || header.fits(rows);
        fits.then(|| (delimiter, starts[header.first_row], header))
    });
    let Some((delimiter, first_line, mut header)) = headers.rev().max_by_key(|(.., header)| header.merit())
    else {
        let rows = samples.iter().map(|(_, rows, _)| rows).rev().max_by_key(|rows| Header::regularity(rows));
        let rows = rows.expect("there are delimiters");
        return match !rows.is_empty() && (expected || Header::is_table(rows)) {
            true => Err(place.error(Header::missing(rows, options))),
            false => plain(lines, collector),
        };
    };
    lines.spaced = header.spaced;
    lines.advance(first_line);
    if lines.get(0)?.is_some_and(|line| line.starts_with("\"1\""))
        && lines.row(0, delimiter, None)?.0.is_ok_and(|cells| cells.len() == header.padded_width + 1)
    {
        header.add_row_names();
    }
    while lines.get(0)?.is_some() {
        let (cells, count) = lines.row(0, delimiter, Some(header.names.len()))?;
        let here = place.at(lines.number);
        let is_last = lines.get(count)?.is_none();
        match cells {
            Ok(cells) if is_last && lines.open_ended && cells.len() < header.names.len() => {
                collector.broken(here, "the file ends in the middle of a row", "")?
            }
            Ok(cells) => header.emit(cells.into_iter().map(Value::from).collect(), here, collector)?,
            Err(cause) => collector.broken(here, cause, "")?,
        }
        lines.advance(count);
    }
    Ok(())
}

fn plain(mut lines: Lines, collector: &mut Collector) -> Result<()> {
    loop {
        let here = lines.place.at(lines.number);
        match lines.get(0)? {
            None => return Ok(()),
            Some(line) if line.len() > MAX_RECORD => collector.broken(here, TOO_LONG, "")?,
            Some(line) if line.trim().is_empty() => {}
            Some(line) => collector.record(json!({ "text": line.trim_end() }), here)?,
        }
        lines.advance(1);
    }
}

type Cells = std::result::Result<Vec<String>, &'static str>;

/// The unread lines, as far ahead as they have been looked at.
struct Lines<'a> {
    input: &'a mut dyn BufRead,
    place: &'a Place,
    ahead: VecDeque<String>,
    number: u64,
    after_return: bool,
    /// Whether a space follows each delimiter, as the header shows.
    spaced: bool,
    /// Whether the last line has no line end.
    open_ended: bool,
}

impl Lines<'_> {
    fn get(&mut self, index: usize) -> Result<Option<&str>> {
        while self.ahead.len() <= index {
            let here = self.place.at(self.number + self.ahead.len() as u64);
            let Some(bytes) = self.read_line().map_err(|cause| here.error(cause))? else { return Ok(None) };
            let line = match bytes.len() > MAX_RECORD {
                true => Ok(String::from_utf8_lossy(&bytes).into_owned()),
                false => String::from_utf8(bytes),
            };
            let advice = "the text is not UTF-8; name its encoding, for example with --encoding windows-1252, or give --encoding utf-8 to replace damaged bytes";
            self.ahead.push_back(line.map_err(|_| here.error(advice))?);
        }
        Ok(Some(&self.ahead[index]))
    }

    /// The next line, however it ends. Of one past the limit, only enough is kept to show that.
    fn read_line(&mut self) -> std::io::Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        loop {
            let buffer = self.input.fill_buf()?;
            if buffer.is_empty() {
                let line = Some(line).filter(|line| !line.is_empty() && line != b"\x1a");
                self.open_ended |= line.is_some();
                return Ok(line);
            }
            if std::mem::take(&mut self.after_return) && buffer[0] == b'\n' {
                self.input.consume(1);
                continue;
            }
            let end = buffer.iter().position(|&byte| byte == b'\n' || byte == b'\r');
            let length = end.unwrap_or(buffer.len());
            if line.len() <= MAX_RECORD {
                line.extend(&buffer[..length]);
            }
            self.after_return = buffer.get(length) == Some(&b'\r');
            self.input.consume(length + usize::from(end.is_some()));
            if end.is_some() {
                return Ok(Some(line));
            }
        }
    }

    fn advance(&mut self, count: usize) {
        self.ahead.drain(..count);
        self.number += count as u64;
    }

    /// The cells of the row that starts at line `at`, and the number of lines that it takes.
    fn row(&mut self, at: usize, delimiter: char, width: Option<usize>) -> Result<(Cells, usize)> {
        if self.ahead[at].len() > MAX_RECORD {
            return Ok((Err(TOO_LONG), 1));
        }
        if let Some((cells, count)) = self.quoted_row(at, delimiter)? {
            let whole = |line: &String| Some(line.split('\t').count()) == width;
            let rows_of_their_own = delimiter == '\t'
                && (count > 1 || Some(cells.len()) != width)
                && self.ahead.range(at..at + count).all(whole);
            if !rows_of_their_own {
                return Ok((Ok(cells), count));
            }
        }
        let cells = self.ahead[at].split(delimiter).map(|cell| {
            match cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')) {
                // R escapes a quote with a backslash.
                Some(inside) if inside.contains("\\\"") => Ok(inside.replace("\\\"", "\"")),
                _ if delimiter != '\t' && cell.starts_with('"') && cell.matches('"').count() % 2 == 1 => {
                    Err("a quote is opened and never closed")
                }
                _ => Ok(cell.into()),
            }
        });
        Ok((cells.collect(), 1))
    }

    /// The same by the rules of RFC 4180, if the row keeps them.
    fn quoted_row(&mut self, at: usize, delimiter: char) -> Result<Option<(Vec<String>, usize)>> {
        let (mut cells, mut cell, mut quoted, mut bytes) = (Vec::new(), String::new(), false, 0);
        let spaced = self.spaced;
        for index in at.. {
            let Some(mut rest) = self.get(index)?.filter(|line| bytes + line.len() <= MAX_RECORD) else {
                break;
            };
            // An empty line costs memory too.
            bytes += rest.len() + size_of::<String>();
            loop {
                if !quoted && let Some(inside) = rest.trim_start_matches(' ').strip_prefix('"') {
                    (quoted, rest) = (true, inside);
                }
                let after = if quoted {
                    let Some((text, after)) = rest.split_once('"') else { break };
                    cell.push_str(text);
                    if let Some(after) = after.strip_prefix('"') {
                        cell.push('"');
                        rest = after;
                        continue;
                    }
                    quoted = false;
                    after.trim_start_matches(' ')
                } else {
                    let (text, after) = rest.split_at(rest.find(delimiter).unwrap_or(rest.len()));
                    cell.push_str(text);
                    after
                };
                cells.push(std::mem::take(&mut cell));
                match after.strip_prefix(delimiter) {
                    Some(next) => rest = next.strip_prefix(' ').filter(|_| spaced).unwrap_or(next),
                    None => return Ok(after.is_empty().then_some((cells, index - at + 1))),
                }
            }
            cell.extend([rest, "\n"]);
        }
        Ok(None)
    }
}
