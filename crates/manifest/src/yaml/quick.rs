//! A quick reader for the plain YAML and JSON that nearly all manifests are.
//!
//! Parsing is most of a run, and this takes a fraction of the full parser's time. It never reports
//! an error: at anything unusual it gives up, and the full parser decides. Whatever it does read,
//! it reads to the very same tree, which the tests below hold it to.

use std::borrow::Cow;
use std::ops::Range;

use super::Chunk;
use super::build::Builder;
use super::tree::{Document, Kind, Style};

/// YAML allows no longer key without a `?`.
const LONGEST_KEY: usize = 1000;

pub(super) fn parse(chunk: Chunk<'_>) -> Option<Document<'_>> {
    // Tabs, carriage returns, controls, and the bytes that start Unicode's controls and byte-order mark.
    let is_odd = |byte: u8| (byte < b' ' && byte != b'\n') || matches!(byte, 0x7f | 0xc2 | 0xef);
    if chunk.text.bytes().fold(false, |found, byte| found | is_odd(byte)) {
        return None;
    }
    let mut reader = Reader { text: chunk.text, at: 0, column: None, builder: Builder::new(chunk) };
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
    reader.column.is_none().then(|| reader.builder.document(0))
}

struct Reader<'t> {
    text: &'t str,
    at: usize,
    /// Of the first character of the node that comes next. `None` at the end.
    column: Option<usize>,
    builder: Builder<'t>,
}

struct Token<'t> {
    value: Cow<'t, str>,
    style: Style,
    range: Range<usize>,
}

impl<'t> Reader<'t> {
    /// The end of the text reads as a line break.
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(b'\n')
    }

    fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    fn is_indicator(&self, byte: u8) -> bool {
        self.peek() == byte && matches!(self.byte(self.at + 1), b' ' | b'\n')
    }

    fn skip_spaces(&mut self) -> usize {
        let start = self.at;
        while self.peek() == b' ' {
            self.at += 1;
        }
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
            let column = self.skip_spaces();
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

    fn emit(&mut self, Token { value, style, range }: Token<'t>) {
        self.builder.scalar(Kind::Scalar { value, style, is_text: style != Style::Plain }, range, 0);
    }

    fn open(&mut self, kind: Kind<'t>, at: usize) -> Option<()> {
        self.builder.open(kind, at..at, 0).ok()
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
        let token = self.token(false)?;
        if self.is_indicator(b':') {
            return self.map(column, token);
        }
        self.emit(token);
        self.finish_line()
    }

    fn list(&mut self, column: usize) -> Option<()> {
        self.open(Kind::List { is_flow: false }, self.at)?;
        while self.column == Some(column) && self.is_indicator(b'-') {
            self.at += 1;
            self.column = Some(column + 1 + self.skip_spaces());
            if self.peek() == b'|' { self.literal(column) } else { self.block() }?;
        }
        self.builder.close(0);
        // A deeper line would go on with the last value, or be an error.
        (self.column <= Some(column)).then_some(())
    }

    fn map(&mut self, column: usize, mut key: Token<'t>) -> Option<()> {
        self.open(Kind::Map { is_flow: false, has_merge: false }, key.range.start)?;
        loop {
            (self.is_indicator(b':') && self.at - key.range.start < LONGEST_KEY).then_some(())?;
            self.emit(key);
            self.at += 1;
            self.skip_spaces();
            self.value(column)?;
            if self.column != Some(column) {
                break;
            }
            key = self.token(false)?;
        }
        self.builder.close(0);
        (self.column < Some(column)).then_some(())
    }

    /// What follows a key's colon, in a map at this column.
    fn value(&mut self, column: usize) -> Option<()> {
        if self.is_at_line_end() {
            self.finish_line()?;
            if self.column > Some(column) || (self.column == Some(column) && self.is_indicator(b'-')) {
                return self.block();
            }
            self.emit(Token { value: "".into(), style: Style::Plain, range: 0..0 });
            return Some(());
        }
        match self.peek() {
            b'|' => return self.literal(column),
            b'{' | b'[' => self.flow(false)?,
            _ => self.token(false).map(|token| self.emit(token))?,
        }
        self.finish_line()
    }

    /// A scalar on one line.
    fn token(&mut self, is_in_flow: bool) -> Option<Token<'t>> {
        let start = self.at;
        match self.peek() {
            b'"' => return self.quoted(b'"', Style::DoubleQuoted),
            b'\'' => return self.quoted(b'\'', Style::SingleQuoted),
            b'-' if self.byte(start + 1).is_ascii_alphanumeric() || self.byte(start + 1) == b'-' => {}
            b'-' | b'?' | b':' | b',' | b'[' | b']' | b'{' | b'}' | b'#' | b'&' | b'*' | b'!' | b'|'
            | b'>' | b'%' | b'@' | b'`' | b'\n' => return None,
            _ => {}
        }
        let mut end = start;
        loop {
            match self.peek() {
                b'\n' => break,
                b':' if matches!(self.byte(self.at + 1), b' ' | b'\n') => break,
                b' ' if self.byte(self.at + 1) == b'#' => break,
                b',' | b']' | b'}' if is_in_flow => break,
                b':' | b'[' | b'{' if is_in_flow => return None,
                b'-' if is_in_flow && !self.byte(self.at + 1).is_ascii_alphanumeric() => return None,
                b' ' => {}
                _ => end = self.at + 1,
            }
            self.at += 1;
        }
        Some(Token { value: self.text[start..end].into(), style: Style::Plain, range: start..end })
    }

    fn quoted(&mut self, quote: u8, style: Style) -> Option<Token<'t>> {
        let (start, mut has_escapes) = (self.at, false);
        self.at += 1;
        while self.peek() != quote {
            let is_escape = self.peek() == b'\\' && style == Style::DoubleQuoted;
            (self.peek() != b'\n').then_some(())?;
            has_escapes |= is_escape;
            self.at += 1 + usize::from(is_escape);
        }
        self.at += 1;
        let range = start..self.at;
        // JSON's escapes are YAML's too, and any other makes this give up.
        let value = if has_escapes {
            serde_json::from_str::<String>(&self.text[range.clone()]).ok()?.into()
        } else {
            self.text[start + 1..self.at - 1].into()
        };
        Some(Token { value, style, range })
    }

    /// `|` or `|-`, in a collection at this column.
    fn literal(&mut self, column: usize) -> Option<()> {
        let is_stripped = self.byte(self.at + 1) == b'-';
        self.at += 1 + usize::from(is_stripped);
        (self.peek() == b'\n').then_some(())?;
        self.at += 1;
        let first = self.at;
        let indent = self.skip_spaces();
        (indent > column && self.peek() != b'\n').then_some(())?;
        let (mut value, mut end) = (String::new(), first);
        self.at = first;
        for line in self.text[first..].split_inclusive('\n') {
            let spaces = line.bytes().take_while(|byte| *byte == b' ').count();
            let content = line.strip_suffix('\n')?.get(spaces.min(indent)..)?;
            if spaces < indent && !content.is_empty() {
                break;
            }
            value.extend([content, "\n"]);
            self.at += line.len();
            end = self.at;
        }
        value.truncate(value.trim_end_matches('\n').len() + usize::from(!is_stripped));
        self.emit(Token { value: value.into(), style: Style::Block, range: first + indent..end });
        self.next_line()
    }

    /// A collection in brackets. Only one that is the whole document may span lines.
    fn flow(&mut self, spans_lines: bool) -> Option<()> {
        let is_map = self.peek() == b'{';
        let closing = if is_map { b'}' } else { b']' };
        self.open(
            if is_map { Kind::Map { is_flow: true, has_merge: false } } else { Kind::List { is_flow: true } },
            self.at,
        )?;
        self.at += 1;
        self.skip_gap(spans_lines)?;
        while self.peek() != closing {
            if is_map {
                let key = self.token(true)?;
                (self.peek() == b':' && self.at - key.range.start < LONGEST_KEY).then_some(())?;
                self.emit(key);
                self.at += 1;
                self.skip_spaces();
            }
            if matches!(self.peek(), b'{' | b'[') {
                self.flow(spans_lines)
            } else {
                self.token(true).map(|token| self.emit(token))
            }?;
            self.skip_gap(spans_lines)?;
            if self.peek() != closing {
                (self.peek() == b',').then_some(())?;
                self.at += 1;
                self.skip_gap(spans_lines)?;
            }
        }
        self.at += 1;
        self.builder.close(self.at);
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

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::super::parse::parse_in_full;
    use super::super::split;

    const SAMPLES: [&str; 4] = [
        "--- # a\na: b c # d\n\"e\": 'f'\ng:\n- h: -1\n  i: [j, {k: \"l\\n\"}, ]\n-   - m\n    - |\n      n\n\n       o\np:\n",
        "# é\n  a:\n    b: |-\n      c\n     # d\n    e:\n      f\n\n  <<: {}\n  g:h: ~",
        "{\"a\":[1,-2.5e3,null],\"b\":{\"c\":\"\\u00e9\\\"\"}}",
        "{\n  a: \"b\",\n  # c\n  d: [{\n    e: f-g h\n  }],\n}\n",
    ];
    const PIECES: [&str; 36] = [
        "", "", " ", "  ", "\n", "\n ", "\n  ", ":", ": ", "-", "- ", "#", " #", "\"", "'", "\\", "|", ">",
        "{", "}", "[", "]", ",", "a", "é", "&", "*", "!", "?", "%", "...", "---", "\t", "\r", "\u{2028}",
        "\u{85}",
    ];

    /// Whether the quick reader took it.
    fn agrees(text: &str) -> bool {
        let compare = |chunk| {
            let Some(quick) = super::parse(chunk) else { return false };
            let full = parse_in_full(chunk)
                .map(|documents| documents.into_iter().map(|document| document.slots).collect::<Vec<_>>());
            assert_eq!(full.map_err(|error| error.message), Ok(vec![quick.slots]), "{text:?}");
            true
        };
        split(text, 0).into_iter().filter(|chunk| compare(*chunk)).count() > 0
    }

    #[test]
    fn it_reads_ordinary_files() {
        assert_eq!(SAMPLES.map(agrees), [true; 4]);
        assert!(agrees(include_str!("../../../../examples/shop/manifests/cart.yaml")));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 25_000, ..ProptestConfig::default() })]

        #[test]
        fn it_never_differs_from_the_full_parser(sample in select(&SAMPLES[..]), damage in vec((0..200_usize, 0..3_usize, select(&PIECES[..])), 1..4)) {
            let mut text = sample.to_owned();
            for (at, length, piece) in damage {
                let start = text.floor_char_boundary(at % (text.len() + 1));
                text.replace_range(start..text.floor_char_boundary(start + length), piece);
            }
            agrees(&text);
        }
    }
}
