//! A quick reader for the plain YAML and JSON that nearly all manifests are.
//!
//! Parsing is most of a run, and this takes a fraction of the full parser's time. It never reports
//! an error: at anything unusual it gives up, and the full parser decides. Whatever it does read,
//! it reads to the very same tree, which tests and a fuzzer hold it to.

mod scalars;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;

use super::tree::{Document, Kind, Slot, Style, add_key};
use super::{Chunk, MAX_DEPTH};

/// YAML allows no longer key without a `?`.
const LONGEST_KEY: usize = 1000;

pub(super) fn parse(chunk: Chunk<'_>) -> Option<Document<'_>> {
    // Tabs, controls, and the bytes that start Unicode's controls and byte-order mark.
    let is_odd =
        |byte: u8| (byte < b' ' && byte != b'\n' && byte != b'\r') || matches!(byte, 0x7f | 0xc2 | 0xef);
    let bytes = chunk.text.as_bytes();
    if bytes.iter().fold(false, |found, byte| found | is_odd(*byte))
        || memchr::memchr_iter(b'\r', bytes).any(|at| bytes.get(at + 1) != Some(&b'\n'))
    {
        return None;
    }
    let slots = Vec::with_capacity((chunk.text.len() / 8).min(4096));
    let mut reader = Reader { text: chunk.text, at: 0, column: None, slots, depth: 0, last_end: 0 };
    if chunk.text.starts_with("---") {
        reader.at = 3;
        reader.finish_line()?;
    } else {
        reader.next_line()?;
    }
    if reader.peek() == b'{' {
        reader.flow(true)?;
        reader.finish_line()?;
    } else {
        reader.block()?;
    }
    reader.column.is_none().then_some(Document {
        chunk,
        position: 0,
        slots: reader.slots,
        has_aliases: false,
    })
}

struct Reader<'t> {
    text: &'t str,
    at: usize,
    /// Of the first character of the node that comes next. `None` at the end.
    column: Option<usize>,
    slots: Vec<Slot<'t>>,
    depth: usize,
    /// Of the node that was finished last.
    last_end: usize,
}

impl<'t> Reader<'t> {
    /// The end of the text reads as a line break. So does a carriage return, and CRLF as one and an empty line.
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().filter(|byte| *byte != b'\r').unwrap_or(b'\n')
    }

    fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    fn is_indicator(&self, byte: u8) -> bool {
        self.peek() == byte && matches!(self.byte(self.at + 1), b' ' | b'\n')
    }

    fn rest(&self) -> &'t [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    fn skip_spaces(&mut self) -> usize {
        let start = self.at;
        while self.peek() == b' ' {
            self.at += 1;
        }
        self.at - start
    }

    /// The same, eight bytes at a time: a third of a manifest is indentation.
    fn skip_indent(&mut self) -> usize {
        let start = self.at;
        while let Some(word) = self.rest().first_chunk() {
            let spaces =
                (u64::from_le_bytes(*word) ^ u64::from_le_bytes([b' '; 8])).trailing_zeros() as usize / 8;
            self.at += spaces;
            if spaces < 8 {
                return self.at - start;
            }
        }
        self.skip_spaces();
        self.at - start
    }

    fn line_end(&self, from: usize) -> usize {
        memchr::memchr(b'\n', &self.text.as_bytes()[from..]).map_or(self.text.len(), |length| from + length)
    }

    fn is_at_line_end(&self) -> bool {
        self.peek() == b'\n' || (self.peek() == b'#' && self.byte(self.at - 1) == b' ')
    }

    /// From the start of a line to the next character that is not blank or in a comment.
    fn next_line(&mut self) -> Option<()> {
        while self.at < self.text.len() {
            let column = self.skip_indent();
            match self.peek() {
                b'\n' | b'#' => self.at = self.line_end(self.at) + 1,
                b'-' | b'.' if column == 0 && self.byte(self.at + 1) == self.peek() => return None,
                _ => {
                    self.column = Some(column);
                    return Some(());
                }
            }
        }
        self.column = None;
        Some(())
    }

    fn finish_line(&mut self) -> Option<()> {
        self.skip_spaces();
        self.is_at_line_end().then_some(())?;
        self.at = if self.peek() == b'\n' { self.at } else { self.line_end(self.at) } + 1;
        self.next_line()
    }

    fn push(&mut self, value: Cow<'t, str>, style: Style, Range { start, end }: Range<usize>) {
        let kind = Kind::Scalar { value, style, is_text: style != Style::Plain };
        self.slots.push(Slot { kind, start, end, next: self.slots.len() + 1 });
        self.last_end = end;
    }

    /// Room for a node, and for a value that may be omitted after it. Without this, a lack of memory aborts.
    fn reserve(&mut self) -> Option<()> {
        self.slots.try_reserve(2).ok()
    }

    /// Starts a collection here, and gives its index.
    fn open(&mut self, kind: Kind<'t>) -> Option<usize> {
        self.reserve()?;
        self.depth += 1;
        self.slots.push(Slot { kind, start: self.at, end: 0, next: 0 });
        (self.depth <= MAX_DEPTH).then_some(self.slots.len() - 1)
    }

    fn close(&mut self, index: usize) {
        self.depth -= 1;
        (self.slots[index].end, self.slots[index].next) = (self.last_end, self.slots.len());
    }

    /// Whether the scalar just read, from `start`, is a key that needs no more care. A merge does.
    fn is_at_simple_key(&self, start: usize) -> bool {
        self.peek() == b':' && self.at - start < LONGEST_KEY && self.byte(start) != b'<'
    }

    /// A list, a map or a lone value, up to the next line that is not part of it.
    fn block(&mut self) -> Option<()> {
        let column = self.column?;
        if self.is_indicator(b'-') {
            return self.list(column);
        }
        if matches!(self.peek(), b'{' | b'[') {
            self.flow(false)?;
            return self.finish_line();
        }
        // A scalar is more often a map's first key than a lone value.
        let map = self.open(Kind::empty_map(false))?;
        self.scalar::<false>()?;
        if self.is_indicator(b':') {
            return self.map(column, map);
        }
        self.depth -= 1;
        self.slots.swap_remove(map);
        self.slots[map].next = map + 1;
        self.finish_line()
    }

    fn list(&mut self, column: usize) -> Option<()> {
        let list = self.open(Kind::List { is_flow: false })?;
        while self.column == Some(column) && self.is_indicator(b'-') {
            self.at += 1;
            self.column = Some(column + 1 + self.skip_spaces());
            if self.peek() == b'|' { self.literal(column) } else { self.block() }?;
        }
        self.slots[list].start = self.slots[list + 1].start;
        self.close(list);
        // A deeper line would go on with the last value, or be an error.
        (self.column <= Some(column)).then_some(())
    }

    /// The rest of a map whose first key has been read.
    fn map(&mut self, column: usize, map: usize) -> Option<()> {
        let mut key = self.slots[map].start;
        loop {
            (self.is_indicator(b':') && self.is_at_simple_key(key)).then_some(())?;
            add_key(&mut self.slots, map);
            self.at += 1;
            self.skip_spaces();
            self.value(column)?;
            if self.column != Some(column) {
                break;
            }
            key = self.at;
            self.scalar::<false>()?;
        }
        self.close(map);
        (self.column < Some(column)).then_some(())
    }

    /// What follows a key's colon, in a map at this column.
    fn value(&mut self, column: usize) -> Option<()> {
        if self.is_at_line_end() {
            self.finish_line()?;
            if self.column > Some(column) || (self.column == Some(column) && self.is_indicator(b'-')) {
                return self.block();
            }
            // An omitted value has no text, so it is placed at the end of its key.
            self.push("".into(), Style::Plain, self.last_end..self.last_end);
            return Some(());
        }
        match self.peek() {
            b'|' => return self.literal(column),
            b'{' | b'[' => self.flow(false)?,
            _ => self.scalar::<false>()?,
        }
        self.finish_line()
    }

    /// A collection in brackets. Only one that is the whole document may span lines.
    fn flow(&mut self, spans_lines: bool) -> Option<()> {
        let is_map = self.peek() == b'{';
        let closing = if is_map { b'}' } else { b']' };
        let collection =
            self.open(if is_map { Kind::empty_map(true) } else { Kind::List { is_flow: true } })?;
        self.at += 1;
        self.skip_gap(spans_lines)?;
        while self.peek() != closing {
            if is_map {
                let key = self.at;
                self.scalar::<true>()?;
                self.is_at_simple_key(key).then_some(())?;
                add_key(&mut self.slots, collection);
                self.at += 1;
                self.skip_spaces();
            }
            if matches!(self.peek(), b'{' | b'[') { self.flow(spans_lines) } else { self.scalar::<true>() }?;
            self.skip_gap(spans_lines)?;
            if self.peek() != closing {
                (self.peek() == b',').then_some(())?;
                self.at += 1;
                self.skip_gap(spans_lines)?;
            }
        }
        self.at += 1;
        self.last_end = self.at;
        self.close(collection);
        Some(())
    }

    fn skip_gap(&mut self, spans_lines: bool) -> Option<()> {
        self.skip_spaces();
        if self.peek() == b'\n' {
            spans_lines.then_some(())?;
            self.finish_line()?;
        }
        Some(())
    }
}
