//! The quick reader's scalars.

use super::Reader;
use crate::Style;

/// The bytes at which a plain scalar may end.
const MAY_END_IN_BLOCK: [u8; 3] = *b"\n:#";
const MAY_END_IN_FLOW: [u8; 9] = *b"\n:#,[]{}-";

/// The place of the next of `wanted`, which are ASCII, or the end. Scalars are too short for `memchr` to pay off.
fn next_of<const N: usize>(wanted: [u8; N], text: &str, mut at: usize) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let bytes = text.as_bytes();
    while let Some(Ok(word)) = bytes.get(at..at + 8).map(<[u8; 8]>::try_from) {
        // Subtracting 1 from each byte first sets a high bit that was clear in the lowest byte that is 0.
        let word = u64::from_le_bytes(word);
        let borrows =
            wanted.iter().fold(0, |all, byte| all | (word ^ (ONES * u64::from(*byte))).wrapping_sub(ONES));
        let found = borrows & !word & (ONES << 7);
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    while bytes.get(at).is_some_and(|byte| !wanted.contains(byte)) {
        at += 1;
    }
    at
}

impl Reader<'_> {
    /// A scalar on one line.
    #[inline]
    pub(super) fn scalar<const IN_FLOW: bool>(&mut self) -> Option<()> {
        self.reserve()?;
        let start = self.at;
        match self.peek() {
            b'"' => return self.quoted(b'"', Style::DoubleQuoted),
            b'\'' => return self.quoted(b'\'', Style::SingleQuoted),
            b'-' if self.byte(start + 1).is_ascii_alphanumeric() || self.byte(start + 1) == b'-' => {}
            b'-' | b'?' | b':' | b',' | b'[' | b']' | b'{' | b'}' | b'#' | b'&' | b'*' | b'!' | b'|'
            | b'>' | b'%' | b'@' | b'`' | b'\n' => return None,
            _ => {}
        }
        loop {
            self.at = if IN_FLOW {
                next_of(MAY_END_IN_FLOW, self.text, self.at)
            } else {
                next_of(MAY_END_IN_BLOCK, self.text, self.at)
            };
            match self.peek() {
                b':' if matches!(self.byte(self.at + 1), b' ' | b'\n') => break,
                b'#' if self.byte(self.at - 1) == b' ' => break,
                b'\n' | b',' | b']' | b'}' => break,
                b':' | b'[' | b'{' if IN_FLOW => return None,
                b'-' if !self.byte(self.at + 1).is_ascii_alphanumeric() => return None,
                _ => self.at += 1,
            }
        }
        let value = self.text[start..self.at].trim_ascii_end();
        self.push(value.into(), Style::Plain, start..start + value.len());
        Some(())
    }

    fn quoted(&mut self, quote: u8, style: Style) -> Option<()> {
        let (start, mut has_escapes) = (self.at, false);
        self.at += 1;
        loop {
            self.at = next_of([quote, b'\\', b'\n'], self.text, self.at);
            match self.peek() {
                b'\n' => return None,
                b'\\' if style == Style::DoubleQuoted => (self.at, has_escapes) = (self.at + 2, true),
                b'\\' => self.at += 1,
                _ => break,
            }
        }
        self.at += 1;
        // JSON's escapes are YAML's too, and any other makes this give up.
        let value = if has_escapes {
            serde_json::from_str::<String>(&self.text[start..self.at]).ok()?.into()
        } else {
            self.text[start + 1..self.at - 1].into()
        };
        self.push(value, style, start..self.at);
        Some(())
    }

    /// `|` or `|-`, in a collection at this column.
    pub(super) fn literal(&mut self, column: usize) -> Option<()> {
        self.reserve()?;
        let is_stripped = self.byte(self.at + 1) == b'-';
        self.at += 1 + usize::from(is_stripped);
        (self.peek() == b'\n').then_some(())?;
        self.at = self.line_end(self.at) + 1;
        let first = self.at;
        let indent = self.skip_spaces();
        (indent > column && self.peek() != b'\n').then_some(())?;
        let mut value = String::with_capacity(256);
        self.at = first;
        while self.at < self.text.len() {
            let line = self.text.get(self.at..=self.line_end(self.at))?;
            let spaces = line.bytes().take_while(|byte| *byte == b' ').count();
            let content = line.strip_suffix('\n')?.trim_end_matches('\r').get(spaces.min(indent)..)?;
            if spaces < indent && !content.is_empty() {
                break;
            }
            value.extend([content, "\n"]);
            self.at += line.len();
        }
        value.truncate(value.trim_end_matches('\n').len() + usize::from(!is_stripped));
        let start = first + indent;
        self.push(value.into(), Style::Block, start..start + self.text[start..self.at].trim_end().len());
        self.next_line()
    }
}
