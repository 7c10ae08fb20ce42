//! An edited text that knows where each of its bytes came from.

use std::borrow::Cow;
use std::ops::Range;

use regex::Regex;

/// A normalised text, aligned to its original.
#[derive(Clone, Debug, Default)]
pub struct Aligned {
    /// The normalised text.
    pub text: String,
    /// For each byte, the bytes of the original that it stands for.
    origins: Vec<Range<usize>>,
}

impl Aligned {
    pub(super) fn new(text: &str) -> Self {
        let each_byte =
            |(at, letter): (usize, char)| std::iter::repeat_n(at..at + letter.len_utf8(), letter.len_utf8());
        Self { text: text.into(), origins: text.char_indices().flat_map(each_byte).collect() }
    }

    /// The bytes of the original that these bytes, at least one, stand for.
    pub fn origin(&self, span: Range<usize>) -> Range<usize> {
        self.origins[span.start].start..self.origins[span.end - 1].end
    }

    /// Appends `text` in place of the bytes `span` of `source`.
    pub(super) fn push(&mut self, source: &Self, span: Range<usize>, text: &str) {
        let old = &source.text[span.clone()];
        self.text.push_str(text);
        if old == text {
            return self.origins.extend_from_slice(&source.origins[span]);
        }
        self.origins.extend(std::iter::repeat_n(source.origin(span), text.len()));
    }

    /// Appends a space that stands for nothing.
    pub(super) fn push_space(&mut self) {
        let end = self.origins.last().map_or(0, |origin| origin.end);
        self.text.push(' ');
        self.origins.push(end..end);
    }

    /// Replaces each match of `pattern`, which must not match an empty text.
    pub(super) fn replace(self, pattern: &Regex, mut with: impl FnMut(&str) -> Cow<str>) -> Self {
        let edits =
            pattern.find_iter(&self.text).map(|found| (found.range(), with(found.as_str()).into_owned()));
        let edits = edits.collect();
        self.edit(edits)
    }

    /// Makes replacements, which are in order and do not overlap.
    pub(super) fn edit(self, edits: Vec<(Range<usize>, String)>) -> Self {
        if edits.is_empty() {
            return self;
        }
        let (mut edited, mut done) = (Self::default(), 0);
        for (span, text) in edits {
            edited.push(&self, done..span.start, &self.text[done..span.start]);
            done = span.end;
            edited.push(&self, span, &text);
        }
        edited.push(&self, done..self.text.len(), &self.text[done..]);
        edited
    }

    /// Cuts each run of one character that is neither an ASCII letter nor a digit down to three.
    pub(super) fn shorten_runs(self) -> Self {
        let (mut edits, mut previous, mut count) = (Vec::new(), None, 0);
        for (at, letter) in self.text.char_indices() {
            count = if previous.replace(letter) == Some(letter) { count + 1 } else { 1 };
            if count > 3 && !letter.is_ascii_alphanumeric() {
                edits.push((at..at + letter.len_utf8(), String::new()));
            }
        }
        self.edit(edits)
    }

    /// Leaves one space between words, and none around them.
    pub(super) fn tidy_spaces(self) -> Self {
        let mut tidy = Self::default();
        for word in self.text.split_whitespace() {
            if !tidy.text.is_empty() {
                tidy.push_space();
            }
            let start = word.as_ptr().addr() - self.text.as_ptr().addr();
            tidy.push(&self, start..start + word.len(), word);
        }
        tidy
    }
}
