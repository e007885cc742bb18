//! The quick reader's scalars.

use super::Reader;
use crate::Style;

/// The bytes at which a plain scalar may end.
const MAY_END_IN_BLOCK: [u8; 3] = *b"\n:#";
const MAY_END_IN_FLOW: [u8; 9] = *b"\n:#,[]{}-";

/// How many bytes come before the first of `wanted`. Scalars are too short for `memchr` to pay off.
fn length_before<const N: usize>(wanted: [u8; N], bytes: &[u8]) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        // Subtracting 1 from each byte first sets a high bit that was clear in the lowest byte that is 0.
        let zeros = |x: u64| x.wrapping_sub(ONES) & !x & (ONES << 7);
        let word = u64::from_le_bytes(*word);
        let found = wanted.iter().fold(0, |found, byte| found | zeros(word ^ (ONES * u64::from(*byte))));
        if found != 0 {
            return index * 8 + found.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + tail.iter().take_while(|byte| !wanted.contains(byte)).count()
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
            let rest = self.rest();
            self.at += if IN_FLOW {
                length_before(MAY_END_IN_FLOW, rest)
            } else {
                length_before(MAY_END_IN_BLOCK, rest)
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
            self.at += length_before([quote, b'\\', b'\n'], self.rest());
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
