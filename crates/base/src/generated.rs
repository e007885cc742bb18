//! Text that is made from other text, such as a manifest from HCL.

use std::ops::Range;

use crate::Span;

/// It knows where each of its parts is written, so that a finding can point there.
#[derive(Clone, Debug, Default)]
pub struct Generated {
    pub text: String,
    /// In the order in which they start, so a part comes before the parts inside it.
    parts: Vec<(Range<usize>, Span)>,
}

impl Generated {
    /// Notes that the text which `write` adds stands for `origin`.
    pub fn mark(&mut self, origin: Span, write: impl FnOnce(&mut Self)) {
        if origin.is_none() {
            return write(self);
        }
        let index = self.parts.len();
        self.parts.push((self.text.len()..0, origin));
        write(self);
        self.parts[index].0.end = self.text.len();
    }

    /// Where a range of the text is written. A key with its value runs from the one to the other, if they are adjacent.
    pub fn origin(&self, range: Range<usize>) -> Span {
        let innermost = |at: usize| {
            let started = &self.parts[..self.parts.partition_point(|(part, _)| part.start <= at)];
            started.iter().rev().find(|(part, _)| at < part.end).map_or(Span::NONE, |(_, origin)| *origin)
        };
        let (first, last) = (innermost(range.start), innermost(range.end.saturating_sub(1).max(range.start)));
        let is_adjacent =
            first.source == last.source && (first.end..first.end.saturating_add(40)).contains(&last.start);
        if is_adjacent {
            Span { end: last.end, ..first }
        } else {
            // A value that comes from elsewhere is what a person edits.
            last.or(first)
        }
    }

    /// The part that is exactly this range.
    pub fn exact_origin(&self, range: &Range<usize>) -> Option<Span> {
        let first = self.parts.partition_point(|(part, _)| part.start < range.start);
        let same_start = self.parts[first..].iter().take_while(|(part, _)| part.start == range.start);
        same_start.filter(|(part, _)| part == range).last().map(|(_, origin)| *origin)
    }
}
