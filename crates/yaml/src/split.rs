//! Cuts a file into documents without parsing it, so that they can be read in parallel and fail alone.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use plimsoll_base::Span;

/// The text of one document, from its `---` to the next.
#[derive(Clone, Copy, Debug)]
pub struct Chunk<'t> {
    pub text: &'t str,
    pub source: u32,
    /// Where it starts in its file.
    pub offset: usize,
    pub is_json: bool,
    /// It is one item of a larger document's list. In YAML it starts with its dash, and so is a list of one.
    pub is_item: bool,
    /// The place of all of it, if the file holds it only in escaped form.
    pub(crate) pin: Option<Span>,
}

impl<'t> Chunk<'t> {
    /// Text that is known to be one JSON value.
    pub fn of_json(text: &'t str, source: u32) -> Self {
        Self { text, source, offset: 0, is_json: true, is_item: false, pin: None }
    }

    pub fn pinned(text: &'t str, span: Span) -> Self {
        Self { is_json: json_boundaries(text).is_some(), pin: Some(span), ..Self::of_json(text, span.source) }
    }

    pub fn item(&self, range: Range<usize>) -> Self {
        Self { offset: self.offset + range.start, text: &self.text[range], is_item: true, ..*self }
    }

    /// The place in the file of a range in this chunk.
    pub fn span(&self, range: Range<usize>) -> Span {
        self.pin.unwrap_or(Span::new(self.source, self.offset + range.start..self.offset + range.end))
    }

    /// Judged from the text alone, for a chunk that may not parse.
    pub fn may_hold_secret(&self) -> bool {
        static SECRET: LazyLock<Finder> = LazyLock::new(|| Finder::new("Secret"));
        SECRET.find_iter(self.text.as_bytes()).any(|at| {
            self.text[..at].trim_end_matches([' ', '\t', '\r', '\n', ':', '"', '\'']).ends_with("kind")
        })
    }

    pub fn whole(&self) -> Span {
        self.span(0..self.text.len())
    }
}

/// The chunks cover all of `text` but its byte-order marks.
pub fn split(text: &str, source: u32) -> Vec<Chunk<'_>> {
    let start = text.len() - text.trim_start_matches('\u{feff}').len();
    let json = json_boundaries(&text[start..]);
    let is_json = json.is_some();
    let mut starts = vec![start];
    starts.extend(
        json.unwrap_or_else(|| yaml_boundaries(&text[start..])).into_iter().map(|offset| start + offset),
    );
    let ends = starts.iter().skip(1).copied().chain([text.len()]);
    let chunk = |(&start, end): (&usize, usize)| {
        let own = text[start..end].trim_start_matches('\u{feff}');
        Chunk { text: own, source, offset: end - own.len(), is_json, is_item: false, pin: None }
    };
    starts.iter().zip(ends).map(chunk).collect()
}

/// Where the second and later values start, if the text is a stream of JSON objects, as `jq` prints.
fn json_boundaries(text: &str) -> Option<Vec<usize>> {
    if !text.trim_start().starts_with('{') {
        return None;
    }
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    let mut ends = Vec::new();
    while let Some(value) = values.next() {
        value.ok()?;
        ends.push(values.byte_offset());
    }
    ends.pop();
    Some(ends)
}

/// A line that starts with `---` and a space ends any scalar, so it always starts a document.
fn yaml_boundaries(text: &str) -> Vec<usize> {
    // With the line break in the needle, every list item would be a near miss.
    let markers = memchr::memmem::find_iter(text.as_bytes(), "---").filter(|at| text[..*at].ends_with('\n'));
    let follows_directive = |at: usize| {
        text[..at]
            .lines()
            .next_back()
            .is_some_and(|line| line.starts_with("%YAML") || line.starts_with("%TAG"))
    };
    // Files that each start with a byte-order mark are often joined, and kubectl takes one after a marker's line.
    let mark_after = |at: usize| {
        let next_line = at + memchr::memchr(b'\n', &text.as_bytes()[at..])? + 1;
        (text[next_line..].starts_with('\u{feff}') && text[at..next_line].trim_end() == "---")
            .then_some(next_line)
    };
    let is_marker = |&at: &usize| {
        text.as_bytes().get(at + 3).is_none_or(u8::is_ascii_whitespace) && !follows_directive(at)
    };
    let markers = markers.filter(is_marker).flat_map(|at| [Some(at), mark_after(at)]);
    [mark_after(0)].into_iter().chain(markers).flatten().collect()
}
